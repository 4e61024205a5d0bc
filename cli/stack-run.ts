import { fromFailure, toFailure } from '../functions/errors.ts';
import { MIB } from '../functions/limits.ts';
import { MIRROR_FOLDER, splitResult } from '../functions/output/files.ts';
import { followPointer } from '../functions/output/summary.ts';
import type { Job } from '../functions/schema/job.ts';
import { RoutedStorage } from '../functions/storage/routed-storage.ts';
import type { Storage } from '../functions/storage/storage.ts';
import { finishedRun, type Outcome } from './outcome.ts';
import { Progress } from './progress.ts';
import { interruptibly } from './stopping.ts';

export async function runRemotely(
  stackName: string,
  job: Job,
  { quiet, isFromFlags }: { quiet: boolean; isFromFlags: boolean },
): Promise<Outcome> {
  const { runOnStack } = await import('./stack-client.ts');
  const progress = new Progress('tasks', !quiet);
  const onProgress = (done: number, total: number): void => progress.follow(() => ({ done, total }));
  const storage = new RoutedStorage();
  const outcome = await interruptibly((signal) =>
    runOnStack(stackName, job, onProgress, signal, isFromFlags).finally(() => progress.stop()),
  ).catch(async (error) => {
    // Someone may start runs without the right to read their folder. The message then says where to look.
    const whole = await followPointer(storage, toFailure(error).message).catch(() => undefined);
    throw whole ? fromFailure(whole) : error;
  });
  if (outcome.status === 'dry-run') return outcome;
  const { name } = splitResult(outcome.result);
  return {
    ...(await finishedRun(storage, outcome)),
    content: job.output === undefined && name !== MIRROR_FOLDER ? download(storage, outcome.result) : undefined,
  };
}

async function* download(storage: Storage, location: string): AsyncIterable<Uint8Array> {
  const file = await storage.stat(location);
  if (!file) throw new Error(`The run succeeded, but ${location} is gone.`);
  const reader = storage.open(file);
  try {
    for (let left = file.bytes; left > 0; left -= MIB) {
      const chunk = Buffer.allocUnsafe(Math.min(left, MIB));
      yield chunk.subarray(0, await reader.read(chunk));
    }
  } finally {
    reader.close();
  }
}
