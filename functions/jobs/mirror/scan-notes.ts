/*
 * For a mirror, a scan writes no rows. Its partial lists where the dropped records lie, as pairs of 64-bit floats, so
 * no cell of a record that is being erased is ever copied to scratch. Its receipt has notes on each piece.
 */

import { toChunks } from '../../input/codecs/byte-readers.ts';
import { KIB } from '../../limits.ts';
import type { ColumnRef } from '../../schema/fields.ts';
import type { FormatOptions, InputType } from '../../schema/format.ts';
import type { ByteRange, Segment } from '../../sort/entries.ts';
import type { Storage } from '../../storage/storage.ts';
import type { ProvenScan } from '../job-logic.ts';

export const PAIR_BYTES = 16;
const READ_BYTES = 64 * KIB;

/** A place where an erasure could keep a key. It holds no cell text. */
export interface Doubt {
  /** What follows the file and the line in a message. */
  problem: string;
  line?: number;
  /** The columns that would settle it as key columns. */
  columns?: ColumnRef[] | undefined;
  /** The settings under which the line is a row. */
  format?: FormatOptions | undefined;
  /** The settings that say what the line is, where it may hold a key's text or look like a header by chance. */
  ifByChance?: FormatOptions | undefined;
}

/** What adds up over the pieces of a file. */
interface Findings {
  /** Absent if the file holds no records. */
  type?: InputType;
  /** `read` also counts comments and the like, which are neither kept nor removed. */
  read: number;
  kept: number;
  removed: number;
  /** The places, among the key's sources, of those that the file has. */
  sources?: number[];
  /** Its other columns that are named like those. */
  lookalikes?: ColumnRef[];
  doubts?: Doubt[];
  /** The folder above the file whose name holds a key, or the file itself if its own does. */
  keyPath?: { folder: string; name: string };
  /** What may hold a key that no row has, such as "dictionary". */
  leftover?: string | undefined;
  /** The places of the texts in the file's metadata that hold a key. */
  keyMetadata?: number[];
  /** As in `FileNotes`. */
  rowLabels?: string;
}

export interface PieceNotes extends Findings {
  /** The file's place in input order. */
  index: number;
  /** The part of the task's partial that lists the piece's dropped records. */
  listed: ByteRange;
  /** Where the last of them ends, which may be past the piece. */
  droppedTo: number;
}

export interface ScannedFile extends Findings {
  /** In order: the task that scanned each piece, where the piece ends, and the list of its dropped records. */
  pieces: { task: number; end: number; dropped: Segment[] }[];
}

/** By place in input order. A file that no task was given is not among them. */
export function scannedFiles(scans: ProvenScan[]): Map<number, ScannedFile> {
  const files = new Map<number, ScannedFile>();
  for (const [task, { notes, pieces, partial, lineOffset }] of scans.entries()) {
    for (const { index, listed, droppedTo, sources = [], doubts = [], ...found } of notes as PieceNotes[]) {
      const before: ScannedFile = files.get(index) ?? { read: 0, kept: 0, removed: 0, pieces: [] };
      const dropped = partial && listed[0] < listed[1] ? [{ file: partial, range: listed }] : [];
      // A dropped record that reaches past a cut moves the cut to its end.
      before.pieces.push({ task, end: Math.max(pieces[0].cut?.end ?? 0, droppedTo), dropped });
      const placed = doubts.map((doubt) =>
        doubt.line === undefined ? doubt : { ...doubt, line: lineOffset + doubt.line },
      );
      files.set(index, {
        ...before,
        ...found,
        leftover: before.leftover ?? found.leftover,
        read: before.read + found.read,
        kept: before.kept + found.kept,
        removed: before.removed + found.removed,
        sources: [...new Set([...(before.sources ?? []), ...sources])],
        doubts: [...(before.doubts ?? []), ...placed],
      });
    }
  }
  return files;
}

export async function* readDropped(storage: Storage, lists: Segment[]): AsyncGenerator<ByteRange[]> {
  for (const { file, range } of lists) {
    const source = storage.open(file, ...range);
    try {
      for await (const chunk of toChunks(source, READ_BYTES)) {
        yield Array.from({ length: chunk.length / PAIR_BYTES }, (_, pair) => [
          chunk.readDoubleLE(pair * PAIR_BYTES),
          chunk.readDoubleLE(pair * PAIR_BYTES + PAIR_BYTES / 2),
        ]);
      }
    } finally {
      source.close();
    }
  }
}
