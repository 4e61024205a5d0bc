/*
 * What JSON and logs have in common: text whose records a parser in the kernel finds, with no state to guess at a cut.
 * A parser works on whatever bytes are at hand and asks for more, so the same one reads a sample and scans a file.
 */

import { Batch, type ColumnVectors, type RecordPlaces } from '../../batch/batch.ts';
import type { Failure } from '../../errors.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { CELL_BYTES, ROW_CAPACITY, WINDOW_BYTES } from '../../kernel/memory-map.ts';
import { Region } from '../../kernel/region.ts';
import type { ByteRange } from '../../sort/entries.ts';
import type { Cause } from '../../values/cause.ts';
import { LF, SPACE } from '../../values/text.ts';
import type { FormatRequest } from '../format-request.ts';
import type { ColumnUse, RowSink, Span } from '../input-format.ts';
import type { InputWindow } from '../input-window.ts';
import type { FileFormat } from '../table-sample.ts';

export interface RecordFormat extends FileFormat {
  /** The length of the byte order mark. */
  dataStart: number;
}

export type ParserUse = Omit<ColumnUse, 'tests'> & Pick<FormatRequest, 'takesAll'> & Pick<RowSink, 'takeNonRow'>;

export interface RecordParser<Format> extends ColumnVectors {
  readonly rows: ParsedRows;
  /** What to tell the user about a record that passes the limit. */
  readonly longRecordAdvice: string;
  open(format: Format, use: ParserUse): void;
  /** Comes before any parsing of new bytes. It may write at `end`. */
  findStops(start: number, end: number): void;
  /** Throws a `ParseFault` at what fails the run. */
  parse(cursor: Cursor): Parsing;
  /** What it has noticed of the records since it was opened. */
  notes?(): Pick<Span, 'absent' | 'longerLines'>;
}

export type Parsing<Result = void> = Generator<Finding, Result, void>;

export type Finding =
  /** The parser's batch is filled. The rows lie from `start`, which is on `line`, to the cursor. */
  | { kind: 'rows'; start: number; line: number; isInArray?: boolean }
  | { kind: 'bad'; start: number; end: number; line: number; cause: Cause }
  /** The bytes at hand end too soon. Those from the cursor on are kept, but at another address. */
  | { kind: 'more' };

export const PAST_END = -1;
export const MORE: Finding = { kind: 'more' };

export class ParseFault extends Error {
  readonly line: number;
  readonly failure: Failure;

  constructor(line: number, failure: Failure) {
    super(failure.message);
    this.line = line;
    this.failure = failure;
  }
}

/** A place in the bytes at hand, which lie in the kernel's memory. */
export class Cursor {
  at = 0;
  end = 0;
  /** Whether the file has nothing after `end`. */
  isAtEnd = false;
  /** A line that starts here or later is another task's. */
  limit = Number.POSITIVE_INFINITY;
  line: number;
  readonly #kernel: Kernel;

  constructor(kernel: Kernel, line: number) {
    this.#kernel = kernel;
    this.line = line;
  }

  /** Where a batch must stop taking further records. */
  get batchLimit(): number {
    return Math.min(this.end, this.at + Math.ceil(WINDOW_BYTES * this.#kernel.batchShare));
  }

  /** Goes as far as the last call of a parser in the kernel did. */
  followKernel(): void {
    const { parsedEnd, parsedLineEnds } = this.#kernel.call;
    this.at = Math.min(parsedEnd.value >>> 0, this.end);
    this.line += parsedLineEnds.value;
  }

  /** The address of the next line feed among the bytes at hand. */
  findLineFeed(): number | undefined {
    const offset = this.#kernel.bytes.subarray(this.at, this.end).indexOf(LF);
    return offset < 0 ? undefined : this.at + offset;
  }

  lineFeedsBetween(start: number, end: number): number {
    return lineFeedsIn(this.#kernel.bytes.subarray(start, end));
  }

  /** PAST_END where the bytes at hand have ended. */
  byteAt(address: number): number {
    return address < this.end ? this.#kernel.bytes[address] : PAST_END;
  }

  /** The text from `start` to `end`, as far as it lies from the cursor on and is at hand. */
  text(start: number, end: number): string {
    return this.#kernel.bytes.toString('utf8', Math.max(this.at, start), Math.min(this.end, end));
  }
}

export function lineFeedsIn(text: Uint8Array): number {
  let count = 0;
  for (let at = text.indexOf(LF); at >= 0; at = text.indexOf(LF, at + 1)) count++;
  return count;
}

/**
 * Parses text that has a record on each line. `readUsual` has the kernel read lines that start before an address, and
 * returns how many rows they gave. `readOdd` deals with a line at which the kernel stopped.
 */
export function* parseLines(
  cursor: Cursor,
  readUsual: (limit: number) => number,
  readOdd: (lineEnd: number) => Iterable<Finding>,
): Parsing {
  while (cursor.at < cursor.limit && !(cursor.at === cursor.end && cursor.isAtEnd)) {
    const { at: start, line } = cursor;
    if (readUsual(Math.min(cursor.batchLimit, cursor.limit)) > 0) yield { kind: 'rows', start, line };
    if (cursor.at > start) continue;
    const lineFeed = cursor.findLineFeed();
    if (lineFeed === undefined && !cursor.isAtEnd) yield MORE;
    else {
      yield* readOdd(lineFeed ?? cursor.end);
      cursor.at = lineFeed === undefined ? cursor.end : lineFeed + 1;
      cursor.line++;
    }
  }
}

/** The table that a parser fills for a batch (see `kernel/parser-memory-map.ts`), and the cells that are made from it. */
export class ParsedRows {
  readonly batch: Batch;
  table = 0;
  rowBytes = 0;
  readonly #kernel: Kernel;
  readonly #tableRoom: Region;
  readonly #vectors = new Map<number, number>();
  /** For cells that cannot point into the input. When it moves, those written before stay where they are. */
  readonly #text: Region;
  #textUsed = 0;
  #mostColumnBytes = 0;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.batch = new Batch(kernel);
    this.#tableRoom = new Region(kernel);
    this.#text = new Region(kernel);
  }

  layOut(rowBytes: number): void {
    this.rowBytes = rowBytes;
    this.table = this.#tableRoom.reserve(ROW_CAPACITY * rowBytes);
  }

  /** `mostColumnBytes` bounds the size of one column's cells, and `mostBytes` that of all the columns in use. */
  startBatch(count: number, mostColumnBytes: number, mostBytes: number): void {
    this.batch.count = count;
    this.batch.textBytes = mostBytes;
    this.#mostColumnBytes = mostColumnBytes;
    this.#textUsed = 0;
  }

  /** Where the row's record lies in the input. */
  recordOf(row: number): ByteRange {
    const at = (this.table + row * this.rowBytes) / 4;
    return [this.#kernel.words[at], this.#kernel.words[at + 1]];
  }

  /** Whether the row has nothing, not even null, for the value that lies `offset` bytes into it. */
  lacks(row: number, offset: number): boolean {
    return this.#kernel.words[(this.table + row * this.rowBytes + offset) / 4] === 0;
  }

  /** A view of the input from an address to the end of a row's record. */
  inputThrough(from: number, row: number): Buffer {
    return this.#kernel.bytes.subarray(from, this.recordOf(row)[1]);
  }

  textOf(row: number): string {
    return this.#kernel.bytes.toString('utf8', ...this.recordOf(row));
  }

  /** The text of each record in the batch. */
  recordTexts(): string[] {
    return Array.from({ length: this.batch.count }, (_, row) => this.textOf(row));
  }

  /** Has `fill` make the vector kept under `id`. It returns where its writing ends. */
  makeVector(id: number, fill: (cells: number, to: number) => number): number {
    const cells = this.#vectors.get(id) ?? this.#kernel.allocate(ROW_CAPACITY * CELL_BYTES);
    this.#vectors.set(id, cells);
    this.writeText((to) => fill(cells, to));
    return cells;
  }

  /** Gives `write` room for one column's cells, which stay until the next batch. */
  writeText(write: (to: number) => number): void {
    const start = this.#text.reserve(this.#textUsed + this.#mostColumnBytes);
    this.#textUsed = (write(start + this.#textUsed) >>> 0) - start;
  }
}

/** Where a batch's records lie in their file. One that is alone on its line takes the whole line with it. */
export class RecordLines implements RecordPlaces {
  /** Where in the file the window's source starts. */
  sourceOffset = 0;
  takesWholeLines = true;
  readonly #kernel: Kernel;
  readonly #window: InputWindow;
  readonly #rows: ParsedRows;

  constructor(kernel: Kernel, window: InputWindow, rows: ParsedRows) {
    this.#kernel = kernel;
    this.#window = window;
    this.#rows = rows;
  }

  startOf(row: number): number {
    return this.#offsetOf(this.#rangeOf(row)[0]);
  }

  endOf(row: number): number {
    return this.#offsetOf(this.#rangeOf(row)[1]);
  }

  #offsetOf(address: number): number {
    return this.sourceOffset + this.#window.position + address - this.#window.start;
  }

  #rangeOf(row: number): ByteRange {
    const record = this.#rows.recordOf(row);
    if (!this.takesWholeLines) return record;
    const { bytes } = this.#kernel;
    const window = this.#window;
    const isSpace = (at: number): boolean => bytes[at] <= SPACE && bytes[at] !== LF;
    let [start, end] = record;
    while (start > window.start && isSpace(start - 1)) start--;
    while (end < window.end && isSpace(end)) end++;
    if (start > window.start && bytes[start - 1] !== LF) return record;
    if (end === window.end) return [start, end];
    return bytes[end] === LF ? [start, end + 1] : record;
  }
}
