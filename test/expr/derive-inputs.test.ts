/* Derived columns and the newer ways of matching, on each kind of input. */
import Big from 'big.js';
import { describe, expect, test } from 'vitest';
import { parquetOf, queryParquet } from '../support/parquet.ts';
import { runAtEverySplit, runOnFiles } from '../support/run-job.ts';

const ROWS = `(VALUES (1, 0.10::DECIMAL(9, 2), TIMESTAMP '2024-01-31 14:05:00', '192.0.2.1', 3),
  (2, 19.99, TIMESTAMP '2024-01-31 14:59:59.9', '::1', 2), (3, NULL, NULL, NULL, 1)) t (id, price, time, ip, n)`;
const INPUTS = {
  json: `{"id": 1, "item": {"price": 0.10}, "time": "2024-01-31T14:05:00Z", "ip": "192.0.2.1", "n": 3}
{"id": 2, "item": {"price": 19.99}, "time": "2024-01-31T14:59:59.9Z", "ip": "::1", "n": 2}\n{"id": 3, "item": null, "n": 1}\n`,
  parquet: await parquetOf(`SELECT id, {'price': price} AS item, time, ip, n FROM ${ROWS}`),
};
const derive = { total: 'item.price * n', hour: "date_trunc('hour', time)", label: "concat(id, ':', item.price)" };

describe.each(Object.entries(INPUTS))('%s', (_, content) => {
  const files = { 'a.csv': content, 'k.csv': 'id,tier\n1,gold\n', 'ranges.txt': '192.0.2.0/24\n' };
  const run = async (job: object) => {
    const { result, error } = await runAtEverySplit(files, { derive, ...job });
    return result ?? error?.message;
  };

  test('ranks, totals and joins by derived columns', async () => {
    expect(await run({ job: 'top-n', by: 'total', select: ['label', 'total'] })).toBe(
      'label,total\n2:19.99,39.98\n1:0.10,0.3\n',
    );
    expect(await run({ job: 'top-n', groupBy: 'hour', by: 'total' })).toBe(
      'hour,sum_total\n2024-01-31T14:00:00Z,40.28\n',
    );
    const join = { job: 'semi-join', keys: 'k.csv', on: 'id', mode: 'join', select: ['tier', 'total'] };
    expect(await run(join)).toBe('tier,total\ngold,0.3\n');
  });

  test('filters by text, by negation and by address', async () => {
    const where = { ip: { not: { startsWith: '192.' } }, n: { not: { gt: 5 } }, total: { not: { lt: 1 } } };
    expect(await run({ job: 'top-n', by: 'id', select: 'id', where })).toBe('id\n3\n2\n');
    expect(await run({ job: 'semi-join', keys: 'ranges.txt', onAny: ['label', 'ip'], match: 'ip', select: 'id' })).toBe(
      'id\n1\n',
    );
  });

  test('counts a bad row once', async () => {
    const job = { job: 'top-n', derive: { x: 'substr(ip, 1, 3) * 2' }, by: 'id', select: ['ip', 'x'], maxBadRows: 1 };
    const { result, summary } = await runAtEverySplit(files, job);
    expect(result).toBe('ip,x\n"",\n192.0.2.1,384\n');
    expect(summary.rows).toMatchObject({ read: 3, kept: 2, bad: 1 });
  });
});

test('an operand may come from the path, or be absent from some files', async () => {
  const files = {
    'in/rate=2/a.csv': 'id,v\n1,5\n',
    'in/rate=3/a.csv': 'id,v,extra\n2,5,1\n',
    'in/rate=9/a.csv': 'broken',
  };
  const job = {
    job: 'top-n',
    input: 'in/',
    by: 'x',
    select: ['id', 'x'],
    missingColumns: 'empty',
    where: { twice: { lt: 7 } },
  };
  const { result, summary } = await runOnFiles(files, {
    ...job,
    derive: { twice: 'rate * 2', x: 'v * rate + coalesce(extra, 0)' },
  });
  expect(result).toBe('id,x\n2,16\n1,10\n');
  expect(summary.skippedFiles).toBe(1);
});

test('a log has its times and URLs cut', async () => {
  const line = (time, url) => `192.0.2.1 - - [31/Jan/2024:${time} +0100] "GET ${url} HTTP/1.1" 200 5 "-" "a b"\n`;
  const files = { 'a.csv': line('14:05:00', '/a?x=1') + line('14:06:00', '/a') };
  const derive = { hour: "date_trunc('hour', time)", path: 'url_extract_path(request_url)' };
  const { result, error } = await runAtEverySplit(files, { job: 'top-n', derive, groupBy: ['hour', 'path'] });
  expect(result, error?.excerpt).toBe('hour,path,count\n2024-01-31T13:00:00Z,/a,2\n');
});

test('a Parquet result has derived numbers and times as such', async () => {
  const job = {
    job: 'top-n',
    input: 'a',
    derive,
    by: 'total',
    n: 1,
    select: ['total', 'hour'],
    outputFormat: 'parquet',
  };
  const { storage } = await runOnFiles({ a: INPUTS.json }, job);
  const { content } = await storage.get('/out/result.parquet');
  const [row] = await queryParquet({ result: content }, 'SELECT total + 1, epoch(hour) FROM $result');
  expect(row.map(Number)).toEqual([40.98, 1706709600]);
});

test('a mirror may drop rows by a derived key', async () => {
  const job = { job: 'semi-join', input: 'a.csv', keys: 'k', derive: { key: 'lower(mail)' }, onAny: ['key', 'cc'] };
  const table = 'mail,cc\r\nAnn,x\r\nBob,ann\r\n"Cy",y\r\n';
  const { storage } = await runOnFiles({ 'a.csv': table, k: 'ann\n' }, { ...job, mode: 'anti', layout: 'mirror' });
  expect(String((await storage.get('/out/result/a.csv'))?.content)).toBe('mail,cc\r\n"Cy",y\r\n');
});

test('arithmetic on stored numbers makes a row bad where it can fail, though the job does not use it', async () => {
  const files = {
    'a.parquet':
      await parquetOf(`SELECT unnest([1, ${'9'.repeat(38)}])::DECIMAL(38) AS wide, unnest([1, 'inf'::DOUBLE]) AS float,
      unnest(['1', 'x']) AS text`),
  };
  const badRows = async (unused) => {
    const job = { job: 'top-n', input: 'a.parquet', derive: { unused }, totals: { n: 'count(*)' }, maxBadRows: 1 };
    return 2 - Number((await runOnFiles(files, job)).result.split('\n')[1]);
  };
  const power = (times) => Array(times).fill('wide').join(' * ');
  expect(await badRows(`${power(12)} - 1`)).toBe(0);
  expect(await badRows(power(26))).toBe(0);
  expect(await badRows(power(27))).toBe(1);
  expect(await badRows('wide * 1e990')).toBe(1);
  expect(await badRows('wide + float')).toBe(1);
  expect(await badRows('wide + cast(text as decimal)')).toBe(1);
});

test.each(['TIMESTAMP_MS', 'TIMESTAMP', 'TIMESTAMP_NS'])(
  'the clock of a %s is read as DuckDB reads it',
  async (type) => {
    const a = await parquetOf(
      `SELECT i, if(i % 11 = 0, NULL, make_timestamp((i - 100) * ${type === 'TIMESTAMP_NS' ? 9 : 271}999999937000))::${type} AS t
    FROM range(1000) r(i)`,
    );
    const starts = ['second', 'minute', 'hour', 'day'].map((unit) => `date_trunc('${unit}', t)`);
    const parts = [
      'i',
      'hour(t)',
      'minute(t)',
      ...starts.map((start) => `date_diff('second', timestamp '1970-01-01 00:00:00', ${start})`),
    ];
    const derive = Object.fromEntries(parts.map((part, place) => [`p${place}`, part]));
    const job = { job: 'top-n', input: 'a.parquet', derive, by: 'i', n: 'all', select: Object.keys(derive) };
    const expected = await queryParquet(
      { a },
      `SELECT ${parts.map((part) => `coalesce(${part}::VARCHAR, '')`)} FROM $a ORDER BY i DESC`,
    );
    expect((await runOnFiles({ 'a.parquet': a }, job)).result).toBe(
      `${[Object.keys(derive), ...expected].join('\n')}\n`,
    );
  },
);

test.each(['DICTIONARY_SIZE_LIMIT 0', ''])(
  'a double compares as its shortest decimal does, given %j',
  async (options) => {
    const doubles = [
      '0.1',
      '0.10000000000000002',
      '0.09999999999999999',
      '-0.0',
      '5e-324',
      '1e23',
      '-7',
      '9007199254740992',
    ];
    const cells = [...doubles, 'inf', '-inf', 'nan'].map((cell) => `'${cell}'::DOUBLE`);
    const a = await parquetOf(`SELECT i, [${cells}, NULL][1 + i % 12] AS x FROM range(1200) t(i)`, options);
    const bounds = [
      '0.1',
      '0.1000000000000000055',
      '0.099999999999999999',
      '0',
      '1e-400',
      '1e23',
      '99999999999999991611392',
      '9007199254740993',
      '1e400',
    ];
    const PASSING = { '<': [-1], '<=': [-1, 0], '=': [0], '<>': [-1, 1], '>': [1] };
    for (const bound of bounds) {
      const tests = Object.keys(PASSING).map((sign) => `x ${sign} ${bound}`);
      const derive = Object.fromEntries(tests.map((condition, place) => [`t${place}`, condition]));
      const job = {
        job: 'top-n',
        input: 'a.parquet',
        derive,
        by: 'i',
        order: 'asc',
        n: 12,
        select: ['i', ...Object.keys(derive)],
      };
      const orders = [...doubles.map((double) => new Big(double).cmp(bound)), 1, -1, null, null];
      const expected = orders.map((order, row) => [
        row,
        ...Object.values(PASSING).map((passing) => (order === null ? '' : passing.includes(order))),
      ]);
      expect((await runOnFiles({ 'a.parquet': a }, job)).result, bound).toBe(
        `${[job.select, ...expected].join('\n')}\n`,
      );
    }
  },
);

test.each([
  ['plain', 'DICTIONARY_SIZE_LIMIT 0,'],
  ['in a dictionary', ''],
])('strings that are %s are empty if they hold only white space', async (_, option) => {
  const usual = ['', 'a', '"', 'é', 'я'];
  const spaced = [' ', '\u00a0', '\u3000 ', ' a', '\u00a3', 'あ'];
  // Only the second row group has texts that may be white space.
  const texts = Array.from({ length: 4096 }, (_, row) => (row < 3000 ? usual : [...usual, ...spaced])[row % 12]);
  const values = texts.map((text, row) => `(${row}, ${text === undefined ? 'NULL' : `'${text}'`})`);
  const a = await parquetOf(`FROM (VALUES ${values}) t(i, s)`, `${option} ROW_GROUP_SIZE 2048`);
  const derive = { absent: 's is null', empty: "s = ''", filled: "s <> ''" };
  const job = {
    job: 'top-n',
    input: 'a.parquet',
    derive,
    by: 'i',
    order: 'asc',
    n: 'all',
    select: ['i', ...Object.keys(derive)],
  };
  const expected = texts.map((text, row) => {
    const isEmpty = text?.trim() === '';
    return text === undefined ? [row, true, '', ''] : [row, isEmpty, isEmpty, !isEmpty];
  });
  expect((await runOnFiles({ 'a.parquet': a }, job)).result).toBe(`${[job.select, ...expected].join('\n')}\n`);
});

test.each(['DICTIONARY_SIZE_LIMIT 0', ''])(
  'like finds in stored strings what their cells show, given %j',
  async (options) => {
    const texts = ['say "né" twice', 'né', 'n', 'é twice', '', 'abc¿¿def', 'a%c'];
    const a = await parquetOf(
      `SELECT i, [${texts.map((text) => `'${text}'`)}, NULL][1 + i % 8] AS s FROM range(800) t(i)`,
      `COMPRESSION uncompressed${options && `, ${options}`}`,
    );
    for (let at = a.indexOf('¿¿'); at >= 0; at = a.indexOf('¿¿')) a.write('\xffgh\xfe', at, 'latin1');
    const PASSING = {
      '%"né"%': [0],
      '%né%': [0, 1],
      n_: [1],
      '%é tw%': [3],
      '%c\\xFFgh%': [5],
      '%xFE%': [5],
      '%Fgh%': [5],
      'a%': [5, 6],
      '%ne%': [],
    };
    const derive = Object.fromEntries(
      Object.keys(PASSING).map((pattern, place) => [`t${place}`, `s like '${pattern}'`]),
    );
    const job = {
      job: 'top-n',
      input: 'a.parquet',
      derive,
      by: 'i',
      order: 'asc',
      n: 8,
      select: ['i', ...Object.keys(derive)],
    };
    const expected = [...texts, null].map((text, row) => [
      row,
      ...Object.values(PASSING).map((rows) => (text === null ? '' : rows.includes(row))),
    ]);
    expect((await runOnFiles({ 'a.parquet': a }, job)).result).toBe(`${[job.select, ...expected].join('\n')}\n`);
  },
);
