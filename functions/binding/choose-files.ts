/* Which of a job's columns come from the files' paths, and which files `where` rules out by those alone. */

import pMap from 'p-map';
import { RowsiftError } from '../errors.ts';
import type { FormatRequest } from '../input/format-request.ts';
import { folderColumnsAmong, pathCell, pathCells, pathColumnsAmong } from '../input/sources/path-columns.ts';
import type { NamedFile } from '../input/sources/source-file.ts';
import { type FileFormat, RowSample } from '../input/table-sample.ts';
import { MIB } from '../limits.ts';
import type { Condition } from '../schema/conditions.ts';
import { type Call, columnsIn, type DerivedColumn, type Expression } from '../schema/expression.ts';
import type { ColumnRef } from '../schema/fields.ts';
import { sumOf } from '../sum.ts';
import { columnKey } from '../values/text.ts';
import { kindOf } from '../values/values.ts';
import { expressionCode } from './load-expressions.ts';
import { SampledFile } from './sampled-file.ts';

/** What a job asks of its input files, or of its key files. */
export interface FileUse<File> {
  /** Every column that it may take from a file or its path. */
  columns: ColumnRef[];
  tests: Condition[];
  derived: DerivedColumn[];
  request: Pick<FormatRequest, 'options' | 'mayLack' | 'keyNames' | 'wantsLookalikes'>;
  /** A file's format, if these columns come from its path. Undefined if it holds no records. */
  inspect(file: File, pathColumns: string[]): Promise<FileFormat | undefined>;
}

export interface ChosenFiles<File> {
  pathColumns: string[];
  /** In order, without those that are ruled out. */
  files: File[];
  /** Whether some files take a column from their folders which is no path column, so that any file may lack it. */
  isPartlyInPaths?: boolean;
}

/** Of the files that `where` rules out. */
const MOST_LOOKED_INTO = { files: 64, bytes: 4 * MIB };
const SAMPLES_AT_ONCE = 16;

/** Added columns have a cell for each of a sample's rows, so a file that is known only by its path needs one row. */
const ONE_ROW = { format: { names: [''], width: 1 }, bytesPerRow: 1, rows: [['']] };

export async function chooseFiles<File extends NamedFile>(
  files: File[],
  use: FileUse<File>,
): Promise<ChosenFiles<File>> {
  // A job that must see every cell judges for itself a file with neither the column nor the folder, as it knows of other spellings.
  const isInAll = (name: string): boolean => files.every((file) => pathColumnsAmong([name], [file]).length > 0);
  const inAny = pathColumnsAmong(use.columns, files);
  const inPaths = use.request.wantsLookalikes ? inAny.filter(isInAll) : inAny;
  const isPartlyInPaths = inPaths.length < inAny.length;
  if (inPaths.length === 0) return { pathColumns: [], files, isPartlyInPaths };
  // First supposes that the files have no columns of these names themselves, and then checks it.
  const likely = keepByPath(files, inPaths, use);
  const own = await findOwnColumns(files, likely, inPaths, use);
  const pathColumns = inPaths.filter((name) => !own.has(columnKey(name)));
  let [trusted, kept] = [
    pathColumns,
    pathColumns.length < inPaths.length ? keepByPath(files, pathColumns, use) : likely,
  ];
  // A file's own column comes before its folder's, so a name that some file has cannot rule the others out.
  while (kept.length < files.length) {
    const hidden = await findHiddenColumns(files, kept, folderColumnsAmong(trusted), (file) =>
      use.inspect(file, pathColumns),
    );
    if (hidden.length === 0) break;
    trusted = trusted.filter((name) => !hidden.includes(name));
    kept = keepByPath(files, trusted, use);
  }
  return { pathColumns, isPartlyInPaths, files: kept };
}

/**
 * Those of `names` that files which are ruled out have as their own. To read them all would undo the gain, so the files
 * are taken from all over the list, with the last, as that is where a lake gains a column.
 */
async function findHiddenColumns<File extends NamedFile>(
  files: File[],
  kept: File[],
  names: string[],
  inspect: (file: File) => Promise<FileFormat | undefined>,
): Promise<string[]> {
  if (names.length === 0) return [];
  const isKept = new Set(kept);
  const ruledOut = files.filter((file) => !isKept.has(file) && file.file.bytes > 0);
  const sampleBytes = sumOf(ruledOut, ({ file }) => Math.min(file.bytes, MIB));
  const step = Math.ceil(Math.max(ruledOut.length / MOST_LOOKED_INTO.files, sampleBytes / MOST_LOOKED_INTO.bytes));
  const chosen = ruledOut.filter((_, place) => (ruledOut.length - 1 - place) % step === 0);
  // A file that is ruled out need not be readable, and may be archived.
  const look = (file: File): Promise<Set<string>> =>
    inspect(file).then(ownNames, (error) => {
      if (error instanceof RowsiftError) return new Set();
      throw error;
    });
  const found = await pMap(chosen, look, { concurrency: SAMPLES_AT_ONCE });
  return names.filter((name) => found.some((own) => own.has(columnKey(name))));
}

/**
 * The names of the first file's own columns. If `where` rules that file out and it cannot be read, as when it is
 * archived, they are taken from the first of the `likely` ones.
 */
async function findOwnColumns<File extends NamedFile>(
  files: File[],
  likely: File[],
  inPaths: string[],
  use: FileUse<File>,
): Promise<Set<string>> {
  const first = files.find(({ file }) => file.bytes > 0);
  const inspect = (file: File): Promise<FileFormat | undefined> =>
    use.inspect(file, inPaths).catch(async (error) => {
      // Where all cells are text, a header is known only by the job's names. If those are all in the path too, the
      // search above had none to go by, so it is tried again with them.
      const format = await use.inspect(file, []).catch(() => undefined);
      if (inPaths.every((name) => ownNames(format).has(columnKey(name)))) return format;
      if (error instanceof RowsiftError && file === first && likely.length > 0 && !likely.includes(file))
        return undefined;
      throw error;
    });
  for (const file of new Set([...(first ? [first] : []), ...likely])) {
    const format = file.file.bytes > 0 ? await inspect(file) : undefined;
    if (format) return ownNames(format);
  }
  return new Set();
}

function ownNames(format: FileFormat | undefined): Set<string> {
  return new Set(format?.names?.slice(0, format.ownWidth).map(columnKey));
}

/** A part of a condition that needs more than the path, or that cannot read it, may turn out either way. */
function keepByPath<File extends NamedFile>(files: File[], pathColumns: string[], use: FileUse<File>): File[] {
  const { derived, request, tests } = use;
  const table = new RowSample<FileFormat>(ONE_ROW);
  const pathOnly = (constants: Map<string, string>): SampledFile =>
    new SampledFile(table, { file: '', columns: [], options: request.options }, undefined, { constants, derived });
  const blank = (): SampledFile => pathOnly(new Map(pathColumns.map((name) => [name, ''])));
  const needsOnlyPath = (term: Expression, file = blank()): boolean =>
    columnsIn(term).every(({ name }) => (unlessRefused(() => file.column(name)) ?? 0) >= ONE_ROW.format.width);
  const judged = new Set(tests.flatMap(({ expression }) => partsOf(expression)).filter((part) => needsOnlyPath(part)));
  if (judged.size === 0) return files;
  const all = blank();
  for (const part of judged) needsOnlyPath(part, all);
  const tested = pathColumns.filter((name) => all.table.find(name) !== undefined);

  // Whether `NA` is null depends on the column's other values, so the scan must see them all.
  const isNa = (cell = ''): boolean => cell.trim() !== '' && kindOf(cell) === undefined;
  for (const part of judged) {
    const file = blank();
    unlessRefused(() => file.expressions.condition(part));
    if (file.probes.length > 0 && files.some((each) => tested.some((name) => isNa(pathCell(name, each)))))
      judged.delete(part);
  }

  const mayBe = (wanted: boolean, term: Expression, file: SampledFile): boolean => {
    if (isLogic(term)) {
      const { operation, operands } = term;
      if (operation === 'not …') return mayBe(!wanted, operands[0], file);
      const mayOperandBe = (operand: Expression): boolean => mayBe(wanted, operand, file);
      return (operation === '… and') === wanted ? operands.every(mayOperandBe) : operands.some(mayOperandBe);
    }
    const condition = judged.has(term) ? unlessRefused(() => file.expressions.condition(term)) : undefined;
    if (condition === undefined) return true;
    const [outcome] = file.table.outcomes(condition, 1);
    return outcome === undefined || expressionCode().isCause(outcome) || String(outcome) === String(wanted);
  };
  let last = { cells: '', passes: true };
  return files.filter((file) => {
    const constants = unlessRefused(() => pathCells(tested, file, request));
    if (!constants) return true;
    const cells = JSON.stringify([...constants.values()]);
    if (cells !== last.cells) {
      const sampled = pathOnly(constants);
      last = { cells, passes: tests.every(({ expression }) => mayBe(true, expression, sampled)) };
    }
    return last.passes;
  });
}

function isLogic(term: Expression): term is Call {
  return term.kind === 'call' && ['… and', '… or', 'not …'].includes(term.operation);
}

/** The conditions that `and`, `or` and `not` join. */
function partsOf(term: Expression): Expression[] {
  return isLogic(term) ? term.operands.flatMap(partsOf) : [term];
}

/** A file that cannot be judged by its path stays, and any error about it comes when it is read. */
function unlessRefused<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof RowsiftError) return undefined;
    throw error;
  }
}
