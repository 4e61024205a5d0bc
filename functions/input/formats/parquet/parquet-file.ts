/* A file's footer: its schema, its row groups, and where each column's chunk lies in them. */

import { RowsiftError } from '../../../errors.ts';
import { indexRowGroups } from '../../../kernel/thrift-walker.ts';
import { KIB, MAX_FOOTER_BYTES, MAX_PACKED_PARQUET_BYTES, MAX_ROW_GROUPS, MIB } from '../../../limits.ts';
import { type Leaf, readSchema, type Schema } from '../../../parquet/schema.ts';
import {
  about,
  CHUNK,
  CHUNK_METADATA,
  CODECS,
  damaged,
  FILE,
  MAGIC,
  NotRead,
  type PageCodecName,
  ParquetFault,
  ROW_GROUP,
  TYPE_ORDER,
} from '../../../parquet/spec.ts';
import { notThrift, Struct } from '../../../parquet/thrift.ts';
import { prepend } from '../../codecs/byte-readers.ts';
import { readSample, type UnpackedFile } from '../../codecs/unpack.ts';
import { FileBytes } from './file-bytes.ts';
import { type LegacyCalendar, legacyCalendarsOf } from './legacy-calendar.ts';

/** Holds most footers, so that one request is enough. */
const TAIL_BYTES = 64 * KIB;
/** The footer's length, then the magic. */
const TRAILER_BYTES = 8;
const ENCRYPTED_MAGIC = 'PARE';
const MAX_KEPT_FOOTER_BYTES = MIB;

export interface RowGroup {
  /** From 0. */
  index: number;
  /** How many rows the file has before it. */
  firstRow: number;
  rows: number;
  /** Where its part of the file's list of offsets starts. */
  listed: number;
}

/** One leaf's part of one row group. */
export interface Chunk {
  leaf: Leaf;
  group: RowGroup;
  codec: PageCodecName;
  start: number;
  end: number;
  entries: number;
  unpackedBytes: number;
  metadata: Struct;
  /** Set if its old dates are to be moved from the Julian calendar. */
  calendar?: LegacyCalendar | undefined;
}

/** What has been read from a footer, which depends on nothing but its bytes. */
class Contents {
  readonly footer: Struct;
  readonly schema: Schema;
  readonly groups: RowGroup[] = [];
  /** Counted over the row groups, as some writers leave the footer's own count at 0. */
  readonly rows: number = 0;
  /** Into the footer, as `indexRowGroups` lists them. */
  readonly offsets: Uint32Array;
  orders: boolean[] | undefined;
  /** By offset. Only a small footer keeps them. */
  readonly chunks: Map<number, Chunk> | undefined;

  constructor(footer: Buffer) {
    this.chunks = footer.length <= MAX_KEPT_FOOTER_BYTES ? new Map() : undefined;
    this.footer = new Struct(footer, 0, footer.length);
    this.schema = readSchema(this.footer.structs(FILE.schema));
    const [first, count] = this.footer.structList(FILE.rowGroups);
    if (count > MAX_ROW_GROUPS) throw pastLimit(`${MAX_ROW_GROUPS} row groups`);
    const offsets = indexRowGroups(footer, first, count);
    if (!offsets) throw notThrift();
    this.offsets = offsets;
    for (let index = 0, listed = 0; index < count; index++, listed += offsets[listed + 1] + 2) {
      const group = { index, firstRow: this.rows, rows: 0, listed };
      group.rows = this.describe(group).count(ROW_GROUP.rows);
      this.groups.push(group);
      this.rows += group.rows;
    }
    const statedRows = this.footer.count(FILE.rows);
    if (statedRows !== 0 && statedRows !== this.rows)
      throw damaged('its row groups do not hold the rows that it states');
    if (this.schema.fields.length === 0 && this.rows > 0) throw damaged('it has rows and no columns');
  }

  describe({ listed }: RowGroup): Struct {
    const { offsets, footer } = this;
    const next = offsets[listed + 2 + offsets[listed + 1]] ?? footer.bytes.length;
    return new Struct(footer.bytes, offsets[listed], next - offsets[listed]);
  }
}

/** Plan, the scan and a rescan each open a file, and often in one process. */
let latest: Contents | undefined;

function contentsOf(footer: Buffer): Contents {
  if (latest?.footer.bytes.equals(footer)) return latest;
  if (footer.length > MAX_KEPT_FOOTER_BYTES) return new Contents(footer);
  // It is copied, or it could keep a whole file in memory.
  latest = new Contents(Buffer.from(footer));
  return latest;
}

export class ParquetFile {
  /** For messages. */
  readonly name: string;
  readonly bytes: FileBytes;
  readonly footer: Struct;
  readonly schema: Schema;
  readonly groups: RowGroup[];
  readonly rows: number;
  readonly #contents: Contents;
  #calendarOf: ReturnType<typeof legacyCalendarsOf> | undefined;

  static async open(bytes: FileBytes, name: string): Promise<ParquetFile> {
    try {
      return new ParquetFile(bytes, name, await readFooter(bytes));
    } catch (error) {
      throw about(name, error);
    }
  }

  constructor(bytes: FileBytes, name: string, footer: Buffer) {
    this.bytes = bytes;
    this.name = name;
    this.#contents = contentsOf(footer);
    ({ footer: this.footer, schema: this.schema, groups: this.groups, rows: this.rows } = this.#contents);
  }

  /** Throws if one of them cannot be read. */
  chunksOf(group: RowGroup, leaves: Leaf[]): Chunk[] {
    const { offsets, chunks } = this.#contents;
    if (offsets[group.listed + 1] !== this.schema.leaves.length)
      throw about(this.subject(group), damaged('it lacks columns of the schema'));
    return leaves.map((leaf) => {
      try {
        const start = offsets[group.listed + 2 + leaf.index];
        const chunk = chunks?.get(start) ?? readChunk(new Struct(this.footer.bytes, start), leaf, group);
        chunks?.set(start, chunk);
        if (chunk.end > this.bytes.length) throw damaged('it lies outside the file');
        return chunk;
      } catch (error) {
        throw about(this.subject(group, leaf), error);
      }
    });
  }

  /** The same chunks, to be read for what their values mean and not as they are stored. */
  chunksToRead(group: RowGroup, leaves: Leaf[]): Chunk[] {
    const chunks = this.chunksOf(group, leaves);
    try {
      this.#calendarOf ??= legacyCalendarsOf(this.footer);
    } catch (error) {
      throw about(this.name, error);
    }
    const calendarOf = this.#calendarOf;
    return chunks.map((chunk) => {
      const calendar = calendarOf(chunk.leaf.type);
      return calendar ? { ...chunk, calendar } : chunk;
    });
  }

  /** For each leaf, whether its statistics are said to follow the order of its type. */
  readOrders(): boolean[] {
    if (this.#contents.orders) return this.#contents.orders;
    const orders: boolean[] = [];
    try {
      for (const order of this.footer.structs(FILE.orders)) {
        if (orders.push(order.has(TYPE_ORDER)) === this.schema.leaves.length) break;
      }
    } catch (error) {
      throw about(this.name, error);
    }
    this.#contents.orders = orders;
    return orders;
  }

  describe(group: RowGroup): Struct {
    return this.#contents.describe(group);
  }

  /** Starts a sentence about a row group, or about one of its columns. */
  subject(group: RowGroup, leaf?: Leaf): string {
    const place = `row group ${group.index + 1}`;
    return leaf ? `${this.name}, ${place}: column ${JSON.stringify(leaf.path.join('.'))}` : `${this.name}: ${place}`;
  }

  close(): void {
    this.bytes.close();
  }
}

function readChunk(described: Struct, leaf: Leaf, group: RowGroup): Chunk {
  if (described.has(CHUNK.encryption)) throw new NotRead('is encrypted data');
  if (described.binary(CHUNK.otherFile)?.length) throw new NotRead('is data kept in another file');
  const metadata = described.struct(CHUNK.metadata);
  if (metadata?.integer(CHUNK_METADATA.physical) !== leaf.type.physical) throw damaged("its type is not the schema's");
  const codecNumber = metadata.count(CHUNK_METADATA.codec);
  const codec = CODECS[codecNumber];
  if (!codec || codec === 'LZO') throw new NotRead(`is compressed with ${codec ?? `codec number ${codecNumber}`}`);
  const dataStart = metadata.count(CHUNK_METADATA.dataStart);
  // Some writers give 0 where there is no dictionary.
  const dictionaryStart = metadata.integer(CHUNK_METADATA.dictionaryStart) ?? 0;
  const start = dictionaryStart > 0 ? Math.min(dictionaryStart, dataStart) : dataStart;
  const end = start + metadata.count(CHUNK_METADATA.storedBytes);
  const entries = metadata.count(CHUNK_METADATA.entries);
  if (leaf.repetition === 0 ? entries !== group.rows : entries < group.rows) {
    throw damaged('its count of values does not fit the rows');
  }
  return {
    leaf,
    group,
    codec,
    start,
    end,
    entries,
    unpackedBytes: metadata.count(CHUNK_METADATA.unpackedBytes),
    metadata,
  };
}

async function readFooter(bytes: FileBytes): Promise<Buffer> {
  const tailStart = Math.max(0, bytes.length - TAIL_BYTES);
  const tail = await bytes.read(tailStart, bytes.length);
  bytes.hold(tailStart, tail);
  const magic = tail.subarray(-MAGIC.length).toString('latin1');
  if (magic === ENCRYPTED_MAGIC) throw new ParquetFault('is encrypted Parquet, which rowsift does not read.');
  if (magic !== MAGIC || tail.length < MAGIC.length + TRAILER_BYTES) {
    throw new ParquetFault('does not end as a Parquet file does. It may be cut short, or still being written.');
  }
  const length = tail.readUInt32LE(tail.length - TRAILER_BYTES);
  const start = bytes.length - TRAILER_BYTES - length;
  if (start < MAGIC.length) throw damaged('its footer would be longer than the file');
  if (length > MAX_FOOTER_BYTES) throw pastLimit(`${MAX_FOOTER_BYTES / MIB} MiB for a footer`);
  return (await bytes.read(start, start + length)).subarray(0, length);
}

function pastLimit(limit: string): ParquetFault {
  return new ParquetFault(
    `passes the limit of ${limit}. Write it as several files, or with larger row groups.`,
    'LimitPassed',
  );
}

/** Reads the footer, and closes `rest`. */
export async function openParquet(
  { storage, stored, compression, sample, rest, onBytes }: UnpackedFile,
  name: string,
): Promise<ParquetFile> {
  let start = sample.bytes;
  if (compression.length > 0 && !sample.isWhole) {
    // Such a file cannot be read in parts. Only the memory that is filled counts.
    const whole = await readSample(prepend(start, rest), MAX_PACKED_PARQUET_BYTES + 1);
    if (!whole.isWhole) {
      const limit = `the limit of ${MAX_PACKED_PARQUET_BYTES / MIB} MiB for a Parquet file inside ${compression[0]}`;
      throw new RowsiftError('LimitPassed', `${name} passes ${limit}. Unpack it: Parquet compresses its own pages.`);
    }
    start = whole.bytes;
  }
  rest.close();
  const bytes = new FileBytes(storage, stored, compression.length > 0 ? start.length : stored.bytes);
  bytes.onBytes = onBytes;
  bytes.hold(0, start);
  return ParquetFile.open(bytes, name);
}
