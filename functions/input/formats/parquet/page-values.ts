/* Decodes the values of a page, in any encoding but a dictionary's, into scalars (see `kernel/parquet-memory-map.ts`). */
import { CELL_BYTES } from '../../../kernel/memory-map.ts';
import { MAX_DECIMAL_BYTES, SCALAR_LONG_DECIMAL } from '../../../kernel/parquet-memory-map.ts';
import type { LeafType } from '../../../parquet/leaf-type.ts';
import { damaged, ENCODINGS, NotRead, PHYSICAL } from '../../../parquet/spec.ts';
import type { Lease } from './page-codecs.ts';

/** Addresses in the kernel's memory. */
export interface MemoryRange {
  start: number;
  end: number;
}

export function scalarSize({ size }: LeafType): number {
  return size || CELL_BYTES;
}

export function encodingName(encoding: number): string {
  return ENCODINGS[encoding] ?? `number ${encoding}`;
}

export function check(isSound: number | boolean): void {
  if (!isSound) throw damaged('a page does not hold the values that it states');
}

/** Returns the address of the scalars. */
export function readScalars(
  lease: Lease,
  type: LeafType,
  encoding: number,
  values: MemoryRange,
  count: number,
): number {
  if (count === 0) return values.start;
  const scalars = decode(lease, type, encodingName(encoding), values, count);
  if (type.kind === SCALAR_LONG_DECIMAL && type.size === 0) {
    const longest = lease.kernel.call.longestScalar(scalars, count);
    if (longest > MAX_DECIMAL_BYTES) throw new NotRead(`has a DECIMAL of ${longest} bytes`);
  }
  return scalars;
}

/** Takes a stretch that follows its own length off the start of `rest`. */
export function takeSized({ kernel }: Lease, rest: MemoryRange): MemoryRange {
  const start = rest.start + 4;
  rest.start = start + kernel.bytes.readUInt32LE(rest.start);
  check(rest.start <= rest.end);
  return { start, end: rest.start };
}

/** Returns the address of a list of `count` numbers, none of which is above `most`. */
export function readRuns(lease: Lease, { start, end }: MemoryRange, bits: number, count: number, most: number): number {
  const { call } = lease.kernel;
  const list = lease.take(4 * count);
  check(bits <= 32 && most >= 0 && call.readRuns(start, end, bits, count, most, list));
  return list;
}

function decode(lease: Lease, type: LeafType, encoding: string, values: MemoryRange, count: number): number {
  const { call } = lease.kernel;
  const { physical, size } = type;
  const { start, end } = values;
  const newScalars = (): number => lease.take(count * scalarSize(type));
  if (encoding === 'PLAIN' || encoding === 'PLAIN_DICTIONARY') return readPlain(lease, type, values, count);
  if (encoding === 'RLE' && physical === PHYSICAL.boolean)
    return readRuns(lease, takeSized(lease, values), 1, count, 1);
  if (encoding === 'DELTA_BINARY_PACKED' && (physical === PHYSICAL.int32 || physical === PHYSICAL.int64)) {
    const scalars = newScalars();
    check(call.readDeltas(start, end, count, size, scalars));
    return scalars;
  }
  if (encoding === 'DELTA_LENGTH_BYTE_ARRAY' && size === 0) return readByLengths(lease, values, count).scalars;
  if (encoding === 'DELTA_BYTE_ARRAY' && physical >= PHYSICAL.byteArray)
    return readPrefixed(lease, size, values, count);
  if (encoding === 'BYTE_STREAM_SPLIT' && size > 0 && physical !== PHYSICAL.boolean) {
    check(end - start === count * size);
    const scalars = newScalars();
    call.joinStreams(start, count, size, scalars);
    return scalars;
  }
  throw new NotRead(`has the encoding ${encoding}`);
}

function readPlain(lease: Lease, { physical, size }: LeafType, { start, end }: MemoryRange, count: number): number {
  const { call } = lease.kernel;
  if (physical === PHYSICAL.boolean) {
    check(count <= 8 * (end - start));
    const scalars = lease.take(count * size);
    call.readBits(start, 1, count, scalars);
    return scalars;
  }
  // A byte array takes at least the four bytes of its length.
  check(count * (size || 4) <= end - start);
  if (size > 0) return start;
  const scalars = lease.take(count * CELL_BYTES);
  check(call.readByteArrays(start, end, count, scalars));
  return scalars;
}

/** Takes a list of lengths off the start of `rest`. */
function takeLengths(lease: Lease, rest: MemoryRange, count: number): number {
  const lengths = lease.take(4 * count);
  rest.start = lease.kernel.call.readDeltas(rest.start, rest.end, count, 4, lengths) >>> 0;
  check(rest.start);
  return lengths;
}

function readByLengths(lease: Lease, values: MemoryRange, count: number): { scalars: number; lengths: number } {
  const lengths = takeLengths(lease, values, count);
  const scalars = lease.take(count * CELL_BYTES);
  check(lease.kernel.call.placeByLengths(values.start, values.end, lengths, count, scalars));
  return { scalars, lengths };
}

function readPrefixed(lease: Lease, size: number, values: MemoryRange, count: number): number {
  const { call } = lease.kernel;
  const prefixes = takeLengths(lease, values, count);
  const { scalars, lengths } = readByLengths(lease, values, count);
  const bytes = call.sumOf(prefixes, count) + call.sumOf(lengths, count);
  const whole = lease.take(bytes);
  check(call.addPrefixes(scalars, prefixes, count, whole));
  if (size === 0) return scalars;
  check(bytes === count * size && call.longestScalar(scalars, count) === size);
  return whole;
}
