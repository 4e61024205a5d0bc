/* Lends the kernel's memory to pages, and unpacks them into it. */
import { copyBytes } from '../../../bulk-bytes.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { DECODER_BYTES, LEAD_BYTES } from '../../../kernel/zstd-layout.ts';
import { MAX_PAGE_BYTES, MIB } from '../../../limits.ts';
import { damaged, type PageCodecName, ParquetFault } from '../../../parquet/spec.ts';

/* The kernel's memory that pages and cells take. The kernel frees nothing, so what is given back is kept for reuse. */

const LEAST_POWER = 8;
/** A block may be this many doublings larger than needed, since one that was used before costs no further memory. */
const SPARE_POWERS = 2;

export class PageMemory {
  readonly kernel: Kernel;
  /** The addresses of the free blocks, by the power of two that is their size. */
  readonly #free: number[][] = [];
  #chargedBytes = 0;

  constructor(kernel: Kernel) {
    this.kernel = kernel;
  }

  charge(bytes: number): void {
    if (this.#chargedBytes + bytes > MAX_PAGE_BYTES) {
      const limit = `the limit of ${MAX_PAGE_BYTES / MIB} MiB for the pages of a row group that are in use at once`;
      const advice = 'Write the file with smaller pages or row groups, or "select" fewer columns.';
      throw new ParquetFault(`passes ${limit}. ${advice}`, 'LimitPassed');
    }
    this.#chargedBytes += bytes;
  }

  take(bytes: number): Block {
    const least = Math.max(LEAST_POWER, 32 - Math.clz32(Math.max(1, bytes) - 1));
    for (let power = least; power <= least + SPARE_POWERS; power++) {
      const address = this.#free[power]?.pop();
      if (address !== undefined) return { address, power };
    }
    return { address: this.kernel.allocate(2 ** least), power: least };
  }

  giveBack({ address, power }: Block): void {
    this.#free[power] ??= [];
    this.#free[power].push(address);
  }
}

interface Block {
  address: number;
  power: number;
}

/** Memory that is given back together. */
export class Lease {
  readonly kernel: Kernel;
  readonly #memory: PageMemory;
  readonly #blocks: Block[] = [];
  #chargedBytes = 0;

  constructor(memory: PageMemory) {
    this.#memory = memory;
    this.kernel = memory.kernel;
  }

  /** Counts bytes against the limit that are held elsewhere, or will be taken as `prepaid`. */
  charge(bytes: number): void {
    this.#memory.charge(bytes);
    this.#chargedBytes += bytes;
  }

  /** Returns the address. The kernel's padding follows the bytes. */
  take(bytes: number, prepaid?: 'prepaid'): number {
    if (!prepaid) this.charge(bytes);
    const block = this.#memory.take(bytes);
    this.#blocks.push(block);
    return block.address;
  }

  /** The lease can be used again. */
  release(): void {
    for (const block of this.#blocks.splice(0)) this.#memory.giveBack(block);
    this.#memory.charge(-this.#chargedBytes);
    this.#chargedBytes = 0;
  }
}

/** Fills exactly `bytes` at `to`, or throws. It may take memory from `scratch`. */
export interface Unpack {
  (stored: Buffer, to: number, bytes: number, scratch: Lease): void;
  /** Present if it can stop early: it fills as much of `bytes` with the page's start as it can, and returns how much. */
  start?(stored: Buffer, to: number, bytes: number, scratch: Lease): number;
}

const HADOOP_HEAD_BYTES = 8;
const LEAST_ZLIB_CHUNK = 64;

/** Loading it takes some milliseconds, which most files need not cost. */
export function zlib(): typeof import('node:zlib') {
  return process.getBuiltinModule('node:zlib');
}

export async function loadUnpack(codec: PageCodecName): Promise<Unpack> {
  switch (codec) {
    case 'SNAPPY':
      return inKernel(
        ({ kernel }, ...places) => kernel.call.unpackSnappy(...places),
        ({ kernel }) => kernel.call.snappyReached.value >>> 0,
      );
    case 'LZ4_RAW':
      return inKernel(({ kernel }, ...places) => kernel.call.unpackLz4(...places));
    case 'LZ4':
      // Writers disagree on what this codec is: Hadoop's frames, or one bare block.
      return inKernel(
        (lease, ...places) => unpackHadoopLz4(lease, ...places) || lease.kernel.call.unpackLz4(...places),
      );
    case 'GZIP':
      return inLibrary((stored, bytes) => zlib().gunzipSync(stored, inOneChunk(bytes)));
    case 'BROTLI':
      return inLibrary((stored, bytes) => zlib().brotliDecompressSync(stored, inOneChunk(bytes)));
    case 'ZSTD': {
      const { unpackFrames, ZstdFault } = await import('../../codecs/zstd-frames.ts');
      const target = { start: 0, at: 0, end: 0 };
      const unpack = (lease: Lease, ...[start, end, to, toEnd]: Places): boolean => {
        Object.assign(target, { start: to, at: to, end: toEnd });
        try {
          unpackFrames(lease.kernel, lease.take(DECODER_BYTES, 'prepaid'), start, end, target);
          return true;
        } catch (error) {
          if (error instanceof ZstdFault) return false;
          throw error;
        }
      };
      return inKernel(unpack, () => target.at);
    }
    default:
      return copyStored;
  }
}

export const copyStored: Unpack = (stored, to, bytes, { kernel }) => {
  if (stored.length !== bytes) throw damaged('a page does not have the size that it states');
  copyBytes(stored, kernel.bytes, to);
};

type Places = [start: number, end: number, to: number, toEnd: number];

/** `reached` says how far the last `unpack` filled its target. */
function inKernel(
  unpack: (scratch: Lease, ...places: Places) => number | boolean,
  reached?: (scratch: Lease) => number,
): Unpack {
  const attempt = (stored: Buffer, to: number, bytes: number, scratch: Lease): number | boolean => {
    const start = scratch.take(LEAD_BYTES + stored.length, 'prepaid') + LEAD_BYTES;
    copyBytes(stored, scratch.kernel.bytes, start);
    return unpack(scratch, start, start + stored.length, to, to + bytes);
  };
  const whole: Unpack = (...request) => {
    if (!attempt(...request)) throw damaged('a page cannot be unpacked');
  };
  whole.start =
    reached &&
    ((stored, to, bytes, scratch) => {
      attempt(stored, to, bytes, scratch);
      return reached(scratch) - to;
    });
  return whole;
}

function inLibrary(unpack: (stored: Buffer, bytes: number) => Uint8Array): Unpack {
  return (stored, to, bytes, scratch) => {
    scratch.charge(bytes);
    let unpacked: Uint8Array | undefined;
    try {
      unpacked = unpack(stored, bytes);
    } catch {
      throw damaged('a page cannot be unpacked');
    }
    copyStored(unpacked as Buffer, to, bytes, scratch);
  };
}

function inOneChunk(bytes: number): { chunkSize: number; maxOutputLength: number } {
  return { chunkSize: bytes + LEAST_ZLIB_CHUNK, maxOutputLength: bytes };
}

/** A frame states its unpacked size, and then holds blocks, each after its stored size. Writers make one block a frame. */
function unpackHadoopLz4({ kernel }: Lease, ...[start, end, to, toEnd]: Places): boolean {
  let at = start;
  let out = to;
  while (end - at >= HADOOP_HEAD_BYTES) {
    const frameEnd = out + kernel.bytes.readUInt32BE(at);
    const blockEnd = at + HADOOP_HEAD_BYTES + kernel.bytes.readUInt32BE(at + 4);
    if (blockEnd > end || frameEnd > toEnd) return false;
    if (!kernel.call.unpackLz4(at + HADOOP_HEAD_BYTES, blockEnd, out, frameEnd)) return false;
    [at, out] = [blockEnd, frameEnd];
  }
  return at === end && out === toEnd;
}
