/* Has the kernel pick out the records that need a closer look, so that the others cost next to nothing. */
import { Area } from '../../../../kernel/area.ts';
import type { Kernel } from '../../../../kernel/kernel.ts';
import {
  PAIR_MASK,
  PROFILE_BYTE_SET,
  PROFILE_FIRST_PAIRS,
  PROFILE_PAST_SHORTEST,
  PROFILE_SUMS,
  PROFILE_WEIGHTS,
  ROW_CAPACITY,
  STARTS_COMMENT,
  STARTS_REPEAT,
  WEIGHT_FOREIGN,
} from '../../../../kernel/memory-map.ts';
import { Region } from '../../../../kernel/region.ts';
import { delimiterByte, type TableFormat } from '../format.ts';
import { findRepeat, type Repeat } from '../joined-files.ts';
import type { RecordReader } from '../record-reader.ts';

const BOM = '\ufeff';

export class Suspects {
  readonly #kernel: Kernel;
  readonly #profile: Region;
  readonly #list: Area;
  #format!: TableFormat;
  #profiled = '';

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.#profile = new Region(kernel);
    this.#list = new Area(kernel, 2 * 4 * ROW_CAPACITY);
  }

  open(format: TableFormat): void {
    if (format === this.#format) return;
    this.#format = format;
    // Making the profile takes longer than scanning a small file, and the next file is nearly always alike.
    const profiled = JSON.stringify([format.top, format.hashLines, format.delimiter, format.width]);
    if (profiled === this.#profiled) return;
    this.#profiled = profiled;
    this.#profile.store(profileOf(format));
  }

  /** The address of a table of first two bytes. While the kernel indexes rows, it lists those that start so, for `among`. */
  get firstPairs(): number {
    return this.#profile.address + PROFILE_FIRST_PAIRS;
  }

  /** Some of the `count` rows just indexed, among them all that are a repeat, a comment or joined by stray quotes. */
  among(count: number): Uint32Array {
    const { call } = this.#kernel;
    const { doubtsQuotes, width } = this.#format;
    let found = call.findRepeatsAndComments(this.#profile.address, this.#list.address);
    if (doubtsQuotes)
      found += call.findJoinedRows(count, delimiterByte(this.#format), width, this.#list.address + 4 * found);
    return this.#list.numbers.subarray(0, found);
  }

  /** `origin` is the address of the reader's bytes. */
  repeatIn(record: RecordReader, origin: number): Repeat | undefined {
    if (!this.#format.top) return undefined;
    const end = record.cellEnd(Math.min(record.cellCount, this.#format.width) - 1);
    const mayRepeat =
      record.isComment || this.#kernel.call.mayRepeatTop(origin + record.start, origin + end, this.#profile.address);
    return mayRepeat ? findRepeat(record, this.#format) : undefined;
  }
}

/** Describes the file's header and titles to the kernel, in the layout of `kernel/memory-map.ts`. */
function profileOf({ top, hashLines, delimiter = '', width }: TableFormat): Buffer {
  const names = top?.names?.slice(0, width) ?? [];
  const titles = (top?.titles ?? []).filter((title) => !(hashLines && title.startsWith('#')));
  const lines = [...(names.length > 0 ? [names.join('')] : []), ...titles].map((line) => Buffer.from(line));
  const profile = Buffer.alloc(PROFILE_SUMS + 4 * lines.length + 4);
  const weightAt = (byte: number): number => PROFILE_WEIGHTS + 4 * byte;
  const admit = (byte: number, weight: number): void => {
    profile.writeUInt32LE(weight, weightAt(byte));
    profile[PROFILE_BYTE_SET + (byte & 15)] |= 1 << ((byte >> 4) & 7);
  };
  profile.fill(new Uint8Array(Uint32Array.of(WEIGHT_FOREIGN).buffer), weightAt(0), weightAt(256));
  for (let lane = 0; lane < 16; lane++) profile[PROFILE_BYTE_SET + 16 + lane] = 1 << (lane & 7);

  for (const byte of new Set(Buffer.concat(lines))) {
    for (const spelling of casesOf(byte)) admit(spelling, weightOf(casesOf(byte)[0]));
  }
  // A repeat may spell a name with other joiners. They must still count where a title is only a rule of them.
  const joiners = titles.some((title) => /^[\W_]*$/.test(title)) ? '' : '-_';
  for (const byte of Buffer.from(`" \\${BOM}${delimiter}${joiners}`)) admit(byte, 0);
  const weights = lines.map((line) => Array.from(line, (byte) => profile.readUInt32LE(weightAt(byte))).filter(Boolean));
  const sums = weights.map((line) => line.reduce((sum, weight) => (sum + weight) >>> 0, 0)).filter(Boolean);
  for (const [index, sum] of sums.entries()) profile.writeUInt32LE(sum, PROFILE_SUMS + 4 * index);
  const shortest = weights.reduce((least, line) => Math.min(least, line.length + width - 1), 16);
  profile.fill(0xff, PROFILE_PAST_SHORTEST + shortest, PROFILE_PAST_SHORTEST + 16);

  // An empty name leaves the row to start with the delimiter, or with two quotes, and a title may be in quotes.
  const starts = [...names, ...titles].flatMap((text) => text.trim().replace(/^"(?=.)/, '') || [delimiter, '"']);
  const quotedNames = names.some((name) => name.trim().startsWith('"')) ? ['"'] : [];
  for (const text of lines.length > 0 ? [...starts, ...quotedNames, ' ', '\\', BOM] : [])
    addStart(profile, text, STARTS_REPEAT);
  for (const text of hashLines ? ['#', BOM] : []) addStart(profile, text, STARTS_COMMENT);
  return profile;
}

/** Enters in the profile the pairs of bytes that a row starts with if its first cell is this text. */
function addStart(profile: Buffer, text: string, kind: number): void {
  const [first, second] = Buffer.from(text.slice(0, 2));
  // A second byte that is not a letter or digit may be spelled otherwise, or lie past the cell.
  const seconds = /^.\w|^[^\0-\x7f]/.test(text) ? [second] : Array(32).keys();
  const narrowed = kind === STARTS_REPEAT && /^\w{3}/.test(text) ? text.charCodeAt(2) | 0x20 : kind;
  for (const next of seconds) {
    const at = PROFILE_FIRST_PAIRS + ((first | (next << 8)) & PAIR_MASK);
    profile[at] = profile[at] === 0 || profile[at] === narrowed ? narrowed : kind;
  }
}

/** The byte in each letter case that it has, the lower case first. */
function casesOf(byte: number): number[] {
  const lower = byte | 0x20;
  return lower >= 0x61 && lower <= 0x7a ? [lower, lower - 0x20] : [byte];
}

/** Scattered, so that other bytes seldom add up to the same, and never 0 or WEIGHT_FOREIGN. */
function weightOf(byte: number): number {
  const mixed = Math.imul(byte + 1, 0x9e3779b1);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) | 2) >>> 0;
}
