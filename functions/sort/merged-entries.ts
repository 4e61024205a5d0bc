import { Area } from '../kernel/area.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { CURSOR_AT, CURSOR_BYTES, CURSOR_END, CURSOR_IS_SPENT, ENTRY_HEADER_BYTES } from '../kernel/memory-map.ts';
import { Region } from '../kernel/region.ts';
import type { ByteReader, Storage } from '../storage/storage.ts';
import {
  type Entries,
  type Entry,
  entryBytesAt,
  entryIn,
  type KeyRange,
  keyAt,
  pointAt,
  type Segment,
} from './entries.ts';
import { READ_BYTES, shorterThanRecorded } from './segments.ts';

interface Source {
  reader: ByteReader;
  unreadBytes: number;
  buffer: number;
  bufferBytes: number;
  /** Borrowed while the next entry is too long for the buffer. */
  large?: Region;
}

/** Keeps a part of each segment in the kernel's memory, where the merge takes entries from it. A cursor is known by its address. */
class Cursors {
  readonly address: number;
  readonly count: number;
  readonly #kernel: Kernel;
  readonly #sources: Source[];
  /** Shared, so that one long entry in each of many segments does not add up. */
  readonly #freeRegions: Region[] = [];

  constructor(kernel: Kernel, storage: Storage, segments: Segment[]) {
    this.#kernel = kernel;
    this.count = segments.length;
    this.address = kernel.store(new Uint8Array(segments.length * CURSOR_BYTES));
    this.#sources = segments.map(({ file, range: [start, end] }) => {
      const bufferBytes = Math.min(READ_BYTES, end - start);
      const buffer = kernel.allocate(bufferBytes);
      return { reader: storage.open(file, start, end), unreadBytes: end - start, buffer, bufferBytes };
    });
  }

  async fillAll(): Promise<void> {
    const cursors = this.#sources.map((_, index) => this.address + index * CURSOR_BYTES);
    // First reads allocate nothing, so they can run side by side. None may outlive a failure, as the kernel is reused.
    const reads = await Promise.allSettled(cursors.map((cursor) => this.#readMore(cursor)));
    for (const read of reads) if (read.status === 'rejected') throw read.reason;
    for (const cursor of cursors) await this.fill(cursor);
  }

  /** Reads until the cursor has a whole entry or is spent. */
  async fill(cursor: number): Promise<void> {
    while (!this.isSpent(cursor) && this.entryBytes(cursor) > this.#heldBytes(cursor)) await this.#readMore(cursor);
  }

  isSpent(cursor: number): boolean {
    return this.#kernel.words[(cursor + CURSOR_IS_SPENT) / 4] !== 0;
  }

  /** The size of the cursor's next entry, as far as it is known. */
  entryBytes(cursor: number): number {
    if (this.#heldBytes(cursor) < ENTRY_HEADER_BYTES) return ENTRY_HEADER_BYTES;
    return entryBytesAt(this.#kernel.bytes, this.#kernel.words[(cursor + CURSOR_AT) / 4]);
  }

  close(): void {
    for (const { reader } of this.#sources) reader.close();
  }

  #heldBytes(cursor: number): number {
    const { words } = this.#kernel;
    return words[(cursor + CURSOR_END) / 4] - words[(cursor + CURSOR_AT) / 4];
  }

  async #readMore(cursor: number): Promise<void> {
    const kernel = this.#kernel;
    const source = this.#sources[(cursor - this.address) / CURSOR_BYTES];
    const held = this.#heldBytes(cursor);
    if (source.large) this.#freeRegions.push(source.large);
    source.large = undefined;
    if (source.unreadBytes === 0) {
      if (held > 0) throw shorterThanRecorded();
      kernel.words[(cursor + CURSOR_IS_SPENT) / 4] = 1;
      return;
    }
    const size = Math.max(source.bufferBytes, this.entryBytes(cursor));
    if (size > source.bufferBytes) source.large = this.#freeRegions.pop() ?? new Region(kernel);
    const start = source.large?.reserve(size) ?? source.buffer;
    const at = kernel.words[(cursor + CURSOR_AT) / 4];
    kernel.copyWithin(start, at, at + held);
    const wanted = Math.min(size - held, source.unreadBytes);
    const got = await source.reader.read(kernel.bytes.subarray(start + held, start + held + wanted));
    if (got < wanted) throw shorterThanRecorded();
    source.unreadBytes -= got;
    kernel.words[(cursor + CURSOR_AT) / 4] = start;
    kernel.words[(cursor + CURSOR_END) / 4] = start + held + got;
  }
}

/**
 * The entries of some segments in key order, equal keys in the order of their segments. Take them one at a time, or
 * call `nextChunk` and let the kernel work on those from `start` to `end`. Only the second way may allocate in it.
 */
export class MergedEntries implements Entries {
  readonly kernel: Kernel;
  readonly entry: Entry;
  start = 0;
  end = 0;
  readonly #cursors: Cursors;
  readonly #tree: Area;
  readonly #chunk: Region;
  #from: Buffer | undefined;
  readonly #below: Buffer | undefined;
  #state: 'new' | 'merging' | 'done';

  constructor(kernel: Kernel, storage: Storage, segments: Segment[], keys: KeyRange = {}) {
    this.kernel = kernel;
    this.#cursors = new Cursors(kernel, storage, segments);
    this.#tree = new Area(kernel, 4 * segments.length);
    this.#chunk = new Region(kernel);
    [this.#from, this.#below] = [keys.from, keys.below].map((key) => (key ? Buffer.from(key, 'latin1') : undefined));
    this.#state = segments.length > 0 ? 'new' : 'done';
    this.entry = entryIn(kernel.bytes);
  }

  get chunk(): Buffer {
    return this.kernel.bytes.subarray(this.start, this.end);
  }

  /** A copy of the entry at an address. */
  copyOf(entry: number): Buffer {
    return this.kernel.copyOut(entry, entry + entryBytesAt(this.kernel.bytes, entry));
  }

  /** False at the end. */
  async nextChunk(): Promise<boolean> {
    const { call } = this.kernel;
    const cursors = this.#cursors;
    if (this.#state === 'new') {
      await cursors.fillAll();
      call.startMerge(cursors.address, cursors.count, this.#tree.address);
      this.#state = 'merging';
    }
    this.start = this.end;
    while (this.#state === 'merging' && this.start === this.end) {
      await cursors.fill(this.#best);
      const room = Math.max(READ_BYTES, cursors.entryBytes(this.#best));
      this.start = this.#chunk.reserve(room);
      this.end =
        call.mergeEntries(cursors.address, cursors.count, this.#tree.address, this.start, this.start + room) >>> 0;
      if (cursors.isSpent(this.#best)) this.#state = 'done';
      if (this.start < this.end) this.#trimToRange(call.lastMerged.value >>> 0);
    }
    return this.start < this.end;
  }

  advance(): boolean {
    if (this.start === this.end) return false;
    pointAt(this.entry, this.start);
    this.start = this.entry.valueEnd;
    return true;
  }

  async load(): Promise<boolean> {
    await this.nextChunk();
    this.entry.bytes = this.kernel.bytes;
    return this.advance();
  }

  close(): void {
    this.#cursors.close();
  }

  /** The cursor whose next entry comes first. */
  get #best(): number {
    return this.#tree.get(0);
  }

  #trimToRange(lastEntry: number): void {
    if (this.#from && this.#isBelow(lastEntry, this.#from)) this.start = this.end;
    else if (this.#from) {
      this.start = this.#firstNotBelow(this.#from);
      this.#from = undefined;
    }
    if (this.#below && !this.#isBelow(lastEntry, this.#below)) {
      this.end = this.#firstNotBelow(this.#below);
      this.#state = 'done';
    }
  }

  /** A binary search is of no use, since only a walk shows where entries start. */
  #firstNotBelow(bound: Buffer): number {
    let entry = this.start;
    while (this.#isBelow(entry, bound)) entry += entryBytesAt(this.kernel.bytes, entry);
    return entry;
  }

  #isBelow(entry: number, bound: Buffer): boolean {
    return Buffer.compare(keyAt(this.kernel.bytes, entry), bound) < 0;
  }
}
