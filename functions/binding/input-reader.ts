/* Opens an input and finds where the job's columns lie in it. Plan does this for some files, map tasks for the rest. */

import { WHOLE_RECORD } from '../batch/projection.ts';
import { type UnpackedFile, unpack } from '../input/codecs/unpack.ts';
import type { FormatRequest } from '../input/format-request.ts';
import { hasTypedCells } from '../input/formats/list.ts';
import { asPossibleStray, inspectTable, type OpenTable } from '../input/open-table.ts';
import { fixesLeavingOut, type InputOrigin } from '../input/sources/file-fields.ts';
import {
  folderColumnsAmong,
  leftToPath,
  partitionsOf,
  pathCell,
  pathCells,
  withoutPathColumns,
} from '../input/sources/path-columns.ts';
import type { ListedColumns, NamedFile } from '../input/sources/source-file.ts';
import { keepsTypes, type ResultShape, resultCellTypes } from '../output/result-shape.ts';
import type { Condition } from '../schema/conditions.ts';
import { isDerived } from '../schema/derive.ts';
import { type DerivedColumn, withOperands } from '../schema/expression.ts';
import { asList, type ColumnRef } from '../schema/fields.ts';
import type { Job } from '../schema/job.ts';
import { isLookedUp, lookupsOf } from '../schema/lookup.ts';
import { isMirror } from '../schema/semi-join.ts';
import type { Storage } from '../storage/storage.ts';
import type { Binding } from './binding.ts';
import type { JobBinder } from './job-binder.ts';
import { expressionCode, loadExpressions } from './load-expressions.ts';
import type { LookupTable } from './lookup-tables.ts';
import { type FirstFile, SampledFile } from './sampled-file.ts';

/** What the inputs' paths and manifests give them, and the job's lookups. It is stored in plans. */
export interface SourceColumns {
  /** The job's columns that come from the path. */
  path: string[];
  /** Set if only some paths give a column, and the job checks for itself that each other file has it. */
  isPartlyInPaths?: boolean | undefined;
  listed: ListedColumns[];
  /** Whether there are several files, so that a column which one lacks may be in another. */
  areSeveral: boolean;
  origin?: InputOrigin;
  lookups?: LookupTable[];
}

export interface Input extends NamedFile {
  /** The file's place in input order. */
  index: number;
  /** The place in `SourceColumns.listed` of the columns that the file's manifest gives. */
  listed?: number;
}

export interface OpenInput extends OpenTable {
  sampled: SampledFile;
}

/** What a job asks of its input files. */
export class InputReader<Logic extends JobBinder = JobBinder> {
  readonly logic: Logic;
  readonly tests: Condition[];
  readonly keyColumns: ColumnRef[];
  /** What is asked of every file. */
  readonly request: Omit<FormatRequest, 'file'>;
  readonly #storage: Storage;
  readonly #derived: DerivedColumn[];
  readonly #source: SourceColumns;

  constructor(storage: Storage, job: Job, logic: Logic, derived: DerivedColumn[], source: SourceColumns) {
    this.#storage = storage;
    this.#derived = derived;
    this.#source = source;
    this.logic = logic;
    this.tests = job.where ? expressionCode().conditionsOf(job, derived) : [];
    this.keyColumns = asList(job.onAny ?? job.on);
    const own = columnsNamedBy(job, logic, derived, []).filter((ref) => ref !== '*' && !isLookedUp(job, ref));
    const { joined, takesAll } = rowsRequest(job, logic, 'input');
    this.request = {
      options: job.format ?? {},
      columns: withoutPathColumns(own, source.path),
      folderColumns: folderColumnsAmong(source.path),
      mayLack: job.missingColumns === 'empty' || Boolean(logic.mayLackColumns || source.isPartlyInPaths),
      wantsLookalikes: logic.missesNoKey,
      hasOthers: source.areSeveral,
      mayDifferInType: !writesWholeRows(job, logic),
      joined: joined && withoutPathColumns(joined, source.path),
      takesAll,
      leavingOut: (files) => fixesLeavingOut(job, source.origin, files),
    };
  }

  requestFor({ name, file, listed }: Input, first?: FirstFile): FormatRequest {
    const columns = listed === undefined ? undefined : this.#source.listed[listed];
    const folders = partitionsOf(file.location);
    // V8 is slow to add members after a spread, and this runs for each of many small files.
    return { file: name, folders, listed: columns, like: first?.format, first, ...this.request };
  }

  /** Undefined if the file holds no records. The caller closes `data`. */
  async open(file: UnpackedFile, input: Input, first?: FirstFile): Promise<OpenInput | undefined> {
    const request = this.requestFor(input, first);
    const open = await inspectTable(file, request);
    try {
      if (!open) return undefined;
      // A column that a manifest says is URL-encoded is sampled through a formula.
      if (request.listed?.encoded !== undefined) await loadExpressions();
      const { path, areSeveral, lookups } = this.#source;
      const additions = {
        constants: pathCells(leftToPath(path, open.table, request), input, request),
        derived: this.#derived,
        lookups,
        offersEmpty: areSeveral,
      };
      return { ...open, sampled: new SampledFile(open.table, request, first, additions) };
    } catch (error) {
      open?.data.close();
      throw error;
    }
  }

  /** What a file's path and manifest give it, as text that is equal where they give the same. */
  additionsOf(input: Input): string {
    const { path } = this.#source;
    return `${input.listed} ${path.length > 0 && JSON.stringify(path.map((column) => pathCell(column, input)))}`;
  }

  async sample(input: Input, first?: FirstFile): Promise<OpenInput | undefined> {
    const open = await this.open(await unpack(this.#storage, input.file, input.name), input, first);
    open?.data.close();
    return open;
  }

  /**
   * For a job that writes every member of JSON records: looks past the sample for more members. If it finds any, later
   * requests have them, and it returns true so that the caller samples the first file again.
   */
  async learnMembers(inputs: Input[], first: FirstFile): Promise<boolean> {
    if (!this.request.takesAll?.length || !first.format.records || this.request.members) return false;
    const { findMembers, AT_THE_START } = await import('../input/find-members.ts');
    this.request.members = await findMembers(this.#storage, inputs, this.request, first, AT_THE_START);
    return this.request.members !== undefined;
  }

  bind(file: SampledFile, shape: ResultShape): Binding {
    try {
      return this.#bind(file, shape);
    } catch (error) {
      throw asPossibleStray(error, file.request, file.table.format.type);
    }
  }

  #bind(file: SampledFile, shape: ResultShape): Binding {
    for (const { name } of this.#derived) file.column(name);
    for (const table of this.#source.lookups?.keys() ?? []) file.lookUp(table);
    const columns = this.logic.bind(file, shape);
    const ranked = columns.values.filter((value) => typeof value === 'object');
    const { first } = file.request;
    const writesRows = (this.logic.selectsInMap || this.logic.addsKeyFileColumns) && !shape.isWholeRecords;
    if (writesRows && keepsTypes(shape) && hasTypedCells(first?.type) && !file.isFirst) {
      const types = resultCellTypes(this.logic.selectsInMap ? shape : { ...shape, picked: undefined });
      const spellsBytes = shape.format === 'parquet' && first?.type === 'parquet';
      columns.output = columns.output.map((column, place) =>
        file.writtenAs(column, types[place]?.kind === 'json', spellsBytes),
      );
    }
    return {
      // The names are left out, as a binding is stored with each of a file's tasks.
      format: {
        ...file.table.formatFor(ranked, file.isFirst),
        names: undefined,
        records: undefined,
        lacked: file.lacked.empty,
      },
      key: this.keyColumns.map((ref) => file.column(ref)),
      tests: this.tests.length > 0 ? file.expressions.conditions(this.tests) : [],
      ...columns,
      ...(shape.isWholeRecords && { output: [WHOLE_RECORD] }),
      styles: file.styles,
      ...(file.probes.length > 0 && { probes: file.probes }),
      firstType: first?.type,
      added: file.table.added,
    };
  }
}

/** All but the derived columns. `select` is a join's, whose names may be of either side. */
export function columnsNamedBy(
  job: Job,
  logic: JobBinder,
  derived: DerivedColumn[],
  select = logic.addsKeyFileColumns ? asList(job.select) : [],
): ColumnRef[] {
  const keys = [...asList(job.onAny ?? job.on), ...lookupsOf(job).flatMap(([, { on }]) => asList(on))];
  return withOperands(
    [
      ...logic.fileColumns,
      ...keys,
      ...(job.where ? expressionCode().testedColumns(expressionCode().conditionsOf(job, derived)) : []),
      ...select,
    ],
    derived,
  );
}

function writesWholeRows(job: Job, { selectsInMap, addsKeyFileColumns }: JobBinder): boolean {
  const takesAll = job.select === undefined || asList(job.select).includes('*');
  return takesAll && Boolean(selectsInMap || addsKeyFileColumns) && !isMirror(job);
}

/** What a format whose records differ must know of the rows that the job writes from a file. */
export type RowsRequest = Pick<FormatRequest, 'joined' | 'takesAll'>;

export function rowsRequest(job: Job, logic: JobBinder, file: 'input' | 'keys'): RowsRequest {
  const { selectsInMap, addsKeyFileColumns } = logic;
  const select = asList(job.select);
  if (!addsKeyFileColumns) return file === 'input' && selectsInMap && select.includes('*') ? { takesAll: select } : {};
  return {
    joined: select.filter((ref) => ref !== '*' && !isDerived(job, ref) && !isLookedUp(job, ref)),
    takesAll: select.length === 0 || select.includes('*') ? select : undefined,
  };
}
