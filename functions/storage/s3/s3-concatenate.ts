import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { RowsiftError } from '../../errors.ts';
import { GIB, MIB, REQUESTS_AT_ONCE } from '../../limits.ts';
import { sumOf } from '../../sum.ts';
import { folderOf, type PinnedFile, type Precondition, type Storage } from '../storage.ts';
import type { S3Connection } from './s3-connection.ts';
import { explainS3Error } from './s3-errors.ts';
import { MultipartUpload } from './s3-writer.ts';

/*
 * How to join files within S3's rules: at most 10,000 parts, each of 5 MiB to 5 GiB but for a smaller last one.
 * What is large enough is copied inside S3. Anything smaller is fetched, with just enough of what follows to make a part.
 */

const MAX_PARTS = 10_000;
export const MIN_PART_BYTES = 5 * MIB;
const MAX_PART_BYTES = 5 * GIB;
/** A large file is copied as several parts, which run side by side. All the copies make about this many at most. */
const COPY_CUTS = 2000;
/** The usual size of a copied part. */
const COPY_BYTES = 128 * MIB;

interface Slice {
  source: Uint8Array | PinnedFile;
  start: number;
  end: number;
}

type PlannedPart =
  | { kind: 'copy'; file: PinnedFile; start: number; end: number }
  /** Under twice the smallest part, held in memory. */
  | { kind: 'upload'; slices: Slice[] }
  /** Joined into a scratch object first, so that many parts count as one. */
  | { kind: 'staged'; slices: Slice[] };

export function wholeSlice(source: Uint8Array | PinnedFile): Slice {
  return { source, start: 0, end: source instanceof Uint8Array ? source.length : source.bytes };
}

export function bytesInSlices(slices: Slice[]): number {
  return sumOf(slices, ({ start, end }) => end - start);
}

export function planParts(slices: Slice[]): PlannedPart[] {
  const direct = directParts(slices);
  if (direct.length <= MAX_PARTS) return direct;

  // There are too many parts, so the first bytes are joined beforehand into scratch objects of 5 GiB, one part each.
  // Those bytes are copied twice, so a binary search finds the fewest such objects that bring the count within the limit.
  const total = bytesInSlices(slices);
  let enough = Math.ceil(total / MAX_PART_BYTES);
  if (enough > MAX_PARTS) {
    const advice = 'Run the job on parts of the input, or keep fewer columns with "select".';
    throw new RowsiftError('LimitPassed', `The result would pass the 48.8 TiB that an S3 object holds. ${advice}`);
  }
  const restAfter = (staged: number): PlannedPart[] => directParts(between(slices, staged * MAX_PART_BYTES, total));
  for (let tooFew = 0; enough - tooFew > 1; ) {
    const middle = (tooFew + enough) >> 1;
    if (middle + restAfter(middle).length <= MAX_PARTS) enough = middle;
    else tooFew = middle;
  }
  const staged = Array.from({ length: enough }, (_, index): PlannedPart => {
    return { kind: 'staged', slices: between(slices, index * MAX_PART_BYTES, (index + 1) * MAX_PART_BYTES) };
  });
  return [...staged, ...restAfter(enough)];
}

function directParts(slices: Slice[]): PlannedPart[] {
  const copyBytes = Math.min(MAX_PART_BYTES, Math.max(COPY_BYTES, Math.ceil(bytesInSlices(slices) / COPY_CUTS)));
  const parts: PlannedPart[] = [];
  let gathered: Slice[] = [];
  let gatheredBytes = 0;
  for (const { source, start, end } of slices) {
    for (let at = start; at < end; ) {
      const left = end - at;
      if (gatheredBytes === 0 && left >= MIN_PART_BYTES && !(source instanceof Uint8Array)) {
        const length = Math.ceil(left / Math.ceil(left / copyBytes));
        parts.push({ kind: 'copy', file: source, start: at, end: at + length });
        at += length;
        continue;
      }
      const needed = MIN_PART_BYTES - gatheredBytes;
      // A rest too small to copy would only be fetched by a second request.
      const length = left - needed < MIN_PART_BYTES ? left : needed;
      gathered.push({ source, start: at, end: at + length });
      gatheredBytes += length;
      at += length;
      if (gatheredBytes < MIN_PART_BYTES) continue;
      parts.push({ kind: 'upload', slices: gathered });
      gathered = [];
      gatheredBytes = 0;
    }
  }
  return gatheredBytes > 0 ? [...parts, { kind: 'upload', slices: gathered }] : parts;
}

/** The slices that make up bytes `from` up to `to` of the joined file. */
function between(slices: Slice[], from: number, to: number): Slice[] {
  const found: Slice[] = [];
  let offset = 0;
  for (const { source, start, end } of slices) {
    const first = Math.max(start, start + from - offset);
    const last = Math.min(end, start + to - offset);
    if (first < last) found.push({ source, start: first, end: last });
    offset += end - start;
    if (offset >= to) break;
  }
  return found;
}

/** S3 does the work of a copy, and this many join some terabytes within a function's time. */
export const COPIES_AT_ONCE = 96;
/** Each holds up to 10 MiB. */
const UPLOADS_AT_ONCE = 8;

interface PartStore extends Pick<Storage, 'open' | 'remove'> {
  put(location: string, content: Uint8Array, only?: Precondition): Promise<PinnedFile>;
}

/** Carries out a part plan. After a failure no new request starts, and the upload is aborted once the rest are in. */
export async function joinSlices(
  storage: PartStore,
  connection: S3Connection,
  location: string,
  slices: Slice[],
  only?: Precondition,
): Promise<PinnedFile> {
  const parts = planParts(slices);
  const upload = new MultipartUpload(connection, location, only);
  const fetching = pLimit(REQUESTS_AT_ONCE);
  const lanes = { copy: pLimit(COPIES_AT_ONCE), upload: pLimit(UPLOADS_AT_ONCE), staged: pLimit(1) };
  const failures: unknown[] = [];

  async function attempt(step: () => Promise<unknown>): Promise<void> {
    if (failures.length === 0) await step().catch((error) => failures.push(error));
  }

  async function gather(pieces: Slice[]): Promise<Buffer> {
    const content = Buffer.allocUnsafe(bytesInSlices(pieces));
    let offset = 0;
    const fetches = pieces.map(({ source, start, end }) => {
      const target = content.subarray(offset, offset + end - start);
      offset += target.length;
      if (source instanceof Uint8Array) return target.set(source.subarray(start, end));
      return fetching(attempt, () => storage.open(source, start, end).read(target));
    });
    await Promise.all(fetches);
    if (failures.length > 0) throw failures[0];
    return content;
  }

  async function send(part: PlannedPart, index: number): Promise<void> {
    if (part.kind === 'copy') return upload.copy(index, part.file, part.start, part.end);
    if (part.kind === 'upload') return upload.upload(index, await gather(part.slices));
    const scratch = await joinSlices(storage, connection, scratchLocation(location, part.slices), part.slices);
    try {
      await upload.copy(index, scratch, 0, scratch.bytes);
    } finally {
      // On the stack this role may not delete, and the object goes with the run's other scratch files.
      await storage.remove(scratch.location).catch(() => {});
    }
  }

  if (parts.length <= 1 && parts[0]?.kind !== 'copy')
    return storage.put(location, await gather(parts[0]?.slices ?? []), only);
  try {
    await Promise.all(parts.map((part, index) => lanes[part.kind](attempt, () => send(part, index))));
    if (failures.length > 0) throw failures[0];
    return await upload.complete();
  } catch (error) {
    await upload.abort();
    throw explainS3Error(error, 'write', location);
  }
}

/** In the folder of the files being joined. Those are scratch files, so that is the run's scratch folder. */
function scratchLocation(location: string, slices: Slice[]): string {
  const [beside = location] = slices.flatMap(({ source }) => (source instanceof Uint8Array ? [] : [source.location]));
  return `${folderOf(beside)}_joined-${randomUUID()}`;
}
