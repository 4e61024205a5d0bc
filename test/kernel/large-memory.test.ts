/* A kernel never shrinks, so each of these runs in one that an earlier task has grown. The pages stay untouched. */
import { beforeAll, expect, test } from 'vitest';
import { withKernelNow } from '../../functions/kernel/kernel.ts';
import { GIB } from '../../functions/limits.ts';
import { runOnFiles } from '../support/run-job.ts';

/** Kernels are lent last in, first out, so nesting reaches all that a run will borrow. */
function growKernels(count) {
  withKernelNow((kernel) => {
    kernel.allocate(2.5 * GIB);
    if (count > 1) growKernels(count - 1);
  });
}

beforeAll(() => growKernels(3));

const LONG = '1234567890123456789012345';

test.each([
  [
    'keys that NFC changes',
    { 'a.csv': 'k,v\ne\u0301,1\no\u0301,2\n\u00e9,3\n', 'k.csv': 'k\ne\u0301\n' },
    { job: 'semi-join', keys: 'k.csv', on: 'k' },
    'k,v\ne\u0301,1\n\u00e9,3\n',
  ],
  [
    'long numbers in a sum',
    { 'a.csv': `k,v\na,${LONG}\na,1\n` },
    { job: 'top-n', groupBy: 'k', by: 'v' },
    'k,sum_v\na,1234567890123456789012346\n',
  ],
  [
    'constants, and cells that the kernel does not compute',
    { 'a.csv': 'k,v\n\u00e9,1\n' },
    { job: 'top-n', by: 'v', derive: { d: "concat(upper(k), '-x')" }, select: ['d'] },
    'd\n\u00c9-x\n',
  ],
  [
    'cells that the plain scanner rewrites',
    { 'a.csv': 'k,v\n"a\\"b",1\n' },
    { job: 'top-n', by: 'v', format: { escape: '\\' } },
    'k,v\n"a""b",1\n',
  ],
])('past 2 GiB of memory, %s are written whole', async (_, files, job, expected) => {
  const { result, error } = await runOnFiles(files, { input: 'a.csv', ...job });
  expect(error).toBeUndefined();
  expect(result).toBe(expected);
});
