/* A mirror's scan: it lists the dropped records and, for an erasure, has all that is kept searched for keys. */

import type { Batch, Tally } from '../../batch/batch.ts';
import type { Binding } from '../../binding/binding.ts';
import type { Input } from '../../binding/input-reader.ts';
import { loadInputFormat } from '../../input/formats/list.ts';
import type { ScanRequest, Span } from '../../input/input-format.ts';
import type { FileInspector, KeyTest } from '../../input/mirror/mirror-writer.ts';
import { partitionsOf } from '../../input/sources/path-columns.ts';
import type { NonRow } from '../../input/table-sample.ts';
import type { KeyMatcher } from '../../keys/key-matcher.ts';
import type { DerivedColumn } from '../../schema/expression.ts';
import type { InputType } from '../../schema/format.ts';
import { isErasure, type SemiJoinJob } from '../../schema/semi-join.ts';
import type { BufferedFile } from '../../sort/output-buffer.ts';
import { depthOfName, listMembers } from '../../values/member-paths.ts';
import { columnKey } from '../../values/text.ts';
import type { MapContext, Mapper } from '../job-logic.ts';
import { isOneCell, type JobKey, type KeyPlaces } from './key-places.ts';
import { RowAudit } from './row-audit.ts';
import { type Doubt, PAIR_BYTES, type PieceNotes } from './scan-notes.ts';
import { TextAudit } from './text-audit.ts';

/** Enough for one fix to name every spelling of a column. */
const MOST_DOUBTS = 25;

export class MirrorMapper implements Mapper {
  readonly notes: PieceNotes[] = [];
  readonly #context: MapContext;
  readonly #partial: BufferedFile;
  readonly #key: JobKey;
  /** Only an erasure has them. */
  readonly #audits: { matcher: KeyMatcher; rows: RowAudit; texts: TextAudit } | undefined;
  readonly #inspectors = new Map<InputType, FileInspector | undefined>();
  #readBefore = 0;
  #allRows = new Uint32Array(0);

  constructor(context: MapContext, job: SemiJoinJob, key: JobKey, derived: DerivedColumn[]) {
    const { kernel, matcher, output } = context;
    this.#context = context;
    this.#partial = output.file;
    this.#key = key;
    if (!matcher || !isErasure(job)) return;
    const rows = new RowAudit(kernel, key, matcher, (doubt) => this.#doubt(doubt));
    this.#audits = { matcher, rows, texts: new TextAudit(key, matcher, job.format ?? {}, derived, context.lookups) };
  }

  startPiece({ index, file }: Input): void {
    const at = this.#partial.totalBytes;
    this.#audits?.texts.open(undefined);
    const keyPath = this.#audits?.texts.findKeyFolder(file.location);
    this.notes.push({ index, read: 0, kept: 0, removed: 0, listed: [at, at], droppedTo: 0, keyPath });
  }

  open(binding: Binding): (batch: Batch) => Promise<void> {
    const { notes, format } = binding;
    this.#audits?.texts.open(binding);
    const rows = this.#audits?.rows;
    this.#piece.type = format.type;
    if (rows) Object.assign(rows, { places: notes, hasContainers: format.ownWidth !== undefined });
    return (batch) => {
      this.#listDropped(batch);
      if (batch.count > 0) rows?.checkKept(batch);
      return this.#partial.isFull ? this.#partial.flush() : Promise.resolve();
    };
  }

  beforeFilters(batch: Batch): void {
    this.#allRows = batch.selectedRows().slice();
    this.#audits?.rows.checkRepeats(batch);
  }

  takeNonRow({ kind, line, cells }: NonRow): void {
    if (!this.#audits) return;
    const { rows, texts } = this.#audits;
    if (kind === 'envelope') rows.checkRecord(listMembers(cells[0]), () => line);
    else this.#doubt(texts.checkLine({ kind, line, cells }));
  }

  async endScan(scan: ScanRequest, span: Span | undefined, tally: Tally): Promise<void> {
    const piece = this.#piece;
    const places = this.#audits?.rows.places;
    const startsFile = 'data' in scan.extent || scan.extent.isFirst;
    piece.read = tally.read - this.#readBefore;
    piece.listed[1] = this.#partial.totalBytes;
    this.#readBefore = tally.read;
    if (!span || span.stop) return;
    if (places) this.#noteSources(scan, span, places);
    for (const line of (startsFile && places?.above) || []) this.takeNonRow(line);
    await this.#inspect(scan, startsFile, places);
  }

  async finish(): Promise<void> {}

  get #piece(): PieceNotes {
    return this.notes[this.notes.length - 1];
  }

  #listDropped(batch: Batch): void {
    const { places } = batch;
    if (!places) throw new Error('This format does not say where its records lie.');
    const [piece, partial, all, kept] = [this.#piece, this.#partial, this.#allRows, batch.selectedRows()];
    piece.kept += kept.length;
    piece.removed += all.length - kept.length;
    if (kept.length === all.length) return;
    partial.reserve(PAIR_BYTES * (all.length - kept.length));
    const firstPair = partial.length;
    let keptSoFar = 0;
    for (let place = 0; place < all.length; place++) {
      const row = all[place];
      if (kept[keptSoFar] === row) {
        keptSoFar++;
        continue;
      }
      const start = places.startOf(row);
      // A record that follows a dropped one only makes that stretch longer.
      if (partial.length === firstPair || start !== piece.droppedTo) {
        partial.length = partial.bytes.writeDoubleLE(start, partial.length) + PAIR_BYTES / 2;
      }
      piece.droppedTo = places.endOf(row);
      partial.bytes.writeDoubleLE(piece.droppedTo, partial.length - PAIR_BYTES / 2);
    }
  }

  #doubt(doubt: Doubt | undefined): void {
    if (!doubt) return;
    this.#piece.doubts ??= [];
    const { doubts } = this.#piece;
    const isKnown = ({ problem, columns }: Doubt): boolean =>
      problem === doubt.problem && `${columns}` === `${doubt.columns}`;
    if (doubts.length < MOST_DOUBTS && !doubts.some(isKnown)) doubts.push(doubt);
  }

  #noteSources({ file }: ScanRequest, { absent }: Span, { sources, lookalikes }: KeyPlaces): void {
    const piece = this.#piece;
    if (lookalikes.length > 0) piece.lookalikes = lookalikes.map(({ ref }) => ref);
    const folders = sources.map(({ name = '' }) => partitionsOf(file.location).get(columnKey(name)));
    piece.sources = [...sources.keys()].filter((place) => {
      const { name = '', constant } = sources[place];
      return folders[place] || (constant !== '' && !absent?.paths.some((path) => columnKey(path) === columnKey(name)));
    });
    // A key that is made from the file's name shows only in the rows that it drops.
    if (piece.removed === 0 || sources.some(({ constant }) => constant === undefined)) return;
    const ends = sources.map(({ constant }, place) =>
      constant === '' ? 0 : (folders[place]?.end ?? file.location.length),
    );
    piece.keyPath ??= { folder: file.location.slice(0, Math.max(...ends)), name: sources[0].name ?? '' };
  }

  /** For a format whose files hold more than their records. */
  async #inspect(scan: ScanRequest, startsFile: boolean, places: KeyPlaces | undefined): Promise<void> {
    const [piece, audits, { kernel, storage }] = [this.#piece, this.#audits, this.#context];
    const type = piece.type as InputType;
    if (!this.#inspectors.has(type)) {
      const writer = await (await loadInputFormat(type)).loadMirror?.();
      this.#inspectors.set(type, writer?.createInspector?.(kernel, storage));
    }
    const inspector = this.#inspectors.get(type);
    // A file that loses a row is written anew in any case.
    const searched = places && piece.removed === 0 ? [...places.sources, ...places.lookalikes] : [];
    const columns = searched.map(({ column }) => column).filter((column) => column < scan.format.width);
    if (!inspector || (!startsFile && columns.length === 0)) return;
    // Part of a key cannot be looked up, nor can what a key is derived from.
    const mayHoldKey: KeyTest = (texts, storedAs) =>
      !isOneCell(this.#key) ||
      (
        audits?.matcher.probe(
          texts.map((text) => [text]),
          storedAs,
        ) ?? []
      ).includes(true);
    const { leftover, rowLabels, texts } = await inspector(scan, columns, mayHoldKey);
    Object.assign(piece, { leftover, rowLabels });
    if (!places || !startsFile) return;
    const keyMetadata = audits?.texts.findInMetadata(texts, places);
    if (keyMetadata?.length) piece.keyMetadata = keyMetadata;
    if (rowLabels && places.sources.some(({ name = '' }) => depthOfName(rowLabels, name) === 0)) {
      this.#doubt({
        problem: `pandas stored "${rowLabels}" as a range in the metadata, where it is not read as a key column.`,
      });
    }
  }
}
