import type { ReduceContext } from '../../jobs/job-logic.ts';
import { logicFor } from '../../jobs/logic-for.ts';
import { loadOutputFormat } from '../../output/formats/list.ts';
import type { ResultShape } from '../../output/result-shape.ts';
import { ResultWriter } from '../../output/result-writer.ts';
import type { Ranking } from '../../output/summary.ts';
import { BufferedFile } from '../../sort/output-buffer.ts';
import type { PinnedFile } from '../../storage/storage.ts';
import type { RunPlan } from '../work-files.ts';

export interface WrittenRows {
  file: PinnedFile;
  rows: number;
  ranking?: Ranking;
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
