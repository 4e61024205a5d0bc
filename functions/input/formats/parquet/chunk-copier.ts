/* Copies the entries of some rows from a column chunk to one that is being written: levels and values as they are stored. */
import { fillBytes } from '../../../bulk-bytes.ts';
import { BATCH_ROWS } from '../../../kernel/memory-map.ts';
import { MIB } from '../../../limits.ts';
import type { ChunkWriter } from '../../../parquet/chunk-writer.ts';
import { type ChunkReader, countBelow } from './chunk-reader.ts';
import { listEntries } from './entry-cursor.ts';
import type { Workspace } from './group-vectors.ts';
import type { Page } from './page.ts';
import { Lease } from './page-codecs.ts';

/** Each level stands for itself. */
const SAME_LEVELS = Uint8Array.from({ length: 256 }, (_, level) => level);

/**
 * `rows` rise, and count in the row group. `levels` has the writer's definition level for each of the reader's. It gives
 * the pages that can be stored so far, and releases the reader.
 */
export async function* copyChunk(
  space: Workspace,
  reader: ChunkReader,
  rows: Uint32Array,
  writer: ChunkWriter,
  levels: Uint8Array = SAME_LEVELS,
): AsyncGenerator<Uint8Array> {
  const lease = new Lease(space.memory);
  const { kernel } = lease;
  const [entries, definitionTable, repetitionTable] = [4 * BATCH_ROWS, 256, 256].map((bytes) => lease.take(bytes));
  kernel.bytes.set(levels, definitionTable);
  kernel.bytes.set(SAME_LEVELS, repetitionTable);

  const copy = (page: Page, count: number, shift: number): void => {
    const { call } = kernel;
    const { scalars } = space.writer;
    const { repetitions } = reader.decode(page);
    const { definitions } = page;
    reader.locate(page, entries, count, shift, scalars);
    const scratch = new Lease(space.memory);
    const start = scratch.take(2 * count + (writer.valueBytes * count || call.plainBytes(count, scalars)));
    const [repeated, values] = [start + count, start + 2 * count];
    const present = writer.leaf.definition;
    if (definitions === 0) fillBytes(kernel.bytes, present, start, repeated);
    if (repetitions !== 0) call.writeLevels(entries, count, shift, repetitions, repetitionTable, 0, repeated);
    writer.addEntries({
      valueCount:
        definitions === 0
          ? count
          : call.writeLevels(entries, count, shift, definitions, definitionTable, present, start),
      definitions: kernel.bytes.subarray(start, repeated),
      repetitions: kernel.bytes.subarray(repeated, repetitions === 0 ? repeated : values),
      values: kernel.bytes.subarray(values, call.writePlain(count, scalars, writer.valueBytes, values) >>> 0),
    });
    scratch.release();
  };

  // The dictionary comes first, since it shows how long a value can be.
  if (rows.length > 0) await reader.cover(rows[0], rows[0] + 1);
  for (let left = rows; left.length > 0; ) {
    const step = Math.min(BATCH_ROWS, Math.ceil(MIB / reader.bytesPerRow));
    let part = left.subarray(0, countBelow(left, left[0] + step));
    left = left.subarray(part.length);
    await reader.cover(part[0], part[part.length - 1] + 1);
    if (reader.chunk.leaf.repetition > 0) {
      for (const { page, count } of listEntries(reader, part, entries)) copy(page, count, 0);
    } else {
      for (const page of reader.pages) {
        const count = countBelow(part, page.firstRow + page.rows);
        kernel.words.set(part.subarray(0, count), entries / 4);
        if (count > 0) copy(page, count, -page.firstRow);
        part = part.subarray(count);
      }
    }
    if (writer.isFull) writer.endPage();
    yield* writer.takePages();
  }
  lease.release();
  reader.release();
}
