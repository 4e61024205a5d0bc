import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { bool, i32, struct } from '../../../../functions/parquet/thrift.ts';
import { diceFor } from '../../../support/dice.ts';
import {
  byteArrays,
  dataPage,
  element,
  everyType,
  handMade,
  int32s,
  levels,
  oneColumn,
  parquetOf,
} from '../../../support/parquet.ts';
import { cellsOf, rowsOf, runOn } from './run.ts';

describe('a cell is exact', () => {
  test.each([
    ['(-9223372036854775808)::BIGINT', '-9223372036854775808'],
    ['18446744073709551615::UBIGINT', '18446744073709551615'],
    ['4294967295::UINTEGER', '4294967295'],
    ['(-0.05)::DECIMAL(9, 2)', '-0.05'],
    ['24::DECIMAL(18, 2)', '24.00'],
    [`'-${'9'.repeat(28)}.0000000001'::DECIMAL(38, 10)`, `-${'9'.repeat(28)}.0000000001`],
    [`'0.000000000${'7'.repeat(28)}'::DECIMAL(38, 37)`, `0.000000000${'7'.repeat(28)}`],
    ['1.1::FLOAT', '1.1'],
    ["'-0'::DOUBLE", '-0'],
    ["'-inf'::DOUBLE", '-Infinity'],
    ["'nan'::FLOAT", 'NaN'],
    ["DATE '0001-01-01'", '0001-01-01'],
    ["DATE '12345-06-07'", '+012345-06-07'],
    ["TIME '04:05:06.120'", '04:05:06.12'],
    ["'1969-12-31 23:59:59.999999999'::TIMESTAMP_NS", '1969-12-31T23:59:59.999999999'],
    ["'2024-02-29 14:05:06+00'::TIMESTAMPTZ", '2024-02-29T14:05:06Z'],
    ["INTERVAL '14 months 2 days 3.004 seconds'", 'P14M2DT3.004S'],
    ["'f81d4fae-7dec-11d0-a765-00a0c91e6bf6'::UUID", 'f81d4fae-7dec-11d0-a765-00a0c91e6bf6'],
    [`'"é", and' || chr(10)`, '"é", and\n'],
    ["'\\xC3\\xA9\\xC3\\xED\\xA0\\x80'::BLOB", 'é\\xC3\\xED\\xA0\\x80'],
    ['NULL::INTEGER', ''],
    [
      `{a: [1, NULL], b: {c: 'x"' || chr(9)}, d: []::INT[], e: 'inf'::DOUBLE}`,
      '{"a":[1,null],"b":{"c":"x\\"\\t"},"d":[],"e":"Infinity"}',
    ],
    ["MAP {1: DATE '2024-01-31', 2: NULL}", '{"1":"2024-01-31","2":null}'],
    ['MAP {[1]: true}', '[{"key":[1],"value":true}]'],
  ])('%s', async (value, cell) => {
    expect(await cellsOf(await parquetOf(`SELECT ${value} AS v`))).toEqual([cell]);
  });

  test('doubles have the digits that JavaScript gives them, as cells and as values', async () => {
    const dice = diceFor('doubles');
    const anyBits = dice.times(3000, () => int32s(dice.below(2 ** 32), dice.below(0x7ff00000)).readDoubleLE());
    const powers = dice.times(2098, (power) => 2 ** (power - 1074));
    const everyday = dice.times(3000, () => Number((dice.fraction() * 1e4 - 5e3).toFixed(dice.below(14))) + 0.5);
    for (const values of [[...anyBits, ...powers, 1e21, 1e-7, 1e23, Number.MAX_VALUE], everyday]) {
      const file = oneColumn(
        { physical: 5 },
        values.length,
        dataPage(values.length, Buffer.from(Float64Array.from(values).buffer)),
      );
      expect(await cellsOf(file)).toEqual(values.map(String));
    }
    const file = oneColumn({ physical: 5 }, 3000, dataPage(3000, Buffer.from(Float64Array.from(everyday).buffer)));
    const job = { job: 'top-n', groupBy: 'v', by: 'v', n: 3000 };
    const asText = await runOn(file, { ...job, input: 'a.csv' }, { 'a.csv': `v\n${everyday.join('\n')}\n` });
    expect((await runOn(file, job)).result).toBe(asText.result);
  });

  test('singles have the same digits as values that they have as cells', async () => {
    const file = await parquetOf(
      `SELECT i, (CASE i % 6
         WHEN 0 THEN 2 ** (i // 6 % 40 - 15) WHEN 1 THEN (hash(i) % 100000)::INTEGER / -100 WHEN 2 THEN 2097152 + i / 4
         WHEN 3 THEN CASE WHEN i % 5 > 0 THEN 0 END ELSE 1.0005 ** (hash(i) % 60000) / 100000 END)::FLOAT AS v
       FROM range(6000) t(i)`,
      'DICTIONARY_SIZE_LIMIT 0',
    );
    const job = { job: 'top-n', derive: { value: 'v * 1' }, by: 'i', n: 'all', select: ['v', 'value'] };
    const rows = await rowsOf(file, job);
    expect(rows).toHaveLength(6000);
    expect(rows.map(([, value]) => value)).toEqual(rows.map(([cell]) => cell));
  });

  test('INT96 and half floats', async () => {
    const int96 = Buffer.concat([Buffer.from(BigInt64Array.of(3_600_000_000_001n).buffer), int32s(5_373_484)]);
    expect(await cellsOf(oneColumn({ physical: 3 }, 1, dataPage(1, int96)))).toEqual(['9999-12-31T01:00:00.000000001']);
    const halves = dataPage(3, Buffer.from(Uint16Array.of(0x3c66, 0x7bff, 0xfc00).buffer));
    const type = { physical: 7, 2: i32(2), 10: struct({ 15: struct({}) }) };
    expect(await cellsOf(oneColumn(type, 3, halves))).toEqual(['1.1', '65500', '-Infinity']);
  });
});

describe('every way of storing a table gives the same cells', () => {
  const query = everyType(5000);
  const plain = parquetOf(query, 'COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 1').then((file) => runOn(file));
  test.each([
    'COMPRESSION snappy, ROW_GROUP_SIZE 2048',
    'COMPRESSION gzip',
    'COMPRESSION zstd, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 1',
    'COMPRESSION brotli',
    'COMPRESSION lz4_raw',
  ])('%s', async (options) => {
    const { result, summary } = await runOn(await parquetOf(query, options), { splitBytes: 1 });
    expect(summary.rows.kept).toBe(5000);
    expect(result).toBe((await plain).result);
  });

  test('inside gzip', async () => {
    const file = await parquetOf('SELECT i, md5(i::VARCHAR) AS m FROM range(50000) AS numbers(i)');
    expect(await cellsOf(gzipSync(file), { job: 'top-n', by: 'i', n: 1 })).toEqual(['49999']);
  });
});

describe('what DuckDB does not write', () => {
  test('a page of version 2 whose values are not compressed, in a chunk that is', async () => {
    const details = struct({ 1: i32(3), 2: i32(1), 3: i32(3), 4: i32(0), 5: i32(6), 6: i32(0), 7: bool(false) });
    const page = dataPage(3, Buffer.concat([levels(1, 0, 1).subarray(4), int32s(7, 8)]), 0, {
      1: i32(3),
      5: undefined,
      8: details,
    });
    const chunk = { physical: 1, entries: 3, pages: [page], metadata: { 4: i32(1) } };
    expect(await cellsOf(handMade([element('v', 1, { 1: i32(1) })], [{ rows: 3, chunks: [chunk] }]))).toEqual([
      '7',
      '',
      '8',
    ]);
  });

  test('texts that share their starts', async () => {
    // Blocks of 128 in 4 parts, 3 values, the first of them, the least delta, the parts' widths, and the deltas.
    const prefixes = Buffer.from([128, 1, 4, 3, 0, 1, 2, 0, 0, 0, 0b0011, ...Array(7).fill(0)]);
    const lengths = Buffer.from([128, 1, 4, 3, 6, 1, 0, 0, 0, 0]);
    const page = dataPage(3, Buffer.concat([prefixes, lengths, Buffer.from('abcdef')]), 7);
    expect(await cellsOf(oneColumn({ physical: 6 }, 3, page))).toEqual(['abc', 'abde', 'af']);
  });

  test("Hadoop's LZ4, in several frames", async () => {
    const frame = (value: number) => Buffer.concat([Buffer.from([0, 0, 0, 4, 0, 0, 0, 5, 0x40]), int32s(value)]);
    const page = dataPage(2, Buffer.concat([frame(1), frame(2)]), 0, { 2: i32(8) });
    expect(await cellsOf(oneColumn({ physical: 1 }, 2, page, { 4: i32(5) }))).toEqual(['1', '2']);
  });

  test('an old list of two levels, with a row that spans three pages', async () => {
    const page = (repetitions: number[], definitions: number[], ...values: number[]) =>
      dataPage(repetitions.length, Buffer.concat([levels(...repetitions), levels(...definitions), int32s(...values)]));
    const pages = [page([0, 0], [0, 2], 1), page([1], [2], 2), page([1, 0], [2, 1], 3)];
    const elements = [element('v', 1, { 5: i32(1), 6: i32(3) }), element('array', 2, { 1: i32(1) })];
    const file = handMade(elements, [{ rows: 3, chunks: [{ physical: 1, entries: 5, pages }] }], 1);
    expect(await rowsOf(file, { select: ['v', 'v[2]'] })).toEqual([
      ['', ''],
      ['[1,2,3]', '3'],
      ['[]', ''],
    ]);
  });

  test('a decimal of varying length', async () => {
    const page = dataPage(2, byteArrays(Buffer.of(0xff), Buffer.of(1, ...Array(8).fill(0))));
    const file = oneColumn({ physical: 6, 6: i32(5), 7: i32(2), 8: i32(30) }, 2, page);
    expect(await cellsOf(file, { job: 'top-n', by: 'v' })).toEqual(['184467440737095516.16', '-0.01']);
  });
});

describe('paths', () => {
  const file = parquetOf(`SELECT * FROM (VALUES
    (1, {Name: 'a', items: [{sku: 5}, {sku: 9}]}, MAP {'env': 'x', 'a.b': 'y'}, 'own'),
    (2, {Name: NULL, items: [{sku: 7}]}, MAP {}, 'name'),
    (3, NULL, NULL, NULL)) AS rows(id, "user", tags, "tags.env")`);

  test('lead into structs, lists and maps, and a name with the dots comes first', async () => {
    const select = ['user.name', 'user.items[1].sku', 'user.items[0]', 'tags.a.b', 'tags.env'];
    expect(await rowsOf(await file, { select })).toEqual([
      ['a', '9', '{"sku":5}', 'y', 'own'],
      ['', '', '{"sku":7}', '', 'name'],
      ['', '', '', '', ''],
    ]);
  });

  test('are written only if selected', async () => {
    const job = { job: 'top-n', by: 'user.items[0].sku', n: 1 };
    expect((await runOn(await file, job)).result).toMatch(/^id,user,tags,tags.env\n2,/);
    expect((await runOn(await file, { ...job, select: ['user.Name', '*'] })).result).toMatch(
      /^user.Name,id,user,tags,tags.env\n,2,/,
    );
  });

  test('that lead nowhere are an error', async () => {
    expect((await runOn(await file, { select: 'user.age' })).error?.message).toContain('has no column "user.age"');
    const { error } = await runOn(await file, { select: 'user.items[0].skew' });
    expect(error?.message).toContain('Did you mean "user.items[0].sku"?');
  });

  test('get no advice that is meant for delimited text', async () => {
    const { error } = await runOn(await parquetOf('SELECT 1 AS id'), { job: 'top-n', by: 'amount' });
    expect(error?.message).toBe(
      'a.parquet has no column "amount". Give a column\'s name, a path into one, or a position from 1 to 1.',
    );
  });
});
