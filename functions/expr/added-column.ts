/*
 * An expression once it is bound to a file. Each of its steps is a column that follows the file's own, and refers to its
 * operands by number. It is stored in plans, so it is plain data.
 */
import type { ValueColumn } from '../batch/vectors.ts';
import { ABOVE, BELOW, EQUAL } from '../kernel/memory-map.ts';
import type { Operation } from '../schema/functions.ts';
import type { ValueStyle } from '../values/styles.ts';

export interface AddedColumn {
  /** A step within an expression has none. */
  name?: string;
  /** Set if it holds numbers or times that rowsift itself writes. */
  style?: ValueStyle;
  /** A time is written as a day, or on the clock of a zone, or else in UTC. */
  isDay?: boolean;
  zone?: string;
  /** Set if it holds true, false or null. */
  isCondition?: boolean;
  /** It has one of these three: the same text or null in every row, a formula, or the cells of another table. */
  text?: string | null;
  formula?: Formula;
  lookup?: LookedUp;
}

/** A column of the row that another table has for the key in the columns `on`. */
export interface LookedUp {
  table: number;
  column: number;
  on: number[];
}

/** What a vector holds for each row: a number or a time, the place of a text, or a condition's outcome. */
export type Form = 'values' | 'cells' | 'verdicts';

/** An operation on other columns of the row. */
export interface Formula {
  operation: Operation;
  /** A bare number is a column that is read as text, or as a condition where the operation takes one. */
  operands: (ValueColumn | number)[];
  /** What a test looks for: texts, or literals if its operand is read as a value. */
  items?: string[];
  gives: Form;
  /** How messages name the expression that this is a step of. */
  label: string;
}

/** For each comparison, how its first operand may lie from its second. */
export const PASSES: Partial<Record<Operation, number>> = {
  '=': EQUAL,
  '<>': BELOW | ABOVE,
  '<': BELOW,
  '<=': BELOW | EQUAL,
  '>': ABOVE,
  '>=': ABOVE | EQUAL,
};

/** Of the operations on text, those that some text is too long or too odd for. */
const FALLIBLE: Operation[] = ['replace', 'regexp_like', 'regexp_extract', 'regexp_replace', 'as condition'];

export function columnOf(operand: ValueColumn | number): number {
  return typeof operand === 'number' ? operand : operand.column;
}

/** The columns that it is made from. */
export function sourcesOf({ formula, lookup }: AddedColumn): number[] {
  return formula?.operands.map(columnOf) ?? lookup?.on ?? [];
}

/** These columns, and all that they are made from. `added` follow the file's `width` own. */
export function columnsBehind(columns: number[], width: number, added: AddedColumn[]): Set<number> {
  const found = new Set(columns);
  // The loop also visits what is added to the set on the way.
  for (const column of found) {
    if (column >= width) for (const source of sourcesOf(added[column - width])) found.add(source);
  }
  return found;
}

/** The operands that are read as numbers or dates. */
export function valueOperands(column: AddedColumn | undefined): ValueColumn[] {
  return column?.formula?.operands.filter((operand) => typeof operand === 'object') ?? [];
}

/** A `case` has conditions and their results in turn, and then the result for all other rows. */
export function choicesOf({ operands }: Formula): Formula['operands'] {
  return operands.filter((_, place) => place % 2 === 1 || place === operands.length - 1);
}

/** Whether the step can make a row bad though all its operands could be read. */
export function isFallible({ formula }: AddedColumn): boolean {
  if (!formula) return false;
  const { operation, operands, gives } = formula;
  if (operation === '… like') return operands.length > 2;
  const computes =
    gives !== 'verdicts' && operation !== 'case when' && operands.some((operand) => typeof operand === 'object');
  return computes || FALLIBLE.includes(operation);
}
