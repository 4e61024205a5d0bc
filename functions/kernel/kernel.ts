import { totalmem } from 'node:os';
import { copyBytes, copyOf, fillBytes } from '../bulk-bytes.ts';
import { RowsiftError } from '../errors.ts';
import { GIB, MIB } from '../limits.ts';
import { kernelBytes } from './kernel-bytes.ts';
import { FLAG_VERBATIM, NO_WIDTH } from './key-layout.ts';
import { lowerCaseOf, normalizeKey, numberKey, shiftText, withPlainSpaces } from './keys.ts';
import {
  CELL_BYTES,
  CHARACTER_TRAITS,
  FIRST_FREE_ADDRESS,
  FLAG_LOWER_CASE,
  MARKS,
  PADDING,
  ROW_CAPACITY,
  SCALE_IN_CELL,
  SCALE_IN_TEXT,
  SCALE_WIDE,
  SELECTION,
  STATE_LONG,
  TRAIT_KNOWN,
  TRAIT_STABLE,
  TRAIT_STABLE_IN_LOWER_CASE,
  VALUE_BYTES,
  VALUE_DIGITS,
  VALUE_SCALE,
  VALUE_STATE,
  VALUE_TEXT_BYTES,
  VALUE_WIDE_SCALE,
} from './memory-map.ts';
import { Region } from './region.ts';
import type { KernelFunctions } from './signatures.ts';
import { cellText, undoubleQuotes } from './strict-text.ts';

/** What `assembly/index.ts` exports. A flag is 0 or 1, and an address past 2 GiB comes back negative. */
type KernelExports = typeof KernelFunctions & { memory: { buffer: SharedArrayBuffer; grow(pages: number): number } };

/** The part of this global that is used. Its full types come only with the DOM's. */
declare const WebAssembly: {
  Module: new (binary: Uint8Array) => object;
  Instance: new (
    module: object,
    imports: { host: Record<string, (...numbers: number[]) => number> },
  ) => { exports: KernelExports };
};

const PAGE_BYTES = 65_536;
/** Untouched pages cost nothing. */
const SPARE_BYTES = 64 * MIB;
/** A page short of all, so that an address just past the end is still 32 bits. */
const MAX_MEMORY_BYTES = 4 * GIB - PAGE_BYTES;

let compiled: object | undefined;
const idleKernels: Kernel[] = [];

/** Lends a kernel for one task. What was kept in it stays only if `keptId` asks for the same again. */
export async function withKernel<T>(keptId: string | undefined, use: (kernel: Kernel) => Promise<T>): Promise<T> {
  const kernel = borrow(keptId);
  try {
    return await use(kernel);
  } finally {
    idleKernels.push(kernel);
  }
}

/** The same for work that waits for nothing. */
export function withKernelNow<T>(use: (kernel: Kernel) => T): T {
  const kernel = borrow(undefined);
  try {
    return use(kernel);
  } finally {
    idleKernels.push(kernel);
  }
}

function borrow(keptId: string | undefined): Kernel {
  const kernel = idleKernels.pop() ?? new Kernel();
  kernel.reset(keptId);
  return kernel;
}

/** An instance of the SIMD kernel and its memory. `allocate` may replace the views, so they are never held across it. */
export class Kernel {
  readonly call: KernelExports;
  bytes!: Buffer;
  words!: Uint32Array;
  view!: DataView;
  /** The digits of values in STATE_LONG, by the value's address. */
  readonly longValues = new Map<number, string>();
  /** For each value vector, by its address: how to read a row's digits where its scale is SCALE_IN_CELL. */
  readonly cellReaders = new Map<number, (row: number) => string>();
  /** For a step's passing work, such as a batch's long keys. The next step that needs room takes it over. */
  scratch = new Region(this);
  /** What share of the usual rows a scanner puts in a batch. It is less where hundreds of columns are made for each. */
  batchShare = 1;
  #free = FIRST_FREE_ADDRESS;
  #kept: { id: string; value: unknown; end: number } | undefined;

  constructor() {
    compiled ??= new WebAssembly.Module(kernelBytes());
    this.call = new WebAssembly.Instance(compiled, {
      host: {
        foldCharacter,
        writeOddText: (start, end, to, flags) => this.#writeOddText(start >>> 0, end >>> 0, to >>> 0, flags),
        writeLongNumberKey: (values, row, to) => to + numberKey(this.literal(values, row)).copy(this.bytes, to >>> 0),
        writeLiteral: (values, row, to) => to + this.writeText(this.literal(values, row), to >>> 0),
      },
    }).exports;
    this.#growTo(FIRST_FREE_ADDRESS + SPARE_BYTES);
  }

  /** The memory may hold anything. It is free again when the task ends. */
  allocate(bytes: number): number {
    const address = Math.ceil(this.#free / 64) * 64;
    const end = address + bytes + PADDING;
    if (end > this.bytes.length) this.#growToHold(end);
    this.#free = end;
    return address;
  }

  store(content: Uint8Array): number {
    const address = this.allocate(content.length);
    copyBytes(content, this.bytes, address);
    return address;
  }

  /** Stores a list of 32-bit numbers, and returns its address. */
  storeNumbers(numbers: ArrayLike<number>): number {
    const address = this.allocate(4 * numbers.length);
    this.words.set(numbers, address / 4);
    return address;
  }

  /** A copy, which outlives the next allocation and the task. `end` may be as a call returned it. */
  copyOut(start: number, end: number): Buffer {
    return copyOf(this.bytes.subarray(start, end >>> 0));
  }

  /** The text of a row's cell in the cell vector at `cells`. */
  cellText(cells: number, row: number): string {
    const at = (cells + row * CELL_BYTES) / 4;
    return cellText(this.bytes, this.words[at], this.words[at + 1]);
  }

  /** A view of the cell as it is written, quotes included. */
  cellContent(cells: number, row: number): Buffer {
    const at = (cells + row * CELL_BYTES) / 4;
    return this.bytes.subarray(this.words[at], this.words[at + 1]);
  }

  cellBytes(cells: number, row: number): number {
    const at = (cells + row * CELL_BYTES) / 4;
    return this.words[at + 1] - this.words[at];
  }

  pointCell(cells: number, row: number, start: number, end: number): void {
    const at = (cells + row * CELL_BYTES) / 4;
    this.words[at] = start;
    this.words[at + 1] = end;
  }

  isMarked(row: number): boolean {
    return this.bytes[MARKS + row] !== 0;
  }

  setMark(row: number, isMarked: boolean): void {
    this.bytes[MARKS + row] = Number(isMarked);
  }

  /** Of all rows, selected or not. */
  clearAllMarks(): void {
    fillBytes(this.bytes, 0, MARKS, MARKS + ROW_CAPACITY);
  }

  /** For work on rows of its own while a batch is waiting, whose selection and marks it would overwrite. */
  keepingSelection<T>(work: () => T): T {
    const saved = this.copyOut(SELECTION, MARKS + ROW_CAPACITY);
    const outcome = work();
    copyBytes(saved, this.bytes, SELECTION);
    return outcome;
  }

  /** Returns the text's size. `bytes.write` with no length writes nothing where 2 GiB or more follow, in Node 20. */
  writeText(text: string, to: number): number {
    return this.bytes.write(text, to, 3 * text.length);
  }

  /** Makes something once, for this task and the later ones that ask for the same id. Call it before allocating. */
  async keep<T>(id: string, make: () => Promise<T>): Promise<T> {
    if (this.#kept?.id !== id) {
      const value = await make();
      this.#kept = { id, value, end: this.#free };
    }
    return this.#kept.value as T;
  }

  reset(keptId: string | undefined): void {
    if (this.#kept?.id !== keptId) this.#kept = undefined;
    this.#free = this.#kept?.end ?? FIRST_FREE_ADDRESS;
    this.clearAllMarks();
    this.scratch = new Region(this);
    this.batchShare = 1;
    this.longValues.clear();
    this.cellReaders.clear();
  }

  #growToHold(end: number): void {
    if (end > MAX_MEMORY_BYTES) {
      const advice = 'Divide the keys among several runs, or name fewer columns.';
      throw new RowsiftError('LimitPassed', `The job passes the limit of 4 GiB of memory for one task. ${advice}`);
    }
    const size = Math.min(end + SPARE_BYTES, MAX_MEMORY_BYTES);
    // Linux refuses any one step that is larger than the machine's memory, even if it is never touched.
    while (this.bytes.length < size) this.#growTo(Math.min(size, this.bytes.length + totalmem() / 2));
  }

  #growTo(size: number): void {
    const { memory } = this.call;
    memory.grow(Math.ceil((size - memory.buffer.byteLength) / PAGE_BYTES));
    this.bytes = Buffer.from(memory.buffer);
    this.words = new Uint32Array(memory.buffer);
    this.view = new DataView(memory.buffer);
  }

  /** A row's value, exactly, as `readValue` would give it. */
  literal(values: number, row: number): string {
    const value = (values >>> 0) + row * VALUE_BYTES;
    if (this.bytes[value + VALUE_STATE] === STATE_LONG) {
      const start = this.view.getUint32(value + VALUE_DIGITS, true);
      if (this.bytes[value + VALUE_SCALE] === SCALE_WIDE) {
        const digits = (this.view.getBigInt64(start + 8, true) << 64n) + this.view.getBigUint64(start, true);
        return `${digits}e-${this.bytes[value + VALUE_WIDE_SCALE]}`;
      }
      if (this.bytes[value + VALUE_SCALE] === SCALE_IN_TEXT) {
        return this.bytes.toString('latin1', start, start + this.view.getUint16(value + VALUE_TEXT_BYTES, true));
      }
      const isInCell = this.bytes[value + VALUE_SCALE] === SCALE_IN_CELL;
      return (isInCell ? this.cellReaders.get(values >>> 0)?.(row) : this.longValues.get(value)) as string;
    }
    return `${this.view.getBigInt64(value, true)}e-${this.bytes[value + VALUE_SCALE]}`;
  }

  #writeOddText(start: number, end: number, to: number, flags: number): number {
    const text = undoubleQuotes(this.bytes.toString('utf8', start, end));
    for (let index = 0; index < text.length; index++) {
      const at = CHARACTER_TRAITS + text.charCodeAt(index);
      this.bytes[at] ||= traitsOf(text[index]);
    }
    const cased = flags & FLAG_LOWER_CASE ? lowerCaseOf(text) : text;
    const key = flags & FLAG_VERBATIM ? cased : normalizeKey(cased);
    const keyEnd = to + this.writeText(key, to);
    shiftText(this.bytes, to, keyEnd);
    return keyEnd;
  }
}

function foldCharacter(code: number): number {
  const character = withPlainSpaces(String.fromCharCode(code));
  return character === '' ? NO_WIDTH : lowerCaseOf(character).charCodeAt(0);
}

function traitsOf(character: string): number {
  // Marks and Hangul jamo are the only characters below U+10000 that NFC can join to the one before.
  const mayJoin = /[\p{M}\u1100-\u11ff]/u.test(character);
  if (mayJoin || normalizeKey(withPlainSpaces(character)) !== character) return TRAIT_KNOWN;
  return TRAIT_KNOWN | TRAIT_STABLE | (normalizeKey(character, true) === character ? TRAIT_STABLE_IN_LOWER_CASE : 0);
}
