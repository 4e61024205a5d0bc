import { damaged, ParquetFault } from './spec.ts';

/*
 * Reads Thrift's compact protocol, in which footers and page headers are written. A struct only notes where its fields
 * are, as far as they are asked for. A general decoder makes objects of everything, which for a footer takes over ten times its size in memory.
 */

/** The types of values, from 1 to 12. Parquet has no maps, which are 11. */
const [TRUE, FALSE, I8, I16, I32, I64, DOUBLE, BINARY, LIST, SET, STRUCT] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12];
const MAX_VARINT_BYTES = 10;
const MAX_DEPTH = 16;
/** Parquet has no higher one. */
const MAX_FIELD_ID = 32;
/** No field has these numbers, so `has` reads to the struct's end for one, and stops at the next field for the other. */
const [NO_FIELD, ANY_FIELD] = [1 << 20, 1 << 21];

/** The bytes end before the struct does. */
export class CutShort extends ParquetFault {
  constructor() {
    super(damaged('it ends too soon').message);
  }
}

/*
 * A run reads a footer once, before V8 has compiled this code. So these are a few plain functions that work on local
 * variables: small methods would be slower to interpret, and then be compiled again into each of their callers.
 */

/** Where the last varint that was read ends. */
let afterVarint = 0;

function varintAt(bytes: Buffer, start: number): number {
  let value = 0;
  for (let at = start, weight = 1; at < start + MAX_VARINT_BYTES; weight *= 128) {
    if (at >= bytes.length) throw new CutShort();
    const byte = bytes[at++];
    value += (byte & 0x7f) * weight;
    afterVarint = at;
    if (byte < 0x80) return value;
  }
  throw damaged('a number in it has no end');
}

function unfolded(zigzag: number): number {
  return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
}

/** The type of its items is in the low bits of its first byte, and they start at `afterVarint`. */
function listLengthAt(bytes: Buffer, start: number): number {
  if (start >= bytes.length) throw new CutShort();
  afterVarint = start + 1;
  return bytes[start] >> 4 === 15 ? varintAt(bytes, start + 1) : bytes[start] >> 4;
}

/** Where the value that starts there ends. */
function endOf(bytes: Buffer, start: number, type: number, depth: number): number {
  if (depth > MAX_DEPTH) throw damaged('it is nested too deeply');
  let at = start;
  if (type >= I16 && type <= I64) while (bytes[at++] >= 0x80);
  else if (type === BINARY) at = varintAt(bytes, at) + afterVarint;
  else if (type === STRUCT) {
    for (let head = bytes[at++]; head > 0; head = bytes[at++]) {
      if (head < 16) while (bytes[at++] >= 0x80);
      at = endOf(bytes, at, head & 15, depth + 1);
    }
  } else if (type === LIST || type === SET) {
    let left = listLengthAt(bytes, start);
    // In a list, a boolean takes a byte.
    const itemType = Math.max(bytes[start] & 15, I8);
    for (at = afterVarint; left > 0; left--) at = endOf(bytes, at, itemType, depth + 1);
  } else if (type === I8 || type === DOUBLE) at += type === I8 ? 1 : 8;
  else if (type !== TRUE && type !== FALSE) throw damaged('it is not in the form that Parquet has');
  if (at > bytes.length) throw new CutShort();
  return at;
}

/** Fields are asked for by the numbers that parquet.thrift gives them. One of another type counts as absent. */
export class Struct {
  readonly bytes: Buffer;
  readonly start: number;
  /** For each field found so far, its offset times 16, plus its type. */
  readonly #places: number[] = [];
  /** The values of the integer fields found so far, and of the struct fields that have been asked for. */
  readonly #values: (number | Struct | undefined)[] = [];
  /** Where reading goes on: at the value of the last field found, or past the struct's end. */
  #at: number;
  #lastId = 0;
  #lastType: number | undefined = TRUE;

  /** Nothing is read yet, so any method may find the bytes damaged, and does so again if it is called again. */
  constructor(bytes: Buffer, start = 0) {
    this.bytes = bytes;
    this.start = start;
    this.#at = start;
  }

  get end(): number {
    this.has(NO_FIELD);
    return this.#at;
  }

  /** The number of the one field that a union has. */
  get choice(): number {
    if (this.#lastId === 0) this.has(ANY_FIELD);
    return this.#lastId;
  }

  /** Reads on to the field, if it has not been found yet. */
  has(wanted: number): boolean {
    const places = this.#places;
    if (places[wanted] !== undefined) return true;
    const { bytes } = this;
    const values = this.#values;
    let at = this.#at;
    let id = this.#lastId;
    let type = this.#lastType;
    let isFound = false;
    while (type !== undefined && !isFound) {
      if (type !== TRUE) at = endOf(bytes, at, type, 0);
      if (at >= bytes.length) throw new CutShort();
      const head = bytes[at++];
      if (head === 0) {
        type = undefined;
        break;
      }
      type = head & 15;
      if (head >= 16) id += head >> 4;
      else {
        id = unfolded(varintAt(bytes, at));
        at = afterVarint;
      }
      if (id > 0 && id <= MAX_FIELD_ID) {
        const place = at * 16 + type;
        if (type >= I16 && type <= I64) {
          values[id] = unfolded(varintAt(bytes, at));
          at = afterVarint;
          type = TRUE;
        }
        places[id] = place;
      }
      isFound = id === wanted || wanted === ANY_FIELD;
    }
    this.#at = at;
    this.#lastId = id;
    this.#lastType = type;
    return isFound;
  }

  flag(id: number): boolean | undefined {
    return this.has(id) ? this.#places[id] % 16 === TRUE : undefined;
  }

  integer(id: number): number | undefined {
    if (this.#values[id] === undefined) this.has(id);
    const value = this.#values[id];
    return typeof value === 'number' ? value : undefined;
  }

  /** A field that must be there, and not be negative. */
  count(id: number): number {
    const value = this.integer(id) ?? -1;
    if (value < 0 || !Number.isSafeInteger(value)) throw damaged('a size or a count in it is missing or out of range');
    return value;
  }

  binary(id: number): Buffer | undefined {
    const at = this.#find(id, BINARY);
    return at === undefined ? undefined : this.#binaryAt(at);
  }

  binaries(id: number): Buffer[] {
    const values: Buffer[] = [];
    for (let [at, left] = this.#list(id, BINARY); left > 0; left--) {
      values.push(this.#binaryAt(at));
      at = varintAt(this.bytes, at) + afterVarint;
    }
    return values;
  }

  struct(id: number): Struct | undefined {
    const at = this.#find(id, STRUCT);
    if (at === undefined) return undefined;
    const known = this.#values[id];
    const struct = known instanceof Struct ? known : new Struct(this.bytes, at);
    this.#values[id] = struct;
    return struct;
  }

  *structs(id: number): Generator<Struct> {
    for (let [at, left] = this.structList(id); left > 0; left--) {
      const struct = new Struct(this.bytes, at);
      at = struct.end;
      yield struct;
    }
  }

  /** Where the first struct of a list starts, and how many there are. */
  structList(id: number): [start: number, length: number] {
    return this.#list(id, STRUCT);
  }

  /** Says where a long field ends, so that finding the later ones need not walk through it. */
  setEnd(id: number, end: number): void {
    if (!this.has(id) || this.#lastId !== id || this.#lastType === undefined) return;
    this.#at = end;
    this.#lastType = TRUE;
  }

  /** A field's type and encoded value, for copying it. */
  encoded(id: number): { type: number; bytes: Buffer } | undefined {
    if (!this.has(id)) return undefined;
    const type = this.#places[id] % 16;
    const start = (this.#places[id] - type) / 16;
    return { type, bytes: this.bytes.subarray(start, endOf(this.bytes, start, type, 0)) };
  }

  #binaryAt(start: number): Buffer {
    const length = varintAt(this.bytes, start);
    return this.bytes.subarray(afterVarint, afterVarint + length);
  }

  #list(id: number, itemType: number): [start: number, length: number] {
    const at = this.#find(id, LIST);
    if (at === undefined) return [0, 0];
    const length = listLengthAt(this.bytes, at);
    return (this.bytes[at] & 15) === itemType ? [afterVarint, length] : [0, 0];
  }

  /** Where the field's value starts. */
  #find(id: number, type: number): number | undefined {
    return this.has(id) && this.#places[id] % 16 === type ? (this.#places[id] - type) / 16 : undefined;
  }
}

/* Writes Thrift's compact protocol. */

export interface Encoded {
  type: number;
  bytes: Uint8Array;
}

export function varint(value: number): Uint8Array {
  const bytes: number[] = [];
  let rest = value;
  for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) bytes.push((rest % 0x80) + 0x80);
  return Uint8Array.of(...bytes, rest);
}

/** Parquet's numbers are never negative. */
export function i32(value: number): Encoded {
  return { type: I32, bytes: varint(2 * value) };
}

export function i64(value: number): Encoded {
  return { type: I64, bytes: varint(2 * value) };
}

export function bool(value: boolean): Encoded {
  return { type: value ? TRUE : FALSE, bytes: new Uint8Array(0) };
}

export function binary(value: string | Uint8Array): Encoded {
  const bytes = Buffer.from(value);
  return { type: BINARY, bytes: Buffer.concat([varint(bytes.length), bytes]) };
}

/** An empty list is one of structs. */
export function list(items: Encoded[]): Encoded {
  const type = items[0]?.type ?? STRUCT;
  const head = Uint8Array.of(
    16 * Math.min(15, items.length) + type,
    ...(items.length < 15 ? [] : varint(items.length)),
  );
  return { type: LIST, bytes: Buffer.concat([head, ...items.map(({ bytes }) => bytes)]) };
}

/** `fields` are by number. */
export function struct(fields: Record<number, Encoded | undefined>): Encoded {
  const parts: Uint8Array[] = [];
  let lastId = 0;
  for (const [key, field] of Object.entries(fields)) {
    if (!field) continue;
    const id = Number(key);
    const head = id - lastId <= 15 ? [16 * (id - lastId) + field.type] : [field.type, ...varint(2 * id)];
    parts.push(Uint8Array.from(head), field.bytes);
    lastId = id;
  }
  return { type: STRUCT, bytes: Buffer.concat([...parts, Uint8Array.of(0)]) };
}
