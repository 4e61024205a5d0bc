/* One page of a column chunk. It is unpacked and decoded only if one of its entries is wanted. */
import { KIB } from '../../../limits.ts';
import type { Leaf } from '../../../parquet/schema.ts';
import { DATA_PAGE, DATA_PAGE_V2, damaged, NotRead, PAGE, PAGE_HEADER, ParquetFault } from '../../../parquet/spec.ts';
import type { Struct } from '../../../parquet/thrift.ts';
import { type LegacyCalendar, rebase } from './legacy-calendar.ts';
import { copyStored, Lease, type PageMemory, type Unpack, zlib } from './page-codecs.ts';
import { check, encodingName, type MemoryRange, readRuns, readScalars, takeSized } from './page-values.ts';

const DETAILS_FIELD = {
  [PAGE.data]: PAGE_HEADER.data,
  [PAGE.dictionary]: PAGE_HEADER.dictionary,
  [PAGE.dataV2]: PAGE_HEADER.dataV2,
};

/** Room for values that are longer than the page's mean, for its levels, and for a codec's last block. */
const START_SLACK = { share: 1.15, bytes: 192 * KIB };

/** The addresses of a page's lists, with 0 for one that it does without. */
export interface DecodedPage {
  scalars: number;
  /** Without them, each entry has the scalar in its own place. */
  indices: number;
  /** The index that stands for null, which is also the number of scalars. */
  nullIndex: number;
  /** A bit for each entry, set if it has a value. Without them, every entry has one. */
  presence: number;
  repetitions: number;
}

/** What the pages of a chunk share. */
export interface PageContext {
  leaf: Leaf;
  memory: PageMemory;
  unpack: Unpack;
  calendar?: LegacyCalendar | undefined;
  dictionary?: Page;
}

/** Undefined for a kind of page that holds no values. */
export function detailsOf(header: Struct): Struct | undefined {
  const field = DETAILS_FIELD[header.count(PAGE_HEADER.type)];
  const details = field === undefined ? undefined : header.struct(field);
  if (field !== undefined && !details) throw damaged('a page has no header');
  return details;
}

export class Page {
  readonly entries: number;
  readonly lease: Lease;
  /** Whether its values are indices into the dictionary. */
  readonly isIndexed: boolean;
  /** Whether it holds byte arrays in the plain encoding, which are decoded in place with zeros between them. */
  readonly hasSpacedTexts: boolean;
  /** How many rows start before this page, and how many in it. */
  firstRow = 0;
  rows = 0;
  /** How many of its first entries may be asked for. Some writers put a whole chunk in one page, so this can spare much. */
  wantedEntries: number;
  /** The page as it is stored. It must be set before decoding. */
  stored: Buffer | undefined;
  readonly #context: PageContext;
  readonly #type: number;
  readonly #encoding: number;
  readonly #header: Struct;
  readonly #details: Struct;
  #decoded: DecodedPage | undefined;
  #definitions = 0;

  /** Refuses a page that would pass the limit before any of it is fetched. */
  constructor(context: PageContext, header: Struct, details: Struct) {
    this.#context = context;
    this.#header = header;
    this.#details = details;
    this.#type = header.count(PAGE_HEADER.type);
    this.#encoding = details.count(this.#type === PAGE.dataV2 ? DATA_PAGE_V2.encoding : DATA_PAGE.encoding);
    const encoding = encodingName(this.#encoding);
    this.isIndexed = this.#type !== PAGE.dictionary && encoding.endsWith('_DICTIONARY');
    this.hasSpacedTexts = !this.isIndexed && encoding.startsWith('PLAIN') && context.leaf.type.size === 0;
    this.entries = details.count(DATA_PAGE.entries);
    this.wantedEntries = this.entries;
    if (this.entries >= 2 ** 31) throw damaged('a page states too many values');
    this.lease = new Lease(context.memory);
    this.lease.charge(header.count(PAGE_HEADER.unpackedBytes) + header.count(PAGE_HEADER.storedBytes));
  }

  /** Those in its header, if it is a page of data. */
  get statistics(): Struct | undefined {
    return this.#details.struct(this.#type === PAGE.dataV2 ? DATA_PAGE_V2.statistics : DATA_PAGE.statistics);
  }

  get decoded(): DecodedPage {
    this.#decoded ??= this.#decode(this.stored as Buffer);
    return this.#decoded;
  }

  /** The address of the list of its definition levels, or 0 if every entry has a value. */
  get definitions(): number {
    const { presence } = this.decoded;
    if (presence === 0) return 0;
    if (this.#definitions === 0) {
      this.#definitions = this.lease.take(4 * this.wantedEntries);
      this.lease.kernel.call.readBits(presence, 1, this.wantedEntries, this.#definitions);
    }
    return this.#definitions;
  }

  #decode(stored: Buffer): DecodedPage {
    const crc = this.#header.integer(PAGE_HEADER.crc);
    if (crc !== undefined && crc >>> 0 !== zlib().crc32(stored)) throw damaged("a page's checksum is wrong");
    if (this.#type === PAGE.dataV2) return this.#decodeV2(stored);
    const start = this.wantedEntries < this.entries ? this.#decodeStart(stored) : undefined;
    if (start) return start;
    const rest = this.#unpack(stored, this.#header.count(PAGE_HEADER.unpackedBytes), this.#context.unpack);
    if (this.#type === PAGE.dictionary) {
      return {
        scalars: this.#readScalars(rest, this.entries),
        indices: 0,
        nullIndex: this.entries,
        presence: 0,
        repetitions: 0,
      };
    }
    return this.#decodeV1(rest, this.isIndexed ? this.wantedEntries : this.entries);
  }

  /** Unpacks about as much as the wanted entries take. Undefined if that saves too little, or was not enough. */
  #decodeStart(stored: Buffer): DecodedPage | undefined {
    const { unpack, memory } = this.#context;
    const whole = this.#header.count(PAGE_HEADER.unpackedBytes);
    const bytes = Math.ceil((START_SLACK.share * whole * this.wantedEntries) / this.entries) + START_SLACK.bytes;
    if (!unpack.start || bytes >= whole || encodingName(this.#encoding) !== 'PLAIN') return undefined;
    const start = this.lease.take(bytes, 'prepaid');
    const scratch = new Lease(memory);
    const end = start + unpack.start(stored, start, bytes, scratch);
    scratch.release();
    try {
      return this.#decodeV1({ start, end }, this.wantedEntries);
    } catch (error) {
      if (error instanceof ParquetFault) return undefined;
      throw error;
    }
  }

  #decodeV1(rest: MemoryRange, entries: number): DecodedPage {
    const { leaf } = this.#context;
    const { lease } = this;
    const details = this.#details;
    const takeLevels = (most: number, field: number): MemoryRange => {
      if (most === 0) return rest;
      const name = encodingName(details.count(field));
      if (name !== 'RLE') throw new NotRead(`has levels in the encoding ${name}`);
      return takeSized(lease, rest);
    };
    const repetitions = takeLevels(leaf.repetition, DATA_PAGE.repetitionEncoding);
    const definitions = takeLevels(leaf.definition, DATA_PAGE.definitionEncoding);
    return this.#decodeEntries(repetitions, definitions, rest, entries);
  }

  #readScalars(values: MemoryRange, count: number): number {
    const { leaf, calendar } = this.#context;
    const { lease } = this;
    const scalars = readScalars(lease, leaf.type, this.#encoding, values, count);
    if (calendar) rebase(lease.kernel.view, scalars, count, leaf.type, calendar);
    return scalars;
  }

  /** Here the levels come first, and are never compressed. */
  #decodeV2(stored: Buffer): DecodedPage {
    const details = this.#details;
    const repetitionBytes = details.count(DATA_PAGE_V2.repetitionBytes);
    const levelBytes = repetitionBytes + details.count(DATA_PAGE_V2.definitionBytes);
    const valueBytes = this.#header.count(PAGE_HEADER.unpackedBytes) - levelBytes;
    check(valueBytes >= 0);
    const { start, end } = this.#unpack(stored.subarray(0, levelBytes), levelBytes, copyStored);
    const unpack = details.flag(DATA_PAGE_V2.isCompressed) === false ? copyStored : this.#context.unpack;
    return this.#decodeEntries(
      { start, end: start + repetitionBytes },
      { start: start + repetitionBytes, end },
      this.#unpack(stored.subarray(levelBytes), valueBytes, unpack),
    );
  }

  #unpack(stored: Buffer, bytes: number, unpack: Unpack): MemoryRange {
    const start = this.lease.take(bytes, 'prepaid');
    const scratch = new Lease(this.#context.memory);
    if (bytes > 0) unpack(stored, start, bytes, scratch);
    scratch.release();
    return { start, end: start + bytes };
  }

  #decodeEntries(
    repeated: MemoryRange,
    defined: MemoryRange,
    values: MemoryRange,
    entries = this.entries,
  ): DecodedPage {
    const { leaf, dictionary } = this.#context;
    const { lease } = this;
    const { call } = lease.kernel;
    const repetitions = this.#readLevels(repeated, entries, leaf.repetition);
    const { presence, count } = this.#readPresence(defined, entries);
    let scalars = 0;
    let indices = 0;
    const nullIndex = this.isIndexed ? (dictionary?.entries ?? 0) : count;
    if (!this.isIndexed) scalars = this.#readScalars(values, count);
    else if (count > 0) {
      if (!dictionary) throw damaged('it has no dictionary');
      const bits = lease.kernel.bytes[values.start];
      scalars = dictionary.decoded.scalars;
      indices = readRuns(lease, { ...values, start: values.start + 1 }, bits, count, dictionary.entries - 1);
    }
    if (count === entries) return { scalars, indices, nullIndex, presence: 0, repetitions };
    const spread = lease.take(4 * entries);
    call.spreadIndices(presence, entries, indices, nullIndex, spread);
    return { scalars, indices: spread, nullIndex, presence, repetitions };
  }

  #readLevels(levels: MemoryRange, entries: number, most: number): number {
    return most === 0 ? 0 : readRuns(this.lease, levels, 32 - Math.clz32(most), entries, most);
  }

  /** `count` is how many of the entries have a value. */
  #readPresence(levels: MemoryRange, entries: number): { presence: number; count: number } {
    const { definition } = this.#context.leaf;
    if (definition === 0 || this.#isOneRun(levels, definition)) return { presence: 0, count: entries };
    const { call } = this.lease.kernel;
    const presence = this.lease.take(Math.ceil(entries / 8));
    if (definition === 1) {
      const count = call.readPresence(levels.start, levels.end, entries, presence);
      check(count >= 0);
      return { presence, count };
    }
    this.#definitions = this.#readLevels(levels, entries, definition);
    call.presenceOfLevels(this.#definitions, entries, definition, presence);
    return { presence, count: call.countEqual(this.#definitions, entries, definition) };
  }

  /** Whether the levels are one run of `level` over all entries, as in most pages. */
  #isOneRun({ start, end }: MemoryRange, level: number): boolean {
    const { bytes } = this.lease.kernel;
    let at = start;
    // The run's header is twice its length, as a varint.
    let header = 2 * this.entries;
    for (; header >= 0x80 && bytes[at] === (header % 0x80) + 0x80; at++) header = Math.floor(header / 0x80);
    return header < 0x80 && at + 2 <= end && bytes[at] === header && bytes[at + 1] === level;
  }
}
