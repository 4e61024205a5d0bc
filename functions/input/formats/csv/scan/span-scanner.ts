/*
 * Reads the records that one range of a file owns, wherever the range was cut.
 *
 * A line start is the first data byte or a byte after a line end. A range's span runs from its first line start to the
 * first one beyond the range. The scanner owns the records that start in its span, and reads on to finish the last.
 * It reports its state at both ends of the span: if each span starts as the one before ended, all were read right.
 */
import { isUtf8 } from 'node:buffer';
import type { Tally } from '../../../../batch/batch.ts';
import type { Kernel } from '../../../../kernel/kernel.ts';
import { WINDOW_BYTES } from '../../../../kernel/memory-map.ts';
import { Region } from '../../../../kernel/region.ts';
import { MAX_RECORD_BYTES } from '../../../../limits.ts';
import type { ByteReader } from '../../../../storage/storage.ts';
import { prepend } from '../../../codecs/byte-readers.ts';
import { InputWindow, type TextRange } from '../../../input-window.ts';
import type { Candidate } from '../confirm-sum.ts';
import { CAUSES, rowFault, type SumCause } from '../faults.ts';
import { delimiterByte, type TableFormat } from '../format.ts';
import { RecordReader } from '../record-reader.ts';
import {
  FOOT_BYTES,
  isFootnote,
  kindOfRest,
  lastLabelledRow,
  lastRowLine,
  type Rest,
  totalsLabelColumn,
} from '../totals.ts';
import { looksOdd, NEARBY_BYTES } from '../unlabelled-totals.ts';
import { BatchReader } from './batch-reader.ts';
import { Delivery, type Findings, type SpanSink } from './delivery.ts';

/** The two states that a parser can be in at the start of a line. */
export type LineState = 'record' | 'quotes';

const GUESS_BYTES = 64 * 1024;

export interface CsvRange extends TextRange {
  format: TableFormat;
  /** The state to start from, in place of a guess. */
  from?: LineState;
  /** Where `source` starts in the file's text. */
  offset: number;
  /** Whether a row that `totalsRow` drops is handed to the sink too, as a mirror must see its key. */
  seesTotals?: boolean;
  /** The most bytes in a batch of wide rows. */
  widestWindow?: number;
  /** Opens the file once more, at `dataStart`. Absent if it is too large to add up. */
  reopen?: () => Promise<ByteReader>;
}

export interface CsvSpan extends Findings {
  from: LineState;
  to: LineState;
  otherFrom: LineState;
  lineEnds: number;
}

const NOTHING: ByteReader = { read: async () => 0, close: () => undefined };

/** Holds the buffers that the ranges of one task share. */
export class SpanScanner {
  readonly #kernel: Kernel;
  readonly #window: InputWindow;
  readonly #reader: BatchReader;
  readonly #heldRecord: Region;
  #range!: CsvRange;
  #sink!: SpanSink;
  #span!: CsvSpan;
  #delivery!: Delivery;
  #isPastSpan = false;
  #hasDroppedTotal = false;
  /** A copy of the span's first records, and whether they are all the file's. Kept only where a sum is looked for. */
  #nearby = { bytes: Buffer.alloc(0), isWhole: false };
  readonly #nearbyRoom = Buffer.allocUnsafe(NEARBY_BYTES);

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.#window = new InputWindow(kernel);
    this.#reader = new BatchReader(kernel);
    this.#heldRecord = new Region(kernel);
  }

  /** The counts of rows over all the ranges scanned so far. */
  get tally(): Tally {
    return this.#reader.batch.tally;
  }

  /** Undefined if the range holds no line start. */
  async scan(range: CsvRange, sink: SpanSink): Promise<CsvSpan | undefined> {
    const window = this.#window;
    this.#range = range;
    this.#sink = sink;
    this.#isPastSpan = false;
    this.#hasDroppedTotal = false;
    window.open(range.source, range.end);
    await window.fill();
    if (range.startsMidFile && !(await this.#seekLineStart())) return undefined;

    const from = range.startsMidFile ? (range.from ?? this.#guess()) : 'record';
    this.#span = { from, to: 'record', otherFrom: from === 'record' ? 'quotes' : 'record', lineEnds: 0 };
    this.#delivery = new Delivery(this.#reader, range.format, sink, this.#span);
    if (from === 'quotes') await this.#skipOpenRecord();
    if (range.format.summed) {
      const bytes = this.#nearbyRoom.subarray(0, window.upTo(window.end).copy(this.#nearbyRoom));
      this.#nearby = { bytes, isWhole: !range.startsMidFile && window.isAtEnd && bytes.length === window.size };
    }
    await this.#scanRecords();
    return this.#span;
  }

  /** The work of a batch is in functions that do not wait, as V8 takes long to optimise a large one that does. */
  async #scanRecords(): Promise<void> {
    while (!this.#isPastSpan && !this.#span.stop) {
      if (this.#window.isLow) await this.#window.fill();
      await this.#scanBatch();
      this.#sink.progress?.(Math.min(this.#window.position, this.#range.end));
    }
  }

  #scanBatch(): Promise<void> {
    const window = this.#window;
    const reader = this.#reader;
    const { batchShare } = this.#kernel;
    const { format, widestWindow = WINDOW_BYTES } = this.#range;
    const mostBytes = batchShare < 1 ? Math.ceil(WINDOW_BYTES * batchShare) : widestWindow;
    const limit = Math.min(this.#heldBack(), this.#rangeEnd, window.start + mostBytes);
    const read = reader.read(format, window.start, limit);
    // Only what follows can show whether a total at the batch's end is that of a joined file, so it is read alone.
    const mayBeJoined = format.totalsRow !== false && format.top?.names !== undefined;
    const total = mayBeJoined ? lastLabelledRow(window.upTo(read.end), format) : undefined;
    const { end, lineEnds } = total === undefined ? read : reader.read(format, window.start, window.start + total);
    if (end === window.start) return this.#scanOneRecord();
    const shift = this.#range.offset + window.position - window.start;
    reader.batch.places = { startOf: (row) => reader.originOf(row) + shift, endOf: (row) => reader.endOf(row) + shift };
    return this.#delivery.deliver(window.start, end, this.#span.lineEnds).then(() => {
      if (lineEnds && batchShare === 1)
        window.fitRows((end - window.start) / lineEnds, reader.batch.addedBytes / lineEnds, widestWindow);
      return this.#advance(end, 'record', lineEnds);
    });
  }

  get #rangeEnd(): number {
    return this.#window.start + this.#range.end - this.#window.position;
  }

  /** How far into the source a first row that may be a total starts. Negative if it has none. */
  get #firstSumAt(): number {
    const { format, offset } = this.#range;
    return format.oddFirstRow === undefined ? -1 : format.dataStart + format.oddFirstRow - offset;
  }

  /** Where the first record that may be a total starts. The window's last row always may, if the file ends there. */
  #heldBack(): number {
    const { start, position, isAtEnd } = this.#window;
    const { format } = this.#range;
    const firstSumAt = this.#firstSumAt;
    const lastFilled = this.#window.lastFilledByte(delimiterByte(format));
    if (firstSumAt >= position) return Math.min(lastFilled, start + firstSumAt - position);
    const isFarFromEnd = Number.isFinite(this.#range.end) && this.#rangeEnd - this.#window.end > FOOT_BYTES;
    if (format.totalsRow === false || isFarFromEnd || lastFilled === start) return lastFilled;
    return start + lastRowLine(this.#window.upTo(lastFilled + 1), isAtEnd, format);
  }

  async #seekLineStart(): Promise<boolean> {
    const window = this.#window;
    for (;;) {
      const lineStart = window.lineStartAfter(window.start, Math.min(window.safeEnd, this.#rangeEnd));
      window.consumeTo(lineStart ?? window.safeEnd);
      // A line this long fails the task that owns it, so there is no need to find its end.
      if (window.position >= Math.min(this.#range.end, lineStart ? Number.POSITIVE_INFINITY : MAX_RECORD_BYTES + 3))
        return false;
      if (window.isLow) await window.fill();
      if (window.size === 0) return false;
      if (lineStart !== undefined) return true;
    }
  }

  #guess(): LineState {
    const { start, safeEnd } = this.#window;
    const { format } = this.#range;
    const limit = Math.min(safeEnd, start + GUESS_BYTES);
    if (!(format.quote || format.backslash) || this.#reader.readStrict(format, start, limit)) return 'record';
    return guessState(this.#window.upTo(limit), format);
  }

  /** Passes over the rest of a record that an earlier range owns. */
  async #skipOpenRecord(): Promise<void> {
    const record = await this.#readRecord(true);
    if (record) this.#advance(this.#window.start + record.next, 'quotes');
  }

  /** The slow way, for a record that is long, crosses the range's end, or may be a total. */
  async #scanOneRecord(): Promise<void> {
    const window = this.#window;
    const { format } = this.#range;
    const isFollowed = await this.#skipBlankLines(false);
    this.#isPastSpan ||= !isFollowed;
    const record = this.#isPastSpan ? undefined : await this.#readRecord(false);
    if (!record) return;
    const line = this.#span.lineEnds;
    if (!isUtf8(record.bytes.subarray(0, record.end))) {
      this.#span.stop = { reason: 'not-utf8', line };
      return;
    }
    const { totalsRow, summed } = format;
    const { end, next } = record;
    const { position } = window;
    const isComment = record.isComment && format.hashLines === 'comments';
    const mayBeTotal = totalsRow !== false && !record.isComment;
    const isLabelled = mayBeTotal && totalsLabelColumn(record) !== undefined;
    const mayBeFirstSum = position === this.#firstSumAt;
    const mayBeLastSum = mayBeTotal && summed && (totalsRow || looksOdd(record, this.#nearby.bytes, format));
    const texts = mayBeFirstSum || mayBeLastSum ? record.texts() : [];
    // Looking beyond the record may move the window on.
    const held = this.#heldRecord.reserve(end);
    window.upTo(window.start + end).copy(this.#heldRecord.head(end));
    this.#advance(window.start + next, 'quotes');

    const start = this.#range.offset + position;
    const row = { texts, offset: start - format.dataStart };
    const rest = isLabelled || mayBeLastSum || (totalsRow && !isComment) ? await this.#lookBeyond(position) : 'rows';
    const isLast = rest === 'nothing' || rest === 'footnotes';
    let cause: SumCause | undefined;
    if (isLabelled && rest !== 'rows') cause = isLast ? CAUSES.totals : CAUSES.innerTotals;
    else if (totalsRow && rest === 'nothing') cause = CAUSES.totals;
    else if (mayBeLastSum && isLast) cause = await this.#asSum({ ...row, place: 'last', isExpected: totalsRow });
    if (!cause && mayBeFirstSum) cause = await this.#asSum({ ...row, place: 'first' });

    const isDropped = totalsRow && cause?.code === 'last-total' && !this.#hasDroppedTotal;
    if (isDropped) {
      this.#hasDroppedTotal = true;
      if (!this.#range.seesTotals) return this.#delivery.countNonRows(1);
    }
    const { otherHeader } = this.#reader.readPlainly(format, held, held + end, true);
    if (otherHeader) {
      this.#span.stop = { reason: otherHeader, line };
      return;
    }
    const { batch, setAside } = this.#reader;
    if (isDropped && batch.count === 0) {
      this.#delivery.showNonRows('total', [held], held, held + end, line);
      return this.#delivery.countNonRows(1);
    }
    batch.places = { startOf: () => start, endOf: () => start + next };
    // Under `totalsRow`, the last footnote below a dropped total is no second total.
    if (cause && !isDropped && (isLabelled || !totalsRow || cause.code === 'first-total')) {
      batch.doubts.set(0, cause);
      if (cause.code !== 'inner-total') for (const bad of setAside.malformed) bad.cause = cause;
    }
    await this.#delivery.deliver(held, held + end, line);
  }

  /** Undefined unless the row is a total with no label. */
  async #asSum(row: Candidate): Promise<SumCause | undefined> {
    const { format, reopen } = this.#range;
    if (isFootnote(row.texts, format)) return undefined;
    const { confirmSum } = await import('../confirm-sum.ts');
    const rows = this.#nearby.isWhole ? prepend(this.#nearby.bytes, NOTHING) : await reopen?.();
    const found = rows && (await confirmSum(row, rows, format).finally(() => rows.close()));
    return found && { ...(row.place === 'first' ? CAUSES.firstTotals : CAUSES.totals), ...found };
  }

  /** What the file holds after the record just consumed, which started at `position`. */
  async #lookBeyond(position: number): Promise<Rest> {
    const window = this.#window;
    if (!(await this.#skipBlankLines(true))) return 'nothing';
    const footLeft = (): number => position + FOOT_BYTES - window.position;
    while (!window.isAtEnd && window.size <= footLeft()) await window.fill();
    const rest = window.upTo(window.start + Math.max(0, footLeft()));
    return kindOfRest(rest, window.size <= footLeft(), this.#range.format);
  }

  /** Reads until the record at the window's start is whole. Undefined if the scan or its span ends first. */
  async #readRecord(insideQuotes: boolean): Promise<RecordReader | undefined> {
    const window = this.#window;
    for (;;) {
      const isTooLong = window.safeEnd - window.start > MAX_RECORD_BYTES;
      const length = isTooLong ? MAX_RECORD_BYTES + 1 : window.safeEnd - window.start;
      const record = new RecordReader(window.upTo(window.end), this.#range.format);
      const outcome = record.read(0, length, window.isAtEnd && !isTooLong, insideQuotes);
      if (outcome === 'record') return record;
      const spanEnd = insideQuotes ? window.lineStartAfter(this.#rangeEnd - 1, window.start + length) : undefined;
      if (spanEnd !== undefined) {
        this.#advance(spanEnd + 1, 'quotes');
        return undefined;
      }
      if (isTooLong || window.isAtEnd) {
        const longReason = outcome === 'open-quote' ? 'long-open-quote' : 'long-record';
        this.#span.stop = { reason: isTooLong ? longReason : 'open-quote', line: this.#span.lineEnds };
        return undefined;
      }
      await window.fill();
    }
  }

  /** Returns whether anything but blank lines is left in the file, as far as it looked. */
  async #skipBlankLines(pastSpan: boolean): Promise<boolean> {
    const window = this.#window;
    for (;;) {
      const { end, isFollowed } = window.blankLines(delimiterByte(this.#range.format));
      this.#advance(end, 'record');
      if (isFollowed || window.size > MAX_RECORD_BYTES + 1 || (this.#isPastSpan && !pastSpan)) return true;
      if (window.isAtEnd) return false;
      await window.fill();
    }
  }

  /** Consumes up to `end`. `within` is the state at any line start before it. */
  #advance(end: number, within: LineState, lineEnds?: number): void {
    const window = this.#window;
    const { call } = this.#kernel;
    if (!this.#isPastSpan && end >= this.#rangeEnd) {
      const spanEnd = window.lineStartAfter(this.#rangeEnd - 1, end) ?? end;
      this.#span.lineEnds += call.countLineEnds(window.start, spanEnd);
      this.#span.to = spanEnd < end ? within : 'record';
      this.#isPastSpan = true;
    } else if (!this.#isPastSpan) this.#span.lineEnds += lineEnds ?? call.countLineEnds(window.start, end);
    window.consumeTo(end);
  }
}

/** The state under which these bytes, from a line start on, have fewer bad rows. A wrong guess costs only time. */
function guessState(bytes: Buffer, format: TableFormat): LineState {
  const record = new RecordReader(bytes, format);
  const badFromRecord = countBadRows(record, 0, format);
  // A ragged row is likelier than a quoted cell that outlasts all these bytes.
  if (badFromRecord === 0 || record.read(0, bytes.length, false, true) !== 'record') return 'record';
  return countBadRows(record, record.next, format) < badFromRecord ? 'quotes' : 'record';
}

function countBadRows(record: RecordReader, start: number, format: TableFormat): number {
  let bad = 0;
  for (let at = start; record.read(at, record.bytes.length, false) === 'record'; at = record.next) {
    if (!record.isBlank() && rowFault(record, format)) bad++;
  }
  return bad;
}
