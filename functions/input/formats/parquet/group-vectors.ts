/* Gives a batch the cells of one row group, decoding only what the selected rows need. */

import type { Batch, ColumnVectors, RecordPlaces } from '../../../batch/batch.ts';
import type { Column as BatchColumn } from '../../../batch/column.ts';
import { CopiedCells } from '../../../batch/vectors.ts';
import { copyBytes } from '../../../bulk-bytes.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { BATCH_ROWS, CELL_BYTES } from '../../../kernel/memory-map.ts';
import { SPELLED_AS_JSON, SPELLED_PLAINLY, SPELLED_REVERSIBLY } from '../../../kernel/parquet-memory-map.ts';
import { MAX_RECORD_BYTES, MIB } from '../../../limits.ts';
import type { Leaf } from '../../../parquet/schema.ts';
import { about } from '../../../parquet/spec.ts';
import { OutputBuffer } from '../../../sort/output-buffer.ts';
import { ChunkReader } from './chunk-reader.ts';
import { type Column, flatLeafOf } from './columns.ts';
import { EntryCursor } from './entry-cursor.ts';
import { type BatchRows, FlatColumn } from './flat-column.ts';
import { NestedCells, recordTooLong } from './nested-cells.ts';
import { Lease, PageMemory } from './page-codecs.ts';
import type { Bundle, PlannedGroup, ReadPlan } from './read-plan.ts';
import { ScalarWriter, storedTypeOf } from './scalar-writer.ts';

/** About how much text a batch may make. */
const BATCH_BYTES = 8 * MIB;
const SPELLINGS = 3;

/** What the row groups of a task take turns with. */
export class Workspace {
  readonly memory: PageMemory;
  readonly writer: ScalarWriter;
  readonly nestedText = new OutputBuffer();

  constructor(kernel: Kernel) {
    this.memory = new PageMemory(kernel);
    this.writer = new ScalarWriter(kernel);
  }
}

export class GroupVectors implements ColumnVectors, RecordPlaces, BatchRows {
  /** The row group's rows that the batch stands for. */
  firstRow = 0;
  rowCount = 0;
  /** Selected rows that `fetch` took out of the batch, as their cells would be too much at once. */
  heldBack: number[] = [];
  /** What a mapper wants done once the whole row group has been scanned, while its bytes are at hand. */
  afterScan: (() => Promise<void>) | undefined;
  readonly batch: Batch;
  readonly lease: Lease;
  readonly space: Workspace;
  readonly plan: ReadPlan;
  readonly bundle: Bundle;
  readonly planned: PlannedGroup;
  readonly #readers = new Map<Leaf, ChunkReader>();
  readonly #flatColumns: (FlatColumn | undefined)[] = [];
  /** The batch's cell vectors so far, each with the branch that it was filled in. A column has one for each spelling. */
  readonly #vectors = new Map<number, { cells: number; branch: number }>();

  constructor(batch: Batch, space: Workspace, plan: ReadPlan, bundle: Bundle, planned: PlannedGroup) {
    this.batch = batch;
    this.space = space;
    this.plan = plan;
    this.bundle = bundle;
    this.planned = planned;
    this.lease = new Lease(space.memory);
    for (const [leaf, chunk] of planned.chunks) {
      this.#readers.set(leaf, new ChunkReader(plan.file, chunk, space.memory, bundle.partBytes(chunk)));
    }
  }

  /** Promises that no row from this one on will be asked for. Call it before any is. */
  endAt(row: number): void {
    for (const reader of this.#readers.values()) reader.endRow = row;
  }

  /** Makes the batch the rows from `firstRow` on, up to `endRow` or as many as suit it, with all of them selected. */
  async moveTo(firstRow: number, endRow: number): Promise<void> {
    this.firstRow = firstRow;
    if (this.rowCount === 0) {
      // The dictionaries come first, since they show how long a cell can be.
      this.rowCount = 1;
      await this.cover(this.plan.examined);
    }
    this.rowCount = Math.min(endRow - firstRow, this.#rowsThatFit());
    await this.#readPages(this.plan.examined);
    this.batch.selectFirst(this.rowCount);
    this.#startBatch();
  }

  /** Starts the batch afresh with these of its rows. */
  select(rows: number[]): void {
    this.batch.select(rows);
    this.#startBatch();
  }

  #startBatch(): void {
    const batch = this.batch;
    batch.textBytes = 0;
    batch.vectors = this;
    batch.places = this;
    this.heldBack = [];
    this.#vectors.clear();
    this.lease.release();
  }

  /** Readies the leaves for the batch's rows. */
  cover(leaves: Leaf[]): Promise<void> {
    this.bundle.prefetch(leaves);
    return this.#readPages(leaves);
  }

  async #readPages(leaves: Leaf[]): Promise<void> {
    for (const leaf of leaves) {
      const reading = this.readerOf(leaf).cover(this.firstRow, this.firstRow + this.rowCount);
      if (reading) await reading;
    }
  }

  async fetch(columns: number[]): Promise<void> {
    const batch = this.batch;
    await this.cover(this.plan.leavesOf(columns));
    const fitting = this.#rowsThatFit();
    if (batch.count <= fitting) return;
    this.heldBack = [...batch.selectedRows().subarray(fitting), ...this.heldBack];
    batch.count = fitting;
  }

  column(column: number): BatchColumn {
    const flat = this.#flatColumn(column);
    if (flat) return flat.column;
    const { target } = this.plan.column(column);
    return {
      kind: 'text',
      cells: () => this.#vector(column, SPELLED_PLAINLY),
      storedAs: target.kind === 'leaf' ? storedTypeOf(target.type) : undefined,
      markNulls: () => this.#markNestedNulls(column),
    };
  }

  writtenVectorOf(column: number): number {
    const { keepsTypes, keepsBytes } = this.plan.use;
    return this.#vector(column, keepsBytes ? SPELLED_REVERSIBLY : keepsTypes ? SPELLED_AS_JSON : SPELLED_PLAINLY);
  }

  /** The row's number in the file. */
  startOf(row: number): number {
    return this.planned.group.firstRow + this.firstRow + row;
  }

  endOf(row: number): number {
    return this.startOf(row) + 1;
  }

  /** A copy of the selected rows' cells. */
  copyCells(column: number): CopiedCells {
    return new CopiedCells(this.batch, this.#vector(column, SPELLED_PLAINLY));
  }

  readerOf(leaf: Leaf): ChunkReader {
    return this.#readers.get(leaf) as ChunkReader;
  }

  release(): void {
    this.lease.release();
    for (const reader of this.#readers.values()) reader.release();
  }

  #rowsThatFit(): number {
    let bytes = 0;
    for (const reader of this.#readers.values()) bytes += reader.bytesPerRow;
    const { batchShare } = this.batch.kernel;
    // Where many columns are made for each row, memory matters more than the cost of a batch.
    const rows = batchShare < 1 ? BATCH_ROWS / 2 : BATCH_ROWS;
    return Math.ceil(batchShare * Math.min(rows, BATCH_BYTES / bytes));
  }

  #vector(column: number, spelling: number): number {
    const known = this.#vectors.get(SPELLINGS * column + spelling);
    if (known && this.batch.isWithin(known.branch)) return known.cells;
    const described = this.plan.column(column);
    const leaf = flatLeafOf(described);
    try {
      const cells = known?.cells ?? this.lease.take(this.rowCount * CELL_BYTES);
      const bytes =
        this.#flatColumn(column)?.writeCells(spelling, cells) ?? this.#writeNested(described, spelling, cells);
      if (bytes > MAX_RECORD_BYTES) this.#refuseLongCells(cells);
      this.batch.textBytes += bytes;
      this.#vectors.set(SPELLINGS * column + spelling, { cells, branch: this.batch.currentBranch });
      return cells;
    } catch (error) {
      throw about(this.plan.file.subject(this.planned.group, leaf), error);
    }
  }

  /** Undefined for a column that is nested. */
  #flatColumn(column: number): FlatColumn | undefined {
    const known = this.#flatColumns[column];
    const leaf = known ? undefined : flatLeafOf(this.plan.column(column));
    if (!leaf) return known;
    const cells = (): number => this.#vector(column, SPELLED_PLAINLY);
    this.#flatColumns[column] = new FlatColumn(this, this.readerOf(leaf), this.space.writer, cells);
    return this.#flatColumns[column];
  }

  /** In JSON's spelling, only a null makes an empty cell. */
  #markNestedNulls(column: number): void {
    const cells = this.#vector(column, SPELLED_AS_JSON);
    const { kernel } = this.batch;
    for (const row of this.batch.selectedRows()) if (kernel.cellBytes(cells, row) === 0) kernel.setMark(row, true);
  }

  #writeNested(column: Column, spelling: number, cells: number): number {
    const { kernel } = this.batch;
    const { writer, memory, nestedText: text } = this.space;
    const selected = [...this.batch.selectedRows()];
    const rows = selected.map((row) => this.firstRow + row);
    const open = (leaf: Leaf, spelled: number): EntryCursor =>
      new EntryCursor(this.readerOf(leaf), rows, spelled, writer, memory);
    const nested = new NestedCells(kernel, column, spelling, text, open);
    text.length = 0;
    const ends = rows.map(() => {
      const before = text.length;
      nested.writeNext();
      this.lease.charge(2 * (text.length - before));
      return text.length;
    });
    nested.finish();
    const address = this.lease.take(text.length, 'prepaid');
    copyBytes(text.content, kernel.bytes, address);
    for (const [place, row] of selected.entries()) {
      const start = place === 0 ? 0 : ends[place - 1];
      if (start === ends[place]) kernel.pointCell(cells, row, 0, 0);
      else kernel.pointCell(cells, row, address + start, address + ends[place]);
    }
    return text.length;
  }

  #refuseLongCells(cells: number): void {
    for (const row of this.batch.selectedRows()) {
      if (this.batch.kernel.cellBytes(cells, row) > MAX_RECORD_BYTES) throw recordTooLong();
    }
  }
}
