/*
 * A cell's outline is its text with every digit made a 1: `$1,111.11`, `11 Jan 1111`, `NA`. A column has few of them.
 * For each new one, the parsers in `values/` say what its digits stand for. That template lets the kernel read all
 * later cells with the outline, so every spelling is fast and the grammar is still written only once.
 */

import type { Kernel } from '../kernel/kernel.ts';
import { isInfinite } from '../kernel/keys.ts';
import {
  FIELD_DAY,
  FIELD_DIGITS,
  FIELD_EXPONENT,
  FIELD_FRACTION,
  FIELD_HOURS,
  FIELD_MINUTES,
  FIELD_MONTH,
  FIELD_SECONDS,
  FIELD_SHORT_YEAR,
  FIELD_WEEK,
  FIELD_WEEKDAY,
  FIELD_YEAR,
  FIELD_YEAR_DAY,
  FIELD_ZONE_HOURS,
  FIELD_ZONE_MINUTES,
  HAS_EXPONENT,
  HAS_NEGATIVE_EXPONENT,
  HAS_THOUSANDS,
  IS_AFTER_NOON,
  IS_BEFORE_NOON,
  IS_NEGATIVE,
  KIND_DATE,
  KIND_INFINITY,
  KIND_MISSING,
  KIND_NUMBER,
  KIND_UNREAD,
  MAX_DIGIT_GROUPS,
  MAX_GROUP_DIGITS,
  MAX_TEMPLATES,
  TEMPLATE_BYTES,
  TEMPLATE_CONSTANT,
  TEMPLATE_DIGIT_PLACES,
  TEMPLATE_FIRST_YEAR,
  TEMPLATE_FLAGS,
  TEMPLATE_GROUP_COUNT,
  TEMPLATE_GROUPS,
  TEMPLATE_KIND,
  TEMPLATE_LENGTH,
  TEMPLATES_START,
} from '../kernel/outline-memory-map.ts';
import { undoubleQuotes } from '../kernel/strict-text.ts';
import { type DatePart, type DateParts, monthNamed, partsInStyle } from '../values/dates.ts';
import type { ValueStyle } from '../values/styles.ts';
import { readValue } from '../values/values.ts';

interface Template {
  kind: number;
  flags?: number;
  constant?: number;
  /** For each digit of the outline, the field that it belongs to. Undefined for one that does not count. */
  fields?: (number | undefined)[];
}

const DATE_FIELDS: Partial<Record<DatePart, number>> = {
  year: FIELD_YEAR,
  shortYear: FIELD_SHORT_YEAR,
  month: FIELD_MONTH,
  day: FIELD_DAY,
  week: FIELD_WEEK,
  weekday: FIELD_WEEKDAY,
  yearDay: FIELD_YEAR_DAY,
  hours: FIELD_HOURS,
  minutes: FIELD_MINUTES,
  seconds: FIELD_SECONDS,
  fraction: FIELD_FRACTION,
  zoneHours: FIELD_ZONE_HOURS,
  zoneMinutes: FIELD_ZONE_MINUTES,
};

const DIGIT_ONE = 0x31;
const MAX_EXPONENT_DIGITS = 4;
const NANOSECOND_DIGITS = 9;
const UNREAD: Template = { kind: KIND_UNREAD };

/** The templates for one style of column. */
export class OutlineTable {
  readonly address: number;
  readonly #kernel: Kernel;
  readonly #style: ValueStyle;
  readonly #readsInfinity: boolean;

  constructor(kernel: Kernel, style: ValueStyle, readsInfinity: boolean) {
    this.#kernel = kernel;
    this.#style = style;
    this.#readsInfinity = readsInfinity;
    this.address = kernel.allocate(TEMPLATES_START + MAX_TEMPLATES * TEMPLATE_BYTES);
    kernel.fill(0, this.address, this.address + TEMPLATES_START);
  }

  /** Fills in the template that `readByOutline` has just begun, if it has. */
  learn(): void {
    const { bytes, view, call } = this.#kernel;
    const address = call.newTemplate.value >>> 0;
    if (address === 0) return;
    const outline = bytes.subarray(address, address + bytes[address + TEMPLATE_LENGTH]);
    const { kind, flags = 0, constant = 0, fields = [] } = this.#templateFor(undoubleQuotes(outline.toString()).trim());
    const groups = groupDigits(outline, fields);
    if (groups.length > MAX_DIGIT_GROUPS) return;
    bytes[address + TEMPLATE_KIND] = kind;
    bytes[address + TEMPLATE_FLAGS] = flags;
    bytes[address + TEMPLATE_CONSTANT] = constant;
    view.setUint16(address + TEMPLATE_FIRST_YEAR, (this.#style.type === 'date' && this.#style.firstYear) || 0, true);
    bytes[address + TEMPLATE_GROUP_COUNT] = groups.length;
    bytes.set(
      groups.flatMap(({ offset, length, field }) => [offset, length, field, 0]),
      address + TEMPLATE_GROUPS,
    );
    if (kind === KIND_NUMBER) bytes.set(digitPlaces(groups), address + TEMPLATE_DIGIT_PLACES);
  }

  #templateFor(outline: string): Template {
    const style = this.#style;
    // With nothing but ones, any spelling gives a day and a time that exist.
    const literal = readValue(outline, style);
    if (literal === undefined) return { kind: KIND_MISSING };
    if (typeof literal === 'object') return UNREAD;
    if (style.type === 'date') return dateTemplate(partsInStyle(outline, style));
    if (!isInfinite(literal)) return numberTemplate(outline, literal);
    return this.#readsInfinity ? { kind: KIND_INFINITY, flags: literal[0] === '-' ? IS_NEGATIVE : 0 } : UNREAD;
  }
}

function numberTemplate(outline: string, literal: string): Template {
  const [, sign, whole, fraction = '', exponentSign, exponent = ''] =
    /^(-?)0?(1*)(?:\.(1+))?(?:e(-?)(1+))?$/.exec(literal) ?? [];
  if (whole === undefined || exponent.length > MAX_EXPONENT_DIGITS) return UNREAD;
  const hasThousands = (/1+/.exec(outline)?.[0].length ?? 0) < whole.length;
  return {
    kind: KIND_NUMBER,
    flags:
      (sign ? IS_NEGATIVE : 0) |
      (exponent ? HAS_EXPONENT : 0) |
      (exponentSign ? HAS_NEGATIVE_EXPONENT : 0) |
      (hasThousands ? HAS_THOUSANDS : 0),
    constant: fraction.length,
    fields: [...Array.from(whole + fraction, () => FIELD_DIGITS), ...Array.from(exponent, () => FIELD_EXPONENT)],
  };
}

function dateTemplate(parts: DateParts | undefined): Template {
  if (!parts) return UNREAD;
  const { monthName, half, zoneSign = '+' } = parts;
  const noon = half?.toLowerCase() === 'p' ? IS_AFTER_NOON : IS_BEFORE_NOON;
  return {
    kind: KIND_DATE,
    flags: (zoneSign === '+' ? 0 : IS_NEGATIVE) | (half ? noon : 0),
    constant: monthName ? monthNamed(monthName) : 1,
    fields: Object.entries(parts).flatMap(([part, text]) => {
      const field = DATE_FIELDS[part as DatePart];
      return field === undefined ? [] : Array.from(text, (_, place) => (place < NANOSECOND_DIGITS ? field : undefined));
    }),
  };
}

interface DigitGroup {
  offset: number;
  length: number;
  field: number;
}

function digitPlaces(groups: DigitGroup[]): number[] {
  const places = groups
    .filter(({ field }) => field === FIELD_DIGITS)
    .flatMap(({ offset, length }) => Array.from({ length }, (_, digit) => offset + digit));
  return [...Array<number>(16).fill(255), ...places].slice(-16);
}

/** Joins neighbouring digits of one field. */
function groupDigits(outline: Buffer, fields: (number | undefined)[]): DigitGroup[] {
  const groups: DigitGroup[] = [];
  let digits = 0;
  for (const [offset, byte] of outline.entries()) {
    const field = byte === DIGIT_ONE ? fields[digits++] : undefined;
    if (field === undefined) continue;
    const last = groups.at(-1);
    if (last?.field === field && last.offset + last.length === offset && last.length < MAX_GROUP_DIGITS) last.length++;
    else groups.push({ offset, length: 1, field });
  }
  return groups;
}
