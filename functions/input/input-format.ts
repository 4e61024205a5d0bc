/*
 * The seam between the engine and the formats that it reads. A format inspects a file, says where it can be cut, and
 * scans a piece of it into batches. `formats/list.ts` says which format a file is in.
 */

import type { Batch, Tally } from '../batch/batch.ts';
import type { ValueColumn } from '../batch/vectors.ts';
import { type Failure, type Fix, fromFailure } from '../errors.ts';
import type { Pushdown } from '../expr/pushdown.ts';
import type { Kernel } from '../kernel/kernel.ts';
import type { ResultShape } from '../output/result-shape.ts';
import type { FoundFormat } from '../output/summary.ts';
import type { ByteRange } from '../sort/entries.ts';
import type { BufferedFile } from '../sort/output-buffer.ts';
import type { PinnedFile, Storage } from '../storage/storage.ts';
import type { Cause } from '../values/cause.ts';
import type { UnpackedFile } from './codecs/unpack.ts';
import type { FormatRequest } from './format-request.ts';
import type { MirrorWriter } from './mirror/mirror-writer.ts';
import type { FileFormat, NonRow, TableSample } from './table-sample.ts';

export interface InputFormat<Format extends FileFormat = FileFormat, Data extends Closable = Closable> {
  /** Whether each column costs a fetch of its own, so that it pays to find the rows to write before reading them. */
  isColumnar?: boolean;
  /** Undefined if the file holds no records. If a table is returned, closing its `data` must close the file. */
  open(file: UnpackedFile, request: FormatRequest): Promise<InspectedFile<Format, Data> | undefined>;
  /** A quick way to open the small files that are sure to have the same format and styles as one that was opened. */
  twinReader?(model: TwinModel<Format>): TwinReader<Data> | undefined;
  /** One scanner serves all the pieces of a task, so that they share its buffers. */
  createScanner(kernel: Kernel, storage: Storage): Scanner<Format, Data>;
  /** Where each record names its own members: a scanner that adds their names to `members`. */
  createMemberScanner?(kernel: Kernel, storage: Storage, members: Set<string>): MemberScanner<Format, Data>;
  /** Gives what copies rows to a result as they are stored, if that has the format and the types of the first file. */
  loadRowCopier?(shape: ResultShape): Promise<RowCopier | undefined>;
  /** Absent if the format's files cannot be mirrored. Otherwise its batches have `places`. */
  loadMirror?(): Promise<MirrorWriter>;
}

export interface RowCopier {
  /** Stands in for a job's mapper that would write each row that it gets. */
  createMapper(partial: BufferedFile): CopyingMapper;
  /** `parts` are the tasks' outputs, in input order. */
  join(
    storage: Storage,
    parts: { partial?: PinnedFile; notes?: unknown }[],
    location: string,
  ): Promise<{ file: PinnedFile; firstRows: string[][] }>;
}

export interface CopyingMapper {
  open(columns: { output: number[] }): (batch: Batch) => Promise<void>;
  finish(): Promise<void>;
  readonly notes: unknown;
  /** Set once a file has other types. All rows must then go by way of text, where a column's type can widen. */
  readonly needsRescan: boolean;
}

export interface MemberScanner<Format extends FileFormat = FileFormat, Data extends Closable = Closable> {
  scan(request: Omit<ScanRequest<Format, Data>, 'use'>): Promise<void>;
}

export interface TwinModel<Format extends FileFormat = FileFormat> {
  /** The file's first bytes, unpacked. */
  start: Buffer;
  format: Format;
  encoding: string;
  /** The file's own columns that the job reads as numbers or dates. */
  values: ValueColumn[];
}

/** What `open` would give as the file's `data`, or undefined if the file may differ from the model. */
export type TwinReader<Data extends Closable = Closable> = (file: UnpackedFile) => Data | undefined;

export interface Closable {
  close(): void;
}

export interface InspectedFile<Format extends FileFormat = FileFormat, Data extends Closable = Closable> {
  table: TableSample<Format>;
  /** What the summary reports of how the file is written. */
  found: Pick<FoundFormat, 'encoding' | 'linesBeforeData'>;
  /** Absent if one task must read the whole file. */
  cuts?: Cuts;
  /** In place of `cuts`, for a format that leaves out what is not used. */
  cutsFor?(use: ColumnUse): Cuts;
  /** Lets the scanner go on from the sample without reading it again. */
  data: Data;
}

/** For the cost model: the most bytes that a scan reads of a file, and about how many requests that takes. */
export interface ReadVolume {
  bytes: number;
  requests: number;
}

export interface Cuts {
  /** How many bytes there are to share among tasks. */
  bytes: number;
  /** Set if less than the whole file is read. */
  readVolume?: ReadVolume;
  /** At most `count` ranges, of the stored bytes or of the format's own units, in order, that together hold each record once. */
  divide(count: number): ByteRange[];
}

/** One of the ranges that `divide` gave. */
export interface Cut {
  start: number;
  end: number;
  isFirst: boolean;
  /** The state to start from, in place of a guess: a span's `otherFrom`. */
  from?: string;
}

export interface ScanRequest<Format extends FileFormat = FileFormat, Data extends Closable = Closable> {
  file: PinnedFile;
  /** The same request that the file was opened with. */
  request: FormatRequest;
  /** The format that opening the file found. A plan stores it without `names`, to save space. */
  format: Format;
  /** All of a file that is open, which the caller closes, or at least its first `atLeastBytes`; or else a cut. */
  extent: { data: Data; atLeastBytes?: number } | Cut;
  use: ColumnUse;
  /** In a rescan, the starts of the only rows that are wanted, in order. A scanner may offer others too. */
  rows?: number[] | undefined;
}

/** What will be asked of the batches, so that a format can leave the rest unread. */
export interface ColumnUse {
  /** The columns that filters, keys and rankings read, which are needed for every row. */
  examined: number[];
  /** The columns that only go into the result. They are needed only for the rows selected at `ColumnVectors.fetch`. */
  written: number[];
  /** How many columns will be added to them, each of which may take as much room as a batch's text. */
  addedCount?: number;
  /** Whether `ColumnVectors.writtenVectorOf` should give cells of the type that the sample's `cellType` names. */
  keepsTypes?: boolean;
  /** Binary cells spell odd bytes as \xNN. This has them spell a backslash so too, for an output that restores the bytes. */
  keepsBytes?: boolean;
  /** Whether a row that `totalsRow` drops is handed over too, if it has the table's width. */
  seesTotals?: boolean;
  /** Set if the scan ranks rows, and leaves the written columns of the best to a rescan. */
  ranked?: Ranked | undefined;
  /** A row that is sure to fail one of these may be counted as read and dropped without being handed over. */
  tests: Pushdown[];
}

export interface Ranked {
  n: number;
  order: 'desc' | 'asc';
  /**
   * The columns that are read as numbers or dates, from the one that is ranked first. Where none of them can hold a bad
   * value, rows may come in any order, and those that cannot rank may be counted without being handed over. Absent if
   * every row must be seen.
   */
  parsed: ValueColumn[] | undefined;
  isFiltered: boolean;
}

/** What a row's first value must reach to rank. In an ascending order, values count as their opposites. */
export interface RankThreshold {
  current(): number;
  /** Says that rows below `value` are skipped, as statistics promise n rows that reach it. The job must check that. */
  promise(value: number): void;
}

export interface Scanner<Format extends FileFormat = FileFormat, Data extends Closable = Closable> {
  /** Over all that was scanned. The scanner counts `read` and `bad`. */
  readonly tally: Tally;
  /** Undefined if no record starts in the cut. */
  scan(request: ScanRequest<Format, Data>, sink: RowSink): Promise<Span | undefined>;
}

export interface RowSink {
  /** Gets each batch. The rows that it neither drops nor rejects count as kept. */
  consume(batch: Batch): Promise<void> | void;
  /** Gets bad rows in input order, those rejected in `consume` too. False ends the scan. */
  reject(row: RejectedRow): Promise<boolean> | boolean;
  /** Gets whole sentences for the run's warnings, which hold no cell text. */
  warn?(warning: string): void;
  /** Gets what lies among or around the rows and is none: comments, a total that is dropped, JSON's envelope. */
  takeNonRow?: ((text: NonRow) => void) | undefined;
  threshold?: RankThreshold | undefined;
  /** Gets each further count of stored bytes read from a cut. */
  onBytes?(bytes: number): void;
}

/** Lines count from 1 at a file's start, and from 0 at the start of any later span. */
export interface RejectedRow {
  line: number;
  cause: Cause;
  /** The changes to the job that the format knows of, under which it would be no bad row. */
  fixes?: Fix[];
  /** Whether only its meaning is in doubt, so that setting it aside is no answer. */
  isInDoubt?: boolean;
  text: Buffer;
}

/**
 * What a scan covered. A scanner that starts mid-file may have to guess its state there. The states mean nothing to the
 * engine, which only checks that each span starts in the one that the span before ended in.
 */
export interface Span {
  from: string;
  to: string;
  /** The one other state that the span could have started in, if there is one. */
  otherFrom?: string;
  /** The line at which the next span starts. */
  endLine: number;
  /** Where each record names its own members: the paths in use that none of the span's records had, and whether they had any. */
  absent?: { paths: string[]; isAll: boolean };
  /** Where whole lines of a log are written: how many had fields for which the result has no column. */
  longerLines?: number;
  /** Set if the scan ended early: at a fault, whose message follows the file and line, or else because the sink said so. */
  stop?: { line: number; fault?: Failure };
}

/** For text that can be cut at any byte from `start` on. */
export function evenCuts(start: number, end: number): Cuts {
  const bytes = end - start;
  return {
    bytes,
    divide(count) {
      const offset = (place: number): number => start + Math.round((place / count) * bytes);
      return Array.from({ length: count }, (_, part) => [offset(part), offset(part + 1)]);
    },
  };
}

export function faultAt(file: string, line: number, fault: Failure): Error {
  return fromFailure({ ...fault, message: `${file}, line ${line}: ${fault.message}` });
}
