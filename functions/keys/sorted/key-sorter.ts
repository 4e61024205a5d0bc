/* Takes the place of the set's builder where the keys do not fit: it writes them as segments, sorted by hash. */

import type { Batch } from '../../batch/batch.ts';
import type { KeyColumns } from '../../batch/key-columns.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { KEY_SLOT_BYTES } from '../../kernel/memory-map.ts';
import { Region } from '../../kernel/region.ts';
import { KEY_ENTRY_BYTES } from '../../output/stage-costs.ts';
import type { Matching } from '../../schema/matching.ts';
import type { Segment } from '../../sort/entries.ts';
import type { TaskOutput } from '../../sort/segments.ts';
import { SortBuffer } from '../../sort/sort-buffer.ts';
import { joinRanges } from '../coarse-floats.ts';
import type { KeyFileContent } from '../key-reader.ts';
import { formBytesFor, type KeyColumnTraits, keyColumnsFor } from '../text-key-set.ts';
import { dropEmptyKeys, noteColumnTraits } from '../text-set-builder.ts';

/** The Match stage cuts its ranges by this many bytes of the hash. */
export const BOUND_BYTES = 4;

/** What a search must know of all the keys, and cannot see in those of one block. */
export interface SortedTraits {
  isTyped: boolean;
  /** Whether any key is not its own loose form. */
  needsIndex: boolean;
  columns: KeyColumnTraits[];
}

/** An entry's key ends with a bit for each column, set if that cell is typed. */
export function typedBytesFor(keyWidth: number): number {
  return Math.ceil(keyWidth / 8);
}

export class KeySorter {
  readonly keys: KeyColumns;
  readonly traits: SortedTraits;
  /** The size of the keys that have been added, repeated ones too. */
  keyBytes = 0;
  readonly #buffer: SortBuffer;
  readonly #work: Region;

  constructor(kernel: Kernel, matching: Matching, keyWidth: number, output: TaskOutput) {
    this.keys = keyColumnsFor(kernel, matching, keyWidth);
    const columns = this.keys.columns.map(() => ({ hasBinary: false, hasText: false, coarse: [] }));
    this.traits = { isTyped: false, needsIndex: false, columns };
    this.#buffer = new SortBuffer(kernel, output);
    this.#work = new Region(kernel);
  }

  /** Drops the rows whose key has an empty column, and adds the keys of the others. Call `flushIfFull` next. */
  add(batch: Batch, { keyColumns: columns }: KeyFileContent): void {
    const { keys, traits } = this;
    const { call } = batch.kernel;
    dropEmptyKeys(batch, keys, columns);
    const { count } = batch;
    if (count === 0) return;
    const longBytes = keys.write(batch);
    const work = this.#work.reserve(formBytesFor(longBytes, columns.length));
    if (call.loosenHashes(count, Number(columns.length === 1), work)) traits.needsIndex = true;
    this.#buffer.write(longBytes + count * (KEY_ENTRY_BYTES + KEY_SLOT_BYTES + typedBytesFor(columns.length)), (to) => {
      const end = call.writeKeyEntries(count, keys.recipe.address, to) >>> 0;
      this.keyBytes += end - to - count * KEY_ENTRY_BYTES;
      return { end, count };
    });
    traits.isTyped ||= keys.columns.some((key) => key.isTyped);
    noteColumnTraits(batch, keys, traits.columns);
  }

  flushIfFull(): Promise<void> {
    return this.#buffer.flushIfFull('each key once');
  }

  flush(): Promise<void> {
    return this.#buffer.flush('each key once');
  }
}

/** `all` must not be empty. */
export function joinSortedTraits(all: SortedTraits[]): SortedTraits {
  return {
    isTyped: all.some(({ isTyped }) => isTyped),
    needsIndex: all.some(({ needsIndex }) => needsIndex),
    columns: all[0].columns.map((_, place) => ({
      hasBinary: all.some(({ columns }) => columns[place].hasBinary),
      hasText: all.some(({ columns }) => columns[place].hasText),
      coarse: joinRanges(all.flatMap(({ columns }) => columns[place].coarse)),
    })),
  };
}

/** The rest of a fence is of no use where ranges are of hashes, and would put a key in a receipt. */
export function withHashFences(segments: Segment[]): Segment[] {
  return segments.map((segment) => ({
    ...segment,
    fences: segment.fences?.map(([offset, key]) => [offset, key.slice(0, BOUND_BYTES)]),
  }));
}
