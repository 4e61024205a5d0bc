/*
 * Whatever can outgrow memory travels as segments: stretches of a file that hold entries, each a key and a value,
 * in the order of their keys' bytes. Equal keys stand in input order, so no entry needs a sequence number.
 */

import { ENTRY_HEADER_BYTES } from '../kernel/memory-map.ts';
import type { PinnedFile } from '../storage/storage.ts';
import { sumOf } from '../sum.ts';
import type { OutputBuffer } from './output-buffer.ts';

export type ByteRange = [start: number, end: number];

/** A fence pointer: where an entry lies in its file, and the start of its key with a character for each byte. */
export type Fence = [offset: number, key: string];

/** Where a segment lies in its file. A receipt lists these, and names the file once. */
export interface Stretch {
  range: ByteRange;
  /** A sparse index, from the first entry on, by which the segment can be cut without reading it. */
  fences?: Fence[];
}

export interface Segment extends Stretch {
  file: PinnedFile;
}

/** The keys from one bound up to another, each written as in a fence. */
export interface KeyRange {
  from?: string;
  below?: string;
}

export interface Entry {
  bytes: Buffer;
  keyStart: number;
  keyEnd: number;
  valueEnd: number;
}

/** Read with `while (entries.advance() || (await entries.load()))`, which waits only when a buffer is used up. */
export interface Entries {
  /** Valid until the next step. */
  readonly entry: Entry;
  /** Steps to the next entry, if that needs no reading. */
  advance(): boolean;
  /** Steps to the next entry after `advance` could not. False at the end. */
  load(): Promise<boolean>;
  close(): void;
}

/** Takes entries without waiting. The loop that feeds it then has no `await`, and V8 optimises it far sooner. */
export interface EntrySink {
  /** Returns whether `drain` must be called before the next entry. */
  add(entry: Entry): boolean;
  /** Returns whether more entries are wanted. */
  drain(): Promise<boolean>;
}

export async function feed(entries: Entries, sink: EntrySink): Promise<void> {
  while (entries.advance() || (await entries.load())) {
    if (feedBuffered(entries, sink) && !(await sink.drain())) return;
  }
}

function feedBuffered(entries: Entries, sink: EntrySink): boolean {
  while (!sink.add(entries.entry)) if (!entries.advance()) return false;
  return true;
}

export function segmentsOf(file: PinnedFile | undefined, stretches: Stretch[]): Segment[] {
  return file ? stretches.map((stretch) => ({ file, ...stretch })) : [];
}

export function bytesIn(segments: Stretch[]): number {
  return sumOf(segments, ({ range: [start, end] }) => end - start);
}

function readLength(bytes: Buffer, at: number): number {
  return bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
}

/** The size of the entry that starts there, going by its header. */
export function entryBytesAt(bytes: Buffer, start: number): number {
  return ENTRY_HEADER_BYTES + readLength(bytes, start) + readLength(bytes, start + 4);
}

export function keyAt(bytes: Buffer, start: number): Buffer {
  return bytes.subarray(start + ENTRY_HEADER_BYTES, start + ENTRY_HEADER_BYTES + readLength(bytes, start));
}

/** One that `pointAt` can move through the bytes. */
export function entryIn(bytes: Buffer): Entry {
  return { bytes, keyStart: 0, keyEnd: 0, valueEnd: 0 };
}

/** Points `entry` at the one whose header is at `start`. */
export function pointAt(entry: Entry, start: number): void {
  entry.keyStart = start + ENTRY_HEADER_BYTES;
  entry.keyEnd = entry.keyStart + readLength(entry.bytes, start);
  entry.valueEnd = entry.keyEnd + readLength(entry.bytes, start + 4);
}

/** Sees entries in order, and says which can still reach the result. */
export interface EntryFilter {
  keeps(entry: Entry): boolean;
  /** Whether it will keep no more. */
  readonly isDone: boolean;
}

/** Negative, zero or positive. No key is the start of another, so one key's length is enough. */
export function compareKeys(a: Entry, b: Entry): number {
  const first = a.bytes;
  const second = b.bytes;
  for (let left = a.keyStart, right = b.keyStart; left < a.keyEnd; left++, right++) {
    if (first[left] !== second[right]) return first[left] - second[right];
  }
  return 0;
}

export function copyEntry({ bytes, keyStart, valueEnd }: Entry, target: OutputBuffer): void {
  target.append(bytes, keyStart - ENTRY_HEADER_BYTES, valueEnd);
}

/** Appends an entry whose key and value the two callbacks append. */
export function appendEntry(target: OutputBuffer, appendKey: () => void, appendValue: () => void): void {
  const header = target.length;
  target.reserve(ENTRY_HEADER_BYTES);
  target.length += ENTRY_HEADER_BYTES;
  appendKey();
  const keyEnd = target.length;
  appendValue();
  target.bytes.writeUInt32LE(keyEnd - header - ENTRY_HEADER_BYTES, header);
  target.bytes.writeUInt32LE(target.length - keyEnd, header + 4);
}
