/* The kernel's loops that take a short cut through a batch, each beside a plain one. */
import Big from 'big.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Batch } from '../../functions/batch/batch.ts';
import { ItemResults } from '../../functions/batch/item-results.ts';
import { readWideSum } from '../../functions/jobs/top-n/totals/accumulators.ts';
import { withKernelNow } from '../../functions/kernel/kernel.ts';
import {
  ABOVE,
  BELOW,
  EQUAL,
  MAX_SCALE,
  NO_RESULT,
  ROW_BOUNDS,
  STATE_MISSING,
} from '../../functions/kernel/memory-map.ts';
import * as codes from '../../functions/kernel/operations.ts';
import { SUM_BYTES, SUM_SCALE } from '../../functions/kernel/totals-layout.ts';

const EVERY_ROW = 0xffffffff;
const MOST_DIGITS = 2n ** 63n - 1n;

const digits = fc.oneof(
  fc.bigInt(-30n, 30n),
  fc.bigInt(-MOST_DIGITS, MOST_DIGITS),
  fc
    .tuple(fc.bigInt(-9n, 9n), fc.bigInt(0n, 18n), fc.bigInt(-1n, 1n))
    .map(([lead, zeros, off]) => lead * 10n ** zeros + off),
);
const valueUpTo = (mostScale) => fc.record({ digits, scale: fc.nat(mostScale) });
const exactly = ({ digits, scale }) => new Big(`${digits}e-${scale}`);

/** A missing value keeps whatever digits and scale lay there. */
function storeValues(kernel, values) {
  const words = values.flatMap((value) => [
    value?.digits ?? 77n,
    BigInt(value ? value.scale : 200 | (STATE_MISSING << 8)),
  ]);
  return kernel.store(new Uint8Array(BigInt64Array.from(words).buffer));
}

function verdictsOf(kernel, count, opcode, option, operands) {
  new Batch(kernel).selectFirst(count);
  const [list, verdicts] = [kernel.storeNumbers([...operands, 0, 0]), kernel.allocate(count)];
  const left = kernel.call.computeStep(
    count,
    opcode,
    option,
    list,
    verdicts,
    kernel.allocate(4096),
    kernel.allocate(4 * count),
  );
  expect(left).toBe(0);
  return [...kernel.copyOut(verdicts, verdicts + count)];
}

const verdictOf = (outcome) => (outcome === undefined ? codes.UNKNOWN : outcome ? codes.TRUE : codes.FALSE);

test('values of any scale are compared exactly with a constant of any other', () => {
  const value = valueUpTo(MAX_SCALE);
  const column = fc.array(fc.option(value), { minLength: 1, maxLength: 60, size: 'max' });
  fc.assert(
    fc.property(column, value, fc.integer({ min: 1, max: 6 }), (values, constant, passes) =>
      withKernelNow((kernel) => {
        const operands = [storeValues(kernel, values), EVERY_ROW, storeValues(kernel, [constant]), 0];
        const holds = (each) => (passes & [BELOW, EQUAL, ABOVE][exactly(each).cmp(exactly(constant)) + 1]) !== 0;
        expect(verdictsOf(kernel, values.length, codes.COMPARE_VALUES, passes, operands)).toEqual(
          values.map((each) => verdictOf(each ? holds(each) : undefined)),
        );
      }),
    ),
    { seed: 1, numRuns: 600 },
  );
});

test('like finds its text in no cell but those that hold it whole, however the cells lie', () => {
  const text = (constraints) => fc.string({ unit: fc.constantFrom('a', 'b'), ...constraints });
  const cell = fc.record({
    text: fc.option(text({ maxLength: 50 })),
    gap: fc.oneof(text({ maxLength: 4 }), text({ maxLength: 30 })),
  });
  const cells = fc.array(cell, { minLength: 1, maxLength: 40, size: 'max' });
  fc.assert(
    fc.property(cells, text({ minLength: 1, maxLength: 7 }), fc.nat(40), (laid, sought, turn) =>
      withKernelNow((kernel) => {
        let at = kernel.store(Buffer.from(`${laid.map(({ text, gap }) => gap + (text ?? '')).join('')},`));
        const placed = laid.map(({ text, gap }) => {
          at += gap.length + (text?.length ?? 0);
          return { text, bounds: text === null ? [codes.NULL_CELL, codes.NULL_CELL] : [at - text.length, at] };
        });
        const rows = [...placed.slice(turn), ...placed.slice(0, turn)];
        const word = (number) => Buffer.from(Uint32Array.of(number).buffer);
        const parts = Buffer.concat([
          word(0),
          word(sought.length),
          Buffer.from(sought),
          word(0),
          word(codes.END_OF_PARTS),
        ]);
        const operands = [kernel.storeNumbers(rows.flatMap(({ bounds }) => bounds)), EVERY_ROW];
        expect(verdictsOf(kernel, rows.length, codes.LIKE, kernel.store(parts), operands)).toEqual(
          rows.map(({ text }) => verdictOf(text?.includes(sought))),
        );
      }),
    ),
    { seed: 2, numRuns: 600 },
  );
});

test.each([1, 3])('sums of %i groups are exact over mixed scales, signs and missing values', (groups) => {
  const rows = fc.array(fc.record({ group: fc.nat(groups - 1), value: fc.option(valueUpTo(12)) }), {
    maxLength: 60,
    size: 'max',
  });
  const wholeNumbers = fc.array(fc.record({ group: fc.nat(groups - 1), value: valueUpTo(0) }), {
    maxLength: 60,
    size: 'max',
  });
  fc.assert(
    fc.property(fc.oneof(rows, wholeNumbers), (added) =>
      withKernelNow((kernel) => {
        const sums = kernel.store(new Uint8Array(groups * SUM_BYTES));
        const ids = kernel.storeNumbers(added.map(({ group }) => group));
        const values = storeValues(
          kernel,
          added.map(({ value }) => value),
        );
        new Batch(kernel).selectFirst(added.length);
        const { addSums, addToOneSum } = kernel.call;
        const add = () =>
          groups === 1
            ? addToOneSum(added.length, ids, sums, values)
            : addSums(added.length, ids, sums, SUM_BYTES, values);
        expect([add(), add()]).toEqual([0, 0]);
        for (let group = 0; group < groups; group++) {
          const own = added.filter((row) => row.group === group && row.value).map(({ value }) => exactly(value));
          const sum = sums + group * SUM_BYTES;
          expect(new Big(readWideSum(kernel.view, sum).join('e')).toFixed()).toBe(
            own.reduce((total, value) => total.plus(value).plus(value), new Big(0)).toFixed(),
          );
          expect(kernel.view.getBigUint64(sum + SUM_SCALE, true) >> 8n).toBe(BigInt(2 * own.length));
        }
      }),
    ),
    { seed: 3, numRuns: 400 },
  );
});

test('an item is worked on once, even if its result looks like none', () => {
  withKernelNow((kernel) => {
    const results = [5, NO_RESULT * 0x01010101, 9];
    const codesOfRows = [1, 0, 1, 1, 2, 0, 1];
    const [batch, items, address] = [new Batch(kernel), new ItemResults(kernel, 4), kernel.storeNumbers(codesOfRows)];
    const column = { dictionary: { size: 3 }, codes: () => address };
    const workedOn = [];
    for (let round = 0; round < 2; round++) {
      const vector = kernel.storeNumbers(codesOfRows.map(() => 0));
      batch.selectFirst(codesOfRows.length);
      items.fill(batch, column, vector, () => {
        workedOn.push(...batch.selectedRows());
        for (const row of batch.selectedRows()) kernel.words[vector / 4 + row] = results[codesOfRows[row]];
      });
      expect([...kernel.words.subarray(vector / 4, vector / 4 + 7)]).toEqual(codesOfRows.map((code) => results[code]));
    }
    expect(workedOn).toEqual([0, 1, 4]);
  });
});

test.each([1, 16, 17, 128, 129, 300])('each of %i items is judged once, and visited once', (size) => {
  withKernelNow((kernel) => {
    const verdictOfItem = (code) => (code % 5 === 0 ? NO_RESULT : code % 251);
    const codesOfRows = Array.from({ length: 1003 }, (_, row) => (row * row + (row >> 3)) % size);
    const column = { dictionary: { size }, codes: () => address };
    const [batch, address, vector] = [new Batch(kernel), kernel.storeNumbers(codesOfRows), kernel.allocate(1003)];
    const [judge, visitor, judged, visited] = [new ItemResults(kernel, 1), new ItemResults(kernel, 1), [], []];
    const selectedItems = () => Array.from(batch.selectedRows(), (row) => codesOfRows[row]);
    for (const count of [37, 1003]) {
      batch.selectFirst(count);
      visitor.visit(batch, column, vector, () => visited.push(...selectedItems()));
      judge.fill(batch, column, vector, () => {
        judged.push(...selectedItems());
        for (const row of batch.selectedRows()) kernel.bytes[vector + row] = verdictOfItem(codesOfRows[row]);
      });
      expect([...kernel.copyOut(vector, vector + count)]).toEqual(codesOfRows.slice(0, count).map(verdictOfItem));
    }
    expect([judged, visited]).toEqual(Array(2).fill([...new Set(codesOfRows)]));
  });
});

test("the kernel's constants end before the first area of its memory map", () => {
  const end = withKernelNow((kernel) => kernel.call.constantsEnd.value);
  expect(end).toBeGreaterThan(0);
  expect(end).toBeLessThanOrEqual(ROW_BOUNDS);
});
