import { deepStrictEqual } from 'node:assert';
import { runJob } from '../../functions/engine/run-job.ts';
import { runTask } from '../../functions/engine/run-task.ts';
import type { RowsiftError } from '../../functions/errors.ts';
import { DEFAULT_MAP_MEMORY_MB } from '../../functions/limits.ts';
import { RESULT_FILES } from '../../functions/output/files.ts';
import type { Summary } from '../../functions/output/summary.ts';
import { parseJob } from '../../functions/schema/job.ts';
import { settleTimes } from '../../functions/schema/settle-times.ts';
import { MemoryStorage } from './memory-storage.ts';

let runs = 0;

/** Runs a job in this process, over files held in memory. A failed run gives `error` and does not throw. */
export async function runOnFiles(
  files: Record<string, string | Uint8Array>,
  job: object,
  { mapMemoryMb = DEFAULT_MAP_MEMORY_MB, platform = 'local' } = {},
) {
  const storage = new MemoryStorage(
    Object.fromEntries(Object.entries(files).map(([name, content]) => [`/in/${name}`, content])),
  );
  const run = { id: `run-${++runs}`, work: `/work-${runs}/`, output: '/out/' };
  const capacity = { platform, concurrency: 1, mapMemoryMb } as const;
  let outcome: Awaited<ReturnType<typeof runJob>> | undefined;
  let error: RowsiftError | undefined;
  const stages = [];
  try {
    outcome = await runJob(
      storage,
      await settleTimes(parseJob(job), new Date().toISOString()),
      { run, place: { base: '/in/' }, capacity },
      async ({ stage, tasks }) => {
        stages.push(stage);
        for (const task of tasks) await runTask(storage, run, stage, task);
      },
    );
  } catch (thrown) {
    error = thrown as RowsiftError;
  }
  const text = async (name: string) => (await storage.get(run.output + name))?.content.toString();
  const summary = await text('_summary.json');
  return {
    result: (await Promise.all(RESULT_FILES.map(text))).find((content) => content !== undefined),
    rejects: await text('_rejects.csv'),
    summary: (summary && JSON.parse(summary)) as Summary,
    report: await text('_report.html'),
    outcome,
    error,
    storage,
    stages,
  };
}

/** Runs a job on `a.csv` whole and in tiny splits, requires one outcome, and returns it. */
export async function runAtEverySplit(files: Record<string, string | Uint8Array>, job: object) {
  const whole = await runOnFiles(files, { input: 'a.csv', ...job });
  for (const splitBytes of [1, 7]) {
    const { result, rejects, error } = await runOnFiles(files, { input: 'a.csv', ...job, splitBytes });
    deepStrictEqual([result, rejects, error?.message], [whole.result, whole.rejects, whole.error?.message]);
  }
  return whole;
}
