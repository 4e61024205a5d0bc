/*
 * Reads zstd's frames (RFC 8878), and has the kernel unpack their blocks. No library would do: Node 20 has no zstd, some
 * later versions end in silence where a file is cut short, and the WebAssembly builds on npm report no errors through
 * their public calls, or cannot stream.
 */
import type { Kernel } from '../../kernel/kernel.ts';
import { ALPHABET_BYTES, EXTRA_BITS, MAX_BLOCK_BYTES, PREDEFINED, SYMBOL_COUNT } from '../../kernel/zstd-layout.ts';

const MAGIC = 0xfd2fb528;
/** The last four bits may be any. */
const SKIPPABLE_MAGIC = 0x184d2a50;
const [RAW_BLOCK, REPEATED_BYTE, COMPRESSED_BLOCK] = [0, 1, 2];

const times = (count: number, value: number): number[] => new Array(count).fill(value);
const rising = (first: number, last: number): number[] =>
  Array.from({ length: last + 1 - first }, (_, place) => first + place);

/** In the order of `zstd-layout.ts`. The `traits` are its FIRST_NUMBER, MOST_LOG and PREDEFINED_LOG. */
const ALPHABETS = [
  {
    extraBits: [...times(16, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, ...rising(6, 16)],
    predefined: [4, 3, ...times(11, 2), 1, 1, 1, ...times(9, 2), 3, 2, ...times(5, 1), ...times(4, -1)],
    traits: [0, 9, 6],
  },
  {
    extraBits: rising(0, 31),
    predefined: [...times(6, 1), 2, 2, 2, ...times(15, 1), ...times(5, -1)],
    traits: [1, 8, 5],
  },
  {
    extraBits: [...times(32, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, ...rising(7, 16)],
    predefined: [1, 4, 3, ...times(6, 2), ...times(37, 1), ...times(7, -1)],
    traits: [3, 9, 6],
  },
  { extraBits: times(12, 0), predefined: [], traits: [0, 6, 0] },
].map(({ extraBits, predefined, traits }) => {
  const bytes = new Uint8Array(SYMBOL_COUNT + 1 + traits.length);
  bytes.set(extraBits, EXTRA_BITS);
  bytes.set(predefined, PREDEFINED);
  bytes.set([extraBits.length, ...traits], SYMBOL_COUNT);
  return bytes;
});

/** The data is at fault. The message is the end of a sentence about it. */
export class ZstdFault extends Error {}

/** Where the output goes, in the kernel's memory. */
export interface ZstdTarget {
  start: number;
  /** Where the next block goes, and how far it may reach. */
  at: number;
  end: number;
  /** Comes before each block, and may move the output so far, as long as its last `windowBytes` stay before `at`. */
  makeRoom?(windowBytes: number): void;
}

/**
 * Unpacks one frame. It yields how many bytes it needs next, at most a block's, and is then given their address. `decoder`
 * has DECODER_BYTES.
 */
export function* unpackFrame(kernel: Kernel, decoder: number, target: ZstdTarget): Generator<number, void, number> {
  const { call } = kernel;
  const numberAt = (at: number, bytes: number): number =>
    bytes === 8 ? Number(kernel.bytes.readBigUInt64LE(at)) : bytes && kernel.bytes.readUIntLE(at, bytes);
  const magic = numberAt(yield 4, 4);
  if (magic >>> 4 === SKIPPABLE_MAGIC >>> 4) {
    for (let left = numberAt(yield 4, 4); left > 0; left -= MAX_BLOCK_BYTES) yield Math.min(left, MAX_BLOCK_BYTES);
    return;
  }
  check(magic === MAGIC);
  const flags = numberAt(yield 1, 1);
  const [isOneSegment, isReserved, hasChecksum] = [0x20, 0x08, 0x04].map((flag) => (flags & flag) !== 0);
  const windowCode = isOneSegment ? 0 : numberAt(yield 1, 1);
  const [dictionaryBytes, sizeBytes] = [(1 << (flags & 3)) >> 1, flags >> 6 ? 1 << (flags >> 6) : Number(isOneSegment)];
  const fields = yield dictionaryBytes + sizeBytes;
  check(!isReserved);
  if (numberAt(fields, dictionaryBytes) !== 0) throw new ZstdFault('needs a dictionary');
  const statedBytes = numberAt(fields + dictionaryBytes, sizeBytes) + (sizeBytes === 2 ? 256 : 0);
  const windowBytes = isOneSegment ? statedBytes : 2 ** (7 + (windowCode >> 3)) * (8 + (windowCode & 7));

  for (const [place, alphabet] of ALPHABETS.entries()) kernel.bytes.set(alphabet, decoder + place * ALPHABET_BYTES);
  call.startZstdFrame(decoder);
  let [total, unhashed] = [0, 0];
  for (let isLast = false; !isLast; ) {
    const head = numberAt(yield 3, 3);
    const [kind, bytes] = [(head >> 1) & 3, head >> 3];
    isLast = (head & 1) !== 0;
    check(bytes <= MAX_BLOCK_BYTES);
    const start = yield kind === REPEATED_BYTE ? 1 : bytes;
    target.makeRoom?.(windowBytes);
    const { at } = target;
    const toEnd = Math.min(target.end, at + MAX_BLOCK_BYTES);
    let end = at + bytes;
    if (kind === COMPRESSED_BLOCK) {
      end =
        call.unpackZstdBlock(decoder, start, start + bytes, at - Math.min(total, at - target.start), at, toEnd) >>> 0;
    }
    check(end !== 0 && end <= toEnd && kind <= COMPRESSED_BLOCK);
    if (kind === RAW_BLOCK) kernel.bytes.copyWithin(at, start, start + bytes);
    else if (kind === REPEATED_BYTE) kernel.bytes.fill(kernel.bytes[start], at, end);
    if (hasChecksum) unhashed = end - (call.hashZstdStripes(decoder, at - unhashed, end) >>> 0);
    total += end - at;
    target.at = end;
  }
  check(sizeBytes === 0 || total === statedBytes);
  if (!hasChecksum) return;
  const checksum = call.finishZstdHash(decoder, target.at - unhashed, target.at, total) >>> 0;
  check(numberAt(yield 4, 4) === checksum);
}

/** Unpacks whole frames that lie in the kernel's memory, after LEAD_BYTES of room, and must fill the target exactly. */
export function unpackFrames(kernel: Kernel, decoder: number, start: number, end: number, target: ZstdTarget): void {
  let at = start;
  const take = (bytes: number): number => {
    if (bytes > end - at) throw new ZstdFault('is cut short');
    at += bytes;
    return at - bytes;
  };
  while (at < end) {
    const frame = unpackFrame(kernel, decoder, target);
    for (let step = frame.next(); !step.done; ) step = frame.next(take(step.value));
  }
  if (target.at < target.end) throw new ZstdFault('is cut short');
}

function check(isSound: boolean): void {
  if (!isSound) throw new ZstdFault('is damaged');
}
