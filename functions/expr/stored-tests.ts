/* The tests that a typed file can answer from a column as it is stored, with no cells or values made. */
import Big from 'big.js';
import type { Batch } from '../batch/batch.ts';
import type { Column } from '../batch/column.ts';
import type { ValueColumn } from '../batch/vectors.ts';
import { ABOVE, BELOW, EQUAL } from '../kernel/memory-map.ts';
import { FALSE, TRUE } from '../kernel/operations.ts';
import { readValue } from '../values/values.ts';
import { columnOf, type Formula, PASSES } from './added-column.ts';
import { exactValue } from './twins.ts';

/** Fills the verdict vector whose address `to` gives, or returns false if the batch's column does not allow that. */
type StoredTest = (batch: Batch, to: () => number) => boolean;

/** Undefined for delimited text, and for an added column. */
export function storedColumn(batch: Batch, column: number): Column | undefined {
  const isStored = column >= batch.indexedColumns && column < (batch.added?.firstColumn ?? Number.POSITIVE_INFINITY);
  return isStored ? batch.column(column) : undefined;
}

/** `constants` has the text of each operand that is the same in every row. */
export function storedTestFor(
  { operation, operands: [first, second] }: Formula,
  [, constant]: (string | null | undefined)[],
): StoredTest | undefined {
  if (operation === 'is null' && typeof first === 'number') return (batch, to) => judgeEmptyStrings(batch, first, to);
  const passes = PASSES[operation];
  return passes && constant && typeof second === 'object'
    ? doubleComparison(columnOf(first), passes, constant, second)
    : undefined;
}

function judgeEmptyStrings(batch: Batch, column: number, to: () => number): boolean {
  const isSure = storedColumn(batch, column)?.markEmptyStrings?.();
  // This also clears the marks.
  if (isSure !== undefined) batch.kernel.call.judgeMarked(batch.count, to(), TRUE, FALSE);
  return isSure === true;
}

/**
 * A double is read as its shortest decimal, and rounding keeps the order of numbers. So it lies from a constant as it does
 * from the double nearest to that, unless it is that very double.
 */
function doubleComparison(
  column: number,
  passes: number,
  constant: string,
  { style }: ValueColumn,
): StoredTest | undefined {
  const literal = style.type === 'number' ? readValue(constant, style) : undefined;
  if (typeof literal !== 'string' || !Number.isFinite(Number(literal))) return undefined;
  const bound = Number(literal);
  const atBound = [BELOW, EQUAL, ABOVE][1 + new Big(bound).cmp(exactValue(literal))];
  const verdictFor = (outcome: number): number => (passes & outcome ? TRUE : FALSE);
  const verdicts = verdictFor(BELOW) | (verdictFor(atBound) << 8) | (verdictFor(ABOVE) << 16);
  return (batch, to) => {
    const compare = storedColumn(batch, column)?.compareDoubles;
    compare?.(bound, verdicts, to());
    return compare !== undefined;
  };
}
