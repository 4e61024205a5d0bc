import { describe, expect, test } from 'vitest';
import { RETRY_WAITS } from '../../functions/handlers/names.ts';
import { estimateCost, readingFeesOf } from '../../functions/output/cost.ts';
import { modelMerge } from '../../functions/output/stage-costs.ts';
import { rangeCountFor } from '../../functions/storage/storage.ts';
import { estimateThrottledCost, estimateWallSeconds } from '../bench/run-time-model.ts';
import { diceFor } from '../support/dice.ts';

const GIB = 2 ** 30;
const terabyte = { inputBytes: 1e12, files: 1, tasks: 466, keySetBytes: 0, partialBytes: 1e6, mapMemoryMb: 1024 };
const costWith = (change) => estimateCost({ ...terabyte, ...change });

test('a terabyte of top-N is modelled under 25 cents', () => {
  expect(costWith({ rangeRequests: rangeCountFor(1e12) }).totalUsd).toBeLessThanOrEqual(0.25);
});

test("a million small files take as long as S3's rate demands, and the functions that wait are paid for", () => {
  const small = { ...terabyte, inputBytes: 1e10, files: 1e6, tasks: 1000 };
  expect(estimateWallSeconds(small, 1000)).toBeGreaterThan(1e6 / 5500);
  expect(estimateCost(small, 1000).lambdaUsd).toBeGreaterThan(1000 * (1e6 / 5500) * 0.0000133);
  expect(estimateWallSeconds({ ...small, rewritesInput: true }, 1000)).toBeGreaterThan(1e6 / 5500 + 1e6 / 3500);
});

test.each([466, 100])('with 10 functions for %i tasks, the time and the retries are those of a simulation', (tasks) => {
  const usage = { ...terabyte, tasks, inputBytes: tasks * 2.1e9 };
  const taskSeconds = 28;
  const dice = diceFor('throttles');
  const freeAt = Array(10).fill(0);
  const due = Array.from({ length: 100 }, (_, task) => ({ at: task / 100, retries: 0 }));
  let [unstarted, retries] = [tasks - due.length, 0];
  while (due.length > 0) {
    const next = due.sort((a, b) => b.at - a.at).pop();
    const free = freeAt.findIndex((at) => at <= next.at);
    if (free >= 0) {
      freeAt[free] = next.at + taskSeconds;
      if (unstarted-- > 0) due.push({ at: freeAt[free], retries: 0 });
    } else {
      const { IntervalSeconds, BackoffRate, MaxDelaySeconds } = RETRY_WAITS;
      const wait = dice.fraction() * Math.min(MaxDelaySeconds, IntervalSeconds * BackoffRate ** next.retries);
      due.push({ at: next.at + wait, retries: next.retries + 1 });
      retries++;
    }
  }
  const addedUsd = estimateThrottledCost(usage, 100, 10).transitionsUsd - estimateCost(usage, 10).transitionsUsd;
  expect(Math.abs(addedUsd / 0.000025 / retries - 1)).toBeLessThan(0.15);
  expect(Math.abs(estimateWallSeconds(usage, 100, 10) / Math.max(...freeAt) - 1)).toBeLessThan(0.15);
});

/* Each amount is one that AWS's price lists quote for us-east-1, in other units than the model's own. */
describe('list prices', () => {
  const idle = { mapSeconds: 0, otherSeconds: 0 };
  const added = (part, change, base = {}) =>
    costWith({ measured: idle, ...base, ...change })[part] - costWith({ measured: idle, ...base })[part];

  test.each([
    [128, 0.0000000017],
    [1024, 0.0000000133],
    [10240, 0.0000001333],
  ])('a millisecond of a %i MB function on Arm', (mapMemoryMb, usd) => {
    const measured = { ...idle, mapSeconds: 1e6 };
    expect(added('lambdaUsd', { measured }, { mapMemoryMb }) / 1e9).toBeCloseTo(usd, 10);
  });

  test("Plan and Reduce are priced at their own memory, whatever the map function's", () => {
    const measured = { ...idle, otherSeconds: 1e6 };
    const asMap = added('lambdaUsd', { measured: { ...idle, mapSeconds: 1e6 } }, { mapMemoryMb: 3008 });
    expect(added('lambdaUsd', { measured }, { mapMemoryMb: 128 })).toBeCloseTo(asMap, 5);
  });

  test('a million calls', () => {
    expect(added('lambdaUsd', { tasks: terabyte.tasks + 1e6 })).toBeCloseTo(0.2, 5);
  });

  test.each([
    [{}, 0, 0, 0.4],
    [{ storageClass: 'INTELLIGENT_TIERING' }, 0, 0, 0.4],
    [{ storageClass: 'STANDARD_IA' }, 10.24, 0, 1],
    [{ storageClass: 'ONEZONE_IA' }, 10.24, 0, 1],
    [{ storageClass: 'GLACIER_IR', otherRegion: 'eu-west-1' }, 30.72, 20.48, 10],
  ])('a TiB, and a million GETs, of %j', (kind, retrievalUsd, transferUsd, getsUsd) => {
    const base = { inputBytes: 1024 * GIB, files: 1000, readingFees: readingFeesOf([{ bytes: GIB, ...kind }]) };
    const { totalUsd, ...parts } = costWith(base);
    expect(parts).toMatchObject({ retrievalUsd, transferUsd });
    expect(totalUsd - retrievalUsd - transferUsd).toBeCloseTo(
      costWith({ ...base, readingFees: undefined }).totalUsd,
      1,
    );
    // Listing the files adds half a cent.
    expect(added('s3RequestsUsd', { files: 1000 + 1e6 }, base)).toBeCloseTo(getsUsd + 0.005, 4);
  });

  test('each file of a mix is charged at its own price', () => {
    const files = [{ bytes: 90 * GIB }, { bytes: 10 * GIB, storageClass: 'GLACIER_IR' }, { bytes: 0 }];
    expect(costWith({ inputBytes: 100 * GIB, readingFees: readingFeesOf(files) }).retrievalUsd).toBe(0.3);
  });
});

test.each([
  { files: 100_000 },
  { tasks: 10_000 },
  { keySetBytes: 1e8 },
  { partialBytes: 1e11 },
  { mapMemoryMb: 2048 },
  { unpackedBytes: 2e13 },
  { rangeRequests: 1000 },
  { extraRounds: 1 },
])('%j costs more', (more) => {
  expect(costWith(more).totalUsd).toBeGreaterThan(estimateCost(terabyte).totalUsd);
});

test('time falls with concurrency, and a small function is bound by its CPU', () => {
  const seconds = (mapMemoryMb, concurrency) => estimateWallSeconds({ ...terabyte, mapMemoryMb }, concurrency);
  expect(seconds(1024, 10) / seconds(1024, 100)).toBeGreaterThan(8);
  expect(seconds(128, 100) / seconds(1024, 100)).toBeGreaterThan(1.3);
  expect(seconds(1024, 100) / seconds(3008, 100)).toBeLessThan(1.1);
});

test('a run with nothing to scan still has a cost and a time', () => {
  const empty = { ...terabyte, inputBytes: 0, tasks: 0, partialBytes: 0 };
  expect(estimateCost(empty).totalUsd).toBeGreaterThan(0);
  expect(estimateWallSeconds(empty, 100)).toBeGreaterThan(0);
});

test('a mirror pays to read its input twice, and to write each file', () => {
  const cold = { files: 1e6, readingFees: readingFeesOf([{ bytes: GIB, storageClass: 'STANDARD_IA' }]) };
  const [single, mirror] = [costWith(cold), costWith({ ...cold, rewritesInput: true })];
  expect(mirror.retrievalUsd).toBeCloseTo(2 * single.retrievalUsd, 4);
  // A million PUTs cost $5, and a million more GETs of this class $1.
  expect(mirror.s3RequestsUsd - single.s3RequestsUsd).toBeGreaterThan(6);
  expect(mirror.lambdaUsd).toBeGreaterThan(single.lambdaUsd);
});

describe('the Merge stage', () => {
  const mergeOf = (bytes: number) =>
    modelMerge({ sortedBytes: bytes, resultBytes: bytes, mapTasks: 100, concurrency: 100, mapMemoryMb: 1024 });

  test('has no pass when small, one when larger, and a gathering before it when very large', () => {
    expect([1e9, 1e10, 1e12].map((bytes) => mergeOf(bytes).length)).toEqual([0, 1, 2]);
  });

  test("is paid for in functions, requests and transitions, and takes the place of Reduce's hours", () => {
    const alone = { ...terabyte, partialBytes: 1e12 };
    const shared = { ...alone, merge: mergeOf(1e12) };
    const measured = { mapSeconds: 0, otherSeconds: 0 };
    for (const part of ['lambdaUsd', 's3RequestsUsd', 'transitionsUsd']) {
      expect(estimateCost({ ...shared, measured })[part], part).toBeGreaterThan(
        1.5 * estimateCost({ ...alone, measured })[part],
      );
    }
    expect(estimateWallSeconds(alone, 100)).toBeGreaterThan(3 * 3600);
    expect(estimateWallSeconds(shared, 100)).toBeLessThan(1800);
  });
});

test('converting a result to Parquet is priced, in Reduce if it is small and otherwise in tasks', () => {
  const [plain, small, large] = [0, 5e8, 1e11].map((convertedBytes) => costWith({ convertedBytes }));
  expect(small.lambdaUsd).toBeGreaterThan(plain.lambdaUsd);
  expect(small.transitionsUsd).toBe(plain.transitionsUsd);
  expect(large.lambdaUsd - plain.lambdaUsd).toBeGreaterThan(100 * 15 * 0.0000133);
  expect(large.transitionsUsd - plain.transitionsUsd).toBeGreaterThan(3 * 186 * 4 * 0.000025);
});
