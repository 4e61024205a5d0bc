/* A merge join: the rows that the map tasks let through and the key file's rows both arrive in key order. */

import { MIB } from '../../limits.ts';
import { bytesIn, compareKeys, copyEntry, type Entries, type Entry, pointAt } from '../../sort/entries.ts';
import { withMerged } from '../../sort/merge.ts';
import { BufferedFile, OutputBuffer } from '../../sort/output-buffer.ts';
import { SegmentReader } from '../../sort/segment-reader.ts';
import { memoryBudget } from '../../sort/sort-buffer.ts';
import type { PinnedFile } from '../../storage/storage.ts';
import type { ReduceContext } from '../job-logic.ts';
import { checkJoinSize } from './join-size.ts';

/** A function measures its share of a join once it has written this much, and this many times what it reads. */
const LEAST_MEASURED_BYTES = 64 * MIB;
const MEASURED_GROWTH = 4;

export function writeJoin(context: ReduceContext, keyColumns: number): Promise<undefined> {
  const measure = (): Promise<void> =>
    withBothSides(context, 'measured-', (rows, keyRows) => checkJoinSize(rows, keyRows, keyColumns));
  return withBothSides(context, '', (rows, keyRows) => new MergeJoin(context, keyRows, measure).join(rows));
}

function withBothSides<T>(
  { storage, segments, keyFileSegments, scratch, keys }: ReduceContext,
  prefix: string,
  use: (rows: Entries, keyRows: Entries) => Promise<T>,
): Promise<T> {
  return withMerged(storage, segments, { scratch: `${scratch}${prefix}input-`, keys }, (rows) =>
    withMerged(storage, keyFileSegments, { scratch: `${scratch}${prefix}key-rows-`, keys }, (keyRows) =>
      use(rows, keyRows),
    ),
  );
}

class MergeJoin {
  readonly #context: ReduceContext;
  readonly #keyRows: Entries;
  readonly #keyRowWidth: number;
  #hasKeyRow = false;
  /** The key file's rows for the current key: in memory, or in a file if they outgrew it. */
  readonly #matches = new OutputBuffer();
  #spilled: PinnedFile | undefined;
  #spills = 0;
  readonly #measure: () => Promise<void>;
  #bytesUntilMeasured: number;

  constructor(context: ReduceContext, keyRows: Entries, measure: () => Promise<void>) {
    const readBytes = bytesIn(context.segments) + bytesIn(context.keyFileSegments);
    this.#bytesUntilMeasured = context.isTimed
      ? Math.max(LEAST_MEASURED_BYTES, MEASURED_GROWTH * readBytes)
      : Number.POSITIVE_INFINITY;
    this.#measure = measure;
    this.#context = context;
    this.#keyRows = keyRows;
    this.#keyRowWidth = context.shape.width - context.shape.inputWidth;
  }

  async join(rows: Entries): Promise<undefined> {
    const { result } = this.#context;
    const keyRows = this.#keyRows;
    const matches = this.#matches;
    const key = new OutputBuffer();
    const match: Entry = { bytes: matches.bytes, keyStart: 0, keyEnd: 0, valueEnd: 0 };
    const noMatch = Buffer.alloc(this.#keyRowWidth, result.delimiter);
    this.#hasKeyRow = await keyRows.load();
    while (rows.advance() || (await rows.load())) {
      const row = rows.entry;
      // At each new key, collect the key file's rows that have it.
      if (key.length === 0 || !key.isAt(row.bytes, row.keyStart)) {
        key.set(row.bytes, row.keyStart, row.keyEnd);
        matches.length = 0;
        this.#spilled = undefined;
        while (this.#hasKeyRow && !this.#spilled) {
          const order = compareKeys(keyRows.entry, row);
          if (order > 0) break;
          if (order === 0) copyEntry(keyRows.entry, matches);
          this.#hasKeyRow = keyRows.advance() || (await keyRows.load());
          if (matches.length > memoryBudget.bytes) await this.#spill(row);
        }
        match.bytes = matches.bytes;
      }
      if (this.#spilled) await this.#joinSpilled(row, this.#spilled);
      else if (matches.length === 0) {
        // Only in a left join do map tasks let such a row through.
        result.append(row.bytes, row.keyEnd, row.valueEnd);
        result.append(noMatch);
        result.endRow();
      }
      for (let at = 0; at < matches.length; at = match.valueEnd) {
        pointAt(match, at);
        this.#writePair(row, match);
        if (result.isFull) await this.#flush();
      }
      if (result.isFull) await this.#flush();
    }
    return undefined;
  }

  async #flush(): Promise<void> {
    const { result } = this.#context;
    this.#bytesUntilMeasured -= result.length;
    await result.flush();
    if (this.#bytesUntilMeasured > 0) return;
    this.#bytesUntilMeasured = Number.POSITIVE_INFINITY;
    await this.#measure();
  }

  #writePair(row: Entry, match: Entry): void {
    const { result } = this.#context;
    result.append(row.bytes, row.keyEnd, row.valueEnd);
    if (this.#keyRowWidth > 0) result.appendByte(result.delimiter);
    result.append(match.bytes, match.keyEnd, match.valueEnd);
    result.endRow();
  }

  /** Moves the key's matches to a file, with the rest of them that the key file has. */
  async #spill(row: Entry): Promise<void> {
    const keyRows = this.#keyRows;
    const file = new BufferedFile(this.#context.storage, `${this.#context.scratch}matches-${this.#spills++}`);
    this.#spilled = await file.complete(async () => {
      await file.flush(this.#matches.content);
      this.#matches.length = 0;
      while (this.#hasKeyRow && compareKeys(keyRows.entry, row) === 0) {
        copyEntry(keyRows.entry, file);
        if (file.isFull) await file.flush();
        this.#hasKeyRow = keyRows.advance() || (await keyRows.load());
      }
    });
  }

  async #joinSpilled(row: Entry, spilled: PinnedFile): Promise<void> {
    const { storage, result } = this.#context;
    const matches = new SegmentReader(storage, { file: spilled, range: [0, spilled.bytes] });
    try {
      while (matches.advance() || (await matches.load())) {
        this.#writePair(row, matches.entry);
        if (result.isFull) await this.#flush();
      }
    } finally {
      matches.close();
    }
  }
}
