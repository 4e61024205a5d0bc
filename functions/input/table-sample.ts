/* A file's first rows, from which the types and styles of its columns are found, and how to weigh what they show. */
import type { ValueColumn } from '../batch/vectors.ts';
import type { Failure } from '../errors.ts';
import type { Columns } from '../schema/column-refs.ts';
import type { InputType } from '../schema/format.ts';
import type { CellType, ValueKind } from '../values/values.ts';

/** So many rows are tried first, and the whole sample only if they leave a doubt, since reading it would slow every start. */
export const HEAD_ROWS = 40;

/** What a scanner must know of a file. Each format adds fields of its own. It is stored in plans, so it is plain data. */
export interface FileFormat extends Columns {
  /** Set once the file is open. */
  type?: InputType;
  /** The character between cells. Set only for delimited text of several columns. */
  delimiter?: string | undefined;
  /** How many columns, from the first, are the file's own. Any others are paths into those, which the job names. */
  ownWidth?: number;
  /** The names that the job uses and the file lacks, which are read as empty. Set once the file is bound. */
  lacked?: string[];
  /** Set in a run's first file if each record names its own members, and can be written whole. */
  records?: RecordColumns | undefined;
}

export interface RecordColumns {
  /** The paths that the sample lacks. Each has the error to give if no later record has it either, and what the job may have meant. */
  unseen: { path: string; failure: Failure; meant?: string }[];
}

/** A part of a file's text that is in no row. */
export interface NonRow {
  /** An `envelope` is a member of the JSON around the records. Its one cell is an object with just that member. */
  kind: 'title' | 'comment' | 'header' | 'total' | 'envelope';
  line: number;
  cells: string[];
}

export interface TableSample<Format extends FileFormat = FileFormat> {
  readonly format: Format;
  /** An estimate of a row's size once the file is unpacked. */
  readonly bytesPerRow: number;
  /** Set if the sample is known to hold all the file. */
  readonly isWhole?: boolean;
  /** The column's cells in up to `limit` good rows. `column` counts from 0. */
  cells(column: number, limit?: number): string[];
  /** The column's cells in a few rows from all over the sample. */
  spreadCells(column: number): string[];
  rows(limit?: number): string[][];
  /** Of delimited text: the titles, comments and header that stand above the rows. */
  linesAbove?(): NonRow[];
  /** A quick search that spares reading the rows: false only if no cell holds this. */
  mentions(sought: string | RegExp): boolean;
  /** True only if every cell is ASCII. */
  isAscii(): boolean;
  /** Whether the column holds the format's own numbers, whose decimal mark is a point whatever the job says. */
  hasTypedNumbers?(column: number): boolean;
  /** What the column holds, if the file itself says so. */
  valueKind?(column: number): ValueKind | undefined;
  /** Whether the file's types rule out cells such as NA and NaN in a column of numbers or dates. */
  holdsOnlyValues?(column: number): boolean;
  /** Undefined for text. A `key` is the column's usual cell, and a `written` one is what `writtenVectorOf` gives. */
  cellType?(column: number, role: 'key' | 'written'): CellType | undefined;
  /** The format with what the sample shows of totals, given the file's own columns that the job ranks or sums. */
  formatFor?(values: ValueColumn[], isFirstInput: boolean): Format;
}

const SPREAD_ROWS = 16;

export interface RowSource<Format extends FileFormat> {
  format: Format;
  bytesPerRow: number;
  /** The good rows, each as wide as the format. They are drawn only as far as they are needed. */
  rows: Iterable<string[]>;
  hasTypedNumbers?(column: number): boolean;
}

export function spreadOver(cells: string[]): string[] {
  const step = Math.max(1, Math.ceil(cells.length / SPREAD_ROWS));
  return Array.from({ length: Math.ceil(cells.length / step) }, (_, place) => cells[place * step]);
}

export class RowSample<Format extends FileFormat> implements TableSample<Format> {
  readonly format: Format;
  readonly bytesPerRow: number;
  readonly hasTypedNumbers: RowSource<Format>['hasTypedNumbers'];
  readonly #unread: Iterator<string[]>;
  readonly #read: string[][] = [];
  #text: string | undefined;

  constructor({ format, bytesPerRow, rows, hasTypedNumbers }: RowSource<Format>) {
    this.format = format;
    this.bytesPerRow = bytesPerRow;
    this.hasTypedNumbers = hasTypedNumbers;
    this.#unread = rows[Symbol.iterator]();
  }

  rows(limit = Number.POSITIVE_INFINITY): string[][] {
    while (this.#read.length < limit) {
      const next = this.#unread.next();
      if (next.done) break;
      this.#read.push(next.value);
    }
    return this.#read.slice(0, limit);
  }

  cells(column: number, limit?: number): string[] {
    return this.rows(limit).map((row) => row[column]);
  }

  spreadCells(column: number): string[] {
    return spreadOver(this.cells(column));
  }

  mentions(sought: string | RegExp): boolean {
    this.#text ??= this.rows().flat().join('\n');
    return typeof sought === 'string' ? this.#text.includes(sought) : sought.test(this.#text);
  }

  isAscii(): boolean {
    return !this.mentions(/[\x80-\uffff]/);
  }
}

export interface Commonest<T> {
  value: T;
  count: number;
}

/** The value that occurs most often, and of several the one seen first. */
export function commonest<T>(values: T[]): Commonest<T> | undefined {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  let best: Commonest<T> | undefined;
  for (const [value, count] of counts) if (!best || count > best.count) best = { value, count };
  return best;
}

/** Whether the first records agree so well that reading on would only cost time. */
export function isClear(agreeing: number, total: number): boolean {
  return total > 0 && agreeing >= 0.9 * total;
}

/** Whether more than half pass the test. */
export function isMostly<T>(values: T[], test: (value: T) => boolean): boolean {
  return 2 * values.filter(test).length > values.length;
}
