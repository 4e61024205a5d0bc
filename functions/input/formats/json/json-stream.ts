/*
 * Walks JSON that is not in lines, as far as the records, which the kernel reads. Only a record or a value that is
 * passed over has to be in memory whole, so an array or an envelope may have any size.
 */
import type { Kernel } from '../../../kernel/kernel.ts';
import {
  BACK_TO_BACK,
  FAULT_NOT_UTF8,
  FAULT_TOO_DEEP,
  IN_ARRAY,
  MAX_JSON_DEPTH,
} from '../../../kernel/parser-memory-map.ts';
import { CR, LF, QUOTE, SPACE } from '../../../values/text.ts';
import type { RowSink } from '../../input-format.ts';
import { BOM } from '../../records/open-records.ts';
import { type Cursor, MORE, PAST_END, ParseFault, type Parsing } from '../../records/record-parser.ts';
import type { JsonLayout } from './format.ts';
import { itemAt } from './path-tree.ts';

const [TAB, COMMA, COLON, OPEN_ARRAY, CLOSE_ARRAY, CLOSE_OBJECT, LOWER_N] = Buffer.from('\t,:[]}n');
export const OPEN_OBJECT = 0x7b;
/** If the bytes at hand end within a token, the kernel reports the fault at most this far before their end. */
const LONGEST_CUT_TOKEN = 8;
const DATA_MESSAGE = '{"messageType":"DATA_MESSAGE"';

/** Has the kernel read records from the cursor on, the last starting before `limit`. Returns how many. */
export type ReadRecords = (between: number, limit: number) => number;

export function isJsonSpace(byte: number): boolean {
  return byte === SPACE || byte === LF || byte === CR || byte === TAB;
}

/** Files that were joined end to end may each have had a byte order mark. */
export function hasBomAt(cursor: Cursor, at: number): boolean {
  return cursor.byteAt(at) === BOM[0] && cursor.byteAt(at + 1) === BOM[1] && cursor.byteAt(at + 2) === BOM[2];
}

export class JsonStream {
  readonly #kernel: Kernel;
  readonly #cursor: Cursor;
  readonly #layout: JsonLayout;
  readonly #readRecords: ReadRecords;
  readonly #takeNonRow: RowSink['takeNonRow'];

  constructor(
    kernel: Kernel,
    cursor: Cursor,
    layout: JsonLayout,
    readRecords: ReadRecords,
    takeNonRow: RowSink['takeNonRow'],
  ) {
    this.#takeNonRow = takeNonRow;
    this.#kernel = kernel;
    this.#cursor = cursor;
    this.#layout = layout;
    this.#readRecords = readRecords;
  }

  *parse(): Parsing {
    const { envelope } = this.#layout;
    for (let byte = yield* this.#peek(); byte !== PAST_END; byte = yield* this.#peek()) {
      if (hasBomAt(this.#cursor, this.#cursor.at)) this.#cursor.at += BOM.length;
      else if (envelope === undefined) yield* byte === OPEN_ARRAY ? this.#recordArray() : this.#records(BACK_TO_BACK);
      else if (byte !== OPEN_ARRAY || itemAt(envelope, 0)) yield* this.#envelope(envelope);
      else yield* this.#elements(CLOSE_ARRAY, () => this.#envelope(envelope));
    }
  }

  *#envelope(path: string): Parsing {
    const { line } = this.#cursor;
    if (this.#layout.hasControlMessages && (yield* this.#isControlMessage())) return yield* this.#passValue();
    if (yield* this.#follow(itemAt(path, 0) ? path : `.${path}`)) return;
    const message = `this JSON has no array at ${JSON.stringify(path)}, where the records should be.`;
    throw new ParseFault(line, { name: 'BadInput', message });
  }

  *#isControlMessage(): Parsing<boolean> {
    const cursor = this.#cursor;
    if (cursor.text(cursor.at, cursor.at + DATA_MESSAGE.length) === DATA_MESSAGE) return false;
    yield* this.#checkValue();
    return JSON.parse(this.#checkedText())?.messageType === 'CONTROL_MESSAGE';
  }

  /** Goes through the value at the cursor, and returns whether the rest of the path leads to records in it. */
  *#follow(rest: string): Parsing<boolean> {
    const byte = yield* this.#peek();
    const item = itemAt(rest, 0);
    let isFound = false;
    if (rest === '' && byte === OPEN_ARRAY) {
      yield* this.#recordArray();
      return true;
    }
    if (byte === OPEN_OBJECT && rest[0] === '.') {
      yield* this.#elements(CLOSE_OBJECT, function* (this: JsonStream) {
        const step = `.${yield* this.#memberName()}`;
        const leadsOn = rest.startsWith(step) && /^(?:[.[]|$)/.test(rest.slice(step.length));
        if (!leadsOn) yield* this.#passValue(step.slice(1));
        else if (yield* this.#follow(rest.slice(step.length))) isFound = true;
      });
    } else if (byte === OPEN_ARRAY && item) {
      let index = 0;
      yield* this.#elements(CLOSE_ARRAY, function* (this: JsonStream) {
        if (index++ !== item.index) yield* this.#passValue();
        else isFound = yield* this.#follow(rest.slice(item.end));
      });
    } else yield* this.#passValue();
    // Some writers have null for an empty array.
    return isFound || (rest === '' && byte === LOWER_N);
  }

  #recordArray(): Parsing {
    return this.#elements(CLOSE_ARRAY, () => this.#records(IN_ARRAY));
  }

  /** Goes through the array or object at the cursor. `read` reads one of its elements, or several. */
  *#elements(close: number, read: (this: JsonStream) => Parsing): Parsing {
    const cursor = this.#cursor;
    cursor.at++;
    for (let isFirst = true; (yield* this.#peek()) !== close; isFirst = false) {
      if (!isFirst) yield* this.#expect(COMMA);
      yield* read.call(this);
    }
    cursor.at++;
  }

  *#records(between: number): Parsing {
    const cursor = this.#cursor;
    if (cursor.byteAt(cursor.at) !== OPEN_OBJECT) {
      yield* this.#checkValue();
      throw streamFault(cursor, { at: cursor.at, cause: NOT_AN_OBJECT });
    }
    for (;;) {
      const { at: start, line } = cursor;
      if (this.#readRecords(between, cursor.batchLimit) > 0) {
        return yield { kind: 'rows', start, line, isInArray: between === IN_ARRAY };
      }
      yield* this.#readOnOrFail();
    }
  }

  *#memberName(): Parsing<string> {
    if (this.#cursor.byteAt(this.#cursor.at) !== QUOTE) throw this.#notJson();
    yield* this.#checkValue();
    const name = JSON.parse(this.#checkedText());
    this.#cursor.followKernel();
    yield* this.#expect(COLON);
    return name;
  }

  /** `member` is the value's name, if it has one. */
  *#passValue(member = ''): Parsing {
    yield* this.#checkValue();
    const { line } = this.#cursor;
    this.#takeNonRow?.({ kind: 'envelope', line, cells: [`{${JSON.stringify(member)}:${this.#checkedText()}}`] });
    this.#cursor.followKernel();
  }

  /** Leaves the cursor where it is. */
  *#checkValue(): Parsing {
    const cursor = this.#cursor;
    const { call } = this.#kernel;
    for (;;) {
      if (!call.passJsonValue(cursor.at, 1)) yield* this.#readOnOrFail();
      // A number may have further digits.
      else if (call.parsedEnd.value >>> 0 === cursor.end && !cursor.isAtEnd) yield MORE;
      else return;
    }
  }

  #checkedText(): string {
    return this.#cursor.text(this.#cursor.at, this.#kernel.call.parsedEnd.value >>> 0);
  }

  *#readOnOrFail(): Parsing {
    const [kernel, cursor] = [this.#kernel, this.#cursor];
    const mayBeCutOff = !cursor.isAtEnd && kernel.call.jsonFaultAt.value >>> 0 > cursor.end - LONGEST_CUT_TOKEN;
    if (!mayBeCutOff) throw streamFault(cursor, lastFault(kernel, cursor));
    yield MORE;
  }

  /** Passes over the byte, and the white space on both sides of it. */
  *#expect(byte: number): Parsing {
    if ((yield* this.#peek()) !== byte) throw this.#notJson();
    this.#cursor.at++;
    yield* this.#peek();
  }

  /** Passes over white space, and gives the byte after it. */
  *#peek(): Parsing<number> {
    const cursor = this.#cursor;
    for (;;) {
      while (isJsonSpace(cursor.byteAt(cursor.at))) if (cursor.byteAt(cursor.at++) === LF) cursor.line++;
      if (cursor.isAtEnd || cursor.at + BOM.length <= cursor.end) return cursor.byteAt(cursor.at);
      yield MORE;
    }
  }

  #notJson(): ParseFault {
    return streamFault(this.#cursor, { at: this.#cursor.at, cause: NOT_JSON });
  }
}

export interface JsonFault {
  at: number;
  /** The end of a sentence that starts "this row". */
  cause: string;
}

export const NOT_AN_OBJECT = 'is not a JSON object';
export const NOT_JSON = 'is not valid JSON';

/** If the value at the cursor was refused for its depth, that fails the run, whatever follows. */
export function checkDepth(kernel: Kernel, cursor: Cursor): void {
  if (kernel.call.jsonFault.value !== FAULT_TOO_DEEP) return;
  const message = `this record passes the limit of ${MAX_JSON_DEPTH} levels of nesting.`;
  throw new ParseFault(cursor.line, { name: 'LimitPassed', message });
}

/** The value that was refused starts at the cursor. */
export function lastFault(kernel: Kernel, cursor: Cursor): JsonFault {
  checkDepth(kernel, cursor);
  const fault = kernel.call.jsonFault.value;
  const at = kernel.call.jsonFaultAt.value >>> 0;
  if (fault === FAULT_NOT_UTF8) return { at, cause: 'has bytes that are not UTF-8 text (see "encoding")' };
  return { at, cause: NOT_JSON };
}

/** Outside JSON Lines nothing shows where the next record starts, so any fault fails the run. */
function streamFault(cursor: Cursor, { at, cause }: JsonFault): ParseFault {
  const line = cursor.line + cursor.lineFeedsBetween(cursor.at, at);
  if (at >= cursor.end) {
    return new ParseFault(line, { name: 'BadInput', message: 'the file ends in the middle of its JSON.' });
  }
  const excerpt = cursor.text(at - 100, at + 40);
  const message = `this ${cause}. Only in JSON Lines can a bad record be set aside, so mend the file.`;
  return new ParseFault(line, { name: 'BadInput', message, excerpt });
}
