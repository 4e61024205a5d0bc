/*
 * Adds a task's rows to the accumulators of their groups. A task that has the whole input, and room for all its groups,
 * ranks them itself. Any other writes every group out, since the best overall need not be the best in any one task.
 */
import type { Batch } from '../../../batch/batch.ts';
import { ItemResults } from '../../../batch/item-results.ts';
import { numberKeyPart, Recipe } from '../../../batch/recipe.ts';
import { keyBytesFor } from '../../../batch/vectors.ts';
import type { JobColumns } from '../../../binding/job-binder.ts';
import { ROW_CAPACITY } from '../../../kernel/memory-map.ts';
import {
  KIND_COUNT,
  KIND_DISTINCT,
  KIND_GREATEST,
  KIND_LEAST,
  KIND_PERCENTILE,
  KIND_SUM,
  LISTED_BYTES,
  WORD_BYTES,
} from '../../../kernel/totals-layout.ts';
import { MAX_DERIVED_DIGITS, MIB } from '../../../limits.ts';
import { memoryBudget, SortBuffer } from '../../../sort/sort-buffer.ts';
import type { MapContext, Mapper } from '../../job-logic.ts';
import { hasFewWinners } from '../ranker.ts';
import { type Accumulator, layOut } from './accumulators.ts';
import { GroupIds } from './group-ids.ts';
import { GroupRanker } from './group-ranker.ts';
import { Groups, GrowingList, KeyTable } from './groups.ts';
import { columnOf } from './once-per-item.ts';
import { Operands } from './operands.ts';
import type { TotalsPlan } from './plan.ts';

/** How much the groups may take, in sort buffers: usually, and while the task may yet be spared the sort. */
const USUAL_BUFFERS = 2;
const MOST_BUFFERS = 5;
/** It takes more than the usual only while the whole process is smaller than this, which leaves room to spill after all. */
const ROOMY_PROCESS_MB = 350;
/** That room is not needed if the rows still to come would fit though each were a new group. The process may then grow to this. */
const FULL_PROCESS_MB = 480;
/**
 * A large table with fewer rows than this to a group costs more than it saves. For many times as many rows, the groups
 * are then spilled after each batch, while they are still in the processor's cache.
 */
const LEAST_ROWS_PER_GROUP = 1.25;
const EAGER_TIMES = 15;
const SPILL_STEP_BYTES = MIB;
const CACHED_BYTES = 2 * MIB;
const IGNORING_REPEATS = [KIND_DISTINCT, KIND_LEAST, KIND_GREATEST];

/** What the kernel adds to: how many rows, their groups, the accumulator of group 0, and how far apart the others are. */
type Target = [count: number, ids: number, first: number, step: number];

function signOf(kind: number): number {
  return kind === KIND_GREATEST ? 1 : -1;
}

export class TotalsMapper implements Mapper {
  isCombined = false;
  readonly #context: MapContext;
  readonly #plan: TotalsPlan;
  readonly #groups: Groups;
  readonly #ids: GroupIds;
  readonly #operands: Operands;
  readonly #buffer: SortBuffer;
  /** Each value that a group has had, for all its distinct counts, and room to make a batch's keys for that table. */
  readonly #distinctValues: KeyTable;
  readonly #distinctKeys: number;
  /** By accumulator. */
  readonly #addedItems: ItemResults[] = [];
  readonly #percentileValues: GrowingList;
  #percentileBytes = 0;
  readonly #hasPercentiles: boolean;
  /** Writes one value of a row as a key. */
  readonly #valueKey: Recipe;
  /** Whether the groups still stand for all the rows of the job. */
  #isWhole: boolean;
  #heldRows = 0;
  #eagerRows = 0;

  constructor(context: MapContext, plan: TotalsPlan) {
    const { kernel, shape, output, isOnlyTask } = context;
    this.#context = context;
    this.#plan = plan;
    this.#isWhole = isOnlyTask;
    // A list gets a quarter more room than it asks for.
    const mostBytes = Math.max(
      USUAL_BUFFERS * memoryBudget.bytes,
      isOnlyTask ? this.#roomBelow(FULL_PROCESS_MB) / 1.25 : 0,
    );
    this.#groups = new Groups(kernel, layOut(plan.aggregates(shape.types)), plan.group.length, mostBytes);
    this.#ids = new GroupIds(this.#groups);
    this.#operands = new Operands(this.#groups, shape.types, plan.dropsMissing);
    this.#buffer = new SortBuffer(kernel, output);
    this.#distinctValues = new KeyTable(kernel, mostBytes, 2);
    this.#distinctKeys = kernel.allocate(2 * WORD_BYTES * ROW_CAPACITY);
    this.#percentileValues = new GrowingList(kernel, mostBytes);
    this.#hasPercentiles = this.#groups.layout.accumulators.some(({ kind }) => kind === KIND_PERCENTILE);
    this.#valueKey = new Recipe(kernel);
  }

  get decimal(): '.' | ',' | undefined {
    return this.#operands.decimal;
  }

  open({ group, values }: JobColumns): (batch: Batch) => Promise<void> {
    this.#forgetItems();
    return async (batch) => {
      this.#operands.read(batch, values);
      if (batch.count === 0) return;
      this.#ids.find(batch, group);
      this.#heldRows += batch.count;
      this.#warmCache(batch);
      for (const [place, accumulator] of this.#groups.layout.accumulators.entries()) {
        if (accumulator.source !== place) continue;
        this.#operands.where(batch, accumulator.condition, () => this.#addUnlessRepeated(batch, accumulator));
        if (this.#buffer.fill >= 1) await this.#flush();
      }
      if (this.#eagerRows > 0 || this.#isFull(batch)) await this.#spill();
    };
  }

  async finish(): Promise<void> {
    const groups = this.#groups;
    if (!this.#isWhole || groups.count === 0) {
      await this.#spill();
      return this.#buffer.flush();
    }
    const { call } = groups.kernel;
    const { list, count } = this.#distinctValues;
    for (let from = 0; from < count; from += ROW_CAPACITY) {
      call.countDistinctValues(groups.address, list.address, from, Math.min(count, from + ROW_CAPACITY));
    }
    if (this.#percentileBytes > 0) call.pickPercentiles(groups.address, groups.count, this.#percentileValues.address);
    const ranker = new GroupRanker(groups, this.#plan, { ...this.#context, decimal: this.decimal ?? '.' });
    await ranker.rankGroups();
    await ranker.finish();
    this.isCombined = true;
  }

  #isFull({ laterRows }: Batch): boolean {
    const groups = this.#groups;
    const bytes = groups.bytes + this.#distinctValues.bytes + this.#percentileBytes;
    if (bytes <= USUAL_BUFFERS * memoryBudget.bytes) return false;
    if (!this.#isWhole) return true;
    if (bytes <= MOST_BUFFERS * memoryBudget.bytes && this.#roomBelow(ROOMY_PROCESS_MB) >= 0) return false;
    // Later texts may be of any length, and ranking many groups takes a sort buffer too.
    if (groups.holdsTexts || !hasFewWinners(this.#plan.rule) || this.#plan.rule.keepsTies) return true;
    const laterBytes = (laterRows * bytes) / groups.count + groups.keys.indexGrowthFor(laterRows);
    return bytes + laterBytes > 2 * MOST_BUFFERS * memoryBudget.bytes || laterBytes > this.#roomBelow(FULL_PROCESS_MB);
  }

  /** In bytes. The process never takes more than half of its function's memory. */
  #roomBelow(processMb: number): number {
    return Math.min(processMb, this.#context.memoryMb / 2) * MIB - process.memoryUsage.rss();
  }

  /** Counts alone need none of this, as their loop has no branch. */
  #warmCache(batch: Batch): void {
    const { kernel, address, count, layout } = this.#groups;
    if (count * layout.rowBytes < CACHED_BYTES || layout.accumulators.every(({ kind }) => kind <= KIND_DISTINCT))
      return;
    kernel.call.warmAccumulators(batch.count, this.#ids.address, address);
  }

  /** In a single group, a dictionary's item changes a distinct count or an extreme only the first time that it is met. */
  #addUnlessRepeated(batch: Batch, accumulator: Accumulator): void {
    const { kind, operand = 0, source } = accumulator;
    const add = (): void => this.#add(batch, accumulator);
    const column =
      this.#groups.columns === 0 && IGNORING_REPEATS.includes(kind)
        ? columnOf(batch, this.#operands.columnOf(operand))
        : undefined;
    if (column?.kind !== 'dictionary') {
      add();
      return;
    }
    this.#addedItems[source] ??= new ItemResults(batch.kernel, 1);
    this.#addedItems[source].visit(batch, column, this.#distinctKeys, add);
  }

  #add(batch: Batch, accumulator: Accumulator): void {
    const { kind, operand = 0, source } = accumulator;
    const first = this.#groups.addressOf(accumulator);
    const target: Target = [batch.count, this.#ids.address, first, this.#groups.layout.rowBytes];
    const values = this.#operands.values[operand];
    if (kind === KIND_COUNT) this.#addRows(target);
    else if (kind === KIND_DISTINCT) this.#addDistinctValues(batch, operand, source);
    else if (!values) this.#addTexts(batch, accumulator, target);
    else if (this.#addValues(values.address, accumulator, target) > 0) {
      this.#valueKey.set([numberKeyPart(values)]);
      batch.branch(() => this.#spillMarkedValues(batch, source));
    }
  }

  #addRows(target: Target): void {
    const { call, view } = this.#groups.kernel;
    const [count, , first] = target;
    if (this.#groups.columns > 0) call.addCounts(...target);
    else view.setBigUint64(first, view.getBigUint64(first, true) + BigInt(count), true);
  }

  #addTexts(batch: Batch, { kind, operand = 0 }: Accumulator, target: Target): void {
    const { kernel, address } = this.#groups;
    this.#valueKey.set([this.#operands.locateText(batch, operand)]);
    const bytes = this.#valueKey.bytesFor(batch);
    this.#groups.reserveHeap(2 * bytes);
    kernel.call.addExtremeTexts(
      ...target,
      this.#valueKey.address,
      signOf(kind),
      address,
      kernel.scratch.reserve(bytes),
    );
  }

  /** Marks the rows whose value is too long, and returns how many those are. */
  #addValues(values: number, { kind, source }: Accumulator, target: Target): number {
    const { call } = this.#groups.kernel;
    const [count, ids, first] = target;
    if (kind === KIND_SUM) {
      return this.#groups.columns > 0 ? call.addSums(...target, values) : call.addToOneSum(count, ids, first, values);
    }
    if (kind !== KIND_PERCENTILE) return call.addExtremes(...target, values, signOf(kind));
    const list = this.#percentileValues.reserve(this.#percentileBytes, count * LISTED_BYTES);
    const marked = call.listPercentileValues(...target, values, source, list + this.#percentileBytes);
    this.#percentileBytes = (call.listedEnd.value >>> 0) - list;
    return marked;
  }

  #addDistinctValues(batch: Batch, operand: number, accumulator: number): void {
    const groups = this.#groups;
    const keys = this.#distinctKeys;
    batch.branch(() => {
      const words = this.#operands.readWords(batch, operand);
      batch.count = groups.kernel.call.packDistinctValues(batch.count, this.#ids.address, accumulator, words, keys);
      // The values' numbers are of no use, so they go where the words were.
      groups.numberKeys(batch, this.#distinctValues, keys, 0, words);
    });
  }

  /** A number that is too long for its accumulator goes to the merge as an entry of its own. */
  #spillMarkedValues(batch: Batch, accumulator: number): void {
    const { kernel, address, mostGroupBytes } = this.#groups;
    batch.keepMarked(true);
    this.#isWhole = false;
    const step = Math.ceil(SPILL_STEP_BYTES / mostGroupBytes);
    for (let from = 0; from < batch.count; from += step) {
      const count = Math.min(step, batch.count - from);
      this.#buffer.write(count * (mostGroupBytes + MAX_DERIVED_DIGITS) + keyBytesFor(batch), (to) => ({
        end: kernel.call.spillLongValues(
          address,
          this.#ids.address,
          accumulator,
          this.#valueKey.address,
          from,
          from + count,
          to,
        ),
        count,
      }));
    }
  }

  async #spill(): Promise<void> {
    const groups = this.#groups;
    const distinct = this.#distinctValues;
    const listed = this.#percentileValues;
    const { call } = groups.kernel;
    await this.#writeEntries(groups.count, (...range) => call.spillGroups(groups.address, ...range));
    await this.#writeEntries(distinct.count, (...range) =>
      call.spillDistinctValues(groups.address, distinct.list.address, ...range),
    );
    await this.#writeEntries(this.#percentileBytes / LISTED_BYTES, (...range) =>
      call.spillPercentileValues(groups.address, listed.address, ...range),
    );
    // Where equal entries are counted, the buffer must not get a group's accumulators twice.
    if (this.#hasPercentiles) await this.#flush();
    else if (this.#eagerRows > 0) this.#eagerRows -= this.#heldRows;
    else if (this.#heldRows < LEAST_ROWS_PER_GROUP * groups.count) this.#eagerRows = EAGER_TIMES * this.#heldRows;
    this.#heldRows = 0;
    groups.clear();
    distinct.clear();
    this.#percentileBytes = 0;
    this.#forgetItems();
    this.#isWhole = false;
  }

  async #writeEntries(count: number, write: (from: number, below: number, to: number) => number): Promise<void> {
    const { mostGroupBytes } = this.#groups;
    const step = Math.ceil(SPILL_STEP_BYTES / mostGroupBytes);
    for (let from = 0; from < count; from += step) {
      const some = Math.min(step, count - from);
      this.#buffer.write(some * mostGroupBytes, (to) => ({ end: write(from, from + some, to), count: some }));
      if (this.#buffer.fill >= 1) await this.#flush();
    }
  }

  #flush(): Promise<void> {
    return this.#buffer.flush(this.#hasPercentiles ? 'counted' : 'all');
  }

  #forgetItems(): void {
    this.#ids.forget();
    this.#operands.forget();
    for (const items of this.#addedItems) items?.forget();
  }
}
