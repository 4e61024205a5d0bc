/* Gives batches the columns that follow a file's own, and applies the conditions of `where`. */

import type { AddedCells, Batch } from '../batch/batch.ts';
import type { Column } from '../batch/column.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { CHARACTER_TRAITS, MARKS, ROW_CAPACITY, STATE_READ } from '../kernel/memory-map.ts';
import { Region } from '../kernel/region.ts';
import { type AddedColumn, isFallible, type LookedUp, sourcesOf, valueOperands } from './added-column.ts';
import { Evaluator } from './evaluator.ts';
import { looksUpKeys } from './list-tests.ts';
import { PickedCells, picksCells } from './picked-cells.ts';
import type { Causes, Vector } from './step-runner.ts';
import { sureArithmetic } from './twins.ts';

/** Each step may write as much as the batch holds, so with more of them batches are smaller. */
const STEPS_IN_FULL_BATCH = 32;

/** A condition takes only a byte for each row, unless it has a name by which its cells can be asked for. */
function mayFillVector({ name, formula, lookup }: AddedColumn): boolean {
  return formula ? formula.gives !== 'verdicts' || name !== undefined : lookup !== undefined;
}

export class AddedVectors implements AddedCells {
  firstColumn = 0;
  /** Gives the columns of lookups. */
  lookUp: ((batch: Batch, lookup: LookedUp) => Column) | undefined;
  readonly #kernel: Kernel;
  /** These two are made for the first file that has added columns. */
  #evaluator!: Evaluator;
  #picks!: PickedCells;
  #columns: AddedColumn[] = [];
  /** The named columns that can make a row bad. */
  #checked: number[] = [];
  #mayFail: boolean[] = [];
  /** Those that cannot fail after all, given the types that this file stores. */
  #isSure: boolean[] | undefined;
  /** For each added column, whether computing it looks keys up in a table. */
  #usesKeys: boolean[] = [];
  /** The columns of the batch at hand that have been asked for. */
  #made: Column[] = [];
  /** The cell vectors whose size the batch has been told. */
  readonly #measured = new Set<Vector>();
  readonly #savedState: Region;
  readonly #ownScratch: Region;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.#savedState = new Region(kernel);
    this.#ownScratch = new Region(kernel);
  }

  /** Says what follows the `width` columns of the file that comes next. */
  open(width: number, columns: AddedColumn[]): void {
    this.#isSure = undefined;
    if (columns === this.#columns && columns.length === this.#usesKeys.length && width === this.firstColumn) return;
    [this.firstColumn, this.#columns, this.#checked, this.#usesKeys, this.#mayFail] = [width, columns, [], [], []];
    if (columns.length === 0) return;
    this.#kernel.batchShare = Math.min(1, STEPS_IN_FULL_BATCH / columns.filter(mayFillVector).length);
    this.#evaluator ??= new Evaluator(this.#kernel);
    this.#picks ??= new PickedCells(this.#kernel, this.#evaluator);
    this.#evaluator.open(width, columns);
    const mayFail = this.#mayFail;
    for (const [place, column] of columns.entries()) {
      const sources = sourcesOf(column).map((source) => source - width);
      mayFail.push(isFallible(column) || valueOperands(column).length > 0 || sources.some((source) => mayFail[source]));
      const usesKeys = column.formula !== undefined && looksUpKeys(column.formula);
      this.#usesKeys.push(usesKeys || sources.some((source) => this.#usesKeys[source]));
      if (mayFail[place] && column.formula && column.name !== undefined) this.#checked.push(width + place);
    }
  }

  /** Call it first for each batch. */
  attach(batch: Batch): void {
    batch.added = this.#columns.length > 0 ? this : undefined;
    batch.addedBytes = batch.largestAddedBytes = 0;
    if (!batch.added) return;
    this.#made = [];
    this.#measured.clear();
    this.#evaluator.startBatch();
    this.#picks.startBatch();
  }

  column(batch: Batch, column: number): Column {
    const place = column - this.firstColumn;
    const { lookup } = this.#columns[place];
    if (lookup) return (this.lookUp as NonNullable<typeof this.lookUp>)(batch, lookup);
    this.#made[place] ??= this.#make(batch, column);
    return this.#made[place];
  }

  #make(batch: Batch, column: number): Column {
    const evaluator = this.#evaluator;
    const { formula, style, text } = this.#columns[column - this.firstColumn];
    const cells = (): number => this.#cellsOf(batch, column);
    const markNulls = (): void => {
      const hasValues = formula?.gives === 'values';
      const vector = this.#aside(column, () =>
        hasValues ? evaluator.result(batch, column) : evaluator.keptCells(batch, column),
      );
      this.#kernel.call.markNulls(batch.count, vector.address, Number(hasValues));
      evaluator.release(vector);
    };
    const type = formula?.gives === 'cells' ? undefined : style?.type;
    const readValues = (wanted: 'number' | 'date', to: number): number | undefined => {
      if (!style || wanted !== type) return undefined;
      this.#aside(column, () => evaluator.readValues(batch, { column, style, label: '' }, to));
      return batch.count - this.#kernel.call.countInState(batch.count, to, STATE_READ);
    };
    const source = evaluator.dictionaryOf(batch, column);
    let made: Column;
    if (evaluator.isConstant(column)) made = { kind: 'constant', cells };
    else if (source) made = { kind: 'dictionary', type, dictionary: source.dictionary, codes: source.codes, cells };
    else made = type ? { kind: 'values', type, cells, readValues } : { kind: 'text', cells };
    if (typeof text !== 'string') made.markNulls = markNulls;
    return Object.assign(made, this.#passedOn(batch, column, readValues));
  }

  causesOf(column: number): Causes {
    return this.#evaluator.causesOf(column);
  }

  keepTrue(batch: Batch, condition: number): void {
    this.#evaluator.setCauses(
      condition,
      this.#aside(condition, () => this.#keep(batch, condition, 'true')),
    );
  }

  /** Drops the rows for which the condition cannot be true, and returns why that is in doubt for some of the others. */
  dropUntrue(batch: Batch, condition: number): Causes {
    return this.#keep(batch, condition, 'perhaps true', 'dropped');
  }

  /** Rejects the rows for which a derived column cannot be computed, whether or not the job goes on to use it. */
  rejectUnreadable(batch: Batch): void {
    for (const column of this.#checked) this.rejectFaults(batch, column);
  }

  rejectFaults(batch: Batch, column: number): void {
    const place = column - this.firstColumn;
    if (!this.#mayFail[place] || !this.#columns[place].formula) return;
    this.#isSure ??= sureArithmetic(
      this.firstColumn,
      this.#columns,
      (own) => own >= batch.indexedColumns && batch.column(own).storedAs === 'exact',
    );
    if (this.#isSure[place]) return;
    const vector = this.#evaluator.result(batch, column);
    batch.reject(vector.causes);
    this.#evaluator.release(vector);
  }

  #keep(batch: Batch, condition: number, test: 'true' | 'perhaps true', fate?: 'dropped'): Causes {
    const vector = this.#evaluator.verdicts(batch, condition);
    const { verdicts } = this.#evaluator.steps;
    verdicts.keep(batch, vector.address, test, fate);
    this.#evaluator.release(vector);
    return verdicts.doubts(vector.address, vector.causes, 'truth');
  }

  #cellsOf(batch: Batch, column: number): number {
    const vector = this.#aside(column, () => this.#evaluator.keptCells(batch, column));
    if (!this.#measured.has(vector)) {
      this.#measured.add(vector);
      const bytes = this.#kernel.call.sumCellBytes(batch.count, vector.address) >>> 0;
      batch.addedBytes += bytes;
      batch.largestAddedBytes = Math.max(batch.largestAddedBytes, bytes);
    }
    return vector.address;
  }

  /** A column under a new name has the values and the stored type of the one that it stands for. A pick has only the type. */
  #passedOn(
    batch: Batch,
    column: number,
    readValues: NonNullable<Column['readValues']>,
  ): Pick<Column, 'storedAs' | 'storedBytes' | 'asKey'> & { readValues: typeof readValues } {
    const added = this.#columns[column - this.firstColumn];
    if (!picksCells(added)) return { readValues };
    const [source, other] = added.formula.operands;
    const isOwn = typeof source === 'number' && source >= batch.indexedColumns && source < this.firstColumn;
    if (other !== undefined || !isOwn)
      return { readValues, ...this.#picks.typeOf(batch, column, (work) => this.#aside(column, work)) };
    const { storedAs, storedBytes, readValues: ownValues = readValues } = batch.column(source);
    return { storedAs, storedBytes, readValues: ownValues };
  }

  /**
   * A job may ask for a column while rows are marked, or have keys and slots. Computing one uses the same memory, and
   * the scratch region, so they are put aside.
   */
  #aside<T>(column: number, work: () => T): T {
    const kernel = this.#kernel;
    const { scratch } = kernel;
    if (scratch === this.#ownScratch) return work();
    const bytes = this.#usesKeys[column - this.firstColumn] ? CHARACTER_TRAITS - MARKS : ROW_CAPACITY;
    const saved = this.#savedState.reserve(bytes);
    kernel.copyWithin(saved, MARKS, MARKS + bytes);
    kernel.clearAllMarks();
    kernel.scratch = this.#ownScratch;
    try {
      return work();
    } finally {
      kernel.scratch = scratch;
      kernel.copyWithin(MARKS, saved, saved + bytes);
    }
  }
}
