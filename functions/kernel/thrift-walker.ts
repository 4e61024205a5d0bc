/* Has the kernel walk Thrift. It takes an instance of its own, as a page's header is read while a batch is under way. */
import { Kernel } from './kernel.ts';
import { FIELD_FLOATS, MAX_FIELD_ID } from './thrift-layout.ts';

let walker: { kernel: Kernel; table: number } | undefined;

function startWalker(): { kernel: Kernel; table: number } {
  const kernel = new Kernel();
  return { kernel, table: kernel.allocate(8 * FIELD_FLOATS * (MAX_FIELD_ID + 1)) };
}

/** The table of the struct that the bytes start with, or else the fault, both as in `thrift-layout.ts`. */
export function listFields(bytes: Uint8Array): Float64Array | number {
  walker ??= startWalker();
  const { kernel, table } = walker;
  const start = kernel.scratch.store(bytes);
  const floats = kernel.call.listFields(start, start + bytes.length, table);
  return floats < 0 ? floats : new Float64Array(kernel.bytes.buffer, table, floats).slice();
}

/** For each of the `count` row groups from `first` on: its offset, how many chunks it has, and their offsets. */
export function indexRowGroups(footer: Uint8Array, first: number, count: number): Uint32Array | undefined {
  walker ??= startWalker();
  const { kernel } = walker;
  const listBytes = 4 * (footer.length + 2 * count);
  const list = kernel.scratch.reserve(footer.length + 4 + listBytes) + 4 * Math.ceil(footer.length / 4);
  const start = kernel.scratch.store(footer);
  const end = kernel.call.indexRowGroups(start, start + footer.length, first, count, list) >>> 0;
  return end === 0 ? undefined : kernel.words.slice(list / 4, end / 4);
}
