/*
 * Fills a batch from raw bytes, in the quickest of three ways. The kernel indexes strict text where it lies, or a copy in
 * which it has quoted cells with stray quotes. Anything else goes through the plain scanner, which sets aside what is no
 * row and rewrites the rest as strict text. A strict cell is never changed, so a row's bytes are the same by each way.
 */

import { isUtf8 } from 'node:buffer';
import { Batch } from '../../../../batch/batch.ts';
import type { Kernel } from '../../../../kernel/kernel.ts';
import { BATCH_ROWS, CELL_BYTES, ROW_BOUNDS, WINDOW_BYTES } from '../../../../kernel/memory-map.ts';
import { Region } from '../../../../kernel/region.ts';
import { formatCell, needsQuotes, quoteCell } from '../../../../kernel/strict-text.ts';
import type { Cause } from '../../../../values/cause.ts';
import { BACKSLASH, CR, LF } from '../../../../values/text.ts';
import { CAUSES, rowFault } from '../faults.ts';
import { delimiterByte, type TableFormat } from '../format.ts';
import { RecordReader } from '../record-reader.ts';
import { Suspects } from './suspects.ts';

/** Writes a record of any dialect at `start`, as a row of strict text with an LF, and returns where that ends. */
function writeStrictRow(record: RecordReader, format: TableFormat, target: Buffer, start: number): number {
  let at = start;
  if (record.isStrict && record.cellCount === format.width) {
    at += record.bytes.copy(target, at, record.start, record.end);
  } else {
    // Without its further cells the row would be blank, and readers would pass over it.
    const isBlank = record.cellCount > format.width && hasOnlySpaces(record, format.width);
    for (let cell = 0; cell < format.width; cell++) {
      if (cell > 0) target[at++] = delimiterByte(format);
      if (cell >= record.cellCount) continue;
      at =
        isBlank && cell === 0
          ? at + target.write(quoteCell(record.text(0)), at)
          : writeCell(record, cell, format, target, at);
    }
  }
  target[at] = LF;
  return at + 1;
}

function hasOnlySpaces(record: RecordReader, width: number): boolean {
  for (let cell = 0; cell < width; cell++) if (record.isQuoted(cell) || /[^ ]/.test(record.text(cell))) return false;
  return true;
}

/** Copies the cell's bytes, unless one of them turns out to need quotes or unescaping. */
function writeCell(record: RecordReader, cell: number, format: TableFormat, target: Buffer, start: number): number {
  const { bytes } = record;
  const delimiter = delimiterByte(format);
  const quotes = Number(record.isQuoted(cell));
  const end = record.cellEnd(cell) + quotes;
  let at = start;
  for (let from = record.cellStart(cell) - quotes; from < end; from++) {
    if ((format.backslash && bytes[from] === BACKSLASH) || (!quotes && needsQuotes(bytes[from], delimiter))) {
      const text = record.text(cell);
      return start + target.write(quotes ? quoteCell(text) : formatCell(text, String.fromCharCode(delimiter)), start);
    }
    target[at++] = bytes[from];
  }
  return at;
}

export interface BadRecord {
  address: number;
  cause: Cause;
}

export interface RecordsRead {
  /** The end of the last whole record read. */
  end: number;
  /** How many line ends the records have. Set only if the kernel counted them while indexing. */
  lineEnds?: number;
  /** Set if the record at `end` is a header with other columns than the file's. */
  otherHeader?: 'other-order' | 'other-fields';
}

/** The records of a stretch that did not get into the batch. */
interface SetAside {
  malformed: BadRecord[];
  /** Where each repeat of the file's header or of its # titles starts. */
  repeats: number[];
  /** Where each other comment starts. */
  comments: number[];
}

/** About as much as one batch takes, so that little is copied in vain. */
const COPIED_BYTES = WINDOW_BYTES / 2;

/** A batch ends once its short rows have gained this many empty cells. */
const MOST_PADDING_BYTES = WINDOW_BYTES / 4;

const MOST_FAILED_CHECKS = 8;
/** So many reads after an odd row take only a usual window, so that it sends no more than that the slow way. */
const WARY_READS = 8;

export class BatchReader {
  readonly batch: Batch;
  setAside: SetAside = { malformed: [], repeats: [], comments: [] };
  /** Where a row of the batch starts in the bytes that were read, and where the next record does. */
  originOf!: (row: number) => number;
  endOf!: (row: number) => number;
  readonly #kernel: Kernel;
  readonly #suspects: Suspects;
  readonly #scratch: Region;
  readonly #strictText: Region;
  readonly #shifts: Region;
  /** Whether the kernel is to check the next batch's UTF-8, and how often it could not. */
  #checksUtf8 = false;
  #failedChecks = 0;
  #waryReads = 0;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.batch = new Batch(kernel);
    this.#suspects = new Suspects(kernel);
    this.#scratch = new Region(kernel);
    this.#strictText = new Region(kernel);
    this.#shifts = new Region(kernel);
  }

  /** Reads whole records from `start` up to `limit`, stopping before any that is not UTF-8. */
  read(format: TableFormat, start: number, wanted: number): RecordsRead {
    const limit = this.#waryReads-- > 0 ? Math.min(wanted, start + WINDOW_BYTES) : wanted;
    const quick = this.readStrict(format, start, limit) ?? this.readWithStrayQuotes(format, start, limit);
    const isJudged = quick !== undefined && this.#dropRepeats(format, start, quick.end);
    if (!isJudged) {
      this.#waryReads = WARY_READS;
      if (limit > start + WINDOW_BYTES) return this.read(format, start, limit);
    }
    const stretch = isJudged ? quick : this.readPlainly(format, start, limit, false);
    if ((isJudged && this.#isSurelyUtf8()) || isUtf8(this.bytesRead(start, stretch.end))) return stretch;
    return this.read(format, start, this.#firstLineNotUtf8(start));
  }

  /** Has the kernel index the records where they lie. Undefined if they may not be strict text. */
  readStrict(format: TableFormat, start: number, limit: number): RecordsRead | undefined {
    if (this.#needsPlainScanner(format, start, limit)) return undefined;
    return this.#indexInKernel(format, start, limit, format.quote, (address) => address);
  }

  /** Like `readStrict`, for text that has quotes inside unquoted cells, as in `5" disk`. */
  readWithStrayQuotes(format: TableFormat, start: number, wanted: number): RecordsRead | undefined {
    const limit = Math.min(wanted, start + COPIED_BYTES);
    if (this.#needsPlainScanner(format, start, limit)) return undefined;
    const { call } = this.#kernel;
    const copy = this.#strictText.reserve(3 * (limit - start) + 32);
    const shifts = this.#shifts.reserve(4 * (limit - start) + 8);
    const copyEnd = call.quoteStrayCells(start, limit, copy, shifts, delimiterByte(format), Number(format.quote)) >>> 0;
    const cells = call.strayCells.value;
    if (copyEnd === 0 || cells === 0) return undefined;
    return this.#indexInKernel(format, copy, copyEnd, true, (address) => {
      const { words } = this.#kernel;
      let [before, after] = [-1, cells];
      while (after - before > 1) {
        const middle = (before + after) >> 1;
        if (words[shifts / 4 + 2 * middle] <= address) before = middle;
        else after = middle;
      }
      const shift = shifts / 4 + 2 * before;
      return address + (before < 0 ? start - copy : words[shift + 1] - words[shift]);
    });
  }

  /** Has the plain scanner rewrite the records as strict text. With `endsFile`, the last record needs no line end. */
  readPlainly(format: TableFormat, start: number, limit: number, endsFile: boolean): RecordsRead {
    const length = limit - start;
    this.#suspects.open(format);
    // At worst each cell is one quote, which takes four bytes and a delimiter for two.
    const mostPadding = format.pads ? Math.max(format.width, MOST_PADDING_BYTES) : 0;
    const room = 3 * length + 2 * mostPadding + 16;
    const strictStart = this.#strictText.reserve(room);
    const target = this.#strictText.head(room);
    const record = new RecordReader(this.bytesRead(start, limit + 1), format);
    const origins: number[] = [];
    const ends: number[] = [];
    const setAside: SetAside = { malformed: [], repeats: [], comments: [] };
    let [at, written, padding] = [0, 0, 0];
    let otherHeader: RecordsRead['otherHeader'];
    for (
      ;
      at < length &&
      origins.length < BATCH_ROWS &&
      padding <= mostPadding &&
      record.read(at, length, endsFile) === 'record';
      at = record.next
    ) {
      if (record.isBlank()) continue;
      const repeat = this.#suspects.repeatIn(record, start);
      if (repeat === 'other-order' || repeat === 'other-fields') {
        otherHeader = repeat;
        break;
      }
      const cause = repeat === 'title' ? CAUSES.title : rowFault(record, format);
      if (repeat === 'header' || (repeat && record.isComment)) setAside.repeats.push(start + at);
      else if (record.isComment && format.hashLines === 'comments') setAside.comments.push(start + at);
      else if (cause) setAside.malformed.push({ address: start + at, cause });
      else {
        origins.push(start + at);
        ends.push(start + record.next);
        padding += Math.max(0, format.width - record.cellCount);
        written = writeStrictRow(record, format, target, written);
      }
    }
    const isIndexed = this.#index(format, strictStart, strictStart + written, true, format.width);
    if (!isIndexed || this.batch.count !== origins.length) throw new Error('The two scanners disagree.');
    this.originOf = (row) => origins[row];
    this.endOf = (row) => ends[row];
    this.setAside = setAside;
    return { end: start + at, otherHeader };
  }

  /** A view of a stretch of the input, as it was before any rewriting. */
  bytesRead(start: number, end: number): Buffer {
    return this.#kernel.bytes.subarray(start, end);
  }

  /** The records that were no rows, and the rows rejected since, in input order. */
  takeBadRecords(): BadRecord[] {
    const { causes } = this.batch;
    const { malformed } = this.setAside;
    if (causes.size === 0) return malformed;
    const rejected = [...causes].map(([row, cause]) => ({ address: this.originOf(row), cause }));
    causes.clear();
    return [...malformed, ...rejected].sort((a, b) => a.address - b.address);
  }

  #needsPlainScanner(format: TableFormat, start: number, limit: number): boolean {
    const { joinsSpaces, doubtsSpaces, unseenDelimiters, backslash, quote } = format;
    if (joinsSpaces || !(backslash || doubtsSpaces || unseenDelimiters)) return joinsSpaces === true;
    const bytes = this.bytesRead(start, limit);
    if (unseenDelimiters?.some((unseen) => bytes.includes(unseen.charCodeAt(0)))) return true;
    if (doubtsSpaces && /(?:^|[ \r\n]) /.test(bytes.toString('latin1'))) return true;
    if (!backslash) return false;
    // Database dumps are full of \N, which escapes nothing.
    let at = bytes.indexOf(BACKSLASH);
    while (!quote && at >= 0 && bytes[at + 1] === 'N'.charCodeAt(0)) at = bytes.indexOf(BACKSLASH, at + 2);
    return at >= 0;
  }

  /** `original` gives, for an address in the indexed text, that in the bytes that were read. */
  #indexInKernel(
    format: TableFormat,
    start: number,
    limit: number,
    quoting: boolean,
    original: (address: number) => number,
  ): RecordsRead | undefined {
    const cellCount = format.furtherCells === 'ignored' ? 0 : format.cellCounts[0];
    if (!this.#index(format, start, limit, quoting, cellCount)) return undefined;
    const { indexedEnd, indexedLineEnds } = this.#kernel.call;
    const end = original(indexedEnd.value >>> 0);
    const boundOf = (row: number, side: number): number =>
      original(this.#kernel.words[(ROW_BOUNDS + row * CELL_BYTES) / 4 + side]);
    this.originOf = (row) => boundOf(row, 0);
    this.endOf = (row) => this.#pastRecord(format, boundOf(row, 1), end);
    this.setAside = { malformed: [], repeats: [], comments: [] };
    return { end, lineEnds: indexedLineEnds.value };
  }

  /** From the end of a row's last named cell, past any further cells and the line end. */
  #pastRecord(format: TableFormat, from: number, limit: number): number {
    const { bytes } = this.#kernel;
    if (bytes[from] === LF) return from + 1;
    if (bytes[from] === CR) return from + (bytes[from + 1] === LF ? 2 : 1);
    const rest = new RecordReader(bytes.subarray(from, limit), format);
    rest.read(0, limit - from, true);
    return from + rest.next;
  }

  /** Takes repeats of the header out of a batch that the kernel has indexed. False if it holds anything else but rows. */
  #dropRepeats(format: TableFormat, start: number, end: number): boolean {
    const suspects = this.#suspects.among(this.batch.count);
    if (suspects.length === 0) return true;
    const record = new RecordReader(this.bytesRead(start, end), format);
    const repeats = new Set<number>();
    for (const row of suspects) {
      record.read(this.originOf(row) - start, end - start, true);
      const repeat = this.#suspects.repeatIn(record, start);
      if (repeat === 'header' && !record.isComment) repeats.add(row);
      else if (repeat || rowFault(record, format)) return false;
    }
    if (repeats.size > 0) this.batch.keepWhere((row) => !repeats.has(row));
    this.setAside.repeats = [...repeats].map(this.originOf);
    return true;
  }

  #index(format: TableFormat, start: number, limit: number, quoting: boolean, cellCount: number): boolean {
    this.#suspects.open(format);
    const { firstPairs } = this.#suspects;
    const scratch = this.#scratch.reserve(3 * (limit - start) + 128);
    const delimiter = delimiterByte(format);
    const { call } = this.#kernel;
    const count = call.indexRecords(
      start,
      limit,
      scratch,
      delimiter,
      Number(quoting),
      format.width,
      cellCount,
      firstPairs,
      Number(this.#checksUtf8),
    );
    this.batch.indexedColumns = format.width;
    this.batch.indexedDelimiter = delimiter;
    this.batch.count = Math.max(0, count);
    this.batch.textBytes = count > 0 ? (call.indexedEnd.value >>> 0) - start : 0;
    return count >= 0;
  }

  /** The kernel's check must be asked for ahead, and pays only for text with short characters, so the last batch decides. */
  #isSurelyUtf8(): boolean {
    const { call } = this.#kernel;
    const isAscii = call.sawNonAscii.value === 0;
    const isSure = isAscii || call.isSurelyUtf8() !== 0;
    if (this.#checksUtf8 && !isSure) this.#failedChecks++;
    this.#checksUtf8 = !isAscii && this.#failedChecks < MOST_FAILED_CHECKS;
    return isSure;
  }

  #firstLineNotUtf8(start: number): number {
    const bytes = this.#kernel.bytes;
    let lineStart = start;
    for (let at = start; ; at++) {
      if (bytes[at] !== LF && bytes[at] !== CR) continue;
      if (!isUtf8(bytes.subarray(lineStart, at))) return lineStart;
      lineStart = at + 1;
    }
  }
}
