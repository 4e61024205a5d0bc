import { gzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { AT_THE_START } from '../../../../functions/input/find-members.ts';
import { MAX_MEMBERS } from '../../../../functions/input/formats/json/format.ts';
import { JsonParser } from '../../../../functions/input/formats/json/json-parser.ts';
import { SampleReader } from '../../../../functions/input/records/record-sample.ts';
import { MAX_JSON_DEPTH } from '../../../../functions/kernel/parser-memory-map.ts';
import { MAX_RECORD_BYTES, MIB, SAMPLE_BYTES } from '../../../../functions/limits.ts';
import { runAtEverySplit, runOnFiles } from '../../../support/run-job.ts';

const TOP = { job: 'top-n', input: 'a.json', by: 'v' };
const lines = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const top = (text, job = {}) => runAtEverySplit({ 'a.json': text }, { ...TOP, ...job });
const topOnce = (text, job = {}) => runOnFiles({ 'a.json': text }, { ...TOP, ...job });
const topOfFolder = (files, job = {}) => runAtEverySplit(files, { ...TOP, input: 'in', ...job });
/** Lines that fill the sample, so that what follows is known only to the scan. */
const FILLER = lines({ v: 0, pad: 'x'.repeat(1000) }).repeat(SAMPLE_BYTES / 1000);

describe('layouts', () => {
  const [one, two] = ['{"v":1}', '{"v":2}'];
  const message = (type, events) => `{"messageType":"${type}_MESSAGE","logGroup":"g","logEvents":[${events}]}`;

  test.each([
    ['a line each', `\ufeff${one}\r\n\n  ${two}`],
    ['back to back', one + two],
    ['pretty-printed', '{\n  "v": 1\n}\n{\n  "v": 2\n}\n'],
    ['an array', `[\n  ${one},\n  ${two}\n]\n`],
    ['arrays back to back', `[${one}][][${two}]`],
    ['files joined with their byte order marks', `\ufeff${one}\n\ufeff${two}\n`],
    ["CloudTrail's Records", `{"Records":[${one}]}{"Records":[]}\n{ "Records" : [ ${two} ] }`],
    ['CloudWatch Logs', message('CONTROL', '{"v":9}') + message('DATA', one) + message('DATA', two)],
    [
      'CloudWatch Logs with sorted members',
      `{"logEvents":[{"v":9}],"messageType":"CONTROL_MESSAGE"}${message('DATA', [one, two])}`,
    ],
    ['gzip', gzipSync(`${one}\n${two}\n`)],
  ])('%s', async (_name, text) => {
    const { result, summary } = await top(text);
    expect(result).toBe(`${two}\n${one}\n`);
    expect(summary.rows.read).toBe(2);
    expect(summary.result).toMatch(/result\.jsonl$/);
  });

  test.each([
    ['data.items', `{"v":9,"data":{"n":12,"items":[${one}]}}\n{"data.items":[${two}]}{"data":{"items":null}}`],
    ['pages[1].rows', `{"pages":[{"rows":[{"v":9}]},{"rows":[${one},${two}]}]}`],
    ['rows', `[{"rows":[${one}]},{"rows":[${two}]}]`],
  ])('format.records %s', async (records, text) => {
    expect((await top(text, { format: { records } })).result).toBe(`${two}\n${one}\n`);
  });

  test('a value without the array fails the run', async () => {
    const { error } = await top(`{"rows":[${one}]}\n{"error":"busy"}`, { format: { records: 'rows' } });
    expect(error.message).toMatch(/line 2: this JSON has no array at "rows"/);
  });

  test('a path found only in the items of an array is a question', async () => {
    const { error } = await top(`{"data":{"items":[${one}]}}`);
    expect(error.fixes).toEqual([{ format: { records: 'data.items' } }]);
  });

  test('a job that names Records reads the objects that hold it', async () => {
    expect((await top(`{"Records":[${one},${two}]}`, { by: 'Records[1].v' })).summary.rows.read).toBe(1);
  });

  test('the limit on a record is not one on a line of CloudTrail', async () => {
    const record = JSON.stringify({ v: 1, pad: 'x'.repeat(100_000) });
    const { result } = await topOnce(`{"Records":[${`${record},`.repeat(200)}${two}]}`, { n: 1 });
    expect(result).toBe(`${two}\n`);
  });

  test('only JSON Lines is split', async () => {
    const tasksFor = async (text) => (await topOnce(text, { splitBytes: 8 })).summary.tasks;
    expect(await tasksFor(`${one}\n${two}\n`)).toBe(2);
    expect(await tasksFor(`[${one},\n${two}]`)).toBe(1);
  });

  test('files with no records are passed over', async () => {
    const files = { 'in/1': '[]', 'in/2': '{"Records":[]}', 'in/3': one, 'in/4': ' \n', 'in/5': `[${two}]` };
    expect((await topOfFolder(files)).result).toBe(`${two}\n${one}\n`);
  });

  test('UTF-16 is a question, and then read', async () => {
    const text = Buffer.from('\ufeff[{"v":1,"k":"é"}]', 'utf16le');
    const [format] = (await top(text)).error.fixes;
    expect((await top(text, format)).result).toBe('{"v":1,"k":"é"}\n');
  });

  test.each([
    ['a header in brackets', '[k],[v]\na,1\n', '[v]'],
    ['JSON in the first cell', '{"a":1}\t1\n{"a":2}\t2\n', 2],
  ])('%s is delimited text', async (_name, text, by) => {
    const { summary } = await top(text, { by, format: by === 2 ? { header: false, quote: false } : {} });
    expect(summary.inputs[0].format.type).toBe('csv');
  });
});

describe('cells and paths', () => {
  const cellsOf = async (text, select) => parse((await top(text, { select })).result);

  test('each kind of value', async () => {
    const text = '{"v":1.50e0,"s":"a\\"b\\u00e9\\n","t":true,"o":{ "a": [1, "x y"] },"n":null}\n{"v":0,"u":1}';
    const [, row] = await cellsOf(text, ['v', 's', 't', 'o', 'n', 'u', 'o.a[1]']);
    expect(row).toEqual(['1.50e0', 'a"bé\n', 'true', '{"a":[1,"x y"]}', '', '', 'x y']);
  });

  test('a member whose own name has the dots comes first, in each record', async () => {
    const text = lines(
      { v: 3, a: { b: 'nested' }, 'a.b': 'own' },
      { v: 2, a: { b: 'nested' } },
      { v: 1, a: { 'b.c': 5 } },
    );
    expect(await cellsOf(text, ['a.b', 'a.b.c'])).toEqual([
      ['a.b', 'a.b.c'],
      ['own', ''],
      ['nested', ''],
      ['', '5'],
    ]);
  });

  test("letter case is the sample's", async () => {
    expect(await cellsOf(lines({ v: 1, User: { Id: 7 } }), ['user.id'])).toEqual([['User.Id'], ['7']]);
    const both = lines({ v: 2, u: { id: 'a', ID: 'b' } }, { v: 1, u: { ID: 'c' } });
    expect(await cellsOf(both, ['u.id', 'u.ID'])).toEqual([
      ['u.id', 'u.ID'],
      ['a', 'b'],
      ['', 'c'],
    ]);
    expect((await top(both, { select: 'u.Id' })).error.message).toMatch(/several letter cases/);
  });

  test('a record that lacks a member is read by one in another letter case, wherever it lies', async () => {
    const later = lines({ V: 2 });
    expect((await topOfFolder({ 'in/1': lines({ v: 1, V: 5 }), 'in/2': later })).summary.rows.missing).toBe(0);
    expect((await topOnce(FILLER + lines({ V: 1e9 }), { n: 1, select: 'v' })).result).toBe('v\n1000000000\n');
    expect(await cellsOf(lines({ v: 2, år: 1 }, { v: 1, År: 2 }), ['år'])).toEqual([['år'], ['1'], ['2']]);
  });

  test("the job's own spelling wins in a record that has two, though the first file has only the other", async () => {
    const files = { 'in/1': lines({ V: 1 }), 'in/2': lines({ v: 7, V: 99 }) };
    expect((await topOfFolder(files, { select: 'v' })).result).toBe('V\n7\n1\n');
  });

  test('"*" has a limit, which the error names', async () => {
    const record = Object.fromEntries(Array.from({ length: 1000 }, (_, member) => [`m${member}`, 1]));
    const { error } = await topOnce(lines({ v: 1, ...record }), { select: '*' });
    expect([error.name, error.message]).toEqual(['LimitPassed', expect.stringContaining('1,000 members')]);
  });

  test('a path that the sample lacks is found later, in any letter case', async () => {
    const { result } = await topOnce(FILLER + lines({ Tip: 4 }), { by: 'tip', select: 'tip', splitBytes: 300_000 });
    expect(result).toBe('tip\n4\n');
  });

  test.each([
    ['by', { by: 'amont' }, 'amount'],
    ['where', { where: { 'user.nam': 'x' } }, 'user.name'],
    ['select', { select: 'name' }, 'user.name'],
  ])('a path in %s that no record has is an error', async (_field, job, guess) => {
    const { error, result } = await top(lines({ v: 1, amount: 1, user: { name: 'x' } }, { v: 2 }), job);
    expect(error.message).toContain(`Did you mean "${guess}"?`);
    expect(JSON.stringify(error.fixes[0])).toContain(`"${guess}"`);
    expect(result).toBeUndefined();
  });

  test("null counts as had, and so do CloudTrail's documented members", async () => {
    expect((await top(lines({ v: 1, w: null }), { select: 'w' })).result).toBe('w\n""\n');
    const trail = '{"Records":[{"v":1}]}';
    expect((await top(trail, { groupBy: 'errorcode' })).result).toBe('errorCode,sum_v\n,1\n');
    expect((await top(trail, { groupBy: 'errorCod' })).error.name).toBe('BadInput');
  });

  test('a position counts the members in the order they are written', async () => {
    expect((await top('{"k":"a","2024":5}', { by: 2, select: [1, '2024'] })).result).toBe('k,2024\na,5\n');
    expect((await top('{"k":{"v":1}}', { by: 'k.v', select: 2 })).error.message).toMatch(/no column 2/);
  });

  test('a number has no decimal comma, though a string may', async () => {
    const job = { groupBy: 'k', format: { decimal: ',' } };
    expect((await top('{"k":"a","v":1.250}\n{"k":"a","v":2.250}', job)).result).toBe('k,sum_v\na,3.5\n');
    expect((await top(lines({ k: 'a', v: '1.250' }, { k: 'a', v: '2' }), job)).result).toBe('k,sum_v\na,1252\n');
  });

  test('nor does one that comes after a sample of strings', async () => {
    const text = `${FILLER.replaceAll('"v":0', '"v":"0,5"')}{"v":1.250}\n{"v":"2,5"}\n`;
    expect((await topOnce(text, { n: 2, select: 'v' })).result).toBe('v\n"2,5"\n1.250\n');
  });

  test('"*" is every member, also those of later records and files', async () => {
    const job = { select: ['*', 'u.id'], where: { 'u.ok': 'true' } };
    expect((await top(lines({ v: 1, u: { id: 2, ok: true } }, { w: 3 }), job)).result).toMatch(/^v,u,w,u.id\n/);
    const files = { 'in/1': FILLER + lines({ v: 1, 'a.b': 2 }), 'in/2': '', 'in/3': gzipSync('[{"a":{"c":3},"v":2}]') };
    const { result } = await runOnFiles(files, { ...TOP, input: 'in', n: 2, select: ['*', 'a.c'] });
    expect(result).toBe('v,pad,a.b,a,a.c\n2,,,"{""c"":3}",3\n1,,2,,\n');
  });

  test('a member past the search for them is a question, whose fix adds it', async () => {
    const files = Object.fromEntries(
      Array.from({ length: AT_THE_START.files }, (_, file) => [`in/${file}`, lines({ v: 0 })]),
    );
    const job = { ...TOP, input: 'in', n: 1, select: '*' };
    const run = (fix = {}) => runOnFiles({ ...files, 'in/z': lines({ v: 0 }, { v: 1, w: 2 }) }, { ...job, ...fix });
    const { error } = await run();
    expect(error.message).toMatch(/^in\/z, line 2: this record has a member that/);
    expect((await run(error.fixes[0])).result).toBe('v,w\n1,2\n');
  });
});

test("a record is not opened up for a first member named Records, unless it is CloudTrail's", async () => {
  const text = lines({ Records: [{ v: 1, note: '"]},' }], v: 5 });
  expect((await top(text, { select: 'v' })).result).toBe('v\n5\n');
  expect((await top(text, { select: 'v', format: { records: 'Records' } })).result).toBe('v\n1\n');
  const files = { 'in/1': text, 'in/2': lines({ Records: [{ v: 9 }] }) };
  expect((await topOfFolder(files, { select: 'v' })).result).toBe('v\n5\n');
  const trail = lines({ Records: [{ eventVersion: '1', eventID: 'a', v: 1 }], v: 5 });
  expect((await top(trail, { select: 'v' })).result).toBe('v\n1\n');
});

test('"where" takes true and false', async () => {
  const text = lines({ v: 1, ok: true }, { v: 2, ok: false }, { v: 3, ok: 'True' }, { v: 4 });
  const kept = async (ok) => (await top(text, { select: 'v', where: { ok } })).result;
  expect([await kept(true), await kept([false]), await kept({ not: true })]).toEqual([
    'v\n3\n1\n',
    'v\n2\n',
    'v\n4\n2\n',
  ]);
});

describe('results', () => {
  test('a record on one line is written byte for byte, and one on several is joined up', async () => {
    expect((await top('{ "v": 1.0,\t"s": "\\u00e9" }\r\n')).result).toBe('{ "v": 1.0,\t"s": "\\u00e9" }\n');
    expect((await top('[{\n "v": 1.0,\n "s": "a \\" b"\n}]')).result).toBe('{"v":1.0,"s":"a \\" b"}\n');
  });

  test('a preview shows whole records', async () => {
    const { outcome } = await top('{"v":1}', { preview: 1 });
    expect(outcome.preview).toEqual({ columns: ['record'], rows: [['{"v":1}']] });
  });

  test('values keep their types in JSON Lines', async () => {
    const text = lines({ v: 2, k: 7, u: { s: '7', o: [true] } }, { v: 1, k: 7, u: { s: '' } });
    const { result } = await top(text, { select: ['v', 'u.s', 'u.o'], outputFormat: 'jsonl' });
    expect(result).toBe('{"v":2,"u.s":"7","u.o":[true]}\n{"v":1,"u.s":"","u.o":null}\n');
    expect((await top(text, { groupBy: 'k', outputFormat: 'jsonl' })).result).toBe('{"k":7,"sum_v":3}\n');
  });

  test('whole records cannot be a table', async () => {
    expect((await top('{"v":1}', { outputFormat: 'csv' })).error.message).toMatch(/needs "select"/);
  });
});

describe('keys', () => {
  const files = {
    'a.json': lines({ u: { id: 1 }, note: 'x' }, { u: { id: 2 }, note: 'y' }),
    'k.json': lines({ u: { id: 2 }, note: 'k', plan: { name: 'gold' } }),
    'a.csv': 'id,v\n1,x\n2,y\n',
  };
  const semiJoin = (job) =>
    runAtEverySplit(files, { job: 'semi-join', input: 'a.json', keys: 'k.json', on: 'u.id', ...job });

  test("the key file's path is the input's by default", async () => {
    expect((await semiJoin({})).result).toBe('{"u":{"id":2},"note":"y"}\n');
    expect((await semiJoin({ mode: 'group', value: 'note' })).result).toBe('u.id,values\n2,y\n');
  });

  test('a join takes paths from both sides, and needs select', async () => {
    const { result } = await semiJoin({ mode: 'left-join', select: ['u.id', 'note', 'note_2', 'plan.name'] });
    expect(result).toBe('u.id,note,note_2,plan.name\n1,x,,\n2,y,k,gold\n');
    expect((await semiJoin({ mode: 'join' })).error.message).toMatch(/a join needs "select"/);
    expect((await semiJoin({ mode: 'join', select: 'nots' })).error.message).toMatch(/Did you mean "note"/);
  });

  test("joined to a table, a key file adds its records' members", async () => {
    const { result } = await semiJoin({
      input: 'a.csv',
      on: 'id',
      keys: { file: 'k.json', column: 'u.id' },
      mode: 'join',
    });
    expect(parse(result)[0]).toEqual(['id', 'v', 'u', 'note', 'plan']);
  });

  test('a join adds the members that only later key records have', async () => {
    const keys = { 'k/1.json': FILLER + lines({ v: 1, late: 'a' }), 'k/2.json': lines({ v: 2, other: 'b' }) };
    const job = { job: 'semi-join', input: 'a.csv', on: 'v', keys: 'k', mode: 'join' };
    const join = async (select) => (await runOnFiles({ ...keys, 'a.csv': 'v\n1\n2\n' }, { ...job, select })).result;
    expect(await join(undefined)).toBe('v,pad,late,other\n1,,a,\n2,,,b\n');
    expect(await join(['v', 'other'])).toBe('v,other\n1,\n2,b\n');
  });

  test('a key file among several that has no key is named in a warning', async () => {
    const keys = { 'k/1.json': lines({ id: 1 }, { id: null }), 'k/2.json': lines({ uid: 2 }) };
    const { summary } = await runOnFiles(
      { ...files, ...keys },
      { job: 'semi-join', input: 'a.csv', on: 'id', keys: 'k' },
    );
    expect(summary.warnings).toEqual(["No row has a key in k/2.json: the key's column is empty or absent."]);
  });

  test('key files may be of two types', async () => {
    const files = { 'a.json': lines({ id: 1 }, { id: 2 }, { id: 3 }), 'k.json': lines({ id: 1 }), 'k.csv': 'id\n3\n' };
    const job = { job: 'semi-join', input: 'a.json', keys: ['k.json', 'k.csv'], on: 'id' };
    expect((await runOnFiles(files, job)).result).toBe(lines({ id: 1 }, { id: 3 }));
  });

  test('a path that no key record has is an error', async () => {
    const { error } = await semiJoin({ mode: 'anti', keys: { file: 'k.json', column: 'u.idd' } });
    expect(error.message).toBe('No record of k.json has "u.idd". Did you mean "u.id"?');
  });
});

describe('faults', () => {
  test.each([
    '{"v":2,"w":tru}',
    '{"v":2,"w":"cut',
    '{"v":',
    '{"v":2},',
    '{"v":02}',
    '{"v":NaN}',
    '[2]',
    '"v":2}',
    '{"v":2,"w":"\xe9"}',
  ])('%s is a bad line, first or not', async (bad) => {
    const text = Buffer.from(`${bad}\n{"v":1}\n${bad}\r\n{"v":3}\n{"v":4}\n`, 'latin1');
    const { result, rejects } = await top(text, { select: 'v', maxBadRows: 2 });
    expect(result).toBe('v\n4\n3\n1\n');
    expect(parse(rejects, { columns: true }).map(({ line }) => line)).toEqual(['1', '3']);
  });

  test('a value that is no number makes its record bad, in any layout', async () => {
    const { rejects } = await top('[{"v":1},\n{"v":2},\n\n{"v":"x"}]', { maxBadRows: 1 });
    expect(parse(rejects, { columns: true })).toMatchObject([{ line: '4', text: '{"v":"x"}' }]);
  });

  test.each([
    ['[{"v":1},\n{"v":2,}]', /line 2: this is not valid JSON/],
    ['[{"v":1},]', /line 1: this is not valid JSON/],
    ['[{"v":1},\n7]', /line 2: this is not a JSON object/],
    ['{"Records":[{"v":1}]', /ends in the middle/],
    ['{"v":1}{"v":2}{"v":3', /ends in the middle/],
    ['{\n "v": 1,\n "w": nul\n}\n', /line 3: this is not valid JSON/],
  ])('in another layout, %j fails the run', async (text, message) => {
    expect((await top(text, { maxBadRows: 9 })).error.message).toMatch(message);
  });

  test('nesting has a limit', async () => {
    const nested = (levels) => `{"v":1}\n{"w":${'['.repeat(levels - 1)}${']'.repeat(levels - 1)}}\n`;
    expect((await topOnce(nested(MAX_JSON_DEPTH))).summary.rows.read).toBe(2);
    const { error } = await topOnce(nested(MAX_JSON_DEPTH + 1), { maxBadRows: 9 });
    expect([error.name, error.message]).toEqual(['LimitPassed', expect.stringMatching(/line 2: .* 1000 levels/)]);
  });

  test('nesting is refused before the end of its line is looked for', async () => {
    const { error } = await topOnce(`{"v":1}\n{"w":${'['.repeat(2 * MAX_RECORD_BYTES)}`);
    expect(error.message).toMatch(/line 2: .* 1000 levels/);
  });

  test('a record has a limit, and one within it may be longer than the sample', async () => {
    const record = (bytes) => `{"v":1,"w":"${'x'.repeat(bytes - 14)}"}\n`;
    expect((await topOnce(record(MAX_RECORD_BYTES), { select: 'v' })).result).toBe('v\n1\n');
    const { error } = await topOnce(`{"v":2}\n${record(MAX_RECORD_BYTES + 1)}`, { splitBytes: 5_000_000 });
    expect([error.name, error.message]).toEqual(['LimitPassed', expect.stringMatching(/line 2: .* 16 MiB/)]);
  });

  test('a document that is too long for a record is a question', async () => {
    const item = JSON.stringify({ v: 1, pad: ['x'.repeat(1000)] });
    const text = `{"tags":[],"data":{"items":[${`${item},`.repeat(25_000)}{"v":2}]}}`;
    const { error } = await topOnce(text, { by: undefined });
    expect([error.name, error.fixes]).toEqual(['LimitPassed', [{ format: { records: 'data.items' } }]]);
    expect((await topOnce(text, { n: 1, ...error.fixes[0] })).result).toBe('{"v":2}\n');
  });

  test('an option that would drop lines is not passed over', async () => {
    const { error } = await top('{"v":1}', { format: { skipLines: 1 } });
    expect(error.fixes[0]).toEqual({ format: { skipLines: null } });
  });
});

test.each([
  ['lines', true, (records) => records.join('\n')],
  ['an array', false, (records) => `[${records}]`],
])('short records in %s fill a bounded table, however many members are wanted', (_name, isLines, join) => {
  const paths = Array.from({ length: MAX_MEMBERS }, (_, column) => `m${column}`);
  const reader = new SampleReader((kernel) => new JsonParser(kernel));
  const { rows } = reader.parser;
  reader.parser.open({ isLines, paths, anyCase: [] }, { examined: [], written: [...paths.keys()] });
  const outcome = reader.read({ bytes: Buffer.from(join(Array(5000).fill('{"m1":1}'))), isWhole: true }, () => {
    expect(rows.batch.count * rows.rowBytes).toBeLessThan(33 * MIB);
    return true;
  });
  expect(outcome).toMatchObject({ rows: 5000, badRows: 0 });
});

describe('mirrors', () => {
  test.each([
    ['lines', 'X\n A \r\n\n  X\r\nAXA\nX', ' A \r\n\nAA\n'],
    ['an array', '[\n  X,\n  X,\n  A,\n  X,\n  A,\n  X\n]\n', '[\n  A,\n  A\n]\n'],
    ['an array that is emptied', '[X,X][A]', '[][A]'],
    ['CloudTrail', '{"Records":[A,X,X],"next":1}{"Records":[X,A]}', '{"Records":[A],"next":1}{"Records":[A]}'],
  ])('of %s', async (_name, before, after) => {
    const fill = (text) =>
      text.replaceAll('A', '{"id":1,"eventVersion":"1","eventID":"a"}').replaceAll('X', '{"id":2}');
    const job = { job: 'semi-join', input: 'a.json', keys: 'k.txt', on: 'id', mode: 'anti', layout: 'mirror' };
    for (const splitBytes of [5, 1000]) {
      const { storage } = await runOnFiles({ 'a.json': fill(before), 'k.txt': '2\n' }, { ...job, splitBytes });
      expect((await storage.get('/out/result/a.json')).content.toString()).toBe(fill(after));
    }
  });
});
