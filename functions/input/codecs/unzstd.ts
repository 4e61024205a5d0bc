import { Kernel } from '../../kernel/kernel.ts';
import { Region } from '../../kernel/region.ts';
import { DECODER_BYTES, LEAD_BYTES, MAX_BLOCK_BYTES } from '../../kernel/zstd-layout.ts';
import { MIB } from '../../limits.ts';
import type { ByteReader } from '../../storage/storage.ts';
import { type Codec, damagedStream, fromChunks } from './byte-readers.ts';
import { unpackFrame, ZstdFault, type ZstdTarget } from './zstd-frames.ts';

const MAX_WINDOW_BYTES = 128 * MIB;
const INPUT_BYTES = 2 * MAX_BLOCK_BYTES;

/** A stream outlives the calls that read it, so it cannot borrow the kernel of a task. */
const idleKernels: Kernel[] = [];

export const zstdCodec: Codec = {
  async open(source, file) {
    const chunks = unpack(source, file);
    return fromChunks(chunks, () => {
      void chunks.return(undefined);
      source.close();
    });
  },
};

/** Each chunk is valid only until the next is asked for. */
async function* unpack(source: ByteReader, file: string): AsyncGenerator<Uint8Array> {
  const kernel = idleKernels.pop() ?? new Kernel();
  kernel.reset(undefined);
  const decoder = kernel.allocate(DECODER_BYTES);
  const [input, output] = [new Input(kernel, source), new SlidingWindow(kernel)];
  try {
    while (await input.holds(1)) {
      const frame = unpackFrame(kernel, decoder, output);
      for (let step = frame.next(); !step.done; ) {
        step = frame.next(await input.take(step.value));
        if (output.at > output.given) yield kernel.bytes.subarray(output.given, output.at);
        output.given = output.at;
      }
    }
  } catch (error) {
    throw error instanceof ZstdFault ? damagedStream(file, 'zstd', error.message, error) : error;
  } finally {
    idleKernels.push(kernel);
  }
}

class Input {
  readonly #kernel: Kernel;
  readonly #source: ByteReader;
  readonly #start: number;
  #at: number;
  #end: number;

  constructor(kernel: Kernel, source: ByteReader) {
    this.#kernel = kernel;
    this.#source = source;
    this.#start = kernel.allocate(LEAD_BYTES + INPUT_BYTES) + LEAD_BYTES;
    this.#at = this.#start;
    this.#end = this.#start;
  }

  async holds(count: number): Promise<boolean> {
    if (this.#end - this.#at >= count) return true;
    const { bytes } = this.#kernel;
    this.#end = this.#start + bytes.copy(bytes, this.#start, this.#at, this.#end);
    this.#at = this.#start;
    this.#end += await this.#source.read(bytes.subarray(this.#end, this.#start + INPUT_BYTES));
    return this.#end - this.#at >= count;
  }

  /** Returns the address of the bytes. */
  async take(count: number): Promise<number> {
    if (!(await this.holds(count))) throw new ZstdFault('is cut short');
    this.#at += count;
    return this.#at - count;
  }
}

class SlidingWindow implements ZstdTarget {
  start = 0;
  at = 0;
  end = 0;
  /** How far the output has been handed on. */
  given = 0;
  readonly #kernel: Kernel;
  readonly #region: Region;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.#region = new Region(kernel);
  }

  makeRoom(windowBytes: number): void {
    if (windowBytes > MAX_WINDOW_BYTES)
      throw new ZstdFault(`needs a window above the limit of ${MAX_WINDOW_BYTES / MIB} MiB (--long=27)`);
    if (this.end - this.at >= MAX_BLOCK_BYTES) return;
    // The checksum needs the last bytes too, however small the window. Sliding seldom keeps the copying cheap.
    const needed = Math.min(this.at - this.start, windowBytes + MAX_BLOCK_BYTES);
    // A shared memory is copied by words only from one aligned address to another.
    const kept = needed + ((this.at - needed) % 8);
    const bytes = windowBytes + Math.min(windowBytes, MAX_WINDOW_BYTES / 4) + MIB;
    this.start = this.#region.reserve(bytes);
    this.#kernel.bytes.copyWithin(this.start, this.at - kept, this.at);
    [this.at, this.given, this.end] = [this.start + kept, this.start + kept, this.start + bytes];
  }
}
