/*
 * Turns a block of 64 bytes, loaded as `a` to `d`, into masks with a bit for each byte. On Arm this beats four `bitmask`
 * instructions by far. The block is dealt into four vectors, so that each lane has four neighbouring bytes, and their
 * four comparisons make a nibble. The compiler deals a block only once, however many masks are made of it.
 */

export function evenBytes(a: v128, b: v128): v128 {
  return i8x16.shuffle(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
}

function oddBytes(a: v128, b: v128): v128 {
  return i8x16.shuffle(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
}

/** Every fourth byte of the block, from byte `first` on. */
export function everyFourth(a: v128, b: v128, c: v128, d: v128, first: u32): v128 {
  const low = first & 1 ? oddBytes(a, b) : evenBytes(a, b);
  const high = first & 1 ? oddBytes(c, d) : evenBytes(c, d);
  return first & 2 ? oddBytes(low, high) : evenBytes(low, high);
}

/** Puts four comparisons in each lane's high nibble. An average with all ones or all zeros shifts that bit in at the top. */
export function toNibbles(first: v128, second: v128, third: v128, fourth: v128): v128 {
  return i8x16.avgr_u(i8x16.avgr_u(i8x16.avgr_u(i8x16.shl(first, 7), second), third), fourth);
}

/** Makes two masks at once, as the vector's two halves. */
export function toMasks(nibbles: v128, otherNibbles: v128): v128 {
  return i8x16.add(oddBytes(nibbles, otherNibbles), i8x16.shr_u(evenBytes(nibbles, otherNibbles), 4));
}

export function toMask(nibbles: v128): u64 {
  return u64(i64x2.extract_lane(toMasks(nibbles, nibbles), 0));
}

/** The nibbles of the bytes that equal those of `wanted`. */
export function equalNibbles(a: v128, b: v128, c: v128, d: v128, wanted: v128): v128 {
  return toNibbles(
    i8x16.eq(inline.always(everyFourth(a, b, c, d, 0)), wanted),
    i8x16.eq(inline.always(everyFourth(a, b, c, d, 1)), wanted),
    i8x16.eq(inline.always(everyFourth(a, b, c, d, 2)), wanted),
    i8x16.eq(inline.always(everyFourth(a, b, c, d, 3)), wanted),
  );
}

/** Looked up by a byte's value, it gives all ones for LF and CR alone. */
export function lineEndTable(): v128 {
  return i8x16(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -1, 0, 0, -1, 0, 0);
}

export function lineEndNibbles(a: v128, b: v128, c: v128, d: v128, table: v128): v128 {
  return toNibbles(
    i8x16.swizzle(table, inline.always(everyFourth(a, b, c, d, 0))),
    i8x16.swizzle(table, inline.always(everyFourth(a, b, c, d, 1))),
    i8x16.swizzle(table, inline.always(everyFourth(a, b, c, d, 2))),
    i8x16.swizzle(table, inline.always(everyFourth(a, b, c, d, 3))),
  );
}
