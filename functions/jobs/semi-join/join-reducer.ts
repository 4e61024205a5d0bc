/* A merge join: the rows that the map tasks let through and the key file's rows both arrive in key order. */

import { RowsiftError } from '../../errors.ts';
import { readTextKey } from '../../kernel/keys.ts';
import { MAX_TASK_JOINED_BYTES, MIB } from '../../limits.ts';
import { countOf, formatBytes } from '../../output/report/quantities.ts';
import { bytesIn, compareKeys, copyEntry, type Entries, type Entry, entryIn, pointAt } from '../../sort/entries.ts';
import { fewEnough, withMerged } from '../../sort/merge.ts';
import { BufferedFile, OutputBuffer } from '../../sort/output-buffer.ts';
import { SegmentReader } from '../../sort/segments.ts';
import { memoryBudget } from '../../sort/sort-buffer.ts';
import type { PinnedFile } from '../../storage/storage.ts';
import type { ReduceContext } from '../job-logic.ts';
import { keyExcerpt } from './unmatched-keys.ts';

/** The rows that one side has of one key. */
interface KeyRows {
  rows: number;
  bytes: number;
}

/**
 * Reads both sides to the end, and throws if their pairs are more than one function can write. A key that many rows of
 * both sides share makes a join far larger than averages suggest, and counting is quick where writing is not.
 */
async function checkJoinSize(input: Entries, keyFile: Entries, keyColumns: number): Promise<void> {
  const [left, right] = [new KeyCounter(input), new KeyCounter(keyFile)];
  await left.start();
  await right.start();
  let total = 0;
  let largest = { bytes: 0, key: [''], inputRows: 0, keyRows: 0 };
  while (left.hasEntry && right.hasEntry) {
    const order = compareKeys(input.entry, keyFile.entry);
    const ours = order <= 0 && (await left.countKey());
    const theirs = order >= 0 && (await right.countKey());
    if (!ours || !theirs) continue;
    const bytes = ours.rows * theirs.bytes + theirs.rows * ours.bytes;
    total += bytes;
    if (bytes > largest.bytes) {
      largest = { bytes, key: readTextKey(left.key.bytes, 0, keyColumns), inputRows: ours.rows, keyRows: theirs.rows };
    }
  }
  if (total <= MAX_TASK_JOINED_BYTES) return;
  const problem = `One function would write ${formatBytes(total)} of the join, past the stack's limit of ${MAX_TASK_JOINED_BYTES / 1e9} GB.`;
  const cause = `One key has ${countOf(largest.inputRows, 'row')} in the input and ${countOf(largest.keyRows, 'row')} in the key file, and each pair is a row.`;
  const advice = 'Leave that key out with "where", join on more columns, or run the job locally.';
  const excerpt = keyExcerpt(largest.key);
  throw new RowsiftError('LimitPassed', `${problem} ${cause} ${advice}`, { excerpt });
}

class KeyCounter {
  hasEntry = false;
  /** The key last counted. */
  readonly key = new OutputBuffer();
  readonly #entries: Entries;

  constructor(entries: Entries) {
    this.#entries = entries;
  }

  async start(): Promise<void> {
    this.hasEntry = await this.#entries.load();
  }

  /** Passes over the entries of the key that is next. Each row counts a delimiter or a line end. */
  async countKey(): Promise<KeyRows> {
    const entries = this.#entries;
    const entry: Entry = entries.entry;
    const counted = { rows: 0, bytes: 0 };
    this.key.set(entry.bytes, entry.keyStart, entry.keyEnd);
    while (this.hasEntry && this.key.isAt(entry.bytes, entry.keyStart)) {
      counted.rows++;
      counted.bytes += entry.valueEnd - entry.keyEnd + 1;
      this.hasEntry = entries.advance() || (await entries.load());
    }
    return counted;
  }
}

/** A function measures its share of a join before it writes more than this, and than this many times what it reads. */
const LEAST_MEASURED_BYTES = 64 * MIB;
const MEASURED_GROWTH = 4;

export async function writeJoin(context: ReduceContext, keyColumns: number): Promise<undefined> {
  const { storage, segments, keyFileSegments, scratch, keys, isTimed } = context;
  const input = await fewEnough(storage, segments, { scratch: `${scratch}input-`, keys });
  const keyFile = await fewEnough(storage, keyFileSegments, { scratch: `${scratch}key-rows-`, keys });
  const withBothSides = <T>(use: (rows: Entries, keyRows: Entries) => Promise<T>): Promise<T> =>
    withMerged(storage, input, { scratch, keys }, (rows) =>
      withMerged(storage, keyFile, { scratch, keys }, (keyRows) => use(rows, keyRows)),
    );
  const join = (firstRow: number, mostBytes: number): Promise<number | undefined> =>
    withBothSides((rows, keyRows) => new MergeJoin(context, keyRows, mostBytes).join(rows, firstRow));

  const unmeasured = Math.max(LEAST_MEASURED_BYTES, MEASURED_GROWTH * (bytesIn(segments) + bytesIn(keyFileSegments)));
  // The join lets go of its segments while it is measured, as there are not sockets enough to open them twice.
  const nextRow = await join(0, isTimed ? unmeasured : Number.POSITIVE_INFINITY);
  if (nextRow === undefined) return;
  await withBothSides((rows, keyRows) => checkJoinSize(rows, keyRows, keyColumns));
  await join(nextRow, Number.POSITIVE_INFINITY);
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
  #matchCount = 0;
  #matchBytes = 0;
  #bytesLeft: number;

  constructor(context: ReduceContext, keyRows: Entries, mostBytes: number) {
    this.#bytesLeft = mostBytes;
    this.#context = context;
    this.#keyRows = keyRows;
    this.#keyRowWidth = context.shape.width - context.shape.inputWidth;
  }

  /** Joins the input's rows from number `firstRow` on. It stops at one that would pass `mostBytes`, and returns its number. */
  async join(rows: Entries, firstRow: number): Promise<number | undefined> {
    const { result } = this.#context;
    const keyRows = this.#keyRows;
    const matches = this.#matches;
    const key = new OutputBuffer();
    const match = entryIn(matches.bytes);
    const noMatch = Buffer.alloc(this.#keyRowWidth, result.delimiter);
    this.#hasKeyRow = await keyRows.load();
    for (let rowNumber = 0; rows.advance() || (await rows.load()); rowNumber++) {
      if (rowNumber < firstRow) continue;
      const row = rows.entry;
      // At each new key, collect the key file's rows that have it.
      if (key.length === 0 || !key.isAt(row.bytes, row.keyStart)) {
        key.set(row.bytes, row.keyStart, row.keyEnd);
        matches.length = 0;
        this.#spilled = undefined;
        this.#matchCount = this.#matchBytes = 0;
        while (this.#hasKeyRow && !this.#spilled) {
          const order = compareKeys(keyRows.entry, row);
          if (order > 0) break;
          if (order === 0) this.#takeMatch(matches);
          this.#hasKeyRow = keyRows.advance() || (await keyRows.load());
          if (matches.length > memoryBudget.bytes) await this.#spill(row);
        }
        match.bytes = matches.bytes;
      }
      this.#bytesLeft -= this.#matchCount * (row.valueEnd - row.keyEnd + 1) + this.#matchBytes;
      if (this.#bytesLeft < 0) return rowNumber;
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
        if (result.isFull) await result.flush();
      }
      if (result.isFull) await result.flush();
    }
    return undefined;
  }

  /** Copies the key file's next row, which has the current key. */
  #takeMatch(target: OutputBuffer): void {
    const { entry } = this.#keyRows;
    copyEntry(entry, target);
    this.#matchCount++;
    this.#matchBytes += entry.valueEnd - entry.keyEnd + 1;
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
        this.#takeMatch(file);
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
        if (result.isFull) await result.flush();
      }
    } finally {
      matches.close();
    }
  }
}
