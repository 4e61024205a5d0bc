import { formatRecord, StrictRows } from '../kernel/strict-text.ts';
import { KIB, MAX_RECORD_BYTES } from '../limits.ts';
import { OutputBuffer } from '../sort/output-buffer.ts';
import { readRange } from '../storage/reading.ts';
import { type PinnedFile, retryIfRewritten, type Storage } from '../storage/storage.ts';
import { LF, SPACE } from '../values/text.ts';
import { loadOutputFormat } from './formats/list.ts';
import type { RowEncoder } from './output-format.ts';
import { type ResultShape, resultNames } from './result-shape.ts';

/** A result's first rows. */
export interface Head {
  columns: string[] | undefined;
  rows: string[][];
}

export const REPORTED_ROWS = 1000;
/** The most that a preview may take as JSON. A state's whole output may be 256 KiB. */
const MAX_PREVIEW_BYTES = 160 * KIB;
/** A row of a join can be made of two records. */
const MAX_READ_BYTES = 2 * MAX_RECORD_BYTES;

/** Reads the rows that the report shows, which are as many as a preview may have. */
export async function readHead(storage: Storage, result: PinnedFile, shape: ResultShape): Promise<Head> {
  const format = await loadOutputFormat(shape);
  for (let bytes = MAX_PREVIEW_BYTES; ; bytes *= 16) {
    const start = await readRange(storage, result, 0, Math.min(result.bytes, bytes)).catch(retryIfRewritten);
    const rows: string[][] = [];
    for (const cells of format.readRows(start, shape)) if (rows.push(cells) === REPORTED_ROWS) break;
    const isAll = bytes >= Math.min(result.bytes, MAX_READ_BYTES);
    if (isAll || rows.length >= REPORTED_ROWS) return { columns: resultNames(shape), rows };
  }
}

/** The first `count` rows, or as many of them as fit a state's output. */
export function previewOf(head: Head | undefined, count: number): Head {
  const sizeOf = (cells: string[] | undefined): number => Buffer.byteLength(JSON.stringify(cells ?? [])) + 1;
  let room = MAX_PREVIEW_BYTES - sizeOf(head?.columns);
  if (!head || room < 0) return { columns: undefined, rows: [] };
  const rows: string[][] = [];
  for (const cells of head.rows.slice(0, count)) {
    room -= sizeOf(cells);
    if (room < 0) break;
    rows.push(cells);
  }
  return { columns: head.columns, rows };
}

/** Gathers the reducer's rows for the output format: append a row's strict text, call `endRow`, and flush when full. */
export class ResultWriter extends OutputBuffer {
  rows = 0;
  readonly delimiter: number;
  readonly #encoder: RowEncoder;
  readonly #picked: number[] | undefined;
  readonly #pickedRows = new OutputBuffer();

  /** `picked` are the columns to keep, where map tasks have not applied `select` already. */
  constructor(encoder: RowEncoder, delimiter: string, picked: number[] | undefined) {
    super();
    this.delimiter = delimiter.charCodeAt(0);
    this.#encoder = encoder;
    this.#picked = picked;
  }

  endRow(): void {
    this.appendByte(LF);
    this.rows++;
  }

  /** Takes `count` whole rows at once, each ending in LF. */
  async writeRows(rows: Buffer, count: number): Promise<void> {
    await this.flush();
    await this.#encode(rows);
    this.rows += count;
  }

  /** Call it only between rows, as an encoder takes whole ones. */
  async flush(): Promise<void> {
    await this.#encode(this.content);
    this.length = 0;
  }

  async finish(): Promise<void> {
    await this.flush();
    await this.#encoder.finish();
  }

  async #encode(rows: Buffer): Promise<void> {
    if (rows.length > 0) await this.#encoder.write(this.#picked ? this.#pick(rows, this.#picked) : rows);
  }

  #pick(bytes: Buffer, columns: number[]): Buffer {
    const delimiter = String.fromCharCode(this.delimiter);
    const rows = new StrictRows(bytes, delimiter);
    const target = this.#pickedRows;
    target.length = 0;
    while (rows.next()) {
      if (columns.every((column) => holdsOnlySpaces(rows, column))) {
        // Copied as it is, this row would look like an empty line.
        target.appendText(
          formatRecord(
            columns.map((column) => rows.text(column)),
            delimiter,
          ),
        );
      } else {
        for (let index = 0; index < columns.length; index++) {
          if (index > 0) target.appendByte(this.delimiter);
          target.append(bytes, rows.cellStart(columns[index]), rows.cellEnd(columns[index]));
        }
      }
      target.appendByte(LF);
    }
    return target.content;
  }
}

function holdsOnlySpaces(rows: StrictRows, cell: number): boolean {
  for (let at = rows.cellStart(cell); at < rows.cellEnd(cell); at++) if (rows.bytes[at] !== SPACE) return false;
  return true;
}
