/*
 * A coarse float nearly matches any key within its range, and no hash finds those. So the probes list the ranges that they
 * meet, and each task of the Match stage looks for them among its keys.
 */

import { HASH_BYTES } from '../../kernel/key-layout.ts';
import { readTextKey } from '../../kernel/keys.ts';
import { entryIn, pointAt } from '../../sort/entries.ts';
import { holdsAny, type NumberRange, wholeNumber } from '../coarse-floats.ts';

/** Every task of the Match stage gets them all. */
export const MOST_MET_RANGES = 10_000;

/** For each column of the key, the different ranges. Null where they are too many, and each then counts as a near miss. */
export type MetCoarse = (NumberRange[] | null)[];

export function joinCoarse(all: MetCoarse[]): MetCoarse {
  return (all[0] ?? []).map((_, column) => {
    const ranges = new Map<string, NumberRange>();
    for (const met of all) {
      if (!met[column] || ranges.size > MOST_MET_RANGES) return null;
      for (const range of met[column]) ranges.set(String(range), range);
    }
    return ranges.size > MOST_MET_RANGES ? null : [...ranges.values()];
  });
}

export class CoarseSearch {
  /** By column, the ranges that a key lies in. */
  readonly found: NumberRange[][];
  readonly #left: NumberRange[][];

  constructor(sought: NumberRange[][]) {
    this.#left = [...sought];
    this.found = sought.map(() => []);
  }

  /** Takes whole entries of keys. */
  lookAmong(entries: Buffer): void {
    for (const [column, ranges] of this.#left.entries()) {
      if (ranges.length === 0) continue;
      const numbers: number[] = [];
      const entry = entryIn(entries);
      while (entry.valueEnd < entries.length) {
        pointAt(entry, entry.valueEnd);
        const value = wholeNumber(readTextKey(entries, entry.keyStart + HASH_BYTES, column + 1)[column]);
        if (value !== undefined) numbers.push(value);
      }
      const sorted = Float64Array.from(numbers).sort();
      this.#left[column] = [];
      for (const range of ranges) (holdsAny(sorted, range) ? this.found : this.#left)[column].push(range);
    }
  }
}
