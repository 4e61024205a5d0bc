/*
 * Plans the expressions of `totals` and `having`. Each is cut in two at its aggregates: what lies inside one is read from
 * every row, and what lies outside is worked out once for each group.
 */
import type { ValueColumn } from '../../../batch/vectors.ts';
import type { SampledFile } from '../../../binding/sampled-file.ts';
import { type DerivedColumn, type Expression, replaceTerms } from '../../../schema/expression.ts';
import { parseTotals } from '../../../schema/parse-totals.ts';
import { groupColumns, rankedPlaces, sortColumns, type TopNJob } from '../../../schema/top-n.ts';
import { columnKey } from '../../../values/text.ts';
import type { ValueKind } from '../../../values/values.ts';
import { holdsWholeDays } from '../by-types.ts';
import { cutoffRuleOf } from '../cutoff.ts';
import { picksValue } from './accumulators.ts';
import { Aggregates, withConstantsOutside } from './aggregates.ts';
import { groupsAsFile, groupsTestedForNull, withNullGroups } from './group-sample.ts';
import { madeColumn, type TotalColumns, type TotalsPlan } from './plan.ts';

export function planTotals(job: TopNJob): TotalsPlan {
  const group = groupColumns(job);
  const by = sortColumns(job);
  const places = rankedPlaces(job);
  const { totals, having } = parseTotals(job);
  const aggregates = new Aggregates(group.map(String));
  const cut: DerivedColumn[] = [];
  const outside = (expression: Expression, field: string): Expression =>
    replaceTerms(withNullGroups(withConstantsOutside(expression), group), (term) => {
      if (term.kind === 'aggregate') return aggregates.columnFor(term, `"${field}"`);
      // Only the scan can confirm whether a group named NA is null, and a count has it do so.
      for (const operand of groupsTestedForNull(term, group))
        aggregates.columnFor(
          { kind: 'aggregate', name: 'count', operand, isDistinct: false, type: 'number', at: operand.at },
          `"${field}"`,
        );
      // An earlier total that is only an aggregate needs no column of its own.
      const earlier = term.kind === 'column' && cut.find(({ name }) => columnKey(name) === columnKey(term.name));
      return earlier && earlier.expression.kind === 'column' ? { ...earlier.expression, at: term.at } : undefined;
    });
  for (const total of totals) cut.push({ ...total, expression: outside(total.expression, total.field as string) });
  const condition = having && outside(having, 'having');
  const orderings = places.map((place, index) =>
    place < group.length ? aggregates.orderingOf(group[place], by[index].type) : undefined,
  );

  function bindTotals(first: SampledFile | undefined, found: (ValueKind | undefined)[]): TotalColumns {
    const types = aggregates.operands.map((operand, place) => found[place] ?? operand.askForType?.(first) ?? 'number');
    const outcomes = aggregates.callsFor(types).map((aggregate) => {
      const { operand = 0 } = aggregate;
      const type = picksValue(aggregate) ? types[operand] : 'number';
      const dates = type === 'date' && first && aggregates.operands[operand].sampled?.(first);
      return { type, hasWholeDays: dates ? holdsWholeDays(first, dates) : undefined };
    });
    const numbers = aggregates.operands.filter((_, place) => types[place] === 'number');
    const computed = cut.filter(({ expression }) => expression.kind !== 'column');
    const made = outcomes.map(({ type }, place) => ({ name: aggregates.names[place], type }));
    const file = groupsAsFile(first, group, made, computed);
    const columns = cut.map(({ name, expression }) =>
      file.column(expression.kind === 'column' ? expression.name : name),
    );
    const cellTypes = columns.map((column) => file.table.cellType(column, 'key'));
    const read = (place: number, type: ValueKind): ValueColumn | number => {
      const { name, expression, field } = cut[place];
      if (type === 'text') return columns[place];
      return file.expressions.value(
        expression.kind === 'column' ? expression : { kind: 'column', name, at: 0, type: expression.type },
        type,
        `"${field}"`,
      );
    };
    const isMadeNumber = (place: number): boolean =>
      columns[place] >= group.length && cellTypes[place]?.kind === 'number';
    const ranked = places.map((place, index) => {
      const ordering = orderings[index];
      if (ordering !== undefined) {
        const type = types[aggregates.calls[ordering].operand as number];
        return type === 'text' ? place : madeColumn(group.length + ordering, type, `column "${group[place]}"`);
      }
      const { expression, field } = cut[place - group.length];
      return read(place - group.length, by[index].type ?? file.expressions.kindOf(expression, `"${field}"`) ?? 'text');
    });
    return {
      names: [...group.map((ref) => first?.nameOf(ref) ?? `column_${ref}`), ...cut.map(({ name }) => name)],
      cellTypes,
      bound: {
        outcomes,
        decimal: first && numbers.map((operand) => operand.decimalIn?.(first)).find(Boolean),
        having: condition && file.expressions.condition(condition, '"having"'),
        totals: columns.map((column, place) => (isMadeNumber(place) ? read(place, 'number') : column)),
        by: ranked,
        rankedColumn: places[0],
        added: file.table.added,
      },
    };
  }

  return {
    group,
    rule: cutoffRuleOf(job),
    orders: by.map(({ order }) => order),
    operandColumns: aggregates.inputColumns,
    operands: aggregates.operands,
    dropsMissing: false,
    aggregates: (types) => aggregates.callsFor(types),
    bindTotals,
  };
}
