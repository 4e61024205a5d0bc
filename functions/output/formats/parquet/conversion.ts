/* Turns strict rows into Parquet's row groups. */
import {
  SCALAR_DATE,
  SCALAR_FLOAT,
  SCALAR_INT96,
  SCALAR_TEXT,
  SCALAR_TIMESTAMP,
} from '../../../kernel/parquet-memory-map.ts';
import { cellText } from '../../../kernel/strict-text.ts';
import { MIB } from '../../../limits.ts';
import { ChunkWriter } from '../../../parquet/chunk-writer.ts';
import type { WrittenGroup } from '../../../parquet/footer-writer.ts';
import { PACKERS } from '../../../parquet/page-packers.ts';
import type { NativeType } from '../../../parquet/schema.ts';
import type { ByteRange } from '../../../sort/entries.ts';
import type { BufferedFile } from '../../../sort/output-buffer.ts';
import type { CellType } from '../../../values/values.ts';
import type { ConvertContext } from '../../output-format.ts';
import { resultCellTypes, uniqueNames } from '../../result-shape.ts';
import { CellShredder, type CellSpelling } from './cell-shredder.ts';
import { type ColumnType, type ResultSchema, resultSchema, TYPES, typeLike } from './result-schema.ts';
import { type RowBlock, readBlocks } from './row-blocks.ts';
import { type Findings, joinFindings, TypeFinder } from './type-finder.ts';

/** One column of a Parquet result: what type it gets, and how its cells are to be taken. */
class ResultColumn {
  /** Set if the type must be found from all the cells. */
  readonly finder: TypeFinder | undefined;
  readonly #kind: CellType['kind'];
  readonly #native: NativeType | undefined;

  /** `found` is given for a column whose type is found from its cells, as when a later file has wider values than the first. */
  constructor({ kind, native }: CellType, found: Findings | undefined) {
    this.#kind = kind;
    this.#native = (native as Partial<NativeType> | undefined)?.parquet && (native as NativeType);
    if (found || (!this.#native && kind !== 'text')) this.finder = this.#finderFrom(joinFindings(found ? [found] : []));
  }

  get type(): ColumnType {
    const node = this.#native?.parquet;
    const found = this.finder?.type;
    // Bytes of a fixed size widen to bytes of any size, as a string would have to be UTF-8.
    const isBinary = node?.kind === 'leaf' && node.type.kind === SCALAR_TEXT && !node.type.isText;
    return found === TYPES.string && isBinary ? TYPES.binary : (found ?? (node ? typeLike(node) : TYPES.string));
  }

  get spelling(): CellSpelling {
    const node = this.#native?.parquet;
    const leaf = node?.kind === 'leaf' && !this.finder ? node.type : undefined;
    const isString = this.type === TYPES.string || (leaf?.kind === SCALAR_TEXT && leaf.size === 0);
    return {
      form: this.#kind !== 'json' ? 'text' : this.type === TYPES.json ? 'document' : 'value',
      keepsEmpty: this.#kind === 'text' && isString && !leaf?.isJson,
      escapesBytes: this.#native?.escapesBytes === true,
    };
  }

  #finderFrom(found: Findings): TypeFinder {
    const node = this.#native?.parquet;
    const scalarKind = node?.kind === 'leaf' ? node.type.kind : undefined;
    const leaning = {
      toDoubles: node ? scalarKind === SCALAR_FLOAT : this.#kind === 'json',
      toDates:
        this.#kind === 'date' ||
        scalarKind === SCALAR_DATE ||
        scalarKind === SCALAR_TIMESTAMP ||
        scalarKind === SCALAR_INT96,
    };
    return new TypeFinder(this.#kind, leaning, found);
  }
}

/** A row group ends with the block that reaches either. The bytes are those of the text. */
const GROUP_ROWS = 120_000;
const GROUP_BYTES = 64 * MIB;

/** What the cells have shown, for each column whose type must be found from them. */
export type ColumnFindings = Record<number, Findings | undefined>;

export class Conversion {
  readonly #context: ConvertContext;
  readonly #names: string[];
  readonly #columns: ResultColumn[];
  /** The column whose cell is being taken. */
  column = 0;

  /** Readers refuse a file with no columns, so the result of an input with no records has one. */
  constructor(context: ConvertContext, found: ColumnFindings) {
    const { shape } = context;
    this.#context = context;
    this.#names = shape ? uniqueNames(shape) : ['column_1'];
    this.#columns = (shape ? resultCellTypes(shape) : [{ kind: 'text' } as const]).map(
      (type, column) => new ResultColumn(type, found[column]),
    );
  }

  get found(): ColumnFindings {
    return Object.fromEntries(this.#columns.flatMap(({ finder }, column) => (finder ? [[column, finder.found]] : [])));
  }

  get schema(): ResultSchema {
    const types = this.#columns.map(({ type }) => type);
    return resultSchema(this.#names, types);
  }

  /** Adds to `found` what the rows in the range show. */
  async findTypes(range: ByteRange): Promise<void> {
    const finders = this.#columns.flatMap(({ finder }, column) => (finder ? { finder, column } : []));
    const width = this.#columns.length;
    for await (const { bytes, rows, starts } of this.#readBlocks(range)) {
      for (const { finder, column } of finders) {
        for (let cell = column; cell < rows * width; cell += width)
          finder.see(cellText(bytes, starts[cell], starts[cell + 1] - 1));
      }
    }
  }

  /** Writes the rows in the range as row groups. It throws a `Misfit` if `column` has a value that its type cannot hold. */
  async write(range: ByteRange, target: BufferedFile): Promise<WrittenGroup[]> {
    const { fields, leaves } = this.schema;
    const writers: ChunkWriter[] = [];
    const shredders = fields.map(({ node }, column) => new CellShredder(node, this.#columns[column].spelling, writers));
    const groups: WrittenGroup[] = [];
    const width = shredders.length;
    let [groupRows, groupBytes] = [0, 0];
    const endGroup = async (): Promise<void> => {
      for (const writer of writers) {
        writer.finish();
        for (const page of writer.takePages()) await target.flush(page);
      }
      groups.push({ rows: groupRows, chunks: writers.splice(0).map(({ written }) => written) });
      [groupRows, groupBytes] = [0, 0];
    };
    for await (const block of this.#readBlocks(range)) {
      if (writers.length === 0)
        for (const leaf of leaves) writers.push(new ChunkWriter(leaf, 'SNAPPY', PACKERS.SNAPPY));
      for (this.column = 0; this.column < width; this.column++)
        shredders[this.column].addCells(block, this.column, width);
      for (const writer of writers) if (writer.isFull) writer.endPage();
      groupRows += block.rows;
      groupBytes += block.starts[block.rows * width];
      if (groupRows >= GROUP_ROWS || groupBytes >= GROUP_BYTES) await endGroup();
    }
    if (groupRows > 0) await endGroup();
    return groups;
  }

  #readBlocks(range: ByteRange): AsyncGenerator<RowBlock> {
    const { storage, rows, shape } = this.#context;
    return readBlocks(storage, rows, range, shape?.delimiter ?? ',');
  }
}
