import type { ValueColumn } from '../../batch/vectors.ts';
import type { SampledFile } from '../../binding/sampled-file.ts';
import { findValueType } from '../../binding/value-style.ts';
import type { Fix, RowsiftError } from '../../errors.ts';
import { question } from '../../question.ts';
import type { SortColumn, TopNJob } from '../../schema/top-n.ts';
import { DAY_MS } from '../../values/dates.ts';
import { readValue, type ValueKind } from '../../values/values.ts';

const DATES_LOOKED_AT = 1000;

/** A `by` column's type, as far as this file shows it. Throws if the job cannot use that type. */
export function findType(job: TopNJob, { column, type }: SortColumn, file: SampledFile): ValueKind | undefined {
  const { aggregate } = job;
  if (aggregate === 'count-distinct') return 'text';
  const found = type ?? findValueType(file.table, file.column(column));
  const refuse = (problem: string, fix: Fix): RowsiftError => {
    const excerpt = file.table.cells(file.column(column), 1)[0]?.slice(0, 100);
    const where = `In ${file.request.file}, column ${JSON.stringify(column)}`;
    return question(`${where} ${problem}. Check that "by" names the right column.`, [fix], { excerpt });
  };
  if ((aggregate === 'sum' || aggregate === 'avg') && found && found !== 'number') {
    throw refuse(`is mostly not numbers, so its type cannot be ${aggregate === 'sum' ? 'summed' : 'averaged'}`, {
      aggregate: 'count',
      by: null,
    });
  }
  if (found !== 'text' || type !== undefined || aggregate === 'count') return found;
  throw refuse('is mostly text', aggregate ? { aggregate: 'count-distinct' } : { type: 'text' });
}

/** Whether a column of dates has some in the sample, and none with a time of day. */
export function holdsWholeDays(file: SampledFile, { column, style }: ValueColumn): boolean {
  let hasDates = false;
  for (const cell of new Set(file.table.cells(column, DATES_LOOKED_AT))) {
    const ms = readValue(cell, style);
    if (typeof ms !== 'string') continue;
    if (Number(ms) % DAY_MS !== 0) return false;
    hasDates = true;
  }
  return hasDates;
}
