/*
 * Copying and filling for long stretches of the kernel's memory. That is a SharedArrayBuffer, in which V8 fills
 * with a number, and copies what is not aligned, byte by byte: ten times as slowly. Node fills with a buffer by `memcpy`.
 */

/** For fewer, Node's checks of the arguments cost more than they save. */
const LONG_BYTES = 1024;

/** The two must not overlap, and `target` must have room. */
export function copyBytes(source: Uint8Array, target: Uint8Array, at = 0): void {
  if (source.length < LONG_BYTES) target.set(source, at);
  else Buffer.prototype.fill.call(target, source, at, at + source.length);
}

export function copyOf(source: Uint8Array): Buffer {
  const copy = Buffer.allocUnsafe(source.length);
  copyBytes(source, copy);
  return copy;
}

export function fillBytes(target: Buffer, byte: number, start = 0, end = target.length): void {
  target.fill(end - start < LONG_BYTES ? byte : Buffer.allocUnsafe(1).fill(byte), start, end);
}
