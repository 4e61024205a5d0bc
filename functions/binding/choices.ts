/*
 * Binds `case`, `if`, `coalesce`, `nullif`, `greatest` and `least`, each as one step that picks among its operands.
 *
 * Unless all are numbers or times, cells are passed on as they are. Such a cell must be read as its own column would
 * read it: the mixed cells could show another decimal mark or date order, and `1.250` would then be misread.
 */
import { RowsiftError } from '../errors.ts';
import { choicesOf, columnOf } from '../expr/added-column.ts';
import type { Call } from '../schema/expression.ts';
import type { DecimalMark } from '../values/numbers.ts';
import type { NumberStyle, ValueStyle } from '../values/styles.ts';
import {
  type Binder,
  type BoundTerm,
  type Host,
  type Operand,
  type ValueType,
  writtenStyle,
} from './expression-host.ts';

export function bindChoice(binder: Binder, call: Call, wanted: ValueType | undefined): number {
  const { operation, operands } = call;
  const nothing = (): BoundTerm => binder.bind({ kind: 'null', at: call.at, type: undefined });
  const results = operands.map((_, place) =>
    operation !== 'case when' && operation !== 'if'
      ? false
      : place % 2 === 1 || (place === operands.length - 1 && operands.length % 2 === 1),
  );
  const bound = operands.map((operand, place) => binder.bind(operand, results[place] ? wanted : undefined));
  if (operation === 'case when' || operation === 'if') {
    const tests = bound.filter((_, place) => !results[place]).map((test) => binder.condition(test));
    const choices = bound.filter((_, place) => results[place]);
    return choose(binder, tests, choices.length > tests.length ? choices : [...choices, nothing()], wanted);
  }
  if (operation === 'nullif')
    return choose(binder, [binder.compare('=', bound[0], bound[1])], [nothing(), bound[0]], wanted);
  if (operation === 'coalesce') {
    const hint = wanted ?? bound.map(({ column }) => binder.valueTypeOf(column)).find(Boolean);
    const last = operands[operands.length - 1];
    // A last '' is the way to make a null an empty text.
    const isLastSure = last.kind === 'literal' && (last.text === '' || last.text.trim() !== '');
    const tested = isLastSure ? bound.slice(0, -1) : bound;
    const tests = tested.map((choice) => binder.test('not …', [binder.isNull(choice, hint, wanted !== undefined)]));
    return choose(binder, tests, isLastSure ? bound : [...bound, nothing()], wanted);
  }
  const type = binder.comparedType(bound, true);
  const [first, ...others] = bound.map((operand): BoundTerm => {
    if (type !== 'number') return operand;
    const number = binder.step('case when', [binder.comparedValue(operand, type)], 'values', binder.traitsOf(type));
    return { term: call, column: number };
  });
  const [wins, loses] = operation === 'greatest' ? (['>=', '<'] as const) : (['<=', '>'] as const);
  const better = (best: BoundTerm, next: BoundTerm, place: number): BoundTerm => {
    const tests = [binder.compare(wins, best, next, type), binder.compare(loses, best, next, type)];
    return { term: { ...call, at: operands[place].at + 1 }, column: choose(binder, tests, [best, next, nothing()]) };
  };
  return others.length === 0 ? choose(binder, [], [first]) : others.reduce(better, first).column;
}

/** `choices` has the result for each test, and then the one for all other rows. */
export function choose(binder: Binder, tests: number[], choices: BoundTerm[], wanted?: ValueType): number {
  const { table } = binder.file;
  const step = (results: Operand[]): Operand[] =>
    results.flatMap((result, place) => (place < tests.length ? [tests[place], result] : [result]));
  const filled = choices.filter(({ column }) => table.addedAt(column)?.text !== null);
  const traits = filled.map(({ column }) => {
    const { style, isDay, zone, isCondition } = table.addedAt(column) ?? {};
    return { style, isDay: isDay || undefined, zone, isCondition };
  });
  const areAlike = new Set(traits.map((each) => JSON.stringify(each))).size === 1;
  // The cells of two columns of text are read together, so that a doubt about their spellings is not passed over.
  const texts = filled.filter(({ column }) => !binder.valueTypeOf(column));
  const type = areAlike && traits[0].style ? traits[0].style.type : texts.length <= 1 ? wanted : undefined;
  if (type) {
    const values = choices.map((choice) => binder.value(choice, type));
    return binder.step(
      'case when',
      step(values),
      'values',
      areAlike && traits[0].style ? traits[0] : binder.traitsOf(type),
    );
  }
  if (areAlike) return binder.step('case when', step(choices.map(({ column }) => column)), 'cells', traits[0]);
  const areTimes = traits.length > 0 && traits.every(({ style }) => style?.type === 'date');
  return binder.step(
    'case when',
    step(cellsBesideOthers(binder, choices)),
    'cells',
    areTimes ? binder.traitsOf('date') : {},
  );
}

/** A number that stands in for a file's cell is written as that file writes them, so that one style reads both. */
function cellsBesideOthers(binder: Binder, choices: BoundTerm[]): number[] {
  const isWrittenHere = ({ term, column }: BoundTerm): boolean =>
    binder.typeOf(column) === 'number' && term.kind !== 'column';
  const given = choices.filter((choice) => !isWrittenHere(choice)).map(({ column }) => column);
  const mark =
    given.length < choices.length &&
    markBeside(binder.file, given, `${binder.nameOf(choices[0].term)}, beside a number`);
  return choices.map((choice) => {
    if (!mark || mark === binder.file.derivedDecimal || !isWrittenHere(choice)) return choice.column;
    return binder.step('case when', [binder.value(choice, 'number')], 'values', {
      style: writtenStyle('number', mark),
    });
  });
}

const WAYS_OUT = {
  number: 'decimal marks. Make each a number first, as in coalesce(a * 1, b * 1)',
  date: "date orders. Make each a time first, as in coalesce(date_trunc('second', a), date_trunc('second', b))",
};

/** Undefined unless the column passes on the cells of others. `name` is as for `styleOf`. */
export function pickedStyle(file: Host, column: number, type: ValueType, name: string): ValueStyle | undefined {
  if (!passedOn(file, column)) return undefined;
  const { read, written } = sourceStyles(file, [column], type, name);
  if (new Set([...read, ...written].flatMap((style) => shownBy(style) ?? [])).size > 1) {
    const problem = `${file.request.file}: ${file.table.addedAt(column)?.formula?.label} picks among columns with different`;
    throw new RowsiftError('BadInput', `${problem} ${WAYS_OUT[type]}.`);
  }
  const style = read.find(shownBy) ?? read[0];
  if (style?.type !== 'number') return style;
  return { ...style, unit: (read as NumberStyle[]).find(({ unit }) => unit)?.unit };
}

/** The mark for a number that is picked in place of a cell of these columns. */
function markBeside(file: Host, columns: number[], name: string): DecimalMark | undefined {
  const styles = sourceStyles(file, columns, 'number', name).read as NumberStyle[];
  return (styles.find(shownBy) ?? styles[0])?.decimal;
}

/** The styles of the columns that the cells come from: those that are read, and those that an expression writes. */
function sourceStyles(
  file: Host,
  columns: number[],
  type: ValueType,
  name: string,
): { read: ValueStyle[]; written: ValueStyle[] } {
  const [read, written]: ValueStyle[][] = [[], []];
  // The loop also visits what is added to the set on the way.
  const sources = new Set(columns);
  for (const source of sources) {
    const added = file.table.addedAt(source);
    const operands = passedOn(file, source);
    for (const operand of operands ?? []) sources.add(operand);
    // A constant such as 0 reads the same in every style.
    if (operands || (added?.text !== undefined && !/[.,/]/.test(added.text ?? ''))) continue;
    const ownName = added ? added.name : (file.table.format.names?.[source] ?? String(source + 1));
    if (added?.style?.type === type) written.push(added.style);
    else read.push(file.styleOf(source, type, ownName ?? `${name}, operand ${read.length + 1}`));
  }
  return { read, written };
}

function passedOn(file: Host, column: number): number[] | undefined {
  const { formula, style } = file.table.addedAt(column) ?? {};
  if (!formula || style) return undefined;
  if (formula.operation === 'case when') return choicesOf(formula).map(columnOf);
  return formula.operation === 'concat' && formula.operands.length === 1 ? formula.operands.map(columnOf) : undefined;
}

function shownBy(style: ValueStyle): string | undefined {
  if (style.type === 'date') return style.dateOrder;
  return style.fallback ? undefined : style.decimal;
}
