import type { ValueColumn } from '../batch/vectors.ts';
import type { AddedColumn } from '../expr/added-column.ts';
import { type Columns, columnNamed, findColumn, matchColumn } from '../schema/column-refs.ts';
import type { ColumnRef, OutputFormatName } from '../schema/fields.ts';
import { columnKey } from '../values/text.ts';
import type { CellType, CellTypes, ValueKind } from '../values/values.ts';

export interface TypedColumns extends Columns {
  cellTypes: CellTypes;
}

export const NO_COLUMNS: TypedColumns = { names: [], width: 0, cellTypes: {} };

/** The result's columns before `select`. */
export interface ResultColumns extends TypedColumns {
  /** How many of the columns come from the input. */
  inputWidth: number;
  /** The names of the input's last columns, which are not the file's own and are here because `select` names them. */
  added: string[];
  totals?: BoundTotals;
}

/**
 * How a group becomes a row of the result. Its columns are counted from the group's own, through the outcome of each
 * aggregate, to those that expressions add. A bare number is a column of text.
 */
export interface BoundTotals {
  outcomes: AggregateOutcome[];
  /** The decimal mark that totals are written with, if the first file's sample shows one. Otherwise the scan finds it. */
  decimal?: '.' | ',';
  added: AddedColumn[];
  having?: number;
  minCount?: { count: ValueColumn; least: number };
  totals: (ValueColumn | number)[];
  by: (ValueColumn | number)[];
  /** The result's column that the first of `by` stands for. */
  rankedColumn: number;
}

export interface AggregateOutcome {
  type: ValueKind;
  /** Set if it is a date, and the sample has no times of day. Midnights are then written as days alone. */
  hasWholeDays?: boolean;
}

/** What the result looks like, settled by Plan. */
export interface ResultShape extends ResultColumns {
  format: OutputFormatName;
  /** Whether each row is a record of JSON as it came, and not strict text. */
  isWholeRecords?: boolean;
  /** Divides the cells of the strict text in which rows travel to the output format. */
  delimiter: string;
  /** Which of the columns `select` picks. */
  picked: number[] | undefined;
  /** The type of each `by` column. */
  types: ValueKind[];
}

/** Whether the format tells numbers, nulls and nested values from text. */
export function keepsTypes({ format }: ResultShape): boolean {
  return format === 'jsonl' || format === 'parquet';
}

/** The names of the columns that are written. */
export function resultNames({ names, picked }: ResultShape): string[] | undefined {
  return names && (picked?.map((column) => names[column]) ?? names);
}

/** The written columns' names, made unique and never empty, as JSON and Parquet need. */
export function uniqueNames(shape: ResultShape): string[] {
  const names = resultNames(shape) ?? resultCellTypes(shape).map(() => '');
  const taken = new Set<string>();
  return names.map((name, column) => takeName(name.trim() || `column_${column + 1}`, taken));
}

/** The name, with `_2` or a later number if it is taken already. Adds it to `taken`. */
export function takeName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let copy = 2; taken.has(columnKey(name)); copy++) name = `${wanted.trim()}_${copy}`;
  taken.add(columnKey(name));
  return name;
}

/** The types of the columns that are written. */
export function resultCellTypes({ cellTypes, picked, width }: ResultShape): CellType[] {
  const columns = picked ?? Array.from({ length: width }, (_, column) => column);
  return columns.map((column) => cellTypes[column] ?? { kind: 'text' });
}

/** Whether an item of `select` stands for the columns that would be written without it. */
export function meansAll(ref: ColumnRef, { names }: Columns): boolean {
  return ref === '*' && !names?.includes('*');
}

/** Undefined if the result has no such column. */
export function resultColumn(result: ResultColumns, ref: ColumnRef): number | undefined {
  const place = typeof ref === 'string' ? (columnNamed(result.added, ref, 'The result') ?? -1) : -1;
  if (place >= 0) return result.inputWidth - result.added.length + place;
  const { places, ...plain } = withoutAdded(result);
  return places[matchColumn(plain, ref) ?? -1];
}

/** `subject` is what lacks a column that is not found. Positions do not count the added columns. */
export function pickColumns(result: ResultColumns, select: ColumnRef[], subject: string): number[] {
  const { places, ...plain } = withoutAdded(result);
  const added = result.added.map(columnKey);
  return select.flatMap((ref) => {
    if (meansAll(ref, plain)) return places;
    const isAdded = typeof ref === 'string' && added.includes(columnKey(ref));
    return isAdded ? (resultColumn(result, ref) as number) : places[findColumn(plain, ref, subject)];
  });
}

function withoutAdded({ names, width, inputWidth, added }: ResultColumns): Columns & { places: number[] } {
  const places = Array.from({ length: width }, (_, column) => column).toSpliced(
    inputWidth - added.length,
    added.length,
  );
  return { names: names && places.map((column) => names[column]), width: places.length, places };
}
