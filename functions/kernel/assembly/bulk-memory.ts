/* The memory is shared, and JavaScript fills or copies such a one up to thirty times as slowly as these do. */

export function fillMemory(byte: u32, start: usize, end: usize): void {
  if (end > start) memory.fill(start, u8(byte), end - start);
}

export function copyMemory(to: usize, start: usize, end: usize): void {
  if (end > start) memory.copy(to, start, end - start);
}
