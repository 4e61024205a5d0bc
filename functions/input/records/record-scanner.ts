/* Feeds a parser the bytes of a file or a cut, and hands on what it finds. A cut owns the lines that start in it. */
import type { Tally } from '../../batch/batch.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { MAX_RECORD_BYTES, RECORD_LIMIT } from '../../limits.ts';
import type { ByteReader, Storage } from '../../storage/storage.ts';
import { CR } from '../../values/text.ts';
import type { RowSink, Scanner, ScanRequest, Span } from '../input-format.ts';
import { InputWindow, type TextRange, withTextRange } from '../input-window.ts';
import {
  Cursor,
  type Finding,
  ParseFault,
  type RecordFormat,
  RecordLines,
  type RecordParser,
} from './record-parser.ts';

/** A record at the limit is known to be whole only once a few bytes after it are at hand. */
const MOST_HELD_BYTES = MAX_RECORD_BYTES + 16;
/** Every line starts in the same state, so no task has to guess. */
const STATES = { from: 'record', to: 'record' };

type BadRow = Omit<Extract<Finding, { kind: 'bad' }>, 'kind'>;

export class RecordScanner<Format extends RecordFormat> implements Scanner<Format, ByteReader> {
  readonly #kernel: Kernel;
  readonly #storage: Storage;
  readonly #parser: RecordParser<Format>;
  readonly #window: InputWindow;
  readonly #places: RecordLines;

  constructor(kernel: Kernel, storage: Storage, parser: RecordParser<Format>) {
    this.#kernel = kernel;
    this.#storage = storage;
    this.#parser = parser;
    this.#window = new InputWindow(kernel);
    this.#places = new RecordLines(kernel, this.#window, parser.rows);
    parser.rows.batch.vectors = parser;
    parser.rows.batch.places = this.#places;
  }

  get tally(): Tally {
    return this.#parser.rows.batch.tally;
  }

  scan(request: ScanRequest<Format, ByteReader>, sink: RowSink): Promise<Span | undefined> {
    return withTextRange(this.#storage, request, sink, async (range, progress) => {
      const cursor = new Cursor(this.#kernel, range.startsMidFile ? 0 : 1);
      this.#window.open(range.source, range.end);
      const { extent, format, use } = request;
      this.#parser.open(format, {
        ...use,
        takeNonRow: sink.takeNonRow,
        takesAll: use.written.length > 0 ? request.request.takesAll : undefined,
      });
      this.#places.sourceOffset = 'data' in extent ? format.dataStart : extent.start - Number(range.startsMidFile);
      cursor.at = this.#window.start;
      await this.#readOn(cursor, range);
      if (range.startsMidFile && !(await this.#seekLineStart(cursor, range))) return undefined;

      let stop: Span['stop'];
      try {
        for (const finding of this.#parser.parse(cursor)) {
          if (finding.kind === 'more') {
            if ('data' in extent && cursor.at >= cursor.limit) break;
            if (cursor.end - cursor.at > MOST_HELD_BYTES) throw this.#tooLong(cursor.line);
            await this.#readOn(cursor, range);
            progress?.(Math.min(this.#window.position, range.end));
          } else stop = await this.#handOn(finding, cursor, sink);
          if (stop) break;
        }
      } catch (error) {
        if (!(error instanceof ParseFault)) throw error;
        stop = { line: error.line, fault: error.failure };
      }
      return { ...STATES, ...this.#parser.notes?.(), endLine: cursor.line, stop };
    });
  }

  async #readOn(cursor: Cursor, range: TextRange): Promise<void> {
    const window = this.#window;
    window.consumeTo(cursor.at);
    await window.fill();
    cursor.at = window.start;
    cursor.end = window.end;
    cursor.isAtEnd = window.isAtEnd;
    cursor.limit = window.start + range.end - window.position;
    this.#parser.findStops(window.start, window.end);
  }

  /** Returns whether a line starts in the range. */
  async #seekLineStart(cursor: Cursor, range: TextRange): Promise<boolean> {
    for (;;) {
      const lineFeed = cursor.findLineFeed();
      cursor.at = lineFeed === undefined ? cursor.end : lineFeed + 1;
      if (cursor.at >= cursor.limit) return false;
      if (lineFeed !== undefined) return true;
      if (cursor.isAtEnd) return false;
      await this.#readOn(cursor, range);
    }
  }

  async #handOn(finding: Exclude<Finding, { kind: 'more' }>, cursor: Cursor, sink: RowSink): Promise<Span['stop']> {
    if (finding.kind === 'bad') {
      if (finding.end - finding.start > MAX_RECORD_BYTES) throw this.#tooLong(finding.line);
      this.tally.read++;
      return this.#reject([finding], sink);
    }
    const { rows } = this.#parser;
    const { batch } = rows;
    // A batch takes no further record once it is large, so only its last can be long.
    const [start, end] = rows.recordOf(batch.count - 1);
    if (end - start > MAX_RECORD_BYTES)
      throw this.#tooLong(finding.line + cursor.lineFeedsBetween(finding.start, start));
    this.tally.read += batch.count;
    this.#places.takesWholeLines = !finding.isInArray;
    batch.lineOf = (row) => finding.line + cursor.lineFeedsBetween(finding.start, rows.recordOf(row)[0]);
    await sink.consume(batch);
    return batch.causes.size > 0 ? this.#reject(this.#takeRejected(finding, cursor), sink) : undefined;
  }

  /** The rows that the sink rejected, in order. */
  #takeRejected(first: { start: number; line: number }, cursor: Cursor): BadRow[] {
    const { rows } = this.#parser;
    const causes = [...rows.batch.causes].sort(([a], [b]) => a - b);
    rows.batch.causes.clear();
    let before = first;
    return causes.map(([row, cause]) => {
      const [start, end] = rows.recordOf(row);
      before = { start, line: before.line + cursor.lineFeedsBetween(before.start, start) };
      return { ...before, end, cause };
    });
  }

  async #reject(rows: BadRow[], sink: RowSink): Promise<Span['stop']> {
    this.tally.bad += rows.length;
    for (const { start, end, line, cause } of rows) {
      const record = this.#kernel.copyOut(start, end);
      const text = record.at(-1) === CR ? record.subarray(0, -1) : record;
      if (!(await sink.reject({ line, cause, text }))) return { line };
    }
    return undefined;
  }

  #tooLong(line: number): ParseFault {
    const message = `this record passes ${RECORD_LIMIT}. ${this.#parser.longRecordAdvice}`;
    return new ParseFault(line, { name: 'LimitPassed', message });
  }
}
