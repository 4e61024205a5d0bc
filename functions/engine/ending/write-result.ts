import { logicFor } from '../../jobs/logic-for.ts';
import { writingFolder } from '../../output/draft.ts';
import { loadOutputFormat } from '../../output/formats/list.ts';
import { resultNames } from '../../output/result-shape.ts';
import { readHead } from '../../output/result-writer.ts';
import { type Merged, mergeSegments } from '../merge/merge-stage.ts';
import { rowCopierFor } from '../scan/map.ts';
import type { Reduction } from '../scan/receipts.ts';
import { attemptPrefix, type Stage } from '../stage.ts';
import { countRows, type Written } from './outcome.ts';

/** Makes the result from the proven attempts, or returns a stage that must come first. Its `file` may be a folder. */
export async function writeResult(
  reduction: Reduction,
): Promise<Stage | (Merged & Pick<Written, 'head' | 'files' | 'fileLines'> & { convertedBytes?: number })> {
  const { storage, run, plan, proven, finished } = reduction;
  const { job, shape } = plan;
  const rows = countRows(proven).kept;
  if (plan.rewrite) {
    const written = await (await import('../rewrite-stage.ts')).rewrite(reduction);
    if ('stage' in written) return written;
    const { location, bytes, warnings, files, fileLines } = written;
    plan.warnings.push(...warnings);
    return { file: { location, bytes, version: '' }, rows, files, fileLines };
  }

  const isRescanned = proven.some(({ needsRescan }) => needsRescan);
  if (isRescanned) {
    const stage = await (await import('../scan/rescan.ts')).rescan(reduction);
    if (stage) return stage;
  }
  const formatName = shape?.format ?? job.outputFormat ?? 'csv';
  const location = `${writingFolder(run)}result.${formatName}`;
  const logic = await logicFor(job);
  const copier = isRescanned ? undefined : await rowCopierFor(plan, logic);
  if (copier && shape) {
    const { file, firstRows } = await copier.join(storage, proven, location);
    return { file, rows, head: { columns: resultNames(shape), rows: firstRows } };
  }
  const format = await loadOutputFormat(shape ?? { format: formatName });
  const writeRows = async (to: string): Promise<Stage | Merged> => {
    if (!shape) return { file: await storage.put(to, ''), rows: 0 };
    if (logic.reduce) return mergeSegments(reduction, logic, shape, to);
    const parts = [Buffer.from(format.header(shape)), ...proven.flatMap(({ partial }) => partial ?? [])];
    return { file: await storage.concatenate(to, parts), rows };
  };
  const stage = format.converter && (await import('../convert-stage.ts'));
  const written =
    stage && finished.name === 'convert'
      ? await stage.rowsConvertedIn(storage, finished)
      : await writeRows(stage ? `${attemptPrefix(run, 'converted')}rows` : location);
  if ('stage' in written) return written;
  const file = stage ? await stage.convert(reduction, written, location) : written.file;
  if ('stage' in file) return file;
  const head = shape && (await readHead(storage, written.file, shape));
  return { ...written, file, head, convertedBytes: stage && written.file.bytes };
}
