import type { Kernel } from './kernel.ts';
import { Region } from './region.ts';

/** Gathers what the kernel's functions write, each after the last. It moves when it must grow. */
export class KernelBuffer {
  length = 0;
  readonly #region: Region;

  constructor(kernel: Kernel) {
    this.#region = new Region(kernel);
  }

  get address(): number {
    return this.#region.address;
  }

  /** Valid until the kernel next allocates. */
  get content(): Buffer {
    return this.#region.head(this.length);
  }

  /** `write` gets the address of room for `mostBytes`, and returns where its writing ends. */
  append(mostBytes: number, write: (to: number) => number): void {
    const start = this.#region.reserve(this.length + mostBytes, this.length);
    this.length = (write(start + this.length) >>> 0) - start;
  }
}
