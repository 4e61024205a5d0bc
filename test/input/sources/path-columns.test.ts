/* Whole jobs whose columns come from paths and manifests, or are absent from some files. */
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { diceFor } from '../../support/dice.ts';
import { parquetOf } from '../../support/parquet.ts';
import { runOnFiles } from '../../support/run-job.ts';

/** Runs the job with files whole and cut small, and requires one outcome. */
async function run(files, job) {
  const full = { job: 'top-n', input: 't', ...job };
  const [whole, cut] = [await runOnFiles(files, full), await runOnFiles(files, { ...full, splitBytes: 5 })];
  expect([cut.result, cut.error?.message]).toEqual([whole.result, whole.error?.message]);
  return whole;
}
const resultOf = async (files, job) => run(files, job).then(({ result, error }) => result ?? error.message);

const DAYS = {
  't/dt=2025-03-01/shop=a%2Cb%22%25/0.csv': 'id,v\nx,1\n',
  't/dt=2025-03-02/shop=__HIVE_DEFAULT_PARTITION__/0.csv': 'id,v\ny,2\n',
  't/dt=2025-03-03/shop=c++ 5%/0.csv': gzipSync('v,id\n3,z\n'),
};

describe('a column from the path', () => {
  test.each([
    [{ by: 'v', n: 1 }, 'id,v\nz,3\n'],
    [{ by: 'v', select: ['SHOP', '*'] }, 'shop,id,v\nc++ 5%,z,3\n,y,2\n"a,b""%",x,1\n'],
    [{ by: 'dt', n: 1, select: '_file' }, '_file\nt/dt=2025-03-03/shop=c++ 5%/0.csv\n'],
    [{ groupBy: 'dt', by: 'v', n: 1 }, 'dt,sum_v\n2025-03-03,3\n'],
    [{ groupBy: 'dt', input: 't/dt=2025-03-02' }, 'dt,count\n2025-03-02,1\n'],
    [{ job: 'semi-join', keys: 'k', on: 'dt' }, 'id,v\ny,2\n'],
    [{ job: 'semi-join', keys: 'k', on: 'dt', mode: 'group', value: 'id' }, 'dt,values\n2025-03-02,y\n'],
    [
      { job: 'semi-join', keys: 'k', on: 'dt', mode: 'join', select: ['note', 'dt', 'v'] },
      'note,dt,v\nn,2025-03-02,2\n',
    ],
  ])('serves in %j', async (job, result) => {
    expect(await resultOf({ ...DAYS, k: 'dt,note\n2025-03-02,n\n' }, job)).toBe(result);
  });

  test.each([
    ['CSV', 'd,v\nx,1\n', 'd,v\nx,2\n'],
    ['JSON', '{"v":0}\n{"d":"x","v":1}\n', '{"d":"x","v":2}\n'],
  ])('gives way to one of that name in the first %s file, even if its path would rule it out', async (_, a, b) => {
    const { result, summary } = await run({ 't/d=1/a': a, 't/d=x/a': b }, { by: 'v', where: { d: 'x' }, select: 'v' });
    expect([result, summary.skippedFiles]).toEqual(['v\n2\n1\n', 0]);
  });

  describe('gives way to one of that name in a later file', async () => {
    const lacking = { CSV: 'v\n1\n', JSON: '{"v":1}\n', Parquet: await parquetOf('SELECT 1 AS v') };
    const having = {
      CSV: 'd,v\nown,2\n',
      JSON: '{"D":"own","v":2}\n',
      Parquet: await parquetOf("SELECT 'own' AS d, 2 AS v"),
    };
    const pairs = Object.keys(lacking).flatMap((first) => Object.keys(having).map((later) => [first, later]));

    test.each(pairs)('%s, then %s', async (first, later) => {
      const files = { 't/d=1/a': lacking[first], 't/d=2/a': having[later], 't/d=3/a': lacking[first] };
      const job = { by: 'v', select: ['d', 'v'] };
      expect(await resultOf(files, job)).toBe('d,v\nown,2\n1,1\n3,1\n');
      expect(await resultOf(files, { groupBy: 'd', by: 'v' })).toBe('d,sum_v\nown,2\n1,1\n3,1\n');
      expect(await resultOf(files, { ...job, where: { d: 'own' } })).toBe('d,v\nown,2\n');
      expect(await resultOf(files, { ...job, where: { d: ['1', '2'] } })).toBe('d,v\n1,1\n');
      expect(await resultOf({ 't/d=1/a': lacking[first], 't/z': having[later] }, job)).toBe('d,v\nown,2\n1,1\n');
    });

    test.each(pairs)('of keys: %s, then %s', async (first, later) => {
      const files = { t: 'id\n1\n2\nown\n', 'k/d=1/a': lacking[first], 'k/d=2/a': having[later] };
      const job = { job: 'semi-join', on: 'id', keys: { file: 'k', column: 'd' } };
      expect(await resultOf(files, job)).toBe('id\n1\nown\n');
      expect(await resultOf(files, { ...job, keys: { ...job.keys, where: { d: 'own' } } })).toBe('id\nown\n');
    });

    test('or in a record past the sample', async () => {
      const files = { 't/d=1/a': `${'{"v":1}\n'.repeat(200_000)}{"d":"own","v":2}\n` };
      const { result } = await runOnFiles(files, { job: 'top-n', input: 't', groupBy: 'd' });
      expect(result).toBe('d,count\n1,200000\nown,1\n');
    });

    test('as when a large lake gains the column one day', async () => {
      const days = Array.from({ length: 500 }, (_, day) => [`t/d=${1000 + day}/a`, (day < 498 ? lacking : having).CSV]);
      const job = { job: 'top-n', input: 't', groupBy: 'd', where: { d: 'own' } };
      expect((await runOnFiles(Object.fromEntries(days), job)).result).toBe('d,count\nown,2\n');
    });
  });

  test('does not make a stray JSON file look like an input', async () => {
    const files = { 't/d=1/a.csv': 'v\n1\n', 't/d=1/schema.json': '{"fields":[]}\n' };
    expect(await resultOf(files, { by: 'v', groupBy: 'd' })).toContain("has none of the job's columns");
  });

  test('has a decimal point in JSON, whatever the job says of its strings', async () => {
    const files = { 't/rate=1.500/a': '{"id":"a"}\n', 't/rate=2/a': '{"id":"b"}\n' };
    expect(await resultOf(files, { by: 'rate', n: 1, select: 'id', format: { decimal: ',' } })).toBe('id\nb\n');
  });

  test('gives way to a header that only its name shows', async () => {
    expect(await resultOf({ 't/city=1/a': 'name,city\nAnn,Oslo\n' }, { groupBy: 'city' })).toBe('city,count\nOslo,1\n');
  });

  test('has a decimal point beside decimal commas', async () => {
    const files = { 't/rate=1.500/a': 'id;v\na;1,5\n', 't/rate=2/a': 'id;v\nb;2,5\n' };
    expect(await resultOf(files, { by: 'rate', n: 1, select: 'id' })).toBe('id\nb\n');
  });

  test('that some paths lack is a question', async () => {
    const [files, job] = [
      { 't/a': 'v\n1\n', 't/d=x/a': 'v\n2\n' },
      { by: 'v', select: ['v', 'd'] },
    ];
    const { error } = await run(files, job);
    expect(error.message).toContain('t/a is in no folder named "d=…"');
    expect(await resultOf(files, { ...job, ...error.fixes[0] })).toBe('v,d\n2,x\n1,\n');
  });
});

describe('where', () => {
  const broken = { 't/dt=2025-02-28/shop=x/0.csv': Buffer.from([0x1f, 0x8b, 0]), 't/dt=2025-03-09/shop=x/0.csv': '"' };

  test.each([
    [{ where: { dt: { gte: '2025-03-02', lt: '2025-03-04' } } }, 'z y', 3],
    [{ where: { shop: ['', 'c++ 5%'], v: { lt: 3 } } }, 'y', 3],
    [{ where: { _file: { not: { contains: 'shop=x' } } } }, 'z y x', 2],
    [{ derive: { day: 'substr(dt, 9) + 0' }, where: { day: 1 } }, 'x', 4],
    [{ where: { dt: 'never' }, exclude: 'dt=2025-02*' }, '', 4],
  ])('%j reads only the files that may pass', async (job, ids, skippedFiles) => {
    const { result, summary } = await run({ ...DAYS, ...broken }, { by: 'v', select: 'id', ...job });
    expect([result.trim().split('\n').join(' '), summary.skippedFiles]).toEqual([`id ${ids}`.trim(), skippedFiles]);
  });

  test('a dry run counts and prices only what would be read', async () => {
    const files = { ...DAYS, 't/dt=2025-03-04/shop=x/big.csv': `id,v\n${'a,1\n'.repeat(10_000)}` };
    const report = async (job) =>
      (await runOnFiles(files, { job: 'top-n', by: 'v', dryRun: true, ...job })).outcome.report;
    const named = await report({ input: 't/dt=2025-03-02' });
    expect(await report({ input: 't', where: { dt: '2025-03-02' } })).toEqual({ ...named, skippedFiles: 3 });
  });

  test('a path that cannot be compared makes bad rows, and does not vanish', async () => {
    const files = { 't/n=1/a': 'v\n1\n', 't/n=old/a': 'v\n2\n' };
    expect(await resultOf(files, { by: 'v', where: { n: { gt: 0 } } })).toMatch(/n=old\/a, line 2.*not a number/);
  });

  test.each([1, 2, 3, 4, 5, 6, 7, 8])('seed %i: a path is judged as the same cell in a file is', async (seed) => {
    const dice = diceFor(seed);
    const values = ['1', '01', '1.50', '-2', '1e1', '', 'NA', ' 7 '];
    const test = () =>
      dice.pick([dice.pick(values), dice.pick([1, 1.5, 7]), { gt: dice.below(4) }, { startsWith: '1' }]);
    const job = { by: 'v', n: 100, select: 'v', where: { p: dice.chance(0.5) ? test() : { not: test() } } };
    const inPaths = Object.fromEntries(values.map((value, row) => [`t/p=${value}/a`, `v\n${row}\n`]));
    const inCells = { t: `p,v\n${values.map((value, row) => `${value},${row}\n`).join('')}` };
    const { result, summary } = await run(inPaths, job);
    expect(result).toBe(await resultOf(inCells, job));
    expect(summary.rows.dropped).toBe(0);
  });
});

describe('missingColumns', () => {
  const files = { 't/1': 'id,v,old\na,1,o\n', 't/2': 'v,id\n2,b\n', 't/3': 'new,id,v\nn,c,3\n', k: 'id,w\nb,x\nc,y\n' };

  test.each([
    [{ by: 'v', select: ['new', 'id', 'old'] }, 'new,id,old\nn,c,\n,b,\n,a,o\n'],
    [{ groupBy: 'new', by: 'v' }, 'new,sum_v\n,3\nn,3\n'],
    [{ by: 'v', where: { old: '' }, select: 'id' }, 'id\nc\nb\n'],
    [{ by: 'v', exclude: '3' }, 'id,v,old\nb,2,\na,1,o\n'],
    [{ by: 'v', select: ['*', 'new'] }, 'id,v,old,new\nc,3,,n\nb,2,,\na,1,o,\n'],
    [{ job: 'semi-join', keys: 'k', on: 'id', mode: 'join', select: ['old', 'w'] }, 'old,w\n,x\n,y\n'],
  ])('%j is a question, and its fix makes the absent cells empty', async (job, result) => {
    expect((await run(files, job)).error.fixes).toEqual([{ missingColumns: 'empty' }]);
    expect(await resultOf(files, { ...job, missingColumns: 'empty' })).toBe(result);
  });

  test.each([
    ['CSV', files],
    ['JSON', { 't/1': '{"id":"a","v":1}\n{"id":"b","v":2}\n{"id":"c","v":3}\n' }],
  ])('a column may be absent from every %s file', async (_, content) => {
    const { summary } = await run(content, { by: 'none', select: 'id', missingColumns: 'empty' });
    expect(summary.rows).toMatchObject({ read: 3, missing: 3 });
  });

  test('Parquet files may lack a column or a nested field, and have columns from their paths', async () => {
    const parts = {
      't/d=1/a': await parquetOf("SELECT 1 AS v, {'x': 5} AS s"),
      't/d=2/a': await parquetOf("SELECT 2 AS v, {'x': 6, 'y': 7} AS s, 'n' AS new"),
      't/d=3/a': await parquetOf('SELECT 3 AS v'),
    };
    const job = { by: 'v', select: ['d', 'new', 's.y', 's.x'] };
    expect((await run(parts, job)).error.fixes).toEqual([{ missingColumns: 'empty' }]);
    expect(await resultOf(parts, { ...job, missingColumns: 'empty' })).toBe('d,new,s.y,s.x\n3,,,\n2,n,7,6\n1,,,5\n');
    expect(await resultOf(parts, { by: 's.y', where: { d: 2 }, select: ['v', 'd'] })).toBe('v,d\n2,2\n');
  });

  test('is not offered for one file, and loses no column of a later one', async () => {
    expect((await run(files, { input: 't/1', by: 'new' })).error.fixes).toBeUndefined();
    expect(await resultOf(files, { by: 'v', missingColumns: 'empty' })).toContain('t/3 has other columns than t/1');
  });
});

describe('several key files', () => {
  const input = { t: 'id,v\na,1\nb,2\nc,3\nid,4\n' };
  const semiJoin = (keyFiles, job) =>
    resultOf({ ...input, ...keyFiles }, { job: 'semi-join', keys: 'k', on: 'id', ...job });

  test('each list has its own header or none', async () => {
    expect(await semiJoin({ 'k/0': '', 'k/1': 'a\n', 'k/2': gzipSync('id\nc\n'), 'k/3': 'a\n' })).toBe(
      'id,v\na,1\nc,3\n',
    );
  });

  test('a join finds their columns by name, and refuses others', async () => {
    const keyFiles = { 'k/1': 'id,w,x\na,p,q\n', 'k/2': 'x,id,w\ns,c,r\nu,a,t\n' };
    expect(await semiJoin(keyFiles, { mode: 'join' })).toBe('id,v,w,x\na,1,p,q\na,1,t,u\nc,3,r,s\n');
    const odd = { ...keyFiles, 'k/3': 'id,y\nb,z\n' };
    expect(await semiJoin(odd, { mode: 'join' })).toContain('k/3 has other columns');
    expect(await semiJoin(odd, { select: 'v' })).toBe('v\n1\n2\n3\n');
  });

  test('their paths give columns too', async () => {
    const keyFiles = { 'k/day=1/who=a/f': 'id,n\nb,1\n', 'k/day=2/who=c/f': 'id,n\na,1\n', 'k/day=3/who=b/f': '"' };
    expect(await semiJoin(keyFiles, { keys: { file: 'k', where: { day: 2 } } })).toBe('id,v\na,1\n');
    expect(await semiJoin(keyFiles, { keys: { file: 'k', column: 'who', where: { day: 2 } } })).toBe('id,v\nc,3\n');
    expect(await semiJoin(keyFiles, { keys: { file: 'k', where: { day: 9 } }, mode: 'join' })).toBe('id,v,n\n');
  });

  test('may be the input itself, and are a question where they are a part of it', async () => {
    const files = { 'logs/1/a': 'ip,status\nx,200\ny,200\n', 'logs/2/a': 'ip,status\nx,500\n', 'logs/2/b': '' };
    const job = (input, file) => ({ job: 'semi-join', input, keys: { file, where: { status: 500 } }, on: 'ip' });
    const [earlier, all] = ['ip,status\nx,200\n', 'ip,status\nx,200\nx,500\n'];
    expect([await resultOf(files, job('logs', 'logs/')), await resultOf(files, job('logs/1', 'logs'))]).toEqual([
      all,
      earlier,
    ]);
    const { fixes } = (await run(files, job('logs', 'logs/2'))).error;
    expect(await Promise.all(fixes.map((fix) => resultOf(files, { ...job('logs', 'logs/2'), ...fix })))).toEqual([
      all,
      earlier,
    ]);
    expect(await resultOf({ ...files, 'logs/2/a': 'ip,code\nx,1\n' }, { ...job('logs'), keys: 'logs/2' })).toBe(
      earlier,
    );
  });

  test('a bad row is told with its own file', async () => {
    expect(await semiJoin({ 'k/1': 'id,w\na,1\n', 'k/2': 'id,w\nb,1\nc,1\nc,1,2\n' })).toContain('k/2, line 4');
  });
});

describe("a manifest's columns", () => {
  const inventory = (fileSchema, key) => JSON.stringify({ fileFormat: 'CSV', fileSchema, files: [{ key }] });
  const keys = ['plain', 'a b+c,d', 'say "hi"', 'é/北', 'line\nbreak', '100%'];
  const rows = keys.map((key, size) => `"b","${encodeURIComponent(key).replaceAll('%20', '+')}","${size}"\n`);
  const files = { m: inventory('Bucket, Key, Size', 'a'), a: rows.join(''), k: 'Key\n"a b+c,d"\n' };
  const input = { manifest: 'm' };

  test("Inventory's keys are decoded wherever they are used", async () => {
    const { result } = await run(files, { input, by: 'Size', order: 'asc', select: 2 });
    expect(result).toBe('Key\nplain\n"a b+c,d"\n"say ""hi"""\né/北\n"line\nbreak"\n100%\n');
    const row = 'Bucket,Key,Size\n"b","a b+c,d","1"\n';
    expect(await resultOf(files, { input, by: 'Size', where: { key: 'a b+c,d' } })).toBe(row);
    expect(await resultOf(files, { input, job: 'semi-join', keys: 'k', on: 'Key' })).toBe(row);
    expect(await resultOf(files, { input, groupBy: 'Key', by: 'Size', n: 1 })).toBe('Key,sum_Size\n100%,5\n');
  });

  test('each file has the names of its own manifest', async () => {
    const more = { 'x/y/m': inventory('Bucket, Key, IsLatest, Size', 'o/b'), 'o/b': '"c","x%2By","true","9"\n' };
    const job = { input: [input, { manifest: 'x/y/m' }], by: 'Size', n: 2, select: 'Key' };
    expect(await resultOf({ ...files, ...more }, job)).toBe('Key\nx+y\n100%\n');
  });

  test.each([
    ['no header', '1|ann\n2|bo\n'],
    ['a header', 'id|name\n1|ann\n2|bo\n'],
    ['JSON', '{"id":1,"name":"ann"}\n{"id":2,"name":"bo"}\n'],
  ])("Redshift's files may have %s", async (_, part) => {
    const m = JSON.stringify({
      entries: [{ url: 's3://b/part' }],
      schema: { elements: [{ name: 'id' }, { name: 'name' }] },
    });
    expect(await resultOf({ m, part }, { input, by: 'id', select: 'name' })).toBe('name\nbo\nann\n');
  });
});
