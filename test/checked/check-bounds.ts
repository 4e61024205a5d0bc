/*
 * WebAssembly traps only past the end of its whole memory, so a kernel that overruns one area spoils the next in silence.
 * Here each kernel has a shadow map of what it may touch: the fixed areas, and what was allocated or reserved, with
 * its padding. A gap that nothing may touch follows each area.
 */
import { inject, vi } from 'vitest';
import { Kernel } from '../../functions/kernel/kernel.ts';
import { FIRST_FREE_ADDRESS, PADDING } from '../../functions/kernel/memory-map.ts';
import { Region } from '../../functions/kernel/region.ts';

vi.mock('../../functions/kernel/kernel-bytes.ts', () => ({
  kernelBytes: () => Buffer.from(inject('checkedKernel'), 'base64'),
}));

/** One byte of the shadow map stands for 2 ** SHIFT bytes. */
const SHIFT = 4;
const GAP_BYTES = 256;
const DIRT = 0x5b;
const MOST_DIRTY_BYTES = 16_384;

/** By the instance's exports. */
const shadows = new WeakMap();

const { Instance } = WebAssembly;
WebAssembly.Instance = function checkedInstance(module, imports) {
  if (!imports?.host) return new Instance(module, imports);
  const shadow = { map: new Uint8Array(2 ** (32 - SHIFT)), end: 0 };
  allow(shadow, 0, FIRST_FREE_ADDRESS);
  const { map } = shadow;
  const check = (verb) => (_id, bytes, offset, pointer) => {
    const start = (pointer >>> 0) + offset;
    if (map[start >>> SHIFT] & map[(start + bytes - 1) >>> SHIFT]) return pointer;
    throw new RangeError(`The kernel ${verb} ${bytes} bytes at ${start}, outside every area.`);
  };
  const hooks = { load_ptr: check('loads'), store_ptr: check('stores') };
  // The pass also reports each value, which is handed back as it is.
  const env = new Proxy(hooks, { get: (_, name) => hooks[name] ?? ((_id, value) => value) });
  const instance = new Instance(module, { ...imports, env });
  shadows.set(instance.exports, shadow);
  return instance;
};

function allow(shadow, start, bytes) {
  const end = Math.ceil((start + bytes) / 2 ** SHIFT);
  shadow.map.fill(1, start >>> SHIFT, end);
  shadow.end = Math.max(shadow.end, end);
}

const { allocate, reset } = Kernel.prototype;
const { reserve } = Region.prototype;
/** The kernel that each region lies in, and the region that is growing now. */
const owners = new WeakMap();
let growing = null;

Kernel.prototype.allocate = function allocateWithGap(bytes) {
  const address = allocate.call(this, bytes + GAP_BYTES);
  // An area may hold anything, so code that counts on zeros must fail here too.
  this.bytes.fill(DIRT, address, address + Math.min(bytes, MOST_DIRTY_BYTES));
  if (growing) owners.set(growing, this);
  else allow(shadows.get(this.call), address, bytes + PADDING);
  return address;
};

// Through the checks, a byte at a time, these would take most of a test's time.
Kernel.prototype.fill = function fillUnchecked(...range) {
  this.bytes.fill(...range);
};
Kernel.prototype.copyWithin = function copyUnchecked(...range) {
  this.bytes.copyWithin(...range);
};

/** A region allocates more than it is asked for, but only what was asked for may be touched. */
Region.prototype.reserve = function reserveExactly(bytes, keptBytes) {
  growing = this;
  try {
    const address = reserve.call(this, bytes, keptBytes);
    allow(shadows.get(owners.get(this).call), address, bytes + PADDING);
    return address;
  } finally {
    growing = null;
  }
};

Kernel.prototype.reset = function resetAndForbid(keptId) {
  reset.call(this, keptId);
  const shadow = shadows.get(this.call);
  shadow.map.fill(0, allocate.call(this, 0) >>> SHIFT, shadow.end);
};
