/* More seeds: FUZZ_SEEDS=2000 npx vitest run test/fuzz/expressions.test.ts */
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { SampledFile } from '../../functions/binding/sampled-file.ts';
import { isCause, textOf } from '../../functions/expr/twins.ts';
import { RowSample } from '../../functions/input/table-sample.ts';
import { formatRecord } from '../../functions/kernel/strict-text.ts';
import { FUNCTIONS } from '../../functions/schema/functions.ts';
import { parseDerive, parseExpression } from '../../functions/schema/parse-expression.ts';
import { extractMatch, patternFor, replaceMatches } from '../../functions/values/patterns.ts';
import { TIME_UNITS } from '../../functions/values/time-functions.ts';
import { diceFor } from '../support/dice.ts';
import { runOnFiles } from '../support/run-job.ts';

const seeds = Array.from({ length: Number(process.env.FUZZ_SEEDS ?? 30) }, (_, seed) => seed);
const NAMES = Object.keys(FUNCTIONS).filter((name) => /^\w+$/.test(name));
const KEYWORDS =
  'case when then else end not and or in between like escape is null true as date at time zone distinct filter where';
const TOKENS = [
  ...[...NAMES, 'cast', 'count', 'percentile'].map((name) => `${name}(`),
  ...'+-*/%<>=(((()))),,,.[]\'" ;?:|\\😀\n',
  ...KEYWORDS.split(' ').map((word) => ` ${word} `),
  ...[
    'a',
    'a',
    'a',
    'b.c',
    '"d e"',
    "'f'",
    "'day'",
    "'(['",
    '1',
    '2.5',
    '1e9999',
    '__proto__',
    'this',
    'x',
    '[0]',
    '||',
  ],
];
const PIECES = [
  ...'aaZ9 /:/?#@[].-",&=+%_é北😀\u00a0\n',
  '//',
  'http://',
  '?a=',
  '%20',
  '%C3%A9',
  'true',
  'NA',
  'x'.repeat(17),
];
const EDGES = [
  '0',
  '-0.0',
  '1',
  '-1',
  '0.5',
  '-2.5',
  '999999999999999999',
  '9223372036854775807',
  '1000000000',
  '2e12',
  '1e-22',
  '',
  'NA',
  '-',
  'lots',
];

test.each(seeds)('any text is an expression or an invalid job that names a place in it, seed %i', (seed) => {
  const dice = diceFor(`syntax ${seed}`);
  const spoilt = () => {
    const source = randomExpression(dice, dice.pick(Object.keys(FORMS)), 2);
    const at = dice.below(source.length);
    return source.slice(0, at) + dice.pick(['', dice.pick(TOKENS)]) + source.slice(at + dice.below(4));
  };
  const sources = [
    ...dice.times(150, () => dice.times(1 + dice.below(7), () => dice.pick(TOKENS)).join('')),
    ...dice.times(50, spoilt),
  ];
  for (const source of sources) {
    try {
      parseExpression(source, {
        field: 'x',
        ...dice.pick([{ later: ['x'] }, { isCondition: true }, { aggregatesOver: [] }]),
      });
    } catch (error) {
      expect(error.name, source).toBe('InvalidJob');
      const [, character = source.length] = /^[^,]*, at (?:character (\d+)|its end)/.exec(error.message);
      expect(Number(character), source).toBeLessThanOrEqual(source.length);
    }
  }
});

const randomText = (dice) => dice.times(dice.below(9), () => dice.pick(PIECES)).join('');

function randomRow(dice, id) {
  const digits = (most) => dice.times(1 + dice.below(most), () => dice.below(10)).join('');
  const size = dice.pick([1, 2, 6, 9, 9, 11, 20]);
  const number = () =>
    dice.chance(0.15)
      ? dice.pick(EDGES)
      : `${dice.pick(['', '', '-'])}${digits(size)}${dice.chance(0.5) ? `.${digits(size)}` : ''}`;
  const start = dice.pick([-62_167_219_200_000, -3e10, 17e11, 17e11, 253_340e9]);
  const time = () =>
    new Date(start + dice.below(6e10)).toISOString().replace('Z', dice.pick(['Z', '999999Z', '+13:00']));
  const flag = dice.pick(['true', 'FALSE', '1', '0', ' t', '', 'NA', 'yes']);
  return {
    id: String(id),
    a: number(),
    b: number(),
    p: String(dice.below(9) - 3),
    s: randomText(dice),
    t: randomText(dice),
    d: time(),
    e: time(),
    flag,
  };
}

/** No group that may match nothing is repeated, as there JavaScript has rules of its own. */
function randomPattern(dice, depth = 2) {
  const atom = () =>
    dice.pick(['a', 'a', '/', 'Z', '.', '\\d', '\\w', '\\W', '[^/]', '[a-z]', '[é-北]', '😀', '"', '\\.']);
  const part = () => {
    if (depth > 0 && dice.chance(0.3))
      return `(${atom()}${randomPattern(dice, depth - 1)}|${atom()})${dice.pick(['', '?', depth === 1 ? '+' : ''])}`;
    return dice.chance(0.1)
      ? dice.pick(['^', '$', '\\b'])
      : atom() + dice.pick(['', '', '*', '+', '?', '*?', '+?', '{2}', '{1,3}']);
  };
  return dice.times(1 + dice.below(3), part).join('');
}

const LEAVES = {
  N: ['a', 'b', 'a', 'b', 'p', '3', '0.001', '-1e19'],
  D: ['d', 'e'],
  T: ['s', 't', 's', "'/'", "''", "'a'", `'"'`, 'a'],
  C: ['flag', 'p > 0'],
};
/** By the type that they give. Capitals stand for a number, a time, text, a condition, a position, a unit, a pattern and a `like` pattern. */
const FORMS = {
  N: [
    ...[...'+-*/%'].map((sign) => `(N ${sign} N)`),
    ...['abs', 'floor', 'ceil', 'round'].map((name) => `${name}(N)`),
    ...['year', 'month', 'day', 'hour', 'minute', 'day_of_week'].map((name) => `${name}(D)`),
    ...[...'+-*/%'].flatMap((sign) => [`(a * b ${sign} N)`, `(N ${sign} (a * b))`]),
    ...['abs', 'floor', 'ceil'].map((name) => `${name}(a * b)`),
    'round(a * b, P)',
    ...['round(N, P)', 'length(T)', 'strpos(T, T)', 'date_diff(U, D, D)', "hour(D at time zone 'America/St_Johns')"],
    ...['greatest(N, N * 1, N)', 'least(N * 1, N)', 'if(C, N * 1, N * 2)', 'coalesce(N * 1, 0)', 'cast(N as decimal)'],
  ],
  D: [
    'date_trunc(U, D)',
    'from_unixtime(N)',
    "date_trunc(U, D at time zone 'Australia/Lord_Howe')",
    'cast(D as timestamp)',
  ],
  T: [
    ...['lower', 'upper', 'trim', 'url_extract_host', 'url_extract_path', 'url_decode'].map((name) => `${name}(T)`),
    ...[
      'concat(T, T, N)',
      '(T || T)',
      'split_part(T, T, P)',
      'substr(T, P)',
      'substr(T, P, P)',
      'replace(T, T, T)',
      'replace(T, T)',
    ],
    ...[
      "url_extract_parameter(T, 'a')",
      'regexp_extract(T, R)',
      'regexp_extract(T, R, 1)',
      "regexp_replace(T, R, '<$1>')",
      'regexp_replace(T, R)',
    ],
    ...['coalesce(T, T)', 'if(C, T)', "nullif(T, 'a')", "json_extract_scalar(T, '$')"],
  ],
  C: [
    ...[
      '(N * 1 < N)',
      '(N * 1 = N)',
      '(N between -1 and 2.5)',
      '(N * 1 in (0, 1, 0.5))',
      '(cast(D as timestamp) >= D)',
      '(cast(T as varchar) <= T)',
    ],
    ...[
      '(T is null)',
      '(N is null)',
      '(T like L)',
      '(T like T)',
      'regexp_like(T, R)',
      "(T in ('a', '', 'é'))",
      '(not C)',
    ],
  ],
};

function randomExpression(dice, type, depth, form = dice.pick(FORMS[type])) {
  if (depth === 0) return dice.pick(LEAVES[type]);
  const settings = {
    P: () => dice.pick(['p', 'p', '2', '1 - p', 'b']),
    U: () => `'${dice.pick(TIME_UNITS)}'`,
    R: () => `'${dice.pick(['', '', '(?i)', '(?sm)'])}(${randomPattern(dice)})${dice.pick(['', '/?'])}'`,
    L: () => `'${dice.times(dice.below(5), () => dice.pick([...'%%%a/"é', dice.pick(['_', 'xx'])])).join('')}'`,
  };
  return form.replace(
    /\b[A-Z]\b/g,
    (letter) => settings[letter]?.() ?? randomExpression(dice, letter, dice.below(depth)),
  );
}

test('every function has a form to be tried in', () => {
  const forms = Object.values(FORMS).flat().join();
  expect(NAMES.filter((name) => !forms.includes(`${name}(`))).toEqual([]);
});

const ALL_FORMS = Object.entries(FORMS).flatMap(([type, forms]) => forms.map((form) => [type, form]));

test.each(seeds)('the kernel computes what the twins do, seed %i', async (seed) => {
  const dice = diceFor(`values ${seed}`);
  const rows = dice.times(120, (id) => Object.values(randomRow(dice, id)));
  const names = Object.keys(randomRow(dice, 0));
  const table = [names, ...rows].map((cells) => `${formatRecord(cells, ',')}\n`).join('');
  const format = { delimiter: ',', decimal: '.', totalsRow: false };
  // Ten seeds go through all the forms.
  for (const [type, form] of ALL_FORMS.filter((_, place) => place % 10 === seed % 10)) {
    let derive = { x: randomExpression(dice, type, seed < 10 ? 1 : 1 + dice.below(3), form) };
    // One more row is mostly good, as a run with none fails.
    const job = { job: 'top-n', input: 'a.csv', by: 'id', order: 'asc', n: 1000, select: ['id', 'x'] };
    const run = () => runOnFiles({ 'a.csv': `${table},,,,,,,,""\n` }, { ...job, derive, format, maxBadRows: 1000 });
    let { result, error } = await run();
    // The columns of numbers have text too, so whether NA is null in them is asked.
    while (error?.message.includes('it has other text too')) {
      derive = error.fixes[0].derive as typeof derive;
      ({ result, error } = await run());
    }
    const sample = new RowSample({ format: { names, width: names.length, delimiter: ',' }, bytesPerRow: 1, rows });
    const file = new SampledFile(sample, { file: 'a.csv', columns: [], options: format }, undefined, {
      derived: parseDerive(derive),
    });
    const column = file.column('x');
    const expected = file.table
      .outcomes(column, rows.length)
      .flatMap((outcome, id) =>
        isCause(outcome) ? [] : [[String(id), textOf(outcome, file.table.addedAt(column)) ?? '']],
      );
    if (expected.length === 0 && error) expect(error.message, derive.x).toContain('Every row is bad');
    else expect(error ?? parse(result, { record_delimiter: '\n' }).slice(1), derive.x).toEqual(expected);
  }
});

test.each(seeds)("patterns match as JavaScript's do, seed %i", (seed) => {
  const dice = diceFor(`patterns ${seed}`);
  for (const source of dice.times(20, () => `(${randomPattern(dice)})`)) {
    const flags = dice.pick(['', 'i', 's', 'm']);
    const pattern = patternFor(flags ? `(?${flags})${source}` : source);
    for (const text of dice.times(20, () => randomText(dice))) {
      const which = `${source} ${flags} ${JSON.stringify(text)}`;
      // Node 20's own `replace` can repeat an empty match, so the oracle is built from the matches.
      const replaced = [...text.matchAll(new RegExp(source, `gu${flags}`))].reduceRight(
        (rest, { 0: match, index }) => `${rest.slice(0, index)}<${match}>${rest.slice(index + match.length)}`,
        text,
      );
      expect(replaceMatches(text, pattern, '<$1>'), which).toBe(replaced);
      expect(extractMatch(text, pattern, 0), which).toBe(new RegExp(source, `u${flags}`).exec(text)?.[0] ?? null);
    }
  }
});

test.each(['([^/]+)/.*$', '(a*)a{17}b', '(?:[a-z]*/)*(.)z', '([^é]*)é', '(\\w*)\\w*\\w*!', '(.*)'])(
  'the kernel takes long runs of %s as its twin does',
  async (source) => {
    const dice = diceFor(source);
    const piece = () =>
      dice.pick(['a', 'a', 'b', 'z', '/', 'é', '~', '!']).repeat(dice.pick([1, 1, 2, 15, 16, 17, 33]));
    const texts = dice.times(300, () => dice.times(1 + dice.below(5), piece).join(''));
    const derive = { changed: `regexp_replace(text, '${source}', '<$1>')` };
    const { result } = await runOnFiles(
      { 'a.csv': `id,text\n${texts.map((text, id) => `${id},${text}\n`).join('')}` },
      { job: 'top-n', input: 'a.csv', derive, by: 'id', order: 'asc', n: 'all', select: ['id', 'changed'] },
    );
    const expected = texts.map((text, id) => `${id},${replaceMatches(text, patternFor(source), '<$1>')}\n`);
    expect(result).toBe(`id,changed\n${expected.join('')}`);
  },
);
