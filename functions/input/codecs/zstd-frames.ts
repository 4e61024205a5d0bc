/*
 * Reads zstd's frames (RFC 8878), and has the kernel unpack their blocks. No library would do: Node 20 has no zstd, some
 * later versions end in silence where a file is cut short, and the WebAssembly builds on npm report no errors through
 * their public calls, or cannot stream.
 */
import type { Kernel } from '../../kernel/kernel.ts';
import {
  ALPHABET_BYTES,
  ENTRY_ALL_BITS,
  ENTRY_FLAGS,
  ENTRY_NUMBER,
  LEAST_MATCH_BYTES,
  MAX_BLOCK_BYTES,
  NO_LITERALS,
  OFFSET_SYMBOL,
  PREDEFINED,
  SYMBOL_COUNT,
  SYMBOLS,
  UNUSUAL,
} from '../../kernel/zstd-layout.ts';

const MAGIC = 0xfd2fb528;
/** The last four bits may be any. */
const SKIPPABLE_MAGIC = 0x184d2a50;
const [RAW_BLOCK, REPEATED_BYTE, COMPRESSED_BLOCK] = [0, 1, 2];
const [ONE_SEGMENT, RESERVED, HAS_CHECKSUM] = [0x20, 0x08, 0x04];
const LAST_BLOCK = 1;

const times = (count: number, value: number): number[] => new Array(count).fill(value);
const rising = (first: number, last: number): number[] =>
  Array.from({ length: last + 1 - first }, (_, place) => first + place);

const symbolOf = (extraBits: number, flags: number, number: number): number =>
  (extraBits << ENTRY_ALL_BITS) | (flags << ENTRY_FLAGS) | (number << ENTRY_NUMBER);

/** The first symbols stand for one length each, from `first` on. The usual ones fit the kernel's blind copies. */
function lengthSymbols(first: number, mostUsual: number, extraBits: number[]): number[] {
  let next = 0;
  return extraBits.map((bits) => {
    const least = next;
    next += 1 << bits;
    const flags = first + least === 0 ? NO_LITERALS : first + least > mostUsual ? UNUSUAL : 0;
    return symbolOf(bits, flags, first + (least >> bits));
  });
}

/** In the order of `zstd-layout.ts`. The `logs` are its MOST_LOG and PREDEFINED_LOG. */
const ALPHABETS = [
  {
    symbols: lengthSymbols(0, 15, [...times(16, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, ...rising(6, 16)]),
    predefined: [4, 3, ...times(11, 2), 1, 1, 1, ...times(9, 2), 3, 2, ...times(5, 1), ...times(4, -1)],
    logs: [9, 6],
  },
  {
    symbols: rising(0, 31).map((bits) =>
      symbolOf(bits, OFFSET_SYMBOL * Math.min(bits, 2) + (bits > 30 ? UNUSUAL : 0), bits),
    ),
    predefined: [...times(6, 1), 2, 2, 2, ...times(15, 1), ...times(5, -1)],
    logs: [8, 5],
  },
  {
    symbols: lengthSymbols(LEAST_MATCH_BYTES, 32, [...times(32, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, ...rising(7, 16)]),
    predefined: [1, 4, 3, ...times(6, 2), ...times(37, 1), ...times(7, -1)],
    logs: [9, 6],
  },
  { symbols: rising(0, 11).map((weight) => symbolOf(0, 0, weight)), predefined: [], logs: [6, 0] },
].map(({ symbols, predefined, logs }) => {
  const bytes = new Uint8Array(SYMBOL_COUNT + 1 + logs.length);
  new Uint32Array(bytes.buffer, SYMBOLS, symbols.length).set(symbols);
  bytes.set(predefined, PREDEFINED);
  bytes.set([symbols.length, ...logs], SYMBOL_COUNT);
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

interface Frame {
  /** Undefined if the header does not say. */
  statedBytes: number | undefined;
  windowBytes: number;
  hasChecksum: boolean;
  unpackedBytes: number;
  /** How many of the last of those the checksum has yet to take in. */
  unhashedBytes: number;
}

/** Each of the readers below yields how many bytes it needs next, at most a block's, and is then given their address. */
type Reader<Outcome> = Generator<number, Outcome, number>;

function numberAt({ bytes }: Kernel, at: number, size: number): number {
  let number = 0;
  for (let place = size - 1; place >= 0; place--) number = 256 * number + bytes[at + place];
  return number;
}

/** Undefined for a frame that is to be skipped, which it passes over. */
function* readHeader(kernel: Kernel): Reader<Frame | undefined> {
  const magic = numberAt(kernel, yield 4, 4);
  if (magic >>> 4 === SKIPPABLE_MAGIC >>> 4) {
    for (let left = numberAt(kernel, yield 4, 4); left > 0; left -= MAX_BLOCK_BYTES)
      yield Math.min(left, MAX_BLOCK_BYTES);
    return undefined;
  }
  check(magic === MAGIC);
  const flags = numberAt(kernel, yield 1, 1);
  const isOneSegment = (flags & ONE_SEGMENT) !== 0;
  const windowCode = isOneSegment ? 0 : numberAt(kernel, yield 1, 1);
  const dictionaryBytes = (1 << (flags & 3)) >> 1;
  const sizeBytes = flags >> 6 ? 1 << (flags >> 6) : Number(isOneSegment);
  const fields = yield dictionaryBytes + sizeBytes;
  check((flags & RESERVED) === 0);
  if (numberAt(kernel, fields, dictionaryBytes) !== 0) throw new ZstdFault('needs a dictionary');
  const size = numberAt(kernel, fields + dictionaryBytes, sizeBytes) + (sizeBytes === 2 ? 256 : 0);
  return {
    statedBytes: sizeBytes > 0 ? size : undefined,
    windowBytes: isOneSegment ? size : 2 ** (7 + (windowCode >> 3)) * (8 + (windowCode & 7)),
    hasChecksum: (flags & HAS_CHECKSUM) !== 0,
    unpackedBytes: 0,
    unhashedBytes: 0,
  };
}

/** Unpacks one frame. `decoder` has DECODER_BYTES. */
export function* unpackFrame(kernel: Kernel, decoder: number, target: ZstdTarget): Reader<void> {
  const frame = yield* readHeader(kernel);
  if (!frame) return;
  ALPHABETS.forEach((alphabet, place) => void kernel.bytes.set(alphabet, decoder + place * ALPHABET_BYTES));
  kernel.call.startZstdFrame(decoder);
  yield* unpackBlocks(kernel, decoder, frame, target);
  check(frame.unpackedBytes === (frame.statedBytes ?? frame.unpackedBytes));
  if (!frame.hasChecksum) return;
  const checksum = kernel.call.finishZstdHash(decoder, target.at - frame.unhashedBytes, target.at, frame.unpackedBytes);
  check(numberAt(kernel, yield 4, 4) === checksum >>> 0);
}

function* unpackBlocks(kernel: Kernel, decoder: number, frame: Frame, target: ZstdTarget): Reader<void> {
  for (let head = 0; (head & LAST_BLOCK) === 0; ) {
    head = numberAt(kernel, yield 3, 3);
    const kind = (head >> 1) & 3;
    const bytes = head >> 3;
    check(bytes <= MAX_BLOCK_BYTES);
    unpackBlock(kernel, decoder, frame, { kind, bytes, start: yield kind === REPEATED_BYTE ? 1 : bytes }, target);
  }
}

function unpackBlock(
  kernel: Kernel,
  decoder: number,
  frame: Frame,
  { kind, bytes, start }: { kind: number; bytes: number; start: number },
  target: ZstdTarget,
): void {
  const { call } = kernel;
  target.makeRoom?.(frame.windowBytes);
  const { at } = target;
  const toEnd = Math.min(target.end, at + MAX_BLOCK_BYTES);
  const history = at - Math.min(frame.unpackedBytes, at - target.start);
  const end =
    kind === COMPRESSED_BLOCK
      ? call.unpackZstdBlock(decoder, start, start + bytes, history, at, toEnd) >>> 0
      : at + bytes;
  check(end !== 0 && end <= toEnd && kind <= COMPRESSED_BLOCK);
  if (kind === RAW_BLOCK) kernel.copyWithin(at, start, start + bytes);
  else if (kind === REPEATED_BYTE) kernel.fill(kernel.bytes[start], at, end);
  if (frame.hasChecksum)
    frame.unhashedBytes = end - (call.hashZstdStripes(decoder, at - frame.unhashedBytes, end) >>> 0);
  frame.unpackedBytes += end - at;
  target.at = end;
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
