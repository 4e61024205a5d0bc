/* The seam between the engine, which knows nothing of either job, and the jobs, which know nothing of splits. */

import type { Batch, Tally } from '../batch/batch.ts';
import type { Input } from '../binding/input-reader.ts';
import type { JobBinder, JobColumns } from '../binding/job-binder.ts';
import type { LookupTable } from '../binding/lookup-tables.ts';
import type { Fix, RowsiftError } from '../errors.ts';
import type { RankThreshold, ScanRequest, Span } from '../input/input-format.ts';
import type { Sources } from '../input/sources/sources.ts';
import type { NonRow } from '../input/table-sample.ts';
import type { Kernel } from '../kernel/kernel.ts';
import type { KeyFileUse, PlannedKeys } from '../keys/build-keys.ts';
import type { KeyPolicy } from '../keys/key-filter.ts';
import type { KeyMatcher } from '../keys/key-matcher.ts';
import type { Lookups } from '../keys/lookups/lookups.ts';
import type { RowEncoder } from '../output/output-format.ts';
import type { ResultColumns, ResultShape } from '../output/result-shape.ts';
import type { ResultWriter } from '../output/result-writer.ts';
import type { FileCounts, FileLine, Ranking, Report } from '../output/summary.ts';
import type { KeyRange, Segment } from '../sort/entries.ts';
import type { MergeOptions } from '../sort/merge.ts';
import type { TaskOutput } from '../sort/segments.ts';
import type { Place } from '../storage/locations.ts';
import type { ListedFile, PinnedFile, Storage } from '../storage/storage.ts';

export interface MapContext {
  storage: Storage;
  kernel: Kernel;
  shape: ResultShape;
  output: TaskOutput;
  /** Writes rows to `output` as the result has them, for a job that has no `reduce`. */
  encoder: RowEncoder;
  /** What has just looked the batch's keys up, if the job has keys. */
  matcher?: KeyMatcher;
  /** The job's lookups, and what binding knows of them. */
  lookups?: { loaded: Lookups; tables: LookupTable[] } | undefined;
  /** The task's number, and whether it may leave work to a rescan because the input is columnar. */
  task: number;
  mayRescan: boolean;
  /** Whether it has all the input. */
  isOnlyTask: boolean;
  memoryMb: number;
}

export interface Mapper {
  /** Returns what takes the batches of one file. */
  open(columns: JobColumns): (batch: Batch) => Promise<void>;
  finish(): Promise<void>;
  /** The input's decimal mark, where the result needs it and a file has shown it. */
  readonly decimal?: '.' | ',';
  /** Present if the mapper must know of dropped rows too. It then takes each batch, even one that has no row left. */
  beforeFilters?(batch: Batch): void;
  /** Comes before each file, or cut of one, is opened. */
  startPiece?(input: Input): void;
  /** Gets the piece's text that is in no row, but for that above the rows, which binding has. */
  takeNonRow?(text: NonRow): void;
  /** Comes after the batches of a piece that has records, while it is still open. `tally` counts over the whole task. */
  endScan?(scan: ScanRequest, span: Span | undefined, tally: Tally): Promise<void>;
  /** Plain data for the task's receipt, which the job's `rewriter` or `rowsToRescan` gets. */
  readonly notes?: unknown;
  /** Whether its output only prepares a rescan, whose output then takes its place. */
  readonly needsRescan?: boolean;
  /** Whether it has done the job's `combine` itself, as the only task may. */
  readonly isCombined?: boolean;
  readonly threshold?: RankThreshold | undefined;
}

/** A row by the task that scanned it, its file's place in input order, and its start in that file. */
export interface RowPlace {
  task: number;
  file: number;
  start: number;
}

/** What the scan found, for a job to size its result by. */
export interface ScanCounts {
  segments: Segment[];
  keptRows: number;
  matchedRows: number;
  keys?: PlannedKeys;
}

export interface MergeContext {
  storage: Storage;
  /** In input order. */
  segments: Segment[];
  /** Set in a merge task, which takes only these keys of the segments. Pass it to every merge. */
  keys?: KeyRange;
  /** What the names of intermediate files start with. */
  scratch: string;
}

export interface CombineContext extends MergeContext {
  shape: ResultShape;
  decimal: '.' | ',';
}

export interface ReduceContext extends CombineContext {
  /** The key file's other columns by key, for a join. */
  keyFileSegments: Segment[];
  result: ResultWriter;
  /** Whether it runs in a function, which has only so long. */
  isTimed: boolean;
}

/** How a merge may be shared among tasks. */
export interface MergeRule extends Pick<MergeOptions, 'thin' | 'latestFirst'> {
  /**
   * A key starts with a text for each column of its group. Entries that agree in this many of those must go to one task.
   * By default, only those with equal keys must.
   */
  unitTexts?: number;
  /** Whether each of the input's entries is reduced by itself, so that tasks can share those of a frequent key. */
  sharesKeys?: boolean;
}

export interface JobLogic extends JobBinder, KeyFileUse {
  keyPolicy: KeyPolicy;
  createMapper(context: MapContext): Mapper;
  /** Present if the result may have rows though the input holds no records. */
  columnsWithoutInput?: ResultColumns;
  /** A merge before `reduce`, which turns the map tasks' segments into those that `reduce` takes. */
  combine?: { rule: MergeRule; run(context: CombineContext): Promise<Segment[]> };
  /** Absent where map tasks write the result's rows themselves, so that their partials need only be joined. */
  reduce?(context: ReduceContext): Promise<Ranking | undefined>;
  reduceRule?: MergeRule;
  /** Whether each row that passes `where` is sorted, and written. */
  sortsEveryRow?: boolean;
  /** Present if `reduce` can write far more than it reads. With `isTimed`, it throws if that is too much for the stack. */
  estimateResultBytes?(scanned: ScanCounts, isTimed: boolean): number;
  /** Whether the mapper is also given a row that `totalsRow` drops. */
  seesTotals?: boolean;
  /** From the output and the notes of mappers that need a rescan: the rows to scan again, or undefined for all. */
  rowsToRescan?(context: MergeContext, notes: unknown[]): Promise<RowPlace[] | undefined>;
  /** Present if the result is a folder. */
  rewriter?: Rewriter;
  /** The error as this job's user should get it: without the fixes that the job cannot take, for one. */
  adaptError?(error: RowsiftError): RowsiftError;
  /** The summary and the report as they are to be stored. */
  adaptReport?: ((report: Report) => Report) | undefined;
}

/*
 * The part of the seam for a job whose result is a folder. Its scan only takes notes. Once that is proven, the Rewrite
 * stage reads the input again and writes the files. The engine stores `File`, `Work` and `Receipt`, which are plain data,
 * and looks into none of them.
 */

export interface Rewriter<File = unknown, Work = unknown, Receipt = unknown> {
  /** In Plan, and in a dry run: what the result stands for. It throws if the inputs cannot be rewritten. */
  listFiles(listing: Listing): Promise<File[]>;
  /** In Plan, once the keys are read. It throws if the run must not start. */
  checkStart(storage: Storage, output: string, keys: PlannedKeys | undefined): Promise<void>;
  /** In Reduce, after the scan: the work of each task. It throws if what the scan found must be asked about. */
  divide(context: RewriteContext, files: File[], scans: ProvenScan[]): Promise<Work[]>;
  /** `scratch` is what the names of its intermediate files start with. */
  runTask(context: RewriteContext, work: Work, scratch: string, onBytes: (bytes: number) => void): Promise<Receipt>;
  /** In Reduce, after the tasks. */
  finish(context: RewriteContext, files: File[], scans: ProvenScan[], receipts: Receipt[]): Promise<Rewritten>;
}

export interface Listing {
  storage: Storage;
  place: Place;
  /** The run's output folder. */
  output: string;
  sources: Sources;
  /** The files to scan, and the same files as they were listed. */
  inputs: Input[];
  listed: ListedFile[];
}

export interface RewriteContext {
  storage: Storage;
  place: Place;
  /** The run's output folder, and where it writes what will stand there. */
  output: string;
  folder: string;
  /** Whether the caller chose the input's files, so that the job's paths may match others. */
  wasGivenFiles: boolean;
  /** The fixes that leave out the files of these names. */
  leavingOut(names: string[]): Fix[];
}

/** What one task of the scan left. */
export interface ProvenScan {
  /** The mapper's `notes`. */
  notes?: unknown;
  partial?: PinnedFile;
  /** What to add to the lines that the task counted. */
  lineOffset: number;
  /** Each has a `cut` if it is a known range of its file. */
  pieces: { cut?: { end: number } }[];
}

export interface Rewritten {
  /** The result's folder. */
  location: string;
  bytes: number;
  warnings: string[];
  /** For the summary, and for the report. */
  files: FileCounts;
  fileLines: FileLine[];
}
