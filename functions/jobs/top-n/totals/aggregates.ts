/* Gathers the aggregates in a job's expressions, and what they read from each row. Neither is listed twice. */

import type { ValueColumn } from '../../../batch/vectors.ts';
import type { SampledFile } from '../../../binding/sampled-file.ts';
import { findValueType } from '../../../binding/value-style.ts';
import { takeName } from '../../../output/result-shape.ts';
import { call } from '../../../schema/check-call.ts';
import {
  type Aggregate,
  type ColumnName,
  columnsIn,
  type Expression,
  onlyIf,
  replaceTerms,
  sameKey,
} from '../../../schema/expression.ts';
import type { ColumnRef } from '../../../schema/fields.ts';
import type { DecimalMark } from '../../../values/numbers.ts';
import { columnKey } from '../../../values/text.ts';
import type { ValueKind } from '../../../values/values.ts';
import type { AggregateCall } from './accumulators.ts';
import { ALWAYS_TRUE, fractionOf, type Operand } from './plan.ts';

/*
 * Takes constants out of sums: `sum(x * 0.9 + 2)` is exactly `sum(x) * 0.9 + 2 * n`, where `n` counts the values summed.
 * That work is then done for each group and not for each row, and sums that differ only by constants cost as one.
 */

export function withConstantsOutside(expression: Expression): Expression {
  return replaceTerms(expression, (term) =>
    term.kind === 'aggregate' && term.name === 'sum' && term.operand ? sumOf(term.operand, term).sum : undefined,
  );
}

/** The sum of `addend`, and the part of it that is left to add up. */
function sumOf(addend: Expression, whole: Aggregate): { sum: Expression; summed: Expression } {
  const isLinear = addend.kind === 'call' && ['+', '-', '*'].includes(addend.operation);
  const varying = isLinear ? addend.operands.filter((operand) => columnsIn(operand).length > 0) : [];
  if (!isLinear || varying.length !== 1) return { sum: { ...whole, operand: addend }, summed: addend };
  const { sum, summed } = sumOf(varying[0], whole);
  const count: Aggregate = { ...whole, name: 'addends', operand: summed };
  const operands = addend.operands.map((operand) => {
    if (operand === varying[0]) return sum;
    return addend.operation === '*' ? operand : call('*', operand.at, [operand, count]);
  });
  return { sum: call(addend.operation, addend.at, operands), summed };
}

interface ExpressionOperand extends Operand {
  /** For when no sample has shown its type. It throws the question that asks for one, unless a number will do. */
  askForType?(first: SampledFile | undefined): ValueKind | undefined;
  /** Its dates in the file's sample, whatever a filter takes of them. */
  sampled?(file: SampledFile): ValueColumn;
  /** The decimal mark that the file's sample shows in the columns which it is made of. */
  decimalIn?(file: SampledFile): DecimalMark | undefined;
}

export class Aggregates {
  readonly calls: AggregateCall[] = [];
  /** By aggregate, the name of its column among the groups'. */
  readonly names: string[] = [];
  readonly operands: ExpressionOperand[] = [];
  readonly inputColumns: string[] = [];
  readonly #takenNames: Set<string>;
  readonly #aggregatePlaces = new Map<string, number>();
  readonly #operandPlaces = new Map<string, number>();
  /** The aggregates that only put a group column in order. */
  readonly #orderings = new Set<AggregateCall>();

  constructor(groupNames: string[]) {
    this.#takenNames = new Set(groupNames.map(columnKey));
  }

  /** The column that stands for an aggregate in an expression over groups. `label` names the job's field. */
  columnFor(term: Aggregate, label: string): ColumnName {
    let place = this.#aggregatePlaces.get(sameKey(term));
    if (place === undefined) {
      const operand = term.operand ? (term.operand.kind === 'column' ? term.operand.name : '…') : '*';
      place = this.#add(this.#callOf(term, label), `${term.name}(${operand})`);
      this.#aggregatePlaces.set(sameKey(term), place);
      this.inputColumns.push(...columnsIn(term).map(({ name }) => name));
    }
    return { kind: 'column', name: this.names[place], at: term.at, type: term.type };
  }

  /**
   * The aggregate by which a group column ranks as numbers or times: its least value. So each file's cells are read as
   * that file writes them, and one that cannot be read makes a bad row, as it does where rows are ranked.
   */
  orderingOf(ref: ColumnRef, type: ValueKind | undefined): number {
    const operand = this.#operand(`order ${ref} ${type}`, {
      findType: (file) => type ?? findValueType(file.table, file.column(ref)),
      bind: (file, found) => (found === 'text' ? file.column(ref) : file.valueColumn(ref, found)),
      askForType: () => 'text',
    });
    const ordering: AggregateCall = { name: 'min', operand };
    this.#orderings.add(ordering);
    return this.#add(ordering, `min(${ref})`);
  }

  /** A group column of text ranks by itself, so a count, which costs least, holds its ordering's place. */
  callsFor(types: ValueKind[]): AggregateCall[] {
    return this.calls.map((each) =>
      this.#orderings.has(each) && types[each.operand as number] === 'text' ? { name: 'count' } : each,
    );
  }

  #add(aggregate: AggregateCall, name: string): number {
    this.names.push(takeName(name, this.#takenNames));
    return this.calls.push(aggregate) - 1;
  }

  #callOf({ name, operand, isDistinct, share, filter }: Aggregate, label: string): AggregateCall {
    const filtered = (value: Expression): Expression => (filter ? onlyIf(filter, value) : value);
    if (!operand) return { name: 'count', condition: filter && this.#condition(filter, label) };
    if (name === 'count_if') return { name: 'count', condition: this.#condition(filtered(operand), label) };
    if (name !== 'count') {
      const value = this.#value(name, operand, filtered(operand), label);
      return { name, operand: value, share: share === undefined ? undefined : fractionOf(share) };
    }
    const hasValue = filtered(call('not …', operand.at, [call('is null', operand.at, [operand])]));
    if (!isDistinct) return { name, condition: this.#condition(hasValue, label) };
    // A column's own cells keep their type, and can make no row bad.
    const text = operand.kind === 'column' ? operand : filtered(operand);
    return {
      name: 'count-distinct',
      operand: this.#operand(`text ${sameKey(text)}`, {
        findType: () => 'text',
        bind: (file) => file.expressions.column(text, label),
      }),
      condition: this.#operand(`distinct ${sameKey(hasValue)}`, {
        findType: () => 'text',
        bind(file) {
          if (filter || mayHoldNa(file, operand, label)) return file.expressions.condition(hasValue, label);
          file.expressions.noteKind(operand, label);
          return ALWAYS_TRUE;
        },
      }),
    };
  }

  #condition(condition: Expression, label: string): number {
    return this.#operand(`condition ${sameKey(condition)}`, {
      findType: () => 'text',
      bind: (file) => file.expressions.condition(condition, label),
    });
  }

  /** `read` is `given` under its filter, which may leave a sample no value to show a type by. */
  #value(
    name: 'sum' | 'avg' | 'addends' | 'min' | 'max' | 'percentile',
    given: Expression,
    read: Expression,
    label: string,
  ): number {
    const isSummed = name === 'sum' || name === 'avg' || name === 'addends';
    const findType = (file: SampledFile): ValueKind | undefined => {
      const kind = isSummed ? 'number' : file.expressions.kindOf(given, label);
      if (kind === undefined || isSummed) return kind;
      if (name === 'percentile') return kind === 'date' ? kind : 'number';
      return file.expressions.comparedAs(given, label);
    };
    const operand: ExpressionOperand = {
      findType,
      askForType(first) {
        const hasRows = first !== undefined && first.table.cells(first.expressions.column(given, label), 1).length > 0;
        return hasRows && (name === 'min' || name === 'max') ? first.expressions.comparedAs(given, label) : undefined;
      },
      bind(file, type) {
        if (type !== 'text') return file.expressions.value(read, type, label);
        // This asks if a later file's sample is not wholly text.
        findType(file);
        return file.expressions.column(read, label);
      },
      sampled: (file) => file.expressions.value(given, 'date', label),
      // Under `abs`, a bare column counts as one that is computed with.
      decimalIn: (file) =>
        file.expressions.markOfOperands([
          { name: '', field: label.slice(1, -1), expression: call('abs', given.at, [given]) },
        ]),
    };
    const place = this.#operand(`value ${sameKey(read)}`, operand);
    // Aggregates of one operand read it once, as the one that takes the fewest types does.
    const wasSummed = this.calls.some((each) => each.operand === place && (each.name === 'sum' || each.name === 'avg'));
    if (isSummed || (name === 'percentile' && !wasSummed)) this.operands[place] = operand;
    return place;
  }

  #operand(key: string, operand: ExpressionOperand): number {
    if (!this.#operandPlaces.has(key)) this.#operandPlaces.set(key, this.operands.push(operand) - 1);
    return this.#operandPlaces.get(key) as number;
  }
}

/** A distinct count passes over empty cells by itself, but not over the likes of NA and NaN among numbers or dates. */
function mayHoldNa(file: SampledFile, operand: Expression, label: string): boolean {
  if (operand.type !== undefined || file.expressions.kindOf(operand, label) === 'text') return false;
  return !file.table.holdsOnlyValues(file.expressions.column(operand, label));
}
