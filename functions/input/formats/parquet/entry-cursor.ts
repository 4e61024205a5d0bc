/* Steps through the entries that some rows have in one leaf of a nested column. */
import { BATCH_ROWS, CELL_BYTES } from '../../../kernel/memory-map.ts';
import type { ChunkReader } from './chunk-reader.ts';
import type { Page } from './page.ts';
import { Lease, type PageMemory } from './page-codecs.ts';
import type { ScalarWriter } from './scalar-writer.ts';

const rowStarts = new WeakMap<Page, number>();

/** The page's entries that belong to a row, as a start and an end. */
function entriesOfRow(page: Page, row: number): [start: number, end: number] {
  const place = row - page.firstRow;
  const { repetitions } = page.decoded;
  if (repetitions === 0) return [place, place + 1];
  let starts = rowStarts.get(page);
  if (starts === undefined) {
    starts = page.lease.take(4 * (page.rows + 1)) / 4;
    const { words } = page.lease.kernel;
    let next = starts;
    for (let entry = 0; entry < page.entries; entry++) if (words[repetitions / 4 + entry] === 0) words[next++] = entry;
    words[next] = page.entries;
    rowStarts.set(page, starts);
  }
  const { words } = page.lease.kernel;
  return [place < 0 ? 0 : words[starts + place], words[starts + place + 1]];
}

/** Some entries of one page. */
interface EntryList {
  page: Page;
  /** The address of their numbers. */
  entries: number;
  count: number;
}

/** Lists at `entries` the entries of `rows`, which the reader covers, up to BATCH_ROWS at a time. */
export function* listEntries(reader: ChunkReader, rows: ArrayLike<number>, entries: number): Generator<EntryList> {
  const spillsOver = Math.min(1, reader.chunk.leaf.repetition);
  let first = 0;
  for (const page of reader.pages) {
    while (first < rows.length && rows[first] < page.firstRow - spillsOver) first++;
    let count = 0;
    for (let place = first; place < rows.length && rows[place] < page.firstRow + page.rows; place++) {
      reader.decode(page);
      const [start, end] = entriesOfRow(page, rows[place]);
      for (let entry = start; entry < end; entry++) {
        page.lease.kernel.words[entries / 4 + count++] = entry;
        if (count < BATCH_ROWS) continue;
        yield { page, entries, count };
        count = 0;
      }
    }
    if (count > 0) yield { page, entries, count };
  }
}

export class EntryCursor {
  /** The levels of the current entry. Past the last, the definition level is -1. */
  definition = -1;
  repetition = 0;
  /** Where its cell is. */
  cellStart = 0;
  cellEnd = 0;
  readonly #reader: ChunkReader;
  readonly #writer: ScalarWriter;
  readonly #spelling: number;
  readonly #lists: Generator<EntryList>;
  readonly #lease: Lease;
  readonly #textLease: Lease;
  #list: EntryList | undefined;
  #cells = 0;
  #place = 0;

  /** `rows` count in the row group. */
  constructor(reader: ChunkReader, rows: number[], spelling: number, writer: ScalarWriter, memory: PageMemory) {
    this.#reader = reader;
    this.#writer = writer;
    this.#spelling = spelling;
    this.#lease = new Lease(memory);
    this.#textLease = new Lease(memory);
    this.#lists = listEntries(reader, rows, this.#lease.take(4 * BATCH_ROWS, 'prepaid'));
    this.advance();
  }

  advance(): void {
    if (++this.#place >= (this.#list?.count ?? 0)) this.#nextList();
    if (!this.#list) {
      this.definition = -1;
      this.repetition = 0;
      return;
    }
    const { definitions, decoded } = this.#list.page;
    const { repetitions } = decoded;
    const { words } = this.#lease.kernel;
    const entry = words[this.#list.entries / 4 + this.#place];
    this.definition = definitions === 0 ? this.#reader.chunk.leaf.definition : words[definitions / 4 + entry];
    this.repetition = repetitions === 0 ? 0 : words[repetitions / 4 + entry];
    this.cellStart = words[this.#cells / 4 + 2 * this.#place];
    this.cellEnd = words[this.#cells / 4 + 2 * this.#place + 1];
  }

  release(): void {
    this.#lease.release();
    this.#textLease.release();
  }

  #nextList(): void {
    this.#list = this.#lists.next().value;
    this.#place = 0;
    if (!this.#list) return;
    const { page, entries, count } = this.#list;
    const { scalars, counting } = this.#writer;
    this.#textLease.release();
    this.#cells = this.#textLease.take(count * CELL_BYTES);
    this.#reader.locate(page, entries, count, 0, scalars);
    const order = { count, scalars, rows: counting, cells: this.#cells };
    this.#writer.writeCells(this.#reader.chunk.leaf.type, this.#spelling, order, this.#textLease);
  }
}
