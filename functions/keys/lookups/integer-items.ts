/* Has each id searched for only once, where ids are stored integers that lie close together. */
import type { Batch } from '../../batch/batch.ts';
import type { Column } from '../../batch/column.ts';
import { IntegerCodes } from '../../batch/integer-codes.ts';
import { ItemResults } from '../../batch/item-results.ts';
import type { Kernel } from '../../kernel/kernel.ts';

/** Each code takes five bytes. */
const CODE_BITS = { least: 16, most: 22 };

export class IntegerItems {
  readonly #keys: number;
  readonly #codes: IntegerCodes;
  readonly #results: ItemResults;
  #rows = 0;

  /** `keys` is about how many the lookup has. */
  constructor(kernel: Kernel, keys: number) {
    const bits = Math.min(Math.max(Math.ceil(Math.log2(2 * keys)), CODE_BITS.least), CODE_BITS.most);
    this.#keys = keys;
    this.#codes = new IntegerCodes(kernel, 2 ** bits);
    this.#results = new ItemResults(kernel, 4);
  }

  /** As `ItemResults.fill`. Returns false, with nothing done, unless the column holds such integers. */
  fill(batch: Batch, column: Column, outcomes: number, search: () => void): boolean {
    if (column.kind !== 'values' || column.storedAs !== 'exact') return false;
    // With fewer rows than keys, it may be that no id comes twice.
    this.#rows += batch.count;
    const coded = this.#rows > this.#keys ? this.#codes.code(batch, column) : undefined;
    if (coded) this.#results.fill(batch, coded, outcomes, search);
    return coded !== undefined;
  }
}
