/* The host's side of `kernel/assembly/json/records.ts`. */

import type { Records } from '../../../batch/batch.ts';
import type { Column } from '../../../batch/column.ts';
import { WHOLE_RECORD } from '../../../batch/projection.ts';
import { toFailure } from '../../../errors.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { BACK_TO_BACK, JSON_SLOT_BYTES, ONE_A_LINE } from '../../../kernel/parser-memory-map.ts';
import { Region } from '../../../kernel/region.ts';
import { quoteCell } from '../../../kernel/strict-text.ts';
import { question } from '../../../question.ts';
import type { ColumnRef } from '../../../schema/fields.ts';
import type { ByteRange } from '../../../sort/entries.ts';
import { scalarOf } from '../../../values/member-paths.ts';
import { BACKSLASH, columnKey, QUOTE, SPACE } from '../../../values/text.ts';
import type { Span } from '../../input-format.ts';
import { BOM } from '../../records/open-records.ts';
import {
  type Cursor,
  ParsedRows,
  ParseFault,
  type ParserUse,
  type Parsing,
  parseLines,
  type RecordParser,
} from '../../records/record-parser.ts';
import { type JsonFormat, type JsonLayout, MAX_MEMBERS } from './format.ts';
import {
  checkDepth,
  hasBomAt,
  isJsonSpace,
  JsonStream,
  lastFault,
  NOT_AN_OBJECT,
  NOT_JSON,
  OPEN_OBJECT,
} from './json-stream.ts';
import { PathTree } from './path-tree.ts';

const ENDS_BARE_VALUE = Buffer.from(',]}');

/** What a batch's records hold besides the columns in use: the host's side of `kernel/assembly/json/paths.ts`. */
class JsonRecords implements Records {
  repeatsMember = false;
  readonly #kernel: Kernel;
  readonly #rows: ParsedRows;

  constructor(kernel: Kernel, rows: ParsedRows) {
    this.#kernel = kernel;
    this.#rows = rows;
  }

  textOf(row: number): string {
    return this.#rows.textOf(row);
  }

  valuesNamedLike(name: string): ReturnType<Records['valuesNamedLike']> {
    const [kernel, rows] = [this.#kernel, this.#rows];
    const { batch, table, rowBytes } = rows;
    // Each value that is found takes eight bytes, its row and its address. Its name's quote and colon take two of the text.
    const list = kernel.scratch.reserve(4 * batch.textBytes + 4 * name.length);
    const sought = list + 4 * batch.textBytes;
    const soughtEnd = sought + kernel.writeText(name, sought);
    const length = kernel.call.findNamedValues(batch.count, table, rowBytes, sought, soughtEnd, list);
    if (length === 0) return [];
    const found = kernel.scratch.head(8 * length);
    const first = found.readUInt32LE(4);
    const json = rows.inputThrough(first, found.readUInt32LE(8 * (length - 1)));
    return Array.from({ length }, (_, place) => ({
      row: found.readUInt32LE(8 * place),
      ...valueAt(json, found.readUInt32LE(8 * place + 4) - first),
    }));
  }
}

function valueAt(json: Buffer, start: number): ReturnType<typeof scalarOf> {
  let end = start + 1;
  if (json[start] === QUOTE) {
    while (json[end] !== QUOTE) end += json[end] === BACKSLASH ? 2 : 1;
    end++;
  } else while (json[end] > SPACE && json[end] !== QUOTE && !ENDS_BARE_VALUE.includes(json[end])) end++;
  return scalarOf(json.toString('utf8', start, end));
}

/** An escape has at most six bytes for each that it stands for. */
const MOST_BYTES_ESCAPED = 6;
const MOST_OFFERED_MEMBERS = 20;
/** Any escape, and in the group one of a backslash that seems to start a byte's `\xNN`. */
const ESCAPE = /(\\\\|\\u005[cC])(?=x(?:5C|[89A-F][\dA-F]))|\\./g;

type ParsedLayout = JsonLayout & Pick<JsonFormat, 'paths' | 'anyCase' | 'standIns' | 'ownWidth'>;

export class JsonParser implements RecordParser<JsonFormat> {
  readonly rows: ParsedRows;
  readonly records: JsonRecords;
  readonly longRecordAdvice = 'If it holds an array of records, give that array\'s path as "format.records".';
  readonly quotesStrings = true;
  /** Whether a record of this file has had a line end inside it. */
  spannedLines = false;
  readonly #kernel: Kernel;
  readonly #tree: PathTree;
  readonly #bitmap: Region;
  readonly #seenFlags: Region;
  readonly #nameRoom: Region;
  readonly #standInRoom: Region;
  #layout!: ParsedLayout;
  #use!: ParserUse;
  /** For each column in use, its slot in a row. */
  #slots = new Map<number, number>();
  /** By slot, where a stand-in's cell lies: as plain text, and as JSON. */
  #standIns = new Map<number, ByteRange[]>();
  #standInBytes = 0;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.rows = new ParsedRows(kernel);
    this.records = new JsonRecords(kernel, this.rows);
    this.#tree = new PathTree(kernel);
    this.#bitmap = new Region(kernel);
    this.#seenFlags = new Region(kernel);
    this.#nameRoom = new Region(kernel);
    this.#standInRoom = new Region(kernel);
  }

  open(format: ParsedLayout, use: ParserUse): void {
    const columns = [...new Set([...use.examined, ...use.written])].filter((column) => column !== WHOLE_RECORD);
    this.#layout = format;
    this.#use = use;
    this.spannedLines = false;
    this.#slots = new Map(columns.map((column, index) => [column, index + 1]));
    this.#tree.layOut(
      columns.map((column) => ({ path: format.paths[column], anyCase: format.anyCase.includes(column) })),
    );
    this.#nameRoom.reserve(MOST_BYTES_ESCAPED * this.#tree.longestName);
    this.rows.layOut((1 + columns.length) * JSON_SLOT_BYTES);
    this.#seenFlags.store(new Uint8Array(1 + columns.length));
    this.#storeStandIns(columns.filter((column) => format.standIns?.[column] !== undefined));
  }

  #storeStandIns(columns: number[]): void {
    const texts = columns.map((column) => this.#layout.standIns?.[column] as string);
    const asJson = (text: string): string =>
      this.#use.keepsBytes ? withBackslashesSpelled(JSON.stringify(text)) : JSON.stringify(text);
    const cells = texts.map((text) => [quoteCell(text), quoteCell(asJson(text))]);
    this.#standInBytes = Buffer.byteLength(cells.flat().join(''));
    let at = this.#standInRoom.reserve(this.#standInBytes);
    const store = (cell: string): ByteRange => {
      const start = at;
      at += this.#kernel.writeText(cell, start);
      return [start, at];
    };
    this.#standIns = new Map(
      columns.map((column, place) => [this.#slots.get(column) as number, cells[place].map(store)]),
    );
  }

  /** Whether no record so far has had the member, so that all take their folder's value. */
  #isStandIn(column: number): boolean {
    return this.#standIns.has(this.#slots.get(column) as number) && this.seen(column) === 0;
  }

  /** The selected rows whose records have no value, not even null, for the slot. */
  #rowsLacking(slot: number): Uint32Array {
    return this.rows.batch.selectedRows().filter((row) => this.rows.lacks(row, slot * JSON_SLOT_BYTES));
  }

  findStops(start: number, end: number): void {
    this.#kernel.call.findJsonStops(start, end, this.#bitmap.reserve(8 * Math.ceil((end - start) / 64 + 4)));
  }

  parse(cursor: Cursor): Parsing {
    const read = (between: number, limit: number): number => this.#readRecords(cursor, between, limit);
    if (!this.#layout.isLines)
      return new JsonStream(this.#kernel, cursor, this.#layout, read, this.#use.takeNonRow).parse();
    return parseLines(
      cursor,
      (limit) => read(ONE_A_LINE, limit),
      (lineEnd) => this.#readOddLine(cursor, lineEnd),
    );
  }

  /** In which letter cases this file has had the column's path, as flags: see SEEN_AS_SPELLED. */
  seen(column: number): number {
    return this.#seenFlags.head(1 + this.#slots.size)[this.#slots.get(column) as number];
  }

  notes(): Pick<Span, 'absent'> {
    const unseen = [...this.#slots].filter(([column, slot]) => this.seen(column) === 0 && !this.#standIns.has(slot));
    const paths = unseen.map(([column]) => this.#layout.paths[column]);
    const isAll = paths.length > 0 && [...this.#slots.keys()].every((column) => this.seen(column) === 0);
    return { absent: { paths, isAll } };
  }

  column(column: number): Column {
    const { batch, table, rowBytes } = this.rows;
    const slot = this.#slots.get(column) as number;
    if (this.#isStandIn(column)) return { kind: 'constant', cells: () => this.#makeVector(column, false) };
    return {
      kind: 'text',
      storedAs: 'json',
      cells: () => this.#makeVector(column, false),
      markNulls: () => {
        const kernel = this.#kernel;
        // A record that lacks the member has its stand-in, which is not null.
        const unmarked = this.#standIns.has(slot) ? this.#rowsLacking(slot).filter((row) => !kernel.isMarked(row)) : [];
        kernel.call.markJsonNulls(batch.count, table, rowBytes, slot * JSON_SLOT_BYTES);
        for (const row of unmarked) kernel.setMark(row, false);
      },
    };
  }

  writtenVectorOf(column: number): number {
    return this.#makeVector(column, this.#use.keepsTypes === true);
  }

  placeRecords(): void {
    const { batch, table, rowBytes } = this.rows;
    this.rows.writeText((to) => this.#kernel.call.makeJsonLines(batch.count, table, rowBytes, to));
  }

  #makeVector(column: number, asJson: boolean): number {
    const { batch, table, rowBytes } = this.rows;
    const slot = this.#slots.get(column);
    if (slot === undefined) throw new Error(`The scan was not told that column ${column + 1} is used.`);
    const vector = this.rows.makeVector(asJson ? -slot : slot, (cells, to) =>
      this.#kernel.call.makeJsonCells(batch.count, table, rowBytes, slot * JSON_SLOT_BYTES, Number(asJson), cells, to),
    );
    if (asJson && this.#use.keepsBytes) this.#spellBackslashes(vector);
    const standIn = this.#standIns.get(slot)?.[Number(asJson)];
    if (!standIn) return vector;
    for (const row of this.#isStandIn(column) ? batch.selectedRows() : this.#rowsLacking(slot)) {
      this.#kernel.pointCell(vector, row, standIn[0], standIn[1]);
    }
    return vector;
  }

  /** A cell stays within twice the size of its text in the record, which is the room that a column has. */
  #spellBackslashes(vector: number): void {
    const kernel = this.#kernel;
    this.rows.writeText((start) => {
      let to = start;
      for (const row of this.rows.batch.selectedRows()) {
        const bytes = kernel.cellContent(vector, row);
        if (!bytes.includes(BACKSLASH)) continue;
        const length = kernel.writeText(withBackslashesSpelled(bytes.toString()), to);
        kernel.pointCell(vector, row, to, to + length);
        to += length;
      }
      return to;
    });
  }

  #readRecords(cursor: Cursor, between: number, limit: number): number {
    const { call } = this.#kernel;
    const { table, rowBytes } = this.rows;
    const start = cursor.at;
    call.wantJsonPaths(this.#seenFlags.address, this.#nameRoom.address, this.#tree.longestName);
    const count = call.readJsonRecords(start, limit, between, this.#tree.root, table, rowBytes);
    const { takesAll } = this.#use;
    if (takesAll && call.rowWithOtherMember.value >= 0) throw this.#otherMembers(cursor, takesAll);
    this.records.repeatsMember = call.capturedTwice.value !== 0;
    cursor.followKernel();
    if (cursor.at === start) checkDepth(this.#kernel, cursor);
    this.spannedLines ||= call.spannedLines.value !== 0;
    // A cell may have each of its bytes doubled, and gain two quotes. A value is captured once for all its uses.
    const columnBytes = 2 * (cursor.at - start + count);
    const cellBytes = 2 * ((call.capturedBytes.value >>> 0) + count * this.#slots.size);
    this.rows.startBatch(count, columnBytes, Math.max(cursor.at - start, cellBytes) + count * this.#standInBytes);
    return count;
  }

  #otherMembers(cursor: Cursor, select: ColumnRef[]): ParseFault {
    const row = this.#kernel.call.rowWithOtherMember.value;
    const line = cursor.line + cursor.lineFeedsBetween(cursor.at, this.rows.recordOf(row)[0]);
    const { paths, anyCase, ownWidth = 0 } = this.#layout;
    const advice = 'Name each column that you want in "select".';
    if (ownWidth >= MAX_MEMBERS) {
      const limit = `the limit of ${MAX_MEMBERS.toLocaleString('en-US')} members that can be written without being named`;
      return new ParseFault(line, {
        name: 'LimitPassed',
        message: `with this record, the input passes ${limit}. ${advice}`,
      });
    }
    const others = Object.keys(JSON.parse(this.rows.textOf(row))).filter(
      (member) => !paths.includes(member) && !anyCase.some((column) => columnKey(paths[column]) === columnKey(member)),
    );
    const problem = 'this record has a member that the first records lack, so "*" has no column for it.';
    const isMendable = select.length > 0 && others.length <= MOST_OFFERED_MEMBERS;
    const error = isMendable
      ? question(problem, [{ select: [...select, ...others] }])
      : question(`${problem} ${advice}`, []);
    return new ParseFault(line, toFailure(error));
  }

  /** Joining files that have no last line end puts several records on a line. It is good or bad as a whole. */
  *#readOddLine(cursor: Cursor, lineEnd: number): Parsing {
    const { line } = cursor;
    const words = this.#faultInLine(cursor, lineEnd);
    if (words) return yield { kind: 'bad', start: cursor.at, end: lineEnd, line, cause: { code: 'malformed', words } };
    for (cursor.at = skipSpace(cursor, cursor.at, lineEnd); cursor.at < lineEnd; ) {
      const start = cursor.at;
      this.#readRecords(cursor, BACK_TO_BACK, Math.min(cursor.batchLimit, lineEnd));
      yield { kind: 'rows', start, line };
      cursor.at = skipSpace(cursor, cursor.at, lineEnd);
    }
  }

  #faultInLine(cursor: Cursor, lineEnd: number): string | undefined {
    const { call } = this.#kernel;
    const first = skipSpace(cursor, cursor.at, lineEnd);
    for (let at = first; at < lineEnd; at = skipSpace(cursor, call.parsedEnd.value >>> 0, lineEnd)) {
      if (!call.passJsonValue(at, 0)) {
        const fault = lastFault(this.#kernel, cursor);
        return fault.cause === NOT_JSON ? `${NOT_JSON} at byte ${fault.at - cursor.at + 1}` : fault.cause;
      }
      if (cursor.byteAt(at) === OPEN_OBJECT) continue;
      const isAlone = at === first && skipSpace(cursor, call.parsedEnd.value >>> 0, lineEnd) === lineEnd;
      return isAlone ? NOT_AN_OBJECT : NOT_JSON;
    }
    return undefined;
  }
}

function skipSpace(cursor: Cursor, from: number, end: number): number {
  let at = from;
  while (at < end && (isJsonSpace(cursor.byteAt(at)) || hasBomAt(cursor, at)))
    at += hasBomAt(cursor, at) ? BOM.length : 1;
  return at;
}

/** For a result that takes `\xNN` for a byte, as one does whose first file is Parquet. */
function withBackslashesSpelled(json: string): string {
  return json.replace(ESCAPE, (whole, backslash) => (backslash ? '\\\\x5C' : whole));
}
