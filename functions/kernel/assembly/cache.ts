/* Large tables are bound by the latency of memory. So what a step of rows will read is first brought into the cache. */

/** Of the selection, at four bytes a row: few enough that their pages stay in the processor's TLB. */
export const STEP_BYTES: usize = 4 * 128;

/** Exported only so that the loads which warm the cache are not optimised away. */
export let touchedSum: u32 = 0;

/** Loads from each address in a list, which it pads. The loop is so short that many of its loads are under way at once. */
export function touchAll(start: usize, end: usize): void {
  v128.store(end, i32x4.splat(0));
  let sum: u32 = 0;
  for (let at = start; at < end; at += 16) {
    const addresses = v128.load(at);
    sum += load<u8>(i32x4.extract_lane(addresses, 0)) + load<u8>(i32x4.extract_lane(addresses, 1));
    sum += load<u8>(i32x4.extract_lane(addresses, 2)) + load<u8>(i32x4.extract_lane(addresses, 3));
  }
  touchedSum = sum;
}
