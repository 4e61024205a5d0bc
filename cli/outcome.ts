import type { DryRun, Success } from '../functions/engine/run.ts';
import { OUTPUT_FILES, splitResult } from '../functions/output/files.ts';
import { countOf } from '../functions/output/report/quantities.ts';
import { readSummary, type Summary } from '../functions/output/summary.ts';
import type { Storage } from '../functions/storage/storage.ts';
import type { Printable } from './terminal.ts';

export interface Finished {
  outcome: Success;
  /** Undefined if it could not be read. */
  summary: Summary | undefined;
  warnings: string[];
  /** The output folder. Undefined if it was a scratch folder. */
  folder: string | undefined;
  /** The result's bytes, if they are to go to stdout. */
  content: Printable | undefined;
}

export type Outcome = Finished | DryRun;

/** Someone may start runs without the right to read their folder, and that does not make the run a failure. */
export async function finishedRun(storage: Storage, outcome: Success): Promise<Omit<Finished, 'content'>> {
  const { folder } = splitResult(outcome.result);
  const summary = await readSummary(storage, folder).catch(() => undefined);
  const { warningCount } = outcome;
  const unread = `${folder}${OUTPUT_FILES.summary} has ${countOf(warningCount, 'warning')}, but could not be read from here.`;
  return { outcome, summary, folder, warnings: warningCount === 0 ? [] : (summary?.warnings ?? [unread]) };
}
