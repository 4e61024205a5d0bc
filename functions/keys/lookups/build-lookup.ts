/* Plan reads a lookup's files into a key set and the cells of its rows, and stores the very bytes that map tasks use. */

import type { Batch } from '../../batch/batch.ts';
import type { StoredType } from '../../batch/column.ts';
import { slotsFor } from '../../batch/hash-table.ts';
import { CellVector } from '../../batch/vectors.ts';
import { RowsiftError } from '../../errors.ts';
import { HEAD_ROWS } from '../../input/table-sample.ts';
import { Area } from '../../kernel/area.ts';
import { type Kernel, withKernel } from '../../kernel/kernel.ts';
import { LEAST_MATCH, RECENT_ROWS } from '../../kernel/key-layout.ts';
import { ROW_CAPACITY } from '../../kernel/memory-map.ts';
import { Region } from '../../kernel/region.ts';
import { MAX_KEY_SET_BYTES, MIB } from '../../limits.ts';
import type { ResultShape } from '../../output/result-shape.ts';
import type { KeyFileSummary } from '../../output/summary.ts';
import type { PinnedFile, Storage } from '../../storage/storage.ts';
import { sumOf } from '../../sum.ts';
import type { ValueStyle } from '../../values/styles.ts';
import { estimateKeys } from '../key-file.ts';
import { type KeyFileContent, KeyReader } from '../key-reader.ts';
import { type KeySink, scanKeyFiles } from '../key-scan.ts';
import { type KeySet, type KeySetLayout, keySetLimit } from '../key-set.ts';
import { CODE_BYTES, TextSetBuilder } from '../text-set-builder.ts';
import { asLookupError, type OpenLookup } from './lookup-files.ts';

/** A lookup as a plan stores it. `file` holds the key set, then the offsets of the cells, and then their text. */
export interface PlannedLookup {
  name: string;
  summary: KeyFileSummary;
  file: PinnedFile;
  keys: number;
  set: KeySetLayout;
  /** How many rows the table has, with the first LEAST_MATCH, which are null and stand for no match. */
  rows: number;
  textBytes: number;
  /** For each column in use, what all the files say that it holds. */
  storedAs: (StoredType | null)[];
}

export interface LookupOptions {
  mapMemoryMb: number;
  shape: ResultShape;
  /** Set for an erasure, whose record must hold no key. */
  hidesKeys: boolean;
}

/** Set in the offset of a cell that is null. */
const NULL_BIT = 2 ** 31;
const EXACT_NUMBERS: (StoredType | null)[] = ['exact', 'float16', 'float32', 'float64'];

/** What takes a table's keys. `add` keeps the rows that have one. */
interface KeyIndex {
  readonly bytes: number;
  open(content: KeyFileContent): (batch: Batch) => void;
  finish(): { set: KeySet; keys: number };
}

/** `prefix` starts the locations of their files. They share one limit, and the key set has what they leave of it. */
export async function buildLookups(
  storage: Storage,
  prefix: string,
  lookups: OpenLookup[],
  options: LookupOptions,
): Promise<PlannedLookup[]> {
  const planned: PlannedLookup[] = [];
  for (const lookup of lookups) {
    const limitBytes = keySetLimit(options.mapMemoryMb) - sumOf(planned, ({ file }) => file.bytes);
    const built = await withKernel(undefined, (kernel) =>
      new LookupBuilder(kernel, lookup, options, limitBytes).build(storage, `${prefix}lookup-${planned.length}`),
    ).catch((error) => {
      throw asLookupError(error, lookup.table.name, lookup.columns);
    });
    planned.push(built);
  }
  return planned;
}

/** From the sample, as if no row were repeated or filtered out. */
export function estimateLookupBytes({ file, columns }: OpenLookup): number {
  const { keys, bytes } = estimateKeys(file);
  const sampled = file.content?.sampled;
  const rowBytes = sumOf(columns, (column) => {
    const cells = sampled?.table.cells(sampled.column(column), HEAD_ROWS) ?? [];
    return CODE_BYTES + Buffer.byteLength(cells.join('')) / (cells.length || 1);
  });
  return Math.ceil(bytes + slotsFor(keys) * CODE_BYTES + keys * rowBytes);
}

export function lookupTooLarge(name: string, mapMemoryMb: number): RowsiftError {
  const limit = keySetLimit(mapMemoryMb);
  const problem = `The lookup "${name}" passes the limit of ${Math.floor(limit / MIB)} MiB that a job's lookups share, half of the map function's memory.`;
  const more = limit < MAX_KEY_SET_BYTES ? 'Raise mapMemoryMb (--map-memory-mb on the command line), use' : 'Use';
  const advice = `${more} fewer of its columns, or leave rows out with its "where". A semi-join with "mode": "left-join" takes a table of any size.`;
  return new RowsiftError('LimitPassed', `${problem} ${advice}`);
}

class LookupBuilder {
  readonly #kernel: Kernel;
  readonly #lookup: OpenLookup;
  readonly #options: LookupOptions;
  readonly #limitBytes: number;
  readonly #width: number;
  readonly #vectors: CellVector[];
  readonly #vectorList: number;
  /** Where each cell starts in the text, row by row, and then where the last one ends. */
  readonly #offsets: Region;
  readonly #text: Region;
  readonly #storedAs: (StoredType | null)[] = [];
  /** Absent where the keys are addresses. */
  readonly #textKeys: TextSetBuilder | undefined;
  readonly #recent: number;
  /** For each row of a batch, the code of the table's row that it has become. */
  readonly #codes: Area;
  /** The same for each address range that has been read. */
  readonly #rangeCodes: number[] = [];
  #rows = LEAST_MATCH;

  constructor(kernel: Kernel, lookup: OpenLookup, options: LookupOptions, limitBytes: number) {
    const { fields, file, table } = lookup;
    this.#kernel = kernel;
    this.#lookup = lookup;
    this.#options = options;
    this.#limitBytes = limitBytes;
    this.#width = table.columns.length;
    this.#vectors = table.columns.map(() => new CellVector(kernel));
    this.#vectorList = kernel.storeNumbers(this.#vectors.map(({ address }) => address));
    this.#offsets = new Region(kernel);
    this.#text = new Region(kernel);
    this.#recent = kernel.store(new Uint8Array(CODE_BYTES * RECENT_ROWS));
    this.#codes = new Area(kernel, CODE_BYTES * ROW_CAPACITY);
    this.#offsets.store(new Uint8Array(new Uint32Array(this.#rows * this.#width + 1).fill(NULL_BIT).buffer));
    const size = { expectedKeys: estimateKeys(file).keys, limitBytes, hasCodes: true };
    this.#textKeys = fields.match === 'ip' ? undefined : new TextSetBuilder(kernel, fields, table.on.length, size);
  }

  async build(storage: Storage, location: string): Promise<PlannedLookup> {
    const { fields, file, table, columns } = this.#lookup;
    const index = await this.#createIndex();
    const { filled } = file;
    const content = filled && (await new KeyReader(storage, filled.asked).open(filled.files[0]));
    try {
      const options = { ...this.#options, where: fields.where };
      await scanKeyFiles(storage, this.#kernel, { ...file, content }, options, (each) => this.#sinkFor(each, index));
    } finally {
      content?.open.data.close();
    }
    const { set, keys } = index.finish();
    const [rows, textBytes] = [this.#rows, this.#textBytes];
    const sections = [...set.sections(), this.#offsets.head(this.#offsetBytes(rows)), this.#text.head(textBytes)];
    const stored = await storage.concatenate(location, sections);
    const storedAs = columns.map((_, place) => this.#storedAs[place] ?? null);
    return { name: table.name, summary: file.summary, file: stored, keys, set: set.layout, rows, textBytes, storedAs };
  }

  #sinkFor(content: KeyFileContent, index: KeyIndex): KeySink {
    const { table, columns } = this.#lookup;
    const output = columns.map((column) => content.sampled.column(column));
    const addKeys = index.open(content);
    this.#checkStyles(content, output);
    const add = async (batch: Batch): Promise<void> => {
      await batch.fetch(output);
      this.#locateCells(batch, output);
      addKeys(batch);
      this.#addRows(batch, content.sampled.request.file);
      if (index.bytes + this.#offsetBytes(this.#rows) + this.#textBytes <= this.#limitBytes) return;
      throw lookupTooLarge(table.name, this.#options.mapMemoryMb);
    };
    return { output, add };
  }

  get #textBytes(): number {
    const offsets = this.#offsets.head(this.#offsetBytes(this.#rows));
    return offsets.readUInt32LE(offsets.length - CODE_BYTES) % NULL_BIT;
  }

  #offsetBytes(rows: number): number {
    return CODE_BYTES * (rows * this.#width + 1);
  }

  async #createIndex(): Promise<KeyIndex> {
    const textKeys = this.#textKeys;
    if (textKeys) {
      return {
        get bytes() {
          return textKeys.bytes;
        },
        open: (content) => (batch) => textKeys.add(batch, content.keyColumns),
        finish: () => ({ set: textKeys.finish(), keys: textKeys.table.count }),
      };
    }
    const ranges = new (await import('../addresses/address-set.ts')).AddressSetBuilder(this.#kernel, true);
    const onRepeat = (first: number, later: number, range: () => string): void => {
      const { call } = this.#kernel;
      if (!call.lookupRowsDiffer(this.#offsets.address, this.#text.address, this.#width, first, later)) return;
      throw this.#clash(`${this.#lookup.file.summary.file}: one range has two rows that differ`, range());
    };
    return {
      get bytes() {
        return ranges.bytes;
      },
      open: ({ keyColumns, isAddressList, sampled }) =>
        ranges.open(keyColumns[0], isAddressList ? { names: sampled.request.keyNames ?? [] } : undefined),
      finish: () => ranges.finishLinked(this.#rangeCodes, onRepeat),
    };
  }

  #locateCells(batch: Batch, columns: number[]): void {
    for (const [place, column] of batch.count > 0 ? columns.entries() : []) {
      const source = column < batch.indexedColumns ? undefined : batch.column(column);
      const [type, known = type] = [source?.storedAs ?? null, this.#storedAs[place]];
      const areNumbers = EXACT_NUMBERS.includes(type) && EXACT_NUMBERS.includes(known);
      this.#storedAs[place] = type === known ? type : areNumbers ? 'exact' : null;
      this.#vectors[place].locate(batch, column);
      if (!source?.markNulls) continue;
      source.markNulls();
      this.#kernel.call.nullMarked(batch.count, this.#vectors[place].address);
    }
  }

  #addRows(batch: Batch, file: string): void {
    const { call } = this.#kernel;
    const cellBytes = sumOf(this.#vectors, ({ address }) => call.sumCellBytes(batch.count, address) >>> 0);
    const text = this.#text.reserve(this.#textBytes + cellBytes, this.#textBytes);
    const offsets = this.#offsets.reserve(this.#offsetBytes(this.#rows + batch.count), this.#offsetBytes(this.#rows));
    const [{ count }, width, codes] = [batch, this.#width, this.#codes.address];
    this.#rows = call.addLookupRows(count, this.#vectorList, width, offsets, text, this.#rows, this.#recent, codes);
    if (!this.#textKeys) {
      for (const row of batch.selectedRows()) this.#rangeCodes.push(this.#codes.get(CODE_BYTES * row));
      return;
    }
    const row = call.noteLookupCodes(count, codes, offsets, text, width);
    if (row < 0) return;
    const key = this.#textKeys.keys.cells.map((cells) => cells.text(row).trim());
    throw this.#clash(
      `${file}, line ${batch.lineOf(row)}: this row and an earlier one have one key, but differ`,
      key.join(', '),
    );
  }

  #clash(problem: string, key: string): RowsiftError {
    const { table, columns } = this.#lookup;
    const column = columns[this.#kernel.call.differingColumn.value];
    const advice = `A lookup takes one row for each key. Leave the others out with "lookup.${table.name}.where", or look up by more columns.`;
    const excerpt = this.#options.hidesKeys ? undefined : `The key: ${key.slice(0, 200)}`;
    return new RowsiftError('BadInput', `${problem} in "${column}". ${advice}`, { excerpt });
  }

  /** The cells of all files are read in the first one's style, so a later file must not show another. */
  #checkStyles({ sampled }: KeyFileContent, columns: number[]): void {
    const { table, file, columns: names } = this.#lookup;
    const shownBy = (style: ValueStyle): string | undefined =>
      style.type === 'date' ? style.dateOrder : style.decimal;
    for (const [place, { styles }] of table.columns.entries()) {
      for (const style of Object.values(styles)) {
        const own = shownBy(sampled.styleOf(columns[place], style.type, names[place]));
        if (own === undefined || own === (shownBy(style) ?? own)) continue;
        const what = style.type === 'date' ? 'orders of day and month' : 'decimal marks';
        const problem = `${file.summary.file} and ${sampled.request.file} have different ${what} in "${names[place]}".`;
        throw new RowsiftError('BadInput', `${problem} The files of one lookup must be written alike.`);
      }
    }
  }
}
