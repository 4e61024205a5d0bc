/* What a job needs of a file: which leaves, and which row groups. */

import { type ColumnTest, passesNoRow } from '../../../expr/pushdown.ts';
import { SCALAR_FLOAT } from '../../../kernel/parquet-memory-map.ts';
import { KIB, MIB } from '../../../limits.ts';
import type { Leaf } from '../../../parquet/schema.ts';
import type { ByteRange } from '../../../sort/entries.ts';
import { sumOf } from '../../../sum.ts';
import type { ColumnUse, Ranked } from '../../input-format.ts';
import { flatLeafOf, type ParquetFormat, type ReadableColumn, readableColumn } from './columns.ts';
import type { HeldRange } from './file-bytes.ts';
import type { Chunk, ParquetFile, RowGroup } from './parquet-file.ts';
import { valueTypeOf } from './scalar-writer.ts';
import { type RankBounds, rankBoundsOf, rulesOut } from './statistics.ts';

/** Small row groups are fetched together, up to this much. */
const BUNDLE_BYTES = 8 * MIB;
const FIRST_BUNDLE_BYTES = 512 * KIB;
const BUNDLE_CHUNKS = 10_000;
/** Of a larger row group, each chunk is fetched a part at a time. */
const MAX_FETCHED_BYTES = 32 * MIB;
const LEAST_PART_BYTES = 64 * KIB;

export interface PlannedGroup {
  group: RowGroup;
  chunks: Map<Leaf, Chunk>;
  /** The stored size of the chunks, but for those that are left to a rescan. */
  bytes: number;
  isRuledOut: boolean;
}

export class ReadPlan {
  readonly file: ParquetFile;
  readonly format: ParquetFormat;
  readonly use: ColumnUse;
  readonly examined: Leaf[];
  /** The row groups that something other than statistics has shown to hold no row that passes. */
  readonly ruledOut = new Set<RowGroup>();
  readonly #columns: ReadableColumn[] = [];
  readonly #leaves: Leaf[];
  readonly #bundleBytes: number;
  /** By leaf, whether its statistics follow the order of its type. */
  readonly #orders: (boolean | undefined)[];

  /** Throws if a column in use has a type that is not read. */
  constructor(file: ParquetFile, format: ParquetFormat, use: ColumnUse, bundleBytes = BUNDLE_BYTES) {
    this.#bundleBytes = bundleBytes;
    this.file = file;
    this.format = format;
    this.use = use;
    this.examined = this.leavesOf(use.examined);
    this.#leaves = this.leavesOf([...use.examined, ...use.written]);
    this.#orders = use.tests.length > 0 ? file.readOrders() : [];
  }

  column(index: number): ReadableColumn {
    this.#columns[index] ??= readableColumn(this.file, this.format, index);
    return this.#columns[index];
  }

  leavesOf(columns: number[]): Leaf[] {
    const leaves = new Set<Leaf>();
    for (const index of columns) for (const leaf of this.column(index).leaves) leaves.add(leaf);
    return [...leaves];
  }

  planGroup(group: RowGroup): PlannedGroup {
    const listed = group.rows === 0 ? [] : this.file.chunksToRead(group, this.#leaves);
    const chunks = new Map(listed.map((chunk) => [chunk.leaf, chunk]));
    const isFailed = (column: number, test: ColumnTest): boolean => {
      const leaf = flatLeafOf(this.column(column));
      return leaf !== undefined && rulesOut(chunks.get(leaf) as Chunk, test, this.#orders[leaf.index] === true);
    };
    const isRuledOut =
      group.rows === 0 || this.ruledOut.has(group) || this.use.tests.some((test) => passesNoRow(test, isFailed));
    const read = this.use.ranked ? listed.filter(({ leaf }) => this.examined.includes(leaf)) : listed;
    const bytes = isRuledOut ? 0 : sumOf(read, ({ start, end }) => end - start);
    return { group, chunks: isRuledOut ? new Map() : chunks, bytes, isRuledOut };
  }

  /**
   * Each of the groups is in one bundle, in order. With `isSkipped`, the first bundles are small, as what they hold may
   * show that the others need not be read.
   */
  *bundles(groups: RowGroup[], isSkipped?: (group: RowGroup) => boolean): Generator<Bundle> {
    let members: PlannedGroup[] = [];
    let bytes = 0;
    let chunks = 0;
    let mostBytes = isSkipped ? FIRST_BUNDLE_BYTES : this.#bundleBytes;
    for (const group of groups) {
      if (isSkipped?.(group)) continue;
      const planned = this.planGroup(group);
      if (members.length > 0 && (bytes + planned.bytes > mostBytes || chunks > BUNDLE_CHUNKS)) {
        yield new Bundle(this.file, members);
        [members, bytes, chunks, mostBytes] = [[], 0, 0, Math.min(this.#bundleBytes, 2 * mostBytes)];
      }
      members.push(planned);
      bytes += planned.bytes;
      chunks += planned.chunks.size;
    }
    if (members.length > 0) yield new Bundle(this.file, members);
  }
}

/** Row groups whose chunks are fetched together. */
export class Bundle {
  readonly groups: PlannedGroup[];
  readonly #file: ParquetFile;
  readonly #share: number;
  readonly #asked = new Set<Leaf>();
  #held: HeldRange[] = [];

  /** At most `mostBytes` are fetched at a time, or a little of each chunk. */
  constructor(file: ParquetFile, groups: PlannedGroup[], mostBytes = MAX_FETCHED_BYTES) {
    this.#file = file;
    this.groups = groups;
    this.#share = mostBytes / groups.reduce((sum, { bytes }) => sum + bytes, 1);
  }

  /** In how many parts the larger chunks are fetched. */
  get parts(): number {
    return Math.ceil(1 / this.#share);
  }

  /** How much of the chunk is fetched at a time. */
  partBytes({ start, end }: Chunk): number {
    return Math.min(end - start, Math.max(LEAST_PART_BYTES, Math.ceil(this.#share * (end - start))));
  }

  /** The first part of each of the leaves' chunks. */
  rangesOf(leaves: Leaf[]): ByteRange[] {
    const chunks = this.groups.flatMap((group) => leaves.flatMap((leaf) => group.chunks.get(leaf) ?? []));
    return chunks.map((chunk) => [chunk.start, chunk.start + this.partBytes(chunk)]);
  }

  prefetch(leaves: Leaf[]): void {
    const fresh = leaves.filter((leaf) => !this.#asked.has(leaf));
    for (const leaf of fresh) this.#asked.add(leaf);
    if (fresh.length > 0) this.#held = this.#held.concat(this.#file.bytes.prefetch(this.rangesOf(fresh)));
  }

  release(): void {
    this.#file.bytes.release(this.#held.splice(0));
  }
}

/* Tells from statistics which row groups can hold a row of a top-N, and which to read first. */

/**
 * Statistics cannot say how many rows of a skipped group a filter would drop, or how many floats are NaN. A file with
 * fewer rows takes only milliseconds to read, so there the exact counts are worth more.
 */
const LEAST_ROWS_TO_ESTIMATE = 100_000;
/** Smaller row groups are read in the file's order, so that neighbours share a request. */
const LEAST_ROWS_TO_REORDER = 10_000;

export class RankedGroups {
  /** A value that n rows of the file reach, if its statistics are tight. Only the scan confirms that. */
  readonly promised: number = Number.NEGATIVE_INFINITY;
  readonly isFiltered: boolean;
  /** By row group. */
  readonly #bounds: (RankBounds | undefined)[];

  /** Undefined if no row group may be skipped, as where one could hold a bad row. */
  static of(plan: ReadPlan): RankedGroups | undefined {
    const { ranked } = plan.use;
    if (!ranked?.parsed) return undefined;
    const leaves = ranked.parsed.map(({ column, style }) => {
      const leaf = flatLeafOf(plan.column(column));
      return leaf && valueTypeOf(leaf.type) === style.type ? leaf : undefined;
    });
    const [first] = leaves;
    if (!first || leaves.includes(undefined)) return undefined;
    const countsExactly = !ranked.isFiltered && first.type.kind !== SCALAR_FLOAT;
    return countsExactly || plan.file.rows >= LEAST_ROWS_TO_ESTIMATE
      ? new RankedGroups(plan, first, ranked)
      : undefined;
  }

  private constructor({ file }: ReadPlan, leaf: Leaf, { n, order, isFiltered }: Ranked) {
    const hasOwnOrder = file.readOrders()[leaf.index] === true;
    this.#bounds = file.groups.map((group) =>
      group.rows === 0 ? undefined : rankBoundsOf(file.chunksToRead(group, [leaf])[0], order, hasOwnOrder),
    );
    this.isFiltered = isFiltered;
    if (isFiltered) return;
    // One row of each group reaches its highest value, and the others its lowest.
    const steps = this.#bounds.flatMap((bounds, index) => {
      if (!bounds) return [];
      const others = { value: bounds.lowest, rows: file.groups[index].rows - bounds.nulls - 1 };
      return [{ value: bounds.highest, rows: 1 }, others];
    });
    let rows = 0;
    for (const step of steps.sort((a, b) => b.value - a.value)) {
      rows += step.rows;
      if (rows < n) continue;
      this.promised = step.value;
      break;
    }
  }

  bestFirst(groups: RowGroup[]): RowGroup[] {
    const rows = groups.reduce((sum, group) => sum + group.rows, 0);
    if (rows < LEAST_ROWS_TO_REORDER * groups.length) return groups;
    const most = ({ index }: RowGroup): number => this.#bounds[index]?.most ?? Number.MAX_VALUE;
    return groups.toSorted((a, b) => most(b) - most(a));
  }

  /** Whether every value of the group is below `threshold`, or below what is promised. */
  isOutranked({ index }: RowGroup, threshold = Number.NEGATIVE_INFINITY): boolean {
    const bounds = this.#bounds[index];
    return bounds !== undefined && bounds.most < Math.max(threshold, this.promised);
  }

  nullsOf({ index }: RowGroup): number {
    return this.#bounds[index]?.nulls ?? 0;
  }
}
