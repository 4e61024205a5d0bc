/* Delimited text as an input format. */

import { isUtf8 } from 'node:buffer';
import type { Tally } from '../../../batch/batch.ts';
import type { ValueColumn } from '../../../batch/vectors.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { MAX_RECORD_BYTES } from '../../../limits.ts';
import { matchColumn } from '../../../schema/column-refs.ts';
import type { ByteReader, Storage } from '../../../storage/storage.ts';
import { prepend } from '../../codecs/byte-readers.ts';
import { asUtf8, checkUtf8, encodingOf, UTF_8 } from '../../codecs/encodings.ts';
import { readSample, type UnpackedFile, unpack } from '../../codecs/unpack.ts';
import { formatQuestion } from '../../format-question.ts';
import type { FormatRequest } from '../../format-request.ts';
import {
  type Cuts,
  evenCuts,
  type InputFormat,
  type InspectedFile,
  type RowSink,
  type Scanner,
  type ScanRequest,
  type Span,
  type TwinModel,
  type TwinReader,
} from '../../input-format.ts';
import { widestWindow, withTextRange } from '../../input-window.ts';
import { refuseBinary, refuseMarkup } from '../../other-formats.ts';
import { describeStop, swallowsRows } from './faults.ts';
import { findFormat } from './find/find-format.ts';
import type { TableFormat } from './format.ts';
import { type LineState, SpanScanner } from './scan/span-scanner.ts';
import { FOOT_BYTES } from './totals.ts';
import { MOST_ADDED_BYTES, startsOddly } from './unlabelled-totals.ts';
import type { waysOut } from './ways-out.ts';

/*
 * Finding a small file's format and styles takes longer than scanning it, and the files of a folder are nearly always
 * alike. A twin of a file starts with the same bytes, header included, and has only rows that leave nothing to find out:
 * each is one line of the header's width, whose numbers and dates read the same in any style.
 */

/** A regular expression keeps a backtracking point for each row that it passes, so it is run on a few rows at a time. */
const ROWS_AT_ONCE = 100;
/** The regular expression that checks a twin's rows has a part for each column, so wider files have no twins. */
const MOST_COLUMNS = 500;

/** Undefined if the model's format rests on more than its header. */
export function twinReader({
  start,
  format,
  encoding,
  values,
}: TwinModel<TableFormat>): TwinReader<ByteReader> | undefined {
  const { width, cellCounts, dataStart, delimiter = ' ' } = format;
  const names = format.top?.names ?? [];
  const isPlainDialect = encoding === UTF_8 && /[,;|\t]/.test(delimiter) && !format.backslash;
  const hasTotals =
    format.totalsRow ||
    format.oddFirstRow !== undefined ||
    format.summed?.some(({ leastSum }) => leastSum !== undefined);
  const isPlainGrid =
    names.length === width && width <= MOST_COLUMNS && cellCounts.length === 1 && cellCounts[0] === width;
  if (!isPlainDialect || hasTotals || !isPlainGrid || names.some((name) => name.trim() === '')) return undefined;

  const rows = new RegExp(`(?:${rowPattern(format, values)}(?:\\r?\\n|$)){1,${ROWS_AT_ONCE}}`, 'y');
  return ({ sample: { bytes, isWhole }, rest }) => {
    const data = bytes.subarray(dataStart);
    if (!isWhole || data.length === 0 || start.compare(bytes, 0, dataStart, 0, dataStart) !== 0 || !isUtf8(data))
      return undefined;
    const text = data.toString('latin1');
    for (rows.lastIndex = 0; rows.lastIndex < text.length; ) if (!rows.test(text)) return undefined;
    return format.summed && startsOddly(data, format) ? undefined : prepend(data, rest);
  };
}

function rowPattern(format: TableFormat, values: ValueColumn[]): string {
  const delimiter = literally(format.delimiter as string);
  const text = `[^${delimiter}"\\r\\n\\0]*`;
  const cells = Array<string>(format.width).fill(format.quote ? `(?:${text}|"[^"\\r\\n\\0]*")` : text);
  for (const { column } of values) {
    const [{ style }, ...others] = values.filter((value) => value.column === column);
    const fraction = style.type === 'number' && style.decimal === '.' ? '(?:\\.(?:\\d\\d?|\\d{4,}))?' : '';
    const value = style.type === 'number' ? `-?\\d+${fraction}` : `\\d{4}-\\d\\d-\\d\\d${text}`;
    // Without a digit, a value is missing or unreadable whatever the style.
    const plain = others.some((other) => other.style.type !== style.type) ? '' : `(?:${value}|[A-Za-z/\\\\-]*)`;
    cells[column] = format.quote ? `(?:${plain}|"${plain}")` : plain;
  }
  return cells.join(delimiter);
}

/** A pattern for these bytes, given as Latin-1. */
function literally(bytes: string): string {
  return Buffer.from(bytes, 'latin1').toString('hex').replace(/../g, '\\x$&');
}

export const csvFormat: InputFormat<TableFormat, ByteReader> = {
  open: openCsv,
  twinReader,
  createScanner: (kernel, storage) => new CsvScanner(kernel, storage),
  loadMirror: async () => (await import('../../mirror/text-mirror.ts')).createTextMirror(),
};

class CsvScanner implements Scanner<TableFormat, ByteReader> {
  readonly #storage: Storage;
  readonly #spans: SpanScanner;
  #waysOut: typeof waysOut | undefined;

  constructor(kernel: Kernel, storage: Storage) {
    this.#storage = storage;
    this.#spans = new SpanScanner(kernel);
  }

  get tally(): Tally {
    return this.#spans.tally;
  }

  scan(scanRequest: ScanRequest<TableFormat, ByteReader>, sink: RowSink): Promise<Span | undefined> {
    const { format, extent, request, use } = scanRequest;
    const from = 'from' in extent ? (extent.from as LineState | undefined) : undefined;
    return withTextRange(this.#storage, scanRequest, sink, async (range, progress) => {
      const firstLine = range.startsMidFile ? 0 : format.linesBeforeData + 1;
      const offset = 'start' in extent ? extent.start - Number(range.startsMidFile) : format.dataStart;
      const reopen = scanRequest.file.bytes > MOST_ADDED_BYTES ? undefined : () => this.#reopen(scanRequest);
      let hasSwallowedRows = false;
      const span = await this.#spans.scan(
        { format, from, offset, seesTotals: use.seesTotals, reopen, widestWindow: widestWindow(use), ...range },
        {
          consume: (batch) => sink.consume(batch),
          reject: async (line, cause, text) => {
            this.#waysOut ??= (await import('./ways-out.ts')).waysOut;
            const row = { line: firstLine + line, cause, text, ...this.#waysOut(cause, text, format, request) };
            hasSwallowedRows = swallowsRows(text, format);
            return (await sink.reject(hasSwallowedRows ? { ...row, isInDoubt: true } : row)) && !hasSwallowedRows;
          },
          progress,
          takeNonRow: sink.takeNonRow,
          firstLine,
        },
      );
      if (!span) return undefined;
      const { lineEnds, stop, hasRepeats, ...states } = span;
      if (hasRepeats) {
        const repeats = `${request.file} repeats its header, as files that were joined end to end do. The repeats are dropped`;
        sink.warn?.(
          `${repeats}${format.totalsRow ? ', but only the last total is: drop any others with "where"' : ''}.`,
        );
      }
      const reason = hasSwallowedRows ? 'swallowed-rows' : stop?.reason;
      return {
        endLine: firstLine + lineEnds,
        stop: stop && {
          line: firstLine + stop.line,
          fault: reason && reason !== 'bad-rows' ? describeStop(reason, request) : undefined,
        },
        ...states,
      };
    });
  }

  async #reopen({ file, request, format }: ScanRequest<TableFormat, ByteReader>): Promise<ByteReader> {
    const { sample, rest } = await asUtf8(await unpack(this.#storage, file, request.file), request);
    const text = prepend(sample.bytes, rest);
    await readSample(text, format.dataStart);
    return text;
  }
}

/** The table's `data` is the text from `format.dataStart` to the end. */
export async function openCsv(
  file: UnpackedFile,
  request: FormatRequest,
): Promise<InspectedFile<TableFormat, ByteReader> | undefined> {
  refuseBinary(file.sample.bytes, request);
  checkColumnList(request);
  const encoding = encodingOf(request);
  let { sample, rest } = await asUtf8(file, request);
  refuseMarkup(sample.bytes, request.file);
  // A map task may sample the first input again, and must find what Plan found.
  const like = request.first?.name === request.file ? undefined : request.like;
  for (;;) {
    checkUtf8(sample, request);
    const table = findFormat(sample, { ...request, like });
    if (table === 'empty') return undefined;
    if (table !== 'needs-more') {
      const { dataStart, linesBeforeData } = table.format;
      const isAsStored = file.compression.length === 0 && encoding === UTF_8;
      return {
        table,
        found: { encoding, linesBeforeData },
        cuts: isAsStored ? cutsOf(table.format, file.stored.bytes) : undefined,
        data: prepend(sample.bytes.subarray(dataStart), rest),
      };
    }
    const { length } = sample.bytes;
    sample = await readSample(prepend(sample.bytes, rest), length + Math.min(4 * length, MAX_RECORD_BYTES));
  }
}

/** On the command line, "Key, Size" is one name. */
function checkColumnList(request: FormatRequest): void {
  const given = request.options.columns ?? [];
  const columns = given.flatMap((name) => name.split(', '));
  const hasAll = (names: string[]): boolean =>
    request.columns.every((ref) => matchColumn({ names, width: names.length }, ref) !== undefined);
  if (columns.length === given.length || hasAll(given) || !hasAll(columns)) return;
  const problem = `The job lacks a column of ${request.file}, because a comma with a space after it is part of one name.`;
  throw formatQuestion(request, problem, [{ columns }]);
}

/** Which row `totalsRow` drops depends on those above it, so one task must have the file's whole foot. */
function cutsOf({ dataStart, totalsRow }: TableFormat, size: number): Cuts {
  const cuts = evenCuts(dataStart, size);
  if (!totalsRow) return cuts;
  const divide: Cuts['divide'] = (count) =>
    cuts
      .divide(count)
      .filter(([start], part) => part === 0 || start < size - FOOT_BYTES)
      .map(([start, end]) => [start, end < size - FOOT_BYTES ? end : size]);
  return { ...cuts, divide };
}
