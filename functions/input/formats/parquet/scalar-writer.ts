/* Turns scalars into cells, or straight into numbers and dates. */
import type { StoredType } from '../../../batch/column.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { MAX_SCALE, ROW_CAPACITY } from '../../../kernel/memory-map.ts';
import {
  CHECK_NOTHING,
  CHECK_QUOTES_AND_UTF8,
  LEAST_POWER,
  MAX_SCALAR_TEXT,
  MOST_POWER,
  SCALAR_BOOLEAN,
  SCALAR_DATE,
  SCALAR_FLOAT,
  SCALAR_INT96,
  SCALAR_SIGNED,
  SCALAR_TEXT,
  SCALAR_TIME,
  SCALAR_TIMESTAMP,
  SCALAR_UUID,
  SPELLED_PLAINLY,
} from '../../../kernel/parquet-memory-map.ts';
import type { LeafType } from '../../../parquet/leaf-type.ts';
import type { ValueKind } from '../../../values/values.ts';
import type { Lease } from './page-codecs.ts';

/** The most that a byte of text grows to, and the most quotes around a text. */
const ESCAPE_BYTES = 6;
const MILLISECOND_SCALE = 3;

/** `count` scalars, listed at `scalars`. The list at `rows` says where in `cells` each one's cell goes. */
export interface CellOrder {
  count: number;
  scalars: number;
  rows: number;
  cells: number;
  /** What is still to be checked of each text. By default, everything. */
  check?: number | undefined;
}

/** Undefined for text, whose cells must show what they are. */
export function valueKindOf({ kind }: LeafType): ValueKind | undefined {
  if (kind === SCALAR_TEXT) return undefined;
  if (kind >= SCALAR_SIGNED && kind <= SCALAR_FLOAT) return 'number';
  return kind === SCALAR_DATE || kind === SCALAR_TIMESTAMP || kind === SCALAR_INT96 ? 'date' : 'text';
}

export function storedTypeOf(type: LeafType): StoredType {
  const { kind, size } = type;
  if (kind === SCALAR_TEXT) return type.isText ? 'string' : 'binary';
  if (kind === SCALAR_FLOAT) return size === 8 ? 'float64' : size === 4 ? 'float32' : 'float16';
  if (kind === SCALAR_BOOLEAN) return 'boolean';
  if (kind === SCALAR_TIME) return 'time of day';
  if (kind === SCALAR_UUID) return 'uuid';
  const valueKind = valueKindOf(type);
  return valueKind === 'number' ? 'exact' : valueKind === 'date' ? 'date' : 'interval';
}

/** What a value vector can hold of this type, if anything. */
export function valueTypeOf(type: LeafType): 'number' | 'date' | undefined {
  const kind = valueKindOf(type);
  return (kind === 'number' || kind === 'date') && type.scale <= MAX_SCALE ? kind : undefined;
}

/** How many of a value's digits are decimals. Instants are counted in milliseconds. */
export function valueScaleOf({ kind, scale }: LeafType): number {
  return kind === SCALAR_INT96 ? 9 - MILLISECOND_SCALE : kind === SCALAR_TIMESTAMP ? scale - MILLISECOND_SCALE : scale;
}

export class ScalarWriter {
  /** Room for a list of scalars, and a list of the numbers from 0. */
  readonly scalars: number;
  readonly counting: number;
  readonly #kernel: Kernel;
  #powers = 0;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.scalars = kernel.allocate(4 * ROW_CAPACITY);
    this.counting = kernel.allocate(4 * ROW_CAPACITY);
    kernel.call.writeCounting(this.counting, ROW_CAPACITY);
  }

  /** Returns the size of the cells. What text they need is taken from `lease`. */
  writeCells(type: LeafType, spelling: number, order: CellOrder, lease: Lease): number {
    const { count, scalars, rows, cells, check = CHECK_QUOTES_AND_UTF8 } = order;
    const { call } = this.#kernel;
    const { kind, size, scale } = type;
    if (kind !== SCALAR_TEXT) {
      const isUtc = Number(type.isUtc === true);
      const asJson = Number(spelling !== SPELLED_PLAINLY);
      const powers = this.#powersFor(type);
      const to = lease.take(count * MAX_SCALAR_TEXT, 'prepaid');
      return (
        (call.writeScalarCells(count, scalars, rows, cells, kind, size, scale, isUtc, asJson, powers, to) >>> 0) - to
      );
    }
    const bytes = call.locateBytes(count, scalars, rows, cells, size);
    let oddBytes = bytes;
    if (spelling === SPELLED_PLAINLY) {
      oddBytes = check === CHECK_NOTHING ? 0 : call.keepOddTexts(count, scalars, size, check);
      if (oddBytes === 0) return bytes;
    }
    // Nearly all of the room stays untouched, and so costs nothing.
    lease.charge(oddBytes);
    const to = lease.take(ESCAPE_BYTES * (oddBytes + count), 'prepaid');
    return bytes - oddBytes + (call.rewriteTexts(count, scalars, rows, cells, size, spelling, to) >>> 0) - to;
  }

  /** Fills the value vector at `cells`. Returns how many values are missing, or a negative number if one is too long. */
  readValues(type: LeafType, { count, scalars, rows, cells }: CellOrder): number {
    const powers = this.#powersFor(type);
    return this.#kernel.call.readScalarValues(
      count,
      scalars,
      rows,
      cells,
      type.kind,
      type.size,
      valueScaleOf(type),
      powers,
    );
  }

  #powersFor({ kind }: LeafType): number {
    if (kind === SCALAR_FLOAT) this.#powers ||= this.#kernel.store(powersOfTen());
    return this.#powers;
  }
}

let powers: Uint8Array | undefined;

/** Made here, so that the kernel that every run loads need not carry the table. */
function powersOfTen(): Uint8Array {
  if (powers) return powers;
  const halves = new BigUint64Array(2 * (MOST_POWER - LEAST_POWER + 1));
  const store = (power: number, above: bigint, below: bigint): void => {
    const leading = (above + below - 1n) / below;
    halves[2 * (power - LEAST_POWER)] = leading;
    halves[2 * (power - LEAST_POWER) + 1] = leading >> 64n;
  };
  for (let power = 0, tens = 1n; power <= MOST_POWER; power++, tens *= 10n) {
    const topBit = BigInt(Math.floor(power * Math.log2(10)));
    store(power, tens << 127n, 1n << topBit);
    if (power > 0 && -power >= LEAST_POWER) store(-power, 1n << (128n + topBit), tens);
  }
  powers = new Uint8Array(halves.buffer);
  return powers;
}
