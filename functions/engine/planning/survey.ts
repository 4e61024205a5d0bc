/* What Plan learns before any row is scanned: which files there are, what the result looks like, and what tasks it takes. */

import { explainAbsentColumn } from '../../binding/absent-columns.ts';
import {
  type ChosenInputs,
  chooseInputs,
  type FirstInput,
  findFirstInput,
  pin,
  shapeColumns,
  shapeResult,
} from '../../binding/choose-inputs.ts';
import { InputReader, rowsRequest } from '../../binding/input-reader.ts';
import { AbsentColumn } from '../../binding/other-columns.ts';
import { StyleInDoubt } from '../../binding/value-style.ts';
import type { RowsiftError } from '../../errors.ts';
import { findSources, type Sources } from '../../input/sources/sources.ts';
import type { JobLogic, Rewriter } from '../../jobs/job-logic.ts';
import { logicFor, sortsWholeInput } from '../../jobs/logic-for.ts';
import type { KeyOptions } from '../../keys/build-keys.ts';
import type { KeyFile, KeySource } from '../../keys/key-file.ts';
import type { OpenLookup } from '../../keys/lookups/lookup-files.ts';
import { MAX_MERGE_BYTES } from '../../limits.ts';
import { NO_COLUMNS, type ResultShape } from '../../output/result-shape.ts';
import { LISTED_INPUTS } from '../../output/summary.ts';
import { positionOf } from '../../schema/column-refs.ts';
import { derivedColumnsOf } from '../../schema/derive.ts';
import type { DerivedColumn } from '../../schema/expression.ts';
import { asList } from '../../schema/fields.ts';
import { type Job, keyFileOf } from '../../schema/job.ts';
import { lookupsOf } from '../../schema/lookup.ts';
import { keyWidthOf } from '../../schema/matching.ts';
import { doubtfulNots } from '../../schema/where.ts';
import { displayName, type Place } from '../../storage/locations.ts';
import { folderOf, type ListedFile, refuseArchived, type Storage } from '../../storage/storage.ts';
import { sumOf } from '../../sum.ts';
import type { PlanRequest } from '../run.ts';
import { measureWorkload } from '../run-cost.ts';
import type { Piece, RunPlan } from '../work-files.ts';
import { divideInput } from './divide-input.ts';

export interface Survey {
  tasks: Piece[][];
  /** A dry run lists these, and any other run fails with the first. */
  limitsPassed: RowsiftError[];
  /** Set if the result is a folder. */
  rewrite?: { rewriter: Rewriter; files: unknown[] };
  /** Absent if the job has no keys, or nothing needs them. */
  keys?: { file: KeyFile; options: KeyOptions };
  /** Absent if the job has none, or the input no records. */
  lookups?: OpenLookup[];
}

/**
 * Gives `use` the survey while its key file is open. What is found goes into `draft` at once, so that the summary of a
 * failure can show it.
 */
export async function withSurvey<T>(
  storage: Storage,
  draft: RunPlan,
  request: PlanRequest,
  use: (survey: Survey) => Promise<T> | T,
): Promise<T> {
  const { job, capacity } = draft;
  const derived = await derivedColumnsOf(job);
  const { sources, sourceColumns, inputs, listed, models, rewrite, lookups, lookupBytes } = await listInputs(
    storage,
    draft,
    request,
    derived,
  );
  const reader = new InputReader(storage, job, await logicFor(job), derived, sourceColumns);
  const explain = async (error: unknown): Promise<never> => {
    // An expression wraps the errors of the columns in it.
    const doubt = [error, (error as Error).cause].find((each) => each instanceof StyleInDoubt);
    if (doubt && models.length > 1)
      throw await (await import('../../binding/style-in-doubt.ts')).explainStyleInDoubt(doubt, reader, models);
    throw error instanceof AbsentColumn ? await explainAbsentColumn(error, storage, reader, models) : error;
  };
  const first = await findFirstInput(reader, models).catch(explain);
  const { missesNoKey } = reader.logic;
  const columnsWithoutInput = first ? undefined : reader.logic.columnsWithoutInput;
  const pathTasks = missesNoKey ? tasksForPaths(request.place, sources, inputs) : [];
  if (!first && !columnsWithoutInput && !missesNoKey) {
    draft.warnings.push('The input holds no records, so the result is empty and has no header.');
    return use({ tasks: [], limitsPassed: [], rewrite });
  }

  const keyFiles = sources.keyFiles.map((file) => ({
    ...pin(request.place, file),
    listed: file.columns,
    source: file,
  }));
  const keyFile = await openKeys(storage, draft, keyFiles, first, reader).catch(explain);
  const inputExample = keyFile && first && (await exampleKey(job, reader, first).catch(explain));
  const keysFor = (shape: ResultShape): Survey['keys'] =>
    keyFile && { file: keyFile, options: { ...keyOptionsOf(draft), logic: reader.logic, shape, inputExample } };
  try {
    if (!first) {
      draft.warnings.push('The input holds no records.');
      draft.shape = shapeColumns(job, columnsWithoutInput ?? { ...NO_COLUMNS, inputWidth: 0, added: [] }, 'The result');
      // Files with no records may still have a key in a comment.
      const written = missesNoKey ? inputs.filter(({ file }) => file.bytes > 0) : [];
      const tasks = [...(written.length > 0 ? [written] : []), ...pathTasks];
      return await use({ tasks, limitsPassed: [], rewrite, keys: keysFor(draft.shape) });
    }
    const tables = [...asList(keyFile), ...(lookups ?? []).map(({ file }) => file)];
    for (const { content } of tables) {
      if (!sources.keysAmongInputs || !content) continue;
      const { askAboutKeysAmongInputs } = await import('../../input/sources/earlier-results.ts');
      askAboutKeysAmongInputs(sources.keysAmongInputs, first.file.format, content.open.table.format);
    }
    const shape = shapeResult(job, reader, first, keyFile?.otherColumns ?? NO_COLUMNS);
    draft.first = first.file;
    draft.shape = shape;

    const { tasks, formats, limitsPassed, readVolume } = await divideInput(reader, inputs, first, shape, draft);
    tasks.push(...pathTasks);
    draft.workload = measureWorkload(
      draft,
      listed,
      tables.flatMap(({ files }) => files),
      tasks.length,
      rewrite ? undefined : readVolume,
    );
    if (keyFile)
      draft.workload.rows = (await import('../../keys/key-file.ts')).estimateRows(first.open, draft.inputBytes);
    draft.workload.lookupBytes = lookupBytes;
    draft.workload.rewritesInput = rewrite !== undefined;
    for (const [index, format] of formats) draft.inputs[index].format = format;
    if (capacity.platform === 'lambda' && (await sortsWholeInput(job)) && draft.inputBytes > MAX_MERGE_BYTES)
      limitsPassed.push((await import('../merge/limits-passed.ts')).mergeTooLarge());

    return await use({ tasks, limitsPassed, rewrite, keys: keysFor(shape), lookups });
  } catch (error) {
    return await explain(error);
  } finally {
    keyFile?.content?.open.data.close();
  }
}

/** Finds the files that the job reads, and refuses those that it cannot. */
async function listInputs(
  storage: Storage,
  draft: RunPlan,
  request: PlanRequest,
  derived: DerivedColumn[],
): Promise<ChosenInputs & Pick<Survey, 'rewrite' | 'lookups'> & { sources: Sources; lookupBytes?: number }> {
  const { job } = draft;
  const { place, run } = request;
  const logic = await logicFor(job);
  const { rewriter } = logic;
  const sources = request.sources ?? (await findSources(storage, job, place, { output: run.output }));
  draft.warnings.push(
    ...(sources.warnings ?? []),
    ...doubtfulNots(job.where),
    ...doubtfulNots(keyFileOf(job)?.where, 'keys.where'),
    ...lookupsOf(job).flatMap(([name, { where }]) => doubtfulNots(where, `lookup.${name}.where`)),
  );
  // Recorded twice, since choosing among the files can fail too.
  recordInputs(draft, place, sources.inputs);
  const opened =
    sources.lookupFiles &&
    (await (await import('./plan-lookups.ts')).openLookups(storage, draft, { logic, derived, place, sources }));
  const tables = opened?.lookups.map(({ table }) => table);
  const chosen = await chooseInputs(storage, job, logic, derived, place, sources, tables);
  const { sourceColumns, inputs, listed, models } = chosen;
  recordInputs(draft, place, listed);
  draft.sourceColumns = sourceColumns;
  draft.skippedFiles = sources.inputs.length - inputs.length;
  if (models !== inputs && models.length > 0) draft.warnings.push('"where" rules out every file by its path.');
  refuseArchived(listed);
  if (!rewriter) return { ...chosen, ...opened, sources };
  const files = await rewriter.listFiles({ storage, place, output: run.output, sources, inputs, listed });
  return { ...chosen, ...opened, sources, rewrite: { rewriter, files } };
}

/**
 * For a job that must know whether a `name=value` folder holds a key, though no row lies there. The pieces are the empty
 * inputs, and one passed-over file of each other such folder, which is given as empty so that it is not read.
 */
function tasksForPaths(place: Place, { passedOver = [] }: Sources, inputs: Piece[]): Piece[][] {
  const others = new Map(passedOver.map((file) => [folderOf(file.location), file]));
  for (const { file } of inputs) others.delete(folderOf(file.location));
  const unread = [...others.values()].map(({ location, version }, after) => ({
    index: inputs.length + after,
    name: displayName(place, location),
    file: { location, version, bytes: 0 },
  }));
  const pieces = [...inputs, ...unread].filter(({ file }) => file.bytes === 0 && file.location.includes('='));
  return pieces.length > 0 ? [pieces] : [];
}

function recordInputs(draft: RunPlan, place: Place, files: ListedFile[]): void {
  draft.inputs = files
    .slice(0, LISTED_INPUTS)
    .map(({ location, version, bytes }) => ({ file: displayName(place, location), version, bytes }));
  draft.inputCount = files.length;
  draft.inputBytes = sumOf(files, ({ bytes }) => bytes);
}

async function openKeys(
  storage: Storage,
  { job, capacity }: RunPlan,
  files: KeySource[],
  first: FirstInput | undefined,
  { keyColumns, logic }: InputReader<JobLogic>,
): Promise<KeyFile | undefined> {
  const fields = keyFileOf(job);
  if (!fields) return undefined;
  const { openKeyFiles } = await import('../../keys/key-file.ts');
  const names = first
    ? first.file.format.names && keyColumns.map((ref) => first.open.sampled.nameOf(ref) ?? '')
    : keyColumns.some(positionOf)
      ? undefined
      : keyColumns.map(String);
  const areNamesGuessed = !job.format?.header && !job.format?.columns && keyColumns.every(positionOf);
  const inputKey = { names, width: keyWidthOf(job), match: job.match, missesNoKey: logic.missesNoKey, areNamesGuessed };
  return openKeyFiles(
    storage,
    files,
    fields,
    inputKey,
    rowsRequest(job, logic, 'keys'),
    capacity.platform === 'lambda',
  );
}

export function keyOptionsOf({ job, capacity }: RunPlan): Omit<KeyOptions, 'logic' | 'shape'> {
  const { match, ignoreCase } = job;
  const { mapMemoryMb } = capacity;
  return { match, ignoreCase, mapMemoryMb, keyWidth: keyWidthOf(job), where: keyFileOf(job)?.where };
}

async function exampleKey(job: Job, reader: InputReader, { open }: FirstInput): Promise<string | undefined> {
  const { exampleIn } = await import('../../keys/key-file.ts');
  return exampleIn(
    open.sampled,
    reader.keyColumns.slice(0, keyWidthOf(job)).map((ref) => open.sampled.column(ref)),
  );
}
