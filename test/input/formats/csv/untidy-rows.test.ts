/* What the scan makes of records that are no plain rows. Each case runs whole and in tiny splits. */

import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { BATCH_ROWS } from '../../../../functions/kernel/memory-map.ts';
import { mergePatch } from '../../../support/follow-fixes.ts';
import { lines } from '../../../support/lines.ts';
import { runAtEverySplit, runOnFiles } from '../../../support/run-job.ts';

const top = (text, fields = {}) =>
  runAtEverySplit({ 'a.csv': text }, { job: 'top-n', by: 'v', select: 'k', ...fields });
const keysOf = ({ result, error }) => error?.message ?? result.trim().split('\n').slice(1).join(' ');
const formatFixes = (...formats) => formats.map((format) => ({ format }));

describe('joined files', () => {
  test.each([
    ['a header', 'k,v\na,1\nk,v\nb,2\n', 1],
    ['a header spelled otherwise', 'k,v\r\na,1\r\n\ufeff"K", "v"\r\nb,2\r\nk,v', 2],
    ['a header with other joiners', 'k,user_id,v\na,x,1\nk,userId,v\nb,y,2\n', 1],
    ['a header among stray quotes', 'k,w,v\na,5",1\nk,w,v\nb,6",2\nk,w,v\n', 2],
    ['titles that start with #', '# "one\n#Fields: k v\na\t1\n\ufeff# "one\n#Fields: k v\nb\t2\n', 2],
    ['a header that starts with #', '##x\n#w,k,v\n1,a,1\n##x\n#w,k,v\n2,b,2\n', 2],
  ])('a repeat of %s is dropped, with a warning', async (_, text, dropped) => {
    const run = await top(text);
    expect(keysOf(run)).toBe('b a');
    expect(run.summary.rows).toMatchObject({ read: 2 + dropped, dropped });
    expect(run.summary.warnings).toEqual([expect.stringContaining('a.csv repeats its header')]);
  });

  test.each([
    ['the job drops the last total', 'Total,300000\n', { totalsRow: true }],
    ['the last part has none', '', {}],
  ])('an inner total past the sample does not win where %s', async (_, lastTotal, format) => {
    const part = (key) => `k,v\n${lines(300_000, () => `${key},1`)}`;
    const files = { 'a.csv': `${part('a')}Total,300000\nFigures are provisional,\n\n${part('b')}${lastTotal}` };
    const job = { job: 'top-n', input: 'a.csv', groupBy: 'k', by: 'v', format };
    const { message, fixes } = (await runOnFiles(files, job)).error;
    expect(message).toContain('line 300002');
    expect(fixes[0]).toEqual({ where: { k: { not: 'Total' } } });
    expect((await runOnFiles(files, mergePatch(job, fixes[0]))).result).toBe('k,sum_v\na,300000\nb,300000\n');
  });

  test('an inner total is seen wherever a batch or a split ends', async () => {
    const job = { job: 'top-n', input: 'a.csv', by: 'v', format: { totalsRow: true } };
    const joined = (rows) => `k,v\n${'a,1\n'.repeat(rows)}Total,${rows}\nProvisional,\nk,v\nb,1\nTotal,1\n`;
    const batches = 17 * BATCH_ROWS;
    const cases = [-3, -2, -1, 0].map((more) => [joined(batches + more), undefined]);
    // With as many bytes again in the second part, two splits meet at each place around the joint in turn.
    for (let more = -8; more <= 8; more++) {
      const text = joined(batches).replace('b,1\n', 'b,1\n'.repeat(batches + 2 * more));
      cases.push([text, Math.ceil(text.length / 2)]);
    }
    for (const [text, splitBytes] of cases) {
      const { error } = await runOnFiles({ 'a.csv': text }, { ...job, splitBytes });
      expect(error?.message, `${text.length} bytes`).toContain('ends one of several joined files');
    }
  });

  test.each([undefined, 100_000])(
    'where is the fix for totals past the sample, in splits of %s',
    async (splitBytes) => {
      const part = (key) => `k,v\n${lines(300_000, () => `${key},1`)}Total,300000\n`;
      const files = { 'a.csv': part('a') + part('b') };
      const job = { job: 'top-n', input: 'a.csv', groupBy: 'k', by: 'v', splitBytes };
      const { fixes } = (await runOnFiles(files, job)).error;
      expect(fixes).toEqual([{ where: { k: { not: 'Total' } } }, { format: { totalsRow: false } }]);
      expect((await runOnFiles(files, mergePatch(job, fixes[0]))).result).toBe('k,sum_v\na,300000\nb,300000\n');
    },
  );

  test.each([
    ['k,v\n', undefined],
    ['k,v\n\ufeffk,v\n', 100_000],
  ])('last parts with no rows hide no total: %j in splits of %s', async (headers, splitBytes) => {
    const files = { 'a.csv': `k,v\n${lines(300_000, () => 'a,1')}Total,300000\n${headers}` };
    const job = { job: 'top-n', input: 'a.csv', groupBy: 'k', by: 'v', splitBytes };
    const { error } = await runOnFiles(files, job);
    expect(error?.message).toContain('line 300002');
    for (const fix of [error.fixes[0], { format: { totalsRow: true } }]) {
      expect((await runOnFiles(files, mergePatch(job, fix))).result).toBe('k,sum_v\na,300000\n');
    }
  });

  test('repeats are found all through a long file, and rows that resemble them are kept', async () => {
    const part = `name,city\n${lines(999, () => 'mane,city')}`;
    const { result } = await runOnFiles(
      { 'a.csv': part.repeat(80) },
      { job: 'top-n', input: 'a.csv', groupBy: 'name' },
    );
    expect(result).toBe('name,count\nmane,79920\n');
  });

  test.each(['k,v\na,1\nv,k\n', 'k,v,user_id\na,1,x\nv,userId,k\n', '#Fields: k v\na\t1\n#Fields: v k\n2\tb\n'])(
    'the names in another order fail %j, whatever the job allows',
    async (text) => {
      expect(keysOf(await top(text, { maxBadRows: 9 }))).toMatch(/line 3: .*another order/);
    },
  );

  test('a repeat of another title is bad, though it has the cells of a row', async () => {
    expect(keysOf(await top('Report,\nk,v\na,1\nReport,\nk,v\nb,2\n'))).toMatch(/line 4: this row repeats a title/);
  });

  test('a BOM does not turn the quotes of a later row into text', async () => {
    const { result } = await top('"a",1\n\ufeff"a",2\n', { by: 2, groupBy: 1, select: undefined });
    expect(result).toBe('a,3\n');
  });

  test('one column, or a header of numbers, may equal a row', async () => {
    expect((await top('k\na\nk\n', { by: undefined, groupBy: 'k' })).summary.rows.kept).toBe(2);
    expect((await top('0,1\n0,1\n1,0\n', { by: 2, select: 1, format: { header: true } })).summary.rows.kept).toBe(2);
  });

  test("each part's total is asked about", async () => {
    const text = 'k,v\na,1\nTotal,1\nk,v\nb,2\nTotal,2\n';
    const [fix] = (await top(text, { format: { totalsRow: true } })).error.fixes;
    expect(keysOf(await top(text, fix))).toBe('b a');
  });
});

describe('a #Fields: line that comes again', () => {
  const log = (fields) => `#Date: 1\n#Fields: k v\na 1\n# restarted\n#Date: 2\n#Fields: ${fields}\n#Remark: x y\nb 2\n`;

  test('is dropped with the # lines around it', async () => {
    const run = await top(log('k v'));
    expect([keysOf(run), run.summary.rows.dropped]).toEqual(['b a', 4]);
  });

  test.each(['k w', 'k v w', 'k'])('fails the run if it names %s', async (fields) => {
    for (const format of [{}, { comment: true }]) {
      expect(keysOf(await top(log(fields), { format, maxBadRows: 9 }))).toMatch(/line 6: .*names other fields/);
    }
  });

  test('leaves a # line that could be a row in doubt', async () => {
    expect(keysOf(await top(`${log('k v')}#c 3\n`))).toMatch(/line 9: this row starts with #/);
  });
});

describe('the first fix', () => {
  test.each([
    ['rows that stop short', 'k,v,w\na,1,x\nb,9\nc,3\nd\n', {}, { pad: true }, 'b c a'],
    ['rows that all stop short', 'k,v,w\na,1\nb,9\n', {}, { pad: true }, 'b a'],
    ['a short first row with no header', 'a,5\nb,1,x\nc,3,y\n', { by: 2, select: 1 }, { pad: true }, 'c b'],
    ['comments below the header', 'k,v\n# by export\n# Monday, early\na,1\nb,2\n', {}, { comment: true }, 'b a'],
    [
      "R's header of one name",
      '"v"\n"a",5\n"b",7\n',
      { select: 1 },
      { columns: ['column1', 'v'], header: true },
      '"b" "a"',
    ],
    [
      "R's header of one name, above text",
      '"v"\n"a","z"\n"b","y"\n',
      { by: 2, type: 'text', select: 1 },
      { columns: ['column1', 'v'], header: true },
      '"a" "b"',
    ],
  ])('for %s loses no row', async (_, text, job, format, keys) => {
    const [fix] = (await top(text, job)).error.fixes;
    expect(fix).toEqual({ format });
    expect(keysOf(await top(text, { ...job, ...fix }))).toBe(keys);
  });

  test('for a footer does not make it a row', async () => {
    expect((await top('k,v\na,1\nb,2\n(2 rows)\n')).error.fixes).toEqual([{ maxBadRows: 1 }]);
  });
});

test('many short rows of a wide table are padded', async () => {
  const text = `k,v${',c'.repeat(500).replace(/c/g, (_, at) => `c${at}`)}\n${lines(3000, (n) => `a,${n}`)}`;
  const job = { job: 'top-n', input: 'a.csv', by: 'v', n: 1, format: { pad: true } };
  expect((await runOnFiles({ 'a.csv': text }, job)).result.split('\n')[1]).toBe(`a,2999${','.repeat(500)}`);
});

test.each(['""', '"\t"', '"\n"', '\u00a0'])('a last cell of %j past the header is empty', async (cell) => {
  expect(keysOf(await top(`k,v\na,1,${cell}\nb,2,${cell}\n`))).toBe('b a');
});

test('a delimiter in a list of keys is a question, however far down it lies', async () => {
  const job = { job: 'semi-join', input: 'a.csv', on: 'k', keys: 'k.txt' };
  for (const above of [3, 110_000]) {
    const files = { 'a.csv': 'k,v\n"d,1",1\nd,2\n', 'k.txt': `${lines(above, () => 'some-key-0')}d,1\n` };
    const [fix] = (await runOnFiles(files, job)).error.fixes;
    expect((await runOnFiles(files, mergePatch(job, fix))).result).toBe('k,v\n"d,1",1\n');
  }
});

describe('columns padded with spaces, with names given', () => {
  const format = { delimiter: ' ', columns: ['k', 'v'] };

  test('are read by the runs of spaces', async () => {
    expect(keysOf(await top('a 1200\nb   35\nc  410\n', { format }))).toBe('a c b');
  });

  test('are bad rows where the sample has no run to go by', async () => {
    const job = { job: 'top-n', input: 'a.csv', by: 'v', format };
    const { error } = await runOnFiles({ 'a.csv': `${lines(160_000, () => 'a 1200')}b   35\n` }, job);
    expect(error.message).toMatch(/line 160001: this row has several spaces/);
  });
});

describe('a line that starts with #', () => {
  const text = '# readings\nk,v\na,1\n# "b",9\nc,2\n';

  test('is a question below comments', async () => {
    expect((await top(text)).error.fixes).toEqual(formatFixes({ comment: true }, { comment: false }));
    expect(keysOf(await top(text, { format: { comment: false } }))).toBe('"# ""b""" c a');
  });

  test('is passed over and counted as a comment, whatever quotes it has', async () => {
    const run = await top(`${text}# x,"open\nd,0\n`, { format: { comment: true } });
    expect([keysOf(run), run.summary.rows.dropped, run.summary.warnings]).toEqual(['c a d', 2, []]);
  });

  test('is a row in any other file', async () => {
    expect(keysOf(await top('k,v\n#fff,1\n#000,2\n'))).toBe('#000 #fff');
  });
});

describe('quotes that join whole rows', () => {
  const text = 'k|v|w\na|1|"open\nb|9|mid\n\nc|2|shut"\nd|3|x\n';

  test('are a question that either setting settles', async () => {
    expect((await top(text)).error.fixes).toEqual(formatFixes({ quote: false }, { quote: true }));
    expect(keysOf(await top(text, { format: { quote: false } }))).toBe('b d c a');
    expect(keysOf(await top(text, { format: { quote: true } }))).toBe('d a');
  });

  test('are believed between commas, and where a line is no row', async () => {
    expect(keysOf(await top(text.replaceAll('|', ',')))).toBe('d a');
    expect(keysOf(await top(text.replace('b|9|mid', 'prose')))).toBe('d a');
  });
});

test("with no quotes, a backslash escapes as in MySQL's dumps", async () => {
  const text = 'k\tv\nx\\\ty\t4\none\\\ntwo\t3\nC:\\\\\t2\n\\t"\t1\nnull\t\\N\n';
  const run = await top(text, { format: { quote: false, escape: '\\' } });
  expect(run.result).toBe('k\n"x\ty"\n"one\ntwo"\nC:\\\n"\\t"""\n');
  expect(run.summary.rows.missing).toBe(1);
  expect((await top(text)).error.fixes[0]).toEqual({ format: { quote: false, escape: '\\' } });
});

describe('totals', () => {
  const rows = 'a,0.1\nb,0.2\nc,0.4\nd,-0.05\n';
  const dropped = { format: { totalsRow: true } };

  test.each([
    ['a label', 'Totals,7\n', 'Totals'],
    ['a sum', 'Summe,0.65\n', 'Summe'],
    ['a sum with no label', ',0.65\n', ''],
    ['a label above footnotes', 'Total,7\n\nSource: survey,\n"Two\nlines, too",\n', 'Total'],
    ['a sum above a footnote', 'Summe,0.65\nQuelle,\n', 'Summe'],
  ])('%s in the last row is a question, which totalsRow or where settles', async (_, foot, label) => {
    const text = `k,v\n${rows}${foot}`;
    const where = { where: { k: { not: label } } };
    expect((await top(text)).error.fixes).toEqual([dropped, { format: { totalsRow: false } }, where]);
    for (const fix of [dropped, where]) {
      const run = await top(text, fix);
      expect([keysOf(run), run.summary.rows.dropped]).toEqual(['c b a d', 1]);
    }
    expect((await top(text, { format: { totalsRow: false } })).summary.rows).toMatchObject({ dropped: 0, bad: 0 });
  });

  test('a first row that is the sum is dropped by a cell that no other row has', async () => {
    const text = `land,k,v\n\nNO,All,0.65\n${rows.replace(/^(?=.)/gm, 'NO,')}`;
    const { fixes } = (await top(text, { where: { k: { not: 'z' } } })).error;
    expect(fixes).toEqual([{ where: { k: { not: ['z', 'All'] } } }, { format: { totalsRow: false } }]);
    expect(keysOf(await top(text, fixes[0]))).toBe('c b a d');
  });

  test.each([
    ['too few values', 'a,1\nb,2\nc,3\nz,0\nd,6\n'],
    ['a sum of zero', 'a,1\nb,-1\nc,2\nd,-2\ne,0\n'],
    ['a sum that floats would round to', `${rows}e,0.65000000000000001\n`],
    ['a label above rows', 'Total,3\na,1\n'],
    ['a label above more sparse rows than footnotes', `Total,3\n${lines(40, () => 'a,')}`],
  ])('%s is no total', async (_, text) => {
    expect((await top(`k,v\n${text}`)).error).toBeUndefined();
  });

  test('with no total above the footnotes, totalsRow drops the last row', async () => {
    const { summary } = await top('k,v\na,1\nb,2\nnote,\nend,\n', dropped);
    expect(summary.rows).toMatchObject({ kept: 2, missing: 1, dropped: 1 });
  });

  test('a total above footnotes is found past the sample, at any cut, and in a later file', async () => {
    const long = `k,v\n${lines(150_000, () => 'aaaa,1')}Total,9\nSource,\n`;
    const files = { 'a.csv': long, 'b.csv': gzipSync(`k,v\n${rows}Summe,0.65\nQuelle,\n`) };
    for (const splitBytes of [undefined, 40_000]) {
      const job = { job: 'top-n', input: Object.keys(files), by: 'v', n: 1, splitBytes };
      expect((await runOnFiles(files, job)).error.message).toContain('line 150002: this row looks like a totals row');
      const { result, summary } = await runOnFiles(files, { ...job, ...dropped });
      expect([result, summary.rows.dropped, summary.rows.missing]).toEqual(['k,v\naaaa,1\n', 2, 2]);
    }
  });
});

describe('a total with no label', () => {
  const small = 'c,1\nd,2\ne,3\nf,5\n';
  const zeros = lines(110_000, () => 'abcdefgh,0');
  const errorOf = async (first, second, splitBytes?) => {
    const files = { 't/1': first, 't/2': second };
    return (await runOnFiles(files, { job: 'top-n', input: 't', by: 'v', splitBytes })).error?.message;
  };

  test('must be odd in some other way', async () => {
    expect(await errorOf(`k,v\n${small}all,11\n`, 'k,v\nz,1\n')).toBeUndefined();
    expect(await errorOf('k,v\nz,1\n', `k,v\n${small}g,100\nall,111\n`)).toBeUndefined();
    expect(await errorOf('k,v\nz,1\n', `k,v\n${small},0\n,11\n`)).toBeUndefined();
  });

  test('is found in a file that is written like the one before it', async () => {
    const files = (text) => ({ 't/1': 'k,v\nz,1\n', 't/2': 'k,v\nz,1\n', 't/3': `k,v\n${text}` });
    for (const text of [`${small},11\n`, `,11\n${small}`]) {
      expect((await runOnFiles(files(text), { job: 'top-n', input: 't', by: 'v' })).error.message).toMatch(/^t\/3/);
    }
  });

  test('is found past the sample, cut or compressed', async () => {
    const other = 'k,v\nz,1\n';
    expect(await errorOf(other, `k,v\n${zeros}${small},11\n`, 400_000)).toMatch(/^t\/2, line 110006: .*totals row/);
    expect(await errorOf(other, gzipSync(`k,v\n,11\n${zeros}${small}`))).toMatch(/^t\/2, line 2: .*sum of all/);
    expect(await errorOf(`k,v\n${small}${zeros}g,100\nall,111\n`, other)).toMatch(/^t\/1, line 110007/);
    expect(await errorOf(other, `k,v\n${zeros}${small},12\n`)).toBeUndefined();
  });
});

test('a result beside its summary is read as that says, and has no total', async () => {
  const text = 'Total;1,5\nb;2,5\nTotal;4,5\n';
  const run = (written) => {
    const dialect = { delimiter: ';', header: false };
    const summary = JSON.stringify({ status: 'succeeded', result: 'result.csv', dialect, bytes: { written } });
    return runOnFiles({ 'r/result.csv': text, 'r/_summary.json': summary }, { job: 'top-n', input: 'r', by: 2, n: 1 });
  };
  expect((await run(text.length)).result).toBe('Total;4,5\n');
  expect((await run(text.length - 1)).error).toBeDefined();
});

test('an inner total is seen where a batch ends in its long footnotes', async () => {
  const footnotes = lines(20, () => `${'note '.repeat(60)},`);
  const text = `k,v\n${lines(BATCH_ROWS - 15, () => 'a,1')}Total,9\n${footnotes}k,v\nb,2\n`;
  const { error } = await runOnFiles({ 'a.csv': text }, { job: 'top-n', input: 'a.csv', by: 'v' });
  expect(error.message).toContain('ends one of several joined files');
});

describe('maxBadRows', () => {
  test.each([
    ['text follows the next quote', 'k,v\na,"\nb,9\n"c",3\nd,1\ne,2\nf,4\n'],
    ['the cells are too few', 'k,v\n"a,1\nb,9"\nd,1\ne,2\nf,4\n'],
    ['the value is no number', 'k,v\na,"\nb,9\nc,3"\nd,1\ne,2\nf,4\n'],
  ])('does not cover a quote that takes in other rows, where %s', async (_, text) => {
    for (const maxBadRows of [0, 1, 9]) {
      const { error } = await top(text, { maxBadRows });
      expect([error.message.slice(0, 13), error.fixes[0]]).toEqual(['a.csv, line 2', { format: { quote: false } }]);
      expect(error.fixes.some((fix) => 'maxBadRows' in fix)).toBe(false);
    }
  });

  test('covers a bad row that has real text of several lines', async () => {
    expect(keysOf(await top('k,v\n"Dear Ann\nyes, thanks",x\na,1\nb,2\n', { maxBadRows: 1 }))).toBe('b a');
  });

  test('is offered only where most rows are good', async () => {
    expect((await top('k,v\na,1\nb,2\nc,3,x\n')).error.fixes).toEqual([{ maxBadRows: 1 }]);
    expect((await top('k,v\na,1\nb,2,x\n')).error.fixes).toBeUndefined();
  });

  test('does not cover every row', async () => {
    const { error } = await top('k,v\na,x\nk,v\nb,y\n', { type: 'number', maxBadRows: 9 });
    expect(error.message).toContain('Every row is bad');
  });
});

test("a key file's question is about its own format, and names the file again", async () => {
  const files = { 'a.csv': 'k\na\n', 'k.csv': 'k,n\na,1\nTotal,1\n' };
  const { error } = await runOnFiles(files, { job: 'semi-join', input: 'a.csv', keys: 'k.csv', on: 'k' });
  expect(error.fixes[0]).toEqual({ keys: { file: 'k.csv', format: { totalsRow: true } } });
});

test('columns that were typed with a space after the comma are a question', async () => {
  expect((await top('a,1\n', { format: { columns: ['k, v'] } })).error.fixes).toEqual(
    formatFixes({ columns: ['k', 'v'] }),
  );
});
