/* The stage in which an output format's `Converter` turns the result's rows into its file. A pass of one task needs no stage. */

import { loadOutputFormat } from '../output/formats/list.ts';
import type { Converter } from '../output/output-format.ts';
import { readJson } from '../storage/reading.ts';
import type { PinnedFile, Storage } from '../storage/storage.ts';
import type { Merged } from './merge/merge-stage.ts';
import type { Reduction } from './scan/receipts.ts';
import {
  attemptPrefix,
  loadReceipts,
  loadWork,
  type Stage,
  type StageRef,
  saveReceipt,
  saveTaskList,
  stageOf,
  type TaskFunction,
} from './stage.ts';
import { loadPlan, type RunPlan } from './work-files.ts';

/** The rows that a finished pass was converting. */
export async function rowsConvertedIn(storage: Storage, { taskList }: StageRef): Promise<Merged> {
  return (await readJson<Merged>(storage, `${taskList.location}-rows`)) as Merged;
}

/** Reduce's side: it starts the next pass, or completes the result at `location`. */
export async function convert(
  { storage, run, plan, finished }: Reduction,
  written: Merged,
  location: string,
): Promise<Stage | PinnedFile> {
  const converter = await converterOf(plan);
  const context = { storage, rows: written.file, shape: plan.shape };
  const receipts = finished.name === 'convert' ? await loadReceipts(storage, finished) : [];
  let next = await converter.advance(context, receipts, location);
  while (Array.isArray(next) && next.length === 1) {
    const receipt = await converter.runTask(context, next[0], `${attemptPrefix(run, 'convert')}part`);
    next = await converter.advance(context, [receipt], location);
  }
  if (!Array.isArray(next)) return next;
  const work = next.map((each) => [written.file, each]);
  const list = await saveTaskList(storage, attemptPrefix(run, 'convert'), work);
  await storage.put(`${list.taskList.location}-rows`, JSON.stringify(written));
  return stageOf({ name: 'convert', round: finished.round }, list, plan.capacity, written.file.bytes);
}

export const runConvertTask: TaskFunction = async (storage, run, stage, task, onBytes) => {
  const plan = await loadPlan(storage, run);
  const [rows, work] = await loadWork<[PinnedFile, unknown]>(storage, stage, task);
  const context = { storage, rows, shape: plan.shape };
  const scratch = `${attemptPrefix(run, `convert-${task.task}`)}part`;
  await saveReceipt(storage, stage, task, await (await converterOf(plan)).runTask(context, work, scratch));
  const bytes = Math.round(rows.bytes / stage.taskCount);
  onBytes?.(bytes);
  return { bytes, rows: 0 };
};

async function converterOf({ shape, job }: RunPlan): Promise<Converter> {
  return (await loadOutputFormat(shape ?? { format: job.outputFormat ?? 'csv' })).converter as Converter;
}
