import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { followFixes } from '../support/follow-fixes.ts';
import { runOnFiles } from '../support/run-job.ts';

async function rank(texts, fields = {}) {
  const files = Object.fromEntries(texts.map((text, index) => [`in/${index}.csv`, text]));
  const { result, error } = await runOnFiles(files, { job: 'top-n', input: 'in', by: 'v', select: 'k', ...fields });
  return error ?? result.trim().split('\n').slice(1).join(' ');
}

const SHOWS_COMMA = 'k\tv\na\t1,5\nb\t900,25\n';

test.each(['k\tv\nc\t1.200\n', 'k;v\nc;1.200\n', 'k,v\nc,1.200\n'])(
  '%j follows the decimal mark of the first file',
  async (text) => {
    expect(await rank([SHOWS_COMMA, text])).toBe('c b a');
  },
);

test.each(['k\tv\nc\t1.200\n', 'k,v\nc,1.200\n'])(
  'the default for %j is a question if a later file contradicts it',
  async (text) => {
    expect((await rank([text, SHOWS_COMMA])).fixes).toEqual([
      { format: { decimal: ',' } },
      { format: { decimal: '.' } },
    ]);
    expect(await rank([text, SHOWS_COMMA], { format: { decimal: ',' } })).toBe('c b a');
  },
);

test('files that each show their own mark, or need none, are no question', async () => {
  expect(await rank(['k,v\nc,7\n', SHOWS_COMMA, 'k,v\nd,2.5\n'])).toBe('b c d a');
  expect(await rank([SHOWS_COMMA, 'k,v,w\nd,2.500,0.5\n'])).toBe('b d a');
});

test("a file does not follow the first one's default", async () => {
  expect((await rank(['k,v\na,7\n', 'k;v\nb;1,200\n'])).message).toContain('"format.decimal"');
});

test('a file in doubt follows the date order of the first', async () => {
  expect(await rank(['k,v\na,01/31/2024\n', 'k,v\nb,01/02/2024\nc,02/01/2024\n'])).toBe('c a b');
});

test('a column has one unit across files, in where too', async () => {
  const error = await rank(['k,v,p\na,1,$50\n', 'k,v,p\nb,2,¥500\n'], { where: { p: { gt: 1 } } });
  expect(error.message).toContain('in/1.csv and in/0.csv have amounts in different units');
});

test('two-digit years are a question, and then run from firstYear', async () => {
  const text = 'k,v\na,12/31/99\nb,1/15/49\nc,6/30/50\n';
  expect((await rank([text], { maxBadRows: 9 })).fixes[0]).toEqual({ format: { firstYear: 1950 } });
  expect(await rank([text], { format: { firstYear: 1950 } })).toBe('b a c');
  expect(await rank([text], { format: { firstYear: 1950 }, where: { v: { lt: '31 Dec 99' } } })).toBe('c');
});

test.each(['utf-16le', 'utf-16be', 'utf-32le'])(
  '%s may hold U+FFFD, but not half of a pair or of a character',
  async (encoding) => {
    const [format, encode] = [{ encoding }, (text) => iconv.encode(text, encoding)];
    expect(await rank([encode('k,v\n\ufffd😀,1\n')], { format })).toBe('\ufffd😀');
    const pair = encode('k,v\n\ufffd\u4e4e,1\n');
    const halved = Buffer.from(pair.toString('hex').replace('4e4e', 'd8d8'), 'hex');
    for (const broken of [halved, pair.subarray(0, -1)]) {
      expect((await rank([broken], { format })).message).toContain(`bytes that are not ${encoding} text`);
    }
  },
);

test.each([true, false])('big-endian UTF-16 is a question, with a BOM (%s) or without', async (addBOM) => {
  const text = iconv.encode('k,v\na,1\n', 'utf-16be', { addBOM });
  const fix = { format: { encoding: 'utf-16be' } };
  for (const format of [{}, { encoding: 'utf-16' }]) expect((await rank([text], { format })).fixes).toEqual([fix]);
  expect(await rank([text], fix)).toBe('a');
});

test.each([
  ['date order', 'k,v\na,13/01/2024\n', 'k,v\nb,01/12/2024\n', 'k,v\nc,03/14/2024\n'],
  ['decimal mark', 'k;v\na;1,5\n', 'k;v\nb;1.200\n', 'k;v\nc;2.5\n'],
])('a file in doubt about its %s is a question only between files that show both', async (_, one, inDoubt, other) => {
  expect(await rank([one, inDoubt])).toBe('b a');
  expect(await rank([one, other])).toBe('c a');
  expect((await rank([one, inDoubt, other])).message).toMatch(/^in\/1.csv may have/);
  expect((await rank([other, one, inDoubt])).message).toMatch(/^in\/2.csv may have/);
});

test('a point that could mark thousands is a question beside a decimal comma, though both lie past the sample', async () => {
  const start = `k\tv\tw\n${`z\t0\t${'x'.repeat(10_000)}\n`.repeat(110)}`;
  const run = (rows, splitBytes?) => rank([start + rows], { n: 2, splitBytes });
  expect(await run('a\t1.200\tx\nb\t3\tx\n')).toBe('b a');
  expect(await run('a\t1,5\tx\nb\t3\tx\n')).toBe('b a');
  const far = `a\t1.200\tx\n${start.slice(6, 500_256)}b\t2,5\tx\n`;
  for (const splitBytes of [undefined, 300_000]) {
    expect((await run(far, splitBytes)).fixes[0]).toEqual({ format: { decimal: ',' } });
  }
});

describe.each([
  ['dateOrder', 'k,v\na,01/02/2024\n', 'k,v\nb,25/02/2024\n', 'k,v\nc,02/26/2024\n'],
  ['decimal', 'k;v\na;1.234\n', 'k;v\nb;1,5\n', 'k;v\nc;2.5\n'],
])('where no %s suits every file', (field, inDoubt, one, other) => {
  test.each([{}, { derive: { w: field === 'decimal' ? 'v + 0' : "date_trunc('day', v)" }, by: 'w' }])(
    'a first file in doubt gets the question that a later one does: %j',
    async (fields) => {
      const { message, fixes } = await rank([inDoubt, one, other, inDoubt], fields);
      expect(message).toMatch(/^in\/0.csv may have .* show different/);
      expect(fixes).toEqual([{ exclude: ['/0.csv', '/3.csv'] }]);
      expect(await rank([inDoubt, one, other, inDoubt], { ...fields, ...fixes[0] })).toBe('c b');
    },
  );

  test('no fix leads back to a job that was tried', async () => {
    const joined = inDoubt + one.slice(4) + other.slice(4);
    for (const files of [{ 'in/a': joined }, { 'in/a': one, 'in/b': other }]) {
      const format = { [field]: field === 'decimal' ? '.' : 'mdy' };
      for await (const { taken } of followFixes(files, { job: 'top-n', input: 'in', by: 'v', format }, 4))
        expect(taken.filter((fix) => fix.format).length).toBeLessThan(2);
    }
  });

  test('a setting that suits them all is still offered, the one that others show first', async () => {
    const [shown] = (await rank([inDoubt, other])).fixes;
    expect(await rank([inDoubt, other], shown)).toBe('c a');
    const [flipped] = (await rank([inDoubt, one], shown)).fixes;
    expect(await rank([inDoubt, one], flipped)).toMatch(/^(a b|b a)$/);
  });
});
