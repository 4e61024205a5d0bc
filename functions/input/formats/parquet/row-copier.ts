/*
 * Writes rows of Parquet to a Parquet result with no text in between. A map task turns the kept rows of each row group
 * into a row group of the result, so the bytes do not depend on the split, and Reduce need only add the footer.
 */
import type { Batch } from '../../../batch/batch.ts';
import { EMPTY_COLUMN } from '../../../batch/projection.ts';
import { withKernel } from '../../../kernel/kernel.ts';
import { KIB, MIB } from '../../../limits.ts';
import { type ResultSchema, resultSchema, typeLike } from '../../../output/formats/parquet/result-schema.ts';
import { type ResultShape, resultCellTypes, uniqueNames } from '../../../output/result-shape.ts';
import { REPORTED_ROWS } from '../../../output/result-writer.ts';
import { ChunkWriter, type WrittenChunk } from '../../../parquet/chunk-writer.ts';
import { FILE_START, footerOf, type WrittenGroup } from '../../../parquet/footer-writer.ts';
import type { LeafType } from '../../../parquet/leaf-type.ts';
import { PACKERS } from '../../../parquet/page-packers.ts';
import { type Leaf, leavesOf, type NativeType, type SchemaNode } from '../../../parquet/schema.ts';
import { BufferedFile } from '../../../sort/output-buffer.ts';
import type { PinnedFile, Storage } from '../../../storage/storage.ts';
import { sumOf } from '../../../sum.ts';
import type { CopyingMapper, RowCopier } from '../../input-format.ts';
import { copyChunk } from './chunk-copier.ts';
import { ChunkReader } from './chunk-reader.ts';
import { formatOf } from './columns.ts';
import { FileBytes } from './file-bytes.ts';
import { GroupVectors, Workspace } from './group-vectors.ts';
import { type Chunk, ParquetFile } from './parquet-file.ts';
import { readFirstRows } from './parquet-sample.ts';

/** Row groups with fewer rows on average are slow to read, so Reduce joins them into groups of the usual size. */
const LEAST_MEAN_ROWS = 30_000;
const JOINED = { rows: 120_000, unpackedBytes: 64 * MIB };
/** One function could not join more in its time, and so large a result has large row groups in bytes. */
const MOST_JOINED_BYTES = 4096 * MIB;
const GATHERED_BYTES = 64 * KIB;

/** A leaf of the input, or none for a column that its file lacks, and the result's definition level for each of its own. */
interface Source {
  leaf?: Leaf;
  levels?: Uint8Array;
}

export function parquetRowCopier(shape: ResultShape): RowCopier | undefined {
  const natives = resultCellTypes(shape).map(({ native }) => (native as Partial<NativeType> | undefined)?.parquet);
  if (shape.format !== 'parquet' || natives.includes(undefined)) return undefined;
  const schema = resultSchema(uniqueNames(shape), (natives as SchemaNode[]).map(typeLike));
  return {
    createMapper: (target) => new GroupCopier(schema, target),
    async join(storage, parts, location) {
      const written = parts.flatMap(({ partial, notes }) =>
        partial ? { partial, groups: notes as WrittenGroup[] } : [],
      );
      let groups = written.flatMap((part) => part.groups);
      const isScattered = groups.length > 1 && sumOf(groups, ({ rows }) => rows) < LEAST_MEAN_ROWS * groups.length;
      const partials = written.map(({ partial }) => partial);
      let file: PinnedFile;
      if (isScattered && sumOf(partials, ({ bytes }) => bytes) <= MOST_JOINED_BYTES) {
        const target = new BufferedFile(storage, location);
        file = await target.complete(async () => {
          target.append(FILE_START);
          groups = await joinGroups(
            written.map((part) => asFile(storage, part.partial, schema, part.groups, 0)),
            schema,
            target,
          );
          target.append(footerOf(schema, groups));
        });
      } else file = await storage.concatenate(location, [FILE_START, ...partials, footerOf(schema, groups)]);
      const start = asFile(storage, file, schema, groups.slice(0, REPORTED_ROWS));
      return { file, firstRows: await readFirstRows(start, formatOf(start, [])).finally(() => start.close()) };
    },
  };
}

class GroupCopier implements CopyingMapper {
  needsRescan = false;
  readonly notes: WrittenGroup[] = [];
  readonly #schema: ResultSchema;
  readonly #target: BufferedFile;
  /** The kept rows of the row group at hand. */
  #rows = new Uint32Array(0);
  #count = 0;

  constructor(schema: ResultSchema, target: BufferedFile) {
    this.#schema = schema;
    this.#target = target;
  }

  open({ output }: { output: number[] }): (batch: Batch) => Promise<void> {
    let sources: Source[] | undefined;
    return async (batch) => {
      const { vectors } = batch;
      if (vectors instanceof GroupVectors) sources ??= this.#sourcesOf(vectors, output);
      if (!sources) this.needsRescan = true;
      else if (!this.needsRescan) this.#keep(batch, vectors as GroupVectors, sources);
    };
  }

  async finish(): Promise<void> {}

  /** Undefined unless each column has the very type of the result's. */
  #sourcesOf({ plan }: GroupVectors, columns: number[]): Source[] | undefined {
    const sources = columns.flatMap((column, place): (Source | undefined)[] => {
      const { node } = this.#schema.fields[place];
      if (column === EMPTY_COLUMN) return leavesOf(node).map(() => ({}));
      const own = column < plan.format.width ? plan.column(column) : undefined;
      return own?.steps.length === 0 ? pairLeaves(own.root, node, new Uint8Array(256)) : [undefined];
    });
    return sources.includes(undefined) ? undefined : (sources as Source[]);
  }

  #keep(batch: Batch, vectors: GroupVectors, sources: Source[]): void {
    const { rows } = vectors.planned.group;
    if (!vectors.afterScan) {
      vectors.bundle.prefetch(sources.flatMap(({ leaf }) => leaf ?? []));
      vectors.afterScan = () => this.#writeGroup(vectors, sources);
      if (this.#rows.length < rows) this.#rows = new Uint32Array(rows);
      this.#count = 0;
    }
    const [selected, kept, { firstRow }] = [batch.selectedRows(), this.#rows.subarray(this.#count), vectors];
    for (let place = 0; place < selected.length; place++) kept[place] = firstRow + selected[place];
    this.#count += selected.length;
  }

  async #writeGroup({ plan, planned, bundle, space }: GroupVectors, sources: Source[]): Promise<void> {
    const rows = this.#rows.subarray(0, this.#count);
    const chunks = await writeChunks(this.#schema, this.#target, async function* (writer) {
      const { leaf, levels } = sources[writer.leaf.index];
      const chunk = leaf && planned.chunks.get(leaf);
      if (!chunk) for (let left = rows.length; left > 0; left--) writer.addNull(0, 0);
      else
        yield* copyChunk(
          space,
          new ChunkReader(plan.file, chunk, space.memory, bundle.partBytes(chunk)),
          rows,
          writer,
          levels,
        );
    });
    this.notes.push({ rows: rows.length, chunks });
  }
}

/**
 * Pairs the leaves of a column with those of the result's, in which every node may be null. `levels` is filled in for the
 * nodes above. A leaf that has no equal gives undefined.
 */
function pairLeaves(from: SchemaNode, to: SchemaNode, outerLevels: Uint8Array): (Source | undefined)[] {
  const levels = outerLevels.slice().fill(to.definition, from.definition);
  if (from.kind === 'leaf' && to.kind === 'leaf')
    return [storesAlike(from.type, to.type) ? { leaf: from, levels } : undefined];
  if (from.kind === 'struct' && to.kind === 'struct' && from.fields.length === to.fields.length) {
    return from.fields.flatMap(({ name, node }, place) =>
      name === to.fields[place].name ? pairLeaves(node, to.fields[place].node, levels) : undefined,
    );
  }
  levels.fill(to.definition + 1, from.definition + 1);
  if (from.kind === 'list' && to.kind === 'list') return pairLeaves(from.element, to.element, levels);
  if (from.kind !== 'map' || to.kind !== 'map' || from.key.definition > from.definition + 1) return [undefined];
  return [...pairLeaves(from.key, to.key, levels), ...pairLeaves(from.value, to.value, levels)];
}

function storesAlike(from: LeafType, to: LeafType): boolean {
  const traits = ({
    physical,
    size,
    kind,
    scale,
    isUtc = false,
    precision,
    bits = 8 * size,
    isAlwaysNull = false,
  }: LeafType): string => [physical, size, kind, scale, isUtc, precision, bits, isAlwaysNull].join();
  return traits(from) === traits(to);
}

/** Writes one row group. `fill` adds a leaf's entries, and gives the pages that are ready. */
async function writeChunks(
  { leaves }: ResultSchema,
  target: BufferedFile,
  fill: (writer: ChunkWriter) => AsyncIterable<Uint8Array>,
): Promise<WrittenChunk[]> {
  const chunks: WrittenChunk[] = [];
  for (const leaf of leaves) {
    const writer = new ChunkWriter(leaf, 'SNAPPY', PACKERS.SNAPPY);
    for await (const page of fill(writer)) await storePage(page, target);
    writer.finish();
    for (const page of writer.takePages()) await storePage(page, target);
    chunks.push(writer.written);
  }
  return chunks;
}

/** Small pages and headers are gathered, so that each does not cost a write of its own. */
async function storePage(page: Uint8Array, target: BufferedFile): Promise<void> {
  if (page.length > GATHERED_BYTES || target.isFull) await target.flush(page);
  else target.append(Buffer.from(page));
}

/** Writes the row groups of the files again, neighbours as one. */
function joinGroups(files: ParquetFile[], schema: ResultSchema, target: BufferedFile): Promise<WrittenGroup[]> {
  return withKernel(undefined, async (kernel) => {
    const space = new Workspace(kernel);
    const joined: WrittenGroup[] = [];
    let members: { file: ParquetFile; chunks: Chunk[] }[] = [];
    let [rows, unpackedBytes] = [0, 0];
    const endGroup = async (): Promise<void> => {
      const held = [...new Set(members.map(({ file }) => file))].map((file) => {
        const chunks = members.flatMap((member) => (member.file === file ? member.chunks : []));
        return { file, ranges: file.bytes.prefetch([[chunks[0].start, chunks[chunks.length - 1].end]]) };
      });
      const allRows = new Uint32Array(rows).map((_, row) => row);
      const chunks = await writeChunks(schema, target, async function* (writer) {
        for (const member of members) {
          const chunk = member.chunks[writer.leaf.index];
          yield* copyChunk(
            space,
            new ChunkReader(member.file, chunk, space.memory, 0),
            allRows.subarray(0, chunk.group.rows),
            writer,
          );
        }
      });
      for (const { file, ranges } of held) file.bytes.release(ranges);
      joined.push({ rows, chunks });
      [members, rows, unpackedBytes] = [[], 0, 0];
    };
    for (const file of files) {
      for (const group of file.groups) {
        const chunks = file.chunksOf(group, file.schema.leaves);
        members.push({ file, chunks });
        rows += group.rows;
        unpackedBytes += sumOf(chunks, (chunk) => chunk.unpackedBytes);
        if (rows >= JOINED.rows || unpackedBytes >= JOINED.unpackedBytes) await endGroup();
      }
    }
    if (rows > 0) await endGroup();
    return joined;
  });
}

/** Lets row groups be read that have no footer of their own. */
function asFile(
  storage: Storage,
  stored: PinnedFile,
  schema: ResultSchema,
  groups: WrittenGroup[],
  start?: number,
): ParquetFile {
  // An offset of 0 would mean that there is no dictionary. The reader finds it among the pages.
  const plain = groups.map(({ rows, chunks }) => ({
    rows,
    chunks: chunks.map((chunk) => ({ ...chunk, dictionaryBytes: 0 })),
  }));
  return new ParquetFile(new FileBytes(storage, stored), stored.location, footerOf(schema, plain, start));
}
