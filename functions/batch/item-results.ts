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
    const { call } = this.#kernel;
    const { dictionary } = column;
    if (dictionary !== this.#dictionary) this.#startOn(dictionary);
    const codes = column.codes();
    const known = this.#known.address;
    const results = this.#results.address;
    const spread = (): number =>
      call.spreadItemResults(batch.count, codes, known, results, this.#resultBytes, vector, this.#newRows);
    const newItems = spread();
    if (newItems === 0) return;
    batch.branch(() => {
      batch.selectListed(this.#newRows, newItems);
      work();
      call.storeItemResults(batch.count, codes, vector, this.#resultBytes, results);
    });
    spread();
  }

  forget(): void {
    this.#dictionary = undefined;
  }

  #startOn(dictionary: Dictionary): void {
    this.#dictionary = dictionary;
    const bytes = dictionary.size * this.#resultBytes;
    const results = this.#results.reserve(bytes);
    const known = this.#known.reserve(dictionary.size);
    this.#kernel.fill(0, known, known + dictionary.size);
    this.#kernel.fill(NO_RESULT, results, results + bytes);
  }
}
