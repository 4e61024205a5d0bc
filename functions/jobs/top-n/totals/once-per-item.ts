/* Gives rows that are alike in some columns one code, so that work on those columns is done once for each code. */

import type { Batch } from '../../../batch/batch.ts';
import type { Column, Dictionary } from '../../../batch/column.ts';
import { IntegerCodes } from '../../../batch/integer-codes.ts';
import { type CodedRows, ItemResults } from '../../../batch/item-results.ts';
import { fillBytes } from '../../../bulk-bytes.ts';
import { ROW_CAPACITY, VALUE_BYTES } from '../../../kernel/memory-map.ts';
import { WORD_BYTES } from '../../../kernel/totals-layout.ts';
import { type Groups, ID_BYTES, KeyTable } from './groups.ts';

/** A joint dictionary starts afresh whenever a part does, so with more items few would be met twice. */
const MOST_JOINT_ITEMS = 2 * ROW_CAPACITY;
/** More would be no quicker than a hash table, as they would leave the processor's cache. */
const MOST_INTEGERS = 2 ** 20;
/** They take about 32 bytes each. */
const MOST_MET_VALUES = 6 * ROW_CAPACITY;

export function columnOf(batch: Batch, column: number): Column | undefined {
  return column < batch.indexedColumns ? undefined : batch.column(column);
}

/** Undefined unless a cell's value settles its text. A float's does not tell 0 from -0, nor null from NaN. */
export function exactTypeOf(column: Column | undefined): 'number' | 'date' | undefined {
  return column && 'type' in column && !column.storedAs?.startsWith('float') ? column.type : undefined;
}

function mayHaveCodes(column: Column | undefined): column is Column {
  return column?.kind === 'dictionary' || exactTypeOf(column) === 'number';
}

export class OncePerItem {
  readonly #groups: Groups;
  readonly #results: ItemResults;
  readonly #codes: number;
  /** The dictionary whose items are every combination of those of its parts. */
  #joint: (Dictionary & { parts: Dictionary[] }) | undefined;
  /** The dictionary of the values that have been met in a column which has none. */
  #met: (Dictionary & { values: number; table: KeyTable }) | undefined;
  /** By column. They are given up for good when they first fail, as each try reads the column. */
  readonly #integers: IntegerCodes[] = [];
  #triesIntegers = true;

  constructor(groups: Groups, resultBytes: 4 | 8) {
    this.#groups = groups;
    this.#results = new ItemResults(groups.kernel, resultBytes);
    this.#codes = groups.kernel.allocate(ID_BYTES * ROW_CAPACITY);
  }

  /**
   * Fills `vector` by `work`, whose outcome for a row depends only on these columns. With `printsValues`, the work is so
   * dear that equal numbers or times are worth finding first.
   */
  fill(batch: Batch, places: number[], vector: number, printsValues: boolean, work: () => void): void {
    const columns = places.map((place) => columnOf(batch, place)).filter((column) => column?.kind !== 'constant');
    const [first] = columns;
    let items = this.#join(batch, columns);
    if (!items && printsValues && first && first.kind !== 'dictionary' && columns.length === 1)
      items = this.#codeValues(batch, first);
    if (items) this.#results.fill(batch, items, vector, work);
    else work();
  }

  forget(): void {
    this.#results.forget();
  }

  #join(batch: Batch, sources: (Column | undefined)[]): CodedRows | undefined {
    if (!sources.every(mayHaveCodes)) return undefined;
    const given: CodedRows[] = [];
    for (const [place, column] of sources.entries()) {
      const coded = column.kind === 'dictionary' ? column : this.#codeIntegers(batch, column, place, sources.length);
      if (!coded) return undefined;
      given.push(coded);
    }
    // A column that is computed from another has that one's dictionary and codes.
    const columns = given.filter(
      (column, place) => given.findIndex((other) => other.dictionary === column.dictionary) === place,
    );
    if (columns.length === 1) return columns[0];
    const parts = columns.map(({ dictionary }) => dictionary);
    const size = parts.reduce((product, part) => product * part.size, 1);
    if (size > MOST_JOINT_ITEMS) {
      this.#triesIntegers = false;
      return undefined;
    }
    const isKnown =
      this.#joint?.parts.length === parts.length && this.#joint.parts.every((part, place) => part === parts[place]);
    if (!isKnown) this.#joint = { size, parts };
    fillBytes(batch.kernel.bytes, 0, this.#codes, this.#codes + ID_BYTES * (batch.lastRow + 1));
    for (const column of columns)
      batch.kernel.call.joinCodes(batch.count, column.codes(), column.dictionary.size, this.#codes);
    return { dictionary: this.#joint as Dictionary, codes: () => this.#codes };
  }

  #codeIntegers(batch: Batch, column: Column, place: number, columns: number): CodedRows | undefined {
    if (!this.#triesIntegers) return undefined;
    this.#integers[place] ??= new IntegerCodes(batch.kernel, columns === 1 ? MOST_INTEGERS : MOST_JOINT_ITEMS);
    const coded = this.#integers[place].code(batch, column);
    this.#triesIntegers = coded !== undefined;
    return coded;
  }

  #codeValues(batch: Batch, column: Column): CodedRows | undefined {
    const { kernel } = batch;
    const type = exactTypeOf(column);
    if (!type) return undefined;
    this.#met ??= {
      size: MOST_MET_VALUES,
      values: kernel.allocate(VALUE_BYTES * ROW_CAPACITY),
      table: new KeyTable(kernel, 0, VALUE_BYTES / WORD_BYTES),
    };
    const { values, table } = this.#met;
    if (column.readValues?.(type, values) === undefined || !kernel.call.valuesAsKeys(batch.count, values))
      return undefined;
    if (table.count + batch.count > MOST_MET_VALUES) {
      table.clear();
      this.forget();
    }
    this.#groups.numberKeys(batch, table, values, 0, this.#codes);
    return { dictionary: this.#met, codes: () => this.#codes };
  }
}
