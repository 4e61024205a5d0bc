/*
 * Writes a Parquet file again without some rows. Entries are copied as levels and stored values, so every type stays as
 * it is, even one that is not read. Dictionaries and statistics are made anew from what is kept, and page indexes and
 * Bloom filters are left out, so that none of them tells of a dropped row.
 */

import { type Kernel, withKernel } from '../../../kernel/kernel.ts';
import { MIB } from '../../../limits.ts';
import { ChunkWriter } from '../../../parquet/chunk-writer.ts';
import { FILE_START, FooterWriter } from '../../../parquet/footer-writer.ts';
import { PACKERS, type Pack } from '../../../parquet/page-packers.ts';
import { leavesOf } from '../../../parquet/schema.ts';
import { about, FILE, NotRead, type PageCodecName, ROW_GROUP } from '../../../parquet/spec.ts';
import type { Encoded } from '../../../parquet/thrift.ts';
import type { ByteRange } from '../../../sort/entries.ts';
import { unpack } from '../../codecs/unpack.ts';
import {
  type Chunks,
  cannotMirror,
  loadZstdCompressor,
  type MirrorWriter,
  pack,
  type ScannedPiece,
} from '../../mirror/mirror-writer.ts';
import { copyChunk } from './chunk-copier.ts';
import { ChunkReader } from './chunk-reader.ts';
import { columnAt, type ParquetFormat } from './columns.ts';
import { FileBytes, type HeldRange } from './file-bytes.ts';
import { Workspace } from './group-vectors.ts';
import { keptKeyValues, readFileNotes } from './key-values.ts';
import { LeftoverFinder } from './leftovers.ts';
import { type Chunk, openParquet, ParquetFile, type RowGroup } from './parquet-file.ts';

/** Chunks are read in the file's order, so each request goes on into the next ones. */
const FETCHED_BYTES = 8 * MIB;

export const parquetMirror: MirrorWriter = {
  joinsCuts: false,
  async write({ storage, file: stored, request, dropped, leftOutTexts = [] }, target) {
    const unpacked = await unpack(storage, stored, request.file);
    const file = await openParquet(unpacked, request.file);
    try {
      await withKernel(undefined, async (kernel) => {
        const kept = new KeptRows(file, kernel).write(dropped, leftOutTexts);
        for await (const bytes of pack(kept, unpacked.compression)) await target.flush(bytes);
      });
    } catch (error) {
      const { cause } = error as Error;
      throw cause instanceof NotRead
        ? cannotMirror(request.file, `a column ${cause.what}`)
        : about(request.file, error);
    } finally {
      file.close();
    }
  },
  createInspector(kernel, storage) {
    const finder = new LeftoverFinder(kernel);
    return async (scan, columns, mayHoldKey) => {
      const { extent, format, request } = scan as ScannedPiece<ParquetFormat, ParquetFile>;
      const file =
        'data' in extent ? extent.data : await ParquetFile.open(new FileBytes(storage, scan.file), request.file);
      try {
        const notes = readFileNotes(file.footer);
        const leaves = [...new Set(columns.flatMap((column) => leavesOf(columnAt(file, format, column).target)))];
        for (const group of 'data' in extent ? file.groups : file.groups.slice(extent.start, extent.end)) {
          for (const chunk of file.chunksToRead(group, leaves)) {
            const leftover = await finder.find(file, chunk, mayHoldKey);
            if (leftover) return { ...notes, leftover };
          }
        }
        return notes;
      } catch (error) {
        throw about(request.file, error);
      } finally {
        if (!('data' in extent)) file.close();
      }
    };
  },
};

class KeptRows {
  readonly #file: ParquetFile;
  readonly #space: Workspace;
  readonly #footer = new FooterWriter();
  #held: HeldRange[] = [];

  constructor(file: ParquetFile, kernel: Kernel) {
    this.#file = file;
    this.#space = new Workspace(kernel);
  }

  async *write(dropped: AsyncIterable<ByteRange[]>, leftOutTexts: number[]): Chunks {
    let rowsLeft = 0;
    const { footer, schema } = this.#file;
    yield FILE_START;
    for await (const { group, isDropped } of markDropped(this.#file.groups, dropped)) {
      const rows = unmarked(isDropped);
      if (rows.length === 0) continue;
      rowsLeft += rows.length;
      for (const chunk of this.#file.chunksOf(group, schema.leaves)) yield* this.#writeChunk(chunk, rows);
      this.#footer.endGroup(rows.length, this.#file.describe(group).encoded(ROW_GROUP.sorting));
    }
    yield this.#footer.finish(
      footer.encoded(FILE.schema) as Encoded,
      schema.leaves.length,
      keptKeyValues(footer, this.#file.rows, rowsLeft, leftOutTexts),
    );
  }

  async *#writeChunk(chunk: Chunk, rows: Uint32Array): Chunks {
    this.#fetchFrom(chunk);
    const reader = new ChunkReader(this.#file, chunk, this.#space.memory, FETCHED_BYTES);
    const writer = new ChunkWriter(chunk.leaf, chunk.codec, await loadPack(chunk.codec));
    yield* copyChunk(this.#space, reader, rows, writer);
    writer.finish();
    yield* writer.takePages();
    this.#footer.addChunk(writer);
  }

  #fetchFrom({ start, end }: Chunk): void {
    const { bytes } = this.#file;
    if (this.#held.some((range) => range.start <= start && end <= range.end)) return;
    bytes.release(this.#held);
    this.#held = bytes.prefetch([[start, Math.min(bytes.length, start + FETCHED_BYTES)]]);
  }
}

function unmarked(marks: Uint8Array): Uint32Array {
  const rows = new Uint32Array(marks.length);
  let count = 0;
  for (let row = 0; row < marks.length; row++) if (marks[row] === 0) rows[count++] = row;
  return rows.subarray(0, count);
}

/** Gives each group a byte for each of its rows, which is 1 if the row is dropped. */
async function* markDropped(
  groups: RowGroup[],
  dropped: AsyncIterable<ByteRange[]>,
): AsyncGenerator<{ group: RowGroup; isDropped: Uint8Array }> {
  let place = 0;
  let isDropped = new Uint8Array(groups[0]?.rows ?? 0);
  const nextGroup = (): { group: RowGroup; isDropped: Uint8Array } => {
    const done = { group: groups[place++], isDropped };
    isDropped = new Uint8Array(groups[place]?.rows ?? 0);
    return done;
  };
  for await (const ranges of dropped) {
    for (const [start, end] of ranges) {
      for (;;) {
        const { firstRow, rows } = groups[place];
        isDropped.fill(1, Math.max(0, start - firstRow), end - firstRow);
        if (end <= firstRow + rows) break;
        yield nextGroup();
      }
    }
  }
  while (place < groups.length) yield nextGroup();
}

async function loadPack(codec: PageCodecName): Promise<Pack> {
  return codec === 'ZSTD' ? loadZstdCompressor() : PACKERS[codec];
}
