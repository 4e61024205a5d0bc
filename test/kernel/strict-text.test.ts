import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatRecord, textsOfRows } from '../../functions/kernel/strict-text.ts';

test('strict text gives back its whole rows, wherever it is cut', () => {
  const cell = fc
    .array(fc.constantFrom('a', 'é', '"', ',', ';', '\n', '\r'), { maxLength: 4 })
    .map((parts) => parts.join(''));
  const table = fc.array(fc.array(cell, { minLength: 1, maxLength: 4 }), { maxLength: 4 });
  fc.assert(
    fc.property(table, fc.constantFrom(',', ';'), (rows, delimiter) => {
      const lines = rows.map((row) => `${formatRecord(row, delimiter)}\n`);
      const text = lines.join('');
      for (let cut = 0; cut <= text.length; cut++) {
        const whole = rows.filter((_, row) => lines.slice(0, row + 1).join('').length <= cut);
        expect([...textsOfRows(text.slice(0, cut), delimiter)]).toEqual(whole);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
