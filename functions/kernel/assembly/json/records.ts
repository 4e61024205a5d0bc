/*
 * Reads JSON records in one pass that checks every byte and notes where the wanted values lie. A `node` says which paths
 * are wanted below a value, and is 0 where none is. Functions return where their value ends, or 0 after a fault.
 */
import { BATCH_ROWS, SELECTION } from '../../memory-map';
import {
  EDGE_COST,
  EDGE_TARGET,
  FAULT_TOO_DEEP,
  IN_ARRAY,
  MAX_JSON_DEPTH,
  NODE_LENGTHS,
  ONE_A_LINE,
} from '../../parser-memory-map';
import { byteAt, COLON, COMMA, CR, LF, QUOTE, SPACE } from '../bytes';
import { setParsed } from '../cells';
import { storeBounds } from '../selection';
import { nextStop } from '../stops';
import { capture, captureInto, escapedMemberEdge, itemEdge, memberEdge } from './paths';
import { endOfLiteral, endOfNumber, endOfString, fail, stringStops, TAB } from './tokens';

const NINE: u32 = 0x39;
export const OPEN_ARRAY: u32 = 0x5b;
const CLOSE_ARRAY: u32 = 0x5d;
export const OPEN_OBJECT: u32 = 0x7b;
const CLOSE_OBJECT: u32 = 0x7d;
/** A row has room for every wanted path, however short its record, so a batch also ends once its rows take this much. */
const MOST_TABLE_BYTES: usize = 32 * 1024 * 1024;

/** Whether a record that the last call read has a line end inside it. */
export let spannedLines: bool = false;
/** The first row of the last call with a member of its own that no path leads through, or -1. */
export let rowWithOtherMember: i32 = -1;
let sawOtherMember: bool = false;
let maySpanLines: bool = false;
let lineEnds: u32 = 0;

function skipSpace(from: usize): usize {
  let at = from;
  for (let byte = byteAt(at); byte <= SPACE; byte = byteAt(++at)) {
    if (byte === LF && maySpanLines) lineEnds++;
    else if (byte !== SPACE && byte !== TAB && byte !== CR) break;
  }
  return at;
}

/** `first` is the byte at `start`, and `edge` leads to the value. */
function readValue(start: usize, first: u32, stops: usize, edge: usize, costBefore: u32, depth: u32): usize {
  let node: usize = 0;
  let cost = costBefore;
  if (edge !== 0) {
    node = load<u32>(edge + EDGE_TARGET);
    cost |= load<u32>(edge + EDGE_COST);
  }
  let end: usize = 0;
  if (first === QUOTE) {
    const stop = inline.always(nextStop(stops, start + 1));
    end = byteAt(stop) === QUOTE ? stop + 1 : endOfString(stop);
  } else if (first <= NINE) end = inline.always(endOfNumber(start, first));
  else if (first === OPEN_OBJECT) end = readObject(start, node, cost, depth + 1);
  else if (first === OPEN_ARRAY) end = readArray(start, node, cost, depth + 1);
  else end = inline.always(endOfLiteral(start));
  if (node !== 0 && end !== 0) capture(node, cost, start, end);
  return end;
}

function readObject(start: usize, node: usize, cost: u32, depth: u32): usize {
  if (depth > u32(MAX_JSON_DEPTH)) return fail(start, FAULT_TOO_DEEP);
  const stops = stringStops;
  const lengths = node !== 0 ? load<u32>(node + NODE_LENGTHS) : 0;
  let at = start + 1;
  let byte = byteAt(at);
  if (byte !== QUOTE) {
    at = skipSpace(at);
    byte = byteAt(at);
    if (byte === CLOSE_OBJECT) return at + 1;
  }
  while (byte === QUOTE) {
    const name = at + 1;
    at = inline.always(nextStop(stops, name));
    // One load brings the name's closing quote, the colon, and the value's first byte, with or without a space before it.
    let ahead = load<u32>(at);
    let edge: usize = 0;
    if ((ahead & 0xff) !== QUOTE) {
      at = endOfString(at);
      if (at-- === 0) return 0;
      if (node !== 0) edge = escapedMemberEdge(node, name, at);
      ahead = load<u32>(at);
    } else if (((lengths >> u32(at - name)) & 1) !== 0) edge = memberEdge(node, name, at - name);
    if (depth === 1 && edge === 0) sawOtherMember = true;
    if (((ahead >> 8) & 0xff) !== COLON) {
      at = skipSpace(at + 1) - 1;
      ahead = load<u32>(at);
      if (((ahead >> 8) & 0xff) !== COLON) return fail(at + 1);
    }
    at += 2;
    byte = (ahead >> 16) & 0xff;
    if (byte <= SPACE) {
      if (byte === SPACE && ahead >> 24 > SPACE) at++;
      else at = skipSpace(at);
      byte = byteAt(at);
    }
    at = inline.always(readValue(at, byte, stops, edge, cost, depth));
    if (at === 0) return 0;

    ahead = load<u32>(at);
    if ((ahead & 0xff) <= SPACE) {
      at = skipSpace(at);
      ahead = load<u32>(at);
    }
    if ((ahead & 0xff) !== COMMA) return (ahead & 0xff) === CLOSE_OBJECT ? at + 1 : fail(at);
    at++;
    byte = (ahead >> 8) & 0xff;
    if (byte !== QUOTE) {
      if (byte === SPACE && ((ahead >> 16) & 0xff) === QUOTE) at++;
      else at = skipSpace(at);
      byte = byteAt(at);
    }
  }
  return fail(at);
}

function readArray(start: usize, node: usize, cost: u32, depth: u32): usize {
  if (depth > u32(MAX_JSON_DEPTH)) return fail(start, FAULT_TOO_DEEP);
  const stops = stringStops;
  let at = start;
  let byte: u32 = 0;
  let index: u32 = 0;
  do {
    byte = byteAt(++at);
    if (byte <= SPACE) {
      at = skipSpace(at);
      byte = byteAt(at);
    }
    if (byte === CLOSE_ARRAY && index === 0) break;
    at = inline.always(readValue(at, byte, stops, node !== 0 ? itemEdge(node, index) : 0, cost, depth));
    if (at === 0) return 0;
    index++;
    byte = byteAt(at);
    if (byte <= SPACE) {
      at = skipSpace(at);
      byte = byteAt(at);
    }
  } while (byte === COMMA);
  return byte === CLOSE_ARRAY ? at + 1 : fail(at);
}

/** Checks one value of any kind. Returns false at a fault. */
export function passJsonValue(start: usize, spansLines: bool): bool {
  maySpanLines = spansLines;
  lineEnds = 0;
  const end = readValue(start, byteAt(start), stringStops, 0, 0, 0);
  setParsed(end, lineEnds);
  return end !== 0;
}

/**
 * Reads and selects the objects from `start` on, as long as nothing is out of the ordinary, and returns how many. The
 * last starts before `limit`, or has its line's start there. Lines are read through their ends.
 */
export function readJsonRecords(
  start: usize,
  limit: usize,
  between: u32,
  root: usize,
  table: usize,
  rowBytes: usize,
): u32 {
  maySpanLines = between !== ONE_A_LINE;
  lineEnds = 0;
  spannedLines = sawOtherMember = false;
  rowWithOtherMember = -1;
  setParsed(start, 0);
  // Forgets the last call's fault.
  fail(start);
  const mostRows = min<u32>(BATCH_ROWS, u32(MOST_TABLE_BYTES / rowBytes) + 1);
  let rows: u32 = 0;
  let at = start;
  while (at < limit && rows < mostRows) {
    if (byteAt(at) !== OPEN_OBJECT) at = skipSpace(at);
    if (maySpanLines && at >= limit) break;
    const isRecord = byteAt(at) === OPEN_OBJECT;
    if (isRecord) {
      const row = table + rows * rowBytes;
      captureInto(row, rowBytes);
      const lineEndsBefore = lineEnds;
      const end = readObject(at, root, 0, 1);
      if (end === 0) break;
      if (lineEnds !== lineEndsBefore) spannedLines = true;
      storeBounds(row, 0, at, end);
      store<u32>(SELECTION + (rows << 2), rows);
      at = end;
    }
    if (!maySpanLines) {
      if (byteAt(at) !== LF) at = skipSpace(at);
      if (byteAt(at++) !== LF) break;
      lineEnds++;
    } else if (!isRecord) break;
    if (sawOtherMember && rowWithOtherMember < 0) rowWithOtherMember = rows;
    rows += u32(isRecord);
    setParsed(at, lineEnds);
    if (between === IN_ARRAY) {
      at = skipSpace(at);
      if (byteAt(at++) !== COMMA) break;
    }
  }
  return rows;
}
