/* A mirror is a semi-join whose scan notes where the dropped records lie, and whose result is each file without them. */

import { refuseForeignMirror } from '../../output/claim.ts';
import type { Report } from '../../output/summary.ts';
import { withoutFixesFor } from '../../question.ts';
import { positionOf } from '../../schema/column-refs.ts';
import { derivedColumnsOf } from '../../schema/derive.ts';
import { asList } from '../../schema/fields.ts';
import { type Job, keyFileOf } from '../../schema/job.ts';
import { isErasure, NOT_FOR_MIRRORS, type SemiJoinJob } from '../../schema/semi-join.ts';
import type { JobLogic, Rewriter } from '../job-logic.ts';
import { listMirrorFiles, type MirrorFile } from './file-list.ts';
import { findKeyPlaces, jobKeyOf, spellingGroups } from './key-places.ts';
import { MirrorMapper } from './mirror-mapper.ts';
import { finishMirror, type MirrorReceipt, type MirrorWork, shareWork, writeFiles } from './mirror-writing.ts';
import { askAboutPassedOver, askAboutSpelling, emptyKeySet, type Judged, judgeScan } from './questions.ts';
import { scannedFiles } from './scan-notes.ts';

const ADVICE = 'A mirror must see the key of every row, so mend the file, or leave it out with "exclude".';

export async function mirrorLogic(job: SemiJoinJob): Promise<JobLogic> {
  const erases = isErasure(job);
  const derived = await derivedColumnsOf(job);
  const key = jobKeyOf(job, derived);
  const rewriter: Rewriter<MirrorFile, MirrorWork, MirrorReceipt> = {
    async listFiles(listing) {
      const files = await listMirrorFiles(listing);
      if (erases) askAboutPassedOver(job, listing.place, listing.sources);
      return files;
    },
    async checkStart(storage, output, keys) {
      if (keys?.set.keys === 0) throw emptyKeySet(keys.summary.file);
      await refuseForeignMirror(storage, output);
    },
    async divide({ leavingOut }, files, scans) {
      const scanned = scannedFiles(scans);
      const named = files.flatMap(({ input }): Judged['files'] => {
        const found = input && scanned.get(input.index);
        return found ? [[input.name, found]] : [];
      });
      judgeScan({ job, key, files: named, leavingOut });
      return shareWork(job, files, scanned, scans.length);
    },
    runTask: (...task) => writeFiles(job, ...task),
    finish: (...done) => finishMirror(job, ...done),
  };
  return {
    fileColumns: [],
    keyPolicy: erases ? 'others' : 'matching',
    selectsInMap: true,
    // A file needs only one spelling of a key column, which is checked once it is scanned.
    mayLackColumns: erases && spellingGroups(key).length < key.sources.length,
    missesNoKey: erases,
    findTypes(file) {
      // This is the first that a job sees of the first file.
      if (erases) askAboutSpelling(job, key, file);
      return [];
    },
    resultColumns: (first) => first.rowColumns(undefined),
    // A mirror takes no cells from the scan, so its files need not share their columns.
    bind(file) {
      if (erases) askAboutSpelling(job, key, file);
      const notes = erases ? findKeyPlaces(key, file, job.format?.header === true) : undefined;
      const audited = notes ? [...notes.lookalikes, ...notes.collections] : [];
      return { group: audited.map(({ column }) => column), values: [], output: [], notes };
    },
    createMapper: (context) => new MirrorMapper(context, job, key, derived),
    // A mirror keeps what it is not shown, and a file with no total ends in a row that may have to be erased.
    seesTotals: true,
    rewriter,
    adaptError: (error) => withoutFixesFor(NOT_FOR_MIRRORS, error, ADVICE),
    adaptReport: erases ? (report) => withoutCells(job, report) : undefined,
  };
}

/** An erasure's summary and report are kept as its record, so they quote no row, nor a filter that could name a key. */
function withoutCells(job: SemiJoinJob, { summary, badRows, ...report }: Report): Report {
  const keys = keyFileOf(job);
  const filter = JSON.stringify(keys?.where ?? '').toLowerCase();
  const keyColumns = asList(keys?.column ?? job.onAny ?? job.on);
  // The key's column may also go by its position, be the only one, or be what the key is derived from.
  const hasOtherNames = keys?.derive || /"\d+\\?"/.test(filter) || (summary.keyFile?.format?.columnCount ?? 1) === 1;
  const isNamed = keyColumns.some((ref) => positionOf(ref) !== undefined || filter.includes(String(ref).toLowerCase()));
  const mayNameKey = keys?.where && (hasOtherNames || isNamed);
  return {
    ...report,
    badRows: badRows.map((row) => ({ ...row, text: '' })),
    summary: {
      ...summary,
      error: summary.error && { ...summary.error, excerpt: undefined },
      job: mayNameKey ? ({ ...job, keys: { ...keys, where: { '(withheld)': '' } } } as Job) : summary.job,
    },
  };
}
