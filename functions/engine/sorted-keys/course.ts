/*
 * The course of a run whose keys do not fit in memory. These stages come before the scan:
 *
 * 1. Keys sorts the key files' keys by the hash of their loose form.
 * 2. Probe scans the input, and only notes which hashes each block of rows would look up.
 * 3. Gather merges neighbouring segments of those two, if there are many.
 * 4. Match gives each block the keys that have one of its hashes.
 *
 * The scan then runs as ever, with a key set that holds the keys of one block at a time. A row can match or nearly match
 * only a key that has its hash, so every verdict is the one that the whole set would give.
 */

import { logicFor } from '../../jobs/logic-for.ts';
import { keylessWarnings } from '../../keys/build-keys.ts';
import { joinCoarse, type MetCoarse } from '../../keys/sorted/coarse-search.ts';
import { joinSortedTraits, type SortedTraits } from '../../keys/sorted/key-sorter.ts';
import type { Probed } from '../../keys/sorted/partial-sets.ts';
import { MAX_MERGE_BYTES } from '../../limits.ts';
import {
  addUsage,
  KEY_ENTRY_BYTES,
  type KeyLoad,
  type MergeUsage,
  matchBytesOf,
  matchTaskCount,
  NO_MERGE,
  PROBE_BYTES,
} from '../../output/stage-costs.ts';
import { bytesIn, type Segment } from '../../sort/entries.ts';
import { gatherIfItPays, MAX_MERGE_TASKS, mergeTaskCount } from '../../sort/sharing.ts';
import { readRange } from '../../storage/reading.ts';
import type { PinnedFile, Storage } from '../../storage/storage.ts';
import { sumOf } from '../../sum.ts';
import { failPhase } from '../ending/outcome.ts';
import { mergeTooLarge, overMatchLimit } from '../merge/limits-passed.ts';
import type { Run } from '../run.ts';
import { bytesToRead } from '../run-cost.ts';
import { gatherAttempts } from '../scan/receipts.ts';
import {
  attemptPrefix,
  loadReceipts,
  loadTaskList,
  type Stage,
  type StageName,
  type StageRef,
  saveTaskList,
  stageOf,
} from '../stage.ts';
import {
  KEYS_RECEIPT,
  loadFirstPlan,
  PROBE_RECEIPT,
  type RunPlan,
  type ScanEnd,
  saveMatchedPlan,
} from '../work-files.ts';
import { judgeKeyFiles, type KeyPiece, type KeyReceipt } from './key-stage.ts';
import { divideMatch, type GatherReceipt, type GatherWork, type MatchReceipt } from './match-stage.ts';

type SortingPlan = RunPlan & Required<Pick<RunPlan, 'taskList' | 'keysToSort' | 'sortedKeys'>>;

/** What the stages so far have left. It goes from each to the next as a file, which `StageRef.carried` names. */
interface Sorted {
  keys: Segment[];
  probes: Segment[];
  /** Lists the segments that the job has made of the key files' rows. Their fences hold keys, and may be many. */
  keyRowList?: PinnedFile;
  keyRows: number;
  traits: SortedTraits;
  coarse: MetCoarse;
  /** For each task of the scan, how many rows it has read by the end of each block. */
  blockEnds: number[][];
  load: KeyLoad;
  warnings: string[];
  usage: MergeUsage[];
  /** How many tasks of the Gather stage take the keys, the probes and the key files' rows. */
  gatherTasks?: number[];
}

/** Reduce's step after each of these stages. */
export async function nextKeyStage(storage: Storage, run: Run, finished: StageRef): Promise<Stage> {
  const plan = await loadFirstPlan(storage, run);
  const course = new Course(storage, run, plan as SortingPlan, finished);
  const { name, carried } = finished;
  try {
    if (!carried) return await course.afterKeys();
    const sorted: Sorted = JSON.parse((await readRange(storage, carried, 0, carried.bytes)).toString());
    if (name === 'probe') return await course.afterProbe(sorted);
    return await (name === 'gather' ? course.afterGather(sorted) : course.afterMatch(sorted));
  } catch (error) {
    return failPhase(storage, run, error, { plan });
  }
}

class Course {
  readonly #storage: Storage;
  readonly #run: Run;
  readonly #plan: SortingPlan;
  readonly #finished: StageRef;
  readonly #scratch: string;

  constructor(storage: Storage, run: Run, plan: SortingPlan, finished: StageRef) {
    this.#storage = storage;
    this.#run = run;
    this.#plan = plan;
    this.#finished = finished;
    this.#scratch = attemptPrefix(run, `after-${finished.name}`);
  }

  async afterKeys(): Promise<Stage> {
    const { keysToSort, sortedKeys, capacity, job } = this.#plan;
    const stage = { taskList: keysToSort.taskList, capacity };
    const attempts = await gatherAttempts<KeyReceipt, KeyPiece>(
      this.#storage,
      this.#run,
      this.#finished,
      stage,
      KEYS_RECEIPT,
    );
    if ('stage' in attempts) return attempts;
    const { proven, all } = attempts;
    const keyless = await judgeKeyFiles(keysToSort, proven, job);
    const [keys, rows] = [proven.flatMap((task) => task.keys), proven.flatMap((task) => task.rows)];
    const count = sumOf(proven, (task) => task.keyRows);
    const keyBytes = sumOf(proven, (task) => task.keyBytes) / Math.max(1, count);
    const sortedCount = Math.round(bytesIn(keys) / (KEY_ENTRY_BYTES + keyBytes));
    const load = { ...sortedKeys.load, keys: sortedCount, keyBytes, keyRowBytes: bytesIn(rows) };
    this.#refuseTooMuch({ ...load, probes: 0 });
    if (capacity.platform === 'lambda' && load.keyRowBytes > MAX_MERGE_BYTES) throw mergeTooLarge();
    return this.#scanInput('probe', {
      keys,
      probes: [],
      keyRowList: await this.#saveKeyRows(rows),
      keyRows: count,
      traits: joinSortedTraits(proven.map(({ traits }) => traits)),
      coarse: [],
      blockEnds: [],
      load,
      warnings: keylessWarnings(keyless, keysToSort.summary),
      usage: [usageOf(all, bytesIn(keys) + bytesIn(rows), this.#finished)],
    });
  }

  /** Faults in the input are left for the scan, which meets them again, and knows which rows the keys let through. */
  async afterProbe(earlier: Sorted): Promise<Stage> {
    const attempts = await gatherAttempts(this.#storage, this.#run, this.#finished, this.#plan, PROBE_RECEIPT);
    if ('stage' in attempts) return attempts;
    const { all, proven } = attempts;
    const probed = proven.map((attempt) => attempt.probed as Probed);
    const probes = probed.flatMap(({ segments }) => segments);
    const sorted = {
      ...earlier,
      probes,
      coarse: joinCoarse(probed.map(({ coarse }) => coarse)),
      blockEnds: probed.map(({ blockEnds }) => blockEnds),
      load: { ...earlier.load, probes: bytesIn(probes) / PROBE_BYTES },
      usage: [...earlier.usage, usageOf(all, bytesIn(probes), this.#finished)],
    };
    this.#refuseTooMuch(sorted.load);
    return (await this.#gather(sorted)) ?? this.#match(sorted);
  }

  async afterGather({ gatherTasks = [], ...earlier }: Sorted): Promise<Stage> {
    const receipts = await loadReceipts<GatherReceipt>(this.#storage, this.#finished);
    const usage = [...earlier.usage, spentBy(receipts)];
    const [keys, probes, rows] = gatherTasks.map((count) =>
      count > 0 ? receipts.splice(0, count).flatMap(({ segments }) => segments) : undefined,
    );
    const keyRowList = rows ? await this.#saveKeyRows(rows) : earlier.keyRowList;
    return this.#match({ ...earlier, keys: keys ?? earlier.keys, probes: probes ?? earlier.probes, keyRowList, usage });
  }

  async afterMatch(sorted: Sorted): Promise<Stage> {
    const { keyRowList, keyRows, traits, coarse: met, blockEnds, load, warnings, usage } = sorted;
    const receipts = await loadReceipts<MatchReceipt>(this.#storage, this.#finished);
    const { keysToSort, ...plan } = this.#plan;
    const { summary, examples } = keysToSort;
    const files = receipts.flatMap(({ candidates }) => candidates ?? []);
    const found = joinCoarse(receipts.map((receipt) => receipt.coarse));
    const coarse = met.map((ranges, column) => ranges && found[column]);
    const set = { keys: sumOf(receipts, ({ keys }) => keys), traits, coarse, blockEnds, candidates: files };
    const keys = { summary, examples, set, keyFileSegments: [], keyRowList, keyRows };
    // Plan has made the other checks, before there was any result that they could take for another run's.
    if (set.keys === 0) await (await logicFor(plan.job)).rewriter?.checkStart(this.#storage, this.#run.output, keys);
    await saveMatchedPlan(this.#storage, this.#run, {
      ...plan,
      keys,
      warnings: [...plan.warnings, ...warnings],
      sortedKeys: {
        load: { ...load, candidates: sumOf(files, ({ count }) => count) },
        measured: [...usage, spentBy(receipts)],
      },
    });
    return this.#scanInput('scan');
  }

  async #gather(sorted: Sorted): Promise<Stage | undefined> {
    const { platform, concurrency } = this.#plan.capacity;
    const { keys, probes, keyRowList, load } = sorted;
    const rows = keyRowList ? (await loadTaskList<Segment>(this.#storage, keyRowList)).work : [];
    const [bytes, tasks] = [bytesIn(keys) + bytesIn(probes), this.#matchTasks(load)];
    const groups = [
      gatherIfItPays(keys, bytes, tasks),
      gatherIfItPays(probes, bytes, tasks),
      gatherIfItPays(rows, load.keyRowBytes, mergeTaskCount(load.keyRowBytes, platform, concurrency)),
    ].map((side) => side ?? []);
    const work = groups.flatMap((side, place) =>
      side.map((segments): GatherWork => ({ segments, isHashed: place < 2 })),
    );
    if (work.length === 0) return undefined;
    const gatherTasks = groups.map((side) => side.length);
    return this.#start('gather', work, bytesIn(groups.flat(2)), { ...sorted, gatherTasks });
  }

  #match(sorted: Sorted): Promise<Stage> {
    const { keys, probes, blockEnds, load, traits } = sorted;
    const coarse = sorted.coarse.map((ranges) => ranges ?? []);
    const blockCounts = blockEnds.map((ends) => ends.length);
    const work = divideMatch(
      { keys, probes, blockCounts, coarse, keyWidth: traits.columns.length },
      this.#matchTasks(load),
      this.#plan.capacity,
    );
    return this.#start('match', work, bytesIn(keys) + bytesIn(probes), { ...sorted, keys: [], probes: [] });
  }

  #refuseTooMuch(load: KeyLoad): void {
    const refusal = overMatchLimit(load, this.#plan.capacity);
    if (refusal) throw refusal;
  }

  #matchTasks(load: KeyLoad): number {
    const { job, capacity } = this.#plan;
    if (job.mergeBytes) return Math.min(MAX_MERGE_TASKS, Math.ceil(matchBytesOf(load) / job.mergeBytes) || 1);
    return matchTaskCount(load, capacity.platform, capacity.concurrency);
  }

  async #scanInput(name: 'probe' | 'scan', sorted?: Sorted): Promise<Stage> {
    const list = await loadTaskList(this.#storage, this.#plan.taskList);
    const keyColumns = sorted?.traits.columns.map(({ hasBinary, hasText }) => ({ hasBinary, hasText }));
    const carried = sorted && (await this.#carry(sorted));
    return stageOf({ name, round: 1, carried, keyColumns }, list, this.#plan.capacity, bytesToRead(this.#plan));
  }

  async #start(name: StageName, work: unknown[], bytes: number, sorted: Sorted): Promise<Stage> {
    const list = await saveTaskList(this.#storage, this.#scratch, work);
    return stageOf({ name, round: 1, carried: await this.#carry(sorted) }, list, this.#plan.capacity, bytes);
  }

  #carry(sorted: Sorted): Promise<PinnedFile> {
    return this.#storage.put(`${this.#scratch}sorted.json`, JSON.stringify(sorted));
  }

  async #saveKeyRows(rows: Segment[]): Promise<PinnedFile | undefined> {
    return rows.length > 0
      ? (await saveTaskList(this.#storage, `${this.#scratch}key-rows-`, rows)).taskList
      : undefined;
  }
}

function usageOf(attempts: ScanEnd[], writtenBytes: number, { round }: StageRef): MergeUsage {
  const seconds = sumOf(attempts, ({ startedAt, endedAt }) => endedAt - startedAt) / 1000;
  return { passes: round, tasks: attempts.length, slices: 0, writtenBytes, seconds };
}

function spentBy(receipts: { usage: MergeUsage }[]): MergeUsage {
  return receipts.reduce((sum, { usage }) => addUsage(sum, usage), { ...NO_MERGE, passes: 1 });
}
