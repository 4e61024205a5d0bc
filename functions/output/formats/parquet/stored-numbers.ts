/* Turns a cell's number into what Parquet stores, without losing a digit. */
import Big from 'big.js';
import { SCALAR_FLOAT, SCALAR_SIGNED } from '../../../kernel/parquet-memory-map.ts';
import type { LeafType } from '../../../parquet/leaf-type.ts';

/** A decimal of this many digits always comes back from a double. */
export const SURE_DIGITS = 15;

/**
 * Stores the usual numbers straight from their bytes, which is several times faster than by way of a string.
 * Returns the size of what it wrote at the start of `to`, or 0 to leave the cell to `stored-values.ts`.
 */
export type DigitStore = (bytes: Buffer, start: number, end: number, to: Buffer) => number;

const [MINUS, POINT, ZERO] = Buffer.from('-.0');
const POWERS = Array.from({ length: SURE_DIGITS + 1 }, (_, power) => 10 ** power);

export function digitStoreFor({
  kind,
  size,
  scale,
  precision,
  bits = 8 * size,
  isAlwaysNull,
}: LeafType): DigitStore | undefined {
  const isDouble = kind === SCALAR_FLOAT && size === 8;
  if (isAlwaysNull || !(isDouble || kind === SCALAR_SIGNED)) return undefined;
  const limit = Math.min(2 ** (bits - 1), precision ? 10 ** precision : Number.POSITIVE_INFINITY);
  return (bytes, start, end, to) => {
    const first = bytes[start] === MINUS ? start + 1 : start;
    const hasLeadingZero = bytes[first] === ZERO && first + 1 < end && bytes[first + 1] !== POINT;
    if (first >= end || end - first > SURE_DIGITS || hasLeadingZero) return 0;
    let digits = 0;
    let decimals = 0;
    for (let at = first; at < end; at++) {
      if (bytes[at] >= ZERO && bytes[at] <= ZERO + 9) digits = 10 * digits + bytes[at] - ZERO;
      else if (bytes[at] === POINT && decimals === 0) decimals = end - at - 1;
      else return 0;
    }
    const signed = first > start ? -digits : digits;
    if (isDouble) return to.writeDoubleLE(signed / POWERS[decimals]);
    if (decimals !== scale || digits >= limit) return 0;
    to.writeInt32LE(signed | 0);
    to.writeInt32LE(Math.floor(signed / 2 ** 32), 4);
    return size;
  };
}

/* Stores a number as a float only if it would be written the same way again. */

export const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d{1,5})?$/i;
export const NOT_FINITE = /^(?:NaN|-?Infinity)$/;

const HALF = {
  fractionBits: 10,
  leastExponent: -14,
  largest: 65_504,
  infinity: 0x7c00,
  notANumber: 0x7e00,
  sign: 0x8000,
};

/** Whether the number is the same once it has been a double, and been written in the fewest digits. */
export function survivesAsDouble(text: string): boolean {
  const value = Number(text);
  if (text.length <= SURE_DIGITS && !/e/i.test(text)) return true;
  return String(value) === text || (Number.isFinite(value) && new Big(text).eq(value));
}

/** `size` is 2, 4 or 8 bytes. */
export function storeFloat(text: string, size: number, to: Buffer): boolean {
  const value = Number(text);
  if (NUMBER.test(text) ? !survivesAsDouble(text) : !NOT_FINITE.test(text)) return false;
  if (size === 8) to.writeDoubleLE(value);
  else if (size === 4) to.writeFloatLE(value);
  else to.writeUInt16LE(halfBits(toHalf(value)));
  return size === 8 || !Number.isFinite(value) || hasOwnDigits(value, size === 4 ? Math.fround : toHalf);
}

/** Whether the value has the very digits of the shorter float that it rounds to: they are near it, and no fewer will do. */
function hasOwnDigits(value: number, round: (value: number) => number): boolean {
  const [mantissa, exponent] = value.toExponential().split('e');
  const digits = mantissa.replace(/\D/g, '').length;
  const nearest = round(value);
  if (nearest === value) return true;
  const isNear = Math.abs(nearest - value) < 10 ** (Number(exponent) + 1 - digits);
  return isNear && (digits === 1 || round(Number(nearest.toPrecision(digits - 1))) !== nearest);
}

/** The distance between half floats of this size. */
function halfStep(value: number): number {
  return 2 ** (Math.max(HALF.leastExponent, Math.floor(Math.log2(Math.abs(value)))) - HALF.fractionBits);
}

function toHalf(value: number): number {
  if (!Number.isFinite(value)) return value;
  const steps = value / halfStep(value);
  const nearest = (Math.abs(steps) % 1 === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps)) * halfStep(value);
  return Math.abs(nearest) > HALF.largest ? value * Number.POSITIVE_INFINITY : nearest;
}

function halfBits(half: number): number {
  if (Number.isNaN(half)) return HALF.notANumber;
  const sign = half < 0 || Object.is(half, -0) ? HALF.sign : 0;
  if (!Number.isFinite(half)) return sign + HALF.infinity;
  const binades = Math.round(Math.log2(halfStep(half) / halfStep(0)));
  return sign + (binades << HALF.fractionBits) + Math.abs(half) / halfStep(half);
}
