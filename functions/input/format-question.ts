/* The changes to a job that settle a question about a file or a bad row, whether in an input or in a key file. */
import type { Fix, RowsiftError } from '../errors.ts';
import { formatFix, question } from '../question.ts';
import type { FormatOptions } from '../schema/format.ts';
import type { Where } from '../schema/where.ts';
import type { CauseCode, StyleCode } from '../values/cause.ts';
import type { FormatRequest } from './format-request.ts';
import type { RejectedRow } from './input-format.ts';

/** A change to `format`. Null removes a field. */
export type FormatPatch = { [Field in keyof FormatOptions]?: FormatOptions[Field] | null };

/** Nothing is guessed: these are only the commonest in Western, Chinese and Japanese files. */
export const ENCODING_PATCHES: FormatPatch[] = ['windows-1252', 'gbk', 'shift_jis'].map((encoding) => ({ encoding }));

/** Leaves out repeats, and patches that would change nothing. */
export function formatFixes({ keyNames, options }: FormatRequest, patches: FormatPatch[]): Fix[] {
  const changes = (patch: FormatPatch): boolean =>
    Object.entries(patch).some(([field, value]) => (options[field as keyof FormatOptions] ?? null) !== value);
  const distinct = new Map(patches.filter(changes).map((patch) => [JSON.stringify(patch), patch]));
  return [...distinct.values()].map((patch) => formatFix(keyNames !== undefined, patch));
}

export function formatQuestion(
  request: FormatRequest,
  problem: string,
  patches: FormatPatch[],
  excerpt?: string,
): RowsiftError {
  return question(problem, formatFixes(request, patches), { excerpt });
}

/** The usual window first, then those for dates that are all recent or all last century's. */
const FIRST_YEARS = [1950, 2000, 1900];

const STYLE_PATCHES: Record<StyleCode, FormatPatch[]> = {
  'either-decimal': [{ decimal: '.' }, { decimal: ',' }],
  'not-with-point': [{ decimal: ',' }],
  'not-with-comma': [{ decimal: '.' }],
  'either-date-order': [{ dateOrder: 'dmy' }, { dateOrder: 'mdy' }],
  'not-day-first': [{ dateOrder: 'mdy' }],
  'not-month-first': [{ dateOrder: 'dmy' }],
  'short-year': FIRST_YEARS.map((firstYear) => ({ firstYear })),
};

/** The settings under which a value that was refused for this cause could be read. */
export function patchesForValue(code: CauseCode): FormatPatch[] {
  return STYLE_PATCHES[code as StyleCode] ?? [];
}

/** The changes to the job under which a row would not be bad. */
export type WaysOut = Pick<RejectedRow, 'fixes' | 'isInDoubt'>;

/** The fixes that the format offers, and those for an unreadable value. The file is read with `where`. */
export function waysOutFor(
  { cause, fixes = [], isInDoubt }: RejectedRow,
  request: FormatRequest,
  where: Where = {},
): WaysOut {
  const fitted = fixes.flatMap((fix): Fix[] => {
    if (!request.keyNames) return keepingTests(fix, where);
    return keepingTests(fix.keys as Fix, where).map((keys) => ({ keys }));
  });
  const patches = patchesForValue(cause.code);
  // A value that has several readings is sound under each, so its row must not be set aside.
  return { fixes: [...fitted, ...formatFixes(request, patches)], isInDoubt: isInDoubt || patches.length > 1 };
}

/** A patch replaces a list, so a fix that adds a `not` must repeat the column's others. None is left if it cannot. */
function keepingTests(fix: Fix, where: Where): Fix[] {
  const [[column, { not }] = ['', {}]] = Object.entries((fix.where ?? {}) as Record<string, { not?: string }>);
  if (not !== undefined && (typeof where === 'string' || Array.isArray(where)))
    return [{ ...fix, where: [where, fix.where].flat() }];
  if (typeof where === 'string' || Array.isArray(where)) return [fix];
  if (not === undefined || !Object.hasOwn(where, column)) return [fix];
  const test = where[column];
  if (typeof test !== 'object' || Array.isArray(test)) return [];
  const others = [test.not ?? []].flat();
  return others.some((other) => typeof other === 'object')
    ? []
    : [{ ...fix, where: { [column]: { not: [...others, not] } } }];
}
