/*
 * How a column writes its values. The column's own values speak first, then the sample's other columns, then the
 * first file. The first rows answer where they can, and a native search tells whether the rest could change the answer.
 */

import { RowsiftError } from '../errors.ts';
import { formatQuestion, patchesForValue } from '../input/format-question.ts';
import type { FormatRequest } from '../input/format-request.ts';
import { type Commonest, commonest, HEAD_ROWS, isClear, isMostly, type TableSample } from '../input/table-sample.ts';
import { type StyleCode, styleCause } from '../values/cause.ts';
import { type DateOrder, type DateReading, parseDate, readsInBothOrders } from '../values/dates.ts';
import {
  type DecimalMark,
  type NumberReading,
  parseNumber,
  readsBothWays,
  UNIT_SIGNS,
  type WrittenNumber,
} from '../values/numbers.ts';
import type { DateStyle, NumberStyle, ValueStyle } from '../values/styles.ts';
import { kindOf, type ValueKind } from '../values/values.ts';

/** A value reads in two ways, and nothing in its file shows which. */
export class StyleInDoubt extends RowsiftError {
  /** `column` is the job's name for it, once that is known. */
  readonly doubt: { request: FormatRequest; code: StyleCode; problem: string; column?: string };

  constructor({ name, message, excerpt, fixes }: RowsiftError, doubt: StyleInDoubt['doubt']) {
    super(name, message, { excerpt, fixes });
    this.doubt = doubt;
  }
}

/** What one value shows: one of two answers, `either` if it reads differently under each, or nothing. */
type Witness<Answer> = (text: string) => Answer | 'either' | undefined;

// These search the whole sample, so each starts with its rarest character.
const UNIT_SIGN = new RegExp(`[${UNIT_SIGNS}](?!(?<=%)\\w)`);
const QUOTED_COMMA_NUMBER = /"[^",\n\d]{0,6}[\d.'’\s]{0,30},\d+[^",\n]{0,9}"/;
const BESIDE_DIGIT = { '.': /\.\d/, ',': /,\d/ };
const SLASHED_DATE = /[-/]\d\d?[-/]\d\d(?:\d\d)?(?!\d)(?<!\d{4}[-/]\d\d?[-/]\d\d)/;
const POINT_BEFORE_THREE = /\.\d{3}(?!\d)/;

/** What most of the column's sampled values are, the missing ones aside. Undefined if all are missing. */
export function findValueType(table: TableSample, column: number): ValueKind | undefined {
  const stated = table.valueKind?.(column);
  if (stated) return stated;
  const kindsOf = (texts: string[]): ValueKind[] => texts.flatMap((text) => kindOf(text) ?? []);
  const early = commonest(kindsOf(table.cells(column, HEAD_ROWS)));
  if (early && early.value !== 'text' && 2 * early.count > HEAD_ROWS) {
    if (kindsOf(table.spreadCells(column)).every((kind) => kind === early.value)) return early.value;
  }
  const kinds = kindsOf(table.cells(column));
  const typed = commonest(kinds.filter((kind) => kind !== 'text'));
  if (typed && typed.count >= kinds.filter((kind) => kind === 'text').length) return typed.value;
  return kinds.length > 0 ? 'text' : undefined;
}

/** `first` is the column's style in the first file. */
export function findValueStyle(
  table: TableSample,
  column: number,
  type: 'number' | 'date',
  request: FormatRequest,
  first?: ValueStyle,
): ValueStyle {
  if (type === 'date') return findDateStyle(table, column, request, first as DateStyle | undefined);
  return {
    type,
    unit: table.valueKind?.(column) === 'number' ? undefined : findUnit(table, column),
    ...findDecimal(table, column, request, first as NumberStyle | undefined),
  };
}

function findDecimal(
  table: TableSample,
  column: number,
  request: FormatRequest,
  first?: NumberStyle,
): Omit<NumberReading, 'type' | 'unit'> {
  if (table.hasTypedNumbers?.(column)) return { decimal: '.', isTyped: true };
  const head = table.cells(column, HEAD_ROWS);
  const given = request.options.decimal;
  if (given) return { decimal: given, ...(majority(head, markShown, given) === given && { bearsOutJob: true }) };
  const early = unanimous(head, markShown);
  if (early) return { decimal: early };
  const { delimiter } = table.format;
  const isSilent = first?.fallback || (first?.isTyped && request.first?.type !== table.format.type);
  const followed = isSilent ? undefined : first?.decimal;
  const fallbackIf = (hasDoubts: boolean): NumberStyle['fallback'] =>
    hasDoubts || !table.isWhole ? 'in-doubt' : 'harmless';
  const borrowing = (hasDoubts: boolean): Pick<NumberStyle, 'decimal' | 'isBorrowed'> => ({
    decimal: followed,
    isBorrowed: hasDoubts || !table.isWhole || undefined,
  });
  // Between commas a number with a comma needs quotes, which spares most such files a full reading.
  if (delimiter === ',' && followed !== ',' && !(table.mentions('"') && table.mentions(QUOTED_COMMA_NUMBER))) {
    const own = majority(head, markShown, '.');
    if (own) return { decimal: own };
    const hasDoubts = table.mentions('.') && table.mentions(POINT_BEFORE_THREE);
    if (!followed) return { decimal: '.', fallback: fallbackIf(hasDoubts) };
    return borrowing(hasDoubts);
  }
  const { shown, inDoubt } = findDecimalMark(table, column);
  if (shown) return { decimal: shown };
  if (followed) return borrowing(inDoubt.length > 0);
  const doubtful = inDoubt.find((text) => delimiter === ';' || (delimiter !== ',' && text.includes(',')));
  if (doubtful !== undefined) throw valueQuestion(request, table, column, 'either-decimal', doubtful);
  if (delimiter === ';') return { decimal: undefined };
  const fallback = fallbackIf(inDoubt.length > 0);
  if (delimiter === ',' || inDoubt.length > 0) return { decimal: '.', fallback };
  return { decimal: undefined, pointIsDecimal: true, fallback };
}

function findUnit(table: TableSample, column: number): string | undefined {
  const numbersIn = (limit?: number): WrittenNumber[] =>
    table.cells(column, limit).flatMap((text) => parseNumber(text.trim()) ?? []);
  const unitOf = (numbers: WrittenNumber[]): Commonest<string> | undefined =>
    commonest(numbers.flatMap(({ unit }) => unit ?? []));
  const head = numbersIn(HEAD_ROWS);
  const early = unitOf(head);
  if (early && isClear(early.count, HEAD_ROWS)) return early.value;
  if (!early && 2 * head.length > HEAD_ROWS && !mentionsUnitSign(table)) return undefined;
  return unitOf(numbersIn())?.value;
}

function mentionsUnitSign(table: TableSample): boolean {
  return (table.mentions('$') || table.mentions('%') || !table.isAscii()) && table.mentions(UNIT_SIGN);
}

/** The mark that the sample shows, or else the column's values that read both ways. */
function findDecimalMark(table: TableSample, column: number): { shown?: DecimalMark; inDoubt: string[] } {
  const marks = (['.', ','] as const).filter((mark) => table.mentions(mark) && table.mentions(BESIDE_DIGIT[mark]));
  if (marks.length === 0) return { inDoubt: [] };
  const nearby = shownByColumns(table.rows(HEAD_ROWS), 'number', markShown);
  if (marks.length === 1 && nearby === marks[0]) return { shown: nearby, inDoubt: [] };
  const cells = table.cells(column);
  const own = majority(cells, markShown, '.');
  const inDoubt = own ? [] : cells.filter((text) => markShown(text) === 'either');
  return { shown: own ?? (inDoubt.length > 0 ? shownByColumns(table.rows(), 'number', markShown) : nearby), inDoubt };
}

/** Such a column's cells are all in ISO 8601, so there is nothing to learn from them. */
export function storesDates(table: TableSample, column: number): boolean {
  return table.holdsOnlyValues?.(column) === true && table.valueKind?.(column) === 'date';
}

function findDateStyle(table: TableSample, column: number, request: FormatRequest, first?: DateStyle): DateReading {
  const { dateOrder: given, firstYear } = request.options;
  const head = storesDates(table, column) ? [] : table.cells(column, HEAD_ROWS).filter(kindOf);
  if (firstYear === undefined && isMostly(head, (text) => parseDate(text.trim())?.hasShortYear === true)) {
    throw valueQuestion(request, table, column, 'short-year', head[0]);
  }
  if (given) {
    const isShown = majority(head, orderShown, given) === given;
    return { type: 'date', dateOrder: given, dottedOrder: given, firstYear, ...(isShown && { bearsOutJob: true }) };
  }
  const early = unanimous(head, orderShown);
  const styleOf = (shown: DateOrder | undefined, hasDoubts: boolean): DateReading => {
    if (shown) return { type: 'date', dateOrder: shown, source: 'shown', firstYear };
    const source = first?.dateOrder && (hasDoubts || !table.isWhole) ? 'borrowed' : undefined;
    return { type: 'date', dateOrder: first?.dateOrder, source, firstYear };
  };
  if (early || table.valueKind?.(column) === 'date' || !table.mentions(SLASHED_DATE)) return styleOf(early, false);
  // In a log, thousands of rows may share each date.
  const cells = [...new Set(table.cells(column))];
  const own = majority(cells, orderShown, 'dmy');
  const doubtful = own ? undefined : cells.find((text) => orderShown(text) === 'either');
  const nearby = doubtful === undefined ? undefined : shownByColumns(table.rows(), 'date', orderShown);
  const style = styleOf(own ?? nearby, doubtful !== undefined);
  if (!style.dateOrder && doubtful !== undefined)
    throw valueQuestion(request, table, column, 'either-date-order', doubtful);
  return style;
}

function valueQuestion(
  request: FormatRequest,
  table: TableSample,
  column: number,
  code: StyleCode,
  example: string,
): Error {
  const which = column < table.format.width ? `column ${column + 1}` : 'a column from "derive" or the path';
  const problem = `${request.file}: ${which} has a value that ${styleCause(code).words}, and nothing shows which.`;
  const error = formatQuestion(request, problem, patchesForValue(code), example);
  return code === 'short-year' ? error : new StyleInDoubt(error, { request, code, problem });
}

function markShown(text: string): DecimalMark | 'either' | undefined {
  const written = /[.,]/.test(text) ? parseNumber(text.trim()) : undefined;
  if (!written) return undefined;
  if (readsBothWays(written)) return 'either';
  return written['.'] === undefined ? ',' : '.';
}

function orderShown(text: string): DateOrder | 'either' | undefined {
  const written = SLASHED_DATE.test(text) ? parseDate(text.trim()) : undefined;
  if (written?.form !== 'slashed' || written.dmy === written.mdy) return undefined;
  if (readsInBothOrders(written)) return 'either';
  return written.dmy === undefined ? 'mdy' : 'dmy';
}

function answersOf<Answer>(texts: string[], witness: Witness<Answer>): Answer[] {
  return texts.map(witness).filter((answer): answer is Answer => answer !== undefined && answer !== 'either');
}

/** One odd value must not decide for the column, so it takes a few that agree. */
function unanimous<Answer>(texts: string[], witness: Witness<Answer>): Answer | undefined {
  const answers = answersOf(texts, witness);
  return answers.length >= 3 && new Set(answers).size === 1 ? answers[0] : undefined;
}

/** The values that show the other answer become bad rows. */
function majority<Answer>(texts: string[], witness: Witness<Answer>, onTie: Answer): Answer | undefined {
  const answers = answersOf(texts, witness);
  const best = commonest(answers);
  return best && 2 * best.count === answers.length ? onTie : best?.value;
}

/** The answer that the columns of this kind agree on. A stray "1,2" in a column of text shows nothing. */
function shownByColumns<Answer>(rows: string[][], kind: ValueKind, witness: Witness<Answer>): Answer | undefined {
  const shown = new Set<Answer>();
  for (let column = 0; column < (rows[0]?.length ?? 0); column++) {
    const texts = rows.map((row) => row[column] ?? '');
    const answers = answersOf(texts, witness);
    if (answers.length === 0) continue;
    const kinds = texts.flatMap((text) => kindOf(text) ?? []);
    if (!isClear(kinds.filter((found) => found === kind).length, kinds.length)) continue;
    for (const answer of answers) shown.add(answer);
  }
  return shown.size === 1 ? [...shown][0] : undefined;
}
