/*
 * The sample of a file of records. A column is parsed when it is asked for, and searches go through the raw text.
 *
 * Files are opened while a task's kernel is busy, or before there is one, so each `SampleReader` has a kernel of its own.
 * All the samples of a format share one reader, so nothing may be left in its kernel to be read after an `await`.
 */
import { isAscii } from 'node:buffer';
import { Kernel } from '../../kernel/kernel.ts';
import { Region } from '../../kernel/region.ts';
import type { Sample } from '../codecs/unpack.ts';
import { spreadOver, type TableSample } from '../table-sample.ts';
import { Cursor, ParseFault, type RecordFormat, type RecordParser } from './record-parser.ts';

/** The first rows are all that most questions need. They are looked for in this many times their likely size. */
const SPARE_ROOM = 1.5;

export type CellReader = (sample: Sample, column: number, limit: number) => string[];

export interface RecordSource<Format extends RecordFormat> {
  format: Format;
  sample: Sample;
  bytesPerRow: number;
  readCells: CellReader;
  /** The escapes, such as `\u`, that can hide any character from a search of the raw text. */
  escapes?: string[];
}

export class RecordSample<Format extends RecordFormat> implements TableSample<Format> {
  readonly format: Format;
  readonly bytesPerRow: number;
  readonly #source: RecordSource<Format>;
  readonly #wholeColumns = new Map<number, string[]>();
  #text: string | undefined;
  #hasEscapes: boolean | undefined;

  constructor(source: RecordSource<Format>) {
    this.format = source.format;
    this.bytesPerRow = source.bytesPerRow;
    this.#source = source;
  }

  cells(column: number, limit?: number): string[] {
    const known = this.#wholeColumns.get(column);
    if (known) return known.slice(0, limit);
    const cells = this.read(this.#source.readCells, column, limit);
    if (limit === undefined || cells.length < limit) this.#wholeColumns.set(column, cells);
    return cells;
  }

  spreadCells(column: number): string[] {
    return spreadOver(this.cells(column));
  }

  rows(limit?: number): string[][] {
    const columns = Array.from({ length: this.format.width }, (_, column) => this.cells(column, limit));
    return columns[0]?.map((_, row) => columns.map((cells) => cells[row])) ?? [];
  }

  mentions(sought: string | RegExp): boolean {
    const { bytes } = this.#source.sample;
    if (this.#hidesCharacters()) return true;
    if (typeof sought === 'string') return bytes.includes(sought);
    this.#text ??= bytes.toString();
    return sought.test(this.#text);
  }

  isAscii(): boolean {
    return isAscii(this.#source.sample.bytes) && !this.#hidesCharacters();
  }

  /** Programs write these files, and give a number a decimal point wherever they run. */
  hasTypedNumbers(_column: number): boolean {
    return true;
  }

  protected read(readCells: CellReader, column: number, limit = Number.POSITIVE_INFINITY): string[] {
    const { sample } = this.#source;
    const headBytes = Math.ceil(SPARE_ROOM * limit * this.bytesPerRow);
    if (headBytes < sample.bytes.length) {
      const early = readCells({ bytes: sample.bytes.subarray(0, headBytes), isWhole: false }, column, limit);
      if (early.length === limit) return early;
    }
    return readCells(sample, column, limit);
  }

  #hidesCharacters(): boolean {
    const { escapes = [], sample } = this.#source;
    this.#hasEscapes ??= escapes.some((start) => sample.bytes.includes(start));
    return this.#hasEscapes;
  }
}

export interface SampleOutcome {
  rows: number;
  badRows: number;
  /** How much of the sample was read. */
  bytes: number;
  fault?: ParseFault;
}

export class SampleReader<Parser extends RecordParser<never>> {
  readonly parser: Parser;
  readonly #kernel = new Kernel();
  readonly #text = new Region(this.#kernel);

  constructor(createParser: (kernel: Kernel) => Parser) {
    this.parser = createParser(this.#kernel);
  }

  #load({ bytes, isWhole }: Sample): Cursor {
    const cursor = new Cursor(this.#kernel, 1);
    cursor.at = this.#text.store(bytes);
    cursor.end = cursor.at + bytes.length;
    cursor.isAtEnd = isWhole;
    this.parser.findStops(cursor.at, cursor.end);
    return cursor;
  }

  /** The parser must be open. `takeBatch` returns whether to go on. */
  read(sample: Sample, takeBatch: () => boolean): SampleOutcome {
    const cursor = this.#load(sample);
    const start = cursor.at;
    const outcome: SampleOutcome = { rows: 0, badRows: 0, bytes: 0 };
    try {
      for (const { kind } of this.parser.parse(cursor)) {
        if (kind === 'bad') outcome.badRows++;
        if (kind === 'rows') outcome.rows += this.parser.rows.batch.count;
        if (kind === 'more' || (kind === 'rows' && !takeBatch())) break;
      }
    } catch (error) {
      if (!(error instanceof ParseFault)) throw error;
      outcome.fault = error;
    }
    return { ...outcome, bytes: cursor.at - start };
  }

  /** The cells of up to `limit` good rows. The parser must be open, and `makeCells` has it make a column's vector. */
  cells(sample: Sample, limit: number, makeCells: () => number): string[] {
    const texts: string[] = [];
    const { batch } = this.parser.rows;
    this.read(sample, () => {
      batch.count = Math.min(batch.count, limit - texts.length);
      const cells = makeCells();
      for (let row = 0; row < batch.count; row++) texts.push(this.#kernel.cellText(cells, row));
      return texts.length < limit;
    });
    return texts;
  }
}
