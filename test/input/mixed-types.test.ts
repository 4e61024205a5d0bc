import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { mergePatch } from '../support/follow-fixes.ts';
import { mirrorOf } from '../support/mirror.ts';
import { parquetOf, queryParquet } from '../support/parquet.ts';
import { runOnFiles } from '../support/run-job.ts';

const contents = {
  csv: 'g,v\nx,1\ny,2\n',
  json: '{"v":10,"g":"x"}\n',
  parquet: await parquetOf("from (values ('y', 100), ('x', 1000)) t(g, v)"),
};
const ORDERS = [
  ['csv', 'json', 'parquet'],
  ['json', 'parquet', 'csv'],
  ['parquet', 'csv', 'json'],
];
const lake = (order) => Object.fromEntries(order.map((type, place) => [`t/${place}.${type}`, contents[type]]));
const top = (order, job) => runOnFiles(lake(order), { job: 'top-n', input: 't', ...job });

test.each(ORDERS)('totals and named columns come from %s, %s and %s together', async (...order) => {
  const totals = await top(order, { groupBy: 'g', by: 'v' });
  expect(totals.result).toBe('g,sum_v\nx,1011\ny,102\n');
  expect(totals.summary.rows.read).toBe(5);
  expect((await top(order, { by: 'v', n: 3, select: ['g', 'v'], splitBytes: 7 })).result).toBe(
    'g,v\nx,1000\ny,100\nx,10\n',
  );
});

test.each(ORDERS)('whole rows of %s, %s and %s are refused', async (...order) => {
  const { error } = await top(order, { by: 'v' });
  expect(error.message).toMatch(/^Whole rows can be written only from inputs of one type.*"select"/);
});

test('a position counts in the first file, whatever the type of the others', async () => {
  expect((await top(ORDERS[0], { groupBy: 1, by: 2 })).result).toBe('g,sum_v\nx,1011\ny,102\n');
});

test('a JSON Lines result has text where the first file has', async () => {
  const { result } = await top(ORDERS[0], { by: 'v', n: 3, select: ['g', 'v'], outputFormat: 'jsonl' });
  expect(result).toBe('{"g":"x","v":"1000"}\n{"g":"y","v":"100"}\n{"g":"x","v":"10"}\n');
});

test("the point of JSON's numbers says nothing of a text file's decimal mark", async () => {
  const files = { 't/1.json': '{"g":"x","v":1.5}\n', 't/2.csv': 'g;v\ny;1,250\n' };
  const { error } = await runOnFiles(files, { job: 'top-n', input: 't', by: 'v', select: 'g' });
  expect(error.fixes.slice(0, 2)).toEqual([{ format: { decimal: '.' } }, { format: { decimal: ',' } }]);
});

test('a result with types takes strings from text, from folders, and for a column that the first file lacks', async () => {
  const files = {
    't/g=a/1': await parquetOf("select 'a' as g, 1 as v"),
    't/g=b/1': 'g,v,w\n"say ""\\x41""",2,\n',
    't/g=c/1': await parquetOf("select 3 as v, 'late' as w"),
  };
  const job = { job: 'top-n', input: 't', by: 'v', select: ['g', 'w'], missingColumns: 'empty' };
  const rows = [
    { g: 'c', w: 'late' },
    { g: 'say "\\x41"', w: '' },
    { g: 'a', w: '' },
  ];
  const { result } = await runOnFiles(files, { ...job, outputFormat: 'jsonl' });
  expect(result).toBe(rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  const { storage } = await runOnFiles(files, { ...job, outputFormat: 'parquet' });
  const { content } = await storage.get('/out/result.parquet');
  expect((await queryParquet({ a: content }, 'select g from $a')).flat()).toEqual(rows.map(({ g }) => g));
});

describe('a fix for one file leaves the others readable', () => {
  const job = { job: 'top-n', input: 't', by: 'v', select: 'g' };
  const firstFix = async (files, asked) => mergePatch(asked, (await runOnFiles(files, asked)).error.fixes[0]);
  const inBothOrders = (one, other) => [
    { 't/a': one, 't/b': other },
    { 't/a': other, 't/b': one },
  ];

  test.each(['windows-1252', 'utf-16'])('%s', async (encoding) => {
    const encoded = iconv.encode('g,v\né,1\nx,0\n', encoding);
    for (const utf8 of ['g,v\nü,2\n', '\ufeffg,v\nü,2\n', '{"g":"ü","v":2}\n']) {
      for (const files of inBothOrders(encoded, utf8))
        expect((await runOnFiles(files, await firstFix(files, job))).result).toBe('g\nü\né\nx\n');
    }
    const lake = { 'a.csv': encoded, 'b.json': '{"g":"é"}\n{"g":"ü"}\n' };
    const { bytes } = await mirrorOf(lake, { on: 'g', format: { encoding } }, 'é\n');
    expect([iconv.decode(bytes['a.csv'], encoding), `${bytes['b.json']}`]).toEqual(['g,v\nx,0\n', '{"g":"ü"}\n']);
  });

  test('UTF-8 that shows only past the sample is a question', async () => {
    const files = { 't/a': iconv.encode('g,v\né,1\n', 'windows-1252'), 't/b': `g,v\n${'x,0\n'.repeat(300_000)}ü,2\n` };
    const { error } = await runOnFiles(files, await firstFix(files, job));
    expect([error?.message, error?.fixes]).toEqual([
      expect.stringContaining('t/b looks like UTF-8'),
      [{ exclude: ['/b'] }],
    ]);
  });

  test('skipLines and totalsRow', async () => {
    const format = { skipLines: 1, totalsRow: true };
    for (const files of inBothOrders('x,y\ng,v\nx,1\ny,2\nall,3\n', contents.json))
      expect((await runOnFiles(files, { ...job, format })).result).toBe('g\nx\ny\nx\n');
    const { error } = await runOnFiles({ 't/a': contents.json, 't/b': contents.json }, { ...job, format });
    expect(error.fixes[0]).toEqual({ format: { skipLines: null } });
  });
});
