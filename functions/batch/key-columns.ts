/* Makes keys of cells: for matching, for groups and for tests. A typed cell's key is its value's shortest plain spelling. */
import type { Kernel } from '../kernel/kernel.ts';
import {
  FLAG_BINARY,
  FLAG_BY_VALUE,
  FLAG_RESPELL,
  FLAG_TYPED,
  FLAG_TYPED_UNLESS_QUOTED,
  FLAG_VERBATIM,
} from '../kernel/key-layout.ts';
import { CELL_BYTES, FLAG_LOWER_CASE } from '../kernel/memory-map.ts';
import { Region } from '../kernel/region.ts';
import type { Batch } from './batch.ts';
import type { Column, StoredType } from './column.ts';
import { type Part, Recipe, textKeyPart } from './recipe.ts';
import { CellVector, keyBytesFor } from './vectors.ts';

/** How cells that are not typed compare. */
export type Comparison = 'text' | 'exact' | 'value';

const STORED_FLAGS: Record<StoredType, number> = {
  string: 0,
  boolean: 0,
  interval: 0,
  binary: FLAG_VERBATIM | FLAG_BINARY,
  json: FLAG_TYPED_UNLESS_QUOTED,
  exact: FLAG_TYPED,
  float16: FLAG_TYPED,
  float32: FLAG_TYPED,
  float64: FLAG_TYPED,
  date: FLAG_TYPED,
  'time of day': FLAG_TYPED,
  uuid: FLAG_TYPED,
};
const TYPED = FLAG_TYPED | FLAG_TYPED_UNLESS_QUOTED;
/** At most, each of sixteen bytes as \xNN, between quotes. */
const UUID_CELL_BYTES = 66;

/** One column of a key. */
export class KeyCells {
  /** As they are spelled. */
  readonly cells: CellVector;
  storedAs: StoredType | undefined;
  readonly #kernel: Kernel;
  readonly #comparison: Comparison;
  readonly #ignoreCase: boolean;
  /** The address of two words: the flags of the key's part, and of the spelling's. */
  readonly #flagWords: number;
  readonly #uuids: Region;
  #uuidBytes = 0;
  #flags = 0;
  #source: Column | undefined;

  constructor(kernel: Kernel, comparison: Comparison = 'text', ignoreCase = false) {
    this.#ignoreCase = ignoreCase;
    this.cells = new CellVector(kernel);
    this.#kernel = kernel;
    this.#comparison = comparison;
    this.#flagWords = kernel.store(new Uint8Array(8));
    this.#uuids = new Region(kernel);
  }

  /** Whether the key of any located cell differs from its spelling, letter case aside. */
  get isRespelled(): boolean {
    return (this.#flags & FLAG_RESPELL) !== 0;
  }

  /** Whether any cell may be typed. */
  get isTyped(): boolean {
    return (this.#flags & TYPED) !== 0;
  }

  get isBinary(): boolean {
    return (this.#flags & FLAG_BINARY) !== 0;
  }

  keyPart(): Part {
    return { ...textKeyPart(this.cells, this.#ignoreCase), columnFlags: this.#flagWords };
  }

  /** What a result shows for the key. */
  spellingPart(): Part {
    return { ...textKeyPart(this.cells), columnFlags: this.#flagWords + 4 };
  }

  locate(batch: Batch, column: number | Column): void {
    const source =
      typeof column !== 'number' ? column : column < batch.indexedColumns ? undefined : batch.column(column);
    this.#source = source?.asKey ?? source;
    this.cells.locate(batch, this.#source ?? column);
    this.storedAs = this.#source?.storedAs;
    const stored = this.storedAs ? STORED_FLAGS[this.storedAs] : 0;
    if (this.#comparison === 'exact') this.#setFlags(batch, FLAG_VERBATIM);
    else if (this.#comparison === 'text') this.#setFlags(batch, stored);
    else if (this.storedAs !== 'binary') this.#setFlags(batch, FLAG_BY_VALUE);
    else {
      this.#spellBytesAsUuids(batch);
      this.#setFlags(batch, stored | FLAG_BY_VALUE);
    }
  }

  /** In place of `locate`, where the keys are made from a column's integers and its cells are never asked for. */
  takeIntegers(): void {
    this.storedAs = 'exact';
    this.#storeFlags(this.#comparison === 'exact' ? FLAG_VERBATIM : FLAG_TYPED);
  }

  /** Turns the located cells that hold a UUID from bytes into text, or from text into bytes. False if there are none. */
  convertUuids(batch: Batch): boolean {
    const { call, scratch } = this.#kernel;
    const wasBinary = this.isBinary;
    const converted = wasBinary
      ? this.#spellBytesAsUuids(batch)
      : call.spellUuidsAsBytes(
          batch.count,
          this.cells.address,
          scratch.reserve(keyBytesFor(batch)),
          this.#roomForUuids(batch),
        );
    this.#setFlags(batch, wasBinary ? FLAG_VERBATIM : STORED_FLAGS.binary);
    return converted > 0;
  }

  isConverted(row: number): boolean {
    const offset = this.#kernel.words[(this.cells.address + row * CELL_BYTES) / 4] - this.#uuids.address;
    return this.#uuids.address > 0 && offset >= 0 && offset < this.#uuidBytes;
  }

  markEmpty(batch: Batch): void {
    const { call, scratch } = this.#kernel;
    call.markEmptyKeys(batch.count, this.cells.address, this.#flags, scratch.reserve(keyBytesFor(batch)));
  }

  #spellBytesAsUuids(batch: Batch): number {
    const stored = batch.count > 0 && this.#source?.storedBytes?.();
    if (!stored) return 0;
    return this.#kernel.call.spellBytesAsUuids(batch.count, stored, this.cells.address, this.#roomForUuids(batch));
  }

  #roomForUuids({ count }: Batch): number {
    this.#uuidBytes = UUID_CELL_BYTES * count;
    return this.#uuids.reserve(this.#uuidBytes);
  }

  /** Most typed cells are in their shortest spelling already, and then their keys are made as quickly as any. */
  #setFlags(batch: Batch, flags: number): void {
    const { call, scratch } = this.#kernel;
    const mayRespell = (flags & (TYPED | FLAG_BY_VALUE)) !== 0 && this.storedAs !== 'uuid';
    // In lower case, a time has lost the capitals of its shortest spelling.
    const asKey = flags | (this.#ignoreCase ? FLAG_LOWER_CASE : 0);
    const respells =
      mayRespell &&
      call.needsRespelling(batch.count, this.cells.address, asKey, scratch.reserve(3 * keyBytesFor(batch)));
    this.#storeFlags(flags | (respells ? FLAG_RESPELL : 0));
  }

  #storeFlags(flags: number): void {
    this.#flags = flags;
    this.#kernel.words[this.#flagWords / 4] = this.#flags;
    this.#kernel.words[this.#flagWords / 4 + 1] = flags & FLAG_VERBATIM;
  }
}

/** The columns that together make a row's key, or its group. */
export class KeyColumns {
  readonly columns: KeyCells[];
  readonly parts: Part[];
  readonly spellingParts: Part[];
  readonly recipe: Recipe;
  readonly #rowKeys: RowKeys;

  constructor(kernel: Kernel, count: number, ignoreCase = false, comparison: Comparison = 'text') {
    this.columns = Array.from({ length: count }, () => new KeyCells(kernel, comparison, ignoreCase));
    this.parts = this.columns.map((column) => column.keyPart());
    this.spellingParts = this.columns.map((column) => column.spellingPart());
    this.recipe = new Recipe(kernel, this.parts);
    this.#rowKeys = new RowKeys(this.recipe);
  }

  get cells(): CellVector[] {
    return this.columns.map(({ cells }) => cells);
  }

  get isRespelled(): boolean {
    return this.columns.some((column) => column.isRespelled);
  }

  locate(batch: Batch, columns: (number | Column)[]): void {
    for (let index = 0; index < columns.length; index++) this.columns[index].locate(batch, columns[index]);
  }

  /** Readies the located keys for a hash table, and returns the size of those too long for a slot. */
  write(batch: Batch): number {
    return this.#rowKeys.write(batch);
  }
}

/** Turns each selected row's key into the form that tables look up. */
export class RowKeys {
  readonly #recipe: Recipe;

  constructor(recipe: Recipe) {
    this.#recipe = recipe;
  }

  /** Returns the total size of the keys that are too long for a slot. */
  write(batch: Batch): number {
    const area = batch.kernel.scratch.reserve(this.#recipe.bytesFor(batch));
    return (batch.kernel.call.writeRowKeys(batch.count, this.#recipe.address, area) >>> 0) - area;
  }
}
