import ipaddr from 'ipaddr.js';
import { sumOf } from '../../sum.ts';

/** The address ranges of one IP version. Each is its first address and then its last, in words from the highest. */
export class RangeList {
  count = 0;
  /** How many words an address has. */
  readonly #width: number;
  #words = new Uint32Array(1024);

  constructor(version: 4 | 6) {
    this.#width = version === 4 ? 1 : 4;
  }

  get bytes(): number {
    return 8 * this.#width * this.count;
  }

  /** Adds the range of the addresses that share their first `prefix` bits with the one at `start`. */
  add(source: Uint32Array, start: number, prefix: number): void {
    const width = this.#width;
    const at = 2 * width * this.count++;
    if (at === this.#words.length) {
      const longer = new Uint32Array(2 * at);
      longer.set(this.#words);
      this.#words = longer;
    }
    for (let word = 0; word < width; word++) {
      const fixedBits = Math.max(0, prefix - 32 * word);
      const freeBits = fixedBits >= 32 ? 0 : 0xffffffff >>> fixedBits;
      this.#words[at + word] = source[start + word] & ~freeBits;
      this.#words[at + width + word] = source[start + word] | freeBits;
    }
  }

  /** The ranges that lie in no other, in order, and how many differ. */
  outermost(): { words: Uint32Array; distinct: number } {
    const kept: number[] = [];
    let distinct = 0;
    this.#walk((range, isRepeat) => {
      if (!isRepeat) distinct++;
      if (kept.length === 0 || !this.#holds(kept[kept.length - 1], range)) kept.push(range);
    });
    return { words: this.#gather(kept), distinct };
  }

  /**
   * The ranges that differ, in order. Each has its number in the order that they were added, and the place of the narrowest
   * range around it, or -1. `onRepeat` gets the numbers of a range's first and later additions.
   */
  nested(onRepeat: (first: number, later: number) => void): { words: Uint32Array; numbers: number[]; outer: number[] } {
    const numbers: number[] = [];
    const outer: number[] = [];
    this.#walk((range, isRepeat) => {
      let around = numbers.length - 1;
      if (isRepeat) return onRepeat(numbers[around], range);
      while (around >= 0 && !this.#holds(numbers[around], range)) around = outer[around];
      numbers.push(range);
      outer.push(around);
    });
    return { words: this.#gather(numbers), numbers, outer };
  }

  /** In CIDR notation. */
  textOf(range: number): string {
    const words = [...this.#gather([range])];
    const first = words.slice(0, this.#width);
    const prefix = sumOf([...first.keys()], (word) => Math.clz32(first[word] ^ words[this.#width + word]));
    const bytes = first.flatMap((word) => [24, 16, 8, 0].map((shift) => (word >>> shift) & 0xff));
    return `${ipaddr.fromByteArray(bytes)}/${prefix}`;
  }

  /** Visits the ranges by their first address, the widest first. */
  #walk(visit: (range: number, isRepeat: boolean) => void): void {
    const order = (a: number, b: number): number => this.#compare(2 * a, 2 * b) || this.#compare(2 * b + 1, 2 * a + 1);
    const ranges = Array.from({ length: this.count }, (_, range) => range).sort(order);
    for (let place = 0; place < ranges.length; place++) {
      visit(ranges[place], place > 0 && order(ranges[place - 1], ranges[place]) === 0);
    }
  }

  /** For a range that starts no earlier than `outer`. Two CIDR ranges that overlap are always nested. */
  #holds(outer: number, range: number): boolean {
    return this.#compare(2 * range, 2 * outer + 1) <= 0;
  }

  /** Takes the numbers of two addresses, of which each range has two. */
  #compare(a: number, b: number): number {
    const words = this.#words;
    const width = this.#width;
    for (let word = 0; word < width; word++) {
      // A difference could be too large for a small integer, and would then be allocated.
      if (words[a * width + word] !== words[b * width + word])
        return words[a * width + word] < words[b * width + word] ? -1 : 1;
    }
    return 0;
  }

  #gather(ranges: number[]): Uint32Array {
    const size = 2 * this.#width;
    const gathered = new Uint32Array(size * ranges.length);
    for (let place = 0; place < ranges.length; place++) {
      for (let word = 0; word < size; word++) gathered[size * place + word] = this.#words[size * ranges[place] + word];
    }
    return gathered;
  }
}
