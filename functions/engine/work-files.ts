/* What the phases hand each other through a run's work folder. */

import type { Tally } from '../batch/batch.ts';
import type { Binding } from '../binding/binding.ts';
import type { Input, SourceColumns } from '../binding/input-reader.ts';
import type { FirstFile } from '../binding/sampled-file.ts';
import type { StyleNotes } from '../binding/styles-across-files.ts';
import { type Failure, RowsiftError } from '../errors.ts';
import type { KindNotes } from '../expr/kind-prober.ts';
import type { WaysOut } from '../input/format-question.ts';
import type { Cut, ReadVolume, Span } from '../input/input-format.ts';
import type { ColumnNotes } from '../input/mixed-scanner.ts';
import type { PlannedKeys } from '../keys/build-keys.ts';
import type { KeyRequest } from '../keys/key-reader.ts';
import type { PlannedLookup } from '../keys/lookups/build-lookup.ts';
import type { LookupCounts } from '../keys/lookups/lookups.ts';
import type { NearMisses } from '../keys/near-misses.ts';
import type { Probed } from '../keys/sorted/partial-sets.ts';
import type { ReadingFees } from '../output/cost.ts';
import type { ResultShape } from '../output/result-shape.ts';
import type { KeyLoad, MergeUsage } from '../output/stage-costs.ts';
import type { FoundFormat, InputSummary } from '../output/summary.ts';
import type { Job } from '../schema/job.ts';
import type { Stretch } from '../sort/entries.ts';
import type { Place } from '../storage/locations.ts';
import { readJson } from '../storage/reading.ts';
import { FileArchived, type PinnedFile, type Storage } from '../storage/storage.ts';
import type { Capacity, Run } from './run.ts';
import type { TaskRef } from './stage.ts';

/** What is known of a run. Plan fills it in step by step, so that a failure can report all found so far. */
export interface RunPlan {
  job: Job;
  capacity: Capacity;
  /** In milliseconds since 1970. */
  startedAt: number;
  plannedAt?: number;
  inputs: InputSummary[];
  inputCount: number;
  inputBytes: number;
  skippedFiles?: number;
  sourceColumns?: SourceColumns;
  warnings: string[];
  workload?: Workload;
  /** Where the result is to be published. Absent also if a later result stands there. */
  publishTo?: string;
  /** Both are absent if no file holds a record. */
  first?: FirstFile;
  shape?: ResultShape;
  keys?: PlannedKeys;
  lookups?: PlannedLookup[];
  /** Set if the keys do not fit in memory. `measured` has what each stage before the scan took. */
  sortedKeys?: { load: KeyLoad; measured?: MergeUsage[] };
  /** Set in place of `keys` until those stages are done, when a second plan takes over. */
  keysToSort?: KeysToSort;
  /** Set if the job has a `rewriter`. */
  rewrite?: PlannedRewrite;
  taskList?: PinnedFile;
}

/** What Plan leaves for the Keys stage. */
export interface KeysToSort extends Pick<PlannedKeys, 'summary' | 'examples'> {
  taskList: PinnedFile;
  asked: KeyRequest;
  first: FirstFile;
}

export interface PlannedRewrite {
  /** What the rewriter listed. */
  files: PinnedFile;
  place: Place;
  wasGivenFiles: boolean;
}

/** What a run's price depends on that only Plan knows. */
export interface Workload {
  /** How many map tasks the stack has, or would have. */
  tasks: number;
  /** The input's size once decompressed, as guessed from the files' names. */
  unpackedBytes: number;
  keyFileBytes: number;
  /** What each map task loads of the lookups. */
  lookupBytes?: number;
  /** About how many rows the input has. Set only for a job with keys. */
  rows?: number | undefined;
  readingFees: ReadingFees;
  /** The requests beyond the first of each file or cut. */
  rangeRequests: number;
  /** Set if the files are not read whole. */
  readVolume?: ReadVolume;
  /** Whether a stage after the scan reads the input again, to write it. */
  rewritesInput?: boolean;
}

export interface Piece extends Input {
  /** Set if Plan sampled the file: the range to scan, which may be all of it. Otherwise the task opens the file itself. */
  cut?: Cut & { binding: Binding };
  /** In a rescan, the starts of the only rows to take, in order. They have passed the filters already. */
  rows?: number[];
}

/** How a task that scans files ended. If it starts mid-file, its line numbers count from its span's start. */
export interface ScanEnd {
  /** The last piece's span. Absent if that piece holds no line start. */
  span?: Pick<Span, 'from' | 'to' | 'otherFrom' | 'endLine'>;
  stop?: Span['stop'] & { piece: number };
  failure?: Failure;
  startedAt: number;
  endedAt: number;
}

export interface Receipt extends ScanEnd {
  tally: Tally;
  /** How many rows `where` let through. */
  passedRows: number;
  /** How many of those had a key in the key set. */
  matchedRows: number;
  nearMisses?: NearMisses;
  lookups?: LookupCounts[];
  columns: ColumnNotes;
  partial?: PinnedFile;
  /** The partial's segments. */
  stretches: Stretch[];
  /** The mapper's own. */
  notes?: unknown;
  needsRescan?: boolean;
  /** Only in the Probe stage. */
  probed?: Probed;
  rejects?: PinnedFile;
  /** Of the files that the summary lists, by their place in input order. */
  formats: Record<number, FoundFormat>;
  styles: StyleNotes;
  kinds?: KindNotes | undefined;
  warnings: string[];
  decimal?: '.' | ',';
  /** Whether the segments are past the job's `combine`. */
  isCombined?: boolean;
  bytes: number;
}

export function startsMidFile(pieces: { cut?: Cut }[]): boolean {
  return pieces[0].cut?.isFirst === false;
}

export function endsScan({ stop, failure }: Pick<ScanEnd, 'stop' | 'failure'>): boolean {
  return stop !== undefined || failure !== undefined;
}

/** A receipt is final. What a new permission or a restore can mend must fail the task instead, so that a redrive repeats it. */
export function isLasting(error: unknown): boolean {
  return error instanceof RowsiftError && error.name !== 'Denied' && !(error instanceof FileArchived);
}

/** The key of a bad row's entry in a task's rejects. The value is the row's text. */
export type RejectKey = [piece: number, line: number, cause: string, ways: WaysOut];

/** A thousand files that are alike would each give the same kind of warning. */
export const MAX_SCAN_WARNINGS = 10;

/** What the name of each receipt in the work folder starts with. */
export const RECEIPT = 'receipt-';
export const RESCAN_RECEIPT = 'rescan-receipt-';
export const KEYS_RECEIPT = 'keys-receipt-';
export const PROBE_RECEIPT = 'probe-receipt-';

/** Names a receipt. A task has one from the state that it guessed, and at most one more from the other state. */
export function attemptName({ task, from }: Pick<TaskRef, 'task' | 'from'>): string {
  return `${task}-${from ?? 'guess'}`;
}

/**
 * Plan can run twice, the first attempt finishing late and pinning other versions of the files, so only the first plan
 * stored counts. Returns whether this is that one, as far as is known.
 */
export function savePlan(storage: Storage, run: Run, plan: RunPlan): Promise<boolean> {
  return storage.putIf(`${run.work}plan.json`, JSON.stringify(plan), undefined);
}

/** The plan that follows the Match stage. A second attempt may replace it, as that stores one just as good. */
export async function saveMatchedPlan(storage: Storage, run: Run, plan: RunPlan): Promise<void> {
  await storage.put(`${run.work}matched-plan.json`, JSON.stringify(plan));
}

export function findPlan(storage: Storage, run: Run): Promise<RunPlan | undefined> {
  return readJson(storage, `${run.work}plan.json`);
}

type StoredPlan = RunPlan & { taskList: PinnedFile };

/** The plan as Plan stored it, before any sorting of keys. */
export async function loadFirstPlan(storage: Storage, run: Run): Promise<StoredPlan> {
  return required(await findPlan(storage, run), run);
}

/** The plan for the scan and all that follows it, which has the keys even if they were sorted. */
export async function loadPlan(storage: Storage, run: Run): Promise<StoredPlan> {
  const plan = await loadFirstPlan(storage, run);
  return plan.keysToSort ? required(await readJson(storage, `${run.work}matched-plan.json`), run) : plan;
}

function required(plan: RunPlan | undefined, run: Run): StoredPlan {
  if (!plan?.taskList) throw new Error(`The plan in ${run.work} is gone. Start a new run.`);
  return { ...plan, taskList: plan.taskList };
}

/** Past `maxBadRows` a run is sure to fail. It notes this many more, so that its error can usually give their number. */
const BAD_ROWS_PAST_BUDGET = 1000;

export function mostBadRowsKept(job: Job): number {
  return job.maxBadRows + BAD_ROWS_PAST_BUDGET;
}
