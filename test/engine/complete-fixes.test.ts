import { expect, test } from 'vitest';
import { mergePatch } from '../support/follow-fixes.ts';
import { parquetOf } from '../support/parquet.ts';
import { runOnFiles } from '../support/run-job.ts';

const files = { 'a.csv': 'name,amount,n,n\na,1,2,3\n', 'k.csv': 'code,note\na,x\n' };

test.each([
  [{ by: 'amont', select: ['name', 'amont'] }, [{ by: 'amount', select: ['name', 'amount'] }]],
  [{ by: [{ column: 'amont', order: 'asc' }] }, [{ by: [{ column: 'amount', order: 'asc' }] }]],
  [{ by: 2, where: { nmae: 'a' } }, [{ where: { nmae: null, name: 'a' } }]],
  [{ by: 'n' }, [{ by: 3 }, { by: 4 }]],
  [{ by: 2, on: 'name', keys: { file: 'k.csv', column: 'cde' } }, [{ keys: { column: 'code' } }]],
  [{ by: 'duble', derive: { double: 'amount * 2' } }, [{ by: 'double' }]],
  [{ by: 'name' }, [{ type: 'text' }]],
])('%j has fixes that work', async (fields, fixes) => {
  const job = { job: 'top-n', input: 'a.csv', ...fields };
  expect((await runOnFiles(files, job)).summary.error.fixes).toEqual(fixes);
  for (const fix of fixes) expect((await runOnFiles(files, mergePatch(job, fix))).summary.rows.written).toBe(1);
});

test('a Parquet file that the job takes for text is read once the type is removed', async () => {
  const parquet = { a: await parquetOf('SELECT 7 AS v') };
  const job = { job: 'top-n', input: 'a', by: 'v', format: { type: 'csv' } };
  const { fixes } = (await runOnFiles(parquet, job)).error;
  expect((await runOnFiles(parquet, mergePatch(job, fixes[0]))).result).toBe('v\n7\n');
});

test('a name that is like no column has none', async () => {
  expect((await runOnFiles(files, { job: 'top-n', input: 'a.csv', by: 'elephant' })).error.fixes).toBeUndefined();
});
