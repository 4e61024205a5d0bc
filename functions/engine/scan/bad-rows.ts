/* Bad rows, judged only once the boundaries are proven, and handed back in `_rejects.csv`. */

import { BEARS_OUT, type StyleNotes } from '../../binding/styles-across-files.ts';
import { excerptOf, type Fix } from '../../errors.ts';
import type { WaysOut } from '../../input/format-question.ts';
import { formatRecord } from '../../kernel/strict-text.ts';
import type { BadRow } from '../../output/summary.ts';
import { question } from '../../question.ts';
import type { FormatOptions } from '../../schema/format.ts';
import type { Job } from '../../schema/job.ts';
import { BufferedFile } from '../../sort/output-buffer.ts';
import { SegmentReader } from '../../sort/segments.ts';
import type { Storage } from '../../storage/storage.ts';
import { sumOf } from '../../sum.ts';
import { asSpreadsheetText } from '../../values/text.ts';
import { mostBadRowsKept, type RejectKey } from '../work-files.ts';
import type { TaskAttempt } from './receipts.ts';

/** Where there were too many to count, the fix offers this many times those that were noted. */
const UNCOUNTED_FACTOR = 100;
const READERS_AHEAD = 16;
const SHOWN_BAD_ROWS = 10;

type RawBadRow = Omit<BadRow, 'text'> & WaysOut & { text: Buffer };

/** In input order. A row's text is valid until the next is asked for. */
async function* readBadRows(storage: Storage, proven: TaskAttempt[], limit: number): AsyncGenerator<RawBadRow> {
  const waiting = proven.filter((attempt) => attempt.rejects).reverse();
  const started: { attempt: TaskAttempt; reader: SegmentReader; loaded: Promise<boolean> }[] = [];
  let left = limit;
  try {
    while (left > 0 && started.length + waiting.length > 0) {
      while (started.length < Math.min(READERS_AHEAD, left) && waiting.length > 0) {
        const attempt = waiting.pop() as TaskAttempt;
        const file = attempt.rejects as NonNullable<TaskAttempt['rejects']>;
        const reader = new SegmentReader(storage, { file, range: [0, file.bytes] });
        const loaded = reader.load();
        // It is awaited in its turn. Until then a failure must not count as unhandled.
        loaded.catch(() => undefined);
        started.push({ attempt, reader, loaded });
      }
      const { attempt, reader, loaded } = started[0];
      for (let hasRow = await loaded; hasRow && left-- > 0; hasRow = reader.advance() || (await reader.load())) {
        const { bytes, keyStart, keyEnd, valueEnd } = reader.entry;
        const [piece, line, cause, ways]: RejectKey = JSON.parse(bytes.toString('utf8', keyStart, keyEnd));
        yield {
          file: attempt.pieces[piece].name,
          line: attempt.lineOffset + line,
          cause,
          ...ways,
          text: bytes.subarray(keyEnd, valueEnd),
        };
      }
      started.shift()?.reader.close();
    }
  } finally {
    for (const { reader } of started) reader.close();
  }
}

export async function firstBadRows(storage: Storage, proven: TaskAttempt[]): Promise<(BadRow & WaysOut)[]> {
  const rows: (BadRow & WaysOut)[] = [];
  for await (const row of readBadRows(storage, proven, SHOWN_BAD_ROWS))
    rows.push({ ...row, text: excerptOf(row.text) });
  return rows;
}

export async function writeRejects(storage: Storage, location: string, job: Job, proven: TaskAttempt[]): Promise<void> {
  const output = new BufferedFile(storage, location);
  await output.complete(async () => {
    output.appendText('file,line,cause,text\n');
    for await (const { file, line, cause, text } of readBadRows(storage, proven, mostBadRowsKept(job))) {
      output.appendText(
        `${formatRecord([asSpreadsheetText(file), String(line), cause, asSpreadsheetText(text.toString())], ',')}\n`,
      );
      if (output.isFull) await output.flush();
    }
  });
}

/** Throws if there are more bad rows than the job allows, or if every row is bad. */
export function checkBadRows(job: Job, proven: TaskAttempt[], [first, ...others]: (BadRow & WaysOut)[]): void {
  const bad = sumOf(proven, ({ tally }) => tally.bad);
  const rows = sumOf(proven, ({ tally }) => tally.read - tally.nonRows);
  const isWholeCount = !proven.at(-1)?.endsRun;
  const areAllBad = bad > 0 && bad === rows && isWholeCount;
  if (bad <= job.maxBadRows && !areAllBad) return;
  const most = mostBadRowsKept(job);
  const amount = bad > most ? `over ${most}` : `${isWholeCount ? '' : 'at least '}${bad}`;
  const count = `There ${amount === '1' ? 'is 1 bad row' : `are ${amount} bad rows`} and maxBadRows is ${job.maxBadRows}.`;
  const found = areAllBad && bad <= most ? 'Every row is bad.' : count;
  // Past `most` the scan has stopped counting.
  const allowing = { maxBadRows: bad > most ? UNCOUNTED_FACTOR * most : bad };
  // Raising `maxBadRows` is offered only if most rows are good, and the first bad one is not merely ambiguous.
  // It cannot help a scan that ended at a fault.
  const hasFault = proven.at(-1)?.stop?.fault !== undefined;
  const mayAllow = 2 * bad < rows && !first.isInDoubt && !hasFault;
  // It would also set aside a later row that is ambiguous, so that row's own fixes are offered too.
  const laterDoubt = !first.isInDoubt && (mayAllow || hasFault) ? others.find((row) => row.isInDoubt) : undefined;
  const offered = [...(first.fixes ?? []), ...(mayAllow ? [allowing] : []), ...(laterDoubt?.fixes ?? [])];
  const styles = proven.map((attempt) => attempt.styles);
  const helpful = offered.filter((fix) => !isContradicted(fix, styles));
  const fixes = [...new Map(helpful.map((fix) => [JSON.stringify(fix), fix])).values()];
  const advice =
    helpful.length < offered.length
      ? ' Other values are written as "format" says, so no setting suits all: read each kind in a job of its own.'
      : '';
  throw question(`${first.file}, line ${first.line}: this row ${first.cause}. ${found}${advice}`, fixes, {
    excerpt: first.text,
  });
}

/** Whether the fix changes a setting that some file needs as it is, and so would only make other rows bad. */
function isContradicted(fix: Fix, notes: StyleNotes[]): boolean {
  const traits = notes.flatMap((each) => Object.values(each));
  const { decimal, dateOrder } = (fix.format ?? {}) as FormatOptions;
  return traits.some((found) => (decimal && found[BEARS_OUT.number]) || (dateOrder && found[BEARS_OUT.date]));
}
