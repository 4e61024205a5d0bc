/* Finds the parts of some groups, given their descriptor. `totals-layout.ts` says how they lie. */
import { CANDIDATES, SELECTION } from '../../memory-map';
import {
  FORM_KEY,
  GROUPS_HEAP,
  GROUPS_HEAP_USED,
  GROUPS_LAYOUT,
  GROUPS_LONGEST_IN_HEAP,
  GROUPS_ROW_BYTES,
  GROUPS_ROWS,
  LAYOUT_BYTES,
  LAYOUT_OFFSET,
  PICKED_FORM,
  PICKED_LENGTH,
  PICKED_ROOM,
} from '../../totals-layout';
import { copyBytes } from '../bytes';
import { STEP_BYTES, touchAll } from '../cache';
import { selectionEnd } from '../selection';

/** Brings the selected rows' accumulators into the cache, as a loop that branches on each would wait for each. */
export function warmAccumulators(count: u32, ids: usize, groups: usize): void {
  const rows: usize = load<u32>(groups, GROUPS_ROWS);
  const rowBytes = load<u32>(groups, GROUPS_ROW_BYTES);
  for (let from: usize = SELECTION, last = selectionEnd(count); from < last; from += STEP_BYTES) {
    let end: usize = CANDIDATES;
    for (let place = from; place < min(last, from + STEP_BYTES); place += 4, end += 8) {
      const row = rows + idOf(ids, load<u32>(place)) * rowBytes;
      store<u32>(end, row);
      store<u32>(end + 4, row + rowBytes - 1);
    }
    touchAll(CANDIDATES, end);
  }
}

/** `ids` has four bytes for each row. */
export function idOf(ids: usize, row: u32): u32 {
  return load<u32>(ids + (row << 2));
}

export function layoutOf(groups: usize, accumulator: u32): usize {
  return load<u32>(groups, GROUPS_LAYOUT) + accumulator * LAYOUT_BYTES;
}

export function accumulatorOf(groups: usize, group: u32, layout: usize): usize {
  return (
    load<u32>(groups, GROUPS_ROWS) + group * load<u32>(groups, GROUPS_ROW_BYTES) + load<u32>(layout, LAYOUT_OFFSET)
  );
}

/** Returns the copy's offset in the heap, where it takes up `room` bytes. */
export function copyToHeap(groups: usize, start: usize, length: u32, room: u32): u32 {
  const offset = load<u32>(groups, GROUPS_HEAP_USED);
  inline.always(copyBytes(start, start + length, load<u32>(groups, GROUPS_HEAP) + offset));
  store<u32>(groups, offset + room, GROUPS_HEAP_USED);
  store<u32>(groups, max(room, load<u32>(groups, GROUPS_LONGEST_IN_HEAP)), GROUPS_LONGEST_IN_HEAP);
  return offset;
}

export function pickedKeyOf(groups: usize, picked: usize): usize {
  return load<u32>(groups, GROUPS_HEAP) + load<u32>(picked);
}

/** It takes at most twice the key's length from the heap, and sixteen bytes. */
export function pickKey(groups: usize, picked: usize, start: usize, length: u32): void {
  const room = load<u32>(picked, PICKED_ROOM);
  if (length <= room) copyBytes(start, start + length, pickedKeyOf(groups, picked));
  else {
    // Room comes in sixteens, as `copyBytes` writes, and doubles, so that ever longer keys waste little.
    const more = (max(length, 2 * room) + 15) & ~15;
    store<u32>(picked, copyToHeap(groups, start, length, more));
    store<u32>(picked, more, PICKED_ROOM);
  }
  store<u32>(picked, length, PICKED_LENGTH);
  store<u8>(picked, FORM_KEY, PICKED_FORM);
}
