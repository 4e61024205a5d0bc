/* A Parquet file's sample. The schema gives most columns' types, so cells are read only from the few that the job names. */
import { Batch } from '../../../batch/batch.ts';
import type { CopiedCells } from '../../../batch/vectors.ts';
import { withKernel } from '../../../kernel/kernel.ts';
import { SCALAR_BOOLEAN } from '../../../kernel/parquet-memory-map.ts';
import { KIB } from '../../../limits.ts';
import type { NativeType } from '../../../parquet/schema.ts';
import { ignoreDataFault } from '../../../parquet/spec.ts';
import { matchColumn } from '../../../schema/column-refs.ts';
import { sumOf } from '../../../sum.ts';
import type { CellType, ValueKind } from '../../../values/values.ts';
import type { FormatRequest } from '../../format-request.ts';
import { RowSample } from '../../table-sample.ts';
import { columnAt, formatOf, lookalikePaths, type ParquetFormat } from './columns.ts';
import { GroupVectors, Workspace } from './group-vectors.ts';
import type { ParquetFile } from './parquet-file.ts';
import { Bundle, ReadPlan } from './read-plan.ts';
import { storedTypeOf, valueKindOf } from './scalar-writer.ts';

const SAMPLED_ROWS = 1000;
const SAMPLED_CELLS = 200_000;
/** What is fetched of a column at first. */
const FETCHED_BYTES = 256 * KIB;

/** Of one column. The type of most is known, and then few of their cells are ever looked at. */
class FirstCells {
  /** One for each row group. */
  readonly parts: CopiedCells[] = [];
  readonly #texts: string[] = [];

  get count(): number {
    return sumOf(this.parts, ({ count }) => count);
  }

  texts(limit = Number.POSITIVE_INFINITY): string[] {
    const texts = this.#texts;
    let first = 0;
    for (const part of this.parts) {
      while (texts.length < Math.min(limit, first + part.count)) texts.push(part.text(texts.length - first));
      first += part.count;
    }
    return texts.slice(0, limit);
  }
}

export class ParquetSample extends RowSample<ParquetFormat> {
  readonly #file: ParquetFile;
  readonly #cells: Map<number, FirstCells>;

  static async take(file: ParquetFile, request: FormatRequest): Promise<ParquetSample> {
    const lookalikes = request.wantsLookalikes ? lookalikePaths(file, request.columns) : [];
    const format = formatOf(file, [...request.columns, ...(request.joined ?? []), ...lookalikes]);
    const refs = [
      ...request.columns,
      ...(request.keyNames ?? []),
      ...(request.keyNames && format.width === 1 ? [1] : []),
    ];
    const named = new Set(refs.flatMap((ref) => matchColumn(format, ref, file.name) ?? []));
    // The first file's cells also serve as examples in messages.
    const columns = [...named].filter((column) => !request.first || kindAt(file, format, column) === undefined);
    return new ParquetSample(file, format, await readFirstCells(file, format, columns));
  }

  private constructor(file: ParquetFile, format: ParquetFormat, cells: Map<number, FirstCells>) {
    super({
      format,
      bytesPerRow: file.bytes.length / Math.max(1, file.rows),
      rows: rowsOf(cells, format.width),
      hasTypedNumbers: (column) => kindAt(file, format, column) === 'number',
    });
    this.#file = file;
    this.#cells = cells;
  }

  /** Spares making the rows, which are as wide as the file. */
  override cells(column: number, limit = Number.POSITIVE_INFINITY): string[] {
    const [any] = this.#cells.values();
    return this.#cells.get(column)?.texts(limit) ?? new Array(Math.min(limit, any?.count ?? 0)).fill('');
  }

  valueKind(column: number): ValueKind | undefined {
    return kindAt(this.#file, this.format, column);
  }

  holdsOnlyValues(column: number): boolean {
    const { target } = columnAt(this.#file, this.format, column);
    return target.kind === 'leaf' && ['exact', 'date'].includes(storedTypeOf(target.type));
  }

  cellType(column: number, role: 'key' | 'written'): CellType {
    const { target } = columnAt(this.#file, this.format, column);
    const native: NativeType = {
      parquet: target,
      escapesBytes: role === 'written' || (target.kind === 'leaf' && !target.type.isText),
    };
    if (role === 'written' || target.kind !== 'leaf') return { kind: 'json', native };
    return { kind: target.type.kind === SCALAR_BOOLEAN ? 'boolean' : (valueKindOf(target.type) ?? 'text'), native };
  }
}

/** As many of the first rows as a sample has, in all the file's own columns. */
export async function readFirstRows(file: ParquetFile, format: ParquetFormat): Promise<string[][]> {
  return [...rowsOf(await readFirstCells(file, format, [...file.schema.fields.keys()]), format.width)];
}

function kindAt(file: ParquetFile, format: ParquetFormat, column: number): ValueKind | undefined {
  const { target } = columnAt(file, format, column);
  return target.kind === 'leaf' ? valueKindOf(target.type) : 'text';
}

/** The columns that were not read are empty. */
function* rowsOf(cells: Map<number, FirstCells>, width: number): Generator<string[]> {
  const columns = [...cells].map(([column, first]) => ({ column, texts: first.texts() }));
  for (let place = 0; place < (columns[0]?.texts.length ?? 0); place++) {
    const row = new Array<string>(width).fill('');
    for (const { column, texts } of columns) row[column] = texts[place];
    yield row;
  }
}

/** A fault ends the sample, and is left for the scan: statistics may spare it that row group. */
async function readFirstCells(
  file: ParquetFile,
  format: ParquetFormat,
  columns: number[],
): Promise<Map<number, FirstCells>> {
  const cells = new Map(columns.map((column): [number, FirstCells] => [column, new FirstCells()]));
  if (columns.length === 0) return cells;
  const plan = new ReadPlan(file, format, { examined: columns, written: [], tests: [] });
  let rowsLeft = Math.min(SAMPLED_ROWS, Math.ceil(SAMPLED_CELLS / format.width));
  await withKernel(undefined, async (kernel) => {
    const [batch, space] = [new Batch(kernel), new Workspace(kernel)];
    const groups = file.groups.filter(({ rows, firstRow }) => rows > 0 && firstRow < rowsLeft);
    const bundle = new Bundle(
      file,
      groups.map((group) => plan.planGroup(group)),
      columns.length * FETCHED_BYTES,
    );
    for (const planned of bundle.groups) {
      const vectors = new GroupVectors(batch, space, plan, bundle, planned);
      vectors.endAt(rowsLeft);
      await vectors.moveTo(0, Math.min(rowsLeft, planned.group.rows));
      const parts = columns.map((column) => vectors.copyCells(column));
      for (const [place, column] of columns.entries()) cells.get(column)?.parts.push(parts[place]);
      vectors.release();
      rowsLeft -= planned.group.rows;
      if (batch.count < planned.group.rows) break;
    }
  }).catch(ignoreDataFault);
  return cells;
}
