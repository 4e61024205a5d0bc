/* Binds a job's expressions to one file. Each gives a column like any other, which is computed when it is asked for. */
import type { ValueColumn } from '../batch/vectors.ts';
import { nearest, RowsiftError } from '../errors.ts';
import { type Columns, UnknownColumn } from '../schema/column-refs.ts';
import type { Condition } from '../schema/conditions.ts';
import { type ColumnName, columnsIn, type DerivedColumn, type Expression, withOperands } from '../schema/expression.ts';
import { FUNCTIONS, operandType } from '../schema/functions.ts';
import type { DecimalMark } from '../values/numbers.ts';
import { columnKey } from '../values/text.ts';
import type { ValueKind } from '../values/values.ts';
import { choose } from './choices.ts';
import { ExpressionBinder } from './expression-binder.ts';
import type { Host, ValueType } from './expression-host.ts';
import { probeKind, sampledKind } from './sampled-kinds.ts';

/** Each `label` is how messages name the expression, such as `"totals.spend"`. */
export class FileExpressions {
  readonly #file: Host;
  /** Finding an order takes the whole sample. */
  readonly #orders = new Map<Expression, ValueKind>();

  constructor(file: Host) {
    this.#file = file;
  }

  column(term: Expression, label: string): number {
    return new ExpressionBinder(this.#file, label).bind(term).column;
  }

  value(term: Expression, type: ValueType, label: string): ValueColumn {
    const binder = new ExpressionBinder(this.#file, label);
    return binder.value(binder.bind(term, type), type);
  }

  /** The column is for `keepTrue`. */
  condition(term: Expression, label?: string): number {
    const binder = new ExpressionBinder(this.#file, label);
    return binder.condition(binder.bind(term));
  }

  conditions(conditions: Condition[]): number[] {
    return conditions.map(({ expression, field }) => this.condition(expression, field && `"${field}"`));
  }

  /** The order that `min` and `max` go by. It asks if the sample leaves that open. */
  comparedAs(term: Expression, label: string): ValueKind {
    const binder = new ExpressionBinder(this.#file, label);
    const type = this.#orders.get(term) ?? binder.comparedType([binder.bind(term)], true);
    const order = type === 'boolean' ? 'text' : type;
    this.#orders.set(term, order);
    return order;
  }

  /** What its values mostly are, and so whether `NA` is a null. Undefined if the sample has none. */
  kindOf(term: Expression, label: string): ValueKind | undefined {
    const binder = new ExpressionBinder(this.#file, label);
    const bound = binder.bind(term);
    const type = binder.typeOf(bound.column) ?? term.type ?? sampledKind(binder, bound);
    return type === 'boolean' ? 'text' : type;
  }

  /** For a term that needs no test for `NA` in this file. Whether it is null in the others depends on this one's values too. */
  noteKind(term: Expression, label: string): void {
    const binder = new ExpressionBinder(this.#file, label);
    const bound = binder.bind(term);
    if (term.type === undefined && !binder.typeOf(bound.column)) probeKind(binder, bound, 'text');
  }

  /** Returns the column's index. `all` are the job's derived columns. */
  addDerived(derived: DerivedColumn, all: DerivedColumn[]): number {
    const { name, expression, field = `derive.${name}` } = derived;
    const { table } = this.#file;
    // Those that it uses go first, from the earliest, as a chain of hundreds would overflow the stack.
    const used = new Set([columnKey(name)]);
    const unbound = all
      .slice(0, all.indexOf(derived) + 1)
      .reverse()
      .filter((column) => {
        if (!used.has(columnKey(column.name)) || table.find(column.name) !== undefined) return false;
        for (const operand of columnsIn(column.expression)) used.add(columnKey(operand.name));
        return column !== derived;
      });
    for (const earlier of unbound.reverse()) this.#file.column(earlier.name);
    const binder = new ExpressionBinder(this.#file, `"${field}"`);
    const bound = binder.bind(expression);
    const isOwn = expression.kind !== 'column' && table.addedAt(bound.column)?.name === undefined;
    return table.name(isOwn ? bound.column : choose(binder, [], [bound]), name);
  }

  /** The decimal mark of the first of the file's columns that the expressions compute with, and that shows one. Else a lookup's. */
  markOfOperands(derived: DerivedColumn[]): DecimalMark | undefined {
    const names = new Set(derived.map(({ name }) => columnKey(name)));
    let lookedUp: DecimalMark | undefined;
    for (const { name, expression, field = `derive.${name}` } of derived) {
      for (const term of numberColumns(expression, false)) {
        if (names.has(columnKey(term.name)) || (term.otherwise && !this.#file.has(term.name))) continue;
        const column = this.column(term, `"${field}"`);
        const style = this.#file.styleOf(column, 'number', term.name);
        if (style.type !== 'number' || !style.decimal) continue;
        if (!this.#file.table.lookedUpAt(column)) return style.decimal;
        lookedUp ??= style.decimal;
      }
    }
    return lookedUp;
  }
}

function numberColumns(term: Expression, isNumber: boolean): ColumnName[] {
  if (term.kind !== 'call') return isNumber && term.kind === 'column' ? [term] : [];
  const { operation, operands } = term;
  const picksNumber =
    FUNCTIONS[operation].gives === 'alike' && (isNumber || operands.some(({ type }) => type === 'number'));
  return operands.flatMap((operand, place) => {
    const type = operandType(operation, place, operands.length);
    return numberColumns(operand, type === 'number' || type === 'position' || (type === 'alike' && picksNumber));
  });
}

/** With two columns of one name, a result could show the one and be ranked or filtered by the other. */
export function refuseTakenName({ name }: DerivedColumn, { names = [] }: Columns, file: string): void {
  if (!names.some((taken) => columnKey(taken) === columnKey(name))) return;
  throw new RowsiftError('BadInput', `${file} has a column "${name}" already. Give the one in "derive" another name.`);
}

/** Throws if a name that the file lacks is nearest to a derived column's, which other messages know nothing of. */
export function refuseMisspelt(
  ref: string,
  derived: DerivedColumn[] | undefined,
  { names = [] }: Columns,
  file: string,
): void {
  if (!derived || withOperands([], derived).includes(ref)) return;
  const meant = nearest(ref, [...names, ...derived.map(({ name }) => name)]);
  if (meant === undefined || names.includes(meant)) return;
  throw new UnknownColumn(`${file} has no column "${ref}". Did you mean "${meant}", from "derive"?`, ref, [meant]);
}
