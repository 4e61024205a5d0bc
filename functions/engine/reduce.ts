import { checkAbsentColumns, checkUnrelatedFiles, warnOfColumns } from '../binding/absent-columns.ts';
import { judgeKinds } from '../binding/load-expressions.ts';
import { checkStyles } from '../binding/styles-across-files.ts';
import { type Fix, fromFailure } from '../errors.ts';
import { faultAt } from '../input/input-format.ts';
import { fixesLeavingOut } from '../input/sources/file-fields.ts';
import { requireClaim } from '../output/claim.ts';
import { splitResult } from '../output/files.ts';
import { previewOf } from '../output/result-writer.ts';
import { isFiltered } from '../schema/where.ts';
import type { Storage } from '../storage/storage.ts';
import { failPhase, type RunSoFar, recordSuccess } from './ending/outcome.ts';
import { writeResult } from './ending/write-result.ts';
import type { Run, Success } from './run.ts';
import { gatherAttempts, type TaskAttempt } from './scan/receipts.ts';
import { isKeyStage, type Stage, type StageRef } from './stage.ts';
import { loadPlan, MAX_SCAN_WARNINGS, type RunPlan } from './work-files.ts';

/**
 * Follows every stage. It asks for a repair round if a task misread its start. Otherwise it judges the input, and then
 * writes the result or asks for a stage that the result needs.
 */
export async function reduce(storage: Storage, run: Run, finished: StageRef): Promise<Stage | Success> {
  if (isKeyStage(finished)) return (await import('./sorted-keys/course.ts')).nextKeyStage(storage, run, finished);
  const reduceStartedAt = Date.now();
  const plan = await loadPlan(storage, run);
  const attempts = await gatherAttempts(storage, run, finished, plan);
  if ('stage' in attempts) return attempts;
  const { proven } = attempts;

  const judging = proven.some(({ tally, rejects }) => tally.bad > 0 || rejects)
    ? await import('./scan/bad-rows.ts')
    : undefined;
  const badRows = (await judging?.firstBadRows(storage, proven)) ?? [];
  const progress: RunSoFar = { plan, scan: { attempts, rounds: finished.round, reduceStartedAt, badRows } };
  try {
    plan.warnings.push(...[...new Set(proven.flatMap(({ warnings }) => warnings))].slice(0, MAX_SCAN_WARNINGS));
    judging?.checkBadRows(plan.job, proven, badRows);
    plan.warnings.push(...(await judge(plan, proven)));
    if (plan.lookups) {
      const { judgeLookups } = await import('../keys/lookups/lookups.ts');
      plan.warnings.push(...judgeLookups(plan.job, plan.lookups, proven, plan.rewrite !== undefined));
    }
    plan.warnings.push(...(await warningsOfNearMisses(plan, proven)));
    await requireClaim(storage, run);
    const { job } = plan;
    const written = await writeResult({ storage, run, plan, proven, finished });
    if ('stage' in written) return written;
    const { file, head, files } = written;
    progress.merge = { measured: written.usage, resultBytes: file.bytes, convertedBytes: written.convertedBytes };
    plan.warnings.push(...(await warningsOfNoRows(plan, proven)));
    const { name } = splitResult(file.location);
    const summary = await recordSuccess(storage, run, progress, { ...written, name, bytes: file.bytes });
    return {
      status: 'succeeded',
      result: run.output + name,
      ...(job.publish !== undefined &&
        (await (await import('./ending/publishing.ts')).publishResult(storage, run, plan, file))),
      rows: summary.rows,
      files,
      bytes: summary.bytes.read,
      seconds: summary.seconds,
      cost: summary.cost,
      warningCount: summary.warnings.length,
      preview: job.preview > 0 ? previewOf(head, job.preview) : undefined,
    };
  } catch (error) {
    const { completeFixes } = await import('./complete-fixes.ts');
    return failPhase(storage, run, completeFixes(error, plan.job), progress);
  }
}

/** For a mirror, near misses are a question and not a warning: it cannot take back a row that it should have dropped. */
async function warningsOfNearMisses({ job, keys, rewrite }: RunPlan, proven: TaskAttempt[]): Promise<string[]> {
  if (!keys || proven.every(({ nearMisses }) => !nearMisses?.rows)) return [];
  const { joinNearMisses, judgeNearMisses } = await import('../keys/near-misses.ts');
  const countsAllCoarse = 'coarse' in keys.set && keys.set.coarse.includes(null);
  const side = { file: keys.summary.file, match: job.match, ignoreCase: job.ignoreCase, countsAllCoarse };
  return judgeNearMisses(joinNearMisses(proven), side, rewrite !== undefined);
}

async function warningsOfNoRows({ job, keys, rewrite }: RunPlan, proven: TaskAttempt[]): Promise<string[]> {
  if (proven.every(({ tally }) => tally.read === 0)) return [];
  if (isFiltered(job.where) && proven.every(({ passedRows }) => passedRows === 0)) {
    return ['No row passes "where". Text is compared exactly, letter case included.'];
  }
  if (!keys || proven.some(({ matchedRows }) => matchedRows > 0)) return [];
  const { noMatchWarning } = await import('../keys/near-misses.ts');
  return [noMatchWarning(rewrite ? undefined : keys.examples, keys.summary.file)];
}

/** Once the bad rows are judged: throws the fault that comes first in input order, and otherwise returns warnings. */
async function judge({ job, first, sourceColumns, rewrite }: RunPlan, proven: TaskAttempt[]): Promise<string[]> {
  const last = proven.at(-1);
  if (last?.failure) throw fromFailure(last.failure);
  if (last?.stop?.fault) {
    throw faultAt(last.pieces[last.stop.piece].name, last.lineOffset + last.stop.line, last.stop.fault);
  }
  const leavingOut = (files: string[]): Fix[] => fixesLeavingOut(job, sourceColumns?.origin, files);
  const columns = proven.map((attempt) => attempt.columns);
  if (first) checkAbsentColumns(first.format, columns);
  if (job.format?.skipLines || job.format?.totalsRow)
    (await import('../input/file-options.ts')).checkRowOptions(
      job.format,
      columns.flatMap(({ types }) => types),
    );
  // A job that writes its files again judges for itself a file that lacks its columns.
  if (!rewrite) checkUnrelatedFiles(columns, leavingOut);
  checkStyles(
    proven.map(({ styles }) => styles),
    leavingOut,
  );
  await judgeKinds(proven.map(({ kinds }) => kinds));
  return first ? warnOfColumns(first.format, columns, job.missingColumns === 'empty') : [];
}
