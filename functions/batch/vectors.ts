/* One column of a batch: where its cells are, and what numbers or dates they hold. */

import Big from 'big.js';
import type { Kernel } from '../kernel/kernel.ts';
import { isInfinite, MAX_EXPONENT } from '../kernel/keys.ts';
import {
  CELL_BYTES,
  MAX_SCALE,
  ROW_CAPACITY,
  SELECTION,
  STATE_LONG,
  STATE_MISSING,
  STATE_READ,
  STATE_UNREAD,
  VALUE_BYTES,
  VALUE_SCALE,
  VALUE_STATE,
} from '../kernel/memory-map.ts';
import { cellText } from '../kernel/strict-text.ts';
import { badValue, type Cause, inColumn } from '../values/cause.ts';
import { parseNumber } from '../values/numbers.ts';
import type { ValueStyle } from '../values/styles.ts';
import { NO_BYTE, QUOTE } from '../values/text.ts';
import { readValue } from '../values/values.ts';
import type { Batch } from './batch.ts';
import type { Column } from './column.ts';
import { OutlineTable } from './outlines.ts';

/** Room for the key of each row's cell: NFC can triple a text, and a number's key has a fixed part. */
export function keyBytesFor(batch: Batch): number {
  return 3 * batch.columnBytes + 32 * batch.count;
}

export class CellVector {
  readonly address: number;
  readonly #kernel: Kernel;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.address = kernel.allocate(ROW_CAPACITY * CELL_BYTES);
  }

  locate(batch: Batch, column: number | Column): void {
    if (typeof column === 'number' && column < batch.indexedColumns) {
      this.#kernel.call.locateCells(batch.count, column, this.address);
    } else if (batch.count > 0) {
      const source = (typeof column === 'number' ? batch.column(column) : column).cells();
      this.#kernel.call.copyCells(batch.count, source, this.address);
    }
  }

  markEmpty(batch: Batch): void {
    this.#kernel.call.markEmptyCells(batch.count, this.address, this.#kernel.scratch.reserve(keyBytesFor(batch)));
  }

  /** The selected rows whose text starts as a list or an object does. */
  bracketedRows(batch: Batch): number[] {
    const { bytes, words } = this.#kernel;
    const selected = batch.selectedRows();
    const first = this.address / 4;
    const rows: number[] = [];
    for (let place = 0; place < selected.length; place++) {
      const cell = first + 2 * selected[place];
      const start = words[cell] + Number(bytes[words[cell]] === QUOTE);
      // `[` and `{` differ in one bit.
      if ((bytes[start] | 0x20) === 0x7b && start < words[cell + 1]) rows.push(selected[place]);
    }
    return rows;
  }

  isQuoted(row: number): boolean {
    return this.#kernel.bytes[this.#kernel.words[(this.address + row * CELL_BYTES) / 4]] === QUOTE;
  }

  text(row: number): string {
    return this.#kernel.cellText(this.address, row);
  }
}

/** The selected rows' cells, outside the kernel. Strings are made only of those that are asked for. */
export class CopiedCells {
  readonly count: number;
  readonly #bytes: Buffer;
  readonly #ends: Uint32Array;

  constructor({ kernel, count }: Batch, cells: number) {
    const bytes = kernel.call.sumCellBytes(count, cells) >>> 0;
    const ends = kernel.scratch.reserve(4 * count + bytes);
    kernel.call.joinCells(count, cells, ends, ends + 4 * count);
    this.count = count;
    this.#ends = kernel.words.slice(ends / 4, ends / 4 + count);
    this.#bytes = kernel.copyOut(ends + 4 * count, ends + 4 * count + bytes);
  }

  /** `place` counts the rows that were selected. */
  text(place: number): string {
    const start = this.#ends[place - 1] ?? 0;
    const end = this.#ends[place];
    return start === end ? '' : cellText(this.#bytes, start, end);
  }
}

/** A column of one file, read as numbers or dates. */
export interface ValueColumn {
  column: number;
  /** How messages name it. */
  label: string;
  style: ValueStyle;
}

const SHORT_LITERAL = /^(-?\d+)(?:\.(\d+))?$/;
const MAX_SHORT_DIGITS = 18;
const NOT_SUMMED = badValue('is infinite and cannot be summed');

export class ValueVector {
  readonly address: number;
  readonly cells: CellVector;
  /** Why values could not be read, by row, for the last batch. */
  readonly causes = new Map<number, Cause>();
  /** The decimal mark of the first file that showed one, in its sample or later. */
  decimal: '.' | ',' | undefined;
  readonly #kernel: Kernel;
  readonly #isSummed: boolean;
  /** By style, as JSON. */
  readonly #outlines = new Map<string, OutlineTable>();
  /** Whether no value of the last batch was plain, and the kernel had a template for each. The next is likely the same. */
  #isSpelled = false;

  constructor(kernel: Kernel, isSummed = false) {
    this.#kernel = kernel;
    this.#isSummed = isSummed;
    this.cells = new CellVector(kernel);
    this.address = kernel.allocate(ROW_CAPACITY * VALUE_BYTES);
  }

  /** Returns whether any value is missing or unreadable. It need not locate `cells`. */
  read(batch: Batch, source: ValueColumn): boolean {
    const hasGaps = this.#readCells(batch, source);
    const { column, style } = source;
    const isAdded = column >= (batch.added?.firstColumn ?? Number.POSITIVE_INFINITY);
    if (isAdded) return this.#takeOverCauses(batch, source, hasGaps) || hasGaps;
    if (style.type !== 'number' || style.decimal !== ',' || !batch.vectors?.quotesStrings) return hasGaps;
    // Strings gave the column a decimal comma, which the format's own numbers never have.
    for (const row of batch.selectedRows()) {
      if (this.cells.isQuoted(row) || !this.cells.text(row).includes('.')) continue;
      if (this.#readOdd(row, { ...style, decimal: '.' }) === undefined) this.causes.delete(row);
    }
    return true;
  }

  /** Of a computed column, which may have given its values with no text made. Returns whether there are any. */
  #takeOverCauses(batch: Batch, { column, label, style }: ValueColumn, hasGaps: boolean): boolean {
    const kernel = this.#kernel;
    if (style.type === 'number') this.decimal ??= style.decimal;
    const causes = batch.added?.causesOf(column);
    const mayBeInfinite = hasGaps && this.#isSummed && kernel.call.countInfinite(batch.count, this.address) > 0;
    if (!causes?.size && !mayBeInfinite) return false;
    for (const row of batch.selectedRows()) {
      const isTooLarge =
        mayBeInfinite && this.#state(row) === STATE_LONG && isInfinite(kernel.literal(this.address, row));
      const cause = causes?.get(row) ?? (isTooLarge && inColumn(label, NOT_SUMMED));
      if (!cause) continue;
      this.causes.set(row, cause);
      kernel.bytes[this.address + row * VALUE_BYTES + VALUE_STATE] = STATE_UNREAD;
    }
    return this.causes.size > 0;
  }

  #readCells(batch: Batch, source: ValueColumn): boolean {
    if (this.causes.size > 0) this.causes.clear();
    const isIndexed = source.column < batch.indexedColumns;
    const missing = isIndexed ? undefined : batch.column(source.column).readValues?.(source.style.type, this.address);
    if (missing !== undefined) return missing > 0;
    this.cells.locate(batch, source.column);
    const { call } = this.#kernel;
    const readFrom = (place: number, { address }: OutlineTable, all = false): number =>
      call.readByOutline(place, batch.count, this.cells.address, this.address, address, Number(all));
    const hasMissing = (): boolean => call.countInState(batch.count, this.address, STATE_MISSING) > 0;
    if (this.#isSpelled && readFrom(0, this.#outlinesFor(source.style), true) === batch.count) return hasMissing();
    const unusual = this.#readUsual(batch, source.style);
    this.#isSpelled = unusual === batch.count;
    if (unusual === 0) return false;
    const outlines = this.#outlinesFor(source.style);
    for (let place = readFrom(0, outlines); place < batch.count; place = readFrom(place + 1, outlines)) {
      this.#isSpelled = false;
      outlines.learn();
      const row = this.#kernel.words[SELECTION / 4 + place];
      const cause = this.#readOdd(row, source.style);
      if (!cause && 'pointIsDecimal' in source.style) noteLateMark(batch, source.label, this.cells.text(row));
      if (cause) this.causes.set(row, inColumn(source.label, cause));
    }
    return this.causes.size > 0 || hasMissing();
  }

  isMissing(row: number): boolean {
    return this.#state(row) === STATE_MISSING;
  }

  #state(row: number): number {
    return this.#kernel.bytes[this.address + row * VALUE_BYTES + VALUE_STATE];
  }

  #outlinesFor(style: ValueStyle): OutlineTable {
    const name = JSON.stringify(style);
    const outlines = this.#outlines.get(name) ?? new OutlineTable(this.#kernel, style, !this.#isSummed);
    this.#outlines.set(name, outlines);
    this.#kernel.cellReaders.set(this.address, (row) => readValue(this.cells.text(row), style) as string);
    return outlines;
  }

  #readUsual(batch: Batch, style: ValueStyle): number {
    const { call } = this.#kernel;
    if (style.type === 'date') return call.readDates(batch.count, this.cells.address, this.address);
    this.decimal ??= style.decimal;
    const marks = style.decimal && (style.decimal === '.' ? '.,' : ',.');
    const decimal = marks?.charCodeAt(0) ?? NO_BYTE;
    const thousands = marks?.charCodeAt(1) ?? NO_BYTE;
    return call.readNumbers(batch.count, this.cells.address, this.address, decimal, thousands);
  }

  /** Returns the cause if the value is unreadable. */
  #readOdd(row: number, style: ValueStyle): Cause | undefined {
    const { bytes, view, longValues } = this.#kernel;
    const value = this.address + row * VALUE_BYTES;
    const text = this.cells.text(row);
    const literal = readValue(text, style);
    if (typeof literal === 'object') return literal;
    if (literal === undefined) {
      bytes[value + VALUE_STATE] = STATE_MISSING;
      return undefined;
    }
    if (literal.includes('.')) this.decimal ??= text.lastIndexOf(',') > text.lastIndexOf('.') ? ',' : '.';
    let short = SHORT_LITERAL.exec(literal);
    if (isInfinite(literal)) {
      if (this.#isSummed) return NOT_SUMMED;
    } else if (!short || literal.length > MAX_SHORT_DIGITS) {
      const exact = new Big(literal);
      if (!(Math.abs(exact.e) <= MAX_EXPONENT)) return badValue(`has an exponent past ${MAX_EXPONENT}`);
      const fits = exact.c.length <= MAX_SHORT_DIGITS && exact.e < MAX_SHORT_DIGITS;
      short = fits && exact.c.length - 1 - exact.e <= MAX_SCALE ? SHORT_LITERAL.exec(exact.toFixed()) : null;
    }
    if (short) {
      const [, whole, fraction = ''] = short;
      view.setBigInt64(value, BigInt(whole + fraction), true);
      bytes[value + VALUE_SCALE] = fraction.length;
    } else {
      view.setFloat64(value, Number(literal), true);
      bytes[value + VALUE_SCALE] = 0;
      longValues.set(value, literal);
    }
    bytes[value + VALUE_STATE] = short ? STATE_READ : STATE_LONG;
    return undefined;
  }
}

/** The first number of each outline comes here, so a column that has both marks is always noticed. */
function noteLateMark({ lateDecimalMarks }: Batch, label: string, text: string): void {
  const written = parseNumber(text.trim());
  const mark = written && written['.'] === undefined ? ',' : /^[^.,]*\.\d{3}[^\d.,]*$/.test(text) ? '.' : undefined;
  if (mark) lateDecimalMarks.set(label, (lateDecimalMarks.get(label) ?? new Set<'.' | ','>()).add(mark));
}
