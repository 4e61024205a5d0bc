/* The keys that the words of a text would make, if they stood in a row's cells. */

import { type Additions, SampledFile } from '../../binding/sampled-file.ts';
import { RowsiftError } from '../../errors.ts';
import { type AddedColumn, columnOf, columnsBehind, type LookedUp } from '../../expr/added-column.ts';
import { asOperand, computeStep, isCause, type Outcome, textOf } from '../../expr/twins.ts';
import { type FileFormat, RowSample } from '../../input/table-sample.ts';
import type { Lookups } from '../../keys/lookups/lookups.ts';
import { positionOf } from '../../schema/column-refs.ts';
import type { FormatOptions } from '../../schema/format.ts';
import { columnKey } from '../../values/text.ts';
import type { JobKey, KeyPlaces } from './key-places.ts';

/** By how many cells make a key: how many neighbouring words are tried in all their orders. Past that, none are. */
const NEIGHBOURS = [0, 1, 16, 8, 6];

/** One way in which a file's cells make a key. With `onAny` there are several. */
export interface KeyMaker {
  /** The file's own columns that it takes, and their names. */
  columns: number[];
  names: string[];
  /** Whether a table gives the key, so that it need be nothing like the cells. */
  isLookedUp: boolean;
  /** From a cell for each of those. */
  keyOf(cells: string[]): string[];
}

/** The parts of a text that could be a key, in order: as commas part it, as spaces do, and as other punctuation does too. */
function splittingsOf(text: string): string[][] {
  return [/[,"'[\]{}]/, /[\s,;|"'[\]{}]+/, /[\s,;|"'[\]{}()<>=:/#?&]+/].map((gap) => {
    const words = text.split(gap).map((word) => word.trim());
    return words.flatMap((word) => [...new Set([word, word.replace(/[.!]+$/, '')])]).filter(Boolean);
  });
}

export function wordsIn(text: string): string[] {
  return [...new Set(splittingsOf(text).flat())];
}

/** What makers need of a file's binding. */
export interface KeyBinding {
  width: number;
  added: AddedColumn[];
  places: Pick<KeyPlaces, 'columns' | 'sources'>;
}

/**
 * For text that lies beside no rows: binds the key to a file that has just the key's sources, in their order.
 * Undefined if that takes a sample, or if the job names them by position.
 */
export function bindKeyAlone(key: JobKey, options: FormatOptions, additions: Additions): KeyBinding | undefined {
  if (key.sources.some(({ ref }) => positionOf(ref) !== undefined)) return undefined;
  const names = [...new Map(key.sources.map(({ ref }) => [columnKey(String(ref)), String(ref)])).values()];
  const table = new RowSample<FileFormat>({ format: { names, width: names.length }, bytesPerRow: 1, rows: [] });
  const file = new SampledFile(table, { file: '', columns: [], options }, undefined, additions);
  try {
    const columns = key.refs.map((ref) => file.column(ref));
    const sources = key.sources.map(({ ref }) => ({
      name: String(ref),
      column: file.column(ref),
      constant: undefined,
    }));
    return { width: names.length, added: file.table.added, places: { columns, sources } };
  } catch (error) {
    if (error instanceof RowsiftError) return undefined;
    throw error;
  }
}

/** Without a binding, each cell is taken as it is. */
export function keyMakersOf(key: JobKey, binding: KeyBinding | undefined, lookups: Lookups | undefined): KeyMaker[] {
  const parts = [...key.refs.keys()];
  if (!binding)
    return key.width > 1
      ? [{ columns: parts, names: key.refs.map(String), isLookedUp: false, keyOf: (cells) => cells }]
      : [];
  const { width, added, places } = binding;
  return (key.width > 1 ? [parts] : parts.map((part) => [part])).flatMap((made): KeyMaker[] => {
    const sources = places.sources.filter((_, place) => made.includes(key.sources[place].part));
    const names = new Map(
      sources.flatMap(({ column, constant, name = '' }) => (constant === undefined ? [[column, name]] : [])),
    );
    const columns = [...names.keys()];
    const keyColumns = made.map((part) => places.columns[part]);
    // A step's operands come before it.
    const steps = [...columnsBehind(keyColumns, width, added)]
      .filter((column) => column >= width && !names.has(column))
      .sort((a, b) => a - b);
    const keyOf = (cells: string[]): string[] => {
      const outcomes = new Map<number, Outcome>(columns.map((column, place) => [column, cells[place]]));
      const cellOf = (column: number): string => {
        const outcome = outcomes.get(column) ?? null;
        return isCause(outcome) ? '' : (textOf(outcome, added[column - width] ?? {}) ?? '');
      };
      for (const step of steps) {
        const { formula, lookup, text = null } = added[step - width];
        const operands = formula?.operands.map((operand) =>
          asOperand(outcomes.get(columnOf(operand)) ?? null, added[columnOf(operand) - width], operand),
        );
        if (lookup) outcomes.set(step, lookUp(lookups as Lookups, lookup, lookup.on.map(cellOf)));
        else outcomes.set(step, formula ? computeStep(formula, operands as Outcome[]) : text);
      }
      return keyColumns.map(cellOf);
    };
    const isLookedUp = steps.some((step) => added[step - width].lookup);
    return columns.length > 0 ? [{ columns, names: [...names.values()], isLookedUp, keyOf }] : [];
  });
}

/** Running text may give a word a capital that the table's key lacks. */
function lookUp(lookups: Lookups, lookup: LookedUp, key: string[]): string | null {
  return (
    lookups.cellFor(key, lookup) ??
    lookups.cellFor(
      key.map((text) => text.toLowerCase()),
      lookup,
    )
  );
}

/** Every way to give the maker's cells words that stand near one another, of which one at least `counts`. */
export function keysFromWords(maker: KeyMaker, text: string, counts: (word: string) => boolean): string[][] {
  const { length } = maker.columns;
  const span = NEIGHBOURS[length] ?? 0;
  const tried = new Map<string, string[]>();
  for (const words of splittingsOf(text)) {
    for (let first = 0; span > 0 && first < words.length; first += Math.ceil(span / 2)) {
      const near = words.slice(first, first + span);
      let rows: string[][] = [[]];
      while (rows[0].length < length) rows = rows.flatMap((row) => near.map((word) => [...row, word]));
      for (const row of rows) if (row.some(counts)) tried.set(JSON.stringify(row), row);
    }
  }
  return [...tried.values()].map(maker.keyOf).filter((key) => maker.isLookedUp || key.some(counts));
}
