export const LF: u32 = 0x0a;
export const CR: u32 = 0x0d;
export const SPACE: u32 = 0x20;
export const QUOTE: u32 = 0x22;
export const HASH: u32 = 0x23;
export const PLUS: u32 = 0x2b;
export const COMMA: u32 = 0x2c;
export const MINUS: u32 = 0x2d;
export const POINT: u32 = 0x2e;
export const SLASH: u32 = 0x2f;
export const ZERO: u32 = 0x30;
export const COLON: u32 = 0x3a;
export const LETTER_T: u32 = 0x54;
export const LETTER_Z: u32 = 0x5a;
export const OPENING_BRACKET: u32 = 0x5b;
export const CLOSING_BRACKET: u32 = 0x5d;
export const PERCENT: u32 = 0x25;
export const BACKSLASH: u32 = 0x5c;

export function byteAt(at: usize): u32 {
  return load<u8>(at);
}

/** Returns the end of the copy. It may write 15 bytes further, which is much cheaper than `memory.copy`. */
export function copyBytes(start: usize, end: usize, to: usize): usize {
  const length = end - start;
  for (let done: usize = 0; done < length; done += 16) v128.store(to + done, v128.load(start + done));
  return to + length;
}

/** A bit for each of the sixteen bytes there that is zero. */
export function zeroBytes(at: usize): u32 {
  return i8x16.bitmask(i8x16.eq(v128.load(at), i8x16.splat(0)));
}

/** Whether there is nothing but spaces and delimiters. */
export function isBlank(start: usize, end: usize, delimiter: u32): bool {
  for (let at = start; at < end; at++) if (byteAt(at) !== SPACE && byteAt(at) !== delimiter) return false;
  return true;
}

export function invertBytes(start: usize, end: usize): void {
  for (let at = start; at < end; at += 8) store<u64>(at, ~load<u64>(at));
}

/** Negative, zero or positive. No key is the start of another, so the shorter length is enough. */
export function compareKeys(a: usize, b: usize, shorterLength: usize): i32 {
  for (let done: usize = 0; done < shorterLength; done += 8) {
    const difference = load<u64>(a + done) ^ load<u64>(b + done);
    if (difference !== 0) {
      const at = done + usize(ctz(difference) >> 3);
      return at < shorterLength ? i32(byteAt(a + at)) - i32(byteAt(b + at)) : 0;
    }
  }
  return 0;
}
