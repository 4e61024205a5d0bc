/*
 * Cuts the keys of many segments into ranges of about equal size, going by their fences alone.
 *
 * A unit is what must stay in one range: the keys that agree in their first `unitTexts` texts, or else one key. Every
 * bound is the prefix that one unit's keys share. No such prefix begins another, so a bound never falls inside a unit.
 */
import { TEXT_END } from '../kernel/memory-map.ts';
import type { Fence, KeyRange, Segment } from './entries.ts';
import { FENCE_KEY_BYTES } from './segments.ts';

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

/** A lower bound on each unit's size: the bytes that lie between two of its fences. */
function unitSizes(segments: Segment[], unitTexts: number | undefined): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const { fences = [] } of segments) {
    for (let index = 1; index < fences.length; index++) {
      const unit = unitOf(fences[index][1], unitTexts);
      if (unit !== unitOf(fences[index - 1][1], unitTexts)) continue;
      sizes.set(unit, (sizes.get(unit) ?? 0) + fences[index][0] - fences[index - 1][0]);
    }
  }
  return sizes;
}

export function largestUnit(segments: Segment[], unitTexts: number | undefined, except: string[] = []): number {
  const sizes = unitSizes(segments, unitTexts);
  for (const unit of except) sizes.delete(unit);
  return [...sizes.values()].reduce((largest, size) => Math.max(largest, size), 0);
}

/** The keys that have more than `bytes`. A fence that is cut short may stand for many keys, so it names none. */
export function largeKeys(segments: Segment[], bytes: number): string[] {
  const sizes = [...unitSizes(segments, undefined)];
  return sizes.flatMap(([key, size]) => (size > bytes && key.length < FENCE_KEY_BYTES ? key : []));
}

/** Cuts the ranges further, so that each of the keys has one of its own, which starts at that key. */
export function isolateKeys(ranges: KeyRange[], keys: string[]): KeyRange[] {
  const bounds = [...ranges.flatMap(({ from }) => from ?? []), ...keys.flatMap((key) => [key, `${key}\xff`])];
  return rangesBetween([...new Set(bounds)].sort());
}

/** As `slicesFor`, for a range of one key: its entries in input order, in shares of about `bytes`. */
export function shareKey(segments: Segment[], range: KeyRange, bytes: number): Segment[][] {
  const shares: Segment[][] = [];
  let room = 0;
  for (const segment of segments) {
    for (const { file, range: slice } of slicesFor([segment], range)) {
      const fenced = (segment.fences ?? []).flatMap(([offset]) =>
        offset > slice[0] && offset < slice[1] ? offset : [],
      );
      let start = slice[0];
      for (const end of [...fenced, slice[1]]) {
        if (room <= 0) {
          shares.push([]);
          room = bytes;
        }
        if (end - start < room && end < slice[1]) continue;
        shares[shares.length - 1].push({ file, range: [start, end] });
        room -= end - start;
        start = end;
      }
    }
  }
  return shares;
}

function rangesBetween(bounds: string[]): KeyRange[] {
  return [undefined, ...bounds].map((from, index) => ({ from, below: bounds[index] }));
}

/** At most `count` ranges, in order, that together hold every key. */
export function cutIntoRanges(segments: Segment[], unitTexts: number | undefined, count: number): KeyRange[] {
  // A fence stands for the bytes from half way to the one before it, up to half way to the one after.
  const sizes = new Map<string, number>();
  let left = 0;
  for (const { range, fences = [] } of segments) {
    for (const [index, [offset, key]] of fences.entries()) {
      const unit = unitOf(key, unitTexts);
      const size = ((fences[index + 1]?.[0] ?? 2 * range[1] - offset) - (fences[index - 1]?.[0] ?? offset)) / 2;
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
  return rangesBetween(bounds);
}

/** The parts of the segments that may hold keys of the range. Each may hold others too, at its start and its end. */
export function slicesFor(segments: Segment[], { from, below }: KeyRange): Segment[] {
  return segments.flatMap(({ file, range, fences = [] }): Segment[] => {
    const start = from === undefined ? undefined : fences[fencesBelow(fences, from) - 1]?.[0];
    const end = below === undefined ? undefined : fences[fencesBelow(fences, below)]?.[0];
    const slice: Segment = { file, range: [start ?? range[0], end ?? range[1]] };
    return slice.range[0] < slice.range[1] ? [slice] : [];
  });
}

function fencesBelow(fences: Fence[], bound: string): number {
  let [low, high] = [0, fences.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (fences[middle][1] < bound) low = middle + 1;
    else high = middle;
  }
  return low;
}
