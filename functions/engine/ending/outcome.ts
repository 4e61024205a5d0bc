/* Writes what stands beside the result: the rejects, the report and, last, the summary. */

import { type Failure, RowsiftError, toFailure } from '../../errors.ts';
import type { JobLogic } from '../../jobs/job-logic.ts';
import { logicFor } from '../../jobs/logic-for.ts';
import type { PlannedLookup } from '../../keys/lookups/build-lookup.ts';
import { claimOutput } from '../../output/claim.ts';
import { swapIn, writingFolder } from '../../output/draft.ts';
import { OUTPUT_FILES, type ResultName } from '../../output/files.ts';
import { type BadRow, type Report, type RowCounts, SUMMARY_VERSION, type Summary } from '../../output/summary.ts';
import type { Storage } from '../../storage/storage.ts';
import { sumOf } from '../../sum.ts';
import type { Run } from '../run.ts';
import { finalCost, type WorkDone } from '../run-cost.ts';
import type { Attempts, TaskAttempt } from '../scan/receipts.ts';
import { findPlan } from '../work-files.ts';

/** As much as is known of a run, from which its summary and report are made. */
export interface RunSoFar extends WorkDone {
  scan?: { attempts: Attempts; rounds: number; reduceStartedAt: number; badRows: BadRow[] };
}

export interface Written extends Pick<Report, 'head' | 'ranking' | 'fileLines'>, Pick<Report['summary'], 'files'> {
  name: ResultName;
  rows: number;
  bytes: number;
}

export function countRows(proven: TaskAttempt[], written = 0): RowCounts {
  const [read, dropped, missing, bad] = (['read', 'dropped', 'missing', 'bad'] as const).map((count) =>
    sumOf(proven, ({ tally }) => tally[count]),
  );
  const outranked = sumOf(proven, ({ tally }) => tally.outranked);
  const counts = { read, kept: read - dropped - missing - bad, dropped, missing, bad, written };
  return outranked > 0 ? { ...counts, outranked } : counts;
}

function summarizeLookups(lookups: PlannedLookup[], proven: TaskAttempt[]): Report['summary']['lookups'] {
  const summaries = lookups.map(({ name, summary, keys }, place) => {
    const counts = proven.flatMap((attempt) => attempt.lookups?.[place] ?? []);
    const nearMisses = sumOf(counts, (each) => each.nearMisses.rows);
    return [name, { ...summary, keys, matchedRows: sumOf(counts, (each) => each.matchedRows), nearMisses }];
  });
  return Object.fromEntries(summaries);
}

function summarize(run: Run, progress: RunSoFar, outcome: { error: Failure } | Written): Report {
  const { plan, scan } = progress;
  const written = 'error' in outcome ? undefined : outcome;
  const proven = scan?.attempts.proven ?? [];
  const used = new Set(proven);
  const startedAt = plan?.startedAt ?? Date.now();
  const formats = Object.assign({}, ...proven.map((attempt) => attempt.formats));
  const { keys, shape } = plan ?? {};
  const isDelimited = written?.name === 'result.csv' || written?.name === 'result.tsv';
  return {
    summary: {
      version: SUMMARY_VERSION,
      status: written ? 'succeeded' : 'failed',
      error: 'error' in outcome ? outcome.error : null,
      runId: run.id,
      result: written?.name,
      dialect: isDelimited && shape ? { delimiter: shape.delimiter, header: shape.names !== undefined } : undefined,
      platform: plan?.capacity.platform,
      job: plan?.job,
      inputs: plan?.inputs.map((input, index) => ({ ...input, format: input.format ?? formats[index] })) ?? [],
      inputCount: plan?.inputCount ?? 0,
      skippedFiles: plan?.skippedFiles ?? 0,
      keyFile: keys && {
        ...keys.summary,
        keys: keys.set.keys,
        matchedRows: sumOf(proven, (each) => each.matchedRows),
        nearMisses: sumOf(proven, (each) => each.nearMisses?.rows ?? 0),
      },
      files: written?.files,
      lookups: plan?.lookups && summarizeLookups(plan.lookups, proven),
      warnings: plan?.warnings ?? [],
      rows: countRows(proven, written?.rows),
      bytes: { read: sumOf(proven, (attempt) => attempt.bytes), written: written?.bytes ?? 0 },
      tasks: scan?.attempts.taskCount ?? 0,
      rounds: scan?.rounds ?? 0,
      startedAt: new Date(startedAt).toISOString(),
      seconds: (Date.now() - startedAt) / 1000,
      cost: finalCost(progress),
    },
    isFromFlags: run.isFromFlags,
    head: written?.head,
    ranking: written?.ranking,
    fileLines: written?.fileLines,
    badRows: scan?.badRows ?? [],
    timeline: (scan?.attempts.all ?? []).map((attempt) => ({
      task: attempt.task,
      startMs: attempt.startedAt - startedAt,
      endMs: attempt.endedAt - startedAt,
      bytes: attempt.bytes,
      used: used.has(attempt),
    })),
  };
}

/** The result must be whole in the run's `writingFolder`. */
export async function recordSuccess(
  storage: Storage,
  run: Run,
  progress: RunSoFar,
  written: Written,
): Promise<Summary> {
  const folder = writingFolder(run);
  const report = await reportOf(storage, run, progress, written);
  const hasRejects = await writeAnyRejects(storage, folder, progress);
  if (!run.isFolderUnseen) {
    const { renderReport } = await import('../../output/report/report-page.ts');
    await storage.put(folder + OUTPUT_FILES.report, await renderReport(report));
  }
  await storage.put(folder + OUTPUT_FILES.summary, asJson(report.summary));
  await swapIn(storage, run, written.name, hasRejects);
  return report.summary;
}

/** Records a fault that no retry would mend, with all that the phase knows, and throws it on. */
export async function failPhase(storage: Storage, run: Run, thrown: unknown, progress: RunSoFar): Promise<never> {
  const logic = await logicOf(progress);
  const error = thrown instanceof RowsiftError && logic?.adaptError ? logic.adaptError(thrown) : thrown;
  if (error instanceof RowsiftError) {
    await recordFailure(storage, run, toFailure(error), progress).catch((second) => {
      // If recording fails for a passing reason, throwing that has the phase retried. A lasting one, such as a full
      // disk, must not hide the run's own fault.
      if (!(second instanceof RowsiftError)) throw second;
    });
  }
  throw error;
}

/** Writes nothing into another run's folder, and never replaces a success. */
export async function recordFailure(storage: Storage, run: Run, error: Failure, progress?: RunSoFar): Promise<void> {
  try {
    await claimOutput(storage, run);
  } catch (refusal) {
    if (refusal instanceof RowsiftError && refusal.name === 'OutputTaken') return;
    throw refusal;
  }
  const location = run.output + OUTPUT_FILES.summary;
  const stored = await storage.get(location);
  const earlier = stored && parseSummary(stored.content);
  if (earlier?.status === 'succeeded') return;
  // The phase that met the fault has recorded it already, with details that a caller without `progress` lacks.
  if (!progress && earlier?.runId === run.id && earlier.error?.message === error.message) return;
  const known = progress ?? { plan: await findPlan(storage, run) };
  const report = await reportOf(storage, run, known, { error });
  await writeAnyRejects(storage, run.output, known);
  // Another attempt can succeed at any moment. Its writes are unconditional and these are not, so it always wins.
  const { isReportOfSuccess, renderReport } = await import('../../output/report/report-page.ts');
  const pageLocation = run.output + OUTPUT_FILES.report;
  const page = await storage.get(pageLocation);
  if (!page || !isReportOfSuccess(page.content))
    await storage.putIf(pageLocation, await renderReport(report), page?.version);
  await storage.putIf(location, asJson(report.summary), stored?.version);
}

async function reportOf(
  storage: Storage,
  run: Run,
  progress: RunSoFar,
  outcome: { error: Failure } | Written,
): Promise<Report> {
  const isOnStack = progress.plan?.capacity.platform === 'lambda';
  const retries = isOnStack ? await (await import('../retries.ts')).loadRetries(storage, run) : undefined;
  const report = summarize(run, { ...progress, retries }, outcome);
  return (await logicOf(progress))?.adaptReport?.(report) ?? report;
}

/** A job whose expressions cannot be read has none, and that is the fault which is being recorded. */
async function logicOf({ plan }: RunSoFar): Promise<JobLogic | undefined> {
  return plan && logicFor(plan.job).catch(() => undefined);
}

async function writeAnyRejects(storage: Storage, folder: string, { plan, scan }: RunSoFar): Promise<boolean> {
  if (!plan || !scan || scan.badRows.length === 0) return false;
  const { writeRejects } = await import('../scan/bad-rows.ts');
  await writeRejects(storage, folder + OUTPUT_FILES.rejects, plan.job, scan.attempts.proven);
  return true;
}

function parseSummary(content: Buffer): Partial<Summary> | undefined {
  try {
    return JSON.parse(content.toString());
  } catch {
    return undefined;
  }
}

function asJson(summary: Summary): string {
  return `${JSON.stringify(summary, null, 2)}\n`;
}
