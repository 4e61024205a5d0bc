/* `_summary.json`, and reading it back. Users keep these files, so a change that is not an addition needs a new version. */

import type { Failure } from '../errors.ts';
import type { Job } from '../schema/job.ts';
import { readJson } from '../storage/reading.ts';
import type { Storage } from '../storage/storage.ts';
import type { ValueKind } from '../values/values.ts';
import { OUTPUT_FILES, type ResultName } from './files.ts';

export const SUMMARY_VERSION = 1;
export const LISTED_INPUTS = 100;

/** `read` is the sum of the next four. */
export interface RowCounts {
  read: number;
  kept: number;
  dropped: number;
  missing: number;
  bad: number;
  written: number;
  /** Those of the dropped that were skipped because they could not rank, whatever `where` would have said. Absent if none. */
  outranked?: number;
}

/** US dollars, modelled from list prices. For a local run, what the job would cost on the stack. */
export interface Cost {
  totalUsd: number;
  lambdaUsd: number;
  s3RequestsUsd: number;
  transitionsUsd: number;
  /** For reading from Standard-IA, One Zone-IA and Glacier Instant Retrieval. */
  retrievalUsd: number;
  /** For reading from another region. */
  transferUsd: number;
}

export interface FoundFormat {
  /** Absent in the summaries of 0.1.0, which read only `"csv"`. */
  type?: string;
  gzip: boolean;
  /** Each layer, outermost first. Absent in the summaries of 0.1.0. */
  compression?: string[];
  encoding: string;
  /** Null where the file has one column. */
  delimiter: string | null;
  header: boolean;
  columnCount: number;
  linesBeforeData: number;
  /** How each column that the job reads as numbers or dates is written. `column` is a position from 1. */
  values: { column: number; type: 'number' | 'date'; decimal?: string; unit?: string; dateOrder?: string }[];
}

export interface InputSummary {
  file: string;
  version: string;
  bytes: number;
  /** Absent for an empty file, or one that was not reached. */
  format?: FoundFormat;
}

/** Of the first key file that holds a record, but `bytes` are those of all. */
export interface KeyFileSummary extends InputSummary {
  /** Absent in the summaries of 0.1.0, which read one key file. */
  fileCount?: number;
}

export const FILE_ACTIONS = ['rewritten', 'copied', 'unchanged', 'to delete', 'passed over'] as const;
export type FileAction = (typeof FILE_ACTIONS)[number];
/** The report lists so many files for each action. */
export const REPORTED_FILES = 1000;

/** What became of a mirror's files. */
export interface FileCounts {
  /** The rows that the keys dropped. */
  removedRows: number;
  actions: Record<FileAction, number>;
}

export interface FileLine {
  file: string;
  action: FileAction;
  reason: string;
  /** Counts of rows, which a file that was passed over lacks. */
  read?: number | undefined;
  removed?: number | undefined;
}

export interface ResultDialect {
  delimiter: string;
  header: boolean;
}

export interface Summary {
  version: typeof SUMMARY_VERSION;
  status: 'succeeded' | 'failed';
  error: Failure | null;
  runId: string;
  /** The result's name in the output folder. A successful run's summary that lacks it means `result.csv`. */
  result?: ResultName;
  /** How to read the result, if it is delimited text. */
  dialect?: ResultDialect;
  platform?: 'local' | 'lambda';
  /** The job with its defaults filled in. Absent if the run failed before the job was read. */
  job?: Job;
  /** The first `LISTED_INPUTS` of `inputCount`. */
  inputs: InputSummary[];
  inputCount: number;
  /** The files that `where` ruled out by their paths, which are not among the inputs. Absent in the summaries of 0.1.0. */
  skippedFiles?: number;
  /** `matchedRows` counts the input rows that passed `where` and had one of the keys, and `nearMisses` those that nearly did. */
  keyFile?: KeyFileSummary & { keys: number; matchedRows: number; nearMisses?: number };
  /** The same for each lookup, by its name. */
  lookups?: Record<string, NonNullable<Summary['keyFile']>>;
  /** Only for a mirror. */
  files?: FileCounts | undefined;
  warnings: string[];
  rows: RowCounts;
  bytes: { read: number; written: number };
  tasks: number;
  /** 1, or up to 3 where a task misread its start and was run again. */
  rounds: number;
  /** ISO 8601. */
  startedAt: string;
  seconds: number;
  cost: Cost;
}

/** Which way the keys are expected to go. It goes by a sample, and takes `keys.where` to drop no row. */
export interface KeySetForecast {
  way: 'in memory' | 'sorted';
  bytes: number;
  /** What the set may take of a task's memory. */
  limitBytes: number;
}

/** Holds no cell text, since it becomes an execution's output. */
export interface DryRunReport {
  inputCount: number;
  skippedFiles: number;
  bytes: number;
  /** The first `LISTED_INPUTS`. */
  inputs: InputSummary[];
  keyFile?: KeyFileSummary;
  lookups?: Record<string, KeyFileSummary>;
  keySet?: KeySetForecast;
  tasks: number;
  /** The refusal that each limit passed would bring. */
  limitsPassed: string[];
  cost: Cost;
}

export interface BadRow {
  file: string;
  line: number;
  cause: string;
  text: string;
}

/** One attempt at one map task. Times are milliseconds from the run's start. */
export interface TaskTiming {
  task: number;
  startMs: number;
  endMs: number;
  bytes: number;
  /** False if the task misread its start and another attempt took its place. */
  used: boolean;
}

/** For the report's chart: which of the result's cells was ranked, and the first rows' values. */
export interface Ranking {
  /** Undefined if `select` leaves it out. */
  column: number | undefined;
  name: string | undefined;
  type: ValueKind;
  /** The columns that say what a row is about, those of `per` among them. */
  labelColumns: number[];
  perColumns: number[];
  totalColumns: number[];
  values: RankedValue[];
}

export interface RankedValue {
  /** In plain digits, a date in milliseconds. Undefined for text, and where there is no value. */
  exact: string | undefined;
  /** Whether the row equals the one before it in all that is ranked by. */
  isTie: boolean;
  /** Rows that are ranked against each other have the same `group`. */
  group: string;
}

/** What `_report.html` shows. */
export interface Report {
  summary: Summary;
  /** The result's first rows. */
  head?: { columns: string[] | undefined; rows: string[][] };
  ranking?: Ranking;
  /** A mirror's files that change or were passed over. */
  fileLines?: FileLine[] | undefined;
  /** The first few. */
  badRows: BadRow[];
  timeline: TaskTiming[];
  isFromFlags?: boolean;
}

/** Undefined until the run that owns this output folder has ended. */
export function readSummary(storage: Storage, output: string): Promise<Summary | undefined> {
  return readJson(storage, output + OUTPUT_FILES.summary);
}

const POINTER = ' The details are in ';

/** An error's excerpt and fixes may not leave a function, so its message says which summary has them. */
export function pointingToSummary(message: string, folder: string): string {
  return `${message}${POINTER}${folder}${OUTPUT_FILES.summary}`;
}

/** The whole error, if the message points to a summary that still holds it. */
export async function followPointer(storage: Storage, message: string): Promise<Failure | undefined> {
  const at = message.lastIndexOf(`${POINTER}s3://`);
  if (at < 0) return undefined;
  const summary = await readSummary(storage, message.slice(at + POINTER.length, -OUTPUT_FILES.summary.length));
  return summary?.error?.message === message.slice(0, at) ? summary.error : undefined;
}
