/*
 * What stands in for a key set that does not fit, in each of a task's two scans. A task's rows fall into blocks, by how
 * many it has read. The first scan ends a block once the keys that it may need would fill their share of memory.
 */

import pMap from 'p-map';
import { HashTable, slotsFor } from '../../batch/hash-table.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { BLOCK_BITS } from '../../kernel/key-layout.ts';
import { KEY_SLOT_BYTES, SELECTION } from '../../kernel/memory-map.ts';
import { Region } from '../../kernel/region.ts';
import { REQUESTS_AT_ONCE } from '../../limits.ts';
import { type KeyLoad, PROBE_BYTES } from '../../output/stage-costs.ts';
import type { Matching } from '../../schema/matching.ts';
import { bytesIn, type Segment } from '../../sort/entries.ts';
import { type SegmentFile, shorterThanRecorded } from '../../sort/segments.ts';
import { memoryBudget, SortBuffer } from '../../sort/sort-buffer.ts';
import { readInto } from '../../storage/reading.ts';
import type { Storage } from '../../storage/storage.ts';
import { sumOf } from '../../sum.ts';
import type { NumberRange } from '../coarse-floats.ts';
import { keySetBytes } from '../key-set.ts';
import { type KeyColumnTraits, keyColumnsFor, SearchFields, TextKeySet } from '../text-key-set.ts';
import { type CandidateFile, CandidateIndex } from './candidates.ts';
import { type MetCoarse, MOST_MET_RANGES } from './coarse-search.ts';
import { type SortedTraits, typedBytesFor, withHashFences } from './key-sorter.ts';

/** What the first scan of a task leaves. */
export interface Probed {
  segments: Segment[];
  /** How many rows the task has read by the end of each block. */
  blockEnds: number[];
  coarse: MetCoarse;
}

/** What the Match stage leaves of the key set. It is stored in plans. */
export interface SortedKeySet {
  keys: number;
  traits: SortedTraits;
  /** Of the coarse floats that were met, those that have a key in their range. */
  coarse: MetCoarse;
  /** For each task, how many rows it has read by the end of each block. */
  blockEnds: number[][];
  candidates: CandidateFile[];
}

export type KeyColumnKinds = Omit<KeyColumnTraits, 'coarse'>[];

/** With more, a block's part of a segment of candidates would be too short to be worth a read. */
const PREFERRED_BLOCKS = 256;

/** A small set stays in the processor's cache. But on the stack each block costs requests, and a row in every index. */
export function blockBytesFor(load: KeyLoad, platform: 'local' | 'lambda'): number {
  const least = memoryBudget.bytes / (platform === 'lambda' ? 2 : 8);
  const evenShare = keySetBytes(load.probes, load.probes * load.keyBytes) / PREFERRED_BLOCKS;
  return Math.min(memoryBudget.bytes, Math.max(least, evenShare));
}

export interface ProbingRequest {
  kinds: KeyColumnKinds;
  task: number;
  /** Gets the probes. */
  output: SegmentFile;
  /** What the keys that one block looks up may take in a set. */
  blockBytes: number;
}

/** Holds no key, and notes what is looked up in it. */
export class ProbingSet extends TextKeySet {
  readonly #task: number;
  readonly #mostBlockBytes: number;
  readonly #output: SegmentFile;
  readonly #buffer: SortBuffer;
  readonly #blockEnds: number[] = [];
  readonly #coarse: Map<string, NumberRange>[];
  #rowsRead = 0;
  /** What the keys that the block has looked up would take in a set. */
  #blockBytes = 0;

  constructor(kernel: Kernel, { kinds, task, output, blockBytes }: ProbingRequest) {
    const columns = kinds.map((kind) => ({ ...kind, coarse: [] }));
    super(new HashTable(kernel, KEY_SLOT_BYTES), { typedAt: 0, longestBytes: 0, hasOtherSpellings: false, columns });
    this.table.resize(slotsFor(0));
    this.table.finishSet();
    this.#task = task;
    this.#mostBlockBytes = blockBytes;
    this.#output = output;
    this.#buffer = new SortBuffer(kernel, this.#output);
    this.#coarse = kinds.map(() => new Map());
  }

  override advance(rowsRead: number): Promise<void> | undefined {
    if (
      this.#blockBytes >= this.#mostBlockBytes &&
      rowsRead > this.#rowsRead &&
      this.#blockEnds.length < 2 ** BLOCK_BITS - 1
    ) {
      this.#blockEnds.push(this.#rowsRead);
      this.#blockBytes = 0;
      this.generation++;
    }
    this.#rowsRead = rowsRead;
    return this.#buffer.fill >= 1 ? this.#buffer.flush('each key once') : undefined;
  }

  override noteSearch(count: number, longKeyBytes: number): void {
    const block = this.#task * 2 ** BLOCK_BITS + this.#blockEnds.length;
    const { call } = this.table.kernel;
    this.#buffer.write(count * PROBE_BYTES, (to) => ({ end: call.writeProbeEntries(count, block, to), count }));
    this.#blockBytes += keySetBytes(count, longKeyBytes);
  }

  override holdsNumber(column: number, range: NumberRange): boolean {
    if (this.#coarse[column].size <= MOST_MET_RANGES) this.#coarse[column].set(String(range), range);
    return false;
  }

  /** Runs the scan, and stores what it has looked up. */
  async record(scan: () => Promise<void>): Promise<Probed> {
    const segments = await this.#output.complete(() => scan().then(() => this.#buffer.flush('each key once')));
    return {
      segments: withHashFences(segments),
      blockEnds: [...this.#blockEnds, this.#rowsRead],
      coarse: this.#coarse.map((ranges) => (ranges.size > MOST_MET_RANGES ? null : [...ranges.values()])),
    };
  }
}

export interface BlockSetRequest {
  sorted: SortedKeySet;
  task: number;
  matching: Matching;
  /** It takes neighbouring blocks together while their keys need less than this, as that saves requests. */
  loadBytes: number;
}

/** Holds the candidates of the blocks that the task has come to. */
export class BlockSet extends TextKeySet {
  readonly #storage: Storage;
  readonly #request: BlockSetRequest;
  readonly #index: CandidateIndex;
  readonly #blockEnds: number[];
  readonly #coarse: (Set<string> | undefined)[];
  readonly #fields: SearchFields;
  readonly #entries: Region;
  /** The block of the last row read, and the first that is not loaded. */
  #block = 0;
  #loadedEnd = 0;
  #rowsRead = 0;

  static async open(storage: Storage, kernel: Kernel, request: BlockSetRequest): Promise<BlockSet> {
    const { sorted, task } = request;
    // A task that comes after a fault in the input has no blocks, and its scan will not count.
    const blockEnds = sorted.blockEnds[task] ?? [];
    const first = sumOf(sorted.blockEnds.slice(0, task), (ends) => ends.length);
    const index = await CandidateIndex.load(storage, sorted.candidates, first, blockEnds.length);
    const set = new BlockSet(storage, kernel, request, index, blockEnds);
    await set.#load(0, Math.min(1, blockEnds.length));
    return set;
  }

  private constructor(
    storage: Storage,
    kernel: Kernel,
    request: BlockSetRequest,
    index: CandidateIndex,
    blockEnds: number[],
  ) {
    const {
      traits: { isTyped, columns },
      coarse,
    } = request.sorted;
    const table = new HashTable(kernel, KEY_SLOT_BYTES + (isTyped ? typedBytesFor(columns.length) : 0));
    super(table, { typedAt: isTyped ? KEY_SLOT_BYTES : 0, longestBytes: 0, hasOtherSpellings: false, columns });
    this.#storage = storage;
    this.#request = request;
    this.#index = index;
    this.#blockEnds = blockEnds;
    this.#coarse = coarse.map((ranges) => (ranges ? new Set(ranges.map(String)) : undefined));
    this.#fields = new SearchFields(this, keyColumnsFor(kernel, request.matching, columns.length));
    this.#entries = new Region(kernel);
  }

  /** A batch that does not end where it did in the first scan has rows of two blocks, and then gets the keys of both. */
  override advance(rowsRead: number): Promise<void> | undefined {
    const first = this.#moveTo(Math.min(rowsRead, this.#rowsRead + 1));
    const last = this.#moveTo(rowsRead);
    this.#rowsRead = rowsRead;
    return last >= this.#loadedEnd && last < this.#blockEnds.length ? this.#load(first, last + 1) : undefined;
  }

  override holdsNumber(column: number, range: NumberRange): boolean {
    return this.#coarse[column]?.has(String(range)) ?? true;
  }

  #moveTo(row: number): number {
    while (this.#block < this.#blockEnds.length - 1 && this.#blockEnds[this.#block] < row) this.#block++;
    return this.#block;
  }

  async #load(start: number, leastEnd: number): Promise<void> {
    const index = this.#index;
    const bytesTo = (end: number): number => keySetBytes(index.count(start, end), bytesIn(index.slices(start, end)));
    let end = leastEnd;
    while (end < this.#blockEnds.length && bytesTo(end + 1) <= this.#request.loadBytes) end++;
    const slices = index.slices(start, end);
    const address = this.#entries.reserve(bytesIn(slices));
    await this.#read(slices);
    this.table.kernel.keepingSelection(() => this.#refill(address, address + bytesIn(slices), index.count(start, end)));
    this.#loadedEnd = end;
    this.generation++;
  }

  /** It throws only once every read has ended, since a late one would write into a kernel that another task has by then. */
  async #read(slices: Segment[]): Promise<void> {
    let room = this.#entries.head(bytesIn(slices));
    const failures: unknown[] = [];
    const read = async ({ file, range: [start, end] }: Segment): Promise<void> => {
      const target = room.subarray(0, end - start);
      room = room.subarray(end - start);
      if (failures.length > 0) return;
      const filled = await readInto(this.#storage, file, start, target).catch((error) => void failures.push(error));
      if (filled && filled.length < target.length) failures.push(shorterThanRecorded());
    };
    await pMap(slices, read, { concurrency: REQUESTS_AT_ONCE });
    if (failures.length > 0) throw failures[0];
  }

  /** Replaces the set's keys with the `count` candidates whose entries lie from `start` to `end`. */
  #refill(start: number, end: number, count: number): void {
    const { table, traits } = this;
    const { call } = table.kernel;
    const typedBytes = typedBytesFor(traits.columns.length);
    table.clear();
    // The kernel's memory is not reused, so the table must reach its size in few steps.
    if (!table.hasRoomFor(count)) table.resize(slotsFor(Math.ceil(1.25 * count)));
    table.reserveHeap(end - start);
    for (let entry = start; entry < end; ) {
      const selected = call.selectCandidates(entry, end, typedBytes);
      call.insertKeys(SELECTION, selected, table.address);
      if (traits.typedAt > 0) call.noteTypedCandidates(entry, selected, typedBytes, traits.typedAt);
      const next = call.nextCandidate.value >>> 0;
      traits.longestBytes = Math.max(traits.longestBytes, next - entry);
      entry = next;
    }
    this.finish(this.#fields, this.#request.sorted.traits.needsIndex);
  }
}
