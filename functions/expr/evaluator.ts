/*
 * Evaluates a file's bound expressions for the selected rows of a batch. A column is computed when it is first asked
 * for, in the form that is asked for: so a number becomes text only if something wants its cells.
 */
import type { Batch } from '../batch/batch.ts';
import type { Dictionary, DictionaryColumn } from '../batch/column.ts';
import { ItemResults } from '../batch/item-results.ts';
import { type ValueColumn, ValueVector } from '../batch/vectors.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { BATCH_ROWS, STATE_LONG, VALUE_BYTES } from '../kernel/memory-map.ts';
import { FALSE, TRUE, UNKNOWN } from '../kernel/operations.ts';
import type { Value } from '../schema/functions.ts';
import { type AddedColumn, columnOf, type Form, sourcesOf } from './added-column.ts';
import { BYTES_PER_ROW, type Causes, NO_CAUSES, type Step, Texts, type Vector } from './step-runner.ts';
import { type Operands, Steps } from './steps.ts';
import { asOperand, isCause } from './twins.ts';

/** The ways in which a column can be asked for. */
const WAYS = ['number', 'date', 'cells', 'verdicts'] as const;
type Way = (typeof WAYS)[number];
/** In place of the one column that a step is made from. */
const [NONE, SEVERAL] = [-1, -2];
/** Bounds the memory for the results of dictionaries' items, as their size times the number of steps. */
const MAX_ITEM_RESULTS = 2 ** 22;
/** Of a long chain of steps, every so many are computed first and kept, so that the stack stays shallow. */
const CHECKPOINT_STEPS = 32;

/** A vector that is lent out until it is released. */
interface Lent extends Vector {
  register?: ValueVector;
}

/** What is kept of one way of one column, from file to file, since the kernel's memory is not reused. */
interface Slot {
  /** Its own memory, if it is asked for more than once in a batch. */
  register?: ValueVector;
  /** The last result, and when it was made. */
  vector?: Vector;
  batch?: number;
  branch?: number;
  items?: { results: ItemResults; texts: Texts; dictionary?: Dictionary; isOfNoUse?: boolean };
}

export class Evaluator implements Operands {
  readonly steps: Steps;
  readonly #kernel: Kernel;
  #firstColumn = 0;
  #columns: AddedColumn[] = [];
  #prepared: (Step | undefined)[] = [];
  /** For each added column, the only column of the file or of a lookup that it depends on. */
  #origins: number[] = [];
  /** For each added column, the nearest checkpoint on its longest chain of steps. */
  #checkpoints: (number | undefined)[] = [];
  /** The columns that several steps, or the job, may ask for. */
  #shared = new Set<number>();
  readonly #slots = new Map<number, Slot>();
  readonly #spareRegisters: ValueVector[] = [];
  readonly #constantTexts: Texts;
  readonly #constants = new Map<number, Vector | undefined>();
  readonly #causes = new Map<number, Causes>();
  #batchNumber = 0;
  /** Set while the selection has one row for each new item of a dictionary. */
  #isOnItems = false;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.steps = new Steps(kernel, this);
    this.#constantTexts = new Texts(kernel);
  }

  open(firstColumn: number, columns: AddedColumn[]): void {
    [this.#firstColumn, this.#columns, this.#origins] = [firstColumn, columns, []];
    this.#constantTexts.clear();
    this.#constants.clear();
    this.#shared = new Set();
    const used = new Set<number>();
    for (const [place, column] of columns.entries()) {
      if (column.name !== undefined) this.#shared.add(firstColumn + place);
      for (const source of sourcesOf(column)) (used.has(source) ? this.#shared : used).add(source);
      const origins = new Set(sourcesOf(column).map((source) => this.#origins[source - firstColumn] ?? source));
      origins.delete(NONE);
      this.#origins.push(column.lookup ? firstColumn + place : origins.size > 1 ? SEVERAL : ([...origins][0] ?? NONE));
    }
    this.#placeCheckpoints();
    this.#prepared = columns.map(
      ({ formula }) =>
        formula &&
        this.steps.prepare(
          formula,
          formula.operands.map((operand) => this.addedAt(columnOf(operand))?.text),
        ),
    );
    for (const { items } of this.#slots.values()) if (items) items.dictionary = undefined;
  }

  startBatch(): void {
    this.#batchNumber++;
    this.steps.runner.texts.clear();
    if (this.#causes.size > 0) this.#causes.clear();
  }

  addedAt(column: number): AddedColumn | undefined {
    return this.#columns[column - this.#firstColumn];
  }

  isConstant(column: number): boolean {
    return this.#origins[column - this.#firstColumn] === NONE;
  }

  /** Set if the formula's result depends on nothing but the item of that dictionary. */
  dictionaryOf(batch: Batch, column: number): DictionaryColumn | undefined {
    const origin = this.#origins[column - this.#firstColumn];
    const source = origin >= batch.indexedColumns ? batch.column(origin) : undefined;
    return source?.kind === 'dictionary' ? source : undefined;
  }

  /** Why rows had no result when the column was last computed. */
  causesOf(column: number): Causes {
    if (this.#causes.size === 0) return NO_CAUSES;
    const keyCauses = this.addedAt(column)?.lookup?.on.flatMap((key) => [...this.causesOf(key)]);
    return keyCauses ? new Map(keyCauses) : (this.#causes.get(column) ?? NO_CAUSES);
  }

  setCauses(column: number, causes: Causes): void {
    if (causes.size > 0) this.#causes.set(column, causes);
    else this.#causes.delete(column);
  }

  operand(batch: Batch, operand: ValueColumn | number): Vector {
    const way = typeof operand === 'number' ? 'cells' : operand.style.type;
    return this.#constant(operand, way) ?? this.#vector(batch, operand, way);
  }

  verdicts(batch: Batch, column: number): Vector {
    return this.#vector(batch, column, 'verdicts');
  }

  /** An added column's cells, one for each row, which last as long as the batch. */
  keptCells(batch: Batch, column: number): Vector {
    return this.#vector(batch, column, 'cells', 'kept');
  }

  /** Fills the vector at `to` with the values of an added column that holds such. */
  readValues(batch: Batch, source: ValueColumn, to: number): void {
    const constant = this.#constant(source, source.style.type);
    if (constant) this.steps.runner.copy(batch, constant, to);
    else if (batch.count > 0) {
      const { address } = this.#vector(batch, source, source.style.type, to);
      const bytes = (batch.lastRow + 1) * VALUE_BYTES;
      if (address !== to) this.#kernel.copyWithin(to, address, address + bytes);
    }
  }

  /** A formula's result, in the form that it gives. */
  result(batch: Batch, column: number): Vector {
    const { formula, style } = this.addedAt(column) as Required<AddedColumn>;
    if (formula.gives === 'values') return this.#vector(batch, { column, style, label: '' }, style.type);
    return this.#vector(batch, column, formula.gives);
  }

  release({ register }: Lent): void {
    if (register) this.#spareRegisters.push(register);
  }

  #placeCheckpoints(): void {
    const heights: number[] = [];
    this.#checkpoints = [];
    for (const { formula } of this.#columns) {
      const heightOf = (column: number): number => heights[column - this.#firstColumn] ?? 0;
      const tallest = formula?.operands.map(columnOf).reduce((a, b) => (heightOf(b) > heightOf(a) ? b : a)) ?? NONE;
      const isCheckpoint = heightOf(tallest) > 0 && heightOf(tallest) % CHECKPOINT_STEPS === 0;
      if (isCheckpoint) this.#shared.add(tallest);
      this.#checkpoints.push(isCheckpoint ? tallest : this.#checkpoints[tallest - this.#firstColumn]);
      heights.push(formula ? heightOf(tallest) + 1 : 0);
    }
  }

  /** Undefined unless the column is a constant that can be read in this way. */
  #constant(operand: ValueColumn | number, way: Way): Vector | undefined {
    const added = this.addedAt(columnOf(operand));
    if (added?.text === undefined) return undefined;
    const key = keyOf(operand, way);
    if (!this.#constants.has(key)) {
      const value = asOperand(added.text, added, operand);
      const form = formOf(way);
      const address = Math.ceil(this.#constantTexts.reserve(2 * VALUE_BYTES) / VALUE_BYTES) * VALUE_BYTES;
      this.#constantTexts.keep(2 * VALUE_BYTES);
      if (!isCause(value)) this.#constantTexts.store(value as Value, form, address);
      this.#constants.set(key, isCause(value) ? undefined : { form, address, isConstant: true, causes: NO_CAUSES });
    }
    return this.#constants.get(key);
  }

  /** `place` asks that the vector last for the batch, or offers an address for one that need not. */
  #vector(batch: Batch, operand: ValueColumn | number, way: Way, place?: 'kept' | number): Lent {
    const column = columnOf(operand);
    const form = formOf(way);
    const slot = this.#slotFor(keyOf(operand, way));
    if (slot.vector && slot.batch === this.#batchNumber && batch.isWithin(slot.branch as number)) return slot.vector;
    const checkpoint = this.#checkpoints[column - this.#firstColumn];
    if (checkpoint !== undefined) this.result(batch, checkpoint);
    const keeps = place === 'kept' || this.#shared.has(column);
    let register = keeps ? slot.register : undefined;
    const take = (): ValueVector => {
      register ??= this.#spareRegisters.pop() ?? new ValueVector(this.#kernel);
      return register;
    };
    const offered = keeps ? undefined : (place as number | undefined);
    const to = (): number => offered ?? (form === 'cells' ? take().cells.address : take().address);
    const added = this.addedAt(column);
    const isParsed = form === 'values' && !(added?.formula?.gives === 'values' && added.style?.type === way);
    let causes: Causes;
    if (batch.count === 0) causes = NO_CAUSES;
    else if (isParsed) causes = this.#parse(batch, operand as ValueColumn, take());
    else if (!added || added.lookup) causes = this.#locate(batch, column, take());
    else if (this.#fillFromItems(batch, column, form, slot, to)) causes = NO_CAUSES;
    else causes = this.#compute(batch, column, form, to);
    if (added?.formula && !isParsed) this.setCauses(column, causes);
    const address = to();
    const mostBytes = added ? undefined : batch.textBytes;
    const vector = { form, address, causes, mostBytes, register: keeps ? undefined : register };
    if (!keeps) return vector;
    slot.register = register;
    slot.vector = vector;
    slot.batch = this.#batchNumber;
    slot.branch = batch.currentBranch;
    return vector;
  }

  #slotFor(key: number): Slot {
    if (!this.#slots.has(key)) this.#slots.set(key, {});
    return this.#slots.get(key) as Slot;
  }

  #parse(batch: Batch, source: ValueColumn, register: ValueVector): Causes {
    register.read(batch, source);
    return register.causes.size > 0 ? new Map(register.causes) : NO_CAUSES;
  }

  #locate(batch: Batch, column: number, { cells }: ValueVector): Causes {
    cells.locate(batch, column);
    const source = column < batch.indexedColumns ? undefined : batch.column(column);
    if (source?.markNulls) {
      source.markNulls();
      this.#kernel.call.nullMarked(batch.count, cells.address);
    }
    return this.causesOf(column);
  }

  #compute(batch: Batch, column: number, form: Form, to: () => number): Causes {
    const added = this.addedAt(column) as AddedColumn;
    const { runner } = this.steps;
    if (added.formula?.gives === form) return (this.#prepared[column - this.#firstColumn] as Step)(batch, to);
    if (form === 'verdicts') {
      this.#kernel.call.fillVerdicts(
        batch.count,
        to(),
        added.text === null ? UNKNOWN : added.text === 'true' ? TRUE : FALSE,
      );
      return NO_CAUSES;
    }
    if (!added.formula) return runner.copy(batch, this.operand(batch, column), to());
    const result = this.result(batch, column);
    const causes = runner.print(batch, result, added, to());
    this.release(result);
    return causes;
  }

  /**
   * Computes the column once for each item of a dictionary, if it can. An item with a cause, or with a value whose
   * digits last only for the batch, makes it give up on that dictionary.
   */
  #fillFromItems(batch: Batch, column: number, form: Form, slot: Slot, to: () => number): boolean {
    const source = this.#isOnItems ? undefined : this.dictionaryOf(batch, column);
    if (!source) return false;
    const kernel = this.#kernel;
    const { dictionary } = source;
    // Among many items, looking a number up is no quicker than computing it.
    const isQuick = form !== 'cells' && source.type !== undefined && dictionary.size > BATCH_ROWS / 2;
    if (isQuick || dictionary.size * this.#columns.length > MAX_ITEM_RESULTS) return false;
    slot.items ??= { results: new ItemResults(kernel, BYTES_PER_ROW[form]), texts: new Texts(kernel) };
    const { items } = slot;
    if (items.dictionary !== dictionary) {
      Object.assign(items, { dictionary, isOfNoUse: false });
      items.results.forget();
      items.texts.clear();
    }
    if (items.isOfNoUse) return false;
    items.results.fill(batch, source, to(), () => {
      this.#isOnItems = true;
      const causes = this.#compute(batch, column, form, to);
      this.#isOnItems = false;
      items.isOfNoUse =
        causes.size > 0 || (form === 'values' && kernel.call.countInState(batch.count, to(), STATE_LONG) > 0);
      if (form !== 'cells') return;
      const bytes = kernel.call.sumCellBytes(batch.count, to()) >>> 0;
      kernel.call.keepCells(batch.count, to(), items.texts.reserve(bytes));
      items.texts.keep(bytes);
    });
    return !items.isOfNoUse;
  }
}

function keyOf(operand: ValueColumn | number, way: Way): number {
  return columnOf(operand) * WAYS.length + WAYS.indexOf(way);
}

function formOf(way: Way): Form {
  return way === 'number' || way === 'date' ? 'values' : way;
}
