/* The literals of a zstd block: as they are, one repeated, or Huffman-coded in one stream or four. */
import { HUFFMAN_LITERAL, HUFFMAN_TABLE, LITERALS, MAX_BLOCK_BYTES } from '../../zstd-layout';
import { byteAt } from '../bytes';
import { bitsIn, HUFFMAN_BITS, nextBits, readHuffmanTable, SURE_BITS } from './tables';

/** Where the literals lie that the last `readLiterals` found. */
export let literalsStart: usize = 0;
export let literalsEnd: usize = 0;

function entryFor(table: usize, bits: u64): u64 {
  return load<u64>(table + (usize(bits >> (64 - HUFFMAN_BITS)) << 3));
}

/**
 * Writes five literals and three more bytes. `spare` is how many bits the stream has beyond SURE_BITS, and it returns how
 * many it has then. A shift looks only at an entry's length.
 */
function unpackFive(table: usize, start: usize, spare: i32, to: usize): i32 {
  let bits = load<u64>(start + (spare >> 3)) << u64(~spare & 7);
  const a = inline.always(entryFor(table, bits));
  bits <<= a;
  const b = inline.always(entryFor(table, bits));
  bits <<= b;
  const c = inline.always(entryFor(table, bits));
  bits <<= c;
  const d = inline.always(entryFor(table, bits));
  const e = inline.always(entryFor(table, bits << d));
  store<u64>(to, ((((((((a >> 8) | b) >> 8) | c) >> 8) | d) >> 8) | e) >> (HUFFMAN_LITERAL - 32));
  return spare - i32(a) - i32(b) - i32(c) - i32(d) - i32(e);
}

/** Whether the stream ends with its last literal. */
function unpackRest(table: usize, start: usize, bitsLeft: i32, to: usize, toEnd: usize): bool {
  let left = bitsLeft;
  for (let out = to; out < toEnd && left >= 0; out++) {
    const entry = inline.always(entryFor(table, inline.always(nextBits(start, left))));
    store<u8>(out, u32(entry >> HUFFMAN_LITERAL));
    left -= i32(entry);
  }
  return left === 0;
}

/** The streams do not depend on each other, so the processor works on all four at once. */
function unpackFour(table: usize, start: usize, end: usize, to: usize, count: usize): bool {
  const a = start + 6;
  const b = a + load<u16>(start);
  const c = b + load<u16>(start + 2);
  const d = c + load<u16>(start + 4);
  const part = (count + 3) >> 2;
  if (d >= end || part * 3 > count) return false;
  let spareA = bitsIn(a, b) - SURE_BITS;
  let spareB = bitsIn(b, c) - SURE_BITS;
  let spareC = bitsIn(c, d) - SURE_BITS;
  let spareD = bitsIn(d, end) - SURE_BITS;
  let out = to;
  for (const last = to + count - 3 * part - 8; out <= last; out += 5) {
    if ((spareA | spareB | spareC | spareD) < 0) break;
    spareA = inline.always(unpackFive(table, a, spareA, out));
    spareB = inline.always(unpackFive(table, b, spareB, out + part));
    spareC = inline.always(unpackFive(table, c, spareC, out + 2 * part));
    spareD = inline.always(unpackFive(table, d, spareD, out + 3 * part));
  }
  return (
    unpackRest(table, a, spareA + SURE_BITS, out, to + part) &&
    unpackRest(table, b, spareB + SURE_BITS, out + part, to + 2 * part) &&
    unpackRest(table, c, spareC + SURE_BITS, out + 2 * part, to + 3 * part) &&
    unpackRest(table, d, spareD + SURE_BITS, out + 3 * part, to + count)
  );
}

/** Returns where the section ends, or 0 if it is unsound. */
export function readLiterals(decoder: usize, start: usize, end: usize): usize {
  const head = load<u64>(start);
  const kind = u32(head) & 3;
  const form = (u32(head) >> 2) & 3;
  literalsStart = decoder + LITERALS;
  if (kind < 2) {
    const isShort = (form & 1) === 0;
    const count = isShort ? (u32(head) & 0xff) >> 3 : (u32(head) >> 4) & (form === 1 ? 0xfff : 0xfffff);
    const content = start + (isShort ? 1 : form === 1 ? 2 : 3);
    const next = content + (kind === 0 ? count : 1);
    if (count > u32(MAX_BLOCK_BYTES) || next > end) return 0;
    if (kind === 0) literalsStart = content;
    else memory.fill(literalsStart, u8(byteAt(content)), count);
    literalsEnd = literalsStart + count;
    return next;
  }
  const sizeBits: u32 = form < 2 ? 10 : 6 + 4 * form;
  const count = u32(head >> 4) & ((1 << sizeBits) - 1);
  let streams = start + ((4 + 2 * sizeBits) >> 3);
  const next = streams + (u32(head >> u64(4 + sizeBits)) & ((1 << sizeBits) - 1));
  if (count > u32(MAX_BLOCK_BYTES) || next > end) return 0;
  if (kind === 2) streams = readHuffmanTable(decoder, streams, next);
  const table = decoder + HUFFMAN_TABLE;
  if (streams === 0 || load<u16>(table) === 0) return 0;
  literalsEnd = literalsStart + count;
  if (form !== 0) return unpackFour(table, streams, next, literalsStart, count) ? next : 0;
  return unpackRest(table, streams, bitsIn(streams, next), literalsStart, literalsEnd) ? next : 0;
}
