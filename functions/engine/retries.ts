/*
 * On the stack, an attempt that was throttled, failed or crashed is paid for but leaves no receipt. So the attempt after
 * it leaves a note. The figures are in the note's name, so that one listing gives them all.
 */
import type { Retries } from '../output/cost.ts';
import type { Storage } from '../storage/storage.ts';
import { sumOf } from '../sum.ts';
import type { Run } from './run.ts';

const NOTE = 'retried_';

export interface RetriedStep {
  /** Tells it from the run's other steps. It holds no `_`. */
  id: string;
  /** Whether it ran in the map function, and not in Plan or Reduce. */
  isTask: boolean;
  /** How many attempts came before this one, and how long they ran together. */
  retries: number;
  seconds: number;
}

export async function noteRetries(
  storage: Storage,
  run: Run,
  { id, isTask, retries, seconds }: RetriedStep,
): Promise<void> {
  await storage.put(run.work + NOTE + [id, isTask, retries, Math.round(1000 * seconds)].join('_'), '');
}

export async function loadRetries(storage: Storage, run: Run): Promise<Retries> {
  const latest = new Map<string, RetriedStep>();
  for await (const { location } of storage.list(run.work, { prefix: NOTE })) {
    const [id, isTask, retries, ms] = location.slice(run.work.length + NOTE.length).split('_');
    if (Number(retries) > (latest.get(id)?.retries ?? 0))
      latest.set(id, { id, isTask: isTask === 'true', retries: Number(retries), seconds: Number(ms) / 1000 });
  }
  const steps = [...latest.values()];
  return {
    count: sumOf(steps, ({ retries }) => retries),
    mapSeconds: sumOf(steps, ({ isTask, seconds }) => (isTask ? seconds : 0)),
    otherSeconds: sumOf(steps, ({ isTask, seconds }) => (isTask ? 0 : seconds)),
  };
}
