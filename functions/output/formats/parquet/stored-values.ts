/* Turns a cell's text into the bytes that Parquet stores for it. Nothing is ever rounded or cut to fit. */

import Big from 'big.js';
import {
  JULIAN_DAY_OF_1970,
  MAX_DECIMAL_BYTES,
  SCALAR_BOOLEAN,
  SCALAR_DATE,
  SCALAR_FLOAT,
  SCALAR_INT96,
  SCALAR_INTERVAL,
  SCALAR_LONG_DECIMAL,
  SCALAR_SIGNED,
  SCALAR_TIME,
  SCALAR_TIMESTAMP,
  SCALAR_UNSIGNED,
  SCALAR_UUID,
} from '../../../kernel/parquet-memory-map.ts';
import type { LeafType } from '../../../parquet/leaf-type.ts';
import { DAY_MS, DAYS_IN_400_YEARS } from '../../../values/dates.ts';
import { NUMBER, SURE_DIGITS, storeFloat } from './stored-numbers.ts';

/** Writes the value at the start of `to`, and returns false if the type cannot hold it. */
export type Store = (text: string, to: Buffer) => boolean;

export interface Instant {
  days: number;
  /** Since the day's start. Undefined for a date with no time. */
  nanoseconds: number | undefined;
  isUtc: boolean;
}

const PLAIN_DECIMAL = /^(-?(?:0|[1-9]\d*))(?:\.(\d+))?$/;
const DATE = /^([-+]\d{6,9}|\d{4})-(\d\d)-(\d\d)(?:T(.+))?$/;
const CLOCK = /^(\d\d):(\d\d):(\d\d)(?:\.(\d{1,9}))?(Z?)$/;
const INTERVAL = /^P(\d+)M(\d+)DT(\d+(?:\.\d{1,3})?)S$/;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

/** A total of text with decimal commas has one too. */
export function withDecimalPoint(text: string): string {
  return text.replace(/^(-?\d+),(\d+)$/, '$1.$2');
}

export function storedBytes({ kind, size }: LeafType): number {
  return kind === SCALAR_BOOLEAN ? 1 : size || MAX_DECIMAL_BYTES;
}

/** Undefined for text, which is stored as it is. */
export function storeFor(type: LeafType): Store | undefined {
  const { kind, size, scale } = type;
  switch (kind) {
    case SCALAR_BOOLEAN:
      return (text, to) => {
        to[0] = Number(text === 'true');
        return text === 'true' || text === 'false';
      };
    case SCALAR_SIGNED:
    case SCALAR_UNSIGNED:
    case SCALAR_LONG_DECIMAL:
      return integerStore(type, (text) => unscaled(text, scale));
    case SCALAR_FLOAT:
      return (text, to) => storeFloat(text, size, to);
    case SCALAR_DATE:
      return integerStore(type, (text) => (text.includes('T') ? undefined : readInstant(text)?.days));
    case SCALAR_TIME:
      return integerStore(type, (text) =>
        inUnits({ days: 0, isUtc: false, nanoseconds: undefined, ...readClock(text) }, type),
      );
    case SCALAR_TIMESTAMP:
      return integerStore(type, (text) => inUnits(readInstant(text), type));
    case SCALAR_INT96:
      return storeInt96;
    case SCALAR_UUID:
      return (text, to) => UUID.test(text) && to.write(text.replaceAll('-', ''), 'hex') > 0;
    case SCALAR_INTERVAL:
      return storeInterval;
    default:
      return undefined;
  }
}

/** Reads ISO 8601 as rowsift writes it. */
export function readInstant(text: string): Instant | undefined {
  const [, year, month, day, time] = DATE.exec(text) ?? [];
  const clock = time === undefined ? { nanoseconds: undefined, isUtc: false } : readClock(time);
  if (!year || !clock) return undefined;
  // The calendar repeats every 400 years, which brings any year within reach of Date.
  const cycles = Math.floor((Number(year) - 2000) / 400);
  const days = Date.UTC(Number(year) - 400 * cycles, Number(month) - 1, Number(day)) / DAY_MS;
  return { days: days + cycles * DAYS_IN_400_YEARS, ...clock };
}

function readClock(text: string): Omit<Instant, 'days'> | undefined {
  const [, hours, minutes, seconds, fraction = '', zone] = CLOCK.exec(text) ?? [];
  if (!hours) return undefined;
  const whole = (Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds);
  return { nanoseconds: whole * 1e9 + Number(fraction.padEnd(9, '0')), isUtc: zone === 'Z' };
}

function inUnits(instant: Instant | undefined, { kind, scale, isUtc = false }: LeafType): bigint | undefined {
  if (!instant || (instant.nanoseconds === undefined ? kind === SCALAR_TIME : instant.isUtc !== isUtc))
    return undefined;
  const units = (instant.nanoseconds ?? 0) / 10 ** (9 - scale);
  return Number.isInteger(units) ? BigInt(instant.days) * BigInt(86_400 * 10 ** scale) + BigInt(units) : undefined;
}

function unscaled(text: string, scale: number): number | bigint | undefined {
  const parts = PLAIN_DECIMAL.exec(text) ?? (NUMBER.test(text) ? PLAIN_DECIMAL.exec(new Big(text).toFixed()) : null);
  if (!parts) return undefined;
  const [, whole, fraction = ''] = parts;
  if (fraction.length > scale && /[1-9]/.test(fraction.slice(scale))) return undefined;
  const digits = whole + fraction.slice(0, scale).padEnd(scale, '0');
  return digits.length <= SURE_DIGITS ? Number(digits) : BigInt(digits);
}

function integerStore(type: LeafType, read: (text: string) => number | bigint | undefined): Store {
  const bytes = storedBytes(type);
  const { kind, bits = 8 * bytes, precision } = type;
  let [least, end] =
    kind === SCALAR_UNSIGNED ? [0n, 2n ** BigInt(bits)] : [-(2n ** BigInt(bits - 1)), 2n ** BigInt(bits - 1)];
  if (precision && 10n ** BigInt(precision) < end)
    [least, end] = [1n - 10n ** BigInt(precision), 10n ** BigInt(precision)];
  const [roughLeast, roughEnd] = [Number(least), Number(end)];
  return (text, to) => {
    let value = read(text);
    if (value === undefined) return false;
    if (typeof value === 'number') {
      if (value < roughLeast || value >= roughEnd) return false;
      for (let at = 0; at < bytes; at++, value = Math.floor(value / 256)) to[at] = value;
    } else {
      if (value < least || value >= end) return false;
      for (let at = 0; at < bytes; at += 8, value >>= 64n) to.writeBigInt64LE(BigInt.asIntN(64, value), at);
    }
    if (kind === SCALAR_LONG_DECIMAL) to.subarray(0, bytes).reverse();
    return true;
  };
}

function storeInt96(text: string, to: Buffer): boolean {
  const instant = readInstant(text);
  if (!instant || instant.isUtc || Math.abs(instant.days + JULIAN_DAY_OF_1970) >= 2 ** 31) return false;
  to.writeBigInt64LE(BigInt(instant.nanoseconds ?? 0));
  return to.writeInt32LE(instant.days + JULIAN_DAY_OF_1970, 8) > 0;
}

function storeInterval(text: string, to: Buffer): boolean {
  const [, months, days, seconds] = INTERVAL.exec(text) ?? [];
  const parts = [Number(months), Number(days), Math.round(1000 * Number(seconds))];
  return parts.every((part, place) => part < 2 ** 32 && to.writeUInt32LE(part, 4 * place));
}
