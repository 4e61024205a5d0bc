/* A column with one entry for each row, read straight from the pages of its chunk for the rows that are selected. */
import { isUtf8 } from 'node:buffer';
import type { Batch } from '../../../batch/batch.ts';
import type { Column } from '../../../batch/column.ts';
import { BATCH_ROWS, CELL_BYTES, SELECTION, VALUE_BYTES } from '../../../kernel/memory-map.ts';
import {
  CHECK_NOTHING,
  CHECK_QUOTES,
  CHECK_QUOTES_AND_UTF8,
  HAS_NON_ASCII,
  HAS_QUOTE,
  SCALAR_DATE,
  SCALAR_LONG_DECIMAL,
  SCALAR_SIGNED,
  SCALAR_TIMESTAMP,
  SPELLED_PLAINLY,
} from '../../../kernel/parquet-memory-map.ts';
import type { LeafType } from '../../../parquet/leaf-type.ts';
import { type ChunkReader, countBelow } from './chunk-reader.ts';
import type { Page } from './page.ts';
import type { Lease } from './page-codecs.ts';
import { scalarSize } from './page-values.ts';
import { type CellOrder, type ScalarWriter, storedTypeOf, valueScaleOf, valueTypeOf } from './scalar-writer.ts';

const SIGNED_KINDS = [SCALAR_SIGNED, SCALAR_DATE, SCALAR_TIMESTAMP];
/** Names the table of a dictionary's values, as a spelling names that of its cells. */
const VALUES = -1;
/** Checking a stretch of a page in bulk pays if at least one text in this many is wanted. */
const TEXTS_PER_WANTED = 4;

/** The rows of a row group that a batch stands for. */
export interface BatchRows {
  readonly batch: Batch;
  readonly firstRow: number;
  readonly rowCount: number;
  /** Memory that lasts as long as the batch. */
  readonly lease: Lease;
}

/** Gets the selected rows that lie in a page, as a list in the kernel. A row plus `shift` is its entry there. */
type PageVisitor = (page: Page, rows: number, count: number, shift: number) => void;

export class FlatColumn {
  readonly #view: BatchRows;
  readonly #reader: ChunkReader;
  readonly #writer: ScalarWriter;
  readonly #type: LeafType;
  /** The column where it is read from plain pages, and where through the dictionary. */
  readonly #plain: Column;
  #coded: Column | undefined;
  #dictionaryCheck: number | undefined;
  /** The dictionary's cells or values by code, or 0 where its values are too long. */
  readonly #tables = new Map<number, number>();
  /** How many rows were converted one by one for want of such a table. */
  #convertedRows = 0;
  /** Room for the codes of a batch that spans pages. */
  #joinedCodes = 0;

  /** `cells` makes its cell vector for the batch at hand. */
  constructor(view: BatchRows, reader: ChunkReader, writer: ScalarWriter, cells: () => number) {
    this.#view = view;
    this.#reader = reader;
    this.#writer = writer;
    this.#type = reader.chunk.leaf.type;
    const type = valueTypeOf(this.#type);
    const storedAs = storedTypeOf(this.#type);
    const readValues = (wanted: 'number' | 'date', to: number): number | undefined =>
      wanted === type ? this.#readValues(to) : undefined;
    const markNulls = (): void => this.#markNulls();
    const storedBytes = ['binary', 'uuid', 'string'].includes(storedAs) ? (): number => this.#storedBytes() : undefined;
    const compareDoubles = storedAs === 'float64' ? this.#compareDoubles.bind(this) : undefined;
    const markEmptyStrings =
      storedAs === 'string' && this.#type.size === 0 ? this.#markEmptyStrings.bind(this) : undefined;
    this.#plain = type
      ? { kind: 'values', type, cells, readValues, compareDoubles, markNulls, storedAs, storedBytes }
      : { kind: 'text', cells, markEmptyStrings, markNulls, storedAs, storedBytes };
  }

  /** The column as the batch at hand has it. */
  get column(): Column {
    const page = this.#dictionaryPage();
    if (!page) return this.#plain;
    this.#coded ??= {
      ...this.#plain,
      kind: 'dictionary',
      dictionary: { size: page.entries + 1 },
      codes: () => this.#codes(),
    };
    return this.#coded;
  }

  /** Returns the size of the cells. */
  writeCells(spelling: number, cells: number): number {
    const { batch, lease } = this.#view;
    // Texts that can stand as they are need no converting, and are found as quickly in the dictionary itself.
    const isAsStored = spelling === SPELLED_PLAINLY && this.#checkDictionary() === CHECK_NOTHING;
    const table =
      !isAsStored &&
      this.#table(spelling, CELL_BYTES, (order, page) => {
        this.#writer.writeCells(this.#type, spelling, order, page.lease);
        return true;
      });
    if (table) return batch.kernel.call.gatherCells(batch.count, this.#codes(), table, cells);
    let bytes = 0;
    this.#eachPage((page, rows, count, shift) => {
      const order = this.#locate(cells, page, rows, count, shift);
      if (spelling === SPELLED_PLAINLY)
        order.check = page.isIndexed ? this.#checkDictionary() : this.#checkPage(page, order);
      bytes += this.#writer.writeCells(this.#type, spelling, order, lease);
    });
    return bytes;
  }

  #readValues(to: number): number | undefined {
    const { batch } = this.#view;
    const { call } = batch.kernel;
    const { kind, size } = this.#type;
    const isInteger = SIGNED_KINDS.includes(kind) || (kind === SCALAR_LONG_DECIMAL && size > 0 && size <= 16);
    const table =
      !isInteger && this.#table(VALUES, VALUE_BYTES, (order) => this.#writer.readValues(this.#type, order) >= 0);
    if (table) return call.gatherValues(batch.count, this.#codes(), table, to);
    let missing = 0;
    this.#eachPage((page, rows, count, shift) => {
      const { indices, nullIndex, scalars } = this.#reader.decode(page);
      const inPage = isInteger
        ? call.readIntegers(rows, count, shift, indices, nullIndex, scalars, kind, size, valueScaleOf(this.#type), to)
        : this.#writer.readValues(this.#type, this.#locate(to, page, rows, count, shift));
      missing += inPage < 0 ? Number.NaN : inPage;
    });
    return Number.isNaN(missing) ? undefined : missing;
  }

  #compareDoubles(bound: number, verdicts: number, to: number): void {
    this.#eachPage((page, rows, count, shift) => {
      const { indices, nullIndex, scalars } = this.#reader.decode(page);
      this.#view.batch.kernel.call.compareDoubles(rows, count, shift, indices, nullIndex, scalars, bound, verdicts, to);
    });
  }

  #markEmptyStrings(): boolean {
    let isSure = true;
    this.#eachPage((page, rows, count, shift) => {
      const { indices, nullIndex, scalars } = this.#reader.decode(page);
      isSure &&= this.#view.batch.kernel.call.markEmptyScalars(rows, count, shift, indices, nullIndex, scalars) !== 0;
    });
    return isSure;
  }

  #markNulls(): void {
    if (this.#reader.chunk.leaf.definition === 0) return;
    this.#eachPage((page, rows, count, shift) => {
      const { presence, indices, nullIndex } = this.#reader.decode(page);
      if (presence !== 0) this.#view.batch.kernel.call.markNullEntries(rows, count, shift, indices, nullIndex);
    });
  }

  #storedBytes(): number {
    const { batch, lease, rowCount } = this.#view;
    const cells = lease.take(rowCount * CELL_BYTES);
    this.#eachPage((...part) => {
      const { count, scalars, rows } = this.#locate(cells, ...part);
      batch.kernel.call.locateBytes(count, scalars, rows, cells, this.#type.size);
    });
    return cells;
  }

  /** Undefined unless every page at hand refers to it. */
  #dictionaryPage(): Page | undefined {
    const { pages, dictionary } = this.#reader;
    return (pages.length === 1 ? pages[0].isIndexed : pages.every((page) => page.isIndexed)) ? dictionary : undefined;
  }

  #codes(): number {
    const { batch, firstRow, rowCount } = this.#view;
    const [first] = this.#reader.pages;
    if (firstRow + rowCount <= first.firstRow + first.rows) {
      return this.#reader.decode(first).indices + 4 * (firstRow - first.firstRow);
    }
    this.#joinedCodes ||= (this.#reader.dictionary as Page).lease.take(4 * BATCH_ROWS);
    this.#eachPage((page, _rows, _count, shift) => {
      const { indices } = this.#reader.decode(page);
      const start = Math.max(0, shift);
      const end = Math.min(page.rows, rowCount + shift);
      batch.kernel.copyWithin(this.#joinedCodes + 4 * (start - shift), indices + 4 * start, indices + 4 * end);
    });
    return this.#joinedCodes;
  }

  /**
   * The whole dictionary, converted, or 0. It is made only once as many rows have been asked for as it has items, so
   * that a few rows never pay for a large dictionary.
   */
  #table(name: number, resultBytes: number, convert: (order: CellOrder, page: Page) => boolean): number {
    const page = this.#dictionaryPage();
    if (!page) return 0;
    const known = this.#tables.get(name);
    if (known !== undefined) return known;
    const { batch, rowCount } = this.#view;
    // A batch that is mostly selected promises that the row group's others will be.
    this.#convertedRows +=
      2 * batch.count > rowCount && rowCount > BATCH_ROWS / 8 ? this.#reader.chunk.entries / 2 : batch.count;
    if (this.#convertedRows < page.entries) return 0;
    const { scalars, counting } = this.#writer;
    let table = page.lease.take((page.entries + 1) * resultBytes);
    for (let first = 0; first <= page.entries && table !== 0; first += BATCH_ROWS) {
      const count = Math.min(BATCH_ROWS, page.entries + 1 - first);
      batch.kernel.call.locateScalars(
        counting,
        count,
        first,
        0,
        0,
        page.decoded.scalars,
        scalarSize(this.#type),
        scalars,
      );
      if (first + count > page.entries) batch.kernel.words[scalars / 4 + count - 1] = 0;
      const order = {
        count,
        scalars,
        rows: counting,
        cells: table + first * resultBytes,
        check: this.#checkDictionary(),
      };
      if (!convert(order, page)) table = 0;
    }
    this.#tables.set(name, table);
    return table;
  }

  #locate(cells: number, page: Page, rows: number, count: number, shift: number): CellOrder {
    const { scalars } = this.#writer;
    this.#reader.locate(page, rows, count, shift, scalars);
    return { count, scalars, rows, cells };
  }

  /** What is left to check of each of the dictionary's texts, once all of them have been looked at in bulk. */
  #checkDictionary(): number | undefined {
    const page = this.#reader.dictionary;
    if (!page?.hasSpacedTexts || page.entries === 0) return undefined;
    const { scalars } = page.decoded;
    this.#dictionaryCheck ??= this.#checkStretch(scalars, scalars + (page.entries - 1) * CELL_BYTES);
    return this.#dictionaryCheck;
  }

  /** The same for the texts of a plain page, unless only a few of them are wanted. */
  #checkPage(page: Page, { count, scalars }: CellOrder): number | undefined {
    if (!page.hasSpacedTexts) return undefined;
    const listed = this.#view.batch.kernel.words.subarray(scalars / 4, scalars / 4 + count);
    const [first = 0, last = 0] = [listed.find((scalar) => scalar !== 0), listed.findLast((scalar) => scalar !== 0)];
    return (last - first) / CELL_BYTES > TEXTS_PER_WANTED * count ? undefined : this.#checkStretch(first, last);
  }

  #checkStretch(firstScalar: number, lastScalar: number): number {
    const { bytes, words, call } = this.#view.batch.kernel;
    const start = words[firstScalar / 4];
    const end = words[lastScalar / 4 + 1];
    const found = call.surveyTexts(start, end);
    if (found & HAS_NON_ASCII && !isUtf8(bytes.subarray(start, end))) return CHECK_QUOTES_AND_UTF8;
    return found & HAS_QUOTE ? CHECK_QUOTES : CHECK_NOTHING;
  }

  /** A page that holds no selected row is passed over, and so never unpacked. */
  #eachPage(visit: PageVisitor): void {
    const { batch, firstRow, rowCount } = this.#view;
    let place = 0;
    for (const page of this.#reader.pages) {
      const shift = firstRow - page.firstRow;
      const end = page.rows - shift >= rowCount ? batch.count : countBelow(batch.selectedRows(), page.rows - shift);
      if (end > place) visit(page, SELECTION + 4 * place, end - place, shift);
      place = end;
    }
  }
}
