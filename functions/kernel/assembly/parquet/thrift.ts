/* Walks Thrift's compact protocol. JavaScript, cold as it is at a start, takes twenty times as long. */
import {
  BINARY,
  CUT_SHORT,
  DOUBLE,
  FALSE,
  FIELD_END,
  FIELD_FLOATS,
  FIELD_NUMBER,
  FIELD_START,
  FIELD_TYPE,
  I8,
  I64,
  LIST,
  MAX_FIELD_ID,
  SET,
  STRUCT,
  UNSOUND,
} from '../../thrift-layout';
import { byteAt } from '../bytes';

const MAX_DEPTH: u32 = 16;
const CHUNKS_FIELD: i64 = 1;

let at: usize = 0;
let end: usize = 0;
/** Zero, or the first thing that was wrong. */
let fault: i32 = 0;

function fail(cause: i32): u32 {
  if (fault === 0) fault = cause;
  at = end;
  return 0;
}

/** After a fault it gives zeros, which end every loop. */
function nextByte(): u32 {
  return at < end ? byteAt(at++) : fail(CUT_SHORT);
}

function nextVarint(): u64 {
  let value: u64 = 0;
  for (let byte: u32 = 0x80, shift: u64 = 0; byte >= 0x80; shift += 7) {
    byte = shift < 64 ? nextByte() : fail(UNSOUND);
    value |= u64(byte & 0x7f) << shift;
  }
  return value;
}

function unfolded(zigzag: u64): i64 {
  return (zigzag >> 1) ^ -(zigzag & 1);
}

function nextFieldId(head: u32, lastId: i64): i64 {
  return head >> 4 === 0 ? unfolded(nextVarint()) : lastId + (head >> 4);
}

function pass(bytes: u64): u64 {
  if (bytes > u64(end - at)) fail(CUT_SHORT);
  else at += usize(bytes);
  return bytes;
}

function listLength(head: u32): u64 {
  return head >> 4 === 15 ? nextVarint() : u64(head >> 4);
}

/** Returns an integer's value, or the length of a binary or a list. */
function skip(type: i32, depth: u32): i64 {
  if (type === 0 || depth > MAX_DEPTH) return fail(UNSOUND);
  if (type <= FALSE) return 0;
  if (type === I8 || type === DOUBLE) return pass(type === I8 ? 1 : 8);
  if (type <= I64) return unfolded(nextVarint());
  if (type === BINARY) return pass(nextVarint());
  if (type === STRUCT) {
    for (let head = nextByte(); head !== 0; head = nextByte()) {
      if (head >> 4 === 0) nextVarint();
      skip(head & 15, depth + 1);
    }
    return 0;
  }
  if (type !== LIST && type !== SET) return fail(UNSOUND);
  const head = nextByte();
  const length = listLength(head);
  // In a list, a boolean takes a byte.
  for (let left = length; left > 0 && fault === 0; left--) skip(max<i32>(head & 15, I8), depth + 1);
  return length;
}

function storeField(table: usize, id: i64, type: i32, start: usize, fieldEnd: usize, number: i64): void {
  const field = table + usize(id) * 8 * FIELD_FLOATS;
  store<f64>(field, type, 8 * FIELD_TYPE);
  store<f64>(field, start, 8 * FIELD_START);
  store<f64>(field, fieldEnd, 8 * FIELD_END);
  store<f64>(field, f64(number), 8 * FIELD_NUMBER);
}

/** Fills the table for the struct at `start`. Returns how many of its floats are in use, or else the fault. */
export function listFields(start: usize, bytesEnd: usize, table: usize): i32 {
  at = start;
  end = bytesEnd;
  fault = 0;
  memory.fill(table, 0, 8 * FIELD_FLOATS * (MAX_FIELD_ID + 1));
  let firstId: i64 = 0;
  let highestId: i64 = 0;
  for (let head = nextByte(), id: i64 = 0; head !== 0; head = nextByte()) {
    id = nextFieldId(head, id);
    if (firstId === 0) firstId = id;
    const valueStart = at;
    const number = skip(head & 15, 0);
    if (id < 1 || id > MAX_FIELD_ID) continue;
    storeField(table, id, head & 15, valueStart - start, at - start, number);
    highestId = max(highestId, id);
  }
  storeField(table, 0, STRUCT, 0, at - start, firstId);
  return fault !== 0 ? fault : FIELD_FLOATS * i32(highestId + 1);
}

/**
 * The `count` row groups start at `first`. For each it lists its offset, how many chunks it has, and their offsets.
 * Returns the end of that list, or 0 if the bytes are unsound.
 */
export function indexRowGroups(footer: usize, footerEnd: usize, first: usize, count: u32, to: usize): usize {
  at = footer + first;
  end = footerEnd;
  fault = 0;
  let out = to;
  for (let group: u32 = 0; group < count; group++) {
    store<u32>(out, at - footer);
    const chunkCount = out + 4;
    out = chunkCount;
    for (let head = nextByte(), id: i64 = 0; head !== 0; head = nextByte()) {
      id = nextFieldId(head, id);
      if (id !== CHUNKS_FIELD || (head & 15) !== LIST || (byteAt(at) & 15) !== STRUCT || out > chunkCount) {
        skip(head & 15, 0);
        continue;
      }
      for (let left = listLength(nextByte()); left > 0 && fault === 0; left--) {
        out += 4;
        store<u32>(out, at - footer);
        skip(STRUCT, 0);
      }
    }
    store<u32>(chunkCount, (out - chunkCount) >> 2);
    out += 4;
    if (fault !== 0) return 0;
  }
  return out;
}
