/* Dates as people write them, turned into instants. `Date.parse` guesses, rolls 30 February over and drops nanoseconds. */

import { badValue, type Cause, styleCause } from './cause.ts';
import type { DateStyle } from './styles.ts';

/* A written date is first taken apart, and only then checked for a day and a time that exist. */

/** The parts that a date has, as written and in the order written. Every digit of the date is in one of them. */
export type DateParts = Partial<Record<DatePart, string>>;

/** `first` and `second` are the day and the month, in an order that the text does not tell. */
export type DatePart =
  | ('year' | 'shortYear' | 'month' | 'monthName' | 'day' | 'first' | 'separator' | 'second')
  | ('week' | 'weekday' | 'yearDay')
  | ('hours' | 'minutes' | 'seconds' | 'fraction' | 'half')
  | ('zoneSign' | 'zoneHours' | 'zoneMinutes');

const MAX_LENGTH = 80;
const WEEKDAY = /^(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? /i;

/** The first that fits is taken. */
const DAYS = [
  /^(?<year>\d{4})(?<separator>[-/.])(?<month>\d\d?)\k<separator>(?<day>\d\d?)(?!\d)/,
  /^(?<first>\d\d?)(?<separator>[-/]|\. ?)(?<second>\d\d?)\k<separator>(?<year>\d{4})(?!\d)/,
  /^(?<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?<monthName>[a-z]{3,9})\.?(?:, |[-/ ])?(?<year>\d{4})(?!\d)/i,
  /^(?<monthName>[a-z]{3,9})\.?[-/ ](?<day>\d\d?)(?:st|nd|rd|th)?(?:, ?|[-/ ])(?<year>\d{4})(?!\d)/i,
  /^(?<year>\d{4})[-/ ](?<monthName>[a-z]{3,9})[-/ ](?<day>\d\d?)(?!\d)/i,
  /^(?<year>\d{4})年(?<month>\d\d?)月(?<day>\d\d?)日/,
  /^(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)(?!\d)/,
  /^(?<year>\d{4})(?:-(?<month>\d\d))?$/,
  /^(?<year>\d{4})-?W(?<week>\d\d)(?:-?(?<weekday>\d))?/,
  /^(?<year>\d{4})-(?<yearDay>\d{3})(?!\d)/,
  /^(?<first>\d\d?)(?<separator>\/)(?<second>\d\d?)\/(?<shortYear>\d\d)(?=,? |$)/,
  // Two digits each, or a version such as 1.2.10 would be a date.
  /^(?<first>\d\d)(?<separator>\.)(?<second>\d\d)\.(?<shortYear>\d\d)(?=,? |$)/,
  /^(?<day>\d\d?)[- ](?<monthName>[a-z]{3})[- ](?<shortYear>\d\d)(?=,? |$)/i,
];

const CLOCKS = [
  /^T(?<hours>\d\d)(?<minutes>\d\d)(?:(?<seconds>\d\d)(?:[.,](?<fraction>\d+))?)?/i,
  /^(?:T|,? |:| at )(?<hours>\d\d?)(?::(?<minutes>\d\d)(?::(?<seconds>\d\d)(?:[.,](?<fraction>\d+))?)?)?(?: ?(?<half>[ap])\.?m\.?)?/i,
];

const ZONES = [
  /^ ?(?:Z|UTC?|GMT)?(?:(?<zoneSign>[-+−])(?!\d{3}(?!\d))(?<zoneHours>\d\d?)(?::?(?<zoneMinutes>\d\d))?)?(?: UTC)?$/i,
];

/** Undefined unless the trimmed `cell` is spelled like a date. */
function splitDate(cell: string): DateParts | undefined {
  if (cell.length > MAX_LENGTH || !/\d\d/.test(cell)) return undefined;
  const parts: DateParts = {};
  const time = take(DAYS, cell.replace(/\s+/g, ' ').replace(WEEKDAY, ''), parts);
  if (!time) return time === '' ? parts : undefined;
  const zone = take(CLOCKS, time, parts);
  // A lone number after a date is an hour only if something says so.
  const isClock = parts.minutes !== undefined || parts.half !== undefined || time[0] === 'T';
  return zone !== undefined && isClock && take(ZONES, zone, parts) !== undefined ? parts : undefined;
}

/** Adds what the first fitting pattern finds to `parts`, and returns the text after it. */
function take(patterns: RegExp[], text: string, parts: DateParts): string | undefined {
  for (const pattern of patterns) {
    const match = pattern.exec(text);
    if (!match) continue;
    for (const name in match.groups) if (match.groups[name] !== undefined) parts[name as DatePart] = match.groups[name];
    return text.slice(match[0].length);
  }
  return undefined;
}

export type DateOrder = 'dmy' | 'mdy';

export interface DateReading extends DateStyle {
  /** 01.02.2024 is day first, unless the job itself says that months come first. */
  dottedOrder?: DateOrder;
}

/** A date's instant under each order that can read it. */
export interface WrittenDate {
  dmy: string | undefined;
  mdy: string | undefined;
  /** Only in `slashed` and `dotted` dates can the order matter. */
  form: 'fixed' | 'slashed' | 'dotted';
  hasShortYear: boolean;
}

export const DAY_MS = 86_400_000;
export const DAYS_IN_400_YEARS = 146_097;
const MONTHS = 'january february march april may june july august september october november december'.split(' ');
/** Serves only to tell whether a text with a two-digit year is a date at all. */
const ANY_FIRST_YEAR = 2000;

/** `text` is trimmed and not missing. */
export function readDate(text: string, style: DateReading): string | Cause {
  const written = parseDate(text, style.firstYear);
  if (!written) return badValue('is not a date');
  if (written.hasShortYear && style.firstYear === undefined) return styleCause('short-year');
  const order = orderFor(written.form, style);
  if (order) return written[order] ?? styleCause(order === 'dmy' ? 'not-day-first' : 'not-month-first');
  return readsInBothOrders(written) ? styleCause('either-date-order') : ((written.dmy ?? written.mdy) as string);
}

/** Undefined unless the trimmed `cell` is a date in at least one order. */
export function parseDate(cell: string, firstYear = ANY_FIRST_YEAR): WrittenDate | undefined {
  const parts = splitDate(cell);
  if (!parts) return undefined;
  const form = formOf(parts);
  const dmy = toInstant(inOrder(parts, 'dmy'), firstYear);
  const mdy = form === 'fixed' ? dmy : toInstant(inOrder(parts, 'mdy'), firstYear);
  return (dmy ?? mdy) ? { dmy, mdy, form, hasShortYear: parts.shortYear !== undefined } : undefined;
}

export function readsInBothOrders(written: WrittenDate): boolean {
  return written.dmy !== undefined && written.mdy !== undefined && written.dmy !== written.mdy;
}

/** What each part of the text stands for in this style. Undefined if that depends on its digits. */
export function partsInStyle(text: string, style: DateReading): DateParts | undefined {
  const parts = splitDate(text);
  if (parts?.first === undefined) return parts;
  const order = orderFor(formOf(parts), style);
  return order && inOrder(parts, order);
}

/** From 1, or 0 if there is no such month. */
export function monthNamed(name: string): number {
  return MONTHS.findIndex((full) => full.startsWith(name.toLowerCase())) + 1;
}

function formOf({ first, separator }: DateParts): WrittenDate['form'] {
  if (first === undefined) return 'fixed';
  return separator?.[0] === '.' ? 'dotted' : 'slashed';
}

function orderFor(form: WrittenDate['form'], style: DateReading): DateOrder | undefined {
  return form === 'dotted' ? (style.dottedOrder ?? 'dmy') : style.dateOrder;
}

function inOrder(parts: DateParts, order: DateOrder): DateParts {
  if (parts.first === undefined) return parts;
  const { first, second, ...rest } = parts;
  return order === 'dmy' ? { day: first, month: second, ...rest } : { month: first, day: second, ...rest };
}

/** Milliseconds since 1970. */
function toInstant(parts: DateParts, firstYear: number): string | undefined {
  const dayMs = findDay(parts, firstYear);
  const { hours = '0', half, fraction = '' } = parts;
  const [minute, second] = [Number(parts.minutes ?? 0), Number(parts.seconds ?? 0)];
  const [zoneHours, zoneMinutes] = [Number(parts.zoneHours ?? 0), Number(parts.zoneMinutes ?? 0)];
  if (dayMs === undefined || (half && Number(hours) > 12) || zoneHours > 23 || zoneMinutes > 59) return undefined;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours);
  const nanos = Number(fraction.slice(0, 9).padEnd(9, '0'));
  const isEndOfDay = hour === 24 && minute + second + nanos === 0;
  const isLeapSecond = second === 60 && minute === 59;
  if ((hour > 23 && !isEndOfDay) || minute > 59 || (second > 59 && !isLeapSecond)) return undefined;
  const offset = (parts.zoneSign === '+' ? 1 : -1) * (zoneHours * 60 + zoneMinutes);
  const ms = dayMs + ((hour * 60 + minute - offset) * 60 + second) * 1000 + Math.floor(nanos / 1e6);
  return withNanos(ms, nanos % 1e6);
}

function findDay(parts: DateParts, firstYear: number): number | undefined {
  const { shortYear, month = '1', monthName, day = '1', week, weekday = '1', yearDay } = parts;
  const year = shortYear ? firstYear + ((Number(shortYear) + 100 - (firstYear % 100)) % 100) : Number(parts.year);
  if (week) return /[1-7]/.test(weekday) ? startOfWeekDay(year, Number(week), Number(weekday)) : undefined;
  if (yearDay) return startOfYearDay(year, Number(yearDay));
  return startOfDay(year, monthName ? monthNamed(monthName) : Number(month), Number(day));
}

function startOfDay(year: number, month: number, day: number): number | undefined {
  const date = new Date(0);
  // Date.UTC would put the years 0 to 99 in the 1900s.
  const startMs = date.setUTCFullYear(year, month - 1, day);
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? startMs : undefined;
}

function startOfYearDay(year: number, day: number): number | undefined {
  const date = new Date(0);
  const startMs = date.setUTCFullYear(year, 0, day);
  return date.getUTCFullYear() === year ? startMs : undefined;
}

/** An ISO week belongs to the year of its Thursday, and the first holds 4 January. */
function startOfWeekDay(year: number, week: number, weekday: number): number | undefined {
  const weekdayOfFourth = new Date(startOfYearDay(year, 4) as number).getUTCDay() || 7;
  const thursday = startOfYearDay(year, 8 - weekdayOfFourth + 7 * (week - 1));
  return thursday === undefined ? undefined : thursday + (weekday - 4) * DAY_MS;
}

function withNanos(ms: number, nanos: number): string {
  if (nanos === 0) return String(ms);
  const [whole, part] = ms < 0 ? [`-${-ms - 1}`, 1e6 - nanos] : [String(ms), nanos];
  return `${whole}.${String(part).padStart(6, '0').replace(/0+$/, '')}`;
}
