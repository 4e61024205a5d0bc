/* Writing a segment with its fences, and reading one back. */
import { ENTRY_HEADER_BYTES } from '../kernel/memory-map.ts';
import { KIB, MIB } from '../limits.ts';
import type { ByteReader, Storage } from '../storage/storage.ts';
import {
  type Entries,
  type Entry,
  entryBytesAt,
  entryIn,
  type Fence,
  keyAt,
  pointAt,
  type Segment,
  type Stretch,
  segmentsOf,
} from './entries.ts';
import { BufferedFile } from './output-buffer.ts';

/** The file that a task's output goes to: rows, or the segments that `stretches` lists. */
export interface TaskOutput {
  file: BufferedFile;
  stretches: Stretch[];
}

/** A new file that holds nothing but segments. */
export class SegmentFile implements TaskOutput {
  readonly file: BufferedFile;
  readonly stretches: Stretch[] = [];

  constructor(storage: Storage, location: string) {
    this.file = new BufferedFile(storage, location);
  }

  /** Runs `write`, and returns the segments that it wrote. No file is made if there are none. */
  async complete(write: () => Promise<void>): Promise<Segment[]> {
    return segmentsOf(await this.file.complete(write, 'ifNotEmpty'), this.stretches);
  }
}

/** Lets `write` put segments in a new file, and returns them. */
export function writeSegments(
  storage: Storage,
  location: string,
  write: (output: TaskOutput) => Promise<void>,
): Promise<Segment[]> {
  const output = new SegmentFile(storage, location);
  return output.complete(() => write(output));
}

/** A merge task reads from the fence before its range, so closer fences waste less, and make receipts longer. */
const FENCES_PER_SEGMENT = 32;
const LEAST_FENCE_DISTANCE = 256;
export const MOST_FENCE_DISTANCE = MIB;
/** Keys that agree in this many bytes cannot be parted into ranges. */
export const FENCE_KEY_BYTES = 160;

export function fenceDistanceFor(segmentBytes: number): number {
  return Math.min(MOST_FENCE_DISTANCE, Math.max(LEAST_FENCE_DISTANCE, segmentBytes / FENCES_PER_SEGMENT));
}

/** Writes one segment, and notes the key of an entry every so often. */
export class SegmentWriter {
  readonly #output: TaskOutput;
  readonly #start: number;
  readonly #fenceDistance: number;
  readonly #fences: Fence[] = [];
  #nextFence = 0;

  constructor(output: TaskOutput, mostBytes: number) {
    this.#output = output;
    this.#start = output.file.totalBytes;
    this.#fenceDistance = fenceDistanceFor(mostBytes);
  }

  /** Takes whole entries, in order. */
  write(entries: Buffer): Promise<void> {
    const { file } = this.#output;
    const offset = file.totalBytes;
    for (let at = 0; at < entries.length; ) {
      at = firstEntryFrom(entries, at, Math.min(entries.length, this.#nextFence - offset));
      if (at === entries.length) break;
      this.#fences.push([offset + at, keyAt(entries, at).toString('latin1', 0, FENCE_KEY_BYTES)]);
      this.#nextFence = offset + at + this.#fenceDistance;
    }
    return file.flush(entries);
  }

  finish(): void {
    const { file, stretches } = this.#output;
    if (file.totalBytes > this.#start) stretches.push({ range: [this.#start, file.totalBytes], fences: this.#fences });
  }
}

function firstEntryFrom(entries: Buffer, entry: number, from: number): number {
  if (from === entries.length) return from;
  let at = entry;
  while (at < from) at += entryBytesAt(entries, at);
  return at;
}

export const READ_BYTES = 256 * KIB;

export function shorterThanRecorded(): Error {
  return new Error('A partial result is shorter than its receipt says.');
}

/** Reads a stretch of entries as they stand, sorted or not. */
export class SegmentReader implements Entries {
  readonly entry: Entry;
  readonly #source: ByteReader;
  #unreadBytes: number;
  #next = 0;
  #end = 0;

  constructor(storage: Storage, { file, range: [start, end] }: Segment) {
    this.#source = storage.open(file, start, end);
    this.#unreadBytes = end - start;
    this.entry = entryIn(Buffer.allocUnsafe(Math.min(READ_BYTES, end - start)));
  }

  advance(): boolean {
    if (this.#next + ENTRY_HEADER_BYTES > this.#end) return false;
    pointAt(this.entry, this.#next);
    if (this.entry.valueEnd > this.#end) return false;
    this.#next = this.entry.valueEnd;
    return true;
  }

  async load(): Promise<boolean> {
    while (this.#unreadBytes > 0) {
      const old = this.entry.bytes;
      const held = this.#end - this.#next;
      const needed = held < ENTRY_HEADER_BYTES ? 0 : this.entry.valueEnd - this.#next;
      // After a long entry the buffer shrinks again, as many readers may be open at once.
      const size = Math.max(needed, Math.min(old.length, READ_BYTES));
      const bytes = size === old.length ? old : Buffer.allocUnsafe(size);
      old.copy(bytes, 0, this.#next, this.#end);
      const wanted = Math.min(size - held, this.#unreadBytes);
      const got = await this.#source.read(bytes.subarray(held, held + wanted));
      if (got < wanted) throw shorterThanRecorded();
      this.#unreadBytes -= got;
      this.entry.bytes = bytes;
      this.#next = 0;
      this.#end = held + got;
      if (this.advance()) return true;
    }
    return false;
  }

  close(): void {
    this.#source.close();
  }
}
