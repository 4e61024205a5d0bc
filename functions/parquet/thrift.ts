import {
  BINARY,
  CUT_SHORT,
  FALSE,
  FIELD_END,
  FIELD_FLOATS,
  FIELD_NUMBER,
  FIELD_START,
  FIELD_TYPE,
  I16,
  I32,
  I64,
  LIST,
  STRUCT,
  TRUE,
} from '../kernel/thrift-layout.ts';
import { listFields } from '../kernel/thrift-walker.ts';
import { damaged, ParquetFault } from './spec.ts';

/*
 * Reads Thrift's compact protocol, in which footers and page headers are written. A struct only notes where its fields
 * are. A general decoder makes objects of everything, which for a footer takes over ten times its size in memory.
 */

/** A struct's size is not known beforehand, so this much is tried first, and then more. */
const USUAL_STRUCT_BYTES = 512;
const GROWTH = 16;
/** In a list's first byte, this length says that the true one follows. */
const LONG_LIST = 15;

/** The bytes end before the struct does. */
export class CutShort extends ParquetFault {
  constructor() {
    super(damaged('it ends too soon').message);
  }
}

export function notThrift(): ParquetFault {
  return damaged('it is not in the form that Parquet has');
}

/** The varint's value, and where it ends. The kernel has found it sound. */
function varintAt(bytes: Buffer, start: number): [value: number, end: number] {
  let value = 0;
  for (let at = start, weight = 1; ; weight *= 128) {
    value += (bytes[at] & 0x7f) * weight;
    if (bytes[at++] < 0x80) return [value, at];
  }
}

function fieldsAt({ buffer, byteOffset, length }: Buffer, start: number, likelyBytes: number): Float64Array {
  const left = Math.max(0, length - start);
  for (let size = Math.min(left, likelyBytes); ; size = Math.min(left, GROWTH * size + 1)) {
    const fields = left === 0 ? CUT_SHORT : listFields(new Uint8Array(buffer, byteOffset + start, size));
    if (typeof fields === 'object') return fields;
    if (fields !== CUT_SHORT) throw notThrift();
    if (size === left) throw new CutShort();
  }
}

/** Fields are asked for by the numbers that parquet.thrift gives them. One of another type counts as absent. */
export class Struct {
  readonly bytes: Buffer;
  readonly start: number;
  readonly #fields: Float64Array;
  /** Those that have been asked for. */
  readonly #structs: Struct[] = [];

  /** Throws if the bytes are damaged. */
  constructor(bytes: Buffer, start = 0, likelyBytes = USUAL_STRUCT_BYTES) {
    this.bytes = bytes;
    this.start = start;
    this.#fields = fieldsAt(bytes, start, likelyBytes);
  }

  get end(): number {
    return this.start + this.#get(0, FIELD_END);
  }

  /** The number of the one field that a union has. */
  get choice(): number {
    return this.#get(0, FIELD_NUMBER);
  }

  has(id: number): boolean {
    return id > 0 && this.#get(id, FIELD_TYPE) !== 0;
  }

  flag(id: number): boolean | undefined {
    return this.has(id) ? this.#get(id, FIELD_TYPE) === TRUE : undefined;
  }

  integer(id: number): number | undefined {
    const type = this.#fields[id * FIELD_FLOATS + FIELD_TYPE];
    return type >= I16 && type <= I64 ? this.#fields[id * FIELD_FLOATS + FIELD_NUMBER] : undefined;
  }

  /** A field that must be there, and not be negative. */
  count(id: number): number {
    const value = this.integer(id) ?? -1;
    if (value < 0 || !Number.isSafeInteger(value)) throw damaged('a size or a count in it is missing or out of range');
    return value;
  }

  binary(id: number): Buffer | undefined {
    if (this.#get(id, FIELD_TYPE) !== BINARY) return undefined;
    const end = this.start + this.#get(id, FIELD_END);
    return this.bytes.subarray(end - this.#get(id, FIELD_NUMBER), end);
  }

  binaries(id: number): Buffer[] {
    const values: Buffer[] = [];
    for (let [at, left] = this.#list(id, BINARY); left > 0; left--) {
      const [length, start] = varintAt(this.bytes, at);
      at = start + length;
      values.push(this.bytes.subarray(start, at));
    }
    return values;
  }

  struct(id: number): Struct | undefined {
    if (id <= 0 || this.#get(id, FIELD_TYPE) !== STRUCT) return undefined;
    const start = this.#get(id, FIELD_START);
    this.#structs[id] ??= new Struct(this.bytes, this.start + start, this.#get(id, FIELD_END) - start);
    return this.#structs[id];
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

  /** A field's type and encoded value, for copying it. */
  encoded(id: number): { type: number; bytes: Buffer } | undefined {
    if (!this.has(id)) return undefined;
    const bytes = this.bytes.subarray(this.start + this.#get(id, FIELD_START), this.start + this.#get(id, FIELD_END));
    return { type: this.#get(id, FIELD_TYPE), bytes };
  }

  #list(id: number, itemType: number): [start: number, length: number] {
    const at = this.start + this.#get(id, FIELD_START);
    if (this.#get(id, FIELD_TYPE) !== LIST || (this.bytes[at] & 15) !== itemType) return [0, 0];
    return [this.bytes[at] >> 4 === LONG_LIST ? varintAt(this.bytes, at + 1)[1] : at + 1, this.#get(id, FIELD_NUMBER)];
  }

  #get(id: number, part: number): number {
    return this.#fields[id * FIELD_FLOATS + part] ?? 0;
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
