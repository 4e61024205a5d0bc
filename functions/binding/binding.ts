/* A binding is a job's columns, found in one file: names have become numbers, and each value's style is settled. */

import type { ValueColumn } from '../batch/vectors.ts';
import { type AddedColumn, columnOf, isFallible, sourcesOf, valueOperands } from '../expr/added-column.ts';
import type { KindProbe } from '../expr/kind-prober.ts';
import { hasTypedCells } from '../input/formats/list.ts';
import type { ColumnUse, Ranked } from '../input/input-format.ts';
import type { FileFormat } from '../input/table-sample.ts';
import { keepsTypes, type ResultShape } from '../output/result-shape.ts';
import type { InputType } from '../schema/format.ts';
import type { JobColumns } from './job-binder.ts';
import { expressionCode } from './load-expressions.ts';
import type { Styles } from './sampled-file.ts';

/** All that a scan needs to know of one file. */
export interface Binding extends JobColumns {
  format: FileFormat;
  /** The added columns that hold the conditions of `where`. */
  tests: number[];
  key: number[];
  styles: Styles;
  probes?: KindProbe[];
  /** The type of the run's first file, whose way of writing cells the result has. */
  firstType?: InputType;
  /** They follow the file's own columns. */
  added: AddedColumn[];
}

/** The columns that the job reads as numbers or dates. */
export function valueColumnsOf({ values, added }: Pick<Binding, 'values' | 'added'>): ValueColumn[] {
  return [...values, ...added.flatMap(valueOperands)].filter((value) => typeof value === 'object');
}

/** Which of the file's own columns a scan needs, and for what. A format hears nothing of the added ones. */
export function columnUse(binding: Omit<Binding, 'styles'>, shape: ResultShape): ColumnUse {
  const { firstType = binding.format.type } = binding;
  const isOwn = (column: number): boolean => column >= 0 && column < binding.format.width;
  const values = [...binding.values.map(columnOf), ...binding.added.flatMap(sourcesOf)];
  return {
    examined: [...new Set([...binding.key, ...binding.group, ...values])].filter(isOwn),
    written: binding.output.filter(isOwn),
    addedCount: binding.added.length,
    ranked: rankedUse(binding, isOwn),
    keepsTypes: keepsTypes(shape) && hasTypedCells(firstType),
    keepsBytes: shape.format === 'parquet' && firstType === 'parquet',
    tests:
      binding.tests.length > 0 ? expressionCode().pushDown(binding.tests, binding.format.width, binding.added) : [],
  };
}

function rankedUse(binding: Omit<Binding, 'styles'>, isOwn: (column: number) => boolean): Ranked | undefined {
  const { ranked, values, key, added, tests } = binding;
  if (!ranked) return undefined;
  const isComputed = ({ column, style }: ValueColumn): boolean =>
    added[column - binding.format.width]?.style?.type === style.type;
  const parsed = valueColumnsOf(binding).filter((value) => value === values[0] || !isComputed(value));
  // Each row must be seen if it could be bad, or a near miss of a key.
  const maySkip =
    typeof values[0] === 'object' &&
    key.length === 0 &&
    added.every((column) => !column.lookup && !isFallible(column)) &&
    parsed.every(({ column }) => isOwn(column));
  return { ...ranked, parsed: maySkip ? parsed : undefined, isFiltered: tests.length > 0 };
}
