/*
 * What a run costs on the stack: one model for dry runs, summaries and the docs.
 * Prices are us-east-1 list prices, with no free tier. Storage and logs are left out.
 */
import { CONVERTED_PART_BYTES, DEFAULT_MAX_CONCURRENCY, GIB, MIB, REQUESTS_AT_ONCE } from '../limits.ts';
import type { ListedFile } from '../storage/storage.ts';
import { sumOf } from '../sum.ts';
import {
  addUsage,
  type KeyLoad,
  type MergeUsage,
  modelKeyStages,
  NO_MERGE,
  planningSeconds,
  REQUEST_SECONDS,
  reduceSecondsAround,
  START_CPU_SECONDS,
  transferSeconds,
  uploadedBytesOf,
  vcpusOf,
} from './stage-costs.ts';
import type { Cost } from './summary.ts';

export const PLAN_AND_REDUCE_MEMORY_MB = 3008;
/** From test/bench/lambda-path.ts: top-N through HTTPS, once the function has started. */
const MAP_CPU_SECONDS_PER_GB = 2.3;
/** From test/bench/fan-out.ts: fetching and opening one small file. */
const REQUEST_CPU_SECONDS = 0.0015;
/** Measured locally, as what a Parquet result of 60 MB of text takes beyond a CSV one. */
const CONVERT_CPU_SECONDS_PER_GB = 15;
/** To find where rows start, to find types, and to write. */
const CONVERT_PASSES = 3;

const USD = {
  armGbSecond: 0.0000133334,
  invocation: 0.2 / 1e6,
  get: 0.0004 / 1000,
  putOrList: 0.005 / 1000,
  transition: 0.025 / 1000,
  gbAcrossRegions: 0.02,
};

/** The storage classes that charge more for reading. AWS's GB is a GiB. */
const READING_USD: Record<string, { gb: number; get: number }> = {
  STANDARD_IA: { gb: 0.01, get: 0.001 / 1000 },
  ONEZONE_IA: { gb: 0.01, get: 0.001 / 1000 },
  GLACIER_IR: { gb: 0.03, get: 0.01 / 1000 },
};

/** What S3 takes on one prefix. It scales past that too slowly to help a run, whose files are taken to share a prefix. */
const GETS_PER_SECOND = 5500;
const PUTS_PER_SECOND = 3500;

const KEYS_PER_LIST = 1000;
const UPLOAD_PART_BYTES = 8 * MIB;
/** The map's iteration, and its child's start, task and end. If starts and ends are free, this errs high. */
const TRANSITIONS_PER_TASK = 4;
/** The choice, the Map state and Reduce. */
const TRANSITIONS_PER_PASS = 3;
/** What a run needs whatever its size: its own states, the claim, plan, task list, result, summary and report. */
const FIXED = { transitions: 8, gets: 16, puts: 12 };

/** What S3 charges for reading a job's files, on average over them. */
export interface ReadingFees {
  retrievalUsdPerByte: number;
  transferUsdPerByte: number;
  getUsd: number;
}

const STANDARD_FEES: ReadingFees = { retrievalUsdPerByte: 0, transferUsdPerByte: 0, getUsd: USD.get };

export function readingFeesOf(files: ListedFile[]): ReadingFees {
  const mean = (weight: (file: ListedFile) => number, price: (file: ListedFile) => number): number =>
    sumOf(files, (file) => weight(file) * price(file)) / (sumOf(files, weight) || 1);
  const size = ({ bytes }: ListedFile): number => bytes;
  return {
    retrievalUsdPerByte: mean(size, ({ storageClass = '' }) => (READING_USD[storageClass]?.gb ?? 0) / GIB),
    transferUsdPerByte: mean(size, ({ otherRegion }) => (otherRegion ? USD.gbAcrossRegions / GIB : 0)),
    getUsd: mean(
      () => 1,
      ({ storageClass = '' }) => READING_USD[storageClass]?.get ?? USD.get,
    ),
  };
}

/** The attempts that the state machine made again, and how long they ran: in the map function, and in the others. */
export interface Retries {
  count: number;
  mapSeconds: number;
  otherSeconds: number;
}

const NO_RETRIES: Retries = { count: 0, mapSeconds: 0, otherSeconds: 0 };

export interface Usage {
  /** The input's size as it is stored. */
  inputBytes: number;
  /** Its size once decompressed, if that differs. */
  unpackedBytes?: number;
  /** The key files' size as they are stored. */
  keyFileBytes?: number;
  readingFees?: ReadingFees;
  files: number;
  /** The requests beyond one for each file or cut: for further ranges, or for a Parquet file's columns. */
  rangeRequests?: number;
  /** Attempts at map tasks. */
  tasks: number;
  keySetBytes: number;
  /** What all the map tasks write. */
  partialBytes: number;
  mapMemoryMb: number;
  /** Whether a second stage reads and writes the files again. It is priced as if each of them lost a row. */
  rewritesInput?: boolean;
  /** The size, as text, of a result that is then converted to Parquet. */
  convertedBytes?: number;
  /** The passes of the Merge stage. */
  merge?: MergeUsage[];
  /** Set if the keys do not fit in memory. `measured` has the stages before the scan, in place of the model's. */
  sortedKeys?: { load: KeyLoad; concurrency: number; measured?: MergeUsage[] };
  /** How often tasks were sent back to the input: to repair a wrong guess, or for a rescan. */
  extraRounds?: number;
  retries?: Retries;
  /** Seconds that the functions really ran, to be used in place of the modelled ones: all map tasks, and the others. */
  measured?: { mapSeconds: number; otherSeconds: number };
}

/** `concurrency` is how many tasks run at once. */
export function estimateCost(usage: Usage, concurrency = DEFAULT_MAX_CONCURRENCY): Cost {
  const { files, keySetBytes, partialBytes, mapMemoryMb, readingFees = STANDARD_FEES, retries = NO_RETRIES } = usage;
  const scans = usage.rewritesInput ? 2 : 1;
  const merge = (usage.merge ?? []).reduce(addUsage, NO_MERGE);
  const { stages: keyStages, loading } = keyStagesOf(usage);
  const sorting = keyStages.reduce(addUsage, loading);
  const converting = convertStageOf(usage);
  const inputReads = scans + (usage.sortedKeys ? 1 : 0);
  const tasks = scans * usage.tasks + merge.tasks + sorting.tasks + converting.tasks;
  const loops = merge.passes + sorting.passes + converting.passes + (usage.extraRounds ?? 0);
  // A function is paid for while it waits for S3 to take its requests.
  const [scanning, ...later] = stagesOf(usage).map((stage) =>
    Math.max(stage.seconds, Math.min(stage.tasks, concurrency) * stage.leastSeconds),
  );
  const mapSeconds = (usage.measured?.mapSeconds ?? scanning) + sumOf(later, (seconds) => seconds) + retries.mapSeconds;
  const otherSeconds = (usage.measured?.otherSeconds ?? planAndReduceSeconds(usage)) + retries.otherSeconds;
  const gbSeconds = (mapSeconds * mapMemoryMb + otherSeconds * PLAN_AND_REDUCE_MEMORY_MB) / 1024;
  const lambda = gbSeconds * USD.armGbSecond + (tasks + 2 + loops) * USD.invocation;

  // A task gets the plan, its own line of the task list and any key set. Reduce gets its receipt and its partial.
  const gets =
    FIXED.gets + tasks * (keySetBytes > 0 ? 5 : 4) + merge.slices + sorting.slices + merge.passes * usage.tasks;
  // A task puts a partial and a receipt. Large partials go up in parts, and so does the result.
  const uploadedBytes = sorting.writtenBytes + partialBytes + (merge.tasks > 0 ? uploadedBytesOf(merge) : partialBytes);
  const puts = FIXED.puts + 2 * tasks + Math.floor(uploadedBytes / UPLOAD_PART_BYTES) + mirrorPuts(usage);
  const lists = pages(files) + pages(2 * tasks);
  const s3Requests =
    gets * USD.get +
    (inputReads * inputGets(usage) + cutFiles(usage)) * readingFees.getUsd +
    (puts + lists) * USD.putOrList;

  const transitions =
    (FIXED.transitions + loops * TRANSITIONS_PER_PASS + tasks * TRANSITIONS_PER_TASK + retries.count) * USD.transition;
  const bytesRead = inputReads * usage.inputBytes + (usage.keyFileBytes ?? 0);
  const parts = {
    lambdaUsd: toMillionths(lambda),
    s3RequestsUsd: toMillionths(s3Requests),
    transitionsUsd: toMillionths(transitions),
    retrievalUsd: toMillionths(bytesRead * readingFees.retrievalUsdPerByte),
    transferUsd: toMillionths(bytesRead * readingFees.transferUsdPerByte),
  };
  return { totalUsd: toMillionths(Object.values(parts).reduce((sum, usd) => sum + usd)), ...parts };
}

export interface StageModel {
  tasks: number;
  /** The time of all its tasks together, if S3 had no limit on the rate of requests. */
  seconds: number;
  /** How long the stage's requests take at that limit. */
  leastSeconds: number;
}

/** The scan is listed first. */
export function stagesOf(usage: Usage): StageModel[] {
  const { tasks, inputBytes, rewritesInput, merge = [] } = usage;
  const converting = convertStageOf(usage);
  const reading = inputGets(usage) / GETS_PER_SECOND;
  const mirror = {
    tasks,
    seconds: 2 * transferSeconds(inputBytes) + tasks * START_CPU_SECONDS,
    leastSeconds: Math.max(reading, mirrorPuts(usage) / PUTS_PER_SECOND),
  };
  const { stages: keyStages, loading } = keyStagesOf(usage);
  return [
    { tasks, seconds: scanSeconds(usage) + loading.seconds, leastSeconds: reading + loading.slices / GETS_PER_SECOND },
    ...(rewritesInput ? [mirror] : []),
    // Measured seconds hold any waiting already.
    ...[...keyStages, ...merge, ...(converting.tasks > 0 ? [converting] : [])].map((pass) => ({
      ...pass,
      leastSeconds: usage.measured ? 0 : pass.slices / GETS_PER_SECOND,
    })),
  ];
}

function keyStagesOf(usage: Usage): { stages: MergeUsage[]; loading: MergeUsage } {
  const { sortedKeys, keyFileBytes = 0, tasks, mapMemoryMb } = usage;
  if (!sortedKeys) return { stages: [], loading: NO_MERGE };
  const scan = { tasks, seconds: scanSeconds({ ...usage, partialBytes: 0 }) };
  const { stages, loading } = modelKeyStages({ ...sortedKeys, keyFileBytes, scan, mapMemoryMb });
  return { stages: sortedKeys.measured ?? stages, loading };
}

function convertSeconds(bytes: number, memoryMb: number): number {
  return ((bytes / 1e9) * CONVERT_CPU_SECONDS_PER_GB) / vcpusOf(memoryMb);
}

function convertStageOf({ convertedBytes = 0, mapMemoryMb }: Usage): MergeUsage {
  if (convertedBytes <= CONVERTED_PART_BYTES) return NO_MERGE;
  const tasks = CONVERT_PASSES * Math.ceil(convertedBytes / CONVERTED_PART_BYTES);
  const reading = transferSeconds(CONVERT_PASSES * convertedBytes) + tasks * START_CPU_SECONDS;
  return { ...NO_MERGE, passes: CONVERT_PASSES, tasks, seconds: reading + convertSeconds(convertedBytes, mapMemoryMb) };
}

function mirrorPuts({ rewritesInput, inputBytes, files }: Usage): number {
  return rewritesInput ? files + Math.floor(inputBytes / UPLOAD_PART_BYTES) : 0;
}

/** The time of all the scan's tasks together. Each is taken to start cold and fetch the key set. */
function scanSeconds(usage: Usage): number {
  const { inputBytes, tasks, keySetBytes, partialBytes, mapMemoryMb } = usage;
  const vcpus = vcpusOf(mapMemoryMb);
  const scan = Math.max(
    transferSeconds(inputBytes),
    (((usage.unpackedBytes ?? inputBytes) / 1e9) * MAP_CPU_SECONDS_PER_GB) / vcpus,
  );
  const perTask = START_CPU_SECONDS / vcpus + transferSeconds(keySetBytes) + 4 * REQUEST_SECONDS;
  // A task waits for its first request only, since it makes the others ahead.
  const opening = tasks * REQUEST_SECONDS + ((inputGets(usage) - tasks) * REQUEST_CPU_SECONDS) / vcpus;
  return scan + tasks * perTask + opening + transferSeconds(partialBytes);
}

/** Without a Merge stage, every partial is taken to pass through Reduce. */
export function planAndReduceSeconds(usage: Usage): number {
  const { files, tasks, keySetBytes, partialBytes, convertedBytes = 0 } = usage;
  const converting =
    convertedBytes > CONVERTED_PART_BYTES ? 0 : convertSeconds(convertedBytes, PLAN_AND_REDUCE_MEMORY_MB);
  const inTurn = FIXED.gets + FIXED.puts + pages(files) + pages(2 * tasks);
  const sideBySide = (2 * tasks + cutFiles(usage)) / REQUESTS_AT_ONCE;
  const merging = usage.merge?.length ? reduceSecondsAround(usage.merge) : transferSeconds(partialBytes);
  const between = planningSeconds(keyStagesOf(usage).stages);
  const transfers = transferSeconds(2 * keySetBytes + cutFiles(usage) * MIB) + merging + between;
  return 2 * START_CPU_SECONDS + (inTurn + sideBySide) * REQUEST_SECONDS + transfers + converting;
}

/** One for the start of each file or cut, and those for the rest. */
function inputGets({ files, tasks, rangeRequests = 0 }: Usage): number {
  return Math.max(files, tasks) + rangeRequests;
}

/** Plan samples each file that it cuts, and a cut file makes at least two tasks. */
function cutFiles({ files, tasks }: Usage): number {
  return files < tasks ? Math.min(files, tasks - files) : 0;
}

function pages(keys: number): number {
  return Math.ceil(keys / KEYS_PER_LIST);
}

function toMillionths(usd: number): number {
  return Math.round(usd * 1e6) / 1e6;
}
