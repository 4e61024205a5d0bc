import { fillBytes } from '../bulk-bytes.ts';

interface KernelMemory {
  readonly bytes: Buffer;
  readonly words: Uint32Array;
  allocate(bytes: number): number;
}

/**
 * A stretch of the kernel's memory of a fixed size: a descriptor, a list of 32-bit numbers, or bytes to load or store.
 * Its views are valid only until the kernel next allocates.
 */
export class Area {
  readonly address: number;
  readonly size: number;
  readonly #kernel: KernelMemory;

  /** It may hold anything until it is cleared. */
  constructor(kernel: KernelMemory, size: number) {
    this.#kernel = kernel;
    this.size = size;
    this.address = kernel.allocate(size);
  }

  get content(): Buffer {
    return this.#kernel.bytes.subarray(this.address, this.address + this.size);
  }

  get numbers(): Uint32Array {
    return this.#kernel.words.subarray(this.address / 4, (this.address + this.size) / 4);
  }

  /** The 32-bit field that lies `offset` bytes in, as the layouts count. */
  get(offset: number): number {
    return this.#kernel.words[(this.address + offset) / 4];
  }

  set(offset: number, value: number): void {
    this.#kernel.words[(this.address + offset) / 4] = value;
  }

  clear(): this {
    fillBytes(this.content, 0);
    return this;
  }
}
