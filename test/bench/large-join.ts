/*
 * Cases of fan-out.ts for a join of a terabyte. Merge tasks get as many segments as they then have, but short ones.
 * Reduce gets receipts as long as they then are, for data that is not there.
 */
import { ok, strictEqual } from 'node:assert';
import { readFileSync } from 'node:fs';
import { plan } from '../../functions/engine/plan.ts';
import { runTask } from '../../functions/engine/run-task.ts';
import { loadTaskList, saveReceipt, saveTaskList } from '../../functions/engine/stage.ts';
import { attemptName, loadPlan, RECEIPT } from '../../functions/engine/work-files.ts';
import { capacityOf, runOf } from '../../functions/handlers/execution.ts';
import { DEFAULT_MAX_CONCURRENCY, GIB } from '../../functions/limits.ts';
import { NO_MERGE, SEGMENT_BYTES } from '../../functions/output/stage-costs.ts';
import { parseJob } from '../../functions/schema/job.ts';
import { bytesIn, segmentsOf } from '../../functions/sort/entries.ts';
import { fenceDistanceFor } from '../../functions/sort/segments.ts';
import { executionOf, SETTINGS } from '../handlers/settings.ts';
import { diceFor } from '../support/dice.ts';
import { locationOf, S3StandIn } from '../support/s3-stand-in.ts';
import { storageOver } from '../support/s3-stand-in-client.ts';
import { events, MB, users } from './data.ts';

const JOB = { job: 'semi-join', input: 'a.csv', keys: 'keys.csv', on: 'user_id', mode: 'left-join' };
const count = (number: number): string => number.toLocaleString('en-US');
const dice = diceFor('marks');

/** Scans in this process. */
async function scanned(inputBytes: number, mapTasks: number) {
  const input = readFileSync(events(inputBytes));
  const s3 = new S3StandIn({ 's3://data/a.csv': input, 's3://data/keys.csv': readFileSync(users(100_000)) });
  const storage = storageOver((request) => s3.handle(request));
  const run = runOf(SETTINGS, executionOf(JOB));
  const capacity = { ...capacityOf(SETTINGS), concurrency: DEFAULT_MAX_CONCURRENCY };
  const job = parseJob({ ...JOB, splitBytes: Math.ceil(input.length / mapTasks) });
  const { stage, tasks } = await plan(storage, job, { run, place: { base: SETTINGS.data }, capacity });
  for (const task of tasks) await runTask(storage, run, stage, task);
  const receipts = tasks.map((task) => run.work + RECEIPT + attemptName(task));
  return { s3, storage, run, stage, receipts: receipts.map((at) => [at, JSON.parse(`${s3.content(at)}`)]) };
}

export async function measureMergeTasks(measure): Promise<void> {
  const { s3, storage, run, receipts } = await scanned(200 * MB, 250);
  const all = receipts.flatMap(([, { partial, stretches }]) => segmentsOf(partial, stretches));
  const { keyFileSegments } = (await loadPlan(storage, run)).keys;
  for (const [gathers, segments] of [
    [true, all.slice(0, 106)],
    [false, all],
  ]) {
    const { taskList, tasks } = await saveTaskList(storage, `${run.work}${gathers}-`, [{ segments, keyFileSegments }]);
    const pass = { step: 'reduce', gathers, decimal: '.', earlier: NO_MERGE };
    const title = `Map, ${gathers ? 'gathering' : 'joining'} ${segments.length} segments, ${Math.round(bytesIn(segments) / MB)} MB`;
    const { rows } = await measure(title, s3, 'map', { run, stage: { name: 'merge', taskList, pass }, task: tasks[0] });
    strictEqual(rows, gathers ? 0 : receipts.reduce((sum, [, { tally }]) => sum + tally.read, 0));
  }
}

/** With keys as long as a UUID. */
function imaginedStretch(start: number, bytes: number) {
  const fences = Math.ceil(bytes / fenceDistanceFor(bytes));
  const key = (fence: number) => `${(1 + (fence + dice.fraction()) / fences).toFixed(15).padEnd(36, 'x')}\x01`;
  const offset = (fence: number) => start + Math.floor((fence * bytes) / fences);
  return {
    range: [start, start + bytes],
    fences: Array.from({ length: fences }, (_, fence) => [offset(fence), key(fence)]),
  };
}

export async function measureLargeJoin(measure, sortedBytes: number): Promise<void> {
  const { s3, storage, run, stage, receipts } = await scanned(20 * MB, Math.ceil(sortedBytes / (2 * GIB)));
  const each = Math.floor(sortedBytes / receipts.length / SEGMENT_BYTES);
  for (const [location, receipt] of receipts) {
    const stretches = dice.times(each, (index) => imaginedStretch(index * SEGMENT_BYTES, SEGMENT_BYTES));
    s3.set(location, JSON.stringify({ ...receipt, stretches, matchedRows: 0 }));
  }
  const finishWith = async (state, receiptFor) => {
    const { tasks, work } = await loadTaskList(storage, state.stage.taskList);
    for (const ref of tasks)
      await saveReceipt(storage, state.stage, ref, { ...receiptFor(work[ref.task]), usage: NO_MERGE });
    return work.map(({ segments }) => segments);
  };

  const size = `${(sortedBytes / 1e12).toFixed(0)} TB`;
  const gathering = await measure(`Reduce, ${size} in ${count(each * receipts.length)} segments`, s3, 'reduce', {
    run,
    stage,
  });
  const gathered = await finishWith(gathering, ({ segments }) => ({
    segments: [{ file: segments[0].file, ...imaginedStretch(0, bytesIn(segments)) }],
  }));

  const joining = await measure(`Reduce, cutting the ${gathered.length} gathered ones`, s3, 'reduce', gathering);
  const rows = await storage.put(`${run.work}rows`, s3.content('s3://data/a.csv'));
  let resultBytes = s3.content(rows.location).indexOf('\n') + 1;
  const ranges = await finishWith(joining, ({ segments, keys }) => {
    // The first part is there, since some of it is read to go with the header.
    const bytes = keys.from === undefined ? rows.bytes : bytesIn(segments);
    resultBytes += bytes;
    return { segments: [], part: { file: { ...rows, bytes }, rows: 1 } };
  });
  ok(Math.max(...ranges.map(bytesIn)) < (1.3 * sortedBytes) / ranges.length);

  const title = `Reduce, joining ${ranges.length} ranges of ${count(ranges.flat().length)} slices (copies take no time)`;
  const result = await measure(title, withImaginedCopies(s3, rows, resultBytes), 'reduce', joining);
  strictEqual(result.rows.written, ranges.length);
}

/** Agrees to every copy, and makes the joined file a copy of `rows` that claims to be longer. */
function withImaginedCopies(s3: S3StandIn, rows, resultBytes: number) {
  const reply = (kind: string) => ({
    status: 200,
    headers: {},
    body: Buffer.from(`<${kind}><ETag>"${rows.version}"</ETag></${kind}>`),
  });
  return {
    handle(request) {
      if (request.headers['x-amz-copy-source']) return reply('CopyPartResult');
      if (request.method === 'GET' && locationOf(request).endsWith('/result.csv')) {
        const { headers, ...rest } = s3.handle(request);
        return {
          ...rest,
          headers: { ...headers, 'content-range': headers['content-range'].replace(/\d+$/, resultBytes) },
        };
      }
      if (request.method !== 'POST' || !request.query.uploadId) return s3.handle(request);
      s3.copy(rows.location, locationOf(request));
      return reply('CompleteMultipartUploadResult');
    },
  };
}
