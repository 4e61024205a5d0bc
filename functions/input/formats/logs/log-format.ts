/* Each kind of access log as an input format, with the host's side of the parser in `kernel/assembly/logs/`. */

import type { Column } from '../../../batch/column.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { CELL_BYTES } from '../../../kernel/memory-map.ts';
import { Region } from '../../../kernel/region.ts';
import type { ByteReader } from '../../../storage/storage.ts';
import type { Cause } from '../../../values/cause.ts';
import { columnKey, LF, SPACE } from '../../../values/text.ts';
import type { FormatRequest } from '../../format-request.ts';
import type { InputFormat, Span } from '../../input-format.ts';
import { type Inspection, openRecords, type TextSample } from '../../records/open-records.ts';
import {
  type Cursor,
  ParsedRows,
  type ParserUse,
  type Parsing,
  parseLines,
  type RecordFormat,
  type RecordParser,
} from '../../records/record-parser.ts';
import { RecordSample, SampleReader } from '../../records/record-sample.ts';
import { RecordScanner } from '../../records/record-scanner.ts';
import {
  extraName,
  furtherColumn,
  LOG_LAYOUTS,
  type LogColumn,
  type LogField,
  type LogLayout,
  restField,
  usualColumns,
  VIRTUAL_HOST,
} from './layouts.ts';
import type { LogType } from './recognise.ts';

/** One line of junk must not give every row thousands of columns. */
const MOST_SAMPLED_EXTRAS = 100;
/** More fields than any line has, so that only lines with a virtual host are counted. */
const ALL_EXTRAS = 2 ** 30;

const readers: Partial<Record<LogType, SampleReader<LogParser>>> = {};

export function logFormat(type: LogType): InputFormat<LogFormat, ByteReader> {
  return {
    open: (file, request) => openRecords(file, request, (sample) => inspect(type, sample, request)),
    createScanner: (kernel, storage) =>
      new RecordScanner<LogFormat>(kernel, storage, new LogParser(kernel, LOG_LAYOUTS[type])),
    loadMirror: async () => (await import('../../mirror/text-mirror.ts')).createTextMirror(),
  };
}

function inspect(type: LogType, sample: TextSample, request: FormatRequest): Inspection<LogFormat> {
  const { bytes, isWhole, dataStart } = sample;
  if (isWhole && bytes.every((byte) => byte <= SPACE)) return undefined;
  const layout = LOG_LAYOUTS[type];
  const reader = readers[type] ?? new SampleReader((kernel) => new LogParser(kernel, layout));
  readers[type] = reader;
  const like = request.like?.type === type ? (request.like as LogFormat) : undefined;
  const usual = [...usualColumns(layout).keys()];
  const own = like || restField(layout) === undefined ? [] : sampledExtras(reader, sample);
  const named = [...request.columns, ...(request.joined ?? [])].map((ref) => columnKey(String(ref)));
  const further = like?.further ?? [...new Set([...own, ...named.filter((name) => furtherColumn(layout, name))])];
  const names = [...usual, ...further];
  const format = {
    names,
    width: names.length,
    ownWidth: like?.ownWidth ?? usual.length + own.length,
    further,
    dataStart,
  };
  const table = new RecordSample({
    format,
    sample,
    bytesPerRow: bytes.indexOf(LF) + 1 || bytes.length,
    readCells: (part, column, limit) => {
      reader.parser.open(format, { written: [] });
      return reader.cells(part, limit, () => reader.parser.column(column).cells());
    },
  });
  return { table, hasRecordsByLine: true };
}

/** The virtual host comes last, so that it moves no other column's position. */
function sampledExtras(reader: SampleReader<LogParser>, sample: TextSample): string[] {
  const { parser } = reader;
  let [extras, hasHost] = [0, false];
  parser.open({ further: [], ownWidth: 1 }, { written: [] });
  reader.read(sample, () => {
    while (extras < MOST_SAMPLED_EXTRAS && parser.countLongerLines(extras, false) > 0) extras++;
    hasHost ||= parser.countLongerLines(ALL_EXTRAS, true) > 0;
    return true;
  });
  return [...Array.from({ length: extras }, (_, place) => extraName(place)), ...(hasHost ? [VIRTUAL_HOST] : [])];
}

/** How many times longer a cell can be than its field: a byte that is not UTF-8 is written as the four of `\xNN`. */
const MOST_GROWTH = 4;

export interface LogFormat extends RecordFormat {
  /** The names of the columns after the usual ones: those that whole rows have, and then any others that the job names. */
  further: string[];
  ownWidth: number;
}

export class LogParser implements RecordParser<LogFormat> {
  readonly rows: ParsedRows;
  readonly longRecordAdvice = 'Check its line ends.';
  readonly #kernel: Kernel;
  readonly #fields: LogField[];
  readonly #neededFields: number;
  readonly #layout: LogLayout;
  readonly #usual: LogColumn[];
  readonly #fieldList: number;
  readonly #bitmaps: Region;
  #columns: LogColumn[] = [];
  /** Set while whole rows are written: how many fields after the agent they have, and whether the virtual host. */
  #written: { extras: number; hasHost: boolean } | undefined;
  #longerLines = 0;

  constructor(kernel: Kernel, layout: LogLayout) {
    const { original, later } = layout;
    this.#layout = layout;
    this.#kernel = kernel;
    this.#fields = [...original, ...later];
    this.#neededFields = original.length;
    this.#usual = [...usualColumns(layout).values()];
    const packed = this.#fields.flatMap(({ kind, followedBy }) => [
      kind,
      followedBy.reduceRight((rest, next) => 4 * rest + next, 0),
    ]);
    this.#fieldList = kernel.storeNumbers(packed);
    this.#bitmaps = new Region(kernel);
    this.rows = new ParsedRows(kernel);
    this.rows.layOut((1 + this.#fields.length) * CELL_BYTES);
  }

  open({ further, ownWidth }: Pick<LogFormat, 'further' | 'ownWidth'>, { written }: Pick<ParserUse, 'written'>): void {
    this.#columns = [...this.#usual, ...further.map((name) => furtherColumn(this.#layout, name) as LogColumn)];
    const isWhole = new Set(written.filter((column) => column < ownWidth)).size === ownWidth;
    const names = written.map((column) => further[column - this.#usual.length]);
    let extras = 0;
    while (names.includes(extraName(extras))) extras++;
    this.#written = isWhole ? { extras, hasHost: names.includes(VIRTUAL_HOST) } : undefined;
    this.#longerLines = 0;
  }

  notes(): Pick<Span, 'longerLines'> {
    return { longerLines: this.#longerLines };
  }

  /** How many of the batch's lines have more than `extras` fields after the agent, or, with `countsHosts`, a virtual host. */
  countLongerLines(extras: number, countsHosts: boolean): number {
    const { batch, table, rowBytes } = this.rows;
    const rest = restField(this.#layout);
    if (rest === undefined) return 0;
    return this.#kernel.call.countLongerLines(
      batch.count,
      table,
      rowBytes,
      (1 + rest) * CELL_BYTES,
      extras,
      Number(countsHosts),
    );
  }

  findStops(start: number, end: number): void {
    const bitmapBytes = 8 * Math.ceil((end - start) / 64 + 4);
    this.#kernel.call.findLogStops(start, end, this.#bitmaps.reserve(3 * bitmapBytes), bitmapBytes);
  }

  parse(cursor: Cursor): Parsing {
    return parseLines(
      cursor,
      (limit) => this.#readLines(cursor, limit),
      (end) => [{ kind: 'bad', start: cursor.at, end, line: cursor.line, cause: this.#lastCause() }],
    );
  }

  column(column: number): Column {
    return { kind: 'text', cells: () => this.#makeVector(column) };
  }

  #makeVector(column: number): number {
    const { batch, table, rowBytes } = this.rows;
    const { field, cut } = this.#columns[column];
    return this.rows.makeVector(column, (cells, to) =>
      this.#kernel.call.makeLogCells(batch.count, table, rowBytes, (1 + field) * CELL_BYTES, cut, cells, to),
    );
  }

  #readLines(cursor: Cursor, limit: number): number {
    const start = cursor.at;
    // `findStops` put a line feed after the bytes at hand, which counts where the file ends there.
    const end = cursor.end + Number(cursor.isAtEnd);
    const fields = [this.#fieldList, this.#fields.length, this.#neededFields] as const;
    const count = this.#kernel.call.readLogLines(start, limit, end, ...fields, this.rows.table);
    cursor.followKernel();
    const mostBytes = MOST_GROWTH * (cursor.at - start) + 2 * count * this.#columns.length;
    // An alias repeats a part of the line.
    this.rows.startBatch(count, mostBytes, this.#layout.aliases ? 2 * mostBytes : mostBytes);
    if (this.#written) this.#longerLines += this.countLongerLines(this.#written.extras, !this.#written.hasHost);
    return count;
  }

  #lastCause(): Cause {
    const field: LogField | undefined = this.#fields[this.#kernel.call.amissField.value];
    if (!field) return { code: 'malformed', words: 'has a carriage return inside it' };
    return {
      code: 'malformed',
      words: `is cut short, or not a line of this kind of log, at "${field.columns[0].name}"`,
    };
  }
}
