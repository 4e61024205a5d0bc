/* Ranks groups as a top-N ranks rows. A total that does not rank them is written only for those that may be kept. */
import { Batch } from '../../../batch/batch.ts';
import { Projection } from '../../../batch/projection.ts';
import { KEY_END, numberKeyPart, Recipe, rankedTextPart } from '../../../batch/recipe.ts';
import { type ValueColumn, ValueVector } from '../../../batch/vectors.ts';
import { RowsiftError } from '../../../errors.ts';
import { AddedVectors } from '../../../expr/added-vectors.ts';
import { BATCH_ROWS, CELL_BYTES, PART_COPY, ROW_CAPACITY } from '../../../kernel/memory-map.ts';
import { MIB } from '../../../limits.ts';
import type { BoundTotals, ResultShape } from '../../../output/result-shape.ts';
import type { TaskOutput } from '../../../sort/segments.ts';
import type { DecimalMark } from '../../../values/numbers.ts';
import { Ranker } from '../ranker.ts';
import { GroupColumns } from './group-columns.ts';
import type { Groups } from './groups.ts';
import type { TotalsPlan } from './plan.ts';

/** Until some groups have set a limit, every one is written. So batches start small, and grow. */
const FIRST_BATCH_GROUPS = 64;
const MOST_BATCH_BYTES = 16 * MIB;

export class GroupRanker {
  readonly #groups: Groups;
  readonly #plan: TotalsPlan;
  readonly #bound: BoundTotals;
  readonly #totalNames: string[];
  readonly #decimal: DecimalMark;
  readonly #columns: GroupColumns;
  readonly #added: AddedVectors;
  readonly #ranker: Ranker;
  /** The values that the groups are ranked by, and the part of their keys that these make. */
  readonly #by: ValueVector[];
  readonly #byKey: Recipe;
  readonly #spareValues: ValueVector;
  /** The bounds of each group's whole key, and the size of them all. */
  readonly #keys: number;
  #keyBytes = 0;
  readonly #projection: Projection;
  #batchGroups = FIRST_BATCH_GROUPS;

  constructor(
    groups: Groups,
    plan: TotalsPlan,
    context: { shape: ResultShape; output: TaskOutput; decimal: DecimalMark },
  ) {
    const { kernel } = groups;
    const { shape, output } = context;
    const bound = shape.totals as BoundTotals;
    this.#groups = groups;
    this.#plan = plan;
    this.#bound = bound;
    this.#totalNames = shape.names?.slice(groups.columns) ?? [];
    this.#decimal = bound.decimal ?? context.decimal;
    this.#columns = new GroupColumns(groups, bound.outcomes);
    this.#added = new AddedVectors(kernel);
    this.#added.open(groups.columns + groups.layout.aggregates.length, bound.added);
    this.#ranker = new Ranker(kernel, output, plan.rule, typeof bound.by[0] === 'object' ? plan.orders[0] : undefined);
    this.#by = bound.by.map(() => new ValueVector(kernel));
    const parts = this.#by.map((values, place) => {
      const descending = plan.orders[place] === 'desc';
      return typeof bound.by[place] === 'object'
        ? numberKeyPart(values, descending)
        : rankedTextPart(values.cells, descending);
    });
    this.#byKey = new Recipe(kernel, parts);
    this.#spareValues = new ValueVector(kernel);
    this.#keys = kernel.allocate(CELL_BYTES * ROW_CAPACITY);
    const key = { kind: PART_COPY, vector: this.#keys, bytesFor: () => this.#keyBytes };
    this.#projection = new Projection(kernel, shape.delimiter, 'whole row', [key, KEY_END]);
    this.#projection.open([...Array(shape.width).keys()]);
  }

  /** Takes all the groups that there are now, whose accumulators must be complete. */
  async rankGroups(): Promise<void> {
    const { count, mostGroupBytes } = this.#groups;
    for (let first = 0; first < count; ) {
      const size = Math.min(count - first, this.#batchGroups, Math.ceil(MOST_BATCH_BYTES / mostGroupBytes));
      this.#columns.moveTo(first, size);
      await this.#rankBatch(this.#columns.batch);
      this.#batchGroups = Math.min(BATCH_ROWS, 2 * this.#batchGroups);
      first += size;
    }
  }

  finish(): Promise<void> {
    return this.#ranker.finish();
  }

  async #rankBatch(batch: Batch): Promise<void> {
    const { call } = batch.kernel;
    const { by, totals, having, minCount } = this.#bound;
    const ranker = this.#ranker;
    this.#added.attach(batch);
    if (minCount) {
      this.#spareValues.read(batch, minCount.count);
      batch.count = call.keepRoughlyBetween(batch.count, this.#spareValues.address, minCount.least, Infinity);
    }
    if (having !== undefined) {
      this.#added.keepTrue(batch, having);
      refuseFaults(this.#added.causesOf(having), 'having');
    }
    // What can fail is worked out for every group, so that failing does not depend on which groups came first.
    for (const [place, total] of totals.entries()) {
      const column = typeof total === 'object' ? total.column : total;
      if (column >= this.#added.firstColumn)
        this.#read(batch, total, this.#spareValues, `totals.${this.#totalNames[place]}`);
    }
    for (const [place, source] of by.entries()) this.#read(batch, source, this.#by[place], 'by');
    if (Number.isFinite(ranker.low) || Number.isFinite(ranker.high))
      batch.count = call.keepRoughlyBetween(batch.count, this.#by[0].address, ranker.low, ranker.high);
    this.#dropTiesPastLimit(batch);
    this.#writeKeys(batch);
    if (batch.count === 0) return;
    const rows = this.#resultRows(batch);
    ranker.buffer.addRows(rows, await this.#projection.recipeFor(rows));
    await ranker.settle();
  }

  #read(batch: Batch, source: ValueColumn | number, values: ValueVector, field: string): void {
    if (typeof source === 'object') {
      values.read(batch, source);
      refuseFaults(values.causes, field);
      return;
    }
    values.cells.locate(batch, source);
    if (source >= this.#added.firstColumn) refuseFaults(this.#added.causesOf(source), field);
  }

  #dropTiesPastLimit(batch: Batch): void {
    const { kernel, address, columns, mostGroupBytes } = this.#groups;
    const { limit } = this.#ranker;
    const { by } = this.#bound;
    if (!limit || limit.keepEqual || columns === 0 || by.length > 1 || typeof by[0] !== 'object') return;
    const ranked = [this.#byKey.address, this.#by[0].address, limit.address] as const;
    const spare = kernel.scratch.reserve(mostGroupBytes);
    batch.count = kernel.call.keepNearTie(batch.count, address, this.#columns.first, ...ranked, spare);
  }

  /** Keeps the groups whose key is within the limit. */
  #writeKeys(batch: Batch): void {
    const { kernel, address, mostGroupBytes } = this.#groups;
    const { address: limit = 0, length = 0, keepEqual = false } = this.#ranker.limit ?? {};
    this.#keyBytes = batch.count * mostGroupBytes + this.#byKey.bytesFor(batch);
    const area = this.#columns.takeArea(this.#keyBytes);
    const groups = [address, this.#columns.first, this.#plan.rule.perColumns] as const;
    const target = [kernel.scratch.reserve(mostGroupBytes), area, this.#keys] as const;
    batch.count = kernel.call.writeRankKeys(
      batch.count,
      ...groups,
      this.#byKey.address,
      limit,
      length,
      Number(keepEqual),
      ...target,
    );
  }

  /** The same rows, with the result's columns. */
  #resultRows(batch: Batch): Batch {
    const vectors = [...Array(this.#groups.columns).keys(), ...this.#bound.totals].map((source) => {
      if (typeof source === 'number') return batch.writtenVectorOf(source);
      this.#spareValues.read(batch, source);
      return this.#columns.print(this.#spareValues.address, { decimal: this.#decimal });
    });
    const rows = new Batch(batch.kernel);
    rows.count = batch.count;
    rows.textBytes = vectors.reduce(
      (sum, cells) => sum + (batch.kernel.call.sumCellBytes(batch.count, cells) >>> 0),
      0,
    );
    rows.vectors = { column: (column) => ({ kind: 'text', cells: () => vectors[column] }) };
    return rows;
  }
}

function refuseFaults(causes: ReadonlyMap<number, { words: string }>, field: string): void {
  for (const { words } of causes.values())
    throw new RowsiftError('BadInput', `"${field}" cannot be worked out: a group ${words}.`);
}
