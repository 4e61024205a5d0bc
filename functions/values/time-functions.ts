/* What the functions on times mean. A time is in milliseconds since 1970, and its parts are those of UTC. */
import Big from 'big.js';
import { badValue, type Cause } from './cause.ts';
import { DAY_MS } from './dates.ts';
import { floorOf, isInCalendar, isoInstant } from './numbers.ts';

/** The kernel knows a unit by its place here. */
export const TIME_UNITS = ['second', 'minute', 'hour', 'day', 'week', 'month', 'year'];

const HOUR_MS = 3_600_000;
const UNIT_MS: Record<string, number | undefined> = {
  millisecond: 1,
  second: 1000,
  minute: 60_000,
  hour: HOUR_MS,
  day: DAY_MS,
  week: 7 * DAY_MS,
};
const WRITTEN_OFFSET = /([-+−])(\d\d):(\d\d)(?::(\d\d))?$/;
const REMEMBERED_DAYS = 100_000;

export function isClockUnit(unit: string): boolean {
  return TIME_UNITS.indexOf(unit.toLowerCase()) < TIME_UNITS.indexOf('day');
}

export function dateOf(time: Big): Date {
  return new Date(floorOf(time).toNumber());
}

export function startOfUnit(written: string, time: Big): Big | Cause {
  const unit = written.toLowerCase();
  const step = isClockUnit(unit) ? (UNIT_MS[unit] as number) : DAY_MS;
  const start = new Date(Math.floor(floorOf(time).toNumber() / step) * step);
  if (unit === 'week') start.setUTCDate(start.getUTCDate() - ((start.getUTCDay() + 6) % 7));
  if (unit === 'month') start.setUTCDate(1);
  if (unit === 'year') start.setUTCMonth(0, 1);
  const instant = new Big(start.getTime());
  return isInCalendar(instant) ? instant : badValue('is outside the years 0 to 9999');
}

/** Whole units, negative if `to` is the earlier. From 31 January, a month is over on the last day of February. */
export function unitsBetween(written: string, from: Big, to: Big): Big {
  if (to.lt(from)) return new Big(0).minus(unitsBetween(written, to, from));
  const unit = written.toLowerCase();
  const step = UNIT_MS[unit];
  if (step) return new Big(Math.floor(floorOf(to.minus(from)).toNumber() / step));
  const [first, last] = [dateOf(from), dateOf(to)];
  const endOfMonth = new Date(last);
  endOfMonth.setUTCMonth(last.getUTCMonth() + 1, 0);
  const daysShort = Math.min(first.getUTCDate(), endOfMonth.getUTCDate()) - last.getUTCDate();
  const clockOf = (time: Big): Big => time.minus(Math.floor(floorOf(time).toNumber() / DAY_MS) * DAY_MS);
  const isShort = daysShort > 0 || (daysShort === 0 && clockOf(to).lt(clockOf(from)));
  const months =
    12 * (last.getUTCFullYear() - first.getUTCFullYear()) + last.getUTCMonth() - first.getUTCMonth() - Number(isShort);
  return new Big(unit === 'year' ? Math.floor(months / 12) : months);
}

/** One day of UTC in a zone: the offset up to the instant `change`, and the one from then on. */
export interface ZoneDay {
  before: number;
  change: number;
  after: number;
}

const zones = new Map<string, { offsetAt(ms: number): number; days: Map<number, ZoneDay> }>();

/** How far the zone's clocks are ahead of UTC at that time, in milliseconds. */
export function zoneOffset(ms: number, zone: string): number {
  const { before, change, after } = zoneDay(Math.floor(ms / DAY_MS), zone);
  return ms < change ? before : after;
}

/**
 * When the zone's clocks came to show the time's hour, where they were changed after what would be its start, as on Lord
 * Howe Island by half an hour. That is the change itself, unless they showed the same hour before it.
 */
export function startOfChangedHour(time: Big, zone: string): Big {
  const ms = floorOf(time).toNumber();
  const hourAt = (instant: number): number => Math.floor((instant + zoneOffset(instant, zone)) / HOUR_MS) * HOUR_MS;
  const hour = hourAt(ms);
  const { before, change } = zoneDay(Math.floor((hour - zoneOffset(ms, zone)) / DAY_MS), zone);
  const changed =
    change <= ms && zoneOffset(change, zone) !== before ? change : zoneDay(Math.floor(ms / DAY_MS), zone).change;
  return new Big(hourAt(changed - 1) === hour ? hour - before : changed);
}

/** Asking Intl takes microseconds, so each day is worked out once. No zone changes its clocks twice in one. */
export function zoneDay(day: number, zone: string): ZoneDay {
  const known = zones.get(zone) ?? { offsetAt: offsetsIn(zone), days: new Map<number, ZoneDay>() };
  zones.set(zone, known);
  const { offsetAt, days } = known;
  if (!days.has(day)) {
    let [early, change] = [day * DAY_MS, (day + 1) * DAY_MS];
    const [before, after] = [offsetAt(early), offsetAt(change)];
    while (before !== after && change - early > 1) {
      const middle = Math.floor((early + change) / 2);
      if (offsetAt(middle) === before) early = middle;
      else change = middle;
    }
    if (days.size === REMEMBERED_DAYS) days.clear();
    days.set(day, { before, change, after });
  }
  return days.get(day) as ZoneDay;
}

function offsetsIn(zone: string): (ms: number) => number {
  if (/^[-+](?:0\d|1[0-4]):[0-5]\d$/.test(zone)) return () => readOffset(zone);
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone: zone, timeZoneName: 'longOffset' });
    return (ms) => readOffset(format.format(ms));
  } catch (cause) {
    throw new SyntaxError("there is no such time zone. Write one like 'Europe/Oslo', 'UTC' or '+05:30'", { cause });
  }
}

function readOffset(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = WRITTEN_OFFSET.exec(text) ?? [];
  const ms = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  return sign === '+' || ms === 0 ? ms : -ms;
}

/** ISO 8601 on the zone's clock, with its offset. One with seconds, as zones had long ago, cannot be written so. */
export function isoInZone(time: Big, zone: string): string {
  const offset = zoneOffset(floorOf(time).toNumber(), zone);
  if (offset % 60_000 !== 0 || !isInCalendar(time.plus(offset))) return isoInstant(time);
  const written = new Date(Math.abs(offset)).toISOString().slice(11, 16);
  return isoInstant(time.plus(offset)).replace('Z', (offset < 0 ? '-' : '+') + written);
}
