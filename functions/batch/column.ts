/*
 * A batch's column is one of four kinds. Each can be asked for text, but a step that knows the kind can do with less:
 * it reads values with no text made, or works once for each item of a dictionary.
 *
 * The kind may change from batch to batch, as a Parquet writer gives up a dictionary that grows too large.
 *
 * Columns are lazy. Each method works on the rows that are selected when it is called, and on no others.
 */

export type Column = TextColumn | ValuesColumn | DictionaryColumn | ConstantColumn;

interface Readable {
  /**
   * The address of a cell vector that is valid for this batch. Each cell is strict text, though only one that holds a
   * quote needs quotes, and the byte at an empty cell is no quote.
   */
  cells(): number;
  /**
   * Fills the value vector at `to` with no text made, and returns how many values are missing or long. Undefined if the column
   * holds no values of this type, so that its cells must be parsed.
   */
  readValues?(type: 'number' | 'date', to: number): number | undefined;
  /**
   * For doubles: fills the verdict vector at `to` by how each lies from `bound`, with no digits made. `verdicts` has those
   * for below, equal and above, a byte each.
   */
  compareDoubles?(bound: number, verdicts: number, to: number): void;
  /**
   * For stored strings: marks those that are null or have no bytes, with no cells made. Returns false if another may be
   * only white space.
   */
  markEmptyStrings?(): boolean;
  /** Marks the rows that are null or absent, which an empty text is not. A format that has no nulls leaves it out. */
  markNulls?(): void;
  /** What the file says that the column holds, whatever the kind. Delimited text, logs, lists and structs leave it out. */
  readonly storedAs?: StoredType | undefined;
  /** For `binary`, `uuid` and `string`: the address of a new cell vector of the bytes as they are stored, with no quotes or escapes. */
  storedBytes?(): number;
  /** What keys are made from in its place, if only some of its cells are typed. */
  readonly asKey?: Column;
}

/**
 * A `date` is a day or an instant, and `binary` is bytes that the file does not call text. Decimals count as `exact`. In
 * `json`, a cell with no quotes is a number or a word of the format's own.
 */
export type StoredType =
  | 'json'
  | 'string'
  | 'binary'
  | 'boolean'
  | 'exact'
  | 'float16'
  | 'float32'
  | 'float64'
  | 'date'
  | 'time of day'
  | 'uuid'
  | 'interval';

/** Cells of delimited text, logs and JSON, and Parquet's strings where they have no dictionary. */
export interface TextColumn extends Readable {
  kind: 'text';
}

/** Numbers or instants that a format stores as such, or that an expression has computed. */
export interface ValuesColumn extends Readable {
  kind: 'values';
  type: 'number' | 'date';
  readValues(type: 'number' | 'date', to: number): number | undefined;
}

/** Rows with the same code hold the same item. An item is read through any row that holds it. */
export interface DictionaryColumn extends Readable {
  kind: 'dictionary';
  /** Set if the items are numbers or instants, which `readValues` gives. */
  type?: 'number' | 'date' | undefined;
  /** Stays the same object from batch to batch for as long as each code stands for the same item. */
  dictionary: Dictionary;
  /** The address of a code for each row, in four bytes. Null has a code like any other item. */
  codes(): number;
}

export interface Dictionary {
  /** Every code is below this. */
  readonly size: number;
}

/** Every row of the file holds the same item, such as a folder's value or a literal. */
export interface ConstantColumn extends Readable {
  kind: 'constant';
}
