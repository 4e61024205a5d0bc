import { RowsiftError } from '../../errors.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { KernelBuffer } from '../../kernel/kernel-buffer.ts';
import { readTextKey } from '../../kernel/keys.ts';
import { ENTRY_HEADER_BYTES } from '../../kernel/memory-map.ts';
import { Region } from '../../kernel/region.ts';
import { MAX_RECORD_BYTES, RECORD_LIMIT } from '../../limits.ts';
import type { ResultWriter } from '../../output/result-writer.ts';
import { entryBytesAt } from '../../sort/entries.ts';
import { withMerged } from '../../sort/merge.ts';
import type { ReduceContext } from '../job-logic.ts';
import { keyExcerpt } from './unmatched-keys.ts';

/** Writes a row for each key: the key as its first row spells it, then its values as one cell. */
export function writeGroups(context: ReduceContext, keyColumns: number): Promise<undefined> {
  const { storage, segments, scratch, keys, result } = context;
  return withMerged(storage, segments, { scratch, keys }, async (entries) => {
    const { kernel } = entries;
    const groups = new GroupWriter(kernel, result, keyColumns);
    while (await entries.nextChunk()) {
      const { start, end } = entries;
      await groups.writeRows(end - start, (to) => kernel.call.addToGroups(start, end, to));
    }
    await groups.writeRows(0, (to) => kernel.call.endGroup(to));
    return undefined;
  });
}

/** Gives the kernel's `groups.ts` the room that it needs, and takes its rows. */
class GroupWriter {
  readonly #kernel: Kernel;
  readonly #result: ResultWriter;
  readonly #keyColumns: number;
  /** An entry with the last key and its values so far, since the next chunk may have more. */
  readonly #openGroup: Region;
  readonly #rows: KernelBuffer;

  constructor(kernel: Kernel, result: ResultWriter, keyColumns: number) {
    this.#kernel = kernel;
    this.#result = result;
    this.#keyColumns = keyColumns;
    this.#rows = new KernelBuffer(kernel);
    this.#openGroup = new Region(kernel);
    this.#openGroup.store(new Uint8Array(ENTRY_HEADER_BYTES));
  }

  /** `write` adds up to `addedBytes` of entries to the groups, and returns where the finished rows end. */
  async writeRows(addedBytes: number, write: (to: number) => number): Promise<void> {
    const { call } = this.#kernel;
    const openBytes = entryBytesAt(this.#openGroup.head(ENTRY_HEADER_BYTES), 0);
    const group = this.#openGroup.reserve(openBytes + addedBytes, openBytes);
    call.prepareGroups(group, this.#keyColumns, this.#result.delimiter, MAX_RECORD_BYTES);
    this.#rows.length = 0;
    // At worst a cell doubles and gains two quotes, for which its terminator or its entry's header leaves room.
    this.#rows.append(3 * (openBytes + addedBytes), write);
    if (call.isGroupTooLong.value !== 0) {
      const key = readTextKey(this.#openGroup.head(openBytes + addedBytes), ENTRY_HEADER_BYTES, this.#keyColumns);
      const advice = 'Set "mode" to "join", which writes a row for each value.';
      const excerpt = keyExcerpt(key);
      throw new RowsiftError('LimitPassed', `One key's values pass ${RECORD_LIMIT}. ${advice}`, { excerpt });
    }
    await this.#result.writeRows(this.#rows.content, call.groupsWritten.value);
  }
}
