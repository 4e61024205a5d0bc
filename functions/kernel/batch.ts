import type { Kernel } from './kernel.ts';
import { MARKS, SELECTION } from './memory-map.ts';

/** What became of the rows so far. */
export interface Tally {
  read: number;
  dropped: number;
  missing: number;
  bad: number;
  /** Those of the dropped that were no data: comments, repeated headers, totals. */
  nonRows: number;
}

/** The cells of a batch that lie outside the kernel's index: all of a binary format's. */
export interface ColumnVectors {
  /**
   * The address of a cell vector for the column, filled at least for the selected rows and valid for this batch. Each
   * cell is strict text, though only one that holds a quote needs quotes, and the byte at an empty cell is no quote.
   */
  vectorOf(column: number): number;
  /** The same for a column that goes into the result, where its cells differ there. */
  writtenVectorOf?(column: number): number;
  /** Points ROW_BOUNDS at each selected record, on one line. A format whose records can be written whole has this. */
  placeRecords?(): void;
  /** Set if every string's cell has quotes, so that a number without them is the format's own. */
  readonly quotesStrings?: boolean;
  /**
   * Fills a value vector for the selected rows with no text made, and returns how many values are missing. Undefined if
   * the cells must be read after all.
   */
  readValues?(column: number, kind: 'number' | 'date', values: number): number | undefined;
  /**
   * Readies columns that are only written, so that a format need fetch them for the selected rows alone. It may
   * shorten the selection, and then offers the other rows again.
   */
  fetch?(columns: number[]): Promise<void>;
  /** Present if rows can be offered again, once `rows` is full or the piece is scanned. The batch then has `places`. */
  putOff?(rows: PutOffRows): void;
}

/** Rows that a job has noted, and may yet want. */
export interface PutOffRows {
  readonly isFull: boolean;
  /** Their starts, in order. It then forgets them. */
  takeRows(): number[];
}

/** Where a batch's records lie in their file, for a mirror: offsets in the unpacked text, or else rows' numbers. */
export interface RecordPlaces {
  startOf(row: number): number;
  /** Past the record, and past its line end where a record is a line. */
  endOf(row: number): number;
}

/** The columns that follow a file's own. */
export interface AddedCells {
  readonly firstColumn: number;
  /** As in `ColumnVectors`. It notes the cells' size in the batch. */
  vectorOf(batch: Batch, column: number): number;
  /** Why the cells that `vectorOf` gave for some rows could not be computed, by row. */
  causesOf(column: number): ReadonlyMap<number, string>;
}

/**
 * Some thousand rows, which filters and jobs work on a column at a time. Each step narrows the selection and says why,
 * so that every row is counted.
 */
export class Batch {
  /** How many rows are still selected. */
  count = 0;
  /** The size of all the rows' own cells, those in vectors too. It bounds what can be written from them. */
  textBytes = 0;
  /** The same for the added columns made so far: for all of them, and for the largest. */
  addedBytes = 0;
  largestAddedBytes = 0;
  /** How many columns, from the first, lie in the text that `indexRecords` last indexed, and that text's delimiter. */
  indexedColumns = 0;
  indexedDelimiter = 0;
  /** Has the file's other columns. */
  vectors: ColumnVectors | undefined;
  added: AddedCells | undefined;
  places: RecordPlaces | undefined;
  /** By row, a cause for which it is bad unless `where` drops it. */
  readonly doubts = new Map<number, string>();
  /** Whether the selected rows have passed the filters before, and been counted then. */
  isRepeat = false;
  /** Why rows were rejected, by row. */
  readonly causes = new Map<number, string>();
  readonly tally: Tally = { read: 0, dropped: 0, missing: 0, bad: 0, nonRows: 0 };
  readonly kernel: Kernel;

  constructor(kernel: Kernel) {
    this.kernel = kernel;
  }

  /** Bounds the size of any one column's cells. */
  get columnBytes(): number {
    return Math.max(this.textBytes, this.largestAddedBytes);
  }

  vectorOf(column: number): number {
    if (this.added && column >= this.added.firstColumn) return this.added.vectorOf(this, column);
    if (!this.vectors) throw new Error(`The batch has no column ${column + 1}.`);
    return this.vectors.vectorOf(column);
  }

  writtenVectorOf(column: number): number {
    const isAdded = this.added !== undefined && column >= this.added.firstColumn;
    return (isAdded ? undefined : this.vectors?.writtenVectorOf?.(column)) ?? this.vectorOf(column);
  }

  readValues(column: number, kind: 'number' | 'date', values: number): number | undefined {
    const isAdded = this.added !== undefined && column >= this.added.firstColumn;
    return isAdded ? undefined : this.vectors?.readValues?.(column, kind, values);
  }

  /** Readies columns that are only written. */
  async fetch(columns: number[]): Promise<void> {
    const firstAdded = this.added?.firstColumn ?? Number.POSITIVE_INFINITY;
    await this.vectors?.fetch?.(columns.filter((column) => column < firstAdded));
  }

  selectedRows(): Uint32Array {
    return this.kernel.words.subarray(SELECTION / 4, SELECTION / 4 + this.count);
  }

  /** Keeps the marked rows, or the unmarked ones, and counts the others as `fate`. */
  keepMarked(marked: boolean, fate?: 'dropped' | 'missing'): void {
    this.#narrow(this.kernel.call.keepMarked(this.count, Number(marked)), fate);
  }

  /** Returns how many rows were marked. */
  clearMarks(): number {
    const { bytes } = this.kernel;
    let marked = 0;
    for (const row of this.selectedRows()) {
      marked += bytes[MARKS + row];
      bytes[MARKS + row] = 0;
    }
    return marked;
  }

  keepWhere(test: (row: number) => boolean, fate?: 'dropped' | 'missing'): void {
    const rows = this.selectedRows();
    let kept = 0;
    for (let index = 0; index < rows.length; index++) if (test(rows[index])) rows[kept++] = rows[index];
    this.#narrow(kept, fate);
  }

  /** Rejects the selected rows that have a cause. */
  reject(causes: ReadonlyMap<number, string>): void {
    if (causes.size === 0) return;
    this.keepWhere((row) => {
      const cause = causes.get(row);
      if (cause !== undefined) this.causes.set(row, cause);
      return cause === undefined;
    });
  }

  #narrow(kept: number, fate: 'dropped' | 'missing' | undefined): void {
    if (fate) this.tally[fate] += this.count - kept;
    this.count = kept;
  }
}
