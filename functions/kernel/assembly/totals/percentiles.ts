/*
 * Percentiles. Each value is listed with its group. If a task has all of a job's values, it brings those of each group
 * together and finds the percentile by quickselect, with no sort. Otherwise they go through the sort as loose values.
 */
import { SELECTION, STATE_MISSING, STATE_READ, VALUE_BYTES, VALUE_SCALE, VALUE_STATE } from '../../memory-map';
import {
  FORM_NUMBER,
  GROUPS_LAYOUT,
  GROUPS_LAYOUT_END,
  KIND_PERCENTILE,
  LAYOUT_BYTES,
  LAYOUT_DENOMINATOR,
  LAYOUT_KIND,
  LAYOUT_NUMERATOR,
  LAYOUT_SOURCE,
  LISTED_BYTES,
  LISTED_GROUP,
  LISTED_SOURCE,
  PERCENTILE_COUNT,
  PERCENTILE_SEARCH,
  PICKED_FORM,
} from '../../totals-layout';
import { byteAt } from '../bytes';
import { writeNumber } from '../keys/key-parts';
import { mark, selectionEnd } from '../selection';
import { inSteps } from '../sort/sort';
import { readShortKey } from './extremes';
import { accumulatorOf, idOf, layoutOf } from './groups';

/** While values are brought together, the search's bytes say where a group's next one goes, and where its values end. */
const NEXT: usize = PERCENTILE_SEARCH;
const END: usize = PERCENTILE_SEARCH + 4;
/** Among more values than this, a pivot is chosen from a sample, of one in SAMPLE_SHARE. */
const LEAST_TO_SAMPLE: u32 = 1024;
const SAMPLE_SHARE: u32 = 64;

export let listedEnd: usize = 0;
let random: u32 = 1;
/** The groups that `sendHome` works on. */
let sentGroups: usize = 0;
/** `gatherLesser` moves the values below this key, in the parts that `comparable` gives, to before `lesserEnd`. */
let pivotHead: u64 = 0;
let pivotTail: u32 = 0;
let lesserEnd: usize = 0;

/** Counts every value, and lists the short ones at `to`. Marks the rows of the long ones, and returns how many those are. */
export function listPercentileValues(
  count: u32,
  ids: usize,
  first: usize,
  step: u32,
  values: usize,
  accumulator: u32,
  to: usize,
): u32 {
  let marked: u32 = 0;
  let listed = to;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const value = values + row * VALUE_BYTES;
    const state = byteAt(value + VALUE_STATE);
    if (state === STATE_MISSING) continue;
    const group = idOf(ids, row);
    const counter = first + group * step + PERCENTILE_COUNT;
    store<u64>(counter, load<u64>(counter) + 1);
    if (state !== STATE_READ) {
      mark(row);
      marked++;
      continue;
    }
    inline.always(writeNumber(load<i64>(value), byteAt(value + VALUE_SCALE), listed));
    store<u16>(listed + LISTED_SOURCE, accumulator);
    store<u32>(listed + LISTED_GROUP, group);
    listed += LISTED_BYTES;
  }
  listedEnd = listed;
  return marked;
}

/** The accumulator that counts a percentile's values. */
export function sourceOf(groups: usize, group: u32, layout: usize): usize {
  return accumulatorOf(groups, group, layoutOf(groups, load<u32>(layout, LAYOUT_SOURCE)));
}

/** Which of so many values the percentile is, from 1 for the least. */
export function rankAmong(values: u64, layout: usize): u64 {
  const numerator: u64 = load<u32>(layout, LAYOUT_NUMERATOR);
  const denominator: u64 = load<u32>(layout, LAYOUT_DENOMINATOR);
  const rest = ((values % denominator) * numerator + denominator - 1) / denominator;
  return max<u64>(1, (values / denominator) * numerator + rest);
}

function swap(a: usize, b: usize): void {
  const held = v128.load(a);
  v128.store(a, v128.load(b));
  v128.store(b, held);
}

/** Sends each value from `start` to `end` to its group. What comes back in exchange waits for a later round. */
function sendHome(start: usize, end: usize): void {
  const groups = sentGroups;
  for (let listed = start; listed < end; listed += LISTED_BYTES) {
    const layout = inline.always(layoutOf(groups, load<u16>(listed + LISTED_SOURCE)));
    const next = inline.always(accumulatorOf(groups, load<u32>(listed + LISTED_GROUP), layout)) + NEXT;
    const home = load<u32>(next);
    store<u32>(next, home + LISTED_BYTES);
    inline.always(swap(listed, home));
  }
}

function isSource(groups: usize, layout: usize): bool {
  const isOwn = layoutOf(groups, load<u32>(layout, LAYOUT_SOURCE)) === layout;
  return isOwn && load<u32>(layout, LAYOUT_KIND) === KIND_PERCENTILE;
}

function bringTogether(groups: usize, count: u32, list: usize): void {
  const layouts: usize = load<u32>(groups, GROUPS_LAYOUT);
  const layoutsEnd: usize = load<u32>(groups, GROUPS_LAYOUT_END);
  sentGroups = groups;
  let end = list;
  for (let layout = layouts; layout < layoutsEnd; layout += LAYOUT_BYTES) {
    for (let group: u32 = 0; group < count && isSource(groups, layout); group++) {
      const percentile = accumulatorOf(groups, group, layout);
      store<u32>(percentile + NEXT, end);
      end += load<u32>(percentile, PERCENTILE_COUNT) * LISTED_BYTES;
      store<u32>(percentile + END, end);
    }
  }
  // Each round places at least half of the values that are left.
  for (let isDone = false; !isDone; ) {
    isDone = true;
    for (let layout = layouts; layout < layoutsEnd; layout += LAYOUT_BYTES) {
      for (let group: u32 = 0; group < count && isSource(groups, layout); group++) {
        const percentile = accumulatorOf(groups, group, layout);
        if (load<u32>(percentile + NEXT) === load<u32>(percentile + END)) continue;
        inSteps(sendHome, load<u32>(percentile + NEXT), load<u32>(percentile + END));
        isDone = false;
      }
    }
  }
}

/** A listed value's key as numbers: its first eight bytes in the low half, and the other two in the high one. */
function comparable(listed: v128): v128 {
  return i8x16.swizzle(listed, i8x16(7, 6, 5, 4, 3, 2, 1, 0, 9, 8, -1, -1, -1, -1, -1, -1));
}

/** Lomuto's partition, which needs no branch. No key starts with eight bytes of ones, so the sum does not wrap. */
function gatherLesser(start: usize, end: usize): void {
  const head = pivotHead;
  const tail = pivotTail;
  let next = lesserEnd;
  for (let listed = start; listed < end; listed += LISTED_BYTES) {
    const value = v128.load(listed);
    v128.store(listed, v128.load(next));
    v128.store(next, value);
    const key = inline.always(comparable(value));
    const limit = head + u64(u32(i32x4.extract_lane(key, 2)) < tail);
    next += usize(u64(i64x2.extract_lane(key, 0)) < limit) * LISTED_BYTES;
  }
  lesserEnd = next;
}

function randomWithin(start: usize, end: usize): usize {
  random = random * 1_664_525 + 1_013_904_223;
  return start + u32((u64(random) * u64((end - start) / LISTED_BYTES)) >> 32) * LISTED_BYTES;
}

/** As Floyd and Rivest do: a value that most likely ranks just past the wanted one, on the side where most others lie. */
function choosePivot(start: usize, end: usize, wanted: usize): usize {
  const values = u32(end - start) / LISTED_BYTES;
  if (values <= LEAST_TO_SAMPLE) return randomWithin(start, end);
  const size = values / SAMPLE_SHARE;
  const sampleEnd = start + size * LISTED_BYTES;
  for (let listed = start; listed < sampleEnd; listed += LISTED_BYTES) swap(listed, randomWithin(listed, end));
  const rank = u32(wanted - start) / LISTED_BYTES / SAMPLE_SHARE;
  const margin = u32(sqrt(f64(size)));
  const pivot = start + (rank < size / 2 ? rank + margin : rank - margin) * LISTED_BYTES;
  settle(start, sampleEnd, pivot);
  return pivot;
}

/** Moves the values so that the one at `wanted` is that which a sort would put there. */
function settle(first: usize, last: usize, wanted: usize): void {
  let start = first;
  let end = last;
  while (end - start > usize(LISTED_BYTES)) {
    const pivot = comparable(v128.load(choosePivot(start, end, wanted)));
    pivotHead = i64x2.extract_lane(pivot, 0);
    pivotTail = i32x4.extract_lane(pivot, 2);
    lesserEnd = start;
    inSteps(gatherLesser, start, end);
    if (lesserEnd === start) {
      // The pivot is the least value, and may have many equals.
      pivotTail++;
      inSteps(gatherLesser, start, end);
      if (wanted < lesserEnd) return;
    }
    if (wanted < lesserEnd) end = lesserEnd;
    else start = lesserEnd;
  }
}

function pickPercentile(groups: usize, group: u32, layout: usize): void {
  const source = sourceOf(groups, group, layout);
  const values = load<u32>(source, PERCENTILE_COUNT);
  if (values === 0) return;
  const end: usize = load<u32>(source + END);
  const start = end - values * LISTED_BYTES;
  const wanted = start + u32(rankAmong(values, layout) - 1) * LISTED_BYTES;
  settle(start, end, wanted);
  const percentile = accumulatorOf(groups, group, layout);
  readShortKey(wanted, percentile);
  store<u8>(percentile, FORM_NUMBER, PICKED_FORM);
}

/** Finds every percentile of the `count` groups. The list must hold all the values that they have counted. */
export function pickPercentiles(groups: usize, count: u32, list: usize): void {
  bringTogether(groups, count, list);
  const layoutsEnd: usize = load<u32>(groups, GROUPS_LAYOUT_END);
  for (let layout: usize = load<u32>(groups, GROUPS_LAYOUT); layout < layoutsEnd; layout += LAYOUT_BYTES) {
    if (load<u32>(layout, LAYOUT_KIND) !== KIND_PERCENTILE) continue;
    for (let group: u32 = 0; group < count; group++) pickPercentile(groups, group, layout);
  }
}
