/* Walks the pages of a column chunk, forwards only, and holds those that the rows at hand lie in. */
import { MAX_RECORD_BYTES } from '../../../limits.ts';
import { about, DATA_PAGE, damaged, PAGE, PAGE_HEADER } from '../../../parquet/spec.ts';
import { CutShort, Struct } from '../../../parquet/thrift.ts';
import { type DecodedPage, detailsOf, Page, type PageContext } from './page.ts';
import { loadUnpack, type PageMemory } from './page-codecs.ts';
import { scalarSize } from './page-values.ts';
import type { Chunk, ParquetFile } from './parquet-file.ts';

const USUAL_HEADER_BYTES = 128;
/** What an entry adds to a batch at the least. */
const ENTRY_BYTES = 16;

export class ChunkReader {
  readonly chunk: Chunk;
  /** In order. In a repeated column, a page's first entries may end the row before its `firstRow`. */
  readonly pages: Page[] = [];
  /** No row from this one on will be asked for. */
  endRow = Number.POSITIVE_INFINITY;
  readonly #file: ParquetFile;
  readonly #memory: PageMemory;
  readonly #readAheadBytes: number;
  #context: PageContext | undefined;
  /** Where the next page starts, and the bytes from there on that are at hand. */
  #position: number;
  #window: Buffer = Buffer.alloc(0);
  #longestScalar = 0;
  #rowsPassed = 0;
  #entriesPassed = 0;

  /** Where it has to fetch bytes, it fetches `readAheadBytes` more. */
  constructor(file: ParquetFile, chunk: Chunk, memory: PageMemory, readAheadBytes: number) {
    this.#file = file;
    this.chunk = chunk;
    this.#memory = memory;
    this.#readAheadBytes = readAheadBytes;
    this.#position = chunk.start;
  }

  /** What a row's cells may take, on average. It grows once the dictionary is read, as any entry could be its longest. */
  get bytesPerRow(): number {
    const { unpackedBytes, entries, group } = this.chunk;
    return (unpackedBytes + entries * (ENTRY_BYTES + this.#longestScalar)) / group.rows;
  }

  /** The chunk's dictionary page, once it has been read. */
  get dictionary(): Page | undefined {
    return this.#context?.dictionary;
  }

  /** Makes `pages` hold the row group's rows from `firstRow` up to `endRow`. Usually they do, and there is no promise. */
  cover(firstRow: number, endRow: number): Promise<void> | undefined {
    this.#dropPagesBefore(firstRow);
    // Where rows repeat, only the start of the next one shows that a row has ended.
    const neededRows = endRow + Math.min(1, this.chunk.leaf.repetition);
    return this.#lacks(neededRows) ? this.#readOn(firstRow, neededRows) : undefined;
  }

  /** Writes at `to` the address of each wanted entry's scalar, or 0. An entry's number is what `wanted` has plus `shift`. */
  locate(page: Page, wanted: number, count: number, shift: number, to: number): void {
    const { indices, nullIndex, scalars } = this.decode(page);
    this.#memory.kernel.call.locateScalars(
      wanted,
      count,
      shift,
      indices,
      nullIndex,
      scalars,
      scalarSize(this.chunk.leaf.type),
      to,
    );
  }

  decode(page: Page): DecodedPage {
    try {
      return page.decoded;
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** Adds the file, row group and column to a fault. */
  explain(error: unknown): unknown {
    return about(this.#file.subject(this.chunk.group, this.chunk.leaf), error);
  }

  release(): void {
    this.#dropPagesBefore(Number.POSITIVE_INFINITY);
    this.#context?.dictionary?.lease.release();
  }

  #dropPagesBefore(row: number): void {
    const { pages } = this;
    while (pages.length > 0 && pages[0].firstRow + pages[0].rows <= row) pages.shift()?.lease.release();
  }

  #lacks(neededRows: number): boolean {
    return this.#rowsPassed < neededRows && this.#entriesPassed < this.chunk.entries;
  }

  async #readOn(firstRow: number, neededRows: number): Promise<void> {
    const { leaf, entries, group, codec, calendar } = this.chunk;
    try {
      this.#context ??= { leaf, calendar, memory: this.#memory, unpack: await loadUnpack(codec) };
      while (this.#lacks(neededRows)) {
        await this.#nextPage(this.#context, firstRow);
        this.#dropPagesBefore(firstRow);
      }
      const isWhole = this.#entriesPassed >= entries;
      if (isWhole ? this.#rowsPassed !== group.rows : this.#rowsPassed > group.rows) {
        throw damaged("its pages do not hold the row group's rows");
      }
    } catch (error) {
      throw this.explain(error);
    }
  }

  async #nextPage(context: PageContext, firstRow: number): Promise<void> {
    const { leaf } = context;
    const { call } = this.#memory.kernel;
    const header = await this.#takeHeader();
    const storedBytes = header.count(PAGE_HEADER.storedBytes);
    const details = detailsOf(header);
    const isDictionary = header.count(PAGE_HEADER.type) === PAGE.dictionary;
    const entries = isDictionary ? 0 : (details?.count(DATA_PAGE.entries) ?? 0);
    const isPassedOver = entries === 0 || (leaf.repetition === 0 && this.#rowsPassed + entries <= firstRow);
    this.#entriesPassed += entries;
    if (!details || (isPassedOver && !isDictionary)) {
      this.#rowsPassed += entries;
      return this.#advance(storedBytes);
    }
    const page = new Page(context, header, details);
    await this.#need(storedBytes);
    if (this.#window.length < storedBytes) throw new CutShort();
    page.stored = this.#window.subarray(0, storedBytes);
    this.#advance(storedBytes);
    if (isDictionary) {
      if (context.dictionary) throw damaged('it has two dictionaries');
      context.dictionary = page;
      this.#longestScalar = leaf.type.size || call.longestScalar(page.decoded.scalars, page.entries);
      return;
    }
    page.firstRow = this.#rowsPassed;
    if (leaf.repetition === 0) page.wantedEntries = Math.min(entries, this.endRow - page.firstRow);
    page.rows = leaf.repetition === 0 ? entries : call.countEqual(page.decoded.repetitions, entries, 0);
    this.#rowsPassed += page.rows;
    this.pages.push(page);
  }

  async #takeHeader(): Promise<Struct> {
    // Statistics can make a header as long as two values.
    for (let bytes = USUAL_HEADER_BYTES; ; bytes = 4 * this.#window.length) {
      // Near the chunk's end, asking for the usual size would fetch bytes that are not needed.
      const inChunk = this.chunk.end - this.#position;
      const wanted = bytes === USUAL_HEADER_BYTES && inChunk > 0 ? Math.min(bytes, inChunk) : bytes;
      await this.#need(wanted);
      try {
        const header = new Struct(this.#window);
        this.#advance(header.end);
        return header;
      } catch (error) {
        const isHopeless = this.#window.length < wanted || wanted > 2 * MAX_RECORD_BYTES;
        if (!(error instanceof CutShort) || isHopeless) throw error;
      }
    }
  }

  /** It may read past the chunk's stated end, which some writers put too early. */
  async #need(bytes: number): Promise<void> {
    if (this.#window.length >= bytes) return;
    const end = this.#position + bytes;
    const wishedEnd = Math.min(this.chunk.end, end + this.#readAheadBytes);
    this.#window = await this.#file.bytes.read(this.#position, end, wishedEnd, this.#window);
  }

  #advance(bytes: number): void {
    this.#position += bytes;
    this.#window = this.#window.subarray(bytes);
  }
}

/** How many of the rising numbers are below `limit`. */
export function countBelow(numbers: Uint32Array, limit: number): number {
  let low = 0;
  let high = numbers.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (numbers[middle] < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
