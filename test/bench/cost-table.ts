/* The cost model's figures. Nothing here is measured on AWS. */

import { chooseSplitBytes, Splitter } from '../../functions/engine/planning/divide-input.ts';
import { rangeRequestsFor } from '../../functions/engine/run-cost.ts';
import { DEFAULT_MAP_MEMORY_MB, DEFAULT_MAX_CONCURRENCY } from '../../functions/limits.ts';
import { estimateCost, stagesOf, type Usage } from '../../functions/output/cost.ts';
import { modelMerge, reduceSecondsAround } from '../../functions/output/stage-costs.ts';
import { against, printHeader, printRow } from './measure.ts';
import { estimateThrottledCost, estimateWallSeconds } from './run-time-model.ts';

const TB = 1e12;
const ATHENA_USD_PER_TB = 5;
const TARGET_USD_PER_TB = 0.25;
const PARTIAL_BYTES = 1500;
const TIMEOUT_SECONDS = 900;
/** An entry adds its key and two lengths to a row of about 80 bytes. */
const SORTED_PER_BYTE = 1.25;

const usd = (amount: number): string => `$${amount.toFixed(4)}`;

function scanOf(inputBytes: number, concurrency: number, mapMemoryMb: number, files = 1): Usage {
  const file = { location: 'input.csv', bytes: inputBytes / files, version: '' };
  const splitter = new Splitter(Array(files).fill(file), { platform: 'lambda', concurrency, mapMemoryMb }, undefined);
  const tasks = splitter.assign(() => file.bytes).length;
  const rangeRequests = files * rangeRequestsFor(file);
  return { inputBytes, files, tasks, rangeRequests, keySetBytes: 0, partialBytes: tasks * PARTIAL_BYTES, mapMemoryMb };
}

const SETTINGS = ['Functions', 'MB each'];
printHeader(
  'Top-10 (modelled)',
  ...SETTINGS,
  'Tasks',
  'Seconds',
  'Lambda',
  'S3 requests',
  'Transitions',
  'Total',
  'Athena',
  'Target',
);
const GOAL = 'a goal: 30 s, $0.20';
for (const row of [
  { title: '1 GB', bytes: 1e9 },
  { title: '100 GB', bytes: 1e11 },
  { title: '1 TB', bytes: TB, targetUsd: TARGET_USD_PER_TB },
  { title: '1 TB on a new account', bytes: TB, functions: 10 },
  { title: 'the same, `maxConcurrency` 10', bytes: TB, concurrency: 10 },
  { title: '1 TB', bytes: TB, concurrency: 1000, goal: GOAL },
  { title: '1 TB', bytes: TB, concurrency: 1000, memoryMb: 512, goal: GOAL },
  { title: 'a million files of 10 KB', bytes: 1e10, files: 1e6, concurrency: 20 },
  { title: 'a million files of 10 KB', bytes: 1e10, files: 1e6 },
  { title: 'a million files of 10 KB', bytes: 1e10, files: 1e6, concurrency: 1000 },
]) {
  const {
    bytes,
    concurrency = DEFAULT_MAX_CONCURRENCY,
    functions = concurrency,
    memoryMb = DEFAULT_MAP_MEMORY_MB,
  } = row;
  const usage = scanOf(bytes, concurrency, memoryMb, row.files);
  const { lambdaUsd, s3RequestsUsd, transitionsUsd, totalUsd } = estimateThrottledCost(usage, concurrency, functions);
  // Athena's user pays for its requests to S3 too, which are left out of its column.
  const amounts = [lambdaUsd, s3RequestsUsd, transitionsUsd, totalUsd, (ATHENA_USD_PER_TB * bytes) / TB];
  const target = row.targetUsd ? against(`$${row.targetUsd}`, totalUsd <= row.targetUsd) : (row.goal ?? '');
  const seconds = Math.round(estimateWallSeconds(usage, concurrency, functions));
  printRow(row.title, functions, memoryMb, usage.tasks, seconds, ...amounts.map(usd), target);
}

console.log();
printHeader(
  'A join that writes 1 TB (modelled)',
  ...SETTINGS,
  'Tasks in each stage',
  'Seconds for each merge task',
  'Reduce',
  'Limit',
  'Seconds',
  'Total',
);
for (const [title, inputBytes, concurrency, mapMemoryMb] of [
  ['from 1 TB', TB, DEFAULT_MAX_CONCURRENCY, DEFAULT_MAP_MEMORY_MB],
  ['from 1 TB', TB, DEFAULT_MAX_CONCURRENCY, 512],
  ['from 1 TB', TB, 1000, DEFAULT_MAP_MEMORY_MB],
  ['from 100 GB', TB / 10, DEFAULT_MAX_CONCURRENCY, DEFAULT_MAP_MEMORY_MB],
]) {
  const scan = scanOf(inputBytes, concurrency, mapMemoryMb);
  const sortedBytes = SORTED_PER_BYTE * inputBytes;
  const merge = modelMerge({ sortedBytes, mapTasks: scan.tasks, resultBytes: TB, concurrency, mapMemoryMb });
  const usage = { ...scan, partialBytes: sortedBytes, merge };
  const longest = [...merge.map(({ seconds, tasks }) => seconds / tasks), reduceSecondsAround(merge)].map(Math.round);
  printRow(
    title,
    concurrency,
    mapMemoryMb,
    [scan, ...merge].map(({ tasks }) => tasks).join(', '),
    longest.slice(0, -1).join(', '),
    longest.at(-1),
    against(`${TIMEOUT_SECONDS}`, Math.max(...longest) < TIMEOUT_SECONDS),
    Math.round(estimateWallSeconds(usage, concurrency)),
    usd(estimateCost(usage, concurrency).totalUsd),
  );
}

console.log();
printHeader(
  'An anti-join of keys of 70 bytes (modelled)',
  ...SETTINGS,
  'Tasks in each stage',
  'Seconds for each task',
  'Limit',
  'Seconds',
  'Total',
  'Athena',
);
const KEY_BYTES = 71;
/** An inventory's row: its bucket, key, size and date. */
const ROW_BYTES = 120;
for (const [title, count, concurrency, mapMemoryMb] of [
  ['100 million keys and rows', 1e8, DEFAULT_MAX_CONCURRENCY, DEFAULT_MAP_MEMORY_MB],
  ['a billion of each', 1e9, DEFAULT_MAX_CONCURRENCY, DEFAULT_MAP_MEMORY_MB],
  ['a billion of each', 1e9, DEFAULT_MAX_CONCURRENCY, 512],
  ['a billion of each', 1e9, 1000, DEFAULT_MAP_MEMORY_MB],
  ['ten billion of each', 1e10, DEFAULT_MAX_CONCURRENCY, DEFAULT_MAP_MEMORY_MB],
]) {
  const bytes = count * ROW_BYTES;
  const keyTasks = Math.ceil(bytes / chooseSplitBytes(bytes, { platform: 'lambda', concurrency, mapMemoryMb }));
  const load = { keys: count, keyBytes: KEY_BYTES, keyTasks, keyRowBytes: 0, probes: count };
  const usage = { ...scanOf(bytes, concurrency, mapMemoryMb), keyFileBytes: bytes, sortedKeys: { load, concurrency } };
  const [scan, ...earlier] = stagesOf(usage);
  const each = [...earlier, scan].map(({ seconds, tasks }) => Math.round(seconds / tasks));
  printRow(
    title,
    concurrency,
    mapMemoryMb,
    [...earlier, scan].map(({ tasks }) => tasks).join(', '),
    each.join(', '),
    against(`${TIMEOUT_SECONDS}`, Math.max(...each) < TIMEOUT_SECONDS),
    Math.round(estimateWallSeconds(usage, concurrency)),
    usd(estimateCost(usage, concurrency).totalUsd),
    usd((ATHENA_USD_PER_TB * 2 * bytes) / TB),
  );
}
