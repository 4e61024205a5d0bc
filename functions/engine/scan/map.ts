/*
 * One task of the scan, of a rescan, or of the Probe stage. Bad data never fails it: a task that guessed its start wrongly
 * sees faults that are not there. So it notes them in its receipt, and Reduce judges once the boundaries are proven.
 */

import { loadInputFormat } from '../../input/formats/list.ts';
import type { RowCopier } from '../../input/input-format.ts';
import { MixedScanner } from '../../input/mixed-scanner.ts';
import type { JobLogic } from '../../jobs/job-logic.ts';
import { logicFor } from '../../jobs/logic-for.ts';
import { type Kernel, withKernel } from '../../kernel/kernel.ts';
import type { KeySet, StoredKeySet } from '../../keys/key-set.ts';
import type { LoadedLookup } from '../../keys/lookups/lookups.ts';
import type { ProbingSet } from '../../keys/sorted/partial-sets.ts';
import { MIB } from '../../limits.ts';
import { loadOutputFormat } from '../../output/formats/list.ts';
import type { KeyLoad } from '../../output/stage-costs.ts';
import { derivedColumnsOf } from '../../schema/derive.ts';
import { BufferedFile } from '../../sort/output-buffer.ts';
import { SegmentFile } from '../../sort/segments.ts';
import type { Storage } from '../../storage/storage.ts';
import { attemptPrefix, loadWork, type StageRef, type TaskFunction } from '../stage.ts';
import {
  attemptName,
  endsScan,
  loadFirstPlan,
  loadPlan,
  type Piece,
  PROBE_RECEIPT,
  RECEIPT,
  RESCAN_RECEIPT,
  type RunPlan,
  startsMidFile,
} from '../work-files.ts';
import { TaskScan } from './task-scan.ts';

/** A copier tells Reduce of each file's rows apart, which is too much to hold for more small files than this. */
const MAX_COPIED_SMALL_FILES = 20_000;

/** Each attempt writes files of its own, and last the receipt that names them. So running a task twice does no harm. */
export const runMapTask: TaskFunction = async (storage, run, stage, task, onBytes) => {
  const startedAt = Date.now();
  const isProbe = stage.name === 'probe';
  const plan = await (isProbe ? loadFirstPlan : loadPlan)(storage, run);
  const { job, first, shape, sourceColumns } = plan;
  if (!shape || !sourceColumns) throw new Error('A run with no records has no tasks.');
  const pieces = await loadWork<Piece[]>(storage, stage, task);
  const outputFormat = await loadOutputFormat(shape);
  const logic = isProbe ? withoutOutput(await logicFor(job)) : await logicFor(job);
  const derived = await derivedColumnsOf(job);
  const isRescan = stage.name === 'rescan';
  const mayRescan = !isRescan && first !== undefined && (await loadInputFormat(first.type)).isColumnar === true;
  const copier = isRescan || isProbe ? undefined : await rowCopierFor(plan, logic);
  const name = attemptName(task);
  const prefix = attemptPrefix(run, `map-${name}`);
  const partial = new BufferedFile(storage, `${prefix}partial`);
  const rejects = new BufferedFile(storage, `${prefix}rejects`);
  const keptId = (plan.lookups?.[0] ?? storedSetOf(plan))?.file.location;
  const receipt = await withKernel(keptId, async (kernel) => {
    const kept = keptId === undefined ? {} : await kernel.keep(keptId, () => loadTables(storage, kernel, plan));
    const probing = isProbe
      ? await openProbingSet(kernel, plan, stage, task.task, new SegmentFile(storage, `${prefix}probes`))
      : undefined;
    const keySet = probing ?? kept.keySet ?? (await openSortedSet(storage, kernel, plan, task.task));
    const scanner = new MixedScanner(kernel, storage);
    const encoder = outputFormat.createEncoder(partial, shape);
    const scan = new TaskScan({
      storage,
      kernel,
      job,
      logic,
      derived,
      sourceColumns,
      first,
      shape,
      keyFilter:
        keySet && new (await import('../../keys/key-filter.ts')).KeyFilter(kernel, keySet, job, logic.keyPolicy),
      lookups: kept.lookups && new (await import('../../keys/lookups/lookups.ts')).Lookups(kernel, job, kept.lookups),
      scanner,
      encoder,
      partial,
      rejects,
      task: task.task,
      mayRescan,
      isOnlyTask: stage.round === 1 && stage.taskCount === 1,
      memoryMb: plan.capacity.mapMemoryMb,
      copier,
      onBytes,
    });
    const { receipt } = scan;
    const scanAll = async (): Promise<void> => {
      receipt.rejects = await rejects.complete(async () => {
        receipt.partial = await partial.complete(() => scan.scanPieces(pieces, task.from), 'ifNotEmpty');
      }, 'ifNotEmpty');
    };
    if (probing) receipt.probed = await probing.record(scanAll);
    else await scanAll();
    return receipt;
  });
  const receiptName = isRescan ? RESCAN_RECEIPT + task.task : (isProbe ? PROBE_RECEIPT : RECEIPT) + name;
  await storage.put(run.work + receiptName, JSON.stringify({ ...receipt, startedAt, endedAt: Date.now() }));
  // A fault is certain only if the task did not have to guess where its first record starts.
  const endsRun = endsScan(receipt) && !startsMidFile(pieces);
  return { bytes: receipt.bytes, rows: receipt.tally.read, endsRun };
};

function storedSetOf({ keys }: RunPlan): StoredKeySet | undefined {
  return keys && 'file' in keys.set ? keys.set : undefined;
}

/** What a warm function keeps from task to task. */
async function loadTables(
  storage: Storage,
  kernel: Kernel,
  plan: RunPlan,
): Promise<{ keySet?: KeySet; lookups?: LoadedLookup[] }> {
  const [set, { lookups }] = [storedSetOf(plan), plan];
  return {
    keySet: set && (await (await import('../../keys/key-set.ts')).loadKeySet(storage, kernel, set)),
    lookups: lookups && (await (await import('../../keys/lookups/lookups.ts')).loadLookups(storage, kernel, lookups)),
  };
}

async function openProbingSet(
  kernel: Kernel,
  { capacity, sortedKeys }: RunPlan,
  stage: StageRef,
  task: number,
  output: SegmentFile,
): Promise<ProbingSet> {
  const { blockBytesFor, ProbingSet } = await import('../../keys/sorted/partial-sets.ts');
  const blockBytes = blockBytesFor(sortedKeys?.load as KeyLoad, capacity.platform);
  return new ProbingSet(kernel, { kinds: stage.keyColumns ?? [], task, output, blockBytes });
}

async function openSortedSet(
  storage: Storage,
  kernel: Kernel,
  plan: RunPlan,
  task: number,
): Promise<KeySet | undefined> {
  const { job, keys: { set } = {}, capacity } = plan;
  if (!set || 'file' in set) return undefined;
  const { keySetLimit } = await import('../../keys/key-set.ts');
  const { BlockSet, blockBytesFor } = await import('../../keys/sorted/partial-sets.ts');
  // It is held twice while it loads. On a local disk, many small reads cost less than the memory would.
  const loadBytes =
    capacity.platform === 'lambda'
      ? keySetLimit(capacity.mapMemoryMb, plan.workload?.lookupBytes) / 4
      : blockBytesFor(plan.sortedKeys?.load as KeyLoad, 'local');
  return BlockSet.open(storage, kernel, { sorted: set, task, matching: job, loadBytes });
}

/** A probe needs only what is looked up. A job that must miss no key looks up more than its rows' keys, in its mapper. */
function withoutOutput(logic: JobLogic): JobLogic {
  const nothing = async (): Promise<void> => undefined;
  return logic.missesNoKey ? logic : { ...logic, createMapper: () => ({ open: () => nothing, finish: nothing }) };
}

/** Where map tasks write the result's rows themselves, the input's format may be able to copy them with no text made. */
export async function rowCopierFor(plan: RunPlan, logic: JobLogic): Promise<RowCopier | undefined> {
  const { first, shape, inputCount, inputBytes } = plan;
  const hasManySmallFiles = inputCount > MAX_COPIED_SMALL_FILES && inputBytes < inputCount * MIB;
  if (!first || shape?.format !== first.type || logic.reduce || logic.rewriter || hasManySmallFiles) return undefined;
  return (await loadInputFormat(first.type)).loadRowCopier?.(shape);
}
