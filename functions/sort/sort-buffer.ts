import type { Batch } from '../batch/batch.ts';
import type { Recipe } from '../batch/recipe.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { PADDING, TAG_ADDRESS, TAG_BYTES } from '../kernel/memory-map.ts';
import { Region } from '../kernel/region.ts';
import { KIB, MIB } from '../limits.ts';
import { type EntryFilter, entryIn, pointAt } from './entries.ts';
import { SegmentWriter, type TaskOutput } from './segments.ts';

/** How much a task holds before it writes it out. Tests lower it, to reach the spilling paths with little data. */
export const memoryBudget = { bytes: 48 * MIB };

const WRITE_BYTES = 512 * KIB;
const SMALL_BYTES = 2 * MIB;

/** Rows whose key is past this one are left out, and those equal to it unless `keepEqual`. */
export interface KeyLimit {
  address: number;
  length: number;
  keepEqual: boolean;
}

/** With `counted`, neighbours with equal keys become one entry, whose value says how many they were. */
type KeptEntries = 'all' | 'each key once' | 'counted';

/** Gathers entries in the kernel's memory, and writes them out as segments. */
export class SortBuffer {
  count = 0;
  readonly #kernel: Kernel;
  readonly #output: TaskOutput;
  readonly #latestFirst: boolean;
  readonly #index: Region;
  #entries: Region;
  #spare: Region;
  #length = 0;

  /** With `latestFirst`, equal keys stand in reverse input order. */
  constructor(kernel: Kernel, output: TaskOutput, latestFirst = false) {
    this.#kernel = kernel;
    this.#output = output;
    this.#latestFirst = latestFirst;
    this.#index = new Region(kernel);
    this.#entries = new Region(kernel);
    this.#spare = new Region(kernel);
  }

  /** The share of the budget in use, counting the index that a sort will need. */
  get fill(): number {
    return (this.#length + 2 * TAG_BYTES * this.count) / memoryBudget.bytes;
  }

  addRows(batch: Batch, recipe: Recipe, limit?: KeyLimit): void {
    const { call } = this.#kernel;
    const { address = 0, length = 0, keepEqual = false } = limit ?? {};
    this.write(recipe.bytesFor(batch), (to) => ({
      end: call.writeEntries(batch.count, recipe.address, to, address, length, Number(keepEqual)),
      count: call.entriesWritten.value,
    }));
  }

  /** Lets `writeEntries` add up to `maxBytes` of entries. */
  write(maxBytes: number, writeEntries: (to: number) => { end: number; count: number }): void {
    // Growing step by step would copy the entries to fresh pages each time, while room left untouched costs nothing.
    const room = this.#length > SMALL_BYTES ? Math.max(this.#length, memoryBudget.bytes) : this.#length;
    const start = this.#entries.reserve(room + maxBytes, this.#length);
    const { end, count } = writeEntries(start + this.#length);
    this.#length = (end >>> 0) - start;
    this.count += count;
  }

  /** Sorts the entries, and drops those that `filter` does not keep. */
  sort(filter?: EntryFilter): void {
    if (this.count === 0) return;
    const kernel = this.#kernel;
    const index = this.#sortIndex();
    if (filter) {
      const { words } = kernel;
      const entry = entryIn(kernel.bytes);
      const addresses = (index + TAG_ADDRESS) / 4;
      let kept = 0;
      for (let tag = 0; tag < this.count && !filter.isDone; tag++) {
        const address = words[addresses + (tag * TAG_BYTES) / 4];
        pointAt(entry, address);
        if (filter.keeps(entry)) words[addresses + (kept++ * TAG_BYTES) / 4] = address;
      }
      this.count = kept;
    }
    const to = this.#spare.reserve(this.#length);
    this.#length = (kernel.call.gatherEntries(index, this.count, to) >>> 0) - to;
    [this.#entries, this.#spare] = [this.#spare, this.#entries];
  }

  /** Writes the entries, which must be sorted, as a segment. */
  async writeSegment(): Promise<void> {
    if (this.count === 0) return;
    const segment = new SegmentWriter(this.#output, this.#length);
    await segment.write(this.#entries.head(this.#length));
    segment.finish();
    this.count = 0;
    this.#length = 0;
  }

  /** Sorts the entries and writes them as a segment, a little at a time so that they go from the cache to the file. */
  async flush(kept: KeptEntries = 'all'): Promise<void> {
    if (this.count === 0) return;
    const kernel = this.#kernel;
    const index = this.#sortIndex();
    const to = this.#spare.reserve(kept === 'counted' ? 2 * this.#length + PADDING : this.#length);
    const step = Math.ceil((this.count * WRITE_BYTES) / this.#length);
    if (kept === 'each key once') this.count = kernel.call.dropRepeatedKeys(index, this.count);
    const segment = new SegmentWriter(this.#output, this.#length);
    for (let tag = 0; tag < this.count; tag += step) {
      const end = kernel.call.gatherEntries(index + tag * TAG_BYTES, Math.min(step, this.count - tag), to) >>> 0;
      const copy = end + PADDING;
      const part = kept === 'counted' ? [copy, kernel.call.countEqualValues(to, end, copy) >>> 0] : [to, end];
      await segment.write(kernel.bytes.subarray(...part));
    }
    segment.finish();
    this.count = 0;
    this.#length = 0;
  }

  async flushIfFull(kept?: KeptEntries): Promise<void> {
    if (this.fill >= 1) await this.flush(kept);
  }

  /** Returns the address of an index of the entries in order. */
  #sortIndex(): number {
    const { call } = this.#kernel;
    const index = this.#index.reserve(call.sortScratchBytes(this.count));
    call.sortEntries(this.#entries.address, this.count, index, Number(this.#latestFirst));
    return index;
  }
}
