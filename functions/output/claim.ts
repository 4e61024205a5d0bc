/* An output folder belongs to the run named in its claim file, which is only ever written conditionally. */
import { RowsiftError } from '../errors.ts';
import { DRAFT_PREFIX, type Storage } from '../storage/storage.ts';
import { MIRROR_FOLDER, OUTPUT_FILES, RESULT_FILES, RESULT_SIGNS } from './files.ts';

/** A run, as far as its output folder is concerned. */
export interface Claimant {
  /** Unique to this execution. */
  id: string;
  output: string;
  /**
   * Set where the run may follow another into the folder: its files are written here first, and then swapped in.
   * On the stack a folder has one run, whose role can delete nothing, so there the files are written in place.
   */
  draft?: string;
}

/** Which used output folders may be taken over: those of failed runs, or any. */
export type Reuse = 'failed' | 'any';

/** What is read of a claim or a summary. `version` is the file's own, and the rest are absent if it is not rowsift's. */
interface RunRecord {
  version: string;
  runId?: unknown;
  status?: unknown;
  result?: unknown;
  /** In a claim: the run before was killed while it swapped its files in, so no summary says which are results. */
  followsSwap?: unknown;
}

/** The hidden name under which one of an output folder's files is written on disk. */
const UNFINISHED_FILE = /^\.(result|_\w+)\.\w+\.\d+-\w+\.tmp$/;

/** Safe to repeat for the same run. */
export async function claimOutput(storage: Storage, run: Claimant, reuse?: Reuse): Promise<void> {
  // The claim is read first: whatever another run does after that fails the conditional write below.
  const claim = await readRunRecord(storage, run.output + OUTPUT_FILES.claim);
  if (claim?.runId === run.id) return;
  const [summary, result] = await Promise.all([
    readRunRecord(storage, run.output + OUTPUT_FILES.summary),
    holdsResult(storage, run.output),
  ]);
  // A failed summary of an earlier owner says nothing of the run that holds the claim now.
  const failed = !result && summary?.status === 'failed' && (!claim || claim.runId === summary.runId);
  const mayReuse = reuse === 'any' || (reuse === 'failed' && failed);
  if (!mayReuse && result) throw taken(run, 'already holds a result', reuse);
  if (!mayReuse && summary) throw taken(run, 'holds the summary of another run', reuse);
  if (!mayReuse && claim) throw taken(run, 'belongs to another run, which is still going or was killed', reuse);

  // Found before the claim is written, so none of these can be the work of a run that takes over from this one.
  const leftovers = run.draft ? await findLeftovers(storage, run.output, claim?.runId) : [];
  const lastDraft = `${run.output}${DRAFT_PREFIX}${claim?.runId}/`;
  const followsSwap =
    claim && !summary && (claim.followsSwap || (await storage.stat(lastDraft + OUTPUT_FILES.summary)));
  const content = claimFor(run.id, followsSwap ? true : undefined);
  const written = await storage.putIf(run.output + OUTPUT_FILES.claim, content, claim?.version);
  if (!written && !(await ownsOutput(storage, run))) throw taken(run, 'was just claimed by another run', undefined);
  if (failed) leftovers.push(OUTPUT_FILES.summary, OUTPUT_FILES.report, OUTPUT_FILES.rejects);
  for (const name of leftovers) {
    await (name.endsWith('/') ? storage.removeFolder(run.output + name) : storage.remove(run.output + name));
  }
}

export async function holdsResult(storage: Storage, output: string): Promise<boolean> {
  return (await Promise.all(RESULT_SIGNS.map((name) => storage.stat(output + name)))).some(Boolean);
}

/** The names of the result files that earlier runs may have left. A file of any other such name is the user's own. */
export async function earlierResultFiles(storage: Storage, output: string): Promise<string[]> {
  const [claim, summary] = await Promise.all(
    [OUTPUT_FILES.claim, OUTPUT_FILES.summary].map((name) => readRunRecord(storage, output + name)),
  );
  // Summaries have not always named their result.
  const named = summary?.status === 'succeeded' && (summary.result ?? RESULT_FILES[0]);
  return RESULT_FILES.filter((name) => claim?.followsSwap || name === named);
}

/** A mirror takes the place of all that `result/` holds, which must therefore be an earlier mirror or nothing. */
export async function refuseForeignMirror(storage: Storage, output: string): Promise<void> {
  if (await storage.stat(output + OUTPUT_FILES.mirrored)) return;
  for await (const { location } of storage.list(output + MIRROR_FOLDER)) {
    const problem = `${output}${MIRROR_FOLDER} holds files that are not a finished mirror's, such as ${location}.`;
    throw new RowsiftError('OutputTaken', `${problem} Move them away, or choose another output folder.`);
  }
}

export async function ownsOutput(storage: Storage, run: Claimant): Promise<boolean> {
  return (await readRunRecord(storage, run.output + OUTPUT_FILES.claim))?.runId === run.id;
}

/** Returns the claim, pinned. */
export async function requireClaim(storage: Storage, run: Claimant): Promise<{ location: string; version: string }> {
  const location = run.output + OUTPUT_FILES.claim;
  const claim = await readRunRecord(storage, location);
  if (claim?.runId !== run.id) throw takenOver(run);
  return { location, version: claim.version };
}

export function takenOver({ output }: Claimant): RowsiftError {
  return new RowsiftError('OutputTaken', `Another run has taken over the output folder ${output}.`);
}

/** Hands the folder back to the run whose summary it holds, or else frees it. For a run that did not succeed. */
export async function releaseOutput(storage: Storage, run: Claimant): Promise<void> {
  const location = run.output + OUTPUT_FILES.claim;
  const claim = await readRunRecord(storage, location);
  if (claim?.runId !== run.id) return;
  const summary = await readRunRecord(storage, run.output + OUTPUT_FILES.summary);
  if (typeof summary?.runId !== 'string') await storage.remove(location);
  else if (summary.runId !== run.id) await storage.putIf(location, claimFor(summary.runId), claim.version);
}

function claimFor(runId: string, followsSwap?: true): string {
  return `${JSON.stringify({ runId, followsSwap })}\n`;
}

/** The names of the drafts and unfinished files of runs that were killed, or are about to lose the folder. */
async function findLeftovers(storage: Storage, output: string, lastOwner: unknown): Promise<string[]> {
  const isDraft = (path: string): boolean => path.startsWith(DRAFT_PREFIX);
  const isLeftover = (path: string): boolean => isDraft(path) || UNFINISHED_FILE.test(path);
  const hints = { skipFolder: (path: string) => !isDraft(path), skipFile: (path: string) => !isLeftover(path) };
  const names = new Set<string>();
  // No listing shows a draft that is still empty.
  if (typeof lastOwner === 'string' && /^[\w-]+$/.test(lastOwner)) names.add(`${DRAFT_PREFIX}${lastOwner}/`);
  for await (const { location } of storage.list(output, { prefix: '.', ...hints })) {
    const path = location.slice(output.length);
    if (isLeftover(path)) names.add(path.replace(/\/.*/s, '/'));
  }
  return [...names];
}

async function readRunRecord(storage: Storage, location: string): Promise<RunRecord | undefined> {
  const file = await storage.get(location);
  if (!file) return undefined;
  try {
    const { runId, status, result, followsSwap } = JSON.parse(file.content.toString());
    return { version: file.version, runId, status, result, followsSwap };
  } catch {
    return { version: file.version };
  }
}

/** Only the command line reuses folders, so only it has the flag to offer. */
function taken(run: Claimant, state: string, reuse: Reuse | undefined): RowsiftError {
  const advice = reuse ? 'Choose another folder, or pass --overwrite.' : 'Choose another "output".';
  return new RowsiftError('OutputTaken', `The output folder ${run.output} ${state}. ${advice}`);
}
