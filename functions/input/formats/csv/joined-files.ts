/* Where files were joined end to end, what stands above the first one's rows comes again among them. */
import { KIB } from '../../../limits.ts';
import { columnKey, looseName } from '../../../values/text.ts';
import { kindOf } from '../../../values/values.ts';
import type { Dialect, TableFormat } from './format.ts';
import type { RecordReader } from './record-reader.ts';

export const FIELDS = '#Fields:';
/** A line such as "#Date: …" in a W3C log. */
export const DIRECTIVE = /^#[A-Z][\w-]*: /;

export type Top = NonNullable<TableFormat['top']>;
export type Repeat = 'header' | 'title' | 'other-order' | 'other-fields';

/** Titles are stored with each of a file's tasks. A repeat of one past this limit is still bad if it starts with #. */
const MAX_TITLE_BYTES = 16 * KIB;

export function fieldsOf(line: string): string[] | undefined {
  return line.startsWith(FIELDS) ? (line.slice(FIELDS.length).match(/\S+/g) ?? undefined) : undefined;
}

/** `above` is all the text before the header, or before the rows if there is none. */
export function topOf(above: string, headerLine: string, header: string[] | undefined): Top {
  let bytesLeft = MAX_TITLE_BYTES;
  // Below comments, a header that starts with # is read like one when it comes again.
  const titles = (headerLine.startsWith('#') ? above + headerLine : above)
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => {
      bytesLeft -= line.length;
      return line !== '' && bytesLeft >= 0;
    });
  // Rows may well equal a header that is only numbers.
  return { titles, names: header?.some((name) => kindOf(name) === 'text') ? header : undefined };
}

export function hashLinesOf(above: string, comment: boolean | undefined): Dialect['hashLines'] {
  if (comment !== undefined) return comment ? 'comments' : undefined;
  return /^\ufeff?#/m.test(above) ? 'in-doubt' : undefined;
}

/** Whether these cells are the header's, letter case and outer spaces aside. */
export function repeatsHeader(texts: string[], { top, width }: TableFormat): boolean {
  const isRepeated = (name: string, column: number): boolean =>
    column >= width || columnKey(name) === columnKey(texts[column] ?? '');
  return top?.names?.every(isRepeated) ?? false;
}

/** What of its file's top the record just read repeats, if anything. */
export function findRepeat(record: RecordReader, format: TableFormat): Repeat | undefined {
  const { top, width, delimiter = ' ' } = format;
  if (!top || record.hasTextAfterQuote) return undefined;
  const line = record.bytes.toString('utf8', record.start, record.end).trim();
  const fields = record.isComment ? fieldsOf(line) : undefined;
  const texts = fields ?? record.texts();
  if (top.areFields && record.isComment) {
    if (fields) return fields.length === top.names?.length && repeatsHeader(fields, format) ? 'header' : 'other-fields';
    // A server that starts again writes new # lines beside the fields. Only one that could be a row is left in doubt.
    if (DIRECTIVE.test(line) || line.startsWith('# ') || line.split(delimiter).length !== width) return 'title';
  }
  if (repeatsHeader(texts, format)) return 'header';
  // A joined-on file may also spell its names otherwise, as `userId` for `user_id`.
  const [keys, names] = [texts, top.names ?? []].map((cells) => cells.slice(0, width).map(looseName));
  const hasSameNames = keys.filter(Boolean).length > 1 && keys.toSorted().join('\n') === names.toSorted().join('\n');
  if (hasSameNames) return keys.every((key, column) => key === names[column]) ? 'header' : 'other-order';
  return top.titles.includes(line) ? 'title' : undefined;
}
