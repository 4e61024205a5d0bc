import { claimOutput } from '../output/claim.ts';
import type { Job } from '../schema/job.ts';
import type { Storage } from '../storage/storage.ts';
import { failPhase } from './ending/outcome.ts';
import { withSurvey } from './planning/survey.ts';
import type { DryRun, PlanRequest } from './run.ts';
import { bytesToRead, refuseOverCost } from './run-cost.ts';
import { attemptPrefix, loadTaskList, type Stage, saveTaskList, stageOf } from './stage.ts';
import { loadFirstPlan, type RunPlan, savePlan } from './work-files.ts';

/**
 * Claims the output folder, pins and samples the input, builds the key set, and divides the work into tasks.
 * The job's times must be settled.
 */
export async function plan(storage: Storage, job: Job, request: PlanRequest): Promise<Stage | DryRun> {
  const { run } = request;
  const concurrency = Math.min(request.capacity.concurrency, job.maxConcurrency ?? Number.POSITIVE_INFINITY);
  const capacity = { ...request.capacity, concurrency };
  const draft: RunPlan = {
    job,
    capacity,
    startedAt: Date.now(),
    inputs: [],
    inputCount: 0,
    inputBytes: 0,
    warnings: [],
  };
  const checkPublishing = async (): Promise<void> => {
    if (job.publish === undefined) return;
    await (await import('./ending/publishing.ts')).planPublishing(storage, draft, request, job.publish);
  };
  if (job.dryRun) {
    await checkPublishing();
    const { reportDryRun } = await import('./planning/dry-run.ts');
    return withSurvey(storage, draft, request, (survey) => reportDryRun(draft, survey)).catch(async (error) => {
      throw (await import('./complete-fixes.ts')).completeFixes(error, job);
    });
  }

  await claimOutput(storage, run, request.reuse);
  try {
    await checkPublishing();
    const prefix = attemptPrefix(run, 'plan');
    const tasks = await withSurvey(storage, draft, request, async ({ tasks, limitsPassed, rewrite, keys, lookups }) => {
      if (limitsPassed.length > 0) throw limitsPassed[0];
      if (lookups) await (await import('./planning/plan-lookups.ts')).planLookups(storage, prefix, draft, lookups);
      if (keys) await (await import('./planning/plan-keys.ts')).planKeys(storage, prefix, draft, keys);
      else await refuseOverCost(draft, 0);
      if (rewrite) {
        await rewrite.rewriter.checkStart(storage, run.output, draft.keys);
        const { taskList: files } = await saveTaskList(storage, `${prefix}files-`, rewrite.files);
        draft.rewrite = { files, place: request.place, wasGivenFiles: request.sources !== undefined };
      }
      return tasks;
    });
    const scan = await saveTaskList(storage, prefix, tasks);
    const planned = { ...draft, taskList: scan.taskList, plannedAt: Date.now() };
    const isFirst = await savePlan(storage, run, planned);
    // If another attempt at Plan stored its plan first, that is the one to follow.
    const { taskList, keysToSort, ...first } = isFirst ? planned : await loadFirstPlan(storage, run);
    const list = isFirst && !keysToSort ? scan : await loadTaskList(storage, keysToSort?.taskList ?? taskList);
    const bytes = keysToSort?.summary.bytes ?? bytesToRead(first);
    return stageOf({ name: keysToSort ? 'keys' : 'scan', round: 1 }, list, first.capacity, bytes);
  } catch (error) {
    const { completeFixes } = await import('./complete-fixes.ts');
    return failPhase(storage, run, completeFixes(error, job), { plan: draft });
  }
}
