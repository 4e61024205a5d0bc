/* What a column's values mean, from its physical type and its annotations. */
import {
  MAX_DECIMAL_BYTES,
  MAX_DECIMAL_DIGITS,
  SCALAR_BOOLEAN,
  SCALAR_DATE,
  SCALAR_FLOAT,
  SCALAR_INT96,
  SCALAR_INTERVAL,
  SCALAR_LONG_DECIMAL,
  SCALAR_SIGNED,
  SCALAR_TEXT,
  SCALAR_TIME,
  SCALAR_TIMESTAMP,
  SCALAR_UNSIGNED,
  SCALAR_UUID,
} from '../kernel/parquet-memory-map.ts';
import { CONVERTED, DECIMAL_TYPE, damaged, ELEMENT, INTEGER_TYPE, LOGICAL, PHYSICAL, TIME_TYPE } from './spec.ts';
import type { Struct } from './thrift.ts';

export interface LeafType extends Meaning {
  physical: number;
  /** A scalar's size in bytes, or 0 for byte arrays. */
  size: number;
  /** Whether bytes are said to be text. */
  isText?: boolean;
  isJson?: boolean;
  isAlwaysNull?: boolean;
}

interface Meaning {
  /** One of the kernel's SCALAR kinds. */
  kind: number;
  scale: number;
  isUtc?: boolean;
  /** The most digits that a decimal may have, and the most bits that an integer may. */
  precision?: number;
  bits?: number;
  /** Whether the values have no order, or none that the bytes or numbers show. */
  isUnordered?: boolean;
  /** The type's name, if it is one that is not read. */
  unread?: string;
}

/** For each physical type, a scalar's size, and its kind where no annotation says more. */
const SIZES = [4, 4, 8, 12, 4, 8, 0];
const BARE_KINDS = [
  SCALAR_BOOLEAN,
  SCALAR_SIGNED,
  SCALAR_SIGNED,
  SCALAR_INT96,
  SCALAR_FLOAT,
  SCALAR_FLOAT,
  SCALAR_TEXT,
  SCALAR_TEXT,
];
/** The logical types that change nothing in how a value reads. */
const TRANSPARENT = [LOGICAL.string, LOGICAL.enum, LOGICAL.json, LOGICAL.null];

export function leafTypeOf(element: Struct): LeafType {
  const physical = element.count(ELEMENT.physical);
  const size = physical === PHYSICAL.fixedBytes ? element.count(ELEMENT.length) : SIZES[physical];
  if (size === undefined || size >= 2 ** 31 || (size === 0 && physical !== PHYSICAL.byteArray)) {
    throw damaged('a column has no type');
  }
  const logical = element.struct(ELEMENT.logical);
  const meaning = logical ? logicalMeaning(logical, physical) : convertedMeaning(element, physical);
  if (!meaning) {
    const isText = logical !== undefined || element.has(ELEMENT.converted);
    const isJson = logical?.has(LOGICAL.json) ?? element.integer(ELEMENT.converted) === CONVERTED.json;
    const isAlwaysNull = logical?.has(LOGICAL.null);
    return { physical, size, kind: BARE_KINDS[physical], scale: 0, isText, isJson, isAlwaysNull };
  }
  const type = { physical, size, ...meaning };
  if (type.unread || suits(type)) return type;
  return { physical, size, ...unread('an annotation that does not suit its physical type') };
}

/** How messages name a logical type. */
export function logicalName(logical: Struct): string {
  const name = Object.entries(LOGICAL).find(([, id]) => id === logical.choice)?.[0];
  return name ? `the type ${name.toUpperCase()}` : `logical type number ${logical.choice}`;
}

function logicalMeaning(logical: Struct, physical: number): Meaning | undefined {
  const details = logical.struct(logical.choice);
  if (!details || TRANSPARENT.includes(logical.choice)) return undefined;
  switch (logical.choice) {
    case LOGICAL.decimal:
      return decimal(physical, details.integer(DECIMAL_TYPE.scale), details.integer(DECIMAL_TYPE.precision));
    case LOGICAL.date:
      return { kind: SCALAR_DATE, scale: 0 };
    case LOGICAL.time:
    case LOGICAL.timestamp: {
      const kind = logical.choice === LOGICAL.time ? SCALAR_TIME : SCALAR_TIMESTAMP;
      // The units are numbered from 1: milliseconds, microseconds, nanoseconds.
      return { kind, scale: 3 * (details.struct(TIME_TYPE.unit)?.choice ?? 0), isUtc: details.flag(TIME_TYPE.isUtc) };
    }
    case LOGICAL.integer:
      return integer(details.flag(INTEGER_TYPE.isSigned) === true, details.encoded(INTEGER_TYPE.bits)?.bytes[0]);
    case LOGICAL.uuid:
      return { kind: SCALAR_UUID, scale: 0 };
    case LOGICAL.float16:
      return { kind: SCALAR_FLOAT, scale: 0 };
    default:
      return unread(logicalName(logical));
  }
}

function convertedMeaning(element: Struct, physical: number): Meaning | undefined {
  const converted = element.integer(ELEMENT.converted) ?? CONVERTED.utf8;
  switch (converted) {
    case CONVERTED.decimal:
      return decimal(physical, element.integer(ELEMENT.scale), element.integer(ELEMENT.precision));
    case CONVERTED.date:
      return { kind: SCALAR_DATE, scale: 0 };
    case CONVERTED.timeMillis:
    case CONVERTED.timeMicros:
      return { kind: SCALAR_TIME, scale: converted === CONVERTED.timeMillis ? 3 : 6, isUtc: true };
    case CONVERTED.timestampMillis:
    case CONVERTED.timestampMicros:
      return { kind: SCALAR_TIMESTAMP, scale: converted === CONVERTED.timestampMillis ? 3 : 6, isUtc: true };
    case CONVERTED.interval:
      return { kind: SCALAR_INTERVAL, scale: 0, isUnordered: true };
    case CONVERTED.bson:
      return unread('the type BSON');
    default:
      if (converted < CONVERTED.uint8 || converted > CONVERTED.int64) return undefined;
      return integer(converted >= CONVERTED.int8, 8 << ((converted - CONVERTED.uint8) % 4));
  }
}

function integer(isSigned: boolean, bits: number | undefined): Meaning {
  return { kind: isSigned ? SCALAR_SIGNED : SCALAR_UNSIGNED, scale: 0, bits };
}

function decimal(physical: number, scale = 0, precision = 0): Meaning {
  if (scale < 0 || scale > MAX_DECIMAL_DIGITS) return unread(`the type DECIMAL with a scale of ${scale}`);
  return {
    kind: physical >= PHYSICAL.byteArray ? SCALAR_LONG_DECIMAL : SCALAR_SIGNED,
    scale,
    precision: Math.max(0, Math.min(precision, MAX_DECIMAL_DIGITS)),
  };
}

function unread(name: string): Meaning {
  return { kind: SCALAR_TEXT, scale: 0, isUnordered: true, unread: name };
}

function suits({ physical, size, kind, scale, bits = 8 }: LeafType): boolean {
  const isInteger = (physical === PHYSICAL.int32 || physical === PHYSICAL.int64) && bits > 0 && bits <= 8 * size;
  const fixedSize = physical === PHYSICAL.fixedBytes ? size : undefined;
  const isKnownUnit = scale >= 3 && scale <= 9;
  const suited = {
    [SCALAR_SIGNED]: isInteger,
    [SCALAR_UNSIGNED]: isInteger,
    [SCALAR_LONG_DECIMAL]: size <= MAX_DECIMAL_BYTES,
    [SCALAR_FLOAT]: fixedSize === 2,
    [SCALAR_DATE]: physical === PHYSICAL.int32,
    [SCALAR_TIME]: isInteger && isKnownUnit,
    [SCALAR_TIMESTAMP]: physical === PHYSICAL.int64 && isKnownUnit,
    [SCALAR_UUID]: fixedSize === 16,
    [SCALAR_INTERVAL]: fixedSize === 12,
  };
  return suited[kind as keyof typeof suited];
}
