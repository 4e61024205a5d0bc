/* Where in a file an erasure's keys lie, and where else they could. */

import type { SampledFile } from '../../binding/sampled-file.ts';
import type { NonRow } from '../../input/table-sample.ts';
import { type HeaderSigns, headerSignsOf } from '../../keys/joined-headers.ts';
import type { NativeType, SchemaNode } from '../../parquet/schema.ts';
import { matchColumn, positionOf } from '../../schema/column-refs.ts';
import { columnsIn, type DerivedColumn } from '../../schema/expression.ts';
import { asList, type ColumnRef } from '../../schema/fields.ts';
import { columnInLookup, lookupsOf } from '../../schema/lookup.ts';
import { keyWidthOf } from '../../schema/matching.ts';
import type { SemiJoinJob } from '../../schema/semi-join.ts';
import { depthOfName } from '../../values/member-paths.ts';
import { columnKey, looseName } from '../../values/text.ts';

/** A column that the job's key is read from. */
export interface KeySource {
  ref: ColumnRef;
  /** Which column of `on` or `onAny` it is, or is an operand of. */
  part: number;
  /** Whether the key is derived from its cell or comes from a lookup on it, so that the cell alone cannot be looked up. */
  isOperand: boolean;
}

export interface JobKey {
  /** The job's `on` or `onAny`. */
  refs: ColumnRef[];
  /** How many columns make one key. */
  width: number;
  sources: KeySource[];
}

/** What the checks need to know of one file. It is stored in the file's binding. */
export interface KeyPlaces {
  /** The column of each of the key's `refs`. */
  columns: number[];
  /** For each of its sources. One with a `constant` has that cell in every row, as when the file lacks it. */
  sources: { name: string | undefined; column: number; constant: string | undefined }[];
  /** The other columns that are named like a source. Records that name their own members have none. */
  lookalikes: { ref: ColumnRef; column: number; source: number }[];
  /**
   * The Parquet columns with a map or a list that could hold a lookalike, which no schema would show. `endings` are the
   * loose names that it would have in there, and `read` the maps' keys that the job reads.
   */
  collections: { name: string; column: number; endings: string[]; read: string[] }[];
  /** The lines above the rows that the job's names do not vouch for. */
  above: NonRow[];
  headerSigns: HeaderSigns | undefined;
}

export function jobKeyOf(job: SemiJoinJob, derived: DerivedColumn[]): JobKey {
  const refs = asList(job.onAny ?? job.on);
  /** What a derived or looked-up column is made from. Undefined for any other. */
  const operandsOf = (ref: ColumnRef): ColumnRef[] | undefined => {
    const column = derived.find(({ name }) => columnKey(name) === columnKey(String(ref)));
    if (column) return columnsIn(column.expression).map(({ name }) => name);
    const lookup = lookupsOf(job).find(([name]) => columnInLookup(name, ref) !== undefined);
    return lookup && asList(lookup[1].on);
  };
  const sources = refs.flatMap((ref, part): KeySource[] => {
    const used = new Map([[columnKey(String(ref)), ref]]);
    const found: KeySource[] = [];
    // The loop also visits what is added to the map on the way.
    for (const source of used.values()) {
      const operands = operandsOf(source);
      if (!operands) found.push({ ref: source, part, isOperand: source !== ref });
      for (const operand of operands ?? []) used.set(columnKey(String(operand)), operand);
    }
    return found;
  });
  return { refs, width: keyWidthOf(job), sources };
}

/** Whether a single cell is a whole key, and so can be looked up by itself. */
export function isOneCell({ width, sources }: JobKey): boolean {
  return width === 1 && sources.every(({ isOperand }) => !isOperand);
}

/** Gathers the sources that are spellings of one column, such as `user_id` and `userId`, by their places. */
export function spellingGroups({ sources, width }: JobKey): number[][] {
  const groups: number[][] = [];
  const isSameColumn = (a: KeySource, b: KeySource): boolean =>
    (width === 1 || a.part === b.part) &&
    (depthOfName(String(a.ref), String(b.ref)) ?? depthOfName(String(b.ref), String(a.ref))) !== undefined;
  for (const [place, source] of sources.entries()) {
    const group = groups.find((places) => places.some((other) => isSameColumn(sources[other], source)));
    if (group) group.push(place);
    else groups.push([place]);
  }
  return groups;
}

export function findKeyPlaces(key: JobKey, file: SampledFile, saysHeader: boolean): KeyPlaces {
  const { table, request } = file;
  const { format } = table;
  const sources = key.sources.map(({ ref }) => {
    const column = file.column(ref);
    const text = table.addedAt(column)?.text;
    return { name: file.nameOf(ref), column, constant: text === null ? '' : text };
  });
  const names = format.type === 'json' ? [] : (format.names ?? []);
  const lookalikes = names.flatMap((name, column) => {
    // A name further in counts only where the file lacks the column itself.
    const source = sources.findIndex((known) => {
      const depth = depthOfName(name, known.name ?? '');
      return depth === 0 || (depth !== undefined && known.constant === '');
    });
    if (source < 0 || sources.some((known) => known.column === column)) return [];
    const isOnlyOne = names.indexOf(name) === names.lastIndexOf(name) && matchColumn(format, name) === column;
    return { ref: isOnlyOne ? name : column + 1, column, source };
  });

  const ownSources = key.sources.filter((_, place) => sources[place].column < format.width);
  const isNamedByJob = ownSources.some(({ ref }) => positionOf(ref) === undefined) && !request.options.columns;
  const isVouchedFor = ({ kind, cells }: NonRow): boolean => {
    if (kind !== 'header') return false;
    const known = file.isFirst ? request.options.columns : request.like?.names;
    const isKnown = known?.every((name, column) => columnKey(name) === columnKey(cells[column] ?? ''));
    return isNamedByJob || isKnown === true || (saysHeader && file.isFirst);
  };
  const above = file.linesAbove().filter((line) => !isVouchedFor(line));
  const collections = format.type === 'parquet' ? findCollections(key, file, sources) : [];
  const headerSigns = headerSignsOf(
    file,
    sources.map(({ column }) => column),
    isOneCell(key),
  );
  return { columns: key.refs.map((ref) => file.column(ref)), sources, lookalikes, collections, above, headerSigns };
}

function findCollections(key: JobKey, { table }: SampledFile, sources: KeyPlaces['sources']): KeyPlaces['collections'] {
  const names = sources.map(({ name = '' }) => name);
  const lacked = names.filter((_, place) => sources[place].constant === '');
  // As with lookalikes, a name further in counts only where the file lacks the key's own.
  const anywhere = key.width > 1 || lacked.length === names.length ? lacked.map(looseName) : [];
  return (table.format.names ?? []).slice(0, table.format.ownWidth).flatMap((name, column) => {
    const native = table.cellType(column, 'key')?.native as NativeType;
    const found = collectionsIn(native.parquet, name);
    const endings = found.flatMap(({ path }) => {
      const start = looseName(path);
      const inside = names.map(looseName).filter((each) => each.startsWith(start) && each !== start);
      return [...anywhere, ...inside.map((each) => each.slice(start.length))];
    });
    const read = found.flatMap(({ path, shape }) =>
      names.flatMap((each) => (shape === 'map' && each.startsWith(`${path}.`) ? each.slice(path.length + 1) : [])),
    );
    return endings.length > 0 ? { name, column, endings: [...new Set(endings)], read } : [];
  });
}

/** The outermost maps, and lists of anything that has names. */
function collectionsIn(node: SchemaNode, path: string): { path: string; shape: 'map' | 'list' }[] {
  if (node.kind === 'struct') return node.fields.flatMap((field) => collectionsIn(field.node, `${path}.${field.name}`));
  const hasNames = node.kind === 'map' || (node.kind === 'list' && node.element.kind !== 'leaf');
  return hasNames ? [{ path, shape: node.kind }] : [];
}
