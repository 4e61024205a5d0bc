/* Runs one step for the selected rows: in the kernel, and then by its twin for the rows that the kernel leaves. */
import type Big from 'big.js';
import type { Batch } from '../batch/batch.ts';
import type { Kernel } from '../kernel/kernel.ts';
import {
  CELL_BYTES,
  MAX_SCALE,
  ROW_CAPACITY,
  SCALE_IN_TEXT,
  STATE_LONG,
  STATE_MISSING,
  STATE_READ,
  VALUE_BYTES,
  VALUE_DIGITS,
  VALUE_SCALE,
  VALUE_STATE,
  VALUE_TEXT_BYTES,
} from '../kernel/memory-map.ts';
import * as codes from '../kernel/operations.ts';
import { Region } from '../kernel/region.ts';
import { cellText, formatCell } from '../kernel/strict-text.ts';
import { MIB } from '../limits.ts';
import type { Value } from '../schema/functions.ts';
import type { Cause } from '../values/cause.ts';
import type { AddedColumn, Form } from './added-column.ts';
import type { KernelCall } from './kernel-calls.ts';
import { exactValue, isCause, literalOf, type Outcome, textOf } from './twins.ts';

/** Why rows have no result, by row. It may have rows that are no longer selected. */
export type Causes = ReadonlyMap<number, Cause>;
export const NO_CAUSES: Causes = new Map();

/** A vector that is filled for the selected rows. Those with a cause hold a null, or a verdict in doubt. */
export interface Vector {
  form: Form;
  address: number;
  /** Set if its first item stands for every row. */
  isConstant?: boolean;
  /** Bounds the size of any one of its cells, where that is known with no look at them. */
  mostBytes?: number;
  causes: Causes;
}

/** Fills the vector whose address `to` gives. It asks as late as it can, so that a long chain of steps needs few vectors. */
export type Step = (batch: Batch, to: () => number) => Causes;

export const BYTES_PER_ROW = { values: VALUE_BYTES, cells: CELL_BYTES, verdicts: 1 } as const;
/** A region takes further texts until it holds this much. */
const FULL_BYTES = 4 * MIB;
const MAX_DIGITS = 2n ** 63n - 1n;

/** Where steps write their texts, one after another, so that they share the room for a worst case. */
export class Texts {
  readonly #kernel: Kernel;
  readonly #regions: Region[] = [];
  #current = 0;
  #usedBytes = 0;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
  }

  /** Where up to `bytes` may be written. If the region moves, the texts written before stay where they are. */
  reserve(bytes: number): number {
    if (this.#usedBytes > FULL_BYTES) [this.#current, this.#usedBytes] = [this.#current + 1, 0];
    this.#regions[this.#current] ??= new Region(this.#kernel);
    return this.#regions[this.#current].reserve(this.#usedBytes + bytes) + this.#usedBytes;
  }

  /** Keeps that much of what was last reserved, until `clear`. */
  keep(bytes: number): void {
    this.#usedBytes += bytes;
  }

  clear(): void {
    this.#current = this.#usedBytes = 0;
  }

  /** Stores one row's item of a vector at `to`. */
  store(value: Value, form: Form, to: number): void {
    const kernel = this.#kernel;
    if (form === 'verdicts') kernel.bytes[to] = value === null ? codes.UNKNOWN : value ? codes.TRUE : codes.FALSE;
    else if (form === 'values') this.#storeValue(value as Big | null, to);
    else {
      // These cells lie in no row, so only a quote or a line end calls for quotes.
      const [start, end] = value
        ? this.#write(formatCell(value as string, '"'))
        : Array(2).fill(value === null ? codes.NULL_CELL : 0);
      kernel.words[to / 4] = start;
      kernel.words[to / 4 + 1] = end;
    }
  }

  #storeValue(value: Big | null, to: number): void {
    const kernel = this.#kernel;
    const scale = value ? Math.max(0, value.c.length - 1 - value.e) : 0;
    const isShort = value && value.c.length <= 19 && value.e < 19 && scale <= MAX_SCALE;
    const magnitude = isShort ? BigInt(value.c.join('').padEnd(value.e + 1, '0')) : 0n;
    if (!value || (isShort && magnitude <= MAX_DIGITS)) {
      kernel.view.setBigInt64(to, value && value.s < 0 ? -magnitude : magnitude, true);
      kernel.bytes[to + VALUE_SCALE] = scale;
      kernel.bytes[to + VALUE_STATE] = value ? STATE_READ : STATE_MISSING;
      return;
    }
    const literal = literalOf(value);
    const [start, end] = this.#write(literal);
    kernel.view.setFloat64(to, Number(literal), true);
    kernel.bytes[to + VALUE_SCALE] = SCALE_IN_TEXT;
    kernel.bytes[to + VALUE_STATE] = STATE_LONG;
    kernel.view.setUint16(to + VALUE_TEXT_BYTES, end - start, true);
    kernel.view.setUint32(to + VALUE_DIGITS, start, true);
  }

  #write(text: string): [start: number, end: number] {
    const start = this.reserve(3 * text.length);
    const bytes = this.#kernel.writeText(text, start);
    this.keep(bytes);
    return [start, start + bytes];
  }
}

export class StepRunner {
  /** The texts of the current batch. */
  readonly texts: Texts;
  readonly #kernel: Kernel;
  readonly #operandList: Region;
  readonly #leftRows: number;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.texts = new Texts(kernel);
    this.#operandList = new Region(kernel);
    this.#leftRows = kernel.allocate(4 * ROW_CAPACITY);
  }

  /** Fills the vector at `to`, and returns the causes: the operands', and its own. */
  run(
    batch: Batch,
    call: KernelCall | undefined,
    operands: Vector[],
    twin: (operands: Value[]) => Outcome,
    form: Form,
    to: number,
  ): Causes {
    const causes = new Map<number, Cause>();
    for (const operand of operands) addCauses(batch, causes, operand.causes);
    const left = call ? this.#runKernel(batch, call, operands, form, to) : [...batch.selectedRows()];
    for (const row of left) {
      if (causes.has(row)) continue;
      const values = operands.map((operand) => this.#valueAt(operand, row));
      const result = twin(values);
      call?.learn?.(values);
      if (isCause(result)) causes.set(row, result);
      else this.texts.store(result, form, to + row * BYTES_PER_ROW[form]);
    }
    for (const row of causes.keys()) {
      if (form === 'verdicts') this.#kernel.bytes[to + row] = codes.UNREADABLE;
      else this.texts.store(null, form, to + row * BYTES_PER_ROW[form]);
    }
    return causes;
  }

  /** Fills the selected rows of the vector at `to` from one of values or cells. */
  copy(batch: Batch, from: Vector, to: number): Causes {
    const call = { opcode: from.form === 'values' ? codes.COPY_VALUES : codes.COPY_CELLS, option: 0 };
    return this.run(batch, call, [from], ([value]) => value, from.form, to);
  }

  /** Fills a cell vector from one of values or verdicts, as `column` is written. */
  print(batch: Batch, from: Vector, column: AddedColumn, to: number): Causes {
    const { style, isDay, zone } = column;
    let call: KernelCall | undefined = { opcode: codes.PRINT_VERDICTS, option: 0 };
    if (style?.type === 'number') call = { opcode: codes.PRINT_NUMBERS, option: (style.decimal ?? '.').charCodeAt(0) };
    else if (style) call = zone ? undefined : { opcode: codes.PRINT_TIMES, option: Number(!!isDay) };
    // Times in a zone are the starts of hours or minutes, so a batch has few.
    const printed = new Map<string, string | null>();
    const inZone = ([time]: Value[]): string | null => {
      if (!printed.has(`${time}`)) printed.set(`${time}`, textOf(time, column));
      return printed.get(`${time}`) as string | null;
    };
    return this.run(batch, call, [from], zone ? inZone : ([value]) => textOf(value, column), 'cells', to);
  }

  #runKernel(
    batch: Batch,
    { opcode, option, places }: KernelCall,
    operands: Vector[],
    form: Form,
    to: number,
  ): number[] {
    const kernel = this.#kernel;
    const taken = places?.map((place) => operands[place]) ?? operands;
    const list = this.#operandList.reserve(codes.OPERAND_BYTES * (taken.length + 2));
    const area = this.texts.reserve(this.#roomFor(batch, opcode, taken, form));
    const { words } = kernel;
    let at = list / 4;
    for (const { address, isConstant } of taken) {
      words[at++] = address;
      words[at++] = isConstant ? 0 : 0xffffffff;
    }
    words[at] = words[at + 1] = 0;
    const left = kernel.call.computeStep(batch.count, opcode, option, list, to, area, this.#leftRows);
    this.texts.keep((kernel.call.writtenEnd.value >>> 0) - area);
    return left === 0 ? [] : [...kernel.words.subarray(this.#leftRows / 4, this.#leftRows / 4 + left)];
  }

  #roomFor(batch: Batch, opcode: number, operands: Vector[], form: Form): number {
    const { call, words } = this.#kernel;
    const forValues = codes.MEMO_BYTES + codes.MAX_WRITTEN_VALUE_BYTES * batch.count;
    if (opcode === codes.COPY_CELLS) return 0;
    let bytes = 0;
    for (const { form: held, address, isConstant, mostBytes } of operands) {
      if (held !== 'cells') continue;
      if (isConstant) bytes += (words[address / 4 + 1] - words[address / 4]) * (form === 'cells' ? batch.count : 1);
      // A step that gives no text needs room for one row at a time.
      else if (form !== 'cells' && mostBytes) bytes += mostBytes;
      else bytes += call.sumCellBytes(batch.count, address) >>> 0;
    }
    // A text may be written without its quotes, then as the result, and then with quotes doubled. NFC can triple one.
    const grows = opcode === codes.REPLACE || opcode === codes.PATTERN_REPLACE;
    return grows ? (1 + 3 * codes.MAX_GROWTH) * bytes + 4 * forValues : 4 * bytes + forValues;
  }

  #valueAt({ form, address, isConstant }: Vector, selected: number): Value {
    const kernel = this.#kernel;
    const row = isConstant ? 0 : selected;
    const item = address + row * BYTES_PER_ROW[form];
    if (form === 'values') {
      return kernel.bytes[item + VALUE_STATE] === STATE_MISSING ? null : exactValue(kernel.literal(address, row));
    }
    const start = kernel.words[item / 4];
    const end = kernel.words[item / 4 + 1];
    return start === codes.NULL_CELL ? null : cellText(kernel.bytes, start, end);
  }
}

/** Adds those of the selected rows. A row keeps the first cause that it is given. */
export function addCauses(batch: Batch, causes: Map<number, Cause>, added: Causes): void {
  if (added.size === 0) return;
  for (const row of batch.selectedRows()) {
    const cause = added.get(row);
    if (cause && !causes.has(row)) causes.set(row, cause);
  }
}
