/*
 * Where a started job may read and write. IAM alone would not do: it refuses a write only after the scan has been paid
 * for, and it lets Plan read outputs and scratch files, which a job may not use as input.
 */

import { RowsiftError } from '../errors.ts';
import { INBOX, INBOX_RESULTS } from '../inbox/rules/folder.ts';
import { asList, pathOfItem } from '../schema/fields.ts';
import { type Job, tableItemsOf } from '../schema/job.ts';
import { spellOut } from '../schema/write-times.ts';
import { type Place, refuseUnreadable, resolveFolder, resolveLocation } from '../storage/locations.ts';
import { RESULTS, type Settings } from './names.ts';

export function checkReach(settings: Settings, job: Job): void {
  allowedOutput(settings, job);
  checkPublishable(settings, job);
  checkReadable(settings, job);
}

/** Undefined if the job leaves it to the default. */
export function allowedOutput(settings: Settings, job: Job): string | undefined {
  if (job.output === undefined) return undefined;
  const output = resolveFolder({ base: settings.data }, job.output);
  checkWritable(settings, output, `Choose another "output", such as "${RESULTS}my-run/"`);
  return output;
}

function checkPublishable(settings: Settings, job: Job): void {
  if (job.publish === undefined) return;
  const target = resolveLocation({ base: settings.data }, spellOut(job, job.publish)[0]);
  checkWritable(settings, target, `Choose another "publish", such as "${RESULTS}latest.csv"`);
}

function checkWritable({ data, writable, workBucket }: Settings, location: string, advice: string): void {
  const refuse = (reason: string): RowsiftError =>
    new RowsiftError('Denied', `Cannot write to ${location}: ${reason}.`);
  if (/\/\.\.?(\/|$)/.test(location)) throw refuse(`it has "." or ".." for a folder's name. ${advice}`);
  if ([data + INBOX, data + INBOX_RESULTS, `s3://${workBucket}/`].some((kept) => location.startsWith(kept))) {
    throw refuse(`that folder is kept for dropped files, their results or scratch files. ${advice}`);
  }
  if (writable.some((folder) => location.startsWith(folder))) return;
  throw refuse(`the stack may not write there. ${advice}, or add the folder to the stack's "writeTo" and deploy again`);
}

export function placeOnStack({ data, readable }: Settings): Place {
  return { base: data, readable };
}

/** What a manifest lists is checked when it is read. */
export function checkReadable(settings: Settings, job: Job): void {
  const place = placeOnStack(settings);
  const paths = [...asList(job.input), ...tableItemsOf(job)].map(pathOfItem);
  for (const path of paths.flatMap((each) => spellOut(job, each)))
    refuseUnreadable(place, resolveLocation(place, path));
}
