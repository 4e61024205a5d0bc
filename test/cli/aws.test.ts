/* The built command against loopback stand-ins for S3 and Step Functions. */

import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { pointingToSummary } from '../../functions/output/summary.ts';
import { workspace } from '../support/command.ts';
import { errorReply, S3StandIn } from '../support/s3-stand-in.ts';
import { serveS3 } from '../support/s3-stand-in-server.ts';

const ARN = 'arn:aws:states:us-east-1:123456789012:stateMachine:Sift';
const SUCCESS = {
  status: 'succeeded',
  result: 's3://data/results/r/result.csv',
  rows: { read: 2, kept: 2, dropped: 0, missing: 0, bad: 0, written: 1 },
  bytes: 6,
  seconds: 3,
  cost: { totalUsd: 0.0004 },
  warningCount: 1,
};

/** `execution` is the answer to every Step Functions call. */
async function serve(files, execution = {}) {
  const s3 = new S3StandIn(files);
  const calls = [];
  const server = await serveS3((request) => {
    const action = request.headers['x-amz-target']?.split('.')[1];
    if (!action) return s3.handle(request);
    calls.push({ action, ...JSON.parse(request.body.toString()) });
    return { status: 200, headers: {}, body: Buffer.from(JSON.stringify({ executionArn: 'arn', ...execution })) };
  });
  onTestFinished(() => server.close());
  return { s3, calls, env: { AWS_ENDPOINT_URL: server.endpoint } };
}

test('a local run reads and writes s3:// paths', async () => {
  const { s3, env } = await serve({ 's3://data/in/a.csv': 'v\n1\n9\n', 's3://data/in/b.csv': 'v\n5\n' });
  const space = workspace();
  const printed = await space.run('top s3://data/in/*.csv --by v -n 2 -q', { env });
  expect(printed).toMatchObject({ code: 0, stdout: 'v\n9\n5\n', stderr: '' });
  expect((await space.run('top s3://data/in/ --by v -n 1 -o s3://data/out', { env })).code).toBe(0);
  expect(s3.content('s3://data/out/result.csv').toString()).toBe('v\n9\n');
});

test('an overwrite in S3 keeps the earlier result until every file is written, and then swaps and publishes', async () => {
  const s3 = new S3StandIn({ 's3://data/a.csv': 'v\n1\n9\n' });
  let refusesReports = false;
  const server = await serveS3((request) => {
    const isRefused = refusesReports && request.method === 'PUT' && request.path.endsWith('_report.html');
    return isRefused ? errorReply(403, 'AccessDenied') : s3.handle(request);
  });
  onTestFinished(() => server.close());
  const run = (flags) =>
    workspace().run(`top s3://data/a.csv --by v -o s3://data/out --publish s3://data/latest ${flags}`, {
      env: { AWS_ENDPOINT_URL: server.endpoint },
    });
  const folder = () =>
    Object.fromEntries(s3.locations('s3://data/out/').map((at) => [at.slice(14), `${s3.content(at)}`]));
  await run('-n 1 --output-format jsonl');
  const before = folder();
  refusesReports = true;
  expect([(await run('--overwrite')).stderr, folder()]).toEqual([
    expect.stringContaining('Nothing was replaced'),
    before,
  ]);
  refusesReports = false;
  expect((await run('--overwrite')).code).toBe(0);
  expect(Object.keys(folder())).toEqual(['_claim.json', '_report.html', '_summary.json', 'result.csv']);
  expect([folder()['result.csv'], `${s3.content('s3://data/latest')}`]).toEqual(['v\n9\n1\n', 'v\n9\n1\n']);
});

test.each([
  ['top s3://data/a.csv', '', ['127.0.0.1:9']],
  [`top a.csv --stack ${ARN}`, '', ['127.0.0.1:9']],
  ['top a.csv --stack Rowsift', '', ['127.0.0.1:9']],
  ['top a.csv --stack Rowsift', '127.0.0.1', []],
])('"%s" goes through HTTPS_PROXY, unless NO_PROXY ("%s") names the host', async (command, bypassed, expected) => {
  const tunnels = new Set();
  const proxy = createServer().on('connect', ({ url }, socket) => {
    tunnels.add(url);
    socket.end('HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n');
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const address = `http://127.0.0.1:${proxy.address().port}`;
  // The lower-case names win, so they are set too, over any that the developer has.
  const proxies = { HTTPS_PROXY: address, https_proxy: address, NO_PROXY: bypassed, no_proxy: bypassed };
  const { code } = await workspace().run(command, { env: { ...proxies, AWS_ENDPOINT_URL: 'https://127.0.0.1:9' } });
  expect([code, [...tunnels]]).toEqual([1, expected]);
});

test('--stack starts the job, and prints its result and warnings', async () => {
  const files = { [SUCCESS.result]: 'v\n9\n', 's3://data/results/r/_summary.json': '{"warnings": ["Mind this."]}' };
  const { calls, env } = await serve(files, { status: 'SUCCEEDED', output: JSON.stringify(SUCCESS) });
  const { code, stdout, stderr } = await workspace().run(`top in/a.csv --by v -n 1 --stack ${ARN}`, { env });
  expect({ code, stdout }).toEqual({ code: 0, stdout: 'v\n9\n' });
  expect(stderr).toMatch(
    /^warning: Mind this\.\nRead 2 rows .* to s3:\/\/data\/results\/r\/result\.csv\. Modelled cost/,
  );
  expect(JSON.parse(calls[0].input)).toMatchObject({ job: 'top-n', input: 'in/a.csv', n: 1 });
});

test("--stack takes a question's fixes from the summary, since no execution has them", async () => {
  const error = { name: 'BadInput', message: 'In doubt.', excerpt: 'ann,oslo', fixes: [{ format: { header: true } }] };
  const errorMessage = pointingToSummary(error.message, 's3://data/results/r/');
  const failed = { status: 'FAILED', error: error.name, cause: JSON.stringify({ errorMessage }) };
  const { env } = await serve({ 's3://data/results/r/_summary.json': JSON.stringify({ error }) }, failed);
  const { stdout, stderr } = await workspace().run(`top a.csv --json --stack ${ARN}`, { env });
  expect(JSON.parse(stdout)).toEqual({ status: 'failed', error });
  expect(stderr).toContain('On the command line: --header');
  const unread = await workspace().run(`top a.csv --stack ${ARN}`, await serve({}, failed));
  expect(unread.stderr).toBe(`rowsift: ${errorMessage}\n`);
});

test('--stack passes -o as typed, and succeeds without reading that folder', async () => {
  const { calls, env } = await serve({}, { status: 'SUCCEEDED', output: JSON.stringify(SUCCESS) });
  const ended = await workspace().run(`top a.csv -o results/r --stack ${ARN}`, { env });
  expect(ended).toMatchObject({ code: 0, stdout: '', stderr: expect.stringContaining('has 1 warning') });
  expect(JSON.parse(calls[0].input).output).toBe('results/r');
});

test('Ctrl-C stops the execution', async () => {
  const { calls, env } = await serve({}, { status: 'RUNNING' });
  const { child, ended } = workspace().start(['top', 'a.csv', '--stack', ARN], env);
  await vi.waitUntil(() => calls.length > 1, { timeout: 60_000 });
  child.kill('SIGINT');
  expect((await ended).signal).toBe('SIGINT');
  expect(calls.at(-1).action).toBe('StopExecution');
});

test('Ctrl-C leaves nothing while S3 does not answer', async () => {
  const neverAnswer = vi.fn(() => new Promise(() => {}));
  const server = await serveS3(neverAnswer);
  onTestFinished(() => server.close());
  const space = workspace();
  const { child, ended } = space.start(['top', 's3://data/in/', '-o', 'out'], { AWS_ENDPOINT_URL: server.endpoint });
  await vi.waitUntil(() => neverAnswer.mock.calls.length > 0, { timeout: 60_000 });
  child.kill('SIGINT');
  expect([(await ended).signal, space.list('out'), space.scratchFiles()]).toEqual(['SIGINT', [], []]);
});
