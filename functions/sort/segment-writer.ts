import { ENTRY_HEADER_BYTES } from '../kernel/memory-map.ts';
import { MIB } from '../limits.ts';
import type { Storage } from '../storage/storage.ts';
import { type Mark, readLength, type Segment, type Stretch, segmentsOf } from './entries.ts';
import { BufferedFile } from './output-buffer.ts';

/** The file that a task's output goes to: rows, or the segments that `stretches` lists. */
export interface TaskOutput {
  file: BufferedFile;
  stretches: Stretch[];
}

/** Lets `write` put segments in a new file, and returns them. */
export async function writeSegments(
  storage: Storage,
  location: string,
  write: (output: TaskOutput) => Promise<void>,
): Promise<Segment[]> {
  const output: TaskOutput = { file: new BufferedFile(storage, location), stretches: [] };
  return segmentsOf(await output.file.complete(() => write(output), 'ifNotEmpty'), output.stretches);
}

/** A merge task reads from the mark before its range, so closer marks waste less, and make receipts longer. */
const MARKS_PER_SEGMENT = 32;
const LEAST_MARK_DISTANCE = 256;
export const MOST_MARK_DISTANCE = MIB;
/** Keys that agree in this many bytes cannot be parted into ranges. */
export const MARK_KEY_BYTES = 160;

export function markDistanceFor(segmentBytes: number): number {
  return Math.min(MOST_MARK_DISTANCE, Math.max(LEAST_MARK_DISTANCE, segmentBytes / MARKS_PER_SEGMENT));
}

/** Writes one segment, and notes the key of an entry every so often. */
export class SegmentWriter {
  readonly #output: TaskOutput;
  readonly #start: number;
  readonly #markDistance: number;
  readonly #marks: Mark[] = [];
  #nextMark = 0;

  constructor(output: TaskOutput, mostBytes: number) {
    this.#output = output;
    this.#start = output.file.totalBytes;
    this.#markDistance = markDistanceFor(mostBytes);
  }

  /** Takes whole entries, in order. */
  write(entries: Buffer): Promise<void> {
    const { file } = this.#output;
    const offset = file.totalBytes;
    for (let at = 0; at < entries.length; ) {
      at = firstEntryFrom(entries, at, Math.min(entries.length, this.#nextMark - offset));
      if (at === entries.length) break;
      const key = at + ENTRY_HEADER_BYTES;
      const keyEnd = key + Math.min(MARK_KEY_BYTES, readLength(entries, at));
      this.#marks.push([offset + at, entries.toString('latin1', key, keyEnd)]);
      this.#nextMark = offset + at + this.#markDistance;
    }
    return file.flush(entries);
  }

  finish(): void {
    const { file, stretches } = this.#output;
    if (file.totalBytes > this.#start) stretches.push({ range: [this.#start, file.totalBytes], marks: this.#marks });
  }
}

function firstEntryFrom(entries: Buffer, entry: number, from: number): number {
  if (from === entries.length) return from;
  let at = entry;
  while (at < from) at += ENTRY_HEADER_BYTES + readLength(entries, at) + readLength(entries, at + 4);
  return at;
}
