/*
 * Ids, hours and quantities are mostly integers that lie close together. Such a column is as good as a dictionary whose
 * codes are their low bits.
 */
import type { Kernel } from '../kernel/kernel.ts';
import { ROW_CAPACITY, VALUE_BYTES } from '../kernel/memory-map.ts';
import type { Batch } from './batch.ts';
import type { Column, Dictionary } from './column.ts';
import type { CodedRows } from './item-results.ts';

export class IntegerCodes {
  readonly #mostCodes: number;
  /** The address of the least and the greatest integer so far. */
  readonly #range: number;
  readonly #values: number;
  readonly #codes: number;
  /** Its last code is for null. It is undefined once the column has proved to be of another kind. */
  #dictionary: Dictionary | undefined = { size: 2 };

  /** `mostCodes` is a power of two. */
  constructor(kernel: Kernel, mostCodes: number) {
    this.#mostCodes = mostCodes;
    this.#range = kernel.store(new Uint8Array(BigInt64Array.of(2n ** 63n - 1n, -(2n ** 63n)).buffer));
    this.#values = kernel.allocate(VALUE_BYTES * ROW_CAPACITY);
    this.#codes = kernel.allocate(4 * ROW_CAPACITY);
  }

  /** Undefined unless the column holds such integers. The dictionary is a new one whenever their range outgrows it. */
  code(batch: Batch, column: Column): CodedRows | undefined {
    if (!this.#dictionary || column.readValues?.('number', this.#values) === undefined) return undefined;
    const { call, view } = batch.kernel;
    while (this.#dictionary) {
      const dictionary: Dictionary = this.#dictionary;
      if (call.codeIntegers(batch.count, this.#values, this.#range, dictionary.size - 1, this.#codes))
        return { dictionary, codes: () => this.#codes };
      const span = Number(view.getBigInt64(this.#range + 8, true) - view.getBigInt64(this.#range, true));
      const mayFit = span >= dictionary.size - 1 && span < this.#mostCodes;
      this.#dictionary = mayFit ? { size: 2 ** (32 - Math.clz32(span)) + 1 } : undefined;
    }
    return undefined;
  }
}
