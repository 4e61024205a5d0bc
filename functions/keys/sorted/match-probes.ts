/* Merges the keys of one range of hashes with the probes of that range, and leaves each block the keys that it may match. */

import { Area } from '../../kernel/area.ts';
import { type Kernel, withKernel } from '../../kernel/kernel.ts';
import {
  MATCH_BLOCK_LIST,
  MATCH_BYTES,
  MATCH_CANDIDATE_COUNT,
  MATCH_FIRST_BLOCKS,
  MATCH_HAS_ALL_PROBES,
  MATCH_KEY_COUNT,
  MATCH_KEYS,
  MATCH_KEYS_END,
  MATCH_LAST_KEY,
  MATCH_PROBES,
  MATCH_PROBES_END,
  MATCH_TOTALS,
  MATCH_TYPED_BYTES,
} from '../../kernel/key-layout.ts';
import { Region } from '../../kernel/region.ts';
import { KIB } from '../../limits.ts';
import { bytesIn, type KeyRange, type Segment } from '../../sort/entries.ts';
import { fewEnough, mergeToFile } from '../../sort/merge.ts';
import { MergedEntries } from '../../sort/merged-entries.ts';
import { type TaskOutput, writeSegments } from '../../sort/segments.ts';
import { SortBuffer } from '../../sort/sort-buffer.ts';
import type { Storage } from '../../storage/storage.ts';
import { sumOf } from '../../sum.ts';
import type { NumberRange } from '../coarse-floats.ts';
import { type BlockTotals, type CandidateFile, saveCandidateIndex } from './candidates.ts';
import { CoarseSearch } from './coarse-search.ts';
import { typedBytesFor } from './key-sorter.ts';

const WRITE_BYTES = 256 * KIB;

export interface MatchRequest {
  range: KeyRange;
  keys: Segment[];
  probes: Segment[];
  keyWidth: number;
  /** The coarse floats that the probes met, for each column of the key. */
  coarse: NumberRange[][];
  /** How many blocks each task of the scan has. */
  blockCounts: number[];
  /** A block reads its part of each segment of candidates. If those parts are smaller than this, the segments become one. */
  leastSliceBytes: number;
}

export interface Matched {
  /** How many different keys the range has. */
  keys: number;
  candidates?: CandidateFile;
  /** Those of the request's `coarse` that one of the range's keys lies in. */
  coarse: NumberRange[][];
  writtenBytes: number;
}

/** `scratch` is what the names of its files start with. */
export async function matchProbes(storage: Storage, request: MatchRequest, scratch: string): Promise<Matched> {
  const { range, blockCounts, leastSliceBytes } = request;
  const coarse = new CoarseSearch(request.coarse);
  const keys = await fewEnough(storage, request.keys, { scratch: `${scratch}keys-`, keys: range });
  const probes = await fewEnough(storage, request.probes, { scratch: `${scratch}probes-`, keys: range });
  let [keyCount, totals]: [number, BlockTotals[]] = [0, []];
  let segments = await writeSegments(storage, `${scratch}candidates`, (output) =>
    withKernel(undefined, async (kernel) => {
      const sides = [keys, probes].map((side) => new MergedEntries(kernel, storage, side, range));
      try {
        const match = new Match(kernel, request, output);
        await match.run(sides[0], sides[1], coarse);
        [keyCount, totals] = [match.keyCount, match.totals];
      } finally {
        for (const side of sides) side.close();
      }
    }),
  );
  if (segments.length === 0) return { keys: keyCount, coarse: coarse.found, writtenBytes: 0 };
  let writtenBytes = bytesIn(segments);
  if (segments.length > 1 && writtenBytes / (segments.length * sumOf(blockCounts, Number)) < leastSliceBytes) {
    segments = await mergeToFile(storage, segments, { scratch: `${scratch}candidates-` });
    totals = [totals.reduce((sum, more) => sum.map((total, place) => total + more[place]))];
    writtenBytes *= 2;
  }
  const candidates = await saveCandidateIndex(storage, `${scratch}index`, segments, totals);
  return { keys: keyCount, coarse: coarse.found, candidates, writtenBytes };
}

/** Feeds the kernel's `matchProbes`, and sorts what that writes by block. */
class Match {
  keyCount = 0;
  /** The totals of each segment that has been written. */
  readonly totals: BlockTotals[] = [];
  readonly #kernel: Kernel;
  readonly #state: Area;
  /** The kernel's counts for the segment at hand. */
  readonly #blockTotals: Area;
  readonly #buffer: SortBuffer;
  readonly #lastKey: Region;

  constructor(kernel: Kernel, { blockCounts, keyWidth }: MatchRequest, output: TaskOutput) {
    let blocks = 0;
    const firstBlocks = Uint32Array.from(blockCounts, (count) => {
      blocks += count;
      return blocks - count;
    });
    this.#kernel = kernel;
    this.#buffer = new SortBuffer(kernel, output);
    this.#lastKey = new Region(kernel);
    this.#state = new Area(kernel, MATCH_BYTES).clear();
    this.#blockTotals = new Area(kernel, 8 * blocks).clear();
    this.#state.set(MATCH_FIRST_BLOCKS, kernel.storeNumbers(firstBlocks));
    this.#state.set(MATCH_BLOCK_LIST, kernel.allocate(4 * blocks));
    this.#state.set(MATCH_TOTALS, this.#blockTotals.address);
    this.#state.set(MATCH_TYPED_BYTES, typedBytesFor(keyWidth));
    kernel.call.startMatch();
  }

  async run(keys: MergedEntries, probes: MergedEntries, coarse: CoarseSearch): Promise<void> {
    while (await keys.nextChunk()) {
      coarse.lookAmong(keys.chunk);
      this.#state.set(MATCH_KEYS, keys.start);
      this.#state.set(MATCH_KEYS_END, keys.end);
      while (this.#state.get(MATCH_KEYS) < keys.end) {
        if (this.#state.get(MATCH_PROBES) === this.#state.get(MATCH_PROBES_END)) {
          this.#state.set(MATCH_HAS_ALL_PROBES, Number(!(await probes.nextChunk())));
          this.#state.set(MATCH_PROBES, probes.start);
          this.#state.set(MATCH_PROBES_END, probes.end);
        }
        this.#writeCandidates(keys.end - keys.start);
        if (this.#buffer.fill >= 1) await this.#flush();
      }
      // The next chunk overwrites this one, and may start with the same key.
      this.#state.set(MATCH_LAST_KEY, this.#lastKey.store(keys.copyOf(this.#state.get(MATCH_LAST_KEY))));
    }
    await this.#flush();
  }

  /** A candidate's entry is shorter than its key's, of which `mostKeyBytes` is a bound. */
  #writeCandidates(mostKeyBytes: number): void {
    this.#state.set(MATCH_KEY_COUNT, 0);
    this.#state.set(MATCH_CANDIDATE_COUNT, 0);
    this.#buffer.write(WRITE_BYTES + mostKeyBytes, (to) => ({
      end: this.#kernel.call.matchProbes(this.#state.address, to, to + WRITE_BYTES),
      count: this.#state.get(MATCH_CANDIDATE_COUNT),
    }));
    this.keyCount += this.#state.get(MATCH_KEY_COUNT);
  }

  async #flush(): Promise<void> {
    if (this.#buffer.count === 0) return;
    await this.#buffer.flush();
    this.totals.push(Float64Array.from(this.#blockTotals.numbers));
    this.#blockTotals.clear();
  }
}
