/* What the parts of binding an expression know of one another, and of the file. */
import type { ValueColumn } from '../batch/vectors.ts';
import type { AddedColumn, Form } from '../expr/added-column.ts';
import type { KindProbe } from '../expr/kind-prober.ts';
import type { FormatRequest } from '../input/format-request.ts';
import type { Expression } from '../schema/expression.ts';
import type { ColumnRef } from '../schema/fields.ts';
import type { ExpressionType, Operation } from '../schema/functions.ts';
import type { DecimalMark } from '../values/numbers.ts';
import type { ValueStyle } from '../values/styles.ts';
import type { ValueKind } from '../values/values.ts';
import type { WidenedSample } from './widened-sample.ts';

export type ValueType = ValueStyle['type'];
export type Operand = ValueColumn | number;

/** The file that an expression is bound to. Each `name` stands for the same column in every file. */
export interface Host {
  table: WidenedSample;
  request: FormatRequest;
  /** The mark that computed numbers are written with. */
  derivedDecimal: DecimalMark;
  has(name: string): boolean;
  column(ref: ColumnRef): number;
  valueColumn(ref: ColumnRef, type: ValueType): ValueColumn;
  styleOf(column: number, type: ValueType, name: string): ValueStyle;
  /** What a column holds, as the first file's sample shows, or else this one's. With `each`, no file goes unsampled. */
  settleKind(name: string, find: () => ValueKind | undefined, samples: 'first' | 'each'): ValueKind | undefined;
  firstKindOf(name: string): ValueKind | undefined;
  probes: KindProbe[];
}

export interface BoundTerm {
  term: Expression;
  column: number;
}

/** `ExpressionBinder` describes these. */
export interface Binder {
  file: Host;
  label: string;
  bind(term: Expression, wanted?: ValueType): BoundTerm;
  value(bound: BoundTerm, type: ValueType): ValueColumn;
  comparedValue(bound: BoundTerm, type: ValueType): ValueColumn;
  condition(bound: BoundTerm): number;
  nameOf(term: Expression): string;
  typeOf(column: number): Exclude<ExpressionType, 'text'> | undefined;
  valueTypeOf(column: number): ValueType | undefined;
  traitsOf(type: ExpressionType | undefined): AddedColumn;
  step(operation: Operation, operands: Operand[], gives: Form, traits: AddedColumn): number;
  test(operation: Operation, operands: Operand[]): number;
  isNull(bound: BoundTerm, hint?: ValueKind, isReadAsValue?: boolean): number;
  comparedType(operands: BoundTerm[], isOrder: boolean): ExpressionType;
  compare(operation: Operation, left: BoundTerm, right: BoundTerm, type?: ExpressionType): number;
}

export function writtenStyle(type: ValueType, decimal: DecimalMark): ValueStyle {
  return type === 'number' ? { type, decimal, unit: undefined } : { type, dateOrder: undefined };
}
