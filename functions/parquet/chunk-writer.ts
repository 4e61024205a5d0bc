/* Encodes one column chunk from its entries. Its dictionary and statistics hold only what was added to it. */
import { copyBytes } from '../bulk-bytes.ts';
import { Area } from '../kernel/area.ts';
import { type Kernel, withKernelNow } from '../kernel/kernel.ts';
import {
  ORDER_BYTES,
  ORDER_FLOAT,
  ORDER_LONG_DECIMAL,
  ORDER_SIGNED,
  ORDER_UNSIGNED,
  SCALAR_FLOAT,
  SCALAR_INT96,
  SCALAR_LONG_DECIMAL,
  SCALAR_UNSIGNED,
} from '../kernel/parquet-memory-map.ts';
import { MIB } from '../limits.ts';
import { OutputBuffer } from '../sort/output-buffer.ts';
import type { LeafType } from './leaf-type.ts';
import type { Pack } from './page-packers.ts';
import type { Leaf } from './schema.ts';
import { DATA_PAGE, ENCODINGS, PAGE, PAGE_HEADER, type PageCodecName, PHYSICAL } from './spec.ts';
import { type Encoded, i32, struct } from './thrift.ts';

/** A longer value in the statistics would swell the footer. */
const MAX_EXTREME_BYTES = 256;
const LENGTH_BYTES = 4;

/** The least and the greatest value of a column chunk that is being written, for its statistics. */
class Extremes {
  /** The least and the greatest so far, in the plain encoding. */
  #ends: Buffer[] = [];
  /** Undefined if the values have no order. */
  #order: number | undefined;
  readonly #size: number;

  /** `size` is that of a value, or 0 for byte arrays. */
  constructor(type: LeafType, size: number) {
    this.#size = size;
    this.#order = orderOf(type);
  }

  /** Takes at least one plain value from the kernel's memory. */
  see(kernel: Kernel, start: number, end: number): void {
    const candidates = Buffer.concat([...this.#ends, ...this.#find(kernel, start, end)]);
    const stored = kernel.store(candidates);
    this.#ends = this.#find(kernel, stored, stored + candidates.length);
  }

  get(): [least: Buffer, most: Buffer] | undefined {
    const [least, most] = this.#ends.map((value) => value.subarray(this.#size === 0 ? LENGTH_BYTES : 0));
    if (this.#order === undefined || !least || Math.max(least.length, most.length) > MAX_EXTREME_BYTES)
      return undefined;
    if (this.#order !== ORDER_FLOAT) return [least, most];
    // The two zeros compare as equal, so the range must take in both.
    const signed = (value: Buffer, sign: number): Buffer => {
      const float = value.length === 4 ? value.readFloatLE() : value.readDoubleLE();
      return float === 0 ? Buffer.alloc(value.length).fill(sign, value.length - 1) : value;
    };
    return [signed(least, 0x80), signed(most, 0)];
  }

  #find(kernel: Kernel, start: number, end: number): Buffer[] {
    const { call } = kernel;
    if (this.#order !== undefined && !call.findExtremes(start, end, this.#size, this.#order)) this.#order = undefined;
    if (this.#order === undefined) return [];
    return [call.leastValue.value >>> 0, call.mostValue.value >>> 0].map((at) =>
      kernel.copyOut(at, at + (this.#size || LENGTH_BYTES + kernel.copyOut(at, at + LENGTH_BYTES).readUInt32LE())),
    );
  }
}

function orderOf({ physical, kind, size, isUnordered }: LeafType): number | undefined {
  if (isUnordered || kind === SCALAR_INT96) return undefined;
  if (kind === SCALAR_FLOAT) return size === 2 ? undefined : ORDER_FLOAT;
  if (physical === PHYSICAL.int32 || physical === PHYSICAL.int64)
    return kind === SCALAR_UNSIGNED ? ORDER_UNSIGNED : ORDER_SIGNED;
  if (kind !== SCALAR_LONG_DECIMAL) return ORDER_BYTES;
  // Decimals of differing lengths would need widening first.
  return size === 0 ? undefined : ORDER_LONG_DECIMAL;
}

const PAGE_BYTES = MIB;
const PAGE_ENTRIES = 131_072;
const MAX_DICTIONARY_BYTES = MIB;
/** Bounds what a level or an index takes as part of a run. */
const RUN_BYTES = 5;

const [PLAIN, RLE, RLE_DICTIONARY] = (['PLAIN', 'RLE', 'RLE_DICTIONARY'] as const).map((name) =>
  ENCODINGS.indexOf(name),
);

/** What a footer says of a chunk, wherever it comes to lie. It is plain data, so a receipt can hold it. */
export interface WrittenChunk {
  codec: PageCodecName;
  encodings: number[];
  entries: number;
  nulls: number;
  /** The size of all pages, with their headers. */
  storedBytes: number;
  unpackedBytes: number;
  dictionaryBytes: number;
  /** The least and the greatest value, in base64. */
  extremes?: string[] | undefined;
}

/** Entries in bulk: a byte for each level, and the values in the plain encoding, but a byte for each boolean. */
export interface Entries {
  definitions: Buffer;
  /** Empty unless the leaf repeats. */
  repetitions: Buffer;
  values: Buffer;
  valueCount: number;
}

export class ChunkWriter {
  readonly leaf: Leaf;
  /** The size of a value in `Entries`, or 0 for byte arrays. */
  readonly valueBytes: number;
  /** Complete once the chunk is finished. */
  readonly written: WrittenChunk;
  readonly #pack: Pack;
  readonly #extremes: Extremes;
  /** The entries of the page at hand. */
  readonly #definitions = new OutputBuffer();
  readonly #repetitions = new OutputBuffer();
  readonly #values = new OutputBuffer();
  #valueCount = 0;
  /** Undefined once it is written. No page can be taken before then, as the dictionary must come first. */
  #dictionary: { values: Buffer; count: number } | undefined;
  #pages: Uint8Array[] = [];

  constructor(leaf: Leaf, codec: PageCodecName, pack: Pack) {
    const isBoolean = leaf.type.physical === PHYSICAL.boolean;
    this.leaf = leaf;
    this.valueBytes = isBoolean ? 1 : leaf.type.size;
    const counts = { entries: 0, nulls: 0, storedBytes: 0, unpackedBytes: 0, dictionaryBytes: 0 };
    this.written = { codec, encodings: [PLAIN, RLE], ...counts };
    this.#pack = pack;
    this.#extremes = new Extremes(leaf.type, this.valueBytes);
    if (!isBoolean) this.#dictionary = { values: Buffer.alloc(0), count: 0 };
  }

  /** Whether to call `endPage` before the next row. */
  get isFull(): boolean {
    return this.#values.length >= PAGE_BYTES || this.#definitions.length >= PAGE_ENTRIES;
  }

  /** Adds an entry that has no value. */
  addNull(definition: number, repetition: number): void {
    this.#definitions.appendByte(definition);
    if (this.leaf.repetition > 0) this.#repetitions.appendByte(repetition);
  }

  /** A boolean is one byte. */
  addValue(repetition: number, bytes: Buffer, start: number, end: number): void {
    const values = this.#values;
    this.addNull(this.leaf.definition, repetition);
    if (this.valueBytes === 0) {
      values.reserve(LENGTH_BYTES);
      values.length = values.bytes.writeUInt32LE(end - start, values.length);
    }
    values.append(bytes, start, end);
    this.#valueCount++;
  }

  addEntries({ definitions, repetitions, values, valueCount }: Entries): void {
    this.#definitions.append(definitions);
    this.#repetitions.append(repetitions);
    this.#values.append(values);
    this.#valueCount += valueCount;
  }

  endPage(): void {
    const entries = this.#definitions.length;
    if (entries === 0) return;
    const { page, isIndexed } = withKernelNow((kernel) => this.#encode(kernel));
    if (!isIndexed && this.#valueCount > 0) this.#endDictionary();
    const details = struct({
      [DATA_PAGE.entries]: i32(entries),
      [DATA_PAGE.encoding]: i32(isIndexed ? RLE_DICTIONARY : PLAIN),
      [DATA_PAGE.definitionEncoding]: i32(RLE),
      [DATA_PAGE.repetitionEncoding]: i32(RLE),
    });
    this.#pages.push(...this.#stored(PAGE.data, { [PAGE_HEADER.data]: details }, page));
    this.written.entries += entries;
    this.written.nulls += entries - this.#valueCount;
    this.#valueCount = 0;
    for (const buffer of [this.#definitions, this.#repetitions, this.#values]) buffer.length = 0;
  }

  finish(): void {
    this.endPage();
    this.#endDictionary();
    this.written.extremes = this.#extremes.get()?.map((value) => value.toString('base64'));
  }

  /** The pages that can be stored now. */
  takePages(): Uint8Array[] {
    return this.#dictionary ? [] : this.#pages.splice(0);
  }

  #encode(kernel: Kernel): { page: Buffer; isIndexed: boolean } {
    const levels = [
      ...encodeLevels(kernel, this.#repetitions.content, this.leaf.repetition),
      ...encodeLevels(kernel, this.#definitions.content, this.leaf.definition),
    ];
    if (this.#valueCount === 0) return { page: Buffer.concat(levels), isIndexed: false };
    // The page's values follow those of the dictionary so far.
    const known = this.#dictionary?.values ?? Buffer.alloc(0);
    const all = new Area(kernel, known.length + this.#values.length);
    copyBytes(known, all.content);
    copyBytes(this.#values.content, all.content, known.length);
    const indices = this.#encodeIndices(kernel, all.address);
    const values = indices ?? [this.#encodePlain(kernel, all.address + known.length)];
    return { page: Buffer.concat([...levels, ...values]), isIndexed: indices !== undefined };
  }

  #encodePlain(kernel: Kernel, values: number): Buffer {
    this.#extremes.see(kernel, values, values + this.#values.length);
    if (this.leaf.type.physical !== PHYSICAL.boolean) return this.#values.content;
    const to = kernel.allocate(this.#valueCount);
    return kernel.copyOut(to, kernel.call.writeBooleans(values, this.#valueCount, to));
  }

  /** Their width in bits, and their runs. Undefined if the page is better off without the dictionary. */
  #encodeIndices(kernel: Kernel, values: number): Buffer[] | undefined {
    const known = this.#dictionary?.count;
    if (known === undefined) return undefined;
    const { call } = kernel;
    const total = known + this.#valueCount;
    const slotBits = bitsFor(total) + 1;
    const slots = new Area(kernel, 4 << slotBits).clear();
    const starts = new Area(kernel, 4 * total + 4);
    const [indices, distinct] = [kernel.allocate(4 * total), kernel.allocate(MAX_DICTIONARY_BYTES)];
    const table = [slots.address, slotBits, starts.address] as const;
    const count = call.indexValues(
      values,
      total,
      known,
      this.valueBytes,
      ...table,
      indices,
      distinct,
      MAX_DICTIONARY_BYTES,
    );
    if (count === 0) return undefined;
    const distinctEnd = call.distinctEnd.value >>> 0;
    if (count > known) this.#extremes.see(kernel, starts.get(4 * (known + 1)), distinctEnd);
    this.#dictionary = { values: kernel.copyOut(distinct, distinctEnd), count };
    const bits = Math.max(1, bitsFor(count - 1));
    return [Buffer.of(bits), encodeRuns(kernel, indices + 4 * known, this.#valueCount, 4, bits)];
  }

  #endDictionary(): void {
    const dictionary = this.#dictionary;
    this.#dictionary = undefined;
    if (!dictionary?.count) return;
    const details = struct({ [DATA_PAGE.entries]: i32(dictionary.count), [DATA_PAGE.encoding]: i32(PLAIN) });
    const [header, page] = this.#stored(PAGE.dictionary, { [PAGE_HEADER.dictionary]: details }, dictionary.values);
    this.written.dictionaryBytes = header.length + page.length;
    this.written.encodings.push(RLE_DICTIONARY);
    this.#pages = [header, page, ...this.#pages];
  }

  /** The page's header, and then the page. */
  #stored(type: number, details: Record<number, Encoded>, page: Buffer): Uint8Array[] {
    const packed = this.#pack(page);
    const { bytes: header } = struct({
      [PAGE_HEADER.type]: i32(type),
      [PAGE_HEADER.unpackedBytes]: i32(page.length),
      [PAGE_HEADER.storedBytes]: i32(packed.length),
      ...details,
    });
    this.written.unpackedBytes += header.length + page.length;
    this.written.storedBytes += header.length + packed.length;
    return [header, packed];
  }
}

function bitsFor(largest: number): number {
  return 32 - Math.clz32(largest);
}

/** In Parquet's run-length encoding: `count` numbers of `size` bytes each, which fit in `bits`. */
function encodeRuns(kernel: Kernel, numbers: number, count: number, size: number, bits: number): Buffer {
  const to = kernel.allocate(RUN_BYTES * count + 64);
  return kernel.copyOut(to, kernel.call.writeRuns(numbers, count, size, bits, to));
}

/** The size of their runs, and then the runs. A leaf whose highest level is 0 stores none. */
function encodeLevels(kernel: Kernel, levels: Buffer, most: number): Buffer[] {
  if (most === 0) return [];
  const runs = encodeRuns(kernel, kernel.store(levels), levels.length, 1, bitsFor(most));
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(runs.length);
  return [length, runs];
}
