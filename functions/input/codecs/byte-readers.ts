import { copyBytes } from '../../bulk-bytes.ts';
import { RowsiftError } from '../../errors.ts';
import type { ByteReader } from '../../storage/storage.ts';

export type Compression = 'gzip' | 'zstd';

export interface Codec {
  /** Unpacks every member or frame. A read fails where the stream is cut short or damaged. Closing closes `source`. */
  open(source: ByteReader, file: string): Promise<ByteReader>;
  /** A quicker way for a small file. Undefined if it unpacks to more than `mostBytes`, or anything is amiss. */
  unpackWhole?(packed: Buffer, mostBytes: number): Buffer | undefined;
}

export function damagedStream(file: string, compression: Compression, problem: string, cause?: unknown): RowsiftError {
  const message = `${file} is a ${compression} file that ${problem}. Copy or compress it again.`;
  return new RowsiftError('BadInput', message, { cause });
}

/** Reads `first`, then what `rest` has left. */
export function prepend(first: Uint8Array, rest: ByteReader): ByteReader {
  let left = first;
  return {
    async read(target: Uint8Array): Promise<number> {
      const count = Math.min(left.length, target.length);
      copyBytes(left.subarray(0, count), target);
      left = left.subarray(count);
      return count === target.length ? count : count + (await rest.read(target.subarray(count)));
    },
    close: () => rest.close(),
  };
}

/** Reads `first` to its end, and only then `second`. */
export function chain(first: ByteReader, second: ByteReader): ByteReader {
  let firstEnded = false;
  return {
    async read(target: Uint8Array): Promise<number> {
      const count = firstEnded ? 0 : await first.read(target);
      if (count === target.length) return count;
      firstEnded = true;
      return count + (await second.read(target.subarray(count)));
    },
    close(): void {
      first.close();
      second.close();
    },
  };
}

export function counted(source: ByteReader, onBytes: (bytes: number) => void): ByteReader {
  return {
    async read(target: Uint8Array): Promise<number> {
      const count = await source.read(target);
      onBytes(count);
      return count;
    },
    close: () => source.close(),
  };
}

export function fromChunks(chunks: AsyncIterator<Uint8Array>, close: () => void): ByteReader {
  let left: Uint8Array = new Uint8Array(0);
  return {
    async read(target: Uint8Array): Promise<number> {
      let filled = 0;
      while (filled < target.length) {
        if (left.length === 0) {
          const next = await chunks.next();
          if (next.done) break;
          left = next.value;
        }
        const count = Math.min(left.length, target.length - filled);
        copyBytes(left.subarray(0, count), target, filled);
        left = left.subarray(count);
        filled += count;
      }
      return filled;
    },
    close,
  };
}

/** Each chunk is valid only until the next is asked for. */
export async function* toChunks(source: ByteReader, chunkBytes: number): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafe(chunkBytes);
  for (let count = chunkBytes; count === chunkBytes; ) {
    count = await source.read(buffer);
    if (count > 0) yield buffer.subarray(0, count);
  }
}
