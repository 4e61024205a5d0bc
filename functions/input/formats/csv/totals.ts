/* Totals rows, known by their label, and the footnotes that may stand below one. */

import { KIB } from '../../../limits.ts';
import { CR, LF } from '../../../values/text.ts';
import { kindOf } from '../../../values/values.ts';
import type { TableFormat } from './format.ts';
import { repeatsHeader } from './joined-files.ts';
import { lineAt } from './lines.ts';
import { RecordReader } from './record-reader.ts';

/** A total and its footnotes lie within this much of the file's end. More such lines are just rows with empty cells. */
export const FOOT_BYTES = 64 * KIB;
const MAX_FOOTNOTES = 30;
/** Covers any usual number of empty lines below a total. */
const LEAST_SEARCHED_BYTES = 4 * KIB;
/** A total and the most footnotes, even with an empty line after each. */
const ENOUGH_LINES = 2 * MAX_FOOTNOTES + 4;

export type Rest = 'nothing' | 'footnotes' | 'joined-file' | 'rows';

const TOTALS_LABEL = /^(?:(?:grand\s+)?totals?|合计|总计)\s*[:：]?$/i;
/** What every label holds, with a character for each byte, as text need not be decoded to be searched. */
const LABEL_BYTES = new RegExp(Buffer.from('total|合计|总计').toString('latin1'), 'i');

/** Where the record just read has a label such as "Total", if nothing but numbers follow it. */
export function totalsLabelColumn(record: RecordReader): number | undefined {
  let labelled: number | undefined;
  for (let cell = 0; cell < record.cellCount; cell++) {
    const text = record.text(cell).trim();
    if (text === '') continue;
    if (labelled === undefined ? !TOTALS_LABEL.test(text) : (kindOf(text) ?? 'number') !== 'number') return undefined;
    labelled ??= cell;
  }
  return labelled;
}

/** Whether a record of these cells has only text in the first of the table's several. */
export function isFootnote([first, ...others]: string[], { width }: TableFormat): boolean {
  return width > 1 && kindOf(first) === 'text' && others.every((text) => text.trim() === '');
}

/**
 * What follows a record, besides blank lines and comments. `joined-file` is a repeat of the header, and then rows.
 * With `endsFile`, `rest` is all that follows.
 */
export function kindOfRest(rest: Buffer, endsFile: boolean, format: TableFormat): Rest {
  let [hasFootnotes, hasHeader, lines, at] = [false, false, 0, 0];
  while (at < rest.length) {
    const { end, next } = lineAt(rest, at);
    const line = kindOfLine(rest.subarray(at, end), format);
    if (line === 'row' || (line !== 'blank' && ++lines > MAX_FOOTNOTES)) break;
    hasFootnotes ||= line === 'footnote';
    hasHeader ||= line === 'header';
    at = next;
  }
  if (at < rest.length || !endsFile) return hasHeader ? 'joined-file' : 'rows';
  // A joined-on file with no rows leaves only its header, which must hide no total.
  return hasFootnotes || hasHeader ? 'footnotes' : 'nothing';
}

/** The start of the text's last row, if it has a total's label. */
export function lastLabelledRow(text: Buffer, format: TableFormat): number | undefined {
  if (!mayEndInLabel(text)) return undefined;
  const line = lastRowLine(text, true, format);
  const record = new RecordReader(text, format);
  const isTotal = record.read(line, text.length, true) === 'record' && totalsLabelColumn(record) !== undefined;
  return isTotal ? line : undefined;
}

/** This runs at the end of every batch, where a native search is far cheaper than reading records. */
function mayEndInLabel(text: Buffer): boolean {
  for (let bytes = LEAST_SEARCHED_BYTES; ; bytes *= 2) {
    const end = text.toString('latin1', Math.max(0, text.length - Math.min(bytes, FOOT_BYTES)));
    if (bytes >= Math.min(text.length, FOOT_BYTES) || hasEnoughLines(end)) return LABEL_BYTES.test(end);
  }
}

function hasEnoughLines(text: string): boolean {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0 && lines < ENOUGH_LINES; at = text.indexOf('\n', at + 1)) lines++;
  return lines === ENOUGH_LINES;
}

/** The start of the last line of `text` that is no footnote. No record that ends before it can be the file's total. */
export function lastRowLine(text: Buffer, isWhole: boolean, format: TableFormat): number {
  let end = text.length;
  // A line that is cut short may yet turn out to be anything.
  for (let lines = isWhole ? 0 : -1; end > 0 && text.length - end <= FOOT_BYTES; end--) {
    let start = end;
    while (start > 0 && text[start - 1] !== LF && text[start - 1] !== CR) start--;
    const line = lines < 0 ? 'footnote' : kindOfLine(text.subarray(start, end), format);
    if (start === 0 || line === 'row' || (line !== 'blank' && ++lines > MAX_FOOTNOTES)) return start;
    end = start;
  }
  return Math.max(0, end);
}

/** Judged by the line alone, so that reading forwards and backwards agree. A footnote's quotes may span lines. */
function kindOfLine(line: Buffer, format: TableFormat): 'blank' | 'comment' | 'footnote' | 'header' | 'row' {
  if (line.length > FOOT_BYTES) return 'row';
  const record = new RecordReader(line, format);
  const isOpen = record.read(0, line.length, true) === 'open-quote';
  if (isOpen) return record.cellCount === 0 && format.width > 1 ? 'footnote' : 'row';
  if (record.isBlank()) return 'blank';
  if (record.isComment) return format.hashLines === 'comments' ? 'comment' : 'footnote';
  const texts = record.texts();
  if (repeatsHeader(texts, format)) return 'header';
  if (isFootnote(texts, format)) return 'footnote';
  const closesQuote = format.quote && !record.isStrict && record.read(0, line.length, true, true) === 'record';
  return closesQuote && !record.hasTextAfterQuote && isFootnote(record.texts(), format) ? 'footnote' : 'row';
}
