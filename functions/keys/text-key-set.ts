/* The key set of every `match` but "ip". `kernel/assembly/keys/key-search.ts` says how it is searched. */

import { HashTable, slotsFor } from '../batch/hash-table.ts';
import { KeyColumns } from '../batch/key-columns.ts';
import { fillBytes } from '../bulk-bytes.ts';
import { Area } from '../kernel/area.ts';
import type { Kernel } from '../kernel/kernel.ts';
import {
  SEARCH_BYTES,
  SEARCH_HAS_CODES,
  SEARCH_INDEX,
  SEARCH_INDEX_CAPACITY,
  SEARCH_OUTCOMES,
  SEARCH_RECIPE,
  SEARCH_TABLE,
  SEARCH_TYPED_AT,
  SEARCH_WORK,
  SEARCH_WORK_BYTES,
} from '../kernel/key-layout.ts';
import { Region } from '../kernel/region.ts';
import type { Matching } from '../schema/matching.ts';
import { holdsAny, type NumberRange, wholeNumber } from './coarse-floats.ts';

/** What a search must know of the keys as a whole. It is stored in plans. */
export interface KeyTraits {
  /** Where in a slot the bits lie that say which of its columns are typed. 0 if no key is typed. */
  typedAt: number;
  /** Set for a lookup, whose slots have a code after the key. */
  hasCodes?: boolean;
  /** No key has more. */
  longestBytes: number;
  /** Whether any key is a value in other than its shortest spelling. */
  hasOtherSpellings: boolean;
  columns: KeyColumnTraits[];
}

export interface KeyColumnTraits {
  hasBinary: boolean;
  hasText: boolean;
  /** What its coarse floats stand for. */
  coarse: NumberRange[];
}

export interface TextSetLayout {
  capacity: number;
  slotBytes: number;
  heapBytes: number;
  indexCapacity: number;
  traits: KeyTraits;
}

const INDEX_ENTRY_BYTES = 4;

export function keyColumnsFor(kernel: Kernel, { match, ignoreCase }: Matching, width: number): KeyColumns {
  return new KeyColumns(kernel, width, ignoreCase, match === 'exact' || match === 'value' ? match : 'text');
}

/** Room for a form of a key. Lower case can take half as much again, and a value's new spelling is written after the old. */
export function formBytesFor(keyBytes: number, keyWidth: number): number {
  return 4 * keyBytes + 128 * (keyWidth + 1);
}

export class TextKeySet {
  readonly table: HashTable;
  readonly traits: KeyTraits;
  index = { address: 0, capacity: 0 };
  /** It changes whenever the set takes other keys, so that what is known of its slots must be forgotten. */
  generation = 0;
  readonly #index: Region;
  readonly #wholeNumbers: Float64Array[] = [];

  constructor(table: HashTable, traits: KeyTraits) {
    this.table = table;
    this.traits = traits;
    this.#index = new Region(table.kernel);
  }

  /**
   * Present if the set has only the keys that some rows may match. Call it before each batch is searched, with how many
   * rows the task has then read, and wait for any promise that it returns.
   */
  advance?(rowsRead: number): Promise<void> | undefined;

  /** Gets each search, when the selected rows have the hashes of their loose forms. */
  noteSearch?(count: number, longKeyBytes: number): void;

  /** An empty set to load `sections` into. */
  static allocate(kernel: Kernel, layout: TextSetLayout): TextKeySet {
    const set = new TextKeySet(new HashTable(kernel, layout.slotBytes), layout.traits);
    set.table.allocateSet(layout.capacity, layout.heapBytes);
    set.allocateIndex(layout.indexCapacity);
    return set;
  }

  get layout(): TextSetLayout {
    const { capacity, slotBytes, heapBytes } = this.table;
    return { capacity, slotBytes, heapBytes, indexCapacity: this.index.capacity, traits: this.traits };
  }

  /** Returns the index's memory. */
  allocateIndex(capacity: number): Buffer {
    this.index = { address: this.#index.reserve(INDEX_ENTRY_BYTES * capacity), capacity };
    return this.#indexBytes();
  }

  /** The set's memory: what to store, or to load into. */
  sections(): Buffer[] {
    return [...this.table.sections(), this.#indexBytes()];
  }

  /** Makes the set ready to be searched. It `needsIndex` if any key is not its own loose form. */
  finish(fields: SearchFields, needsIndex: boolean): void {
    const { table } = this;
    const { call } = table.kernel;
    if (!needsIndex) table.finishSet();
    else {
      table.addEmptyFilter();
      fillBytes(this.allocateIndex(slotsFor(call.fillLooseFilter(fields.update()) >>> 0)), 0);
      this.traits.hasOtherSpellings = call.fillIndex(fields.update()) !== 0;
    }
  }

  /** Whether a key has a whole number within the range in that column. */
  holdsNumber(column: number, range: NumberRange): boolean {
    return holdsAny(this.#wholeNumbersOf(column), range);
  }

  /** Those of one column's keys, in order. They are gathered only once a coarse float is met. */
  #wholeNumbersOf(column: number): Float64Array {
    if (this.#wholeNumbers[column]) return this.#wholeNumbers[column];
    const { table } = this;
    const numbers = new Float64Array(table.capacity);
    let count = 0;
    for (let slot = table.slots.start, { end } = table.slots; slot < end; slot += table.slotBytes) {
      const value = table.isFilled(slot) ? wholeNumber(table.textsAt(slot, column + 1)[column]) : undefined;
      if (value !== undefined) numbers[count++] = value;
    }
    this.#wholeNumbers[column] = numbers.subarray(0, count).sort();
    return this.#wholeNumbers[column];
  }

  #indexBytes(): Buffer {
    return this.#index.head(INDEX_ENTRY_BYTES * this.index.capacity);
  }
}

/** What the kernel needs to search a set for the keys of some columns, or to add them to it. */
export class SearchFields {
  /** Room for a form of a key. */
  work = 0;
  readonly #set: TextKeySet;
  readonly #keys: KeyColumns;
  readonly #outcomes: number;
  readonly #work: Region;
  readonly #fields: Area;

  constructor(set: TextKeySet, keys: KeyColumns, outcomes = 0) {
    this.#set = set;
    this.#keys = keys;
    this.#outcomes = outcomes;
    this.#work = new Region(set.table.kernel);
    this.#fields = new Area(set.table.kernel, SEARCH_BYTES);
  }

  get address(): number {
    return this.#fields.address;
  }

  /** Brings the fields up to date, for rows whose keys have at most `longestBytes`. Returns their address. */
  update(longestBytes = 0): number {
    const { table, traits, index } = this.#set;
    const workBytes = formBytesFor(Math.max(longestBytes, traits.longestBytes), traits.columns.length);
    this.work = this.#work.reserve(2 * workBytes);
    const fields = this.#fields;
    fields.set(SEARCH_TABLE, table.address);
    fields.set(SEARCH_RECIPE, this.#keys.recipe.address);
    fields.set(SEARCH_OUTCOMES, this.#outcomes);
    fields.set(SEARCH_TYPED_AT, traits.typedAt);
    fields.set(SEARCH_INDEX, index.address);
    fields.set(SEARCH_INDEX_CAPACITY, index.capacity);
    fields.set(SEARCH_WORK, this.work);
    fields.set(SEARCH_WORK_BYTES, workBytes);
    fields.set(SEARCH_HAS_CODES, Number(traits.hasCodes === true));
    return this.address;
  }
}
