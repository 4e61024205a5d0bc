import { recordFailure } from '../engine/ending/outcome.ts';
import { plan } from '../engine/plan.ts';
import type { DryRun, PlanRequest, Run } from '../engine/run.ts';
import type { Stage } from '../engine/stage.ts';
import { toFailure } from '../errors.ts';
import type { Job } from '../schema/job.ts';
import type { Storage } from '../storage/storage.ts';
import { hasDetails } from './invocation.ts';

/** An excerpt and fixes leave the stack only in a summary, so a dry run that fails with any writes one, as `recordedAs`. */
export async function planOnStack(
  storage: Storage,
  job: Job,
  request: PlanRequest,
  recordedAs: Run,
): Promise<Stage | DryRun> {
  try {
    return await plan(storage, job, request);
  } catch (error) {
    if (job.dryRun && hasDetails(error)) await recordFailure(storage, recordedAs, toFailure(error));
    throw error;
  }
}
