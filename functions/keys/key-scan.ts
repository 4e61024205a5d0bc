/* Reads the key files' rows, through their own `where`, for whatever builds the key set. */

import type { Batch } from '../batch/batch.ts';
import { CellVector } from '../batch/vectors.ts';
import { checkAbsentColumns } from '../binding/absent-columns.ts';
import { columnUse } from '../binding/binding.ts';
import { judgeKinds } from '../binding/load-expressions.ts';
import { excerptOf, type Failure, toFailure } from '../errors.ts';
import { columnsBehind } from '../expr/added-column.ts';
import type { KindNotes } from '../expr/kind-prober.ts';
import type { RowFilter } from '../expr/row-filter.ts';
import { waysOutFor } from '../input/format-question.ts';
import { type ColumnUse, type Cut, faultAt, type RejectedRow, type Span } from '../input/input-format.ts';
import { type ColumnNotes, MixedScanner } from '../input/mixed-scanner.ts';
import type { Kernel } from '../kernel/kernel.ts';
import type { ResultShape } from '../output/result-shape.ts';
import { question } from '../question.ts';
import type { Where } from '../schema/where.ts';
import type { Storage } from '../storage/storage.ts';
import type { KeyFile } from './key-file.ts';
import type { KeyFileContent } from './key-reader.ts';
import { type LostKey, rejectLostKeys } from './lost-keys.ts';

export interface KeyScanOptions {
  mapMemoryMb: number;
  /** What the job's lookups take of the key set's limit. */
  takenBytes?: number;
  /** The key file's own. */
  where?: Where;
  shape: ResultShape;
}

/** What takes one file's batches, and the columns that it writes besides the key. */
export interface KeySink {
  output: number[];
  add(batch: Batch): Promise<void> | void;
  /** Gets each further count of stored bytes read from a cut. */
  onBytes?(bytes: number): void;
}

export async function scanKeyFiles(
  storage: Storage,
  kernel: Kernel,
  { content: first, later }: KeyFile,
  options: KeyScanOptions,
  sinkFor: (content: KeyFileContent) => KeySink,
): Promise<void> {
  if (!first) return;
  const scanner = new KeyFileScanner(storage, kernel, options);
  const read = async (content: KeyFileContent): Promise<void> => {
    const { stop } = (await scanner.scan(content, sinkFor(content))) ?? {};
    if (stop?.fault) throw faultAt(content.sampled.request.file, stop.line, stop.fault);
  };
  await read(first);
  for await (const content of later()) await read(content);
  checkAbsentColumns(first.open.table.format, [scanner.notes]);
  await judgeKinds([scanner.kinds]);
}

/** Scans one key file after another, whole or a cut of each. */
export class KeyFileScanner {
  readonly #options: KeyScanOptions;
  readonly #scanner: MixedScanner;
  readonly #kernel: Kernel;
  /** Made for the first file that has added columns, as all do where there is a `where`. */
  #rowFilter: RowFilter | undefined;
  #keyCells: CellVector | undefined;

  constructor(storage: Storage, kernel: Kernel, options: KeyScanOptions) {
    this.#options = options;
    this.#scanner = new MixedScanner(kernel, storage);
    this.#kernel = kernel;
  }

  get notes(): ColumnNotes {
    return this.#scanner.notes;
  }

  get kinds(): KindNotes | undefined {
    return this.#rowFilter?.kinds;
  }

  /** A bad row is not thrown but ends the span, since a cut whose start was misread sees some that are not there. */
  async scan(content: KeyFileContent, { output, add, onBytes }: KeySink, cut?: Cut): Promise<Span | undefined> {
    const { stored, open, sampled, tests } = content;
    const { request, table } = sampled;
    const { format } = table;
    if (table.added.length > 0) this.#rowFilter ??= new (await import('../expr/row-filter.ts')).RowFilter(this.#kernel);
    const filter = this.#rowFilter;
    filter?.open({ width: format.width, added: table.added, tests, probes: sampled.probes });
    if (content.missesNoKey) this.#keyCells ??= new CellVector(this.#kernel);
    const cells = content.missesNoKey ? this.#keyCells : undefined;
    const joined = cells && (await import('./joined-headers.ts'));
    const headerSigns = joined?.headerSignsOf(sampled, [
      ...columnsBehind(content.keyColumns, format.width, table.added),
    ]);
    const consume = (batch: Batch): Promise<void> | void => {
      filter?.attach(batch);
      if (cells && headerSigns) joined?.rejectJoinedHeader(batch, cells, headerSigns);
      if (filter) filter.apply(batch, request.file);
      else batch.reject(batch.doubts);
      if (cells) rejectLostKeys(batch, cells, sampled, content.keyColumns);
      return add(batch);
    };
    let badRow: { line: number; fault: Failure } | undefined;
    const reject = (row: RejectedRow): false => {
      const problem = `this row ${row.cause.words}. A key file can have no bad rows.`;
      const { fixes = [] } =
        'fixes' in row.cause ? (row.cause as LostKey) : waysOutFor(row, request, this.#options.where);
      badRow ??= { line: row.line, fault: toFailure(question(problem, fixes, { excerpt: excerptOf(row.text) })) };
      return false;
    };
    const use = keyColumnUse(content, output, this.#options.shape);
    const span = await this.#scanner.scan(
      { file: stored, request, format, extent: cut ?? { data: open.data }, use },
      { consume, reject, onBytes },
    );
    return span && { ...span, stop: badRow ?? span.stop };
  }
}

export function keyColumnUse(content: KeyFileContent, output: number[], shape: ResultShape): ColumnUse {
  const { sampled, tests, keyColumns } = content;
  const { format, added } = sampled.table;
  return columnUse({ format, tests, key: keyColumns, added, group: [], values: [], output }, shape);
}
