/* Computes bound expressions with no kernel, a row at a time: for samples, constants, paths, and what the kernel leaves. */
import Big from 'big.js';
import type { ValueColumn } from '../batch/vectors.ts';
import { isInfinite } from '../kernel/keys.ts';
import { MAX_DERIVED_DIGITS } from '../limits.ts';
import { FUNCTIONS, operandType, type Value } from '../schema/functions.ts';
import { sumOf } from '../sum.ts';
import { badValue, type Cause, inColumn } from '../values/cause.ts';
import { isInCalendar, isoInstant, plainLength } from '../values/numbers.ts';
import { isoInZone } from '../values/time-functions.ts';
import { readValue } from '../values/values.ts';
import type { AddedColumn, Formula } from './added-column.ts';

export type Outcome = Value | Cause;

/** Stands for infinity, as no number that is read has such an exponent. */
const INFINITE_EXPONENT = 100_000;
/** Of an integer or a decimal that a file stores as such. */
const MOST_STORED_DIGITS = 80;
const TOO_LONG = `has more than ${MAX_DERIVED_DIGITS} digits`;

export function isCause(outcome: Outcome): outcome is Cause {
  return typeof outcome === 'object' && outcome !== null && 'code' in outcome;
}

/** `literal` is as `readValue` gives it. */
export function exactValue(literal: string): Big {
  return new Big(isInfinite(literal) ? literal.replace('Infinity', `1e${INFINITE_EXPONENT}`) : literal);
}

export function literalOf(value: Big): string {
  if (value.e === INFINITE_EXPONENT) return value.s < 0 ? '-Infinity' : 'Infinity';
  return value.eq(0) ? '0' : value.toFixed();
}

/** The cell for one of the column's values. */
export function textOf(value: Value, { style, isDay, zone }: AddedColumn): string | null {
  if (!(value instanceof Big)) return value === null ? null : String(value);
  if (style?.type !== 'date') return literalOf(value).replace('.', style?.decimal ?? '.');
  if (zone) return isoInZone(value, zone);
  return isoInstant(value).slice(0, isDay && isInCalendar(value) ? 10 : undefined);
}

/** An outcome of the column `source`, which is undefined for one of the file's own, as a step reads it. */
export function asOperand(outcome: Outcome, source: AddedColumn | undefined, operand: ValueColumn | number): Outcome {
  if (outcome === null || isCause(outcome)) return outcome;
  if (typeof operand === 'object' && outcome instanceof Big && source?.style?.type === operand.style.type)
    return outcome;
  const text = textOf(outcome, source ?? {}) as string;
  if (typeof operand === 'number') return text;
  const literal = readValue(text, operand.style);
  if (literal === undefined) return null;
  return typeof literal === 'string' ? exactValue(literal) : inColumn(operand.label, literal);
}

/** Any step. Its operands are as `asOperand` gives them, so a condition is the text `true` or `false`. */
export function computeStep(formula: Formula, operands: Outcome[]): Outcome {
  const { operation } = formula;
  if (operation === 'case when') {
    const place = operands.findIndex(
      (test, at) => at % 2 === 0 && (at === operands.length - 1 || test === 'true' || isCause(test)),
    );
    return operands[place === operands.length - 1 || isCause(operands[place]) ? place : place + 1];
  }
  const decisive = operation === '… or' ? 'true' : operation === '… and' ? 'false' : undefined;
  if (decisive && operands.includes(decisive)) return decisive === 'true';
  const cause = operands.find(isCause);
  if (cause) return cause;
  if (decisive) return operands.includes(null) ? null : decisive !== 'true';
  if (operation === 'is not true') return operands[0] !== 'true';
  if (operation === 'not …') return operands[0] === null ? null : operands[0] !== 'true';
  return callTwin(formula, operands as Value[]);
}

/** A step that has a twin, on operands that could all be read. */
export function callTwin({ operation, operands, items, gives, label }: Formula, given: Value[]): Outcome {
  const { twin, readsNullAsEmpty } = FUNCTIONS[operation];
  const notComputable = (words: string): Cause => ({
    code: 'not-computable',
    words: `has a value for ${label} that ${words}`,
  });
  for (const [place, value] of given.entries()) {
    if (gives === 'verdicts' || !(value instanceof Big) || plainLength(value) <= MAX_DERIVED_DIGITS) continue;
    const words = value.e === INFINITE_EXPONENT ? 'is infinite and cannot be computed with' : TOO_LONG;
    return inColumn((operands[place] as ValueColumn).label, badValue(words));
  }
  if (given.includes(null) && !readsNullAsEmpty) return null;
  const isFraction = (value: Value, place: number): boolean =>
    operandType(operation, place, given.length) === 'position' && !(value as Big).eq((value as Big).round());
  if (given.some(isFraction))
    return notComputable(`is ${operation === 'round' ? 'rounded' : 'cut'} at a position with a fraction`);
  const result = (twin as (...operands: unknown[]) => Outcome)(
    ...given.map((value) => value ?? ''),
    ...(items ? [items] : []),
  );
  if (isCause(result)) return notComputable(result.words);
  return result instanceof Big && plainLength(result) > MAX_DERIVED_DIGITS ? notComputable(TOO_LONG) : result;
}

/**
 * For each added column, whether it only adds, subtracts and multiplies constants and stored numbers, too few of them to
 * pass the limit on digits. Such a column makes no row bad. `added` follow the file's `width` own.
 */
export function sureArithmetic(
  width: number,
  added: AddedColumn[],
  isStoredNumber: (own: number) => boolean,
): boolean[] {
  const mostDigits: number[] = [];
  const digitsOf = (operand: ValueColumn | number): number => {
    if (typeof operand === 'number' || operand.style.type !== 'number') return Infinity;
    const source = added[operand.column - width];
    if (!source) return isStoredNumber(operand.column) ? MOST_STORED_DIGITS : Infinity;
    if (source.text === undefined) return mostDigits[operand.column - width];
    const value = asOperand(source.text, source, operand);
    return value instanceof Big ? plainLength(value) : Infinity;
  };
  for (const { formula } of added) {
    const isArithmetic = formula && ['+', '-', '*'].includes(formula.operation);
    mostDigits.push(isArithmetic ? 1 + sumOf(formula.operands, digitsOf) : Infinity);
  }
  return mostDigits.map((digits) => digits <= MAX_DERIVED_DIGITS);
}
