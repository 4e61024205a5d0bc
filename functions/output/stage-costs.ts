/* The cost model's figures for how fast a function works, and its part for the stages that only large jobs have. */
import { BLOCK_BYTES, HASH_BYTES } from '../kernel/key-layout.ts';
import { ENTRY_HEADER_BYTES } from '../kernel/memory-map.ts';
import { MIB, REQUESTS_AT_ONCE } from '../limits.ts';
import { FAN_IN } from '../sort/merge.ts';
import { fenceDistanceFor } from '../sort/segments.ts';
import { mergeTaskCount, paysToGather } from '../sort/sharing.ts';
import { rangeCountFor } from '../storage/storage.ts';

/** Lambda's published limits. */
const NETWORK_BYTES_PER_SECOND = 78e6;
const MEMORY_MB_PER_VCPU = 1769;

/** From test/bench/lambda-path.ts: loading the bundle, connecting and warming up. */
export const START_CPU_SECONDS = 0.25;
/** How long S3 takes to answer a request. This is assumed, not measured. */
export const REQUEST_SECONDS = 0.03;

export function transferSeconds(bytes: number): number {
  return bytes / NETWORK_BYTES_PER_SECOND;
}

/** A task is one thread, so a second vCPU adds nothing. */
export function vcpusOf(memoryMb: number): number {
  return Math.min(1, memoryMb / MEMORY_MB_PER_VCPU);
}

/* The Merge stage in the cost model: what it took in a run on the stack, or what it would take. */

/** From test/bench/fan-out.ts: a join's merge task through HTTPS, for each GB that it reads or writes. */
const CPU_SECONDS_PER_GB = 4.5;
/** A full sort buffer of rows of 100 bytes, less its index. */
export const SEGMENT_BYTES = 38e6;
/** From the same benchmark: Reduce's time to read the fences of so much data, and cut it into ranges. */
const PLANNED_BYTES_PER_SECOND = 100e9;
/** Assumed: 96 copies at once, each as fast as AWS says that one connection is. */
const COPIED_BYTES_PER_SECOND = 96 * 85e6;

/** What a stage took, or would take. The stages before a scan and the convert stage are counted as a merge is. */
export interface MergeUsage {
  passes: number;
  tasks: number;
  /** How many segments, or parts of segments, the tasks read. Each is a request. */
  slices: number;
  /** What the tasks leave for the next step. */
  writtenBytes: number;
  /** Of all tasks together. */
  seconds: number;
}

export const NO_MERGE: MergeUsage = { passes: 0, tasks: 0, slices: 0, writtenBytes: 0, seconds: 0 };

export function addUsage(a: MergeUsage, b: MergeUsage): MergeUsage {
  return {
    passes: a.passes + b.passes,
    tasks: a.tasks + b.tasks,
    slices: a.slices + b.slices,
    writtenBytes: a.writtenBytes + b.writtenBytes,
    seconds: a.seconds + b.seconds,
  };
}

/** What a task cannot merge at once, it writes to a file of its own and reads once more. */
function shareMergedTwice(slicesEach: number): number {
  return slicesEach > FAN_IN ? (slicesEach - FAN_IN + 1) / slicesEach : 0;
}

export function uploadedBytesOf({ tasks, slices, writtenBytes }: MergeUsage): number {
  return writtenBytes * (1 + shareMergedTwice(slices / tasks));
}

/** Reduce's own time over a Merge stage: it plans each pass, and at the end has S3 copy the parts into the result. */
export function reduceSecondsAround(passes: MergeUsage[]): number {
  return planningSeconds(passes) + (passes.at(-1)?.writtenBytes ?? 0) / COPIED_BYTES_PER_SECOND;
}

/** Reduce's time to read each pass's fences and divide the next one's work. */
export function planningSeconds(passes: MergeUsage[]): number {
  return passes.reduce((sum, { writtenBytes }) => sum + 1 + writtenBytes / PLANNED_BYTES_PER_SECOND, 0);
}

/** What merge tasks take, together, to read or write so much. */
function mergeSeconds(bytes: number, mapMemoryMb: number): number {
  return Math.max(transferSeconds(bytes), ((bytes / 1e9) * CPU_SECONDS_PER_GB) / vcpusOf(mapMemoryMb));
}

export interface MergeModel {
  /** What the map tasks sorted, and how many of them there were. */
  sortedBytes: number;
  mapTasks: number;
  resultBytes: number;
  concurrency: number;
  mapMemoryMb: number;
}

/** A usage for each pass, and none if the reducer would do the merge alone. */
export function modelMerge(model: MergeModel): MergeUsage[] {
  const { sortedBytes, resultBytes, mapMemoryMb } = model;
  const load = Math.max(sortedBytes, resultBytes);
  const tasks = mergeTaskCount(load, 'lambda', model.concurrency);
  if (tasks < 2) return [];

  const pass = (slicesEach: number, wastedEach: number, outputBytes: number): MergeUsage => {
    const again = sortedBytes * shareMergedTwice(slicesEach);
    const moved = sortedBytes + tasks * slicesEach * wastedEach + 2 * again + outputBytes;
    const starting = START_CPU_SECONDS / vcpusOf(mapMemoryMb) + (4 + slicesEach / FAN_IN) * REQUEST_SECONDS;
    const seconds = mergeSeconds(moved, mapMemoryMb) + tasks * starting;
    return { passes: 1, tasks, slices: Math.ceil(tasks * slicesEach), writtenBytes: outputBytes, seconds };
  };
  const segments = Math.max(model.mapTasks, sortedBytes / SEGMENT_BYTES);
  const fenceDistance = (count: number): number => fenceDistanceFor(sortedBytes / count);
  if (!paysToGather(load, tasks, segments, fenceDistance(segments))) {
    return [pass(segments, fenceDistance(segments), resultBytes)];
  }
  return [pass(segments / tasks, 0, sortedBytes), pass(tasks, fenceDistance(tasks), resultBytes)];
}

/* The stages that a key set past memory adds to a run: how much they handle, and in the cost model what they take. */

export const KEY_ENTRY_BYTES = ENTRY_HEADER_BYTES + HASH_BYTES;
export const PROBE_BYTES = ENTRY_HEADER_BYTES + HASH_BYTES + BLOCK_BYTES;

/** From test/bench/fan-out.ts, for keys of 70 bytes: to read and sort a key, to note and sort a probe, and to load a candidate. */
const CPU_SECONDS = { key: 700e-9, probe: 350e-9, candidate: 450e-9 };
/** A task of the scan holds about this much of its candidates at once. */
const LOADED_SHARE_OF_MEMORY = 1 / 8;

/** Plan estimates these from samples, and the stages put what they count in their place. */
export interface KeyLoad {
  /** How many keys are sorted, and the size of an average one. */
  keys: number;
  keyBytes: number;
  /** How many tasks the stack has, or would have, for the key files. */
  keyTasks: number;
  /** What the job itself sorts of the key files. */
  keyRowBytes: number;
  probes: number;
  /** Until it is known, every probe is taken to bring a key. */
  candidates?: number;
}

function candidateBytesOf({ probes, candidates = probes, keyBytes }: KeyLoad): number {
  return candidates * (ENTRY_HEADER_BYTES + BLOCK_BYTES + keyBytes);
}

/** What the Match stage reads and sorts. */
export function matchBytesOf(load: KeyLoad): number {
  return load.keys * (KEY_ENTRY_BYTES + load.keyBytes) + load.probes * PROBE_BYTES + candidateBytesOf(load);
}

/** On the stack no function reads all of the keys, however few may run at once. */
export function matchTaskCount(load: KeyLoad, platform: 'local' | 'lambda', concurrency: number): number {
  return Math.max(platform === 'lambda' ? 2 : 1, mergeTaskCount(matchBytesOf(load), platform, concurrency));
}

export interface KeyStageModel {
  load: KeyLoad;
  concurrency: number;
  keyFileBytes: number;
  /** The scan as it would be with no keys. `seconds` is of all its tasks together. */
  scan: { tasks: number; seconds: number };
  mapMemoryMb: number;
}

/** A usage for each stage before the scan, and what the scan takes to load its candidates. */
export function modelKeyStages(model: KeyStageModel): { stages: MergeUsage[]; loading: MergeUsage } {
  const { load, keyFileBytes, scan, concurrency, mapMemoryMb } = model;
  const vcpus = vcpusOf(mapMemoryMb);
  const stage = (tasks: number, slices: number, writtenBytes: number, working: number): MergeUsage => {
    const seconds = working + tasks * (START_CPU_SECONDS / vcpus + (4 + slices / tasks / FAN_IN) * REQUEST_SECONDS);
    return { passes: 1, tasks, slices: Math.ceil(slices), writtenBytes, seconds };
  };
  const keyBytes = load.keys * (KEY_ENTRY_BYTES + load.keyBytes);
  const [probeBytes, candidateBytes] = [load.probes * PROBE_BYTES, candidateBytesOf(load)];
  const sortingKeys =
    transferSeconds(keyFileBytes + keyBytes + load.keyRowBytes) + (load.keys * CPU_SECONDS.key) / vcpus;
  const probing = scan.seconds + transferSeconds(probeBytes) + (load.probes * CPU_SECONDS.probe) / vcpus;
  const stages = [
    stage(
      load.keyTasks,
      load.keyTasks * rangeCountFor(keyFileBytes / load.keyTasks),
      keyBytes + load.keyRowBytes,
      sortingKeys,
    ),
    { passes: 1, tasks: scan.tasks, slices: 0, writtenBytes: probeBytes, seconds: probing },
  ];

  const tasks = matchTaskCount(load, 'lambda', concurrency);
  const sides = [
    { bytes: keyBytes, segments: Math.max(load.keyTasks, keyBytes / SEGMENT_BYTES) },
    // The index of a sort takes more of the buffer than such short entries do.
    { bytes: probeBytes, segments: Math.max(scan.tasks, (2 * probeBytes) / SEGMENT_BYTES) },
  ];
  const gathered = sides.filter(({ bytes, segments }) =>
    paysToGather(keyBytes + probeBytes, tasks, segments, fenceDistanceFor(bytes / segments)),
  );
  let [gatherSlices, gatherBytes, slices, again, wasted] = [0, 0, 0, 0, 0];
  for (const side of sides) {
    const segments = gathered.includes(side) ? tasks : side.segments;
    if (gathered.includes(side)) [gatherSlices, gatherBytes] = [gatherSlices + side.segments, gatherBytes + side.bytes];
    slices += tasks * segments;
    wasted += tasks * segments * fenceDistanceFor(side.bytes / segments);
    again += side.bytes * shareMergedTwice(segments);
  }
  if (gathered.length > 0) {
    stages.push(stage(gathered.length * tasks, gatherSlices, gatherBytes, mergeSeconds(2 * gatherBytes, mapMemoryMb)));
  }
  // Candidates are written as they are sorted, and once more as a task's segments become one.
  const moved = keyBytes + probeBytes + wasted + 2 * again + 3 * candidateBytes;
  stages.push(stage(tasks, slices, again + 2 * candidateBytes, mergeSeconds(moved, mapMemoryMb)));

  const loads = scan.tasks * 2 + candidateBytes / (LOADED_SHARE_OF_MEMORY * mapMemoryMb * MIB);
  const inserting = ((load.candidates ?? load.probes) * CPU_SECONDS.candidate) / vcpus;
  const seconds = transferSeconds(candidateBytes) + inserting + ((loads * tasks) / REQUESTS_AT_ONCE) * REQUEST_SECONDS;
  return { stages, loading: { passes: 0, tasks: 0, slices: Math.ceil(loads * tasks), writtenBytes: 0, seconds } };
}
