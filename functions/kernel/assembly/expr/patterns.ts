/* Runs the programs of `values/patterns.ts`, which says how they work, on UTF-8. A visit takes a byte here. */
import {
  END_OF_PARTS,
  GROUP_PART,
  INSIDE_SET,
  OUTSIDE_SET,
  PATTERN_FORKS,
  PATTERN_GROUPS,
  PATTERN_RESULT,
  PATTERN_STEP_BYTES,
  PATTERN_STEPS,
  PATTERN_WORK,
  PATTERN_WORK_BYTES,
  SET_ASCII_BITS,
  SET_RANGES,
} from '../../operations';
import { byteAt, copyBytes, LF, ZERO } from '../bytes';
import { firstLanes } from '../keys/key-parts';
import { between, LEFT, NULL } from './operands';

/** In the order of STEP_KINDS, and of ANCHORS. */
const TAKE: u32 = 0;
const RUN: u32 = 1;
const FORK: u32 = 2;
const JUMP: u32 = 3;
const SAVE: u32 = 4;
const ANCHOR: u32 = 5;
const MATCH: u32 = 6;
const AT_START: u32 = 0;
const AT_END: u32 = 1;
const AT_LINE_START: u32 = 2;
const AT_LINE_END: u32 = 3;
const AT_WORD_EDGE: u32 = 4;

const NO_MATCH: u32 = 0;
export const FOUND: u32 = 1;
export const NO_ROOM: u32 = 2;
/** A way still to try: a step, and the first and the last place for it. With no step: a group's end, and what it was. */
const WAY_BYTES: usize = 12;

/** The text that is being searched. */
let start: usize = 0;
let end: usize = 0;

function groupsOf(program: usize): usize {
  return load<u32>(program + PATTERN_WORK);
}

function visitsOf(program: usize): usize {
  return groupsOf(program) + PATTERN_WORK_BYTES;
}

function widthOf(lead: u32): usize {
  return 1 + usize(lead >= 0xc0) + usize(lead >= 0xe0) + usize(lead >= 0xf0);
}

function isInRanges(set: usize, at: usize): bool {
  const width = widthOf(byteAt(at));
  let code = byteAt(at) & (0x7f >> u32(width));
  for (let place: usize = 1; place < width; place++) code = (code << 6) | (byteAt(at + place) & 0x3f);
  let range = set + SET_RANGES;
  while (load<u32>(range + 4) < code) range += 8;
  return load<u32>(range) <= code;
}

function isIn(set: usize, at: usize): bool {
  const entry = byteAt(set + byteAt(at));
  return entry === INSIDE_SET || (entry !== OUTSIDE_SET && isInRanges(set, at));
}

function isWordAt(at: usize): bool {
  if (at < start || at >= end) return false;
  return (byteAt(at) | 0x20) - 0x61 < 26 || byteAt(at) - ZERO <= 9 || byteAt(at) === 0x5f;
}

function isAtAnchor(anchor: u32, at: usize): bool {
  if (anchor === AT_START) return at === start;
  if (anchor === AT_END) return at === end;
  if (anchor === AT_LINE_START) return at === start || byteAt(at - 1) === LF;
  if (anchor === AT_LINE_END) return at === end || byteAt(at) === LF;
  return (isWordAt(at - 1) !== isWordAt(at)) === (anchor === AT_WORD_EDGE);
}

/** As `runFrom`, but sixteen bytes at a time, and only as far as they are ASCII. */
function runThroughAscii(first: usize, set: usize, visits: usize): usize {
  const bitsByLowHalf = v128.load(set + SET_ASCII_BITS);
  const bitOfHighHalf = i8x16(1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0);
  const zeros = i8x16.splat(0);
  const ones = i8x16.splat(1);
  let at = first;
  let stops = zeros;
  for (; ; at += 16) {
    const bytes = v128.load(at);
    const inside = v128.and(
      i8x16.swizzle(bitsByLowHalf, v128.and(bytes, i8x16.splat(15))),
      i8x16.swizzle(bitOfHighHalf, i8x16.shr_u(bytes, 4)),
    );
    stops = v128.or(i8x16.eq(inside, zeros), i8x16.eq(v128.load(visits + at + 1), ones));
    if (at + 16 >= end || v128.any_true(stops)) break;
    v128.store(visits + at + 1, ones);
  }
  const taken = min<usize>(ctz(i8x16.bitmask(stops) | 0x10000), end - at);
  v128.store(visits + at + 1, v128.bitselect(ones, v128.load(visits + at + 1), inline.always(firstLanes(taken))));
  return at + taken;
}

/** Marks each place that the run reaches, and returns the last. `visits` plus a place is its mark. */
function runFrom(first: usize, set: usize, visits: usize): usize {
  store<u8>(visits + first, 1);
  let at = inline.always(runThroughAscii(first, set, visits));
  for (const last = end; at < last && inline.always(isIn(set, at)); ) {
    const lead = byteAt(at);
    const next = lead < 0x80 ? at + 1 : min(at + widthOf(lead), last);
    if (byteAt(visits + next) !== 0) break;
    store<u8>(visits + next, 1);
    at = next;
  }
  return at;
}

function pushWay(way: usize, step: usize, first: usize, last: usize): usize {
  store<u32>(way, step);
  store<u64>(way + 4, u64(first) | (u64(last) << 32));
  return way + WAY_BYTES;
}

function matchAt(program: usize, from: usize): u32 {
  const last = end;
  const places = last - start + 1;
  const visits = visitsOf(program) - start;
  const bottom = visitsOf(program) + PATTERN_WORK_BYTES;
  let top = pushWay(bottom, program + PATTERN_STEPS, from, from);
  while (top > bottom) {
    let step: usize = load<u32>(top - WAY_BYTES);
    const first: usize = load<u32>(top - 8);
    let at: usize = load<u32>(top - 4);
    if (step !== 0 && at > first) {
      let earlier = at - 1;
      while (earlier > first && (byteAt(earlier) & 0xc0) === 0x80) earlier--;
      store<u32>(top - 4, earlier);
    } else top -= WAY_BYTES;
    if (step === 0) store<u32>(first, at);
    while (step !== 0) {
      // Most steps take one ASCII character, which needs none of what follows.
      while (load<u32>(step) === TAKE && at < last && byteAt(at) < 0x80) {
        if (byteAt(load<u32>(step + 4) + byteAt(at)) !== INSIDE_SET) break;
        at++;
        step += PATTERN_STEP_BYTES;
      }
      if (top - bottom + WAY_BYTES > usize(PATTERN_WORK_BYTES)) return NO_ROOM;
      const kind = load<u32>(step);
      const operand: usize = load<u32>(step + 4);
      let next = step + PATTERN_STEP_BYTES;
      if (kind === TAKE) {
        if (at < end && inline.always(isIn(operand, at))) at = min(at + widthOf(byteAt(at)), end);
        else next = 0;
      } else if (kind === SAVE) {
        const group = groupsOf(program) + (operand << 2);
        top = pushWay(top, 0, group, load<u32>(group));
        store<u32>(group, at);
      } else if (kind === RUN || kind === FORK) {
        const own = visits + load<u32>(step + 12) * places;
        if (byteAt(own + at) !== 0) next = 0;
        else if (kind === RUN) {
          top = pushWay(top, next, at, inline.always(runFrom(at, operand, own)));
          next = 0;
        } else {
          store<u8>(own + at, 1);
          top = pushWay(top, load<u32>(step + 8), at, at);
          next = operand;
        }
      } else if (kind === JUMP) next = operand;
      else if (kind === ANCHOR) next = isAtAnchor(u32(operand), at) ? next : 0;
      else if (kind === MATCH) return FOUND;
      else unreachable();
      step = next;
    }
  }
  return NO_MATCH;
}

function clear(from: usize, bytes: usize): void {
  for (let done: usize = 0; done < bytes; done += 16) v128.store(from + done, i8x16.splat(0));
}

/** The next match that starts at `from` or later. */
function search(program: usize, from: usize): u32 {
  clear(groupsOf(program), load<u32>(program + PATTERN_GROUPS) << 3);
  // The first step only notes where the match starts.
  const kind = load<u32>(program + PATTERN_STEPS + PATTERN_STEP_BYTES);
  const operand = load<u32>(program + PATTERN_STEPS + PATTERN_STEP_BYTES + 4);
  const last = kind === ANCHOR && operand === AT_START ? start : end;
  for (let at = from; at <= last; at++) {
    if (kind === TAKE && byteAt(operand + byteAt(at)) === OUTSIDE_SET) continue;
    if (at < end && (byteAt(at) & 0xc0) === 0x80) continue;
    const outcome = matchAt(program, at);
    if (outcome !== NO_MATCH) return outcome;
  }
  return NO_MATCH;
}

export function findMatch(program: usize, textStart: usize, textEnd: usize): u32 {
  const visits = u64(load<u32>(program + PATTERN_FORKS)) * u64(textEnd - textStart + 1);
  if (visits + 16 > u64(PATTERN_WORK_BYTES)) return NO_ROOM;
  // A group that took no part starts at zero, so an empty text must lie elsewhere.
  start = textStart < textEnd ? textStart : program;
  end = textStart < textEnd ? textEnd : program;
  clear(visitsOf(program), usize(visits));
  return search(program, start);
}

export function extractMatch(program: usize, textStart: usize, textEnd: usize): u64 {
  const outcome = findMatch(program, textStart, textEnd);
  if (outcome === NO_ROOM) return LEFT;
  const group = groupsOf(program) + (load<u32>(program + PATTERN_RESULT) << 3);
  return outcome === NO_MATCH || load<u32>(group) === 0 ? NULL : between(load<u32>(group), load<u32>(group + 4));
}

/** A result that would pass `limit` is left to the host. */
export function replaceMatches(program: usize, textStart: usize, textEnd: usize, to: usize, limit: usize): u64 {
  let outcome = findMatch(program, textStart, textEnd);
  if (outcome === NO_MATCH) return between(textStart, textEnd);
  const groups = groupsOf(program);
  let copied = start;
  let next = to;
  while (outcome === FOUND) {
    const first: usize = load<u32>(groups);
    next = copyBytes(copied, first, next);
    copied = load<u32>(groups + 4);
    for (let part: usize = load<u32>(program + PATTERN_RESULT); load<u32>(part) !== END_OF_PARTS; ) {
      const isGroup = load<u32>(part) >= u32(GROUP_PART);
      const group = groups + ((load<u32>(part) - GROUP_PART) << 3);
      const partStart: usize = isGroup ? load<u32>(group) : part + 4;
      const partEnd: usize = isGroup ? load<u32>(group + 4) : partStart + load<u32>(part);
      if (next + (partEnd - partStart) + (end - copied) > limit) return LEFT;
      next = copyBytes(partStart, partEnd, next);
      part = isGroup ? part + 4 : partEnd;
    }
    for (let fork: usize = 0; fork < load<u32>(program + PATTERN_FORKS); fork++) {
      store<u8>(visitsOf(program) + fork * (end - start + 1) + copied - start, 0);
    }
    outcome = search(program, copied + usize(copied === first));
  }
  return outcome === NO_ROOM ? LEFT : between(to, copyBytes(copied, end, next));
}
