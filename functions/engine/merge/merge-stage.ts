/* Reduce's side of the Merge stage: it picks up after a pass, and starts the next or does what is left itself. */

import { fromFailure } from '../../errors.ts';
import type { JobLogic, ReduceContext } from '../../jobs/job-logic.ts';
import { logicFor } from '../../jobs/logic-for.ts';
import { loadOutputFormat } from '../../output/formats/list.ts';
import type { ResultShape } from '../../output/result-shape.ts';
import { REPORTED_ROWS, ResultWriter } from '../../output/result-writer.ts';
import { addUsage, type MergeUsage, NO_MERGE } from '../../output/stage-costs.ts';
import type { Ranking } from '../../output/summary.ts';
import { bytesIn, type Segment, segmentsOf } from '../../sort/entries.ts';
import { BufferedFile } from '../../sort/output-buffer.ts';
import { LEAST_TASK_BYTES } from '../../sort/sharing.ts';
import type { Storage } from '../../storage/storage.ts';
import { sumOf } from '../../sum.ts';
import { countRows } from '../ending/outcome.ts';
import type { Reduction } from '../scan/receipts.ts';
import { attemptPrefix, loadReceipts, loadTaskList, type Stage, saveTaskList, stageOf } from '../stage.ts';
import type { RunPlan } from '../work-files.ts';
import type { Merge } from './choose-pass.ts';
import type { MergeReceipt, MergeStep, WrittenRows } from './pass.ts';

export interface Merged extends WrittenRows {
  /** What the Merge stage took, if the job has a `reduce`. */
  usage?: MergeUsage;
}

/** Writes the result of a job that has a `reduce` to `location`, or returns the stage that must come first. */
export async function mergeSegments(
  { storage, run, plan, proven, finished }: Reduction,
  logic: JobLogic,
  shape: ResultShape,
  location: string,
): Promise<Stage | Merged> {
  const { pass } = finished;
  const receipts = pass ? await loadReceipts<MergeReceipt>(storage, finished) : [];
  const failure = receipts.find((receipt) => receipt.failure)?.failure;
  if (failure) throw fromFailure(failure);
  const usage = receipts.reduce((sum, receipt) => addUsage(sum, receipt.usage), pass?.earlier ?? NO_MERGE);
  // After a pass that reduces, the result's rows are written and need only be joined.
  if (pass?.step === 'reduce' && !pass.gathers)
    return { ...(await joinParts(storage, shape, receipts, location)), usage };

  let segments: Segment[] = pass
    ? receipts.flatMap((receipt) => receipt.segments)
    : proven.flatMap(({ partial, stretches }) => segmentsOf(partial, stretches));
  const scratch = attemptPrefix(run, 'merge');
  const decimal = proven.find((attempt) => attempt.decimal)?.decimal ?? '.';
  const startPass = async (step: MergeStep, merge: Merge): Promise<Stage | undefined> => {
    const load = Math.max(bytesIn(merge.segments) + bytesIn(merge.keyFileSegments), merge.resultBytes);
    if (!plan.job.mergeBytes && load < LEAST_TASK_BYTES[plan.capacity.platform]) return undefined;
    const { choosePass } = await import('./choose-pass.ts');
    const { gathers, work } = choosePass(merge, plan.capacity, plan.job.mergeBytes) ?? {};
    if (!work) return undefined;
    const list = await saveTaskList(storage, scratch, work);
    const earlier = { ...usage, passes: usage.passes + 1 };
    const next = { step, gathers: gathers === true, decimal, earlier };
    const bytes = sumOf(work, (task) => bytesIn(task.segments) + bytesIn(task.keyFileSegments));
    return stageOf({ name: 'merge', round: finished.round, pass: next }, list, plan.capacity, bytes);
  };

  // Combining is still to do after a scan that left it, and after a pass that only gathered for it.
  const isCombined = pass ? pass.step === 'reduce' || !pass.gathers : proven[0]?.isCombined;
  if (logic.combine && !isCombined) {
    const { rule } = logic.combine;
    const stage = await startPass('combine', { segments, keyFileSegments: [], rule, resultBytes: 0 });
    if (stage) return stage;
    segments = await logic.combine.run({ storage, segments, scratch: `${scratch}combine-`, shape, decimal });
  }
  if (plan.keys?.keyRowList)
    plan.keys.keyFileSegments = (await loadTaskList<Segment>(storage, plan.keys.keyRowList)).work;
  const keyFileSegments = plan.keys?.keyFileSegments ?? [];
  const rule = logic.reduceRule ?? {};
  const matchedRows = sumOf(proven, (attempt) => attempt.matchedRows);
  const scanned = { segments, keptRows: countRows(proven).kept, matchedRows, keys: plan.keys };
  const resultBytes = logic.estimateResultBytes?.(scanned, plan.capacity.platform === 'lambda') ?? 0;
  const stage = await startPass('reduce', { segments, keyFileSegments, rule, resultBytes });
  if (stage) return stage;
  const context = { storage, segments, keyFileSegments, scratch, decimal };
  return { ...(await writeRows(plan, context, location, 'whole')), usage };
}

/** Runs the job's `reduce` into a file: the whole result, or a part of it with no header. */
export async function writeRows(
  plan: RunPlan,
  context: Omit<ReduceContext, 'shape' | 'result' | 'isTimed'>,
  location: string,
  extent: 'whole' | 'part',
): Promise<WrittenRows> {
  const shape = plan.shape as ResultShape;
  const { reduce, selectsInMap } = await logicFor(plan.job);
  const format = await loadOutputFormat(shape);
  const target = new BufferedFile(context.storage, location);
  if (extent === 'whole') target.appendText(format.header(shape));
  const picked = selectsInMap ? undefined : shape.picked;
  const result = new ResultWriter(format.createEncoder(target, shape), shape.delimiter, picked);
  let ranking: Ranking | undefined;
  const file = await target.complete(async () => {
    ranking = await reduce?.({ ...context, shape, result, isTimed: plan.capacity.platform === 'lambda' });
    await result.finish();
  });
  return { file, rows: result.rows, ranking };
}

/** Ranges are in key order, so their rows need only be put end to end. */
async function joinParts(
  storage: Storage,
  shape: ResultShape,
  receipts: MergeReceipt[],
  location: string,
): Promise<WrittenRows> {
  const parts = receipts.flatMap(({ part }) => part ?? []);
  const header = Buffer.from((await loadOutputFormat(shape)).header(shape));
  const [{ ranking }] = parts;
  return {
    file: await storage.concatenate(location, [header, ...parts.map(({ file }) => file)]),
    rows: sumOf(parts, ({ rows }) => rows),
    ranking: ranking && {
      ...ranking,
      values: parts.flatMap((part) => part.ranking?.values ?? []).slice(0, REPORTED_ROWS),
    },
  };
}
