/* The tests that a typed file can answer from a column as it is stored, with no cells or values made. */
import Big from 'big.js';
import type { Batch } from '../batch/batch.ts';
import type { Column } from '../batch/column.ts';
import type { ValueColumn } from '../batch/vectors.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { ABOVE, BELOW, EQUAL } from '../kernel/memory-map.ts';
import { FALSE, TRUE } from '../kernel/operations.ts';
import { readValue } from '../values/values.ts';
import { columnOf, type Formula, PASSES } from './added-column.ts';
import { NO_CAUSES, type Step } from './step-runner.ts';
import { exactValue } from './twins.ts';

/** Fills the verdict vector whose address `to` gives, or returns false if the batch's column does not allow that. */
type StoredTest = (batch: Batch, to: () => number) => boolean;

/** Seeking a part of a pattern first pays only while at most one string in this many has it. */
const STRINGS_PER_FIND = 16;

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

/** A stretch of a pattern with no wildcard, and with none of the characters in \xNN, which stands for a byte that is not UTF-8. */
const AS_STORED = /[^%_\\x\dA-F]+/gu;

/**
 * Judges the strings whose stored bytes lack a part of a `like` pattern, which spares checking their UTF-8 and quotes. It
 * leaves the others to `judgeRest`.
 */
export function likeOnStoredBytes(kernel: Kernel, pattern: string, column: number, judgeRest: Step): Step {
  const [sought] = [...(pattern.match(AS_STORED) ?? [])].sort((a, b) => b.length - a.length);
  if (!sought) return judgeRest;
  let [strings, finds] = [0, 0];
  return (batch, to) => {
    const source = storedColumn(batch, column);
    if (source?.storedAs !== 'string' || !source.storedBytes || finds * STRINGS_PER_FIND > strings)
      return judgeRest(batch, to);
    const cells = source.storedBytes();
    source.markNulls?.();
    kernel.call.nullMarked(batch.count, cells);
    const list = kernel.scratch.reserve(4 * batch.count + 4 + 3 * sought.length);
    const part = list + 4 * batch.count;
    kernel.view.setUint32(part, kernel.writeText(sought, part + 4), true);
    const end = kernel.call.judgeLacking(batch.count, cells, part, to(), list) >>> 0;
    strings += batch.count;
    finds += (end - list) / 4;
    if (end === list) return NO_CAUSES;
    return batch.branch(() => {
      batch.selectListed(list, (end - list) / 4);
      return judgeRest(batch, to);
    });
  };
}
