/*
 * A block's candidates are the keys whose hash it has looked up. Each task of the Match stage leaves a file of them, in
 * segments that are sorted by block, and an index by which a task of the scan finds those of its own blocks.
 *
 * The index has a row for each block, and one for the end. A row is 64-bit floats: how many candidates the blocks before
 * it have, and then where it starts in each segment.
 */

import pMap from 'p-map';
import { REQUESTS_AT_ONCE } from '../../limits.ts';
import type { Segment } from '../../sort/entries.ts';
import { readInto } from '../../storage/reading.ts';
import type { PinnedFile, Storage } from '../../storage/storage.ts';
import { sumOf } from '../../sum.ts';

export interface CandidateFile {
  file: PinnedFile;
  index: PinnedFile;
  segments: number;
  count: number;
}

/** For each block in turn, how many candidates it has in one segment, and then the size of their entries. */
export type BlockTotals = Float64Array;

/** The segments lie in one file. */
export async function saveCandidateIndex(
  storage: Storage,
  location: string,
  segments: Segment[],
  totals: BlockTotals[],
): Promise<CandidateFile> {
  const [blocks, width] = [totals[0].length / 2, 1 + segments.length];
  const rows = new Float64Array((blocks + 1) * width);
  rows.set([0, ...segments.map(({ range }) => range[0])]);
  for (let block = 0; block < blocks; block++) {
    const [row, next] = [block * width, (block + 1) * width];
    rows[next] = rows[row] + sumOf(totals, (each) => each[2 * block]);
    for (const [place, each] of totals.entries()) rows[next + 1 + place] = rows[row + 1 + place] + each[2 * block + 1];
  }
  const index = await storage.put(location, new Uint8Array(rows.buffer));
  return { file: segments[0].file, index, segments: segments.length, count: rows[blocks * width] };
}

/** Where the candidates of one task's blocks lie. Its blocks are numbered from 0 here. */
export class CandidateIndex {
  readonly #files: (CandidateFile & { rows: Float64Array })[];

  static async load(storage: Storage, files: CandidateFile[], first: number, blocks: number): Promise<CandidateIndex> {
    const load = async (file: CandidateFile): Promise<CandidateFile & { rows: Float64Array }> => {
      const width = 1 + file.segments;
      const rows = new Float64Array((blocks + 1) * width);
      await readInto(storage, file.index, first * width * rows.BYTES_PER_ELEMENT, Buffer.from(rows.buffer));
      return { ...file, rows };
    };
    return new CandidateIndex(await pMap(files, load, { concurrency: REQUESTS_AT_ONCE }));
  }

  private constructor(files: (CandidateFile & { rows: Float64Array })[]) {
    this.#files = files;
  }

  /** How many candidates the blocks from `start` up to `end` have. A key counts once for each of its blocks. */
  count(start: number, end: number): number {
    return sumOf(this.#files, ({ rows, segments }) => rows[end * (1 + segments)] - rows[start * (1 + segments)]);
  }

  slices(start: number, end: number): Segment[] {
    return this.#files.flatMap(({ file, rows, segments }) =>
      Array.from({ length: segments }, (_, segment): Segment => {
        const offsetOf = (block: number): number => rows[block * (1 + segments) + 1 + segment];
        return { file, range: [offsetOf(start), offsetOf(end)] };
      }).filter(({ range }) => range[0] < range[1]),
    );
  }
}
