import { copyBytes } from '../bulk-bytes.ts';
import { MIB } from '../limits.ts';

const MAX_SPARE_BYTES = 512 * MIB;

interface KernelMemory {
  readonly bytes: Buffer;
  allocate(bytes: number): number;
}

/** A stretch of the kernel's memory that moves when it must grow. */
export class Region {
  address = 0;
  #capacity = -1;
  readonly #kernel: KernelMemory;

  constructor(kernel: KernelMemory) {
    this.#kernel = kernel;
  }

  /** Makes room for `bytes`, keeping the first `keptBytes`, and returns the address. */
  reserve(bytes: number, keptBytes = 0): number {
    if (bytes > this.#capacity) {
      // The old stretch is not reused, so growing by much keeps the waste small. Room left untouched is free.
      this.#capacity = Math.min(Math.max(Math.ceil(1.25 * bytes), 4 * this.#capacity), bytes + MAX_SPARE_BYTES);
      const moved = this.#kernel.allocate(this.#capacity);
      this.#kernel.bytes.copyWithin(moved, this.address, this.address + keptBytes);
      this.address = moved;
    }
    return this.address;
  }

  /** A view of the first bytes, which is valid until the kernel next allocates. */
  head(bytes: number): Buffer {
    return this.#kernel.bytes.subarray(this.address, this.address + bytes);
  }

  /** Replaces the content with bytes from outside the kernel, and returns the address. */
  store(content: Uint8Array): number {
    const address = this.reserve(content.length);
    copyBytes(content, this.#kernel.bytes, address);
    return address;
  }
}
