/*
 * Checks that indexed text is UTF-8, looking only at the blocks that `separators.ts` has listed as not ASCII. It is quick
 * for characters of two bytes, as in Latin, Greek, Cyrillic and Arabic text, and leaves text of longer ones to the host.
 */
import { byteAt } from '../bytes';
import { characterLength } from '../values/utf8';

/** Lanes of each of these, which V8 would otherwise make anew for every block. */
const COMPARED = memory.data<u8>([0xc0, 0xe0, 0xc2 ^ 0xe0]);
/** It gives up once more than one block in so many needs a walk. */
const BLOCKS_PER_WALK: u32 = 16;
const FREE_WALKS: u32 = 16;

function continuesCharacter(at: usize): bool {
  return (byteAt(at) & 0xc0) === 0x80;
}

/** Set where a byte starts a character and the next does not continue one, or the other way round. */
function unpaired(bytes: v128, at: usize, firstLeads: v128): v128 {
  return v128.xor(i8x16.ge_u(bytes, firstLeads), i8x16.lt_s(v128.load(at + 1), firstLeads));
}

/** Keeps the listed blocks that start the text, or have anything but whole characters of up to two bytes. Returns their end. */
export function keepOddBlocks(list: usize, listEnd: usize, start: usize): usize {
  const firstLeads = v128.load8_splat(COMPARED);
  // With these bits flipped, the first bytes of long and overlong characters are the lowest.
  const flips = v128.load8_splat(COMPARED + 1);
  const leastUsual = v128.load8_splat(COMPARED + 2);
  let kept = list;
  for (let place = list; place < listEnd; place += 4) {
    const offset = load<u32>(place);
    const at = start + offset;
    const a = v128.load(at);
    const b = v128.load(at + 16);
    const c = v128.load(at + 32);
    const d = v128.load(at + 48);
    const least = i8x16.min_u(
      i8x16.min_u(v128.xor(a, flips), v128.xor(b, flips)),
      i8x16.min_u(v128.xor(c, flips), v128.xor(d, flips)),
    );
    const broken = v128.or(
      v128.or(inline.always(unpaired(a, at, firstLeads)), inline.always(unpaired(b, at + 16, firstLeads))),
      v128.or(inline.always(unpaired(c, at + 32, firstLeads)), inline.always(unpaired(d, at + 48, firstLeads))),
    );
    if (!v128.any_true(v128.or(i8x16.lt_u(least, leastUsual), broken)) && offset !== 0) {
      // The block before was not looked at if it is ASCII.
      if ((load<u16>(at - 1) & 0xc080) !== 0x8000) continue;
    }
    store<u32>(kept, offset);
    kept += 4;
  }
  return kept;
}

/** Checks each character that has a byte in the block, and that no stray byte follows the last. */
function walkBlock(block: usize, start: usize, end: usize): bool {
  let at = block;
  while (at > start && block - at < 3 && continuesCharacter(at)) at--;
  while (at < end && (at < block + 64 || continuesCharacter(at))) {
    const length = byteAt(at) < 0x80 ? 1 : characterLength(at);
    if (length === 0) return false;
    at += length;
  }
  return true;
}

/** False if the text, which ends in a line end, is not UTF-8 or has many long characters. The list has the odd blocks' offsets. */
export function areBlocksUtf8(list: usize, listEnd: usize, start: usize, end: usize): bool {
  for (let place = list, walks: u32 = 0; place < listEnd; place += 4, walks++) {
    const offset = load<u32>(place);
    if (start + offset >= end) break;
    if (walks > FREE_WALKS + (offset >> 6) / BLOCKS_PER_WALK || !walkBlock(start + offset, start, end)) return false;
  }
  return true;
}
