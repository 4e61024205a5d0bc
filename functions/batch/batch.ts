import type { Kernel } from '../kernel/kernel.ts';
import { MARKS, ROW_CAPACITY, SELECTION } from '../kernel/memory-map.ts';
import type { Cause } from '../values/cause.ts';
import type { Column } from './column.ts';

/** What became of the rows so far. */
export interface Tally {
  read: number;
  dropped: number;
  missing: number;
  bad: number;
  /** Those of the dropped that were no data: comments, repeated headers, totals. */
  nonRows: number;
  /** Those of the dropped that were never put to the filters, as statistics showed that they could not rank. */
  outranked: number;
}

/** The columns of a batch that lie outside the kernel's index: all of a binary format's. */
export interface ColumnVectors {
  column(column: number): Column;
  /** The cell vector of a column that goes into the result, where its cells differ there. */
  writtenVectorOf?(column: number): number;
  /** Points ROW_BOUNDS at each selected record, on one line. A format whose records can be written whole has this. */
  placeRecords?(): void;
  /** Set if every string's cell has quotes, so that a number without them is the format's own. */
  readonly quotesStrings?: boolean;
  /**
   * Readies columns that are only written, so that a format need fetch them for the selected rows alone. It may
   * shorten the selection, and then offers the other rows again.
   */
  fetch?(columns: number[]): Promise<void>;
  /** Present where each record names its own members. */
  readonly records?: Records;
}

/** What a batch's records hold besides the columns in use. */
export interface Records {
  textOf(row: number): string;
  /** False only if no record has a column's member twice. */
  readonly repeatsMember: boolean;
  /**
   * The values in the selected records that are no column's, and whose member's name could end a path that is loosely
   * `name`. It may give others too. A list, an object and null have no `text`.
   */
  valuesNamedLike(name: string): { row: number; text?: string; isNumber?: boolean }[];
}

/** Where a batch's records lie in their file, for a mirror or a rescan: offsets in the unpacked text, or else rows' numbers. */
export interface RecordPlaces {
  startOf(row: number): number;
  /** Past the record, and past its line end where a record is a line. */
  endOf(row: number): number;
}

/** The columns that follow a file's own. */
export interface AddedCells {
  readonly firstColumn: number;
  /** Making its cells notes their size in the batch. */
  column(batch: Batch, column: number): Column;
  /** Why the cells of some rows could not be computed, by row. */
  causesOf(column: number): ReadonlyMap<number, Cause>;
  /** Rejects the rows for which a column cannot be computed. One that cannot fail is not computed. */
  rejectFaults(batch: Batch, column: number): void;
  /** Narrows the selection to the rows for which a condition is true. Those left in doubt are in `causesOf`. */
  keepTrue(batch: Batch, condition: number): void;
}

/**
 * Some thousand rows, which filters and jobs work on a column at a time. Each step narrows the selection and says why,
 * so that every row is counted.
 */
export class Batch {
  /** How many rows are still selected. */
  count = 0;
  /** At most how many rows the task has after these. Few formats can tell. */
  laterRows = Number.POSITIVE_INFINITY;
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
  /** The line that a row starts on, counted as a bad row's is. It is slow, so keep it for messages. */
  lineOf!: (row: number) => number;
  /** By row, a cause for which it is bad unless `where` drops it. */
  readonly doubts = new Map<number, Cause>();
  /** Whether the selected rows have passed the filters before, and been counted then. */
  isRepeat = false;
  /** For columns whose sample showed no decimal mark, by label: whether the scan has met a decimal comma, or a point that could mark thousands. */
  readonly lateDecimalMarks = new Map<string, Set<'.' | ','>>();
  /** Why rows were rejected, by row. */
  readonly causes = new Map<number, Cause>();
  readonly tally: Tally = { read: 0, dropped: 0, missing: 0, bad: 0, nonRows: 0, outranked: 0 };
  readonly kernel: Kernel;
  /** The numbers of the branches that have begun and not ended, from the outermost, and the selection that each must restore. */
  readonly #branches: number[] = [0];
  readonly #savedSelections: number[] = [];
  #branchCount = 0;

  constructor(kernel: Kernel) {
    this.kernel = kernel;
  }

  /** Bounds the size of any one column's cells. */
  get columnBytes(): number {
    return Math.max(this.textBytes, this.largestAddedBytes);
  }

  /** The last that is selected, or -1. */
  get lastRow(): number {
    return this.count > 0 ? this.kernel.words[SELECTION / 4 + this.count - 1] : -1;
  }

  /** For a column from `indexedColumns` on. `CellVector` and `ValueVector` read any column. */
  column(column: number): Column {
    if (this.added && column >= this.added.firstColumn) return this.added.column(this, column);
    if (!this.vectors) throw new Error(`The batch has no column ${column + 1}.`);
    return this.vectors.column(column);
  }

  writtenVectorOf(column: number): number {
    const isAdded = this.added !== undefined && column >= this.added.firstColumn;
    return (isAdded ? undefined : this.vectors?.writtenVectorOf?.(column)) ?? this.column(column).cells();
  }

  /** Readies columns that are only written. */
  async fetch(columns: number[]): Promise<void> {
    const firstAdded = this.added?.firstColumn ?? Number.POSITIVE_INFINITY;
    await this.vectors?.fetch?.(columns.filter((column) => column < firstAdded));
  }

  /** Selects exactly these rows, whichever were selected before. */
  select(rows: ArrayLike<number>): void {
    this.kernel.words.set(rows, SELECTION / 4);
    this.count = rows.length;
  }

  selectFirst(count: number): void {
    this.kernel.call.writeCounting(SELECTION, count);
    this.count = count;
  }

  /** Selects the rows of a list in the kernel. */
  selectListed(list: number, count: number): void {
    this.kernel.bytes.copyWithin(SELECTION, list, list + 4 * count);
    this.count = count;
  }

  selectedRows(): Uint32Array {
    return this.kernel.words.subarray(SELECTION / 4, SELECTION / 4 + this.count);
  }

  /** Runs `work`, which may narrow the selection, and then selects the same rows as before. */
  branch<T>(work: () => T): T {
    const { kernel, count } = this;
    const depth = this.#branches.push(++this.#branchCount) - 2;
    this.#savedSelections[depth] ??= kernel.allocate(4 * ROW_CAPACITY);
    const saved = this.#savedSelections[depth];
    const isEveryRow = this.lastRow === count - 1;
    if (!isEveryRow) kernel.bytes.copyWithin(saved, SELECTION, SELECTION + 4 * count);
    try {
      return work();
    } finally {
      if (isEveryRow) this.selectFirst(count);
      else this.selectListed(saved, count);
      this.#branches.pop();
    }
  }

  /** Keep it beside a vector that is filled for the selected rows, to ask `isWithin` before using that vector again. */
  get currentBranch(): number {
    return this.#branches[this.#branches.length - 1];
  }

  /** Whether that branch is still running, so that every row selected now was selected at any earlier time in it. */
  isWithin(branch: number): boolean {
    return this.#branches.includes(branch);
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
  reject(causes: ReadonlyMap<number, Cause>): void {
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
