/* Scans row groups into batches. A row's number in its file stands for its line. */
import { Batch, type Tally } from '../../../batch/batch.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { BATCH_ROWS } from '../../../kernel/memory-map.ts';
import { formatRecord } from '../../../kernel/strict-text.ts';
import { MIB } from '../../../limits.ts';
import type { Leaf } from '../../../parquet/schema.ts';
import { ignoreDataFault } from '../../../parquet/spec.ts';
import { isS3, type Storage } from '../../../storage/storage.ts';
import type { RowSink, Scanner, ScanRequest, Span } from '../../input-format.ts';
import { ruleOutByBloomFilters } from './bloom-filters.ts';
import type { ParquetFormat } from './columns.ts';
import { FileBytes } from './file-bytes.ts';
import { GroupVectors, Workspace } from './group-vectors.ts';
import { ParquetFile, type RowGroup } from './parquet-file.ts';
import { Bundle, type PlannedGroup, RankedGroups, ReadPlan } from './read-plan.ts';

/** A row group starts in the same state wherever it lies, so no task has to guess. */
const STATE = 'row group';
/** A read from disk costs little, and small buffers are soon used again, while they are in the processor's cache. */
const DISK_BUNDLE_BYTES = MIB;

export class ParquetScanner implements Scanner<ParquetFormat, ParquetFile> {
  readonly #storage: Storage;
  readonly #batch: Batch;
  readonly #space: Workspace;

  constructor(kernel: Kernel, storage: Storage) {
    this.#storage = storage;
    this.#batch = new Batch(kernel);
    this.#space = new Workspace(kernel);
  }

  get tally(): Tally {
    return this.#batch.tally;
  }

  async scan(request: ScanRequest<ParquetFormat, ParquetFile>, sink: RowSink): Promise<Span> {
    const { extent, format, use } = request;
    const bytes = 'data' in extent ? extent.data.bytes : new FileBytes(this.#storage, request.file);
    bytes.onBytes = sink.onBytes;
    try {
      const file = 'data' in extent ? extent.data : await ParquetFile.open(bytes, request.request.file);
      const groups = 'data' in extent ? file.groups : file.groups.slice(extent.start, extent.end);
      const lineOfRowZero = 'data' in extent || extent.isFirst ? 1 : -groups[0].firstRow;
      const plan = new ReadPlan(file, format, use, isS3(request.file.location) ? undefined : DISK_BUNDLE_BYTES);
      const scan = new GroupScan(this.#batch, this.#space, plan, sink, lineOfRowZero);
      if ('data' in extent && extent.atLeastBytes !== undefined) await scan.scanStart(extent.atLeastBytes);
      else if (request.rows) await scan.scanRows(request.rows);
      else await scan.scanGroups(groups);
      const endRow = groups.reduce((rows, group) => rows + group.rows, groups[0]?.firstRow ?? 0);
      return { from: STATE, to: STATE, endLine: lineOfRowZero + endRow, stop: scan.stop };
    } finally {
      if (!('data' in extent)) bytes.close();
    }
  }
}

class GroupScan {
  /** Set once the sink has had enough. */
  stop: Span['stop'];
  readonly #batch: Batch;
  readonly #space: Workspace;
  readonly #plan: ReadPlan;
  readonly #sink: RowSink;
  readonly #lineOfRowZero: number;
  /** How many rows the tally will have read when the scan ends. */
  #rowsAtEnd = Number.POSITIVE_INFINITY;

  constructor(batch: Batch, space: Workspace, plan: ReadPlan, sink: RowSink, lineOfRowZero: number) {
    this.#batch = batch;
    this.#space = space;
    this.#plan = plan;
    this.#sink = sink;
    this.#lineOfRowZero = lineOfRowZero;
    batch.lineOf = (row) => lineOfRowZero + (batch.places?.startOf(row) ?? 0);
  }

  async scanGroups(groups: RowGroup[]): Promise<void> {
    await ruleOutByBloomFilters(this.#plan, groups, this.#batch.kernel);
    const ranked = RankedGroups.of(this.#plan);
    const isSkipped = ranked && ((group: RowGroup): boolean => this.#skipIfOutranked(group, ranked));
    if (ranked && Number.isFinite(ranked.promised)) this.#sink.threshold?.promise(ranked.promised);
    this.#rowsAtEnd = groups.reduce((rows, group) => rows + group.rows, this.#batch.tally.read);
    const bundles = this.#plan.bundles(ranked?.bestFirst(groups) ?? groups, isSkipped);
    await this.#eachGroup(bundles, this.#plan.examined, async (bundle, planned) => {
      if (planned.isRuledOut || !isSkipped?.(planned.group)) await this.#scanGroup(bundle, planned, planned.group.rows);
    });
  }

  /** Offers only these rows of the file, which rise, and reads only the pages that they lie in. */
  async scanRows(rows: number[]): Promise<void> {
    const { file, use } = this.#plan;
    const byGroup = new Map<RowGroup, number[]>();
    let place = 0;
    for (const group of file.groups) {
      const own: number[] = [];
      while (rows[place] < group.firstRow + group.rows) own.push(rows[place++] - group.firstRow);
      if (own.length > 0) byGroup.set(group, own);
    }
    const leaves = this.#plan.leavesOf([...use.examined, ...use.written]);
    await this.#eachGroup(this.#plan.bundles([...byGroup.keys()]), leaves, async (bundle, planned) => {
      const vectors = new GroupVectors(this.#batch, this.#space, this.#plan, bundle, planned);
      let left = byGroup.get(planned.group) as number[];
      vectors.endAt(left[left.length - 1] + 1);
      while (left.length > 0) {
        const [first] = left;
        await vectors.moveTo(first, (left.findLast((row) => row < first + BATCH_ROWS) as number) + 1);
        const inBatch = left.filter((row) => row < first + vectors.rowCount);
        left = left.slice(inBatch.length);
        vectors.select(inBatch.map((row) => row - first));
        await this.#offer(vectors);
      }
      vectors.release();
    });
  }

  /** Scans the rows that the file's first `bytes` stand for. A fault is left for the full scan, which may never meet it. */
  async scanStart(bytes: number): Promise<void> {
    const { file } = this.#plan;
    const group = file.groups.find(({ rows }) => rows > 0);
    if (!group) return;
    try {
      const planned = this.#plan.planGroup(group);
      const rows = Math.min(group.rows, Math.ceil((file.rows * bytes) / file.bytes.length));
      await this.#scanGroup(new Bundle(file, [planned], (planned.bytes * rows) / group.rows), planned, rows);
    } catch (error) {
      ignoreDataFault(error);
    }
  }

  async #scanGroup(bundle: Bundle, planned: PlannedGroup, rows: number): Promise<void> {
    const { tally, causes } = this.#batch;
    if (this.stop) return;
    if (planned.isRuledOut) {
      tally.read += rows;
      tally.dropped += rows;
      return;
    }
    const vectors = new GroupVectors(this.#batch, this.#space, this.#plan, bundle, planned);
    for (let row = 0; row < rows && !this.stop; row += vectors.rowCount) {
      await vectors.moveTo(row, rows);
      tally.read += vectors.rowCount;
      this.#batch.laterRows = this.#rowsAtEnd - tally.read;
      await this.#offer(vectors);
      if (causes.size > 0) await this.#reject(vectors, planned.group);
    }
    vectors.release();
    if (!this.stop) await vectors.afterScan?.();
  }

  /** The `leaves` of the next bundle are on their way while one is scanned. */
  async #eachGroup(
    bundles: Generator<Bundle>,
    leaves: Leaf[],
    scan: (bundle: Bundle, planned: PlannedGroup) => Promise<void>,
  ): Promise<void> {
    const fetchNext = (): Bundle | undefined => {
      const { value: bundle } = bundles.next();
      bundle?.prefetch(leaves);
      return bundle;
    };
    for (let bundle = fetchNext(); bundle && !this.stop; ) {
      const next = fetchNext();
      for (const planned of bundle.groups) await scan(bundle, planned);
      bundle.release();
      bundle = next;
    }
  }

  /** Counts the rows of a group that is skipped. */
  #skipIfOutranked(group: RowGroup, ranked: RankedGroups): boolean {
    if (!ranked.isOutranked(group, this.#sink.threshold?.current())) return false;
    const { tally } = this.#batch;
    tally.read += group.rows;
    if (!ranked.isFiltered) tally.missing += ranked.nullsOf(group);
    else {
      tally.dropped += group.rows;
      tally.outranked += group.rows;
    }
    return true;
  }

  async #offer(vectors: GroupVectors): Promise<void> {
    const batch = this.#batch;
    for (batch.isRepeat = false; ; batch.isRepeat = true) {
      await this.#sink.consume(batch);
      if (vectors.heldBack.length === 0) return;
      vectors.select(vectors.heldBack);
    }
  }

  /** A bad row's text is its cells in the columns that the job uses. */
  async #reject(vectors: GroupVectors, group: RowGroup): Promise<void> {
    const { causes, tally } = this.#batch;
    const { examined, written } = this.#plan.use;
    const columns = [...new Set([...examined, ...written])].sort((a, b) => a - b);
    await vectors.cover(this.#plan.leavesOf(columns));
    for (const [row, cause] of [...causes].sort((a, b) => a[0] - b[0])) {
      vectors.select([row]);
      const text = Buffer.from(
        formatRecord(
          columns.map((column) => vectors.copyCells(column).text(0)),
          ',',
        ),
      );
      const line = this.#lineOfRowZero + vectors.startOf(row);
      tally.bad++;
      const words = `${cause.words} (in row group ${group.index + 1})`;
      if (await this.#sink.reject({ line, cause: { ...cause, words }, text })) continue;
      this.stop = { line };
      break;
    }
    causes.clear();
  }
}
