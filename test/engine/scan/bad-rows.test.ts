import { expect, test } from 'vitest';
import { BATCH_ROWS } from '../../../functions/kernel/memory-map.ts';
import { MAX_RECORD_BYTES } from '../../../functions/limits.ts';
import { runAtEverySplit, runOnFiles } from '../../support/run-job.ts';

const top = { job: 'top-n', input: 'a.csv', by: 'v' };
const run = (text: string | Uint8Array, job: object = {}) => runAtEverySplit({ 'a.csv': text }, { ...top, ...job });
const clean = (rows: number) => 'a,1\n'.repeat(rows);

test('bad rows are handed back in order with their lines, and every row is counted', async () => {
  const text = 'Title\nk,v\r\n"two\r\nlines",1\n\nb,many\rc,2,3\n"d"x,4\ne,\nf,5\ng,6\nh,7\n';
  const { rejects, summary, result } = await run(text, { maxBadRows: 3, where: { k: { not: 'h' } }, n: 2 });
  expect(rejects?.split('\n')).toEqual([
    'file,line,cause,text',
    'a.csv,6,"has a value in column ""v"" that is not a number","b,many"',
    'a.csv,7,has 3 cells where the table has 2,"c,2,3"',
    'a.csv,8,has text after a closing quote,"""d""x,4"',
    '',
  ]);
  expect(summary.rows).toEqual({ read: 8, kept: 3, dropped: 1, missing: 1, bad: 3, written: 2 });
  expect(result).toBe('k,v\ng,6\nf,5\n');
});

test('one bad row too many fails the run, with its text in the excerpt alone', async () => {
  const { error, result, summary, report } = await run(`k,v\n${clean(4)}secret,1,2\nb\n`, { maxBadRows: 1 });
  expect(error?.message).toMatch(/^a\.csv, line 6: this row has 3 cells .* There are 2 bad rows and maxBadRows is 1\./);
  expect(error?.message).not.toContain('secret');
  expect(summary).toMatchObject({ status: 'failed', error: { excerpt: 'secret,1,2' } });
  expect(report).toContain('line 6');
  expect(result).toBeUndefined();
});

test('a hopeless run stops with its first batch', async () => {
  const { error, summary } = await runOnFiles(
    { 'a.csv': `k,v\n${clean(99)}${'a,x\n'.repeat(500_000)}` },
    { ...top, type: 'number' },
  );
  expect(error?.message).toContain('over 1000 bad rows');
  expect(summary.rows.read).toBeLessThanOrEqual(BATCH_ROWS);
});

test('a rejected row cannot run as a formula', async () => {
  const { rejects } = await run(`k,v\n${clean(3)}=HYPERLINK(1)\n`, { maxBadRows: 1 });
  expect(rejects).toContain(",'=HYPERLINK(1)\n");
});

test("only a file's last record can be a totals row", async () => {
  const text = 'k,v\nTotal,9\nb,1\nGrand Total:,10\n,\n \n';
  expect((await run(text)).error?.message).toMatch(/line 4: .*format\.totalsRow/);
  expect((await run(text, { format: { totalsRow: false } })).summary.rows.written).toBe(3);
  const dropped = await run(text, { format: { totalsRow: true } });
  expect(dropped.result).toBe('k,v\nTotal,9\nb,1\n');
  expect(dropped.summary.rows).toMatchObject({ read: 3, dropped: 1 });
  expect((await run('k,v,w\na,1,x\nTotal,2,y\n')).summary.rows.written).toBe(2);
});

test('a totals row is found above more empty rows than a record may hold', async () => {
  const text = `k,v\na,1\nTotal,1\n${`${' '.repeat(400)},\r\n`.repeat(45_000)}`;
  for (const splitBytes of [undefined, 5_000_000]) {
    expect((await runOnFiles({ 'a.csv': text }, { ...top, splitBytes })).error?.message).toContain('totalsRow');
    expect((await runOnFiles({ 'a.csv': `${text}b,2` }, { ...top, splitBytes })).summary.rows.written).toBe(3);
  }
});

test.each([
  ['bytes that are not UTF-8', Buffer.from('b\xe9,2\n', 'latin1'), /line 300002: .*format\.encoding/],
  ['a quote that never closes', Buffer.from('"b,2\n'), /line 300002: a quote in this record never closes/],
  [
    'a record past the limit',
    Buffer.alloc(MAX_RECORD_BYTES - 2, 'x'),
    /line 300002: this record passes the limit of 16 MiB/,
  ],
  ['an open quote past the limit', Buffer.from(`"${clean(4_200_000)}`), /line 300002: a quote does not close within/],
])('%s past the sample fails the run whatever the budget', async (_name, fault, message) => {
  const files = { 'a.csv': Buffer.concat([Buffer.from(`k,v\n${clean(300_000)}`), fault, Buffer.from(clean(3))]) };
  for (const splitBytes of [undefined, 1_000_000]) {
    const { error, result } = await runOnFiles(files, { ...top, maxBadRows: 99, splitBytes });
    expect(error?.message).toMatch(message);
    expect(result).toBeUndefined();
  }
});

test('a record of exactly the limit is read', async () => {
  const files = { 'a.csv': `k,v\n${clean(3)}${'x'.repeat(MAX_RECORD_BYTES - 2)},2\r\n${clean(3)}` };
  for (const splitBytes of [undefined, 5_000_000]) {
    expect((await runOnFiles(files, { ...top, n: 1, splitBytes })).result?.length).toBe(MAX_RECORD_BYTES + 5);
  }
});

test('line numbers hold at one byte a split, whatever the size of the file', async () => {
  for (const size of [49, 98, 103, 107]) {
    const { error } = await runOnFiles(
      { 'a.csv': `k,v\n\n${'a'.repeat(size - 10)},1\nb,1,2\n` },
      { ...top, splitBytes: 1 },
    );
    expect(error?.message).toContain('line 4');
  }
});
