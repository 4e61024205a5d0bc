/*
 * Strict text is how rowsift holds cells and rows, whatever format they came in or go out in: RFC 4180 with any one
 * delimiter. A cell that holds the delimiter, a quote or a line end stands in quotes, and its own quotes are doubled.
 * `assembly/cells.ts` writes the same inside the kernel.
 */
import { CR, LF, QUOTE } from '../values/text.ts';

/** Text as it stands between a cell's quotes. */
export function doubleQuotes(text: string): string {
  return text.replaceAll('"', '""');
}

export function undoubleQuotes(content: string): string {
  return content.replaceAll('""', '"');
}

export function quoteCell(text: string): string {
  return `"${doubleQuotes(text)}"`;
}

export function needsQuotes(byte: number, delimiter: number): boolean {
  return byte === delimiter || byte === QUOTE || byte === LF || byte === CR;
}

export function formatCell(text: string, delimiter: string): string {
  const separator = delimiter.charCodeAt(0);
  for (let at = 0; at < text.length; at++) if (needsQuotes(text.charCodeAt(at), separator)) return quoteCell(text);
  return text;
}

/** A row without its line end. */
export function formatRecord(texts: string[], delimiter: string): string {
  // Readers pass over a record of only spaces and delimiters, so its first cell gets quotes.
  const isBlank = texts.every((text) => /^ *$/.test(text));
  return texts
    .map((text, column) => (isBlank && column === 0 ? quoteCell(text) : formatCell(text, delimiter)))
    .join(delimiter);
}

/** The text of the cell from `start` to `end`. */
export function cellText(bytes: Buffer, start: number, end: number): string {
  if (start === end || bytes[start] !== QUOTE) return bytes.toString('utf8', start, end);
  return undoubleQuotes(bytes.toString('utf8', start + 1, end - 1));
}

/** The texts of each whole row. It searches natively, which spares a short run from warming up a loop over the bytes. */
export function* textsOfRows(text: string, delimiter: string): Generator<string[]> {
  let cells: string[] = [];
  for (let start = 0, lineEnd = -1; ; ) {
    const isQuoted = text[start] === '"';
    let end = start;
    while (text[end] === '"') {
      end = text.indexOf('"', end + 1) + 1;
      if (end === 0) return;
    }
    if (lineEnd < end) lineEnd = text.indexOf('\n', end);
    if (lineEnd < 0) return;
    const length = text.slice(end, lineEnd).indexOf(delimiter);
    end = length < 0 ? lineEnd : end + length;
    cells.push(isQuoted ? undoubleQuotes(text.slice(start + 1, end - 1)) : text.slice(start, end));
    start = end + 1;
    if (end < lineEnd) continue;
    yield cells;
    cells = [];
  }
}

/** Steps through rows of strict text, each of which ends in LF. */
export class StrictRows {
  readonly bytes: Buffer;
  cellCount = 0;
  readonly #delimiter: number;
  /** Where each cell of the current row starts, and then where the next row does. */
  readonly #starts: number[] = [0];

  constructor(bytes: Buffer, delimiter: string) {
    this.bytes = bytes;
    this.#delimiter = delimiter.charCodeAt(0);
  }

  /** False if no whole row is left. */
  next(): boolean {
    const { bytes } = this;
    const starts = this.#starts;
    let isQuoted = false;
    starts[0] = starts[this.cellCount];
    this.cellCount = 0;
    for (let at = starts[0]; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) isQuoted = !isQuoted;
      else if (!isQuoted && (byte === this.#delimiter || byte === LF)) {
        starts[++this.cellCount] = at + 1;
        if (byte === LF) return true;
      }
    }
    return false;
  }

  /** Quotes included. */
  cellStart(cell: number): number {
    return this.#starts[cell];
  }

  cellEnd(cell: number): number {
    return this.#starts[cell + 1] - 1;
  }

  text(cell: number): string {
    return cellText(this.bytes, this.cellStart(cell), this.cellEnd(cell));
  }

  texts(): string[] {
    return Array.from({ length: this.cellCount }, (_, cell) => this.text(cell));
  }
}
