/*
 * Ids are mostly integers that lie close together. Such a column is as good as a dictionary whose codes are their low bits,
 * so that each id is searched for once.
 */
import type { Batch } from '../../batch/batch.ts';
import type { Column, Dictionary } from '../../batch/column.ts';
import { ItemResults } from '../../batch/item-results.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { ROW_CAPACITY, VALUE_BYTES } from '../../kernel/memory-map.ts';

/** Each code takes five bytes. */
const CODE_BITS = { least: 16, most: 22 };

export class IntegerItems {
  readonly #keys: number;
  readonly #dictionary: Dictionary;
  readonly #results: ItemResults;
  /** The address of the least and the greatest integer so far. */
  readonly #range: number;
  readonly #values: number;
  readonly #codes: number;
  #rows = 0;
  #areClose = true;

  /** `keys` is about how many the lookup has. */
  constructor(kernel: Kernel, keys: number) {
    const bits = Math.min(Math.max(Math.ceil(Math.log2(2 * keys)), CODE_BITS.least), CODE_BITS.most);
    this.#keys = keys;
    this.#dictionary = { size: 2 ** bits + 1 };
    this.#results = new ItemResults(kernel, 4);
    this.#range = kernel.store(new Uint8Array(BigInt64Array.of(2n ** 63n - 1n, -(2n ** 63n)).buffer));
    this.#values = kernel.allocate(VALUE_BYTES * ROW_CAPACITY);
    this.#codes = kernel.allocate(4 * ROW_CAPACITY);
  }

  /** As `ItemResults.fill`. Returns false, with nothing done, unless the column holds such integers. */
  fill(batch: Batch, column: Column, outcomes: number, search: () => void): boolean {
    if (!this.#areClose || column.kind !== 'values' || column.storedAs !== 'exact') return false;
    // With fewer rows than keys, it may be that no id comes twice.
    this.#rows += batch.count;
    if (this.#rows <= this.#keys) return false;
    const [dictionary, codes] = [this.#dictionary, this.#codes];
    this.#areClose =
      column.readValues('number', this.#values) !== undefined &&
      batch.kernel.call.codeIntegers(batch.count, this.#values, this.#range, dictionary.size - 1, codes) !== 0;
    if (this.#areClose) this.#results.fill(batch, { dictionary, codes: () => codes }, outcomes, search);
    return this.#areClose;
  }
}
