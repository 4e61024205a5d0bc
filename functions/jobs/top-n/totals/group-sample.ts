/* Lets expressions over groups be bound as those over rows are, by making the groups look like a file. */
import { SampledFile } from '../../../binding/sampled-file.ts';
import type { FormatRequest } from '../../../input/format-request.ts';
import type { TableSample } from '../../../input/table-sample.ts';
import { call } from '../../../schema/check-call.ts';
import {
  type Aggregate,
  type DerivedColumn,
  type Expression,
  onlyIf,
  replaceTerms,
} from '../../../schema/expression.ts';
import type { ColumnRef } from '../../../schema/fields.ts';
import { FUNCTIONS, type Operation, operandType } from '../../../schema/functions.ts';
import { columnKey } from '../../../values/text.ts';
import type { ValueKind } from '../../../values/values.ts';

const EXAMPLES = { number: '1', date: '2000-01-01T00:00:00Z', text: 'a' };
const NO_FILE: FormatRequest = { file: 'The result', options: {}, columns: [] };

/** These make the same of a null as of an empty text. */
const BLIND_TO_NULLS: Operation[] = ['concat', 'length', 'is null'];

/**
 * Nulls and empty texts fall in one group, whose cell is empty. Unless one of its rows had an empty text it stands for
 * a null, so what reads it as a text is null too.
 */
export function withNullGroups(expression: Expression, group: ColumnRef[]): Expression {
  return replaceTerms(expression, (term) => {
    if (term.kind !== 'call') return undefined;
    const { operation, operands, at } = term;
    const inner = { ...term, operands: operands.map((operand) => withNullGroups(operand, group)) };
    if (BLIND_TO_NULLS.includes(operation) || FUNCTIONS[operation].gives === 'alike') return inner;
    const isBesideText = FUNCTIONS[operation].gives === 'boolean' && operands.some(({ type }) => type === 'text');
    const texts = operands.filter(
      (operand, place) =>
        isGroupColumn(operand, group) &&
        (operand.type ?? 'text') === 'text' &&
        (operandType(operation, place, operands.length) === 'text' ||
          (isBesideText && (place === 0 || operands.length === 2))),
    );
    return texts.reduce((guarded: Expression, text) => {
      const isEmpty = call('=', at, [text, { kind: 'literal', type: 'text', text: '', at }]);
      const count: Aggregate = {
        kind: 'aggregate',
        name: 'count_if',
        operand: isEmpty,
        isDistinct: false,
        type: 'number',
        at,
      };
      const hadEmpty = call('>', at, [count, { kind: 'literal', type: 'number', text: '0', at }]);
      return { ...onlyIf(call('… or', at, [call('not …', at, [isEmpty]), hadEmpty]), guarded), type: term.type };
    }, inner);
  });
}

/** The group columns among the term's own operands, if it asks whether those are null. */
export function groupsTestedForNull(term: Expression, group: ColumnRef[]): Expression[] {
  if (term.kind !== 'call' || (term.operation !== 'is null' && term.operation !== 'coalesce')) return [];
  return term.operands.filter((operand) => isGroupColumn(operand, group));
}

function isGroupColumn(term: Expression, group: ColumnRef[]): boolean {
  return term.kind === 'column' && group.some((ref) => columnKey(String(ref)) === columnKey(term.name));
}

/** Its columns are the groups' own, with the cells that the first file's sample has, and then the aggregates'. */
export function groupsAsFile(
  first: SampledFile | undefined,
  group: ColumnRef[],
  aggregates: { name: string; type: ValueKind }[],
  derived: DerivedColumn[],
): SampledFile {
  const names = [...group.map(String), ...aggregates.map(({ name }) => name)];
  const own = group.map((ref) => first?.column(ref) as number);
  const sample = first?.table;
  const typeOf = (column: number): ValueKind | undefined => aggregates[column - own.length]?.type;
  const cellsOf = (column: number, sampled: (column: number) => string[] | undefined): string[] => {
    const type = typeOf(column);
    if (!type) return sampled(own[column]) as string[];
    return own.length > 0 ? (sampled(own[0]) as string[]).map(() => EXAMPLES[type]) : [EXAMPLES[type]];
  };
  const table: TableSample = {
    format: { names, width: names.length },
    bytesPerRow: sample?.bytesPerRow ?? 1,
    cells: (column, limit) => cellsOf(column, (place) => sample?.cells(place, limit)),
    spreadCells: (column) => cellsOf(column, (place) => sample?.spreadCells(place)),
    rows: (limit) => sample?.rows(limit) ?? [],
    mentions: () => true,
    isAscii: () => false,
    hasTypedNumbers: (column) =>
      typeOf(column) ? typeOf(column) === 'number' : sample?.hasTypedNumbers(own[column]) === true,
    valueKind: (column) => typeOf(column) ?? sample?.valueKind(own[column]),
    cellType(column) {
      const kind = typeOf(column);
      return kind ? { kind } : sample?.cellType(own[column], 'key');
    },
  };
  const request = { ...(first?.request ?? NO_FILE), mayLack: false, listed: undefined };
  const model = first && {
    name: request.file,
    type: 'csv' as const,
    format: table.format,
    styles: first.styles,
    derivedDecimal: first.derivedDecimal,
  };
  return new SampledFile(table, request, model, { derived });
}
