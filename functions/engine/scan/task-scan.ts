/* Takes a map task's pieces through the filters to the job's mapper, and fills in the task's receipt on the way. */

import type { Batch, RecordPlaces } from '../../batch/batch.ts';
import { type Binding, columnUse } from '../../binding/binding.ts';
import { FileBinder } from '../../binding/file-binder.ts';
import { InputReader, type SourceColumns } from '../../binding/input-reader.ts';
import type { FirstFile } from '../../binding/sampled-file.ts';
import { noteLateDecimalMarks, noteStyles } from '../../binding/styles-across-files.ts';
import { toFailure } from '../../errors.ts';
import type { RowFilter } from '../../expr/row-filter.ts';
import { unpack } from '../../input/codecs/unpack.ts';
import { waysOutFor } from '../../input/format-question.ts';
import type { ColumnUse, RowCopier, ScanRequest } from '../../input/input-format.ts';
import type { MixedScanner } from '../../input/mixed-scanner.ts';
import { ReadAhead } from '../../input/read-ahead.ts';
import type { JobLogic, Mapper } from '../../jobs/job-logic.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { KeyFilter } from '../../keys/key-filter.ts';
import type { Lookups } from '../../keys/lookups/lookups.ts';
import type { RowEncoder } from '../../output/output-format.ts';
import type { ResultShape } from '../../output/result-shape.ts';
import { LISTED_INPUTS } from '../../output/summary.ts';
import type { DerivedColumn } from '../../schema/expression.ts';
import type { Job } from '../../schema/job.ts';
import { appendEntry } from '../../sort/entries.ts';
import type { BufferedFile } from '../../sort/output-buffer.ts';
import type { ByteReader, Storage } from '../../storage/storage.ts';
import {
  endsScan,
  isLasting,
  MAX_SCAN_WARNINGS,
  mostBadRowsKept,
  type Piece,
  type Receipt,
  type RejectKey,
} from '../work-files.ts';

export interface TaskSetup {
  storage: Storage;
  kernel: Kernel;
  job: Job;
  logic: JobLogic;
  derived: DerivedColumn[];
  sourceColumns: SourceColumns;
  /** Undefined if no file holds a record. */
  first: FirstFile | undefined;
  shape: ResultShape;
  keyFilter: KeyFilter | undefined;
  lookups: Lookups | undefined;
  scanner: MixedScanner;
  /** Writes to `partial`. */
  encoder: RowEncoder;
  partial: BufferedFile;
  rejects: BufferedFile;
  task: number;
  mayRescan: boolean;
  isOnlyTask: boolean;
  memoryMb: number;
  copier: RowCopier | undefined;
  onBytes?: (bytes: number) => void;
}

export class TaskScan {
  readonly receipt: Omit<Receipt, 'startedAt' | 'endedAt'>;
  readonly #setup: TaskSetup;
  readonly #reader: InputReader;
  readonly #binder: FileBinder;
  /** Made for the first file that has added columns, as all do where there is a `where` or a lookup. */
  #rowFilter: RowFilter | undefined;
  readonly #mapper: Mapper;
  #rejectsLeft: number;
  #hasLaterPieces = false;
  #latest: { binding: Binding; use: ColumnUse } | undefined;

  constructor(setup: TaskSetup) {
    const { storage, kernel, job, logic, shape, keyFilter, scanner, encoder, partial, task, mayRescan } = setup;
    this.#setup = setup;
    this.#reader = new InputReader(storage, job, logic, setup.derived, setup.sourceColumns);
    this.#binder = new FileBinder(this.#reader, setup.first, shape);
    this.#rejectsLeft = mostBadRowsKept(job) + 1;
    this.receipt = {
      tally: scanner.tally,
      passedRows: 0,
      matchedRows: 0,
      stretches: [],
      formats: {},
      styles: {},
      warnings: [],
      columns: scanner.notes,
      bytes: 0,
    };
    const output = { file: partial, stretches: this.receipt.stretches };
    this.#mapper =
      setup.copier?.createMapper(partial) ??
      logic.createMapper({
        storage,
        kernel,
        shape,
        matcher: keyFilter?.matcher,
        lookups: setup.lookups && { loaded: setup.lookups, tables: setup.sourceColumns.lookups ?? [] },
        output,
        encoder,
        task,
        mayRescan,
        isOnlyTask: setup.isOnlyTask,
        memoryMb: setup.memoryMb,
      });
  }

  /** `from` is the state to start a cut in, in place of a guess. */
  async scanPieces(pieces: Piece[], from: string | undefined): Promise<void> {
    const { receipt } = this;
    const wholeFiles = pieces.map(({ file, cut }) => (cut ? undefined : file));
    const ahead = new ReadAhead(this.#setup.storage, wholeFiles);
    try {
      for (let place = 0; place < pieces.length && !receipt.stop; place++) {
        const piece = pieces[place];
        this.#hasLaterPieces = place < pieces.length - 1;
        this.#mapper.startPiece?.(piece);
        if (piece.cut) await this.#scanExtent(piece, place, { ...piece.cut, from }, piece.cut.binding);
        else await this.#scanFile(piece, place, ahead.take(place));
      }
      if (!endsScan(receipt)) await this.#mapper.finish();
    } catch (error) {
      if (!isLasting(error)) throw error;
      const { completeFixes } = await import('../complete-fixes.ts');
      receipt.failure = toFailure(completeFixes(error, this.#setup.job));
      receipt.span = undefined;
    } finally {
      ahead.close();
    }
    receipt.passedRows = this.#rowFilter?.passedRows ?? 0;
    receipt.kinds = this.#rowFilter?.kinds;
    receipt.matchedRows = this.#setup.keyFilter?.matchedRows ?? 0;
    receipt.nearMisses = this.#setup.keyFilter?.matcher.nearMisses;
    receipt.lookups = this.#setup.lookups?.counts;
    receipt.decimal = this.#mapper.decimal;
    receipt.isCombined = this.#mapper.isCombined;
    receipt.notes = this.#mapper.notes;
    receipt.needsRescan = this.#mapper.needsRescan;
  }

  async #scanFile(piece: Piece, place: number, source: ByteReader | undefined): Promise<void> {
    const file = await unpack(this.#setup.storage, piece.file, piece.name, this.#countBytes, source);
    const bound = await this.#binder.bind(file, piece);
    if (!bound) return this.#showLines(file.sample.bytes);
    try {
      if (piece.index < LISTED_INPUTS) this.receipt.formats[piece.index] = bound.found;
      await this.#scanExtent(piece, place, { data: bound.data }, bound.binding);
    } finally {
      bound.data.close();
    }
  }

  /** A file with no records may still have titles or comments. */
  #showLines(text: Buffer): void {
    if (!this.#mapper.takeNonRow) return;
    for (const [above, line] of text
      .toString()
      .split(/\r\n?|\n/)
      .entries()) {
      this.#mapper.takeNonRow({ kind: line.startsWith('#') ? 'comment' : 'title', line: above + 1, cells: [line] });
    }
  }

  /** Small files mostly share their binding. */
  #useOf(binding: Binding): ColumnUse {
    if (this.#latest?.binding !== binding) {
      const use = { ...columnUse(binding, this.#setup.shape), seesTotals: this.#setup.logic.seesTotals };
      if (!this.#mapper.needsRescan) use.ranked = undefined;
      this.#latest = { binding, use };
    }
    return this.#latest.use;
  }

  async #scanExtent(piece: Piece, place: number, extent: ScanRequest['extent'], binding: Binding): Promise<void> {
    const { receipt } = this;
    const { name, file } = piece;
    noteStyles(receipt.styles, binding.styles, name);
    const request = this.#reader.requestFor(piece, this.#setup.first);
    const { format, added, tests, probes } = binding;
    if (added.length > 0 || probes)
      this.#rowFilter ??= new (await import('../../expr/row-filter.ts')).RowFilter(
        this.#setup.kernel,
        this.#setup.lookups,
      );
    this.#rowFilter?.open({ width: format.width, added, tests, probes });
    this.#setup.lookups?.open(binding);
    const add = this.#mapper.open(binding);
    const use = this.#useOf(binding);
    const wanted = piece.rows && new Set(piece.rows);
    const scan = { file, request, format, extent, use, rows: piece.rows };
    let scanned: Batch | undefined;
    const take = (batch: Batch): Promise<void> | undefined => {
      scanned = batch;
      if (this.#hasLaterPieces) batch.laterRows = Number.POSITIVE_INFINITY;
      this.#mapper.beforeFilters?.(batch);
      this.#rowFilter?.attach(batch);
      if (wanted) this.#keepWanted(batch, wanted);
      else this.#filter(batch, binding, name);
      return batch.count > 0 || this.#mapper.beforeFilters ? add(batch) : undefined;
    };
    const keySet = this.#setup.keyFilter?.matcher.search?.set;
    const span = await this.#setup.scanner.scan(scan, {
      consume: (batch) => {
        // The scanner adds a piece's rows to the task's tally only at its end.
        const loading = wanted ? undefined : keySet?.advance?.(receipt.tally.read + batch.tally.read);
        return loading ? loading.then(() => take(batch)) : take(batch);
      },
      reject: (row) =>
        this.#reject([place, row.line, row.cause.words, waysOutFor(row, request, this.#setup.job.where)], row.text),
      warn: (warning) => {
        if (receipt.warnings.length < MAX_SCAN_WARNINGS) receipt.warnings.push(warning);
      },
      threshold: this.#mapper.threshold,
      takeNonRow: this.#mapper.takeNonRow?.bind(this.#mapper),
      onBytes: this.#countBytes,
    });
    await this.#mapper.endScan?.(scan, span, receipt.tally);
    if (scanned) noteLateDecimalMarks(receipt.styles, scanned, name);
    receipt.span = span && { from: span.from, to: span.to, otherFrom: span.otherFrom, endLine: span.endLine };
    receipt.stop = span?.stop && { ...span.stop, piece: place };
  }

  /** They have passed the filters in the scan. */
  #keepWanted(batch: Batch, starts: Set<number>): void {
    batch.keepWhere((row) => starts.has((batch.places as RecordPlaces).startOf(row)));
    for (const turn of ['before where', 'after where'] as const) this.#setup.lookups?.match(batch, turn);
  }

  #filter(batch: Batch, binding: Binding, file: string): void {
    if (this.#rowFilter) this.#rowFilter.apply(batch, file);
    else batch.reject(batch.doubts);
    this.#setup.lookups?.dropUnmatched(batch);
    this.#setup.keyFilter?.apply(batch, binding.key, file);
  }

  readonly #countBytes = (bytes: number): void => {
    this.receipt.bytes += bytes;
    this.#setup.onBytes?.(bytes);
  };

  async #reject(key: RejectKey, text: Buffer): Promise<boolean> {
    const { rejects } = this.#setup;
    appendEntry(
      rejects,
      () => rejects.appendText(JSON.stringify(key)),
      () => rejects.append(text),
    );
    if (rejects.isFull) await rejects.flush();
    return --this.#rejectsLeft > 0;
  }
}
