/*
 * Cases of fan-out.ts for keys that do not fit in memory. Tasks get real keys: enough to fill their buffers, or in as many
 * segments as a billion make. Reduce gets receipts as long as they then are, for keys that are not there.
 */
import { ok, strictEqual } from 'node:assert';
import { readFileSync } from 'node:fs';
import { plan } from '../../functions/engine/plan.ts';
import { reduce } from '../../functions/engine/reduce.ts';
import { runTask } from '../../functions/engine/run-task.ts';
import { loadTaskList, saveReceipt } from '../../functions/engine/stage.ts';
import { attemptName, KEYS_RECEIPT, PROBE_RECEIPT } from '../../functions/engine/work-files.ts';
import { capacityOf, runOf } from '../../functions/handlers/execution.ts';
import { DEFAULT_MAX_CONCURRENCY, GIB } from '../../functions/limits.ts';
import { KEY_ENTRY_BYTES, NO_MERGE, PROBE_BYTES, SEGMENT_BYTES } from '../../functions/output/stage-costs.ts';
import { parseJob } from '../../functions/schema/job.ts';
import { bytesIn } from '../../functions/sort/entries.ts';
import { fenceDistanceFor } from '../../functions/sort/segments.ts';
import { executionOf, SETTINGS } from '../handlers/settings.ts';
import { S3StandIn } from '../support/s3-stand-in.ts';
import { storageOver } from '../support/s3-stand-in-client.ts';
import { inventories, MISSING_EVERY } from './data.ts';

const JOB = { job: 'semi-join', input: 'a.csv', keys: 'keys.csv', on: 'name', mode: 'anti' };
const KEY_BYTES = 72;
const ROWS_IN_BLOCK = 260_000;
const count = (number: number): string => number.toLocaleString('en-US');

/** Plans for so little memory that the keys are sorted, and then gives the tasks the usual amount. */
async function planned(files: Record<string, Buffer>, tasks: number, job = {}) {
  const s3 = new S3StandIn({ 's3://data/a.csv': files.input, 's3://data/keys.csv': files.keys });
  const storage = storageOver((request) => s3.handle(request));
  const run = runOf(SETTINGS, executionOf(JOB));
  const capacity = { ...capacityOf(SETTINGS), concurrency: DEFAULT_MAX_CONCURRENCY };
  const splitBytes = Math.ceil(files.input.length / tasks);
  const request = { run, place: { base: SETTINGS.data }, capacity: { ...capacity, mapMemoryMb: 0.01 } };
  const step = await plan(storage, parseJob({ ...JOB, splitBytes, ...job }), request);
  const location = `${run.work}plan.json`;
  s3.set(location, JSON.stringify({ ...JSON.parse(`${s3.content(location)}`), capacity }));
  return { s3, storage, run, step };
}

function inventoryBytes(millions: number) {
  const { input, keys } = inventories(millions);
  return { input: readFileSync(input), keys: readFileSync(keys) };
}

/** The first task of each stage runs as a function, and the others in this process. */
export async function measureKeyStages(measure, millions: number, tasks: number): Promise<void> {
  const mergeBytes = Math.ceil((200e6 * millions) / Math.max(2, tasks));
  let { s3, storage, run, step } = await planned(inventoryBytes(millions), tasks, { mergeBytes });
  while (step.status === 'map') {
    const {
      stage,
      tasks: [first, ...others],
    } = step;
    await measure(`Map, ${stage.name}: 1 of ${step.tasks.length} tasks, ${millions} million keys`, s3, 'map', {
      run,
      stage,
      task: first,
    });
    for (const task of others) await runTask(storage, run, stage, task);
    step = await reduce(storage, run, stage);
  }
  strictEqual(step.rows.written, (millions * 1e6) / MISSING_EVERY);
}

function imaginedSegments(file, bytes: number, segmentBytes: number) {
  const size = Math.floor(bytes / Math.ceil(bytes / segmentBytes));
  const fences = Math.ceil(size / fenceDistanceFor(size));
  const hashAt = (fence: number) => {
    const hash = Buffer.alloc(4);
    hash.writeUInt32BE(Math.floor(((fence + Math.random()) / fences) * 2 ** 32));
    return hash.toString('latin1');
  };
  return Array.from({ length: Math.ceil(bytes / segmentBytes) }, (_, segment) => ({
    file,
    range: [segment * size, (segment + 1) * size],
    fences: Array.from({ length: fences }, (_, fence) => [
      segment * size + Math.floor((fence * size) / fences),
      hashAt(fence),
    ]),
  }));
}

/** Reduce after each stage, for so many keys and as many rows. */
export async function measureBillions(measure, keys: number): Promise<void> {
  const { input, keys: keyFile } = inventoryBytes(1);
  const start = (table: Buffer) => table.subarray(0, table.indexOf('\n', 2e6) + 1);
  const taskCount = Math.max(DEFAULT_MAX_CONCURRENCY, Math.ceil((120 * keys) / (2 * GIB)));
  const { s3, storage, run, step } = await planned({ input: start(input), keys: start(keyFile) }, taskCount);
  const file = { location: `${run.work}map-100-guess-mjt6ka2b1x9c3d4e5f-probes`, bytes: 0, version: '0'.repeat(36) };
  const reduceAfter = ({ stage }) =>
    measure(`Reduce, after ${stage.name}, ${count(keys)} keys and rows`, s3, 'reduce', { run, stage });
  const scanWith = async ({ stage }, receipts: string, imagined) => {
    const { tasks } = await loadTaskList(storage, stage.taskList);
    for (const ref of tasks) {
      await runTask(storage, run, stage, ref);
      const location = run.work + receipts + attemptName(ref);
      s3.set(location, JSON.stringify({ ...JSON.parse(`${s3.content(location)}`), ...imagined(keys / tasks.length) }));
    }
    return reduceAfter({ stage });
  };
  const mergeWith = async ({ stage }, imagined) => {
    const { tasks, work } = await loadTaskList(storage, stage.taskList);
    for (const ref of tasks) {
      await saveReceipt(storage, stage, ref, { ...imagined(work[ref.task]), usage: NO_MERGE });
    }
    return reduceAfter({ stage });
  };

  const probing = await scanWith(step, KEYS_RECEIPT, (share) => ({
    keys: imaginedSegments(file, share * (KEY_ENTRY_BYTES + KEY_BYTES), SEGMENT_BYTES),
    keyRows: share,
    keyBytes: share * KEY_BYTES,
  }));
  const gathering = await scanWith(probing, PROBE_RECEIPT, (share) => ({
    probed: {
      segments: imaginedSegments(file, share * PROBE_BYTES, SEGMENT_BYTES / 2),
      blockEnds: Array.from({ length: Math.ceil(share / ROWS_IN_BLOCK) }, (_, block) => (block + 1) * ROWS_IN_BLOCK),
      coarse: [[]],
    },
  }));
  const matching = await mergeWith(gathering, ({ segments }) => ({
    segments: imaginedSegments(file, bytesIn(segments), bytesIn(segments)),
  }));
  const scanning = await mergeWith(matching, (work) => {
    ok(bytesIn(work.keys) < (1.5 * keys * (KEY_ENTRY_BYTES + KEY_BYTES)) / matching.stage.taskCount);
    const share = keys / matching.stage.taskCount;
    return { keys: share, coarse: [[]], candidates: { file, index: file, segments: 1, count: share } };
  });
  strictEqual(scanning.stage.name, 'scan');
}
