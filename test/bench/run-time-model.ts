/* What the cost model implies for a run's time, and for an account that has fewer functions than the run has tasks going. */
import {
  estimateCost,
  planAndReduceSeconds,
  type StageModel,
  stagesOf,
  type Usage,
} from '../../functions/output/cost.ts';
import type { Cost } from '../../functions/output/summary.ts';
import { sumOf } from '../../functions/sum.ts';

/** Assumed. */
const TASKS_STARTED_PER_SECOND = 100;
/** A task that finds no function free tries again after this long on average, and a few times sooner at first. */
const THROTTLED = { waitSeconds: 30, earlyRetries: 4 };

/** A run has up to `concurrency` tasks going, of which the account lets `functions` run while the rest try again. */
export function estimateThrottledCost(usage: Usage, concurrency: number, functions: number): Cost {
  const count = sumOf(stagesOf(usage), (stage) => throttledRetries(stage, concurrency, functions));
  return estimateCost({ ...usage, retries: { count, mapSeconds: 0, otherSeconds: 0 } }, functions);
}

/** From the start of Plan to the end of Reduce. `concurrency` and `functions` are as for `estimateThrottledCost`. */
export function estimateWallSeconds(usage: Usage, concurrency: number, functions = concurrency): number {
  return planAndReduceSeconds(usage) + sumOf(stagesOf(usage), (stage) => wallSeconds(stage, concurrency, functions));
}

/** With tasks of equal size, in waves. */
function wallSeconds({ tasks, seconds, leastSeconds }: StageModel, concurrency: number, functions: number): number {
  if (tasks === 0) return 0;
  const taskSeconds = seconds / tasks;
  const inWaves = Math.max(Math.ceil(tasks / functions) * taskSeconds, leastSeconds);
  const toStart = (count: number): number => count / TASKS_STARTED_PER_SECOND;
  // The last throttled tasks come back some time after functions are free for them.
  const lateness = Math.min(tasks, concurrency) > functions ? Math.min(THROTTLED.waitSeconds, inWaves) : 0;
  return Math.max(toStart(Math.min(tasks, functions)) + inWaves, toStart(tasks) + taskSeconds) + lateness;
}

/** Each is a state transition. The number of tasks that wait is steady until the last has begun, and then falls evenly. */
function throttledRetries(stage: StageModel, concurrency: number, functions: number): number {
  const waiting = Math.min(stage.tasks, concurrency) - functions;
  if (waiting <= 0) return 0;
  const waitedSeconds = waiting * (1 - waiting / (2 * stage.tasks)) * wallSeconds(stage, concurrency, functions);
  return waiting * THROTTLED.earlyRetries + waitedSeconds / THROTTLED.waitSeconds;
}
