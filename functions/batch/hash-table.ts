import { fillBytes } from '../bulk-bytes.ts';
import { Area } from '../kernel/area.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { readTextKey } from '../kernel/keys.ts';
import {
  CANDIDATES,
  SELECTION,
  TABLE_BYTES,
  TABLE_CAPACITY,
  TABLE_COUNT,
  TABLE_FILTER,
  TABLE_HEAP,
  TABLE_HEAP_USED,
  TABLE_SLOT_BYTES,
  TABLE_SLOTS,
} from '../kernel/memory-map.ts';
import { Region } from '../kernel/region.ts';
import type { Batch } from './batch.ts';

/** The share of slots that may be filled. Probing slows sharply above it. */
const MAX_LOAD = 0.7;

export function slotsFor(keys: number): number {
  return 8 * Math.ceil((keys + 1) / MAX_LOAD / 8);
}

/** A hash table of keys in the kernel's memory. Keys too long for a slot lie in its heap. */
export class HashTable {
  readonly address: number;
  readonly kernel: Kernel;
  readonly #fields: Area;
  readonly #heap: Region;
  readonly #filter: Region;

  constructor(kernel: Kernel, slotBytes: number) {
    this.kernel = kernel;
    this.#heap = new Region(kernel);
    this.#filter = new Region(kernel);
    this.#fields = new Area(kernel, TABLE_BYTES).clear();
    this.address = this.#fields.address;
    this.#fields.set(TABLE_SLOT_BYTES, slotBytes);
  }

  get count(): number {
    return this.#fields.get(TABLE_COUNT);
  }

  get capacity(): number {
    return this.#fields.get(TABLE_CAPACITY);
  }

  get slotBytes(): number {
    return this.#fields.get(TABLE_SLOT_BYTES);
  }

  get heapBytes(): number {
    return this.#fields.get(TABLE_HEAP_USED);
  }

  get slots(): { start: number; end: number } {
    const start = this.#fields.get(TABLE_SLOTS);
    return { start, end: start + this.capacity * this.slotBytes };
  }

  hasRoomFor(keys: number): boolean {
    return slotsFor(this.count + keys) <= this.capacity;
  }

  /** Wider slots have zeros after what the old ones held. */
  resize(capacity: number, slotBytes = this.slotBytes): void {
    const old = { ...this.slots, slotBytes: this.slotBytes };
    this.#fields.set(TABLE_SLOT_BYTES, slotBytes);
    this.#allocateSlots(capacity);
    fillBytes(this.kernel.bytes, 0, this.slots.start, this.slots.end);
    this.kernel.call.moveSlots(old.start, old.end, old.slotBytes, this.address);
  }

  clear(): void {
    fillBytes(this.kernel.bytes, 0, this.slots.start, this.slots.end);
    this.#fields.set(TABLE_COUNT, 0);
    this.#fields.set(TABLE_HEAP_USED, 0);
  }

  reserveHeap(moreBytes: number): void {
    this.#fields.set(TABLE_HEAP, this.#heap.reserve(this.heapBytes + moreBytes, this.heapBytes));
  }

  /** Adds the keys that `RowKeys.write` just wrote for the batch, for which there must be room. */
  insert(batch: Batch, longKeyBytes: number): void {
    this.reserveHeap(longKeyBytes);
    this.kernel.call.insertKeys(SELECTION, batch.count, this.address);
  }

  /** Between batches only, as it borrows the first row's place. */
  insertOne(key: Uint8Array): void {
    this.reserveHeap(2 * key.length + 32);
    this.#packAsFirstRow(key, this.#fields.get(TABLE_HEAP) + this.heapBytes + key.length + 16);
    this.kernel.words[CANDIDATES / 4] = 0;
    this.kernel.call.insertKeys(CANDIDATES, 1, this.address);
  }

  /** Makes the table ready for `markFound`. */
  finishSet(): void {
    this.addEmptyFilter();
    this.kernel.call.fillFilter(this.address);
  }

  addEmptyFilter(): void {
    this.#allocateFilter();
    fillBytes(this.#filter.head(this.capacity), 0);
  }

  /** `slot` is an address, as below. */
  isFilled(slot: number): boolean {
    return this.kernel.bytes[slot] !== 0;
  }

  /** The first `count` texts of the key in a slot. */
  textsAt(slot: number, count: number): string[] {
    const start = this.kernel.call.keyStart(slot, this.#fields.get(TABLE_HEAP)) >>> 0;
    return readTextKey(this.kernel.bytes, start, count);
  }

  /** Marks the rows whose key, as `RowKeys.write` just wrote it, is in the set. */
  markFound(batch: Batch): void {
    this.kernel.call.markFound(batch.count, this.address);
  }

  /** A finished set's memory: what to store, or to load into after `allocateSet`. */
  sections(): Buffer[] {
    const section = (start: number, bytes: number): Buffer => this.kernel.bytes.subarray(start, start + bytes);
    return [
      section(this.slots.start, this.capacity * this.slotBytes),
      section(this.#fields.get(TABLE_FILTER), this.capacity),
      section(this.#fields.get(TABLE_HEAP), this.heapBytes),
    ];
  }

  allocateSet(capacity: number, heapBytes: number): void {
    this.#allocateSlots(capacity);
    this.#allocateFilter();
    this.#fields.set(TABLE_HEAP, this.kernel.allocate(heapBytes));
    this.#fields.set(TABLE_HEAP_USED, heapBytes);
  }

  #packAsFirstRow(key: Uint8Array, at: number): void {
    this.kernel.bytes.set(key, at);
    this.kernel.call.packKey(at, at + key.length, 0);
  }

  #allocateSlots(capacity: number): void {
    this.#fields.set(TABLE_SLOTS, this.kernel.allocate(capacity * this.slotBytes));
    this.#fields.set(TABLE_CAPACITY, capacity);
  }

  #allocateFilter(): void {
    this.#fields.set(TABLE_FILTER, this.#filter.reserve(this.capacity));
  }
}
