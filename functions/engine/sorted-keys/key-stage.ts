/* The Keys stage: how Plan divides the key files among its tasks, what a task does, and what Reduce makes of their ends. */

import pMap from 'p-map';
import { checkAbsentColumns } from '../../binding/absent-columns.ts';
import { judgeKinds } from '../../binding/load-expressions.ts';
import { fromFailure, toFailure } from '../../errors.ts';
import type { KindNotes } from '../../expr/kind-prober.ts';
import { type Cut, type Cuts, faultAt, type Span } from '../../input/input-format.ts';
import type { ColumnNotes } from '../../input/mixed-scanner.ts';
import { logicFor } from '../../jobs/logic-for.ts';
import { withKernel } from '../../kernel/kernel.ts';
import { type KeyOptions, KeyRows } from '../../keys/build-keys.ts';
import { type KeyFile, otherColumnsOf } from '../../keys/key-file.ts';
import { KeyReader, type NamedKeyFile } from '../../keys/key-reader.ts';
import { KeyFileScanner, keyColumnUse } from '../../keys/key-scan.ts';
import { KeySorter, type SortedTraits, withHashFences } from '../../keys/sorted/key-sorter.ts';
import { MAX_STREAM_BYTES, REQUESTS_AT_ONCE } from '../../limits.ts';
import type { ResultShape } from '../../output/result-shape.ts';
import type { Job } from '../../schema/job.ts';
import { bytesIn, type Segment } from '../../sort/entries.ts';
import { SegmentFile } from '../../sort/segments.ts';
import type { Storage } from '../../storage/storage.ts';
import { completeFixes } from '../complete-fixes.ts';
import { type Splitter, streamTooLong } from '../planning/divide-input.ts';
import { keyOptionsOf } from '../planning/survey.ts';
import type { Attempted } from '../scan/receipts.ts';
import { attemptPrefix, loadWork, type TaskFunction } from '../stage.ts';
import {
  attemptName,
  endsScan,
  isLasting,
  KEYS_RECEIPT,
  type KeysToSort,
  loadFirstPlan,
  type RunPlan,
  type ScanEnd,
  startsMidFile,
} from '../work-files.ts';

export interface KeyPiece extends NamedKeyFile {
  /** Absent if the task reads the whole file. */
  cut?: Cut | undefined;
}

export interface KeyReceipt extends ScanEnd {
  /** Sorted by hash. */
  keys: Segment[];
  /** What the job has made of the rows. */
  rows: Segment[];
  /** How many rows have a key, and the size of those keys. */
  keyRows: number;
  keyBytes: number;
  traits: SortedTraits;
  /** The files that have rows which pass `where`, but no key in any that this task read. */
  keyless: string[];
  columns: ColumnNotes;
  kinds?: KindNotes | undefined;
}

/** Samples the files that are larger than a split, to cut them. */
export async function divideKeyFiles(
  storage: Storage,
  { files, first, asked }: NonNullable<KeyFile['filled']>,
  splitter: Splitter,
  { logic, shape }: KeyOptions,
): Promise<KeyPiece[][]> {
  const reader = new KeyReader(storage, asked);
  const cutsOf = async (named: NamedKeyFile): Promise<Cuts | undefined> => {
    const content =
      named.file.bytes > Math.min(splitter.splitBytes, MAX_STREAM_BYTES) && (await reader.open(named, first));
    if (!content) return undefined;
    const { open } = content;
    open.data.close();
    const output = logic.addsKeyFileColumns ? otherColumnsOf(content) : [];
    const cuts = open.cutsFor?.(keyColumnUse(content, output, shape)) ?? open.cuts;
    if (!cuts && named.file.bytes > MAX_STREAM_BYTES) throw streamTooLong(named.name, open);
    return cuts;
  };
  const cuts = await pMap(files, cutsOf, { concurrency: REQUESTS_AT_ONCE });
  return splitter
    .divide((file) => cuts[file])
    .map((pieces) => pieces.map(({ file, cut }) => ({ ...files[file], cut })));
}

export const runKeyTask: TaskFunction = async (storage, run, stage, task, onBytes) => {
  const startedAt = Date.now();
  const [plan, pieces] = await Promise.all([loadFirstPlan(storage, run), loadWork<KeyPiece[]>(storage, stage, task)]);
  const options = { ...keyOptionsOf(plan), logic: await logicFor(plan.job), shape: plan.shape as ResultShape };
  const prefix = attemptPrefix(run, `keys-${attemptName(task)}`);
  const receipt = await withKernel(undefined, async (kernel): Promise<KeyReceipt> => {
    const [keyOutput, rowOutput] = ['keys', 'rows'].map((name) => new SegmentFile(storage, prefix + name));
    const sorter = new KeySorter(kernel, options, options.keyWidth, keyOutput);
    const rows = new KeyRows(kernel, options, sorter, rowOutput);
    const scanner = new KeyFileScanner(storage, kernel, options);
    let end: PiecesEnd = {};
    let rowSegments: Segment[] = [];
    const sortKeys = async (): Promise<void> => {
      end = await scanPieces({ storage, plan, scanner, rows, onBytes }, pieces, task.from);
      if (endsScan(end)) return;
      await sorter.flush();
      await rows.finish();
    };
    const keySegments = await keyOutput.complete(async () => {
      rowSegments = await rowOutput.complete(sortKeys);
    });
    return {
      ...end,
      keys: withHashFences(keySegments),
      rows: rowSegments,
      keyRows: rows.count,
      keyBytes: sorter.keyBytes,
      traits: sorter.traits,
      keyless: [...rows.keyless],
      columns: scanner.notes,
      kinds: scanner.kinds,
      startedAt,
      endedAt: Date.now(),
    };
  });
  await storage.put(run.work + KEYS_RECEIPT + attemptName(task), JSON.stringify(receipt));
  return { bytes: bytesIn(receipt.keys), rows: receipt.keyRows, endsRun: endsScan(receipt) && !startsMidFile(pieces) };
};

type PiecesEnd = Pick<ScanEnd, 'span' | 'stop' | 'failure'>;

interface KeyTask {
  storage: Storage;
  plan: RunPlan;
  scanner: KeyFileScanner;
  rows: KeyRows;
  onBytes: ((bytes: number) => void) | undefined;
}

/** As in the scan, a fault in the data is returned and not thrown, since the task may have misread its start. */
async function scanPieces(
  { storage, plan, scanner, rows, onBytes }: KeyTask,
  pieces: KeyPiece[],
  from: string | undefined,
): Promise<PiecesEnd> {
  const { asked, first } = plan.keysToSort as KeysToSort;
  let [span, piece]: [Span | undefined, number] = [undefined, 0];
  try {
    for await (const content of new KeyReader(storage, asked).openEach(pieces, first)) {
      // Files that hold no records are passed over.
      while (pieces[piece].file !== content.stored) piece++;
      const { cut, file } = pieces[piece];
      // Of a file that is cut, only the sample was wanted.
      if (cut) content.open.data.close();
      span = await scanner.scan(
        content,
        { ...rows.sinkFor(content), onBytes: cut && onBytes },
        cut && { ...cut, from },
      );
      if (span?.stop) break;
      if (!cut) onBytes?.(file.bytes);
    }
  } catch (error) {
    if (!isLasting(error)) throw error;
    return { failure: toFailure(completeFixes(error, plan.job)) };
  }
  return {
    span: span && { from: span.from, to: span.to, otherFrom: span.otherFrom, endLine: span.endLine },
    stop: span?.stop && { ...span.stop, piece },
  };
}

/** Throws the key files' first fault. Otherwise it returns the files that have rows but no key in any. */
export async function judgeKeyFiles(
  { first }: KeysToSort,
  proven: Attempted<KeyReceipt, KeyPiece>[],
  job: Job,
): Promise<string[]> {
  const { failure, stop, pieces, lineOffset } = proven[proven.length - 1];
  if (failure) throw fromFailure(failure);
  try {
    if (stop?.fault) throw faultAt(pieces[stop.piece].name, lineOffset + stop.line, stop.fault);
    checkAbsentColumns(
      first.format,
      proven.map(({ columns }) => columns),
    );
    await judgeKinds(proven.map(({ kinds }) => kinds));
  } catch (error) {
    throw completeFixes(error, job);
  }
  // A task that has a cut of a file has nothing else, unless that cut is the whole file.
  const keyed = new Set(
    proven.flatMap((task) => (task.pieces.length === 1 && task.keyRows > 0 ? task.pieces[0].name : [])),
  );
  return [...new Set(proven.flatMap(({ keyless }) => keyless))].filter((name) => !keyed.has(name));
}
