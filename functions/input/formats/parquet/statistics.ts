/* Tells from a chunk's statistics that none of its rows can pass a test. In any doubt, they may pass. */

import Big from 'big.js';
import type { ColumnTest } from '../../../expr/pushdown.ts';
import { ABOVE, BELOW, EQUAL } from '../../../kernel/memory-map.ts';
import {
  MAX_DECIMAL_BYTES,
  SCALAR_DATE,
  SCALAR_FLOAT,
  SCALAR_INT96,
  SCALAR_LONG_DECIMAL,
  SCALAR_SIGNED,
  SCALAR_TEXT,
  SCALAR_TIMESTAMP,
  SCALAR_UNSIGNED,
} from '../../../kernel/parquet-memory-map.ts';
import type { LeafType } from '../../../parquet/leaf-type.ts';
import { CHUNK_METADATA, STATISTICS } from '../../../parquet/spec.ts';
import type { Struct } from '../../../parquet/thrift.ts';
import { DAY_MS } from '../../../values/dates.ts';
import { readValue } from '../../../values/values.ts';
import { FIRST_UNMOVED_MS } from './legacy-calendar.ts';
import type { Chunk } from './parquet-file.ts';
import { valueKindOf } from './scalar-writer.ts';

/** A cell has a float's fewest digits, which for one of four bytes lie this near to it. */
const FLOAT_SLACK = { relative: 2 ** -23, least: 2 ** -149 };
/** The kinds that compare as signed numbers, which is how every writer's statistics have them. */
const SIGNED_KINDS = [SCALAR_SIGNED, SCALAR_FLOAT, SCALAR_DATE, SCALAR_TIMESTAMP];
/** What can start a cell only as itself: no other character has it as its normal form, and it starts no \xNN. */
const SURE_START = /^[ -:<-JL-[\]-_a-~]*/;

/** `hasOwnOrder` is whether the footer says that the column's statistics follow the order of its type. */
export function rulesOut(chunk: Chunk, test: ColumnTest, hasOwnOrder: boolean): boolean {
  const statistics = chunk.metadata.struct(CHUNK_METADATA.statistics);
  if (!statistics) return false;
  const { type } = chunk.leaf;
  const nulls = statistics.integer(STATISTICS.nulls);
  if (test.kind === 'null') {
    // An empty text and a NaN are null to a condition, and not to statistics.
    return test.negated ? nulls === chunk.entries : nulls === 0 && !!valueKindOf(type) && type.kind !== SCALAR_FLOAT;
  }
  if (test.kind === 'list' && test.texts.includes('') && (nulls !== 0 || type.kind === SCALAR_TEXT)) return false;
  const ends = endsOf(statistics, type, hasOwnOrder);
  if (!ends)
    return nulls === chunk.entries && !statistics.has(STATISTICS.least) && !statistics.has(STATISTICS.signedLeast);
  if (type.kind === SCALAR_TEXT) {
    return test.kind === 'list' && test.numbers.length === 0 && test.texts.every((text) => lacksText(ends, text));
  }
  const least = boundOf(ends[0], type, -1);
  const most = boundOf(ends[1], type, 1);
  // Some writers compare negative decimals as if they had no sign.
  if (!least || !most || least.gt(most) || (chunk.calendar && least.lt(FIRST_UNMOVED_MS))) return false;
  if (test.kind === 'list')
    return listedValues(test, type)?.every((value) => least.gt(value) || most.lt(value)) ?? false;
  if (test.type !== valueKindOf(type)) return false;
  const fromLeast = least.cmp(test.literal);
  const fromMost = most.cmp(test.literal);
  const possible =
    (fromLeast < 0 ? BELOW : 0) | (fromLeast <= 0 && fromMost >= 0 ? EQUAL : 0) | (fromMost > 0 ? ABOVE : 0);
  return (possible & test.passes) === 0;
}

/** What statistics say of a chunk of numbers or dates that is ranked. In an ascending order, values count as their opposites. */
export interface RankBounds {
  /** No value is higher. */
  most: number;
  /** What the highest and the lowest value reach, if the statistics are tight, as they nearly always are. */
  highest: number;
  lowest: number;
  nulls: number;
}

export function rankBoundsOf(chunk: Chunk, order: 'desc' | 'asc', hasOwnOrder: boolean): RankBounds | undefined {
  const statistics = chunk.metadata.struct(CHUNK_METADATA.statistics);
  const { type } = chunk.leaf;
  const nulls = chunk.leaf.definition === 0 ? 0 : statistics?.integer(STATISTICS.nulls);
  const ends = statistics && endsOf(statistics, type, hasOwnOrder);
  if (!ends || nulls === undefined || nulls < 0 || nulls >= chunk.entries) return undefined;
  if (chunk.calendar && boundOf(ends[0], type, -1)?.lt(FIRST_UNMOVED_MS)) return undefined;
  const sign = order === 'desc' ? 1 : -1;
  const [worst, best] = sign > 0 ? ends : ends.toReversed();
  const ranked = (end: Buffer, outwards: number): number => sign * Number(boundOf(end, type, sign * outwards));
  const bounds = { most: ranked(best, 1), highest: ranked(best, -1), lowest: ranked(worst, -1), nulls };
  return bounds.lowest <= bounds.most ? bounds : undefined;
}

function endsOf(statistics: Struct, { kind, size }: LeafType, hasOwnOrder: boolean): [Buffer, Buffer] | undefined {
  const isSigned = SIGNED_KINDS.includes(kind) && size >= 4;
  const pair = (leastField: number, mostField: number): [Buffer, Buffer] | undefined => {
    const least = statistics.binary(leastField);
    const most = statistics.binary(mostField);
    return least && most && [least, most];
  };
  const ordered = hasOwnOrder || isSigned ? pair(STATISTICS.least, STATISTICS.most) : undefined;
  return ordered ?? (isSigned ? pair(STATISTICS.signedLeast, STATISTICS.signedMost) : undefined);
}

/** The value as tests see it, or a little further in the `outwards` direction. */
function boundOf(bytes: Buffer, { kind, size, scale }: LeafType, outwards: number): Big | undefined {
  if (kind === SCALAR_LONG_DECIMAL) {
    if (bytes.length === 0 || bytes.length > MAX_DECIMAL_BYTES || (size > 0 && bytes.length !== size)) return undefined;
    return new Big(`${BigInt.asIntN(8 * bytes.length, BigInt(`0x${bytes.toString('hex')}`))}e-${scale}`);
  }
  if (bytes.length !== size || size < 4 || kind === SCALAR_INT96) return undefined;
  if (kind === SCALAR_FLOAT) {
    const value = size === 4 ? bytes.readFloatLE() : bytes.readDoubleLE();
    const slack = size === 4 ? Math.abs(value) * FLOAT_SLACK.relative + FLOAT_SLACK.least : 0;
    return Number.isFinite(value) ? new Big(value + outwards * slack) : undefined;
  }
  const integer = size === 4 ? BigInt(bytes.readInt32LE()) : bytes.readBigInt64LE();
  if (kind === SCALAR_UNSIGNED) return new Big(String(BigInt.asUintN(8 * size, integer)));
  if (kind === SCALAR_DATE) return new Big(String(integer)).times(DAY_MS);
  if (kind === SCALAR_TIMESTAMP) return new Big(`${integer}e${3 - scale}`);
  return kind === SCALAR_SIGNED ? new Big(`${integer}e-${scale}`) : undefined;
}

/** The values of the cells that could pass. Undefined if one of them has none that statistics cover, as NaN. */
function listedValues({ texts, numbers }: ColumnTest & { kind: 'list' }, type: LeafType): string[] | undefined {
  const isDate = valueKindOf(type) === 'date';
  if (isDate && numbers.length > 0) return undefined;
  const values = texts
    .filter((text) => text !== '')
    .map((text) =>
      readValue(
        text,
        isDate ? { type: 'date', dateOrder: undefined } : { type: 'number', decimal: '.', unit: undefined },
      ),
    );
  const isCovered = (value: unknown): value is string => typeof value === 'string' && !value.endsWith('Infinity');
  return values.every(isCovered) ? [...numbers, ...values.map((value) => value.replace(/^\+/, ''))] : undefined;
}

/** Cells are compared trimmed and in NFC, while statistics have their bytes. So only the text's start can be sought. */
function lacksText([least, most]: [Buffer, Buffer], text: string): boolean {
  const mayStartWithSpace = !(least[0] > 0x20 && most[0] < 0x80);
  if (mayStartWithSpace || least.compare(most) > 0) return false;
  const start = Buffer.from(SURE_START.exec(text)?.[0] ?? '');
  return most.compare(start) < 0 || least.subarray(0, start.length).compare(start) > 0;
}
