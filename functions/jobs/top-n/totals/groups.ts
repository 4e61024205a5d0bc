/* Some groups in the kernel's memory: their keys, numbered from 0, and a row of accumulators for each. */

import type { Batch } from '../../../batch/batch.ts';
import { Area } from '../../../kernel/area.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { KEY_SLOT_BYTES } from '../../../kernel/memory-map.ts';
import { Region } from '../../../kernel/region.ts';
import * as at from '../../../kernel/totals-layout.ts';
import { MIB } from '../../../limits.ts';
import type { Accumulator, LongSum, RowLayout } from './accumulators.ts';

/** A vector of keys' numbers has this much for each row. */
export const ID_BYTES = 4;
/** The share of an index's slots that may be filled. */
const MAX_LOAD = 0.65;
/** An index smaller than this grows fourfold, since each growth enters every key again. */
const SMALL_INDEX_BITS = 22;
/** With fewer, the pace of new keys says little, since at first every key is new. */
const LEAST_KEYS_TO_FORECAST = 200_000;
const SMALL_LIST_BYTES = MIB;
/** A whole number of 64 bits, or an accumulator, as an entry has it. */
const MOST_PRINTED_BYTES = 32;

/** A list that only grows, until it is emptied. */
export class GrowingList {
  readonly #region: Region;
  readonly #expectedBytes: number;

  constructor(kernel: Kernel, expectedBytes: number) {
    this.#region = new Region(kernel);
    this.#expectedBytes = expectedBytes;
  }

  get address(): number {
    return this.#region.address;
  }

  /** A large list takes all that it may need at once: each move leaves a copy behind, while untouched room is free. */
  reserve(usedBytes: number, moreBytes: number): number {
    const least = usedBytes + moreBytes > SMALL_LIST_BYTES ? this.#expectedBytes : 0;
    return this.#region.reserve(Math.max(least, usedBytes + moreBytes), usedBytes);
  }
}

function bitsFor(keys: number): number {
  return Math.ceil(Math.log2((keys + 1) / MAX_LOAD));
}

/** Numbers keys as they come. The kernel's `key-table.ts` says how. */
export class KeyTable {
  readonly address: number;
  readonly list: GrowingList;
  readonly #kernel: Kernel;
  readonly #index: GrowingList;
  readonly #mostForecastBits: number;
  readonly #fields: Area;

  constructor(kernel: Kernel, expectedBytes: number, words?: number) {
    this.#kernel = kernel;
    this.#index = new GrowingList(kernel, expectedBytes / 4);
    this.#mostForecastBits = Math.floor(Math.log2(expectedBytes / 32));
    this.list = new GrowingList(kernel, expectedBytes);
    this.#fields = new Area(kernel, at.KEYS_BYTES).clear();
    this.address = this.#fields.address;
    this.holdWords(words);
  }

  get count(): number {
    return this.#fields.get(at.KEYS_COUNT);
  }

  get bytes(): number {
    return this.#listBytes + (4 << this.#fields.get(at.KEYS_INDEX_BITS));
  }

  get holdsTexts(): boolean {
    return this.#fields.get(at.KEYS_ARE_TEXT) !== 0;
  }

  /** Says how many words make a key, or with no number that keys are texts. The table must be empty. */
  holdWords(words: number | undefined): void {
    this.#fields.set(at.KEYS_WIDTH, words === undefined ? KEY_SLOT_BYTES : words * at.WORD_BYTES);
    this.#fields.set(at.KEYS_ARE_TEXT, Number(words === undefined));
  }

  reserveList(moreKeys: number): void {
    this.#fields.set(at.KEYS_LIST, this.list.reserve(this.#listBytes, moreKeys * this.#fields.get(at.KEYS_WIDTH)));
  }

  /** In bytes. */
  indexGrowthFor(moreKeys: number): number {
    return 4 * (2 ** this.#indexBitsFor(moreKeys) - 2 ** this.#fields.get(at.KEYS_INDEX_BITS));
  }

  /** `laterKeys` is a forecast of those that will follow. */
  reserveIndex(moreKeys: number, laterKeys: number): void {
    let bits = this.#indexBitsFor(moreKeys);
    if (bits === this.#fields.get(at.KEYS_INDEX_BITS)) return;
    if (this.count > LEAST_KEYS_TO_FORECAST && Number.isFinite(laterKeys))
      bits = Math.max(bits, Math.min(this.#mostForecastBits, bitsFor(this.count + moreKeys + laterKeys)));
    const index = this.#index.reserve(0, 4 << bits);
    this.#kernel.fill(0, index, index + (4 << bits));
    this.#fields.set(at.KEYS_INDEX, index);
    this.#fields.set(at.KEYS_INDEX_BITS, bits);
    this.#kernel.call.indexKeys(this.address);
  }

  /** Makes it a table of one key, which has no columns. */
  holdEmptyKey(): void {
    this.reserveList(1);
    this.#kernel.fill(0, this.list.address, this.list.address + KEY_SLOT_BYTES);
    this.#fields.set(at.KEYS_COUNT, 1);
  }

  clear(): void {
    this.#fields.set(at.KEYS_COUNT, 0);
    this.#fields.set(at.KEYS_INDEX_BITS, 0);
  }

  #indexBitsFor(moreKeys: number): number {
    const bits = this.#fields.get(at.KEYS_INDEX_BITS);
    const needed = bitsFor(this.count + moreKeys);
    if (needed <= bits) return bits;
    return needed < SMALL_INDEX_BITS ? needed + 1 : needed;
  }

  get #listBytes(): number {
    return this.count * this.#fields.get(at.KEYS_WIDTH);
  }
}

export class Groups {
  readonly address: number;
  readonly kernel: Kernel;
  readonly layout: RowLayout;
  /** `per` and `groupBy` together. */
  readonly columns: number;
  readonly keys: KeyTable;
  /** The texts that words stand for. */
  readonly texts: KeyTable;
  /** The parts of sums that the kernel cannot hold, by the address of the rest. Only a merge has any. */
  readonly longSums = new Map<number, LongSum>();
  readonly #fields: Area;
  readonly #rows: GrowingList;
  readonly #spellings: GrowingList;
  readonly #heap: GrowingList;
  #rowCount = 0;
  #spellingCount = 0;

  constructor(kernel: Kernel, layout: RowLayout, columns: number, expectedBytes: number) {
    this.kernel = kernel;
    this.layout = layout;
    this.columns = columns;
    this.keys = new KeyTable(kernel, expectedBytes);
    // Each text and each spelling belongs to a key and a row, which take at least as much.
    this.texts = new KeyTable(kernel, expectedBytes / 2);
    this.#rows = new GrowingList(kernel, expectedBytes);
    this.#spellings = new GrowingList(kernel, expectedBytes / 2);
    this.#heap = new GrowingList(kernel, expectedBytes);
    const fields = layout.accumulators.flatMap(({ kind, offset, source, share = [0, 1] }) => [
      kind,
      offset,
      source,
      ...share,
    ]);
    const layoutAddress = kernel.storeNumbers(fields);
    this.#fields = new Area(kernel, at.GROUPS_BYTES).clear();
    this.address = this.#fields.address;
    this.#fields.set(at.GROUPS_KEYS, this.keys.address);
    this.#fields.set(at.GROUPS_TEXTS, this.texts.address);
    this.#fields.set(at.GROUPS_ROW_BYTES, layout.rowBytes);
    this.#fields.set(at.GROUPS_LAYOUT, layoutAddress);
    this.#fields.set(at.GROUPS_LAYOUT_END, layoutAddress + layout.accumulators.length * at.LAYOUT_BYTES);
  }

  get count(): number {
    return this.keys.count;
  }

  get holdsTexts(): boolean {
    return this.keys.holdsTexts || this.texts.count > 0 || this.heapBytes > 0;
  }

  get heapBytes(): number {
    return this.#fields.get(at.GROUPS_HEAP_USED);
  }

  get bytes(): number {
    const rows = this.#rowCount * this.layout.rowBytes + this.#spellingCount * at.PICKED_BYTES;
    return this.keys.bytes + this.texts.bytes + this.heapBytes + rows;
  }

  /** Bounds what is written for any one column, accumulator or loose value of a group. */
  get mostPartBytes(): number {
    return MOST_PRINTED_BYTES + this.#fields.get(at.GROUPS_LONGEST_IN_HEAP);
  }

  /** The same for all of a group: its key, its accumulators, and its spelling or a loose value. */
  get mostGroupBytes(): number {
    return (this.columns + this.layout.accumulators.length + 1) * this.mostPartBytes;
  }

  addressOf({ offset }: Accumulator, group = 0): number {
    return this.#rows.address + group * this.layout.rowBytes + offset;
  }

  /** The key that an accumulator has picked. */
  pickedKey(picked: number): Buffer {
    const { bytes, words } = this.kernel;
    const start = this.#heap.address + words[picked / 4];
    return bytes.subarray(start, start + words[(picked + at.PICKED_LENGTH) / 4]);
  }

  /** Gives each selected row, at `ids`, the number that its key has in one of the tables. */
  numberKeys(batch: Batch, table: KeyTable, keys: number, longKeyBytes: number, ids: number): void {
    this.reserveHeap(longKeyBytes);
    table.reserveList(batch.count);
    table.reserveIndex(batch.count, (table.count * batch.laterRows) / batch.tally.read);
    this.kernel.call.numberKeys(batch.count, this.address, table.address, keys, ids);
  }

  reserveHeap(moreBytes: number): void {
    this.#fields.set(at.GROUPS_HEAP, this.#heap.reserve(this.heapBytes, moreBytes));
  }

  /** Gives empty rows to the groups below `count` that have none. */
  addRows(count: number, withSpellings: boolean): void {
    const { rowBytes } = this.layout;
    if (count === this.#rowCount && !withSpellings) return;
    this.#fields.set(at.GROUPS_ROWS, this.#addZeros(this.#rows, this.#rowCount * rowBytes, count * rowBytes));
    this.#rowCount = count;
    if (!withSpellings) return;
    const spellings = this.#addZeros(this.#spellings, this.#spellingCount * at.PICKED_BYTES, count * at.PICKED_BYTES);
    this.#fields.set(at.GROUPS_SPELLINGS, spellings);
    this.#spellingCount = count;
  }

  clear(): void {
    this.keys.clear();
    this.texts.clear();
    this.longSums.clear();
    this.#rowCount = this.#spellingCount = 0;
    for (const field of [at.GROUPS_HEAP_USED, at.GROUPS_LONGEST_IN_HEAP, at.GROUPS_SPELLINGS])
      this.#fields.set(field, 0);
  }

  #addZeros(list: GrowingList, from: number, to: number): number {
    const address = list.reserve(from, to - from);
    this.kernel.fill(0, address + from, address + to);
    return address;
  }
}
