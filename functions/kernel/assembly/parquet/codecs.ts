import { MATCH_TABLE_BITS } from '../../parquet-memory-map';
import { byteAt, copyBytes } from '../bytes';
import { writeByte } from './number-text';

/* Snappy and LZ4. Each returns whether the input was sound and filled the target exactly, and may write 32 bytes past it. */

/** The source may overlap the target, and then repeats. */
export function copyMatch(distance: usize, length: usize, to: usize): void {
  let from = to - distance;
  let at = to;
  const end = to + length;
  // Each round doubles the stretch that repeats, until whole blocks can be copied.
  while (at - from < 16 && at < end) {
    v128.store(at, v128.load(from));
    at += at - from;
  }
  for (; at < end; at += 16, from += 16) v128.store(at, v128.load(from));
}

/** How far the last `unpackSnappy` filled its target, even if that was too short. */
export let snappyReached: usize = 0;

/** The most that a usual tag takes from the input or gives to the target, with the blocks that are copied past it. */
const USUAL_TAG_BYTES: i32 = 80;
/** No tag gives more than this many bytes for each of its own. */
const MOST_GROWTH: i32 = 22;
/**
 * For each tag: its length, from bit 16 on a mask for the two bytes after it, and from bit 32 on what those add to for its
 * distance. A literal has the distance -1, and a tag that is not usual has 0.
 */
const SNAPPY_TAGS = memory.data(8 * 256, 8);

function describeSnappyTags(): void {
  for (let tag: u64 = 0; tag < 256; tag++) {
    const kind = tag & 3;
    const length = kind === 1 ? ((tag >> 2) & 7) + 4 : (tag >> 2) + 1;
    let entry = length;
    if (kind === 0 && length <= 60) entry |= u64.MAX_VALUE << 32;
    else if (kind === 1) entry |= (0xff << 16) | ((tag >> 5) << 40);
    else if (kind === 2) entry |= u64(0xffff) << 16;
    store<u64>(SNAPPY_TAGS + usize(tag << 3), entry);
  }
}

/**
 * Takes short literals, and matches that do not overlap their target, up to any other tag. Kinds follow each other at
 * random, so one path serves both. Returns where it stopped, and moves `snappyReached` on.
 */
function unpackUsualTags(start: usize, end: usize, to: usize): usize {
  let at = start;
  let out = snappyReached;
  while (at < end) {
    const word = load<u32>(at);
    const entry = load<u64>(SNAPPY_TAGS + ((word & 0xff) << 3));
    const length = u32(entry) & 0xff;
    const distance = u32(entry >> 32) + ((word >> 8) & (u32(entry) >> 16));
    if (distance < length) break;
    const match = out - distance;
    if (match < to) break;
    const from = match + ((at - out) & u32(i32(distance) >> 31));
    v128.store(out, v128.load(from));
    v128.store(out + 16, v128.load(from + 16));
    if (length > 32) {
      v128.store(out + 32, v128.load(from + 32));
      v128.store(out + 48, v128.load(from + 48));
    }
    out += length;
    // Worked out from the tag, as the next turn would otherwise wait for the table. A match shifts its length away.
    at = at + 2 + ((word >> 1) & 1) + (((word >> 2) & 63) >> ((word & 3) << 3));
  }
  snappyReached = out;
  return at;
}

export function unpackSnappy(start: usize, end: usize, to: usize, toEnd: usize): bool {
  if (load<u64>(SNAPPY_TAGS) === 0) describeSnappyTags();
  let at = start;
  snappyReached = to;
  // The length comes first, and the page's header has it too.
  while (at < end && byteAt(at) >= 0x80) at++;
  at++;
  while (at < end) {
    const safeBytes = min(
      i32(end - at) - USUAL_TAG_BYTES,
      (i32(toEnd - snappyReached) - USUAL_TAG_BYTES) / MOST_GROWTH,
    );
    if (safeBytes > 0) at = unpackUsualTags(at, at + safeBytes, to);
    const out = snappyReached;
    const tag = byteAt(at);
    const kind = tag & 3;
    const operand = load<u32>(at + 1);
    let length: usize = byteAt(SNAPPY_TAGS + (tag << 3));
    if (kind === 0) {
      at++;
      if (length > 60) {
        at += length - 60;
        length = (operand & (0xffffffff >>> u32((64 - length) << 3))) + 1;
        if (at > end || length > end - at) return false;
      }
      if (length > toEnd - out) return false;
      if (length < 256) inline.always(copyBytes(at, at + length, out));
      else memory.copy(out, at, length);
      at += length;
    } else {
      const distance = kind === 3 ? operand : kind === 2 ? operand & 0xffff : ((tag >> 5) << 8) | (operand & 0xff);
      at += kind === 3 ? 5 : kind + 1;
      if (distance - 1 >= out - to || length > toEnd - out) return false;
      inline.always(copyMatch(distance, length, out));
    }
    snappyReached = out + length;
  }
  return at === end && snappyReached === toEnd;
}

/** One block, with no frame around it. */
export function unpackLz4(start: usize, end: usize, to: usize, toEnd: usize): bool {
  let at = start;
  let out = to;
  while (at < end) {
    const token = byteAt(at++);
    let literals: u64 = token >> 4;
    for (let isLonger = literals === 15; isLonger && at < end; isLonger = byteAt(at++) === 255) literals += byteAt(at);
    if (literals > u64(min(end - at, toEnd - out))) return false;
    out = inline.always(copyBytes(at, at + usize(literals), out));
    at += usize(literals);
    if (end - at < 2) break;
    const distance: usize = load<u16>(at);
    at += 2;
    let length: u64 = (token & 15) + 4;
    for (let isLonger = length === 19; isLonger && at < end; isLonger = byteAt(at++) === 255) length += byteAt(at);
    if (distance - 1 >= out - to || length > u64(toEnd - out)) return false;
    inline.always(copyMatch(distance, usize(length), out));
    out += usize(length);
  }
  return at === end && out === toEnd;
}

/* Compresses with Snappy or LZ4. Both replace what was seen before by its distance and length, so they share the search. */

const LEAST_MATCH: usize = 4;
const MAX_DISTANCE: usize = 0xffff;
/** LZ4 wants no match to start in a block's last twelve bytes, nor to reach into its last five. */
const LAST_START: usize = 12;
const LAST_END: usize = 5;
const MAX_SNAPPY_MATCH: usize = 64;

/** `length` is 0 for the literals that end the input. */
function writeSnappy(start: usize, end: usize, distance: usize, length: usize, to: usize): usize {
  let out = to;
  if (end > start) {
    const stated = u32(end - start - 1);
    const extraBytes = stated < 60 ? 0 : (39 - clz(stated)) >> 3;
    out = writeByte((extraBytes === 0 ? stated : 59 + extraBytes) << 2, out);
    store<u32>(out, stated);
    out = inline.always(copyBytes(start, end, out + extraBytes));
  }
  for (let left = u32(length); left > 0; ) {
    const part = min(left, u32(MAX_SNAPPY_MATCH));
    const isShort = part >= 4 && part < 12 && distance < 2048;
    out = writeByte(isShort ? (u32(distance >> 8) << 5) | ((part - 4) << 2) | 1 : ((part - 1) << 2) | 2, out);
    store<u16>(out, distance);
    out += isShort ? 1 : 2;
    left -= part;
  }
  return out;
}

/** What does not fit the four bits that a length has in LZ4's token. */
function writeLongLength(length: usize, to: usize): usize {
  if (length < 15) return to;
  memory.fill(to, 255, (length - 15) / 255);
  return writeByte(u32((length - 15) % 255), to + (length - 15) / 255);
}

function writeLz4(start: usize, end: usize, distance: usize, length: usize, to: usize): usize {
  const stated = max(length, LEAST_MATCH) - LEAST_MATCH;
  const token = u32((min<usize>(end - start, 15) << 4) | min<usize>(stated, 15));
  const out = copyBytes(start, end, writeLongLength(end - start, writeByte(token, to)));
  if (length === 0) return out;
  store<u16>(out, distance);
  return writeLongLength(stated, out + 2);
}

/** Writes one block, for Snappy without the length before it. It is at most a sixth longer, plus 32 bytes. Returns its end. */
export function packBlock(start: usize, end: usize, isLz4: bool, table: usize, to: usize): usize {
  memory.fill(table, 0, 4 << MATCH_TABLE_BITS);
  let out = to;
  let literals = start;
  for (let at = start; at + LAST_START <= end; ) {
    const slot = table + (((load<u32>(at) * 0x9e3779b1) >>> (32 - MATCH_TABLE_BITS)) << 2);
    const seen: usize = load<u32>(slot);
    store<u32>(slot, at);
    if (seen === 0 || at - seen > MAX_DISTANCE || load<u32>(seen) !== load<u32>(at)) {
      // The longer nothing has matched, the more is passed over.
      at += 1 + ((at - literals) >> 6);
      continue;
    }
    let length = LEAST_MATCH;
    const longest = end - LAST_END - at;
    for (let same: usize = 8; same === 8 && length < longest; length += same) {
      same = usize(ctz(load<u64>(seen + length) ^ load<u64>(at + length)) >> 3);
    }
    length = min(length, longest);
    out = isLz4
      ? writeLz4(literals, at, at - seen, length, out)
      : inline.always(writeSnappy(literals, at, at - seen, length, out));
    at += length;
    literals = at;
  }
  return isLz4 ? writeLz4(literals, end, 0, 0, out) : writeSnappy(literals, end, 0, 0, out);
}
