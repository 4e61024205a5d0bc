/*
 * Cuts the keys of many segments into ranges of about equal size, going by their marks alone.
 *
 * A unit is what must stay in one range: the keys that agree in their first `unitTexts` texts, or else one key. Every
 * bound is the prefix that one unit's keys share. No such prefix begins another, so a bound never falls inside a unit.
 */
import { TEXT_END } from '../kernel/memory-map.ts';
import type { KeyRange, Mark, Segment } from './entries.ts';

const TERMINATOR = String.fromCharCode(TEXT_END);

function unitOf(key: string, unitTexts: number | undefined): string {
  if (unitTexts === undefined) return key;
  let end = 0;
  for (let text = 0; text < unitTexts; text++) {
    end = key.indexOf(TERMINATOR, end) + 1;
    if (end === 0) return key;
  }
  return key.slice(0, end);
}

/** A lower bound on the largest unit's size: the bytes that lie between two marks of one unit. */
export function largestUnit(segments: Segment[], unitTexts: number | undefined): number {
  const sizes = new Map<string, number>();
  let largest = 0;
  for (const { marks = [] } of segments) {
    for (let index = 1; index < marks.length; index++) {
      const unit = unitOf(marks[index][1], unitTexts);
      if (unit !== unitOf(marks[index - 1][1], unitTexts)) continue;
      const size = (sizes.get(unit) ?? 0) + marks[index][0] - marks[index - 1][0];
      sizes.set(unit, size);
      largest = Math.max(largest, size);
    }
  }
  return largest;
}

/** At most `count` ranges, in order, that together hold every key. */
export function cutIntoRanges(segments: Segment[], unitTexts: number | undefined, count: number): KeyRange[] {
  // A mark stands for the bytes from half way to the one before it, up to half way to the one after.
  const sizes = new Map<string, number>();
  let left = 0;
  for (const { range, marks = [] } of segments) {
    for (const [index, [offset, key]] of marks.entries()) {
      const unit = unitOf(key, unitTexts);
      const size = ((marks[index + 1]?.[0] ?? 2 * range[1] - offset) - (marks[index - 1]?.[0] ?? offset)) / 2;
      sizes.set(unit, (sizes.get(unit) ?? 0) + size);
      left += size;
    }
  }
  const bounds: string[] = [];
  let taken = 0;
  for (const unit of [...sizes.keys()].sort()) {
    const size = sizes.get(unit) as number;
    const rangesLeft = count - bounds.length;
    if (taken > 0 && rangesLeft > 1 && taken + size / 2 > left / rangesLeft) {
      bounds.push(unit);
      left -= taken;
      taken = 0;
    }
    taken += size;
  }
  return [undefined, ...bounds].map((from, index) => ({ from, below: bounds[index] }));
}

/** The parts of the segments that may hold keys of the range. Each may hold others too, at its start and its end. */
export function slicesFor(segments: Segment[], { from, below }: KeyRange): Segment[] {
  return segments.flatMap(({ file, range, marks = [] }): Segment[] => {
    const start = from === undefined ? undefined : marks[marksBelow(marks, from) - 1]?.[0];
    const end = below === undefined ? undefined : marks[marksBelow(marks, below)]?.[0];
    const slice: Segment = { file, range: [start ?? range[0], end ?? range[1]] };
    return slice.range[0] < slice.range[1] ? [slice] : [];
  });
}

function marksBelow(marks: Mark[], bound: string): number {
  let [low, high] = [0, marks.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (marks[middle][1] < bound) low = middle + 1;
    else high = middle;
  }
  return low;
}
