/* The stage in which a job's `Rewriter` writes a result that is a folder. */

import { fixesLeavingOut } from '../input/sources/file-fields.ts';
import type { RewriteContext, Rewriter, Rewritten } from '../jobs/job-logic.ts';
import { logicFor } from '../jobs/logic-for.ts';
import { writingFolder } from '../output/draft.ts';
import type { Storage } from '../storage/storage.ts';
import type { Run } from './run.ts';
import type { Reduction } from './scan/receipts.ts';
import {
  attemptPrefix,
  loadReceipts,
  loadTaskList,
  loadWork,
  type Stage,
  saveReceipt,
  saveTaskList,
  stageOf,
  type TaskFunction,
} from './stage.ts';
import { loadPlan, type PlannedRewrite, type RunPlan } from './work-files.ts';

/** Reduce's side: after the scan it starts the stage, and after the stage it completes the result. */
export async function rewrite({ storage, run, plan, proven, finished }: Reduction): Promise<Stage | Rewritten> {
  const [rewriter, context] = await rewriterOf(storage, run, plan);
  const { work: files } = await loadTaskList(storage, (plan.rewrite as PlannedRewrite).files);
  if (finished.name === 'rewrite')
    return rewriter.finish(context, files, proven, await loadReceipts(storage, finished));
  const work = await rewriter.divide(context, files, proven);
  const list = await saveTaskList(storage, attemptPrefix(run, 'rewrite'), work);
  return stageOf({ name: 'rewrite', round: finished.round }, list, plan.capacity, plan.inputBytes);
}

export const runRewriteTask: TaskFunction = async (storage, run, stage, task, onBytes) => {
  const [plan, work] = await Promise.all([loadPlan(storage, run), loadWork(storage, stage, task)]);
  const [rewriter, context] = await rewriterOf(storage, run, plan);
  let bytes = 0;
  const receipt = await rewriter.runTask(context, work, attemptPrefix(run, `rewrite-${task.task}`), (more) => {
    bytes += more;
    onBytes?.(more);
  });
  await saveReceipt(storage, stage, task, receipt);
  return { bytes, rows: 0 };
};

async function rewriterOf(storage: Storage, run: Run, plan: RunPlan): Promise<[Rewriter, RewriteContext]> {
  const { job, sourceColumns } = plan;
  const { place, wasGivenFiles } = plan.rewrite as PlannedRewrite;
  const leavingOut: RewriteContext['leavingOut'] = (names) => fixesLeavingOut(job, sourceColumns?.origin, names);
  const { rewriter } = await logicFor(job);
  const context = { storage, place, output: run.output, folder: writingFolder(run), wasGivenFiles, leavingOut };
  return [rewriter as Rewriter, context];
}
