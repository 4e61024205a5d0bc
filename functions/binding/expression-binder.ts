/*
 * Binds an expression to one file: settles how each operand is read and compared, and adds a column for each step.
 * SQL's forms are spelled out in a few steps here, so that `between`, `nullif` and the like need no code to run them.
 */
import type { ValueColumn } from '../batch/vectors.ts';
import { RowsiftError } from '../errors.ts';
import { type AddedColumn, columnOf, type Form, type Formula, PASSES } from '../expr/added-column.ts';
import { asOperand, computeStep, exactValue, isCause, textOf } from '../expr/twins.ts';
import { UnknownColumn } from '../schema/column-refs.ts';
import type { Call, ColumnName, Expression, Literal } from '../schema/expression.ts';
import { type ExpressionType, FUNCTIONS, type Operation, operandType } from '../schema/functions.ts';
import { isClockUnit } from '../values/time-functions.ts';
import { literalValue, type ValueKind } from '../values/values.ts';
import { bindChoice } from './choices.ts';
import {
  type Binder,
  type BoundTerm,
  type Host,
  type Operand,
  type ValueType,
  writtenStyle,
} from './expression-host.ts';
import { probeKind, refuseEpochNumbers, sampledKind, sampledOrder } from './sampled-kinds.ts';

/** What a typed cell is matched to by its value alone. */
const PLAIN_SPELLINGS = {
  number: /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/,
  date: /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?Z?)?$/,
};

export class ExpressionBinder implements Binder {
  readonly file: Host;
  /** How messages name the expression. A test of an object in `where` has no name, and its column speaks for it. */
  readonly label: string;
  /** A term that is in the tree more than once, as in `case x when`, is bound once. */
  readonly #bound = new Map<Expression, BoundTerm>();

  constructor(file: Host, label = '') {
    this.file = file;
    this.label = label;
  }

  /** Where the result will be read as `wanted`, a choice reads each of its results so, and makes no text. */
  bind(term: Expression, wanted?: ValueType): BoundTerm {
    const bound = this.#bound.get(term) ?? { term, column: this.#columnFor(term, wanted) };
    this.#bound.set(term, bound);
    return bound;
  }

  value({ term, column }: BoundTerm, type: ValueType): ValueColumn {
    const isNamed = term.kind === 'column' && (this.file.table.addedAt(column)?.text === undefined || !term.otherwise);
    if (type === 'date' && this.label && !this.typeOf(column)) refuseEpochNumbers(this, { term, column });
    if (isNamed) return this.file.valueColumn(term.name, type);
    return {
      column,
      label: `${this.label} at character ${term.at + 1}`,
      style: this.file.styleOf(column, type, this.nameOf(term)),
    };
  }

  condition({ column }: BoundTerm): number {
    const { formula, text, isCondition } = this.file.table.addedAt(column) ?? {};
    const isOne = text === null || (isCondition && formula?.gives !== 'cells');
    return isOne ? column : this.test('as condition', [column]);
  }

  /** A name for a term that is the same in every file. */
  nameOf(term: Expression): string {
    return term.kind === 'column' ? term.name : `${this.label} (character ${term.at + 1})`;
  }

  /** Undefined unless an expression has settled it. */
  typeOf(column: number): Exclude<ExpressionType, 'text'> | undefined {
    const added = this.file.table.addedAt(column);
    return added?.isCondition ? 'boolean' : added?.style?.type;
  }

  /** The same, or else the type of the numbers or times that the file stores in the column. */
  valueTypeOf(column: number): ValueType | undefined {
    const type = this.typeOf(column) ?? this.file.table.valueKind(column);
    return type === 'number' || type === 'date' ? type : undefined;
  }

  /** What a column of this type is like, if rowsift writes it. */
  traitsOf(type: ExpressionType | undefined): AddedColumn {
    if (type === 'number' || type === 'date') return { style: writtenStyle(type, this.file.derivedDecimal) };
    return type === 'boolean' ? { isCondition: true } : {};
  }

  /** Adds a step or, if it gives no text and its operands are constants, its result. */
  step(operation: Operation, operands: Operand[], gives: Form, traits: AddedColumn, items?: string[]): number {
    const { table } = this.file;
    const formula: Formula = { operation, operands, items, gives, label: this.label };
    const sources = operands.map((operand) => table.addedAt(columnOf(operand)));
    if (gives !== 'cells' && sources.every((source) => source?.text !== undefined)) {
      const result = computeStep(
        formula,
        sources.map((source, place) => asOperand(source?.text ?? null, source, operands[place])),
      );
      if (!isCause(result)) return table.add({ ...traits, text: textOf(result, traits) });
    }
    return table.add({ ...traits, formula });
  }

  test(operation: Operation, operands: Operand[], items?: string[]): number {
    const isAlone = operands.length === 1 && (operation === '… and' || operation === '… or');
    return isAlone ? (operands[0] as number) : this.step(operation, operands, 'verdicts', { isCondition: true }, items);
  }

  /** `hint` is what to take a column for whose sample has no values. One that is read as such a value needs no sample. */
  isNull(bound: BoundTerm, hint?: ValueKind, isReadAsValue = false): number {
    const type = this.valueTypeOf(bound.column);
    // Other files of the run may have this column as text, and need to know what it holds here.
    if (type && !this.typeOf(bound.column)) probeKind(this, bound, 'null');
    if (type) return this.test('is null', [this.value(bound, type)]);
    if (bound.term.type === 'text' || this.typeOf(bound.column)) return this.test('is null', [bound.column]);
    if (isReadAsValue) return this.test('is missing', [bound.column]);
    const holdsText = (sampledKind(this, bound) ?? hint ?? 'text') === 'text';
    probeKind(this, bound, holdsText ? 'text' : 'null');
    return this.test(holdsText ? 'is null' : 'is missing', [bound.column]);
  }

  /** How these are compared: as an operand's type says, or else as a bound reads, or else as their samples show. */
  comparedType(operands: BoundTerm[], isOrder: boolean): ExpressionType {
    const typed = operands.map(({ column }) => this.typeOf(column)).find(Boolean);
    if (typed) return typed;
    if (operands.some(({ term }) => term.type === 'text' && term.kind !== 'literal')) return 'text';
    const texts = operands.flatMap(({ term }) => (isText(term) ? term.text : []));
    if (texts.length > 0) return (isOrder && literalValue(texts[0])?.type) || 'text';
    const filled = operands.filter(({ term }) => term.kind !== 'null');
    if (isOrder) return sampledOrder(this, filled);
    if (filled.some(({ term }) => term.kind !== 'column')) return 'text';
    const [kind = 'text', ...others] = new Set(filled.flatMap((bound) => sampledKind(this, bound) ?? []));
    return others.length > 0 ? 'text' : kind;
  }

  compare(operation: Operation, left: BoundTerm, right: BoundTerm, given?: ExpressionType): number {
    const isOrder = operation !== '=' && operation !== '<>';
    const type = given ?? this.comparedType([left, right], isOrder);
    if (type === 'number' || type === 'date')
      return this.test(operation, [this.comparedValue(left, type), this.comparedValue(right, type)]);
    const [subject, other] = left.term.kind === 'literal' ? [right, left] : [left, right];
    if (isOrder || other.term.kind !== 'literal') {
      return this.test(
        operation,
        [left, right].map((bound) => (type === 'boolean' ? this.condition(bound) : bound.column)),
      );
    }
    const test =
      type === 'boolean' ? this.condition(subject) : this.#amongTexts('is one of', subject, [other.term.text]);
    const isNegated = (operation === '<>') !== (type === 'boolean' && other.term.text === 'false');
    return isNegated ? this.test('not …', [test]) : test;
  }

  /** A text beside a number or a time is read as a bound in `where` is, whatever the file's own spelling. */
  comparedValue(bound: BoundTerm, type: ValueType): ValueColumn {
    return isText(bound.term) ? this.#constant(this.#literalIn(bound.term, type), type) : this.value(bound, type);
  }

  #constant(literal: string, type: ValueType): ValueColumn {
    const style = writtenStyle(type, this.file.derivedDecimal);
    return {
      column: this.file.table.add({ style, text: textOf(exactValue(literal), { style }) }),
      label: this.label,
      style,
    };
  }

  #literalIn({ text, at }: Literal, type: ValueType): string {
    const read = literalValue(text, this.file.request.options);
    if (read?.type === type && typeof read.value === 'string') return read.value;
    const example = type === 'number' ? 'a number such as 1234.5' : "a time such as date '2025-01-31'";
    throw new RowsiftError(
      'InvalidJob',
      `The job is not valid: in ${this.label}, at character ${at + 1}: this must be ${example}.`,
    );
  }

  #columnFor(term: Expression, wanted: ValueType | undefined): number {
    const { table } = this.file;
    if (term.kind === 'column') return this.#named(term);
    if (term.kind === 'call') return this.#call(term, wanted);
    if (term.kind === 'aggregate') throw new Error('An aggregate cannot be bound to rows.');
    if (term.kind === 'null') return table.add({ text: null });
    const traits = this.traitsOf(term.type);
    const text = traits.style?.type === 'number' ? term.text.replace('.', traits.style.decimal ?? '.') : term.text;
    return table.add({ ...traits, text, ...(term.type === 'date' && { isDay: !text.includes('T') }) });
  }

  #named({ name, at, otherwise }: ColumnName): number {
    if (otherwise && !this.file.has(name)) return this.#columnFor(otherwise, undefined);
    try {
      return this.file.column(name);
    } catch (cause) {
      if (!(cause instanceof RowsiftError) || !this.label || cause.cause instanceof RowsiftError) throw cause;
      const { excerpt, fixes } = cause;
      const advice = `In an expression, text goes in ' and a name with a space or a sign in it in ".`;
      const message = `In ${this.label}, at character ${at + 1}: ${cause.message} ${advice}`;
      if (cause instanceof UnknownColumn)
        throw Object.assign(new UnknownColumn(message, cause.ref, cause.meant, excerpt), { cause });
      throw new RowsiftError(cause.name, message, { excerpt, fixes, cause });
    }
  }

  #call(call: Call, wanted: ValueType | undefined): number {
    const { operation, operands } = call;
    const { gives, takes } = FUNCTIONS[operation];
    const at = (place: number): BoundTerm => this.bind(operands[place]);
    if (gives === 'alike') return bindChoice(this, call, wanted);
    if (PASSES[operation] || operation === 'between … and') {
      const type = operands.map((operand) => operand.type).find((known) => known === 'number' || known === 'date');
      const [subject, ...others] = operands.map((operand) => this.bind(operand, type));
      if (others.length === 1) return this.compare(operation, subject, others[0]);
      return this.test('… and', [this.compare('>=', subject, others[0]), this.compare('<=', subject, others[1])]);
    }
    if (operation === 'in (…)') return this.#among(at(0), operands.slice(1));
    if (operation === 'is null') return this.isNull(at(0));
    if (takes[0] === 'boolean')
      return this.test(
        operation,
        operands.map((_, place) => this.condition(at(place))),
      );
    if (takes[1] === 'list')
      return this.#amongTexts(
        operation,
        at(0),
        operands.slice(1).map((item) => (item as Literal).text),
      );
    if (operation === 'cast as varchar') return this.step('||', [at(0).column], 'cells', {});
    const time = operands[takes.indexOf('date')];
    if (time?.zone && operation !== 'date_diff' && operation !== 'cast as timestamp') return this.#inZone(call, time);
    const bound = operands.map((operand, place): Operand => {
      const type = operandType(operation, place, operands.length);
      if (type === 'text' || type === 'setting') return at(place).column;
      const valueType = type === 'date' ? type : 'number';
      return this.value(this.bind(operand, valueType), valueType);
    });
    const isDay = operation === 'date_trunc' && !isClockUnit((operands[0] as Literal).text);
    const traits = { ...this.traitsOf(gives), ...(isDay && { isDay }) };
    const form = gives === 'boolean' ? 'verdicts' : traits.style ? 'values' : 'cells';
    return this.step(operation.startsWith('cast') ? 'case when' : operation, bound, form, traits);
  }

  /** A part or a period is taken on the zone's clock. The start of an hour is then turned back into an instant. */
  #inZone({ operation, operands }: Call, time: Expression): number {
    const { table } = this.file;
    const instant = this.value(
      this.bind(time.kind === 'call' && time.operation === 'at time zone' ? time.operands[0] : time, 'date'),
      'date',
    );
    const made = (name: Operation, given: Operand[], type: ValueType, traits: AddedColumn = {}): ValueColumn => {
      const style = writtenStyle(type, this.file.derivedDecimal);
      return { column: this.step(name, given, 'values', { style, ...traits }), label: instant.label, style };
    };
    const zone = table.add({ text: time.zone });
    const offset = made('offset in zone', [instant, zone], 'number');
    const local = made('+', [instant, offset], 'date');
    if (operation !== 'date_trunc') return made(operation, [local], 'number').column;
    const unit = (operands[0] as Literal).text.toLowerCase();
    const isClock = isClockUnit(unit);
    const start = made(operation, [this.bind(operands[0]).column, local], 'date', { isDay: !isClock });
    if (!isClock) return start.column;
    const usual = made('-', [start, offset], 'date', { zone: time.zone });
    if (unit !== 'hour') return usual.column;
    const isChanged = this.test('<>', [made('offset in zone', [usual, zone], 'number'), offset]);
    const changed = made('start of changed hour', [instant, zone], 'date');
    return made('case when', [isChanged, changed, usual], 'date', { zone: time.zone }).column;
  }

  #among(subject: BoundTerm, items: Expression[]): number {
    const own = this.typeOf(subject.column);
    const listed = { text: [] as string[], number: [] as string[], date: [] as string[] };
    const others: Expression[] = [];
    for (const item of items) {
      const type = own ?? item.type;
      if (item.kind !== 'literal' || type === 'boolean' || type === undefined) others.push(item);
      else listed[type].push(type === 'text' || item.type === 'number' ? item.text : this.#literalIn(item, type));
    }
    return this.test('… or', [
      ...(listed.text.length > 0 || items.length === 0 ? [this.#amongTexts('is one of', subject, listed.text)] : []),
      ...(['number', 'date'] as const).flatMap((type) =>
        listed[type].length > 0 ? this.#amongValues(subject, type, listed[type]) : [],
      ),
      ...others.map((item) => this.compare('=', subject, this.bind(item))),
    ]);
  }

  #amongValues(subject: BoundTerm, type: ValueType, literals: string[]): number {
    const value = this.value(subject, type);
    if (literals.length > 1) return this.test('is one of', [value], literals);
    return this.test('=', [value, this.#constant(literals[0], type)]);
  }

  #amongTexts(operation: Operation, subject: BoundTerm, texts: string[]): number {
    const stored = operation.startsWith('is ') && !this.typeOf(subject.column) && this.valueTypeOf(subject.column);
    const literals = texts.map((text) => stored && PLAIN_SPELLINGS[stored].test(text) && literalValue(text)?.value);
    const areValues = stored && texts.length > 0 && literals.every((literal) => typeof literal === 'string');
    return areValues ? this.#amongValues(subject, stored, literals) : this.test(operation, [subject.column], texts);
  }
}

function isText(term: Expression): term is Literal {
  return term.kind === 'literal' && term.type === 'text';
}
