/* The bytes that a scanner of text reads: which range of the file, and the part of it that is in the kernel's memory. */
import type { Kernel } from '../kernel/kernel.ts';
import { BATCH_ROWS, WINDOW_BYTES } from '../kernel/memory-map.ts';
import { Region } from '../kernel/region.ts';
import { KIB } from '../limits.ts';
import type { ByteReader, Storage } from '../storage/storage.ts';
import { CR, LF, SPACE } from '../values/text.ts';
import type { ColumnUse, RowSink, ScanRequest } from './input-format.ts';
import type { FileFormat } from './table-sample.ts';

const SMALLEST_READ_BYTES = 4 * KIB;
/** How far it reads past the likely end: within what S3 is first asked for, so that no second request is needed. */
const OVERRUN_BYTES = 256 * KIB;
const WIDE_ROW_BYTES = 64;
/** A usual window holds so few wide rows that the JavaScript for each batch costs more than leaving the cache does. */
const WIDE_WINDOW = { rows: 0.9 * BATCH_ROWS, leastBytes: 2 * WINDOW_BYTES, mostBytes: 8 * WINDOW_BYTES };
/** Each column that a job works on may take as much room as the window. */
const ROOM_FOR_COLUMNS = 64 * WINDOW_BYTES;
/** For the added cells that a job asks for. It is less, as each is copied again into keys and rows. */
const ROOM_FOR_ADDED_CELLS = 16 * WINDOW_BYTES;

/** The most that a window of wide rows may hold. */
export function widestWindow({ examined, written, addedCount = 0 }: ColumnUse): number {
  const share = Math.floor(ROOM_FOR_COLUMNS / Math.max(examined.length + written.length, addedCount));
  return Math.min(WIDE_WINDOW.mostBytes, Math.max(WIDE_WINDOW.leastBytes, share));
}

/** The bytes of a stream that are read but not yet consumed, held in the kernel's memory from `start` to `end`. */
export class InputWindow {
  start = 0;
  end = 0;
  /** How far into the stream `start` is. */
  position = 0;
  /** Whether the stream has nothing after `end`. */
  isAtEnd = false;
  readonly #kernel: Kernel;
  readonly #region: Region;
  #source: ByteReader | undefined;
  #readBytes = 0;
  #likelyEnd = 0;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.#region = new Region(kernel);
  }

  get size(): number {
    return this.end - this.start;
  }

  /** A view of the bytes from `start` up to an address, which is valid until the next `fill`. */
  upTo(end: number): Buffer {
    return this.#kernel.bytes.subarray(this.start, Math.min(end, this.end));
  }

  /** A line end before this is whole: a CR at the very end may yet be followed by LF. */
  get safeEnd(): number {
    return this.isAtEnd ? this.end : Math.max(this.start, this.end - 1);
  }

  get isLow(): boolean {
    return !this.isAtEnd && this.size < Math.min(this.#readBytes, WINDOW_BYTES) / 16;
  }

  /** Makes later reads larger if rows of this size are wide. Cells from `concat` or a lookup can far outweigh their row. */
  fitRows(rowBytes: number, addedRowBytes: number, mostBytes: number): void {
    if (rowBytes < WIDE_ROW_BYTES) return;
    const share = Math.max(WIDE_WINDOW.leastBytes, (ROOM_FOR_ADDED_CELLS * rowBytes) / addedRowBytes);
    this.#readBytes = Math.floor(Math.min(mostBytes, share, rowBytes * WIDE_WINDOW.rows));
  }

  /** `likelyEnd` is about how far into the stream the scan will stop. */
  open(source: ByteReader, likelyEnd: number): void {
    this.#source = source;
    this.#likelyEnd = likelyEnd;
    this.#readBytes = Math.min(WINDOW_BYTES, likelyEnd + SMALLEST_READ_BYTES);
    this.start = this.end = this.#region.reserve(this.#readBytes);
    this.position = 0;
    this.isAtEnd = false;
  }

  /** Reads on, at least doubling what is held, so that a long record is parsed again only a few times. */
  async fill(): Promise<void> {
    const held = this.size;
    const useful = Math.max(0, this.#likelyEnd - this.position) + OVERRUN_BYTES;
    const wanted = Math.max(Math.min(this.#readBytes, useful), 2 * held);
    const address = this.#region.reserve(wanted);
    this.#kernel.copyWithin(address, this.start, this.end);
    const target = this.#kernel.bytes.subarray(address + held, address + wanted);
    const got = await (this.#source as ByteReader).read(target);
    this.start = address;
    this.end = address + held + got;
    this.isAtEnd = held + got < wanted;
    // The scanners look one byte past a CR.
    this.#kernel.bytes[this.end] = 0;
  }

  consumeTo(address: number): void {
    this.position += address - this.start;
    this.start = address;
  }

  /** The address after the first line end from `from` up to `limit`. */
  lineStartAfter(from: number, limit: number): number | undefined {
    const bytes = this.#kernel.bytes;
    for (let at = from; at < limit; at++) {
      if (bytes[at] === LF || bytes[at] === CR) return bytes[at] === CR && bytes[at + 1] === LF ? at + 2 : at + 1;
    }
    return undefined;
  }

  /** The address of the last byte that no blank record could hold, or `start` if there is none. */
  lastFilledByte(delimiter: number): number {
    const bytes = this.#kernel.bytes;
    let at = this.end - 1;
    while (at > this.start && isFiller(bytes[at], delimiter)) at--;
    return Math.max(at, this.start);
  }

  /** Where the whole blank lines at the start end, and whether something else follows within the window. */
  blankLines(delimiter: number): { end: number; isFollowed: boolean } {
    const bytes = this.#kernel.bytes;
    const safeEnd = this.safeEnd;
    let end = this.start;
    let at = this.start;
    for (; at < this.end && isFiller(bytes[at], delimiter); at++) {
      if (bytes[at] === LF || (bytes[at] === CR && at < safeEnd && bytes[at + 1] !== LF)) end = at + 1;
    }
    return { end, isFollowed: at < this.end };
  }
}

function isFiller(byte: number, delimiter: number): boolean {
  return byte === SPACE || byte === LF || byte === CR || byte === delimiter;
}

export interface TextRange {
  /**
   * Starts at the first record, or where `startsMidFile` one byte before the cut, which shows whether a line starts at
   * the cut itself. It goes on to the file's end, since the last record may reach past the cut.
   */
  source: ByteReader;
  startsMidFile: boolean;
  /** How far into `source` the range ends. */
  end: number;
}

/** `scan` calls `progress` with its position in `source`, up to `end`. */
export async function withTextRange<T>(
  storage: Storage,
  { file, extent }: Pick<ScanRequest<FileFormat, ByteReader>, 'file' | 'extent'>,
  sink: RowSink,
  scan: (range: TextRange, progress?: (position: number) => void) => Promise<T>,
): Promise<T> {
  if ('data' in extent) {
    return scan({ source: extent.data, startsMidFile: false, end: extent.atLeastBytes ?? Number.POSITIVE_INFINITY });
  }
  const start = extent.isFirst ? extent.start : extent.start - 1;
  const source = storage.open(file, start, file.bytes, extent.end);
  const range = { source, startsMidFile: !extent.isFirst, end: extent.end - start };
  // The first cut also accounts for the bytes before the first record, so that the counts add up to the file's size.
  let reportedTo = extent.isFirst ? 0 : extent.start;
  const progress = (position: number): void => {
    sink.onBytes?.(start + position - reportedTo);
    reportedTo = start + position;
  };
  try {
    const outcome = await scan(range, progress);
    progress(range.end);
    return outcome;
  } finally {
    range.source.close();
  }
}
