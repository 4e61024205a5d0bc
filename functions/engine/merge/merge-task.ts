import { RowsiftError, toFailure } from '../../errors.ts';
import { logicFor } from '../../jobs/logic-for.ts';
import type { ResultShape } from '../../output/result-shape.ts';
import { bytesIn } from '../../sort/entries.ts';
import { mergeToFile } from '../../sort/merge.ts';
import type { Storage } from '../../storage/storage.ts';
import { attemptPrefix, loadWork, saveReceipt, type TaskFunction } from '../stage.ts';
import { loadPlan, type RunPlan } from '../work-files.ts';
import { writeRows } from './merge-stage.ts';
import type { MergePass, MergeReceipt, MergeWork } from './pass.ts';

/** A fault in the data, or a limit that it passes, goes in the receipt, so that Reduce reports the first in key order, with its excerpt. */
export const runMergeTask: TaskFunction = async (storage, run, stage, task, onBytes) => {
  const startedAt = Date.now();
  const [plan, work] = await Promise.all([loadPlan(storage, run), loadWork<MergeWork>(storage, stage, task)]);
  const scratch = attemptPrefix(run, `merge-${task.task}`);
  const left = await merge(storage, plan, stage.pass as MergePass, work, scratch).catch((error): Left => {
    if (error instanceof RowsiftError && ['LimitPassed', 'BadInput'].includes(error.name))
      return { segments: [], failure: toFailure(error) };
    throw error;
  });
  const read = [...work.segments, ...work.keyFileSegments];
  const bytes = bytesIn(read);
  const writtenBytes = left.part?.file.bytes ?? bytesIn(left.segments);
  const usage = { passes: 0, tasks: 1, slices: read.length, writtenBytes, seconds: (Date.now() - startedAt) / 1000 };
  await saveReceipt(storage, stage, task, { ...left, usage } satisfies MergeReceipt);
  onBytes?.(bytes);
  return { bytes, rows: left.part?.rows ?? 0 };
};

type Left = Omit<MergeReceipt, 'usage'>;

async function merge(
  storage: Storage,
  plan: RunPlan,
  { step, gathers, decimal }: MergePass,
  work: MergeWork,
  scratch: string,
): Promise<Left> {
  const { combine, reduceRule } = await logicFor(plan.job);
  const context = { ...work, storage, scratch, decimal };
  if (gathers) {
    const rule = step === 'combine' ? combine?.rule : reduceRule;
    return { segments: await mergeToFile(storage, work.segments, { ...rule, scratch }) };
  }
  if (combine && step === 'combine')
    return { segments: await combine.run({ ...context, shape: plan.shape as ResultShape }) };
  return { segments: [], part: await writeRows(plan, context, `${scratch}rows`, 'part') };
}
