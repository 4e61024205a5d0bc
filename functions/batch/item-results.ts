import { fillBytes } from '../bulk-bytes.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { NO_RESULT, ROW_CAPACITY } from '../kernel/memory-map.ts';
import { Region } from '../kernel/region.ts';
import type { Batch } from './batch.ts';
import type { Dictionary, DictionaryColumn } from './column.ts';

export type CodedRows = Pick<DictionaryColumn, 'dictionary' | 'codes'>;

/** Remembers what some step made of each item of a dictionary, so that it works once for an item and not for each row. */
export class ItemResults {
  readonly #kernel: Kernel;
  readonly #resultBytes: number;
  /** A byte for each code, set once its item has a result. */
  readonly #known: Region;
  readonly #results: Region;
  readonly #newRows: number;
  #dictionary: Dictionary | undefined;

  constructor(kernel: Kernel, resultBytes: 1 | 4 | 8 | 16) {
    this.#kernel = kernel;
    this.#resultBytes = resultBytes;
    this.#known = new Region(kernel);
    this.#results = new Region(kernel);
    this.#newRows = kernel.allocate(4 * ROW_CAPACITY);
  }

  /**
   * Gives each selected row its item's result in `vector`. `work` must fill `vector` for the rows that are selected when
   * it is called: one for each item that is new. A result must stay valid past the batch, or else `forget` be called.
   */
  fill(batch: Batch, column: CodedRows, vector: number, work: () => void): void {
    const codes = this.#codesOf(column);
    if (this.#workOnNewItems(batch, codes, vector, work)) this.#spread(batch, codes, vector);
  }

  /** The same for work that has no result, but need be done only once for an item. `spare` stands for the vector. */
  visit(batch: Batch, column: CodedRows, spare: number, work: () => void): void {
    this.#workOnNewItems(batch, this.#codesOf(column), spare, () => {
      work();
      this.#kernel.bytes.fill(0, spare, spare + this.#resultBytes * (batch.lastRow + 1));
    });
  }

  forget(): void {
    this.#dictionary = undefined;
  }

  #codesOf(column: CodedRows): number {
    if (column.dictionary !== this.#dictionary) this.#startOn(column.dictionary);
    return column.codes();
  }

  /** Returns whether there were any. */
  #workOnNewItems(batch: Batch, codes: number, vector: number, work: () => void): boolean {
    const newItems = this.#spread(batch, codes, vector);
    if (newItems === 0) return false;
    batch.branch(() => {
      batch.selectListed(this.#newRows, newItems);
      work();
      this.#kernel.call.storeItemResults(batch.count, codes, vector, this.#resultBytes, this.#results.address);
    });
    return true;
  }

  #spread({ count }: Batch, codes: number, vector: number): number {
    const items = [(this.#dictionary as Dictionary).size, this.#known.address, this.#results.address] as const;
    return this.#kernel.call.spreadItemResults(count, codes, ...items, this.#resultBytes, vector, this.#newRows);
  }

  #startOn(dictionary: Dictionary): void {
    this.#dictionary = dictionary;
    const bytes = dictionary.size * this.#resultBytes;
    const results = this.#results.reserve(bytes);
    const known = this.#known.reserve(dictionary.size);
    fillBytes(this.#kernel.bytes, 0, known, known + dictionary.size);
    fillBytes(this.#kernel.bytes, NO_RESULT, results, results + bytes);
  }
}
