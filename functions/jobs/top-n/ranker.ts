import type { Batch } from '../../batch/batch.ts';
import type { Recipe } from '../../batch/recipe.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { roughNumber } from '../../kernel/keys.ts';
import { BELOW, EQUAL, MISSING_KEY } from '../../kernel/memory-map.ts';
import { Region } from '../../kernel/region.ts';
import type { TaskOutput } from '../../sort/segments.ts';
import { type KeyLimit, SortBuffer } from '../../sort/sort-buffer.ts';
import { Cutoff, type CutoffRule, keepsEverything } from './cutoff.ts';

/** Fewer new entries than this are not worth a sort. */
const LEAST_TO_CUT = 64;
/** Far more than the rounding in a float made from 19 digits and a power of ten. */
const RELATIVE_SLACK = 1e-14;

/**
 * Keeps the best entries so far. Whenever their number has doubled, it sorts them and cuts them back to n. The n-th key
 * is then a limit, and later rows that cannot beat it are never written. If the best n fill the buffer, they go out as a
 * segment.
 */
export class Ranker {
  readonly buffer: SortBuffer;
  limit: KeyLimit | undefined;
  /** The limit as floats, with room for rounding, to turn most rows away before their keys are made. */
  low = Number.NEGATIVE_INFINITY;
  high = Number.POSITIVE_INFINITY;
  readonly #kernel: Kernel;
  readonly #rule: CutoffRule;
  readonly #numberOrder: 'desc' | 'asc' | undefined;
  readonly #limitRegion: Region;
  readonly #keyRegion: Region;
  #countAfterCut = 0;

  /** `numberOrder` is set if the first value ranked by is a number or a date. */
  constructor(kernel: Kernel, output: TaskOutput, rule: CutoffRule, numberOrder: 'desc' | 'asc' | undefined) {
    this.#kernel = kernel;
    this.#rule = rule;
    this.#numberOrder = numberOrder;
    this.#limitRegion = new Region(kernel);
    this.#keyRegion = new Region(kernel);
    this.buffer = new SortBuffer(kernel, output, rule.distinct);
  }

  /** Narrows the batch to the rows whose key, which `keys` writes, is within the limit. */
  keepWithinLimit(batch: Batch, keys: Recipe): void {
    if (!this.limit) return;
    const { address, length, keepEqual } = this.limit;
    const area = this.#keyRegion.reserve(keys.bytesFor(batch));
    this.#kernel.call.markCompared(batch.count, keys.address, area, address, length, keepEqual ? BELOW | EQUAL : BELOW);
    batch.keepMarked(true);
  }

  /** Call after adding entries. It cuts them back if that is due, and writes them out if they still fill half the buffer. */
  async settle(): Promise<void> {
    const { buffer } = this;
    if (buffer.fill < 1 && buffer.count < Math.max(2 * this.#countAfterCut, this.#rule.n, LEAST_TO_CUT)) return;
    this.#cut();
    if (buffer.fill > 0.5) await buffer.writeSegment();
    this.#countAfterCut = buffer.count;
  }

  async finish(): Promise<void> {
    this.#cut();
    await this.buffer.writeSegment();
  }

  #cut(): void {
    const cutoff = new Cutoff(this.#rule);
    this.buffer.sort(keepsEverything(this.#rule) ? undefined : cutoff);
    const key = cutoff.nthKey;
    if (!key) return;
    const address = this.#limitRegion.store(key);
    this.limit = { address, length: key.length, keepEqual: this.#rule.keepsTies || this.#rule.distinct };
    if (!this.#numberOrder || key[0] === MISSING_KEY) return;
    const nth = roughNumber(key, 0, this.#numberOrder === 'desc');
    const slack = Number.isFinite(nth) ? Math.abs(nth) * RELATIVE_SLACK + 2 * Number.MIN_VALUE : 0;
    if (this.#numberOrder === 'desc') this.low = nth - slack;
    else this.high = nth + slack;
  }
}

/*
 * Early in a scan many rows rank, only to be pushed out later. So each batch is first narrowed to the rows that come near
 * the n best values so far, its own included, and only their keys are made.
 */

/** With a larger n, nearly every row group holds a winner and must be fetched anyway. */
const MAX_N = 1000;

/** Whether the n best values alone settle which rows can rank, and those are few. */
export function hasFewWinners({ n, perColumns, distinct }: CutoffRule): boolean {
  return n <= MAX_N && perColumns === 0 && !distinct;
}

export class Shortlist {
  /** No row with a lesser value can rank. In an ascending order, values count as their opposites. */
  least = Number.NEGATIVE_INFINITY;
  readonly #kernel: Kernel;
  readonly #n: number;
  readonly #sign: number;
  /** The address of the n best values so far. */
  readonly #heap: number;

  constructor(kernel: Kernel, n: number, order: 'desc' | 'asc') {
    this.#kernel = kernel;
    this.#n = n;
    this.#sign = order === 'desc' ? 1 : -1;
    this.#heap = kernel.store(new Uint8Array(new Float64Array(n).fill(Number.NEGATIVE_INFINITY).buffer));
  }

  /** `values` is the address of the batch's values. */
  narrow(batch: Batch, values: number): void {
    // A value that entered the heap twice would push out one that ranks.
    if (batch.isRepeat) return;
    const { call } = this.#kernel;
    batch.count = call.keepNearBest(batch.count, values, this.#sign, this.#heap, this.#n, RELATIVE_SLACK);
    this.least = call.leastNearBest.value;
  }
}
