/* A mirror of text needs no writer: it is the file's bytes less those of the dropped records. */

import { KIB } from '../../limits.ts';
import type { ByteRange } from '../../sort/entries.ts';
import { OutputBuffer } from '../../sort/output-buffer.ts';
import type { ByteReader } from '../../storage/storage.ts';
import { type Compression, prepend } from '../codecs/byte-readers.ts';
import { encodingOf, UTF_8 } from '../codecs/encodings.ts';
import { unpack } from '../codecs/unpack.ts';
import { withOwnEncoding } from '../file-options.ts';
import { type Chunks, type MirrorRequest, type MirrorWriter, pack } from './mirror-writer.ts';

const CHUNK_BYTES = 256 * KIB;

/** Gathers the text that stays. A format whose records have separators between them mends those here. */
export class KeptText {
  readonly ready = new OutputBuffer();

  keep(bytes: Buffer, start: number, end: number): void {
    this.ready.append(bytes, start, end);
  }

  /** Is told where a stretch was left out. */
  gap(): void {}

  end(): void {}
}

export function createTextMirror(createKept = (): KeptText => new KeptText()): MirrorWriter {
  return {
    joinsCuts: true,
    async write(mirror, target) {
      const { source, compression, isUtf8 } = await openText(mirror);
      try {
        const dropped = isUtf8 ? mirror.dropped : (await import('./encoded-ranges.ts')).inStoredEncoding(mirror);
        const kept = withoutRanges(source, mirror.range?.[0] ?? 0, dropped, createKept());
        for await (const chunk of pack(kept, compression)) await target.flush(chunk);
      } finally {
        source.close();
      }
    },
  };
}

async function openText({
  storage,
  file,
  request,
  range,
}: MirrorRequest): Promise<{ source: ByteReader; compression: Compression[]; isUtf8: boolean }> {
  // Only plain UTF-8 is cut.
  if (range) return { source: storage.open(file, ...range), compression: [], isUtf8: true };
  const { sample, rest, compression } = await unpack(storage, file, request.file);
  const isUtf8 = encodingOf(withOwnEncoding(request, sample)) === UTF_8;
  return { source: prepend(sample.bytes, rest), compression, isUtf8 };
}

/** `offset` is where in the file `source` starts. */
async function* withoutRanges(
  source: ByteReader,
  offset: number,
  dropped: AsyncIterable<ByteRange[]>,
  kept: KeptText,
): Chunks {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let [bufferStart, bufferEnd] = [offset, offset];
  let keptFrom = offset;
  for await (const ranges of endingInNothing(dropped)) {
    for (const [start, end] of ranges) {
      while (keptFrom < start) {
        if (keptFrom >= bufferEnd) {
          yield kept.ready.content;
          kept.ready.length = 0;
          const count = await source.read(buffer);
          if (count === 0) break;
          [bufferStart, bufferEnd] = [bufferEnd, bufferEnd + count];
        } else {
          const keptTo = Math.min(start, bufferEnd);
          kept.keep(buffer, keptFrom - bufferStart, keptTo - bufferStart);
          keptFrom = keptTo;
        }
      }
      if (start < end) kept.gap();
      keptFrom = end;
    }
  }
  kept.end();
  yield kept.ready.content;
}

/** A last range, beyond any file, makes the loop above keep what follows the last real one. */
async function* endingInNothing(dropped: AsyncIterable<ByteRange[]>): AsyncGenerator<ByteRange[]> {
  yield* dropped;
  yield [[Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER]];
}
