/* The fix for a file that does not belong with the other inputs. */
import type { Fix } from '../../errors.ts';
import { asList } from '../../schema/fields.ts';
import type { Job } from '../../schema/job.ts';
import { escapeGlob } from './globs.ts';

/**
 * How the job comes by its files, which go by the names that messages give them. With several folders there is none, as
 * a pattern for a file in one could take a file from another too.
 */
export type InputOrigin =
  /** What the names start with, below which `exclude` matches. */
  | { folder: string }
  /** The job names each file. */
  | { items: { path: string; name: string }[] };

/** None if no change to the job leaves out just these files. */
export function fixesLeavingOut(job: Job, origin: InputOrigin | undefined, files: string[]): Fix[] {
  if (!origin) return [];
  if ('items' in origin) {
    const input = origin.items.filter(({ name }) => !files.includes(name)).map(({ path }) => path);
    return input.length > 0 ? [{ input }] : [];
  }
  if (!files.every((name) => name.startsWith(origin.folder))) return [];
  const patterns = files.map((name) => `/${escapeGlob(name.slice(origin.folder.length))}`);
  return [{ exclude: [...asList(job.exclude), ...patterns] }];
}
