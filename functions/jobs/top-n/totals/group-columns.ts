/* Makes a batch of some groups. Its columns are the groups' own, and then the outcome of each aggregate. */
import Big from 'big.js';
import { Batch, type ColumnVectors } from '../../../batch/batch.ts';
import type { Column } from '../../../batch/column.ts';
import { RowsiftError } from '../../../errors.ts';
import { exactNumber, isInfinite, MAX_EXPONENT } from '../../../kernel/keys.ts';
import {
  CELL_BYTES,
  ROW_CAPACITY,
  STATE_LONG,
  STATE_MISSING,
  STATE_UNREAD,
  VALUE_BYTES,
  VALUE_SCALE,
  VALUE_STATE,
} from '../../../kernel/memory-map.ts';
import { Region } from '../../../kernel/region.ts';
import { KIND_SUM, SUM_SCALE } from '../../../kernel/totals-layout.ts';
import type { AggregateOutcome } from '../../../output/result-shape.ts';
import { type DecimalMark, isoInstant, quotient } from '../../../values/numbers.ts';
import { picksValue, readWideSum } from './accumulators.ts';
import type { Groups } from './groups.ts';

const MIDNIGHT = 'T00:00:00Z';
/** A sum of 128 bits with a sign, or its average with twelve decimals, and more than any instant. */
const MOST_VALUE_BYTES = 64;

type Spelling = { decimal: DecimalMark } | { decimal?: undefined; hasWholeDays: boolean };

export class GroupColumns implements ColumnVectors {
  readonly batch: Batch;
  /** The group that row 0 stands for. */
  first = 0;
  readonly #groups: Groups;
  readonly #outcomes: AggregateOutcome[];
  readonly #values: number;
  /** Each use of a batch takes the next, so that cells stay valid for as long as the batch does. */
  readonly #areas: Region[] = [];
  #areasTaken = 0;

  constructor(groups: Groups, outcomes: AggregateOutcome[]) {
    this.#groups = groups;
    this.#outcomes = outcomes;
    this.#values = groups.kernel.allocate(VALUE_BYTES * ROW_CAPACITY);
    this.batch = new Batch(groups.kernel);
    this.batch.vectors = this;
  }

  moveTo(first: number, count: number): void {
    this.first = first;
    this.#areasTaken = 0;
    this.batch.selectFirst(count);
    this.batch.textBytes = 0;
  }

  column(column: number): Column {
    const { kernel, columns, address, layout } = this.#groups;
    const { batch } = this;
    if (column < columns) {
      const cells = (): number =>
        this.#writeTexts((...target) => {
          const spare = kernel.scratch.reserve(this.#groups.mostGroupBytes);
          return kernel.call.writeGroupCells(batch.count, address, this.first, column, spare, ...target);
        });
      return { kind: 'text', cells };
    }
    const aggregate = column - columns;
    const { type, hasWholeDays = false } = this.#outcomes[aggregate];
    if (type === 'text') {
      const cells = (): number =>
        this.#writeTexts((...target) =>
          kernel.call.writePickedCells(batch.count, address, this.#addressOf(aggregate), layout.rowBytes, ...target),
        );
      return { kind: 'text', cells };
    }
    const cells = (): number => {
      this.#readValues(aggregate, this.#values);
      return this.print(this.#values, type === 'date' ? { hasWholeDays } : { decimal: '.' });
    };
    const readValues = (wanted: string, to: number): number | undefined =>
      wanted === type ? this.#readValues(aggregate, to) : undefined;
    return { kind: 'values', type, cells, readValues };
  }

  /** Writes numbers in plain digits with no zero to spare, or instants in ISO 8601. Returns the cell vector. */
  print(values: number, spelling: Spelling): number {
    const { batch } = this;
    const { kernel } = batch;
    const mark = spelling.decimal?.charCodeAt(0) ?? 0;
    const hasWholeDays = Number(!spelling.decimal && spelling.hasWholeDays);
    const cells = this.#writeCells(MOST_VALUE_BYTES, (...target) =>
      kernel.call.writeTotalCells(batch.count, values, mark, hasWholeDays, ...target),
    );
    const left = batch
      .selectedRows()
      .filter(
        (row) =>
          kernel.cellBytes(cells, row) === 0 &&
          kernel.bytes[values + row * VALUE_BYTES + VALUE_STATE] !== STATE_MISSING,
      );
    const texts = Array.from(left, (row) => spell(kernel.literal(values, row), spelling));
    const size = texts.reduce((sum, text) => sum + text.length, 0);
    let at = this.takeArea(size);
    for (const [place, row] of left.entries()) {
      const end = at + kernel.writeText(texts[place], at);
      kernel.pointCell(cells, row, at, end);
      at = end;
    }
    batch.textBytes += size;
    return cells;
  }

  /** Room that is free again when the batch moves on. */
  takeArea(bytes: number): number {
    this.#areas[this.#areasTaken] ??= new Region(this.batch.kernel);
    return this.#areas[this.#areasTaken++].reserve(bytes);
  }

  /** A cell may double its quotes. */
  #writeTexts(write: (area: number, cells: number) => number): number {
    return this.#writeCells(2 * this.#groups.mostPartBytes, write);
  }

  #writeCells(mostCellBytes: number, write: (area: number, cells: number) => number): number {
    const cells = this.takeArea(CELL_BYTES * ROW_CAPACITY);
    const area = this.takeArea(mostCellBytes * this.batch.count);
    this.batch.textBytes += (write(area, cells) >>> 0) - area;
    return cells;
  }

  #addressOf(aggregate: number, row = 0): number {
    return this.#groups.addressOf(this.#groups.layout.accumulatorOf[aggregate], this.first + row);
  }

  /** Returns how many values are missing. */
  #readValues(aggregate: number, to: number): number {
    const { batch } = this;
    const { kernel, layout, address } = this.#groups;
    const { call } = kernel;
    const rows = [batch.count, this.#addressOf(aggregate), layout.rowBytes] as const;
    const countsAddends = layout.aggregates[aggregate].name === 'addends';
    const isSum = layout.accumulatorOf[aggregate].kind === KIND_SUM && !countsAddends;
    if (isSum) call.readSums(...rows, Number(this.#groups.layout.aggregates[aggregate].name === 'avg'), to);
    else if (picksValue(this.#groups.layout.aggregates[aggregate])) call.readPicked(...rows, address, to);
    else {
      call.readCounts(...rows, Number(countsAddends), to);
      return 0;
    }
    const literalOf = (row: number): string =>
      isSum
        ? this.#longSum(aggregate, row)
        : exactNumber(this.#groups.pickedKey(this.#addressOf(aggregate, row)), 0, false);
    kernel.cellReaders.set(to, literalOf);
    // The size of a batch's text bounds the keys that are made of its values.
    batch.textBytes += MOST_VALUE_BYTES * batch.count;
    if (call.countInState(batch.count, to, STATE_UNREAD) > 0) this.#readLongValues(to, literalOf);
    return call.countInState(batch.count, to, STATE_MISSING);
  }

  #readLongValues(values: number, literalOf: (row: number) => string): void {
    const { batch } = this;
    const { bytes, view, longValues } = batch.kernel;
    for (const row of batch.selectedRows()) {
      const value = values + row * VALUE_BYTES;
      if (bytes[value + VALUE_STATE] !== STATE_UNREAD) continue;
      const literal = literalOf(row);
      view.setFloat64(value, Number(literal), true);
      bytes[value + VALUE_SCALE] = 0;
      bytes[value + VALUE_STATE] = STATE_LONG;
      longValues.set(value, literal);
      batch.textBytes += literal.length;
    }
  }

  #longSum(aggregate: number, row: number): string {
    const { view } = this.batch.kernel;
    const address = this.#addressOf(aggregate, row);
    const [digits, exponent] = readWideSum(view, address);
    const sum = new Big(`${digits}e${exponent}`).plus(this.#groups.longSums.get(address)?.total ?? 0);
    const addends = view.getBigUint64(address + SUM_SCALE, true) >> 8n;
    const total = this.#groups.layout.aggregates[aggregate].name === 'avg' ? quotient(sum, new Big(`${addends}`)) : sum;
    if (total.e >= -MAX_EXPONENT) return total.toExponential();
    const problem = `A sum is so near to zero that its exponent is past ${MAX_EXPONENT}.`;
    throw new RowsiftError('LimitPassed', `${problem} Round the values to fewer decimals.`);
  }
}

function spell(literal: string, spelling: Spelling): string {
  if (isInfinite(literal)) return literal;
  const value = new Big(literal);
  if (spelling.decimal) return value.eq(0) ? '0' : value.toFixed().replace('.', spelling.decimal);
  return spelling.hasWholeDays ? isoInstant(value).replace(MIDNIGHT, '') : isoInstant(value);
}
