/*
 * Spark before 3.0, and later versions when told to, store a day before 15 October 1582 as the Julian calendar counts it,
 * and an instant before 1900 as if its zone had always kept today's standard time. Read as they are, 0001-01-01 would be
 * 0000-12-30. Such files say so in their metadata, and their values are moved to the dates that Spark shows.
 */
import { JULIAN_DAY_OF_1970, SCALAR_DATE, SCALAR_INT96, SCALAR_TIMESTAMP } from '../../../kernel/parquet-memory-map.ts';
import type { LeafType } from '../../../parquet/leaf-type.ts';
import { FILE, KEY_VALUE } from '../../../parquet/spec.ts';
import type { Struct } from '../../../parquet/thrift.ts';
import { DAY_MS, DAYS_IN_400_YEARS } from '../../../values/dates.ts';

const SPARK = 'org.apache.spark.';
const FIRST_GREGORIAN_DAY = -141_427;
const DAY_SECONDS = 86_400;
/** No later value is ever moved. */
export const FIRST_UNMOVED_MS = Date.UTC(1900, 0, 1);

export interface LegacyCalendar {
  /** The writer's zone, if it says. */
  zone: string | undefined;
}

/** For each type, the calendar of its values, or undefined if that is today's. */
export function legacyCalendarsOf(footer: Struct): (type: LeafType) => LegacyCalendar | undefined {
  const marks = new Map<string, string>();
  for (const pair of footer.structs(FILE.keyValues)) {
    const key = pair.binary(KEY_VALUE.key)?.toString() ?? '';
    if (key.startsWith(SPARK)) marks.set(key.slice(SPARK.length), pair.binary(KEY_VALUE.value)?.toString() ?? '');
  }
  const calendar = { zone: marks.get('timeZone') };
  const version = Number.parseFloat(marks.get('version') ?? '');
  return ({ kind, isUtc }) => {
    if (kind === SCALAR_INT96) return marks.has('legacyINT96') || version < 3.1 ? calendar : undefined;
    // Spark never moves a timestamp that has no zone.
    const isMoved = kind === SCALAR_DATE || (kind === SCALAR_TIMESTAMP && isUtc);
    return isMoved && (marks.has('legacyDateTime') || version < 3) ? calendar : undefined;
  };
}

/** Moves the plain values from `start` on where they lie. */
export function rebase(view: DataView, start: number, count: number, type: LeafType, { zone }: LegacyCalendar): void {
  const { kind, size } = type;
  const scale = kind === SCALAR_INT96 ? 9 : type.scale;
  const perSecond = 10n ** BigInt(scale);
  const perDay = perSecond * BigInt(DAY_SECONDS);
  for (let at = start; at < start + count * size; at += size) {
    if (kind === SCALAR_DATE) {
      view.setInt32(at, gregorianDay(view.getInt32(at, true)), true);
      continue;
    }
    const days = kind === SCALAR_INT96 ? view.getInt32(at + 8, true) - JULIAN_DAY_OF_1970 : 0;
    if (days >= 0 && view.getInt32(at + 4, true) >= 0) continue;
    let units = view.getBigInt64(at, true) + BigInt(days) * perDay;
    units += BigInt(shiftOf(Number(units / perSecond) - Number(units % perSecond < 0n), zone)) * perSecond;
    const inDay = ((units % perDay) + perDay) % perDay;
    view.setBigInt64(at, kind === SCALAR_INT96 ? inDay : units, true);
    if (kind === SCALAR_INT96) view.setInt32(at + 8, Number((units - inDay) / perDay) + JULIAN_DAY_OF_1970, true);
  }
}

/** The day that has the same year, month and day in today's calendar. A leap day that it lacks becomes 1 March. */
function gregorianDay(day: number): number {
  if (day >= FIRST_GREGORIAN_DAY) return day;
  // Years are counted from March, so that a leap day is the last of its year. This is 1 March of the year 0.
  const sinceMarch = day + 719_470;
  const year = Math.floor((4 * sinceMarch + 3) / 1461);
  const cycles = Math.floor(year / 400);
  const march = Date.UTC(2000 + year - 400 * cycles, 2, 1) / DAY_MS + (cycles - 5) * DAYS_IN_400_YEARS;
  return march + sinceMarch - Math.floor((1461 * year) / 4);
}

/** In seconds: the wall clock stays, in the calendar and the local mean time that its zone really had. */
function shiftOf(second: number, zone: string | undefined): number {
  if (1000 * second >= FIRST_UNMOVED_MS) return 0;
  const offsetAt = offsetsOf(zone);
  const standard = Math.min(offsetAt(Date.UTC(2020, 0, 1)), offsetAt(Date.UTC(2020, 6, 1)));
  const day = Math.floor((second + standard) / DAY_SECONDS);
  return (gregorianDay(day) - day) * DAY_SECONDS + standard - offsetAt(Math.max(1000 * second, Date.UTC(1500, 0)));
}

const zones = new Map<string | undefined, (ms: number) => number>();

/** Gives the zone's offset in seconds at an instant. A zone that is not named, or not known, counts as UTC. */
function offsetsOf(zone: string | undefined): (ms: number) => number {
  if (!zones.has(zone)) {
    let format: Intl.DateTimeFormat | undefined;
    try {
      if (zone && zone !== 'UTC')
        format = new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' });
    } catch {}
    const byDay = new Map<number, number>();
    zones.set(zone, (ms) => {
      const day = Math.floor(ms / DAY_MS);
      if (format && !byDay.has(day)) {
        const [, sign, hours = 0, minutes = 0, seconds = 0] =
          /GMT([-+])(\d+):(\d+):?(\d*)/.exec(format.format(ms)) ?? [];
        byDay.set(day, (sign === '-' ? -1 : 1) * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds)));
      }
      return byDay.get(day) ?? 0;
    });
  }
  return zones.get(zone) as (ms: number) => number;
}
