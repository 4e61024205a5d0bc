import { expect, test } from 'vitest';
import { parquetOf, queryParquet } from '../../../support/parquet.ts';
import { runOnFiles } from '../../../support/run-job.ts';

const GROUP_ROWS = 81_920;

/** Each row group has ids of its own, from all over the range, so that statistics rule none out. */
const table = await parquetOf(
  `SELECT nullif(4 * (hash(i) % 8000)::BIGINT + i // ${GROUP_ROWS} - 16000, 4)::INTEGER AS small, small * 500000000000001 AS large
  FROM range(${3 * GROUP_ROWS}) t(i)`,
  `ROW_GROUP_SIZE ${GROUP_ROWS}, COMPRESSION uncompressed`,
);
const chunks = await queryParquet(
  { a: table },
  'SELECT row_group_id, data_page_offset, bloom_filter_offset FROM parquet_metadata($a)',
);

function damagedAt(offsets) {
  const copy = Buffer.from(table);
  for (const offset of offsets) copy.fill(0xff, Number(offset), Number(offset) + 16);
  return copy;
}

async function expectCount(file, where) {
  const [[count]] = await queryParquet({ a: table }, `SELECT count(*) FROM $a WHERE ${where}`);
  const job = { job: 'top-n', input: 'a.parquet', where, totals: { n: 'count(*)' } };
  const { result, error } = await runOnFiles({ 'a.parquet': file }, job);
  expect(error ?? result).toBe(`n\n${count}\n`);
}

const withoutMiddle = damagedAt(chunks.filter(([group]) => group === '1').map(([, pages]) => pages));

test.each([
  'small = 8',
  'small = -15998',
  'small in (8, 10, 3)',
  'large = -4000000000000008',
  'small = 3',
  'small = 8 and large > 0',
])('a row group whose Bloom filter lacks the value is not read: %s', (where) => expectCount(withoutMiddle, where));

test('one whose filter has the value is read', async () => {
  const job = { job: 'top-n', input: 'a.parquet', where: 'small in (8, 9)', totals: { n: 'count(*)' } };
  expect((await runOnFiles({ 'a.parquet': withoutMiddle }, job)).error.message).toContain('row group 2');
});

test.each([
  'small <> 9',
  'not small = 9',
  'small = 8 or large = 4500000000000009',
  'small = 9.0',
  'small in (9, 4294967304)',
  'small not in (9)',
])('no row is lost to a filter: %s', (where) => expectCount(table, where));

test('a filter that cannot be read rules nothing out', () =>
  expectCount(damagedAt(chunks.map(([, , filter]) => filter)), 'small = 9'));
