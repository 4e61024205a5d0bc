/* Groups with equal totals are in the order of their keys as text, though most are turned away with no key made. */
import { expect, test } from 'vitest';
import { diceFor } from '../support/dice.ts';
import { runOnFiles } from '../support/run-job.ts';

const integer = (dice) =>
  `${dice.pick(['', '-'])}${1 + dice.below(3)}${dice.times(dice.below(19), () => dice.pick('0019'.split(''))).join('')}`;
const text = (dice) =>
  dice.pick(['', '-', '-.', '.', '0', '01', '1 a', '/', '+', 'a', 'é', 'x'.repeat(20)]) +
  dice.pick(['', dice.below(500)]);
const KEYS = {
  integers: integer,
  'positive integers': (dice) => integer(dice).replace('-', ''),
  texts: text,
  both: (dice) => dice.pick([integer, integer, text])(dice),
  'integers, and then texts too': (dice, row) => (row < 2100 ? integer : text)(dice),
};
const byBytes = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));

test.each(Object.keys(KEYS))('ties among keys that are %s', async (kind) => {
  const dice = diceFor(kind);
  const rows = dice.times(3000, (row) => [
    KEYS[kind](dice, row),
    `${dice.below(3)}`,
    dice.pick(['1.5', '1.50', '0', '-2']),
  ]);
  const files = { 'a.csv': `k,j,v\n${rows.join('\n')}\n` };
  for (const groupBy of [['k'], ['k', 'j'], ['j', 'k']]) {
    const greatest = new Map();
    for (const [k, j, v] of rows) {
      const key = groupBy.map((name) => ({ k, j })[name]).join('\0');
      greatest.set(key, Math.max(Number(v), greatest.get(key) ?? -Infinity));
    }
    for (const [order, sign] of [
      ['desc', -1],
      ['asc', 1],
    ]) {
      const ranked = [...greatest].sort((a, b) => sign * (a[1] - b[1]) || byBytes(a[0], b[0]));
      for (const n of [1, 20, 300]) {
        const job = { job: 'top-n', input: 'a.csv', groupBy, totals: { most: 'max(v)' }, order, n };
        const expected = ranked.slice(0, n).map((group) => group.join().replace('\0', ','));
        expect((await runOnFiles(files, job)).result).toBe(`${groupBy},most\n${expected.join('\n')}\n`);
      }
    }
  }
});
