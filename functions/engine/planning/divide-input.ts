/* Divides the input into the pieces of each map task: big files are cut anywhere, and small ones are packed together. */

import pMap from 'p-map';
import { type Binding, columnUse, valueColumnsOf } from '../../binding/binding.ts';
import type { FirstInput } from '../../binding/choose-inputs.ts';
import type { InputReader } from '../../binding/input-reader.ts';
import { RowsiftError } from '../../errors.ts';
import { UTF_8 } from '../../input/codecs/encodings.ts';
import type { Cut, Cuts, ReadVolume } from '../../input/input-format.ts';
import { foundFormat, type OpenTable } from '../../input/open-table.ts';
import { isPacked } from '../../input/read-ahead.ts';
import { GIB, KIB, MAX_STREAM_BYTES, MAX_TASKS, MIB, SAMPLE_BYTES } from '../../limits.ts';
import type { ResultShape } from '../../output/result-shape.ts';
import { type FoundFormat, LISTED_INPUTS } from '../../output/summary.ts';
import type { PinnedFile } from '../../storage/storage.ts';
import { sumOf } from '../../sum.ts';
import type { Capacity } from '../run.ts';
import type { Piece, RunPlan } from '../work-files.ts';

/** A split is the bytes that one task gets. Opening a file takes as long as scanning `openingCost` bytes. */
const PLATFORMS = {
  // A task costs state transitions and a cold start, so it should be large.
  lambda: { leastSplit: 128 * MIB, mostSplit: 2 * GIB, openingCost: 256 * KIB },
  // A smaller split is scanned in less time than a thread takes to start.
  local: { leastSplit: 32 * MIB, mostSplit: Number.POSITIVE_INFINITY, openingCost: 512 * KIB },
};
/** This holds however small the files are, since a task's are listed in one string, and each takes time to open. */
const MOST_FILES_A_TASK = 20_000;
/** How much larger a compressed file is taken to be once unpacked. */
const PACKED_WEIGHT = 5;

export function unpackedBytes(file: PinnedFile): number {
  return file.bytes * (isPacked(file) ? PACKED_WEIGHT : 1);
}

/** The split that fills the concurrency. */
export function chooseSplitBytes(totalBytes: number, { platform, concurrency }: Capacity): number {
  const { leastSplit, mostSplit } = PLATFORMS[platform];
  return Math.min(mostSplit, Math.max(leastSplit, Math.ceil(totalBytes / concurrency)));
}

/** A task reads these files whole, or one range of one file. */
export interface Assignment {
  files: number[];
  /** Which of how many equal parts. */
  part?: [index: number, count: number];
}

export class Splitter {
  readonly splitBytes: number;
  readonly #files: PinnedFile[];
  readonly #weights: number[];

  /** `wantedBytes` is raised where it would make too many tasks. */
  constructor(files: PinnedFile[], capacity: Capacity, wantedBytes: number | undefined) {
    const openingCost = wantedBytes === undefined ? PLATFORMS[capacity.platform].openingCost : 0;
    this.#files = files;
    this.#weights = files.map((file) => (file.bytes === 0 ? 0 : unpackedBytes(file) + openingCost));
    const total = this.#weights.reduce((sum, weight) => sum + weight, 0);
    this.splitBytes = Math.max(wantedBytes ?? chooseSplitBytes(total, capacity), Math.ceil(total / MAX_TASKS));
    while (this.assign((file) => files[file].bytes).length > MAX_TASKS)
      this.splitBytes = Math.ceil(this.splitBytes * 1.1);
  }

  /** The pieces of each task. A file that has `cutsOf` goes as cuts, of which there may be just one. */
  divide(cutsOf: (file: number) => Cuts | undefined): { file: number; cut?: Cut }[][] {
    const piecesOf = (file: number, count: number): { file: number; cut?: Cut }[] =>
      cutsOf(file)
        ?.divide(count)
        .map(([start, end], part) => ({ file, cut: { start, end, isFirst: part === 0 } })) ?? [{ file }];
    return this.assign((file) => cutsOf(file)?.bytes ?? 0)
      .flatMap(({ files, part }) => {
        if (!part) return [files.flatMap((file) => piecesOf(file, 1))];
        // A format may give fewer cuts than were asked for, so a file's tasks are all made at its first part.
        const [place, count] = part;
        return place === 0 ? piecesOf(files[0], count).map((piece) => [piece]) : [];
      })
      .filter((pieces) => pieces.length > 0);
  }

  /** `cuttableBytes` is asked about files larger than a split: how much of it can be cut, or 0 if it is one stream. */
  assign(cuttableBytes: (file: number) => number): Assignment[] {
    const tasks: Assignment[] = [];
    let room = 0;
    for (const [file, weight] of this.#weights.entries()) {
      if (weight === 0) continue;
      const parts = this.#files[file].bytes > this.splitBytes ? Math.ceil(cuttableBytes(file) / this.splitBytes) : 1;
      if (parts > 1) {
        for (let index = 0; index < parts; index++) tasks.push({ files: [file], part: [index, parts] });
        room = 0;
      } else if (2 * room > weight && tasks[tasks.length - 1].files.length < MOST_FILES_A_TASK) {
        // Letting a file overhang by half keeps the last few from making a task of their own.
        tasks[tasks.length - 1].files.push(file);
        room -= weight;
      } else {
        tasks.push({ files: [file] });
        room = this.splitBytes - weight;
      }
    }
    return tasks;
  }
}

const SAMPLES_AT_ONCE = 16;
/** Among files that are read in part, one with such a name is of another type, and is read whole. */
const TEXT_NAME = /\.(?:[ct]sv|txt|log|jsonl?|ndjson)(?:\.\w+)?$/i;

export interface Division {
  tasks: Piece[][];
  /** Of the listed files that were sampled, by their place in input order. */
  formats: Map<number, FoundFormat>;
  limitsPassed: RowsiftError[];
  /** Set if the files are not read whole. */
  readVolume?: ReadVolume;
}

interface Cuttable {
  cuts: Cuts;
  binding: Binding;
}

/** Samples the files that may be cut, and in a dry run all that the report lists. Map tasks sample the rest. */
export async function divideInput(
  reader: InputReader,
  inputs: Piece[],
  first: FirstInput,
  shape: ResultShape,
  { job, capacity }: RunPlan,
): Promise<Division> {
  const splitter = new Splitter(
    inputs.map(({ file }) => file),
    capacity,
    job.splitBytes,
  );
  const formats = new Map<number, FoundFormat>();
  const cuttable = new Map<number, Cuttable>();
  const limitsPassed: RowsiftError[] = [];
  const isWanted = ({ index, file }: Piece): boolean =>
    index === first.index ||
    file.bytes > Math.min(splitter.splitBytes, MAX_STREAM_BYTES) ||
    (job.dryRun && index < LISTED_INPUTS);
  const sample = async (input: Piece): Promise<void> => {
    const { index, name, file } = input;
    const open = index === first.index ? first.open : await reader.sample(input, first.file);
    if (!open) return;
    const binding = reader.bind(open.sampled, shape);
    if (index < LISTED_INPUTS) formats.set(index, foundFormat(open, valueColumnsOf(binding)));
    const cuts = open.cutsFor?.(columnUse(binding, shape)) ?? open.cuts;
    if (cuts) cuttable.set(index, { cuts, binding });
    else if (file.bytes > MAX_STREAM_BYTES) limitsPassed.push(streamTooLong(name, open));
  };
  await pMap(inputs.filter(isWanted), sample, { concurrency: SAMPLES_AT_ONCE });

  // A file that was sampled here goes as a cut even when whole, so that its sample is not read again.
  const pieceOf = ({ file, cut }: { file: number; cut?: Cut }): Piece =>
    cut ? { ...inputs[file], cut: { ...cut, binding: (cuttable.get(file) as Cuttable).binding } } : inputs[file];
  const tasks = splitter.divide((file) => cuttable.get(file)?.cuts).map((pieces) => pieces.map(pieceOf));
  const { cutsFor, sampled } = first.open;
  if (!cutsFor) return { tasks, formats, limitsPassed };
  let ofFirst: ReadVolume | undefined;
  const readVolumes = inputs.map(({ index, file }) => {
    const known = cuttable.get(index)?.cuts.readVolume;
    if (known) return known;
    if (TEXT_NAME.test(file.location)) return { bytes: file.bytes, requests: 0 };
    // Of a file that was not sampled, only the columns in use are known, and not which rows can be passed over.
    ofFirst ??= cutsFor({ ...columnUse(reader.bind(sampled, shape), shape), tests: [] }).readVolume as ReadVolume;
    return scaleVolume(ofFirst, file.bytes / inputs[first.index].file.bytes, file.bytes);
  });
  const readVolume = {
    bytes: sumOf(readVolumes, ({ bytes }) => bytes),
    requests: sumOf(readVolumes, ({ requests }) => requests),
  };
  return { tasks, formats, limitsPassed, readVolume };
}

/** For a file of `fileBytes` that a map task opens itself, and so starts with a sample. */
function scaleVolume({ bytes, requests }: ReadVolume, times: number, fileBytes: number): ReadVolume {
  if (fileBytes <= SAMPLE_BYTES) return { bytes: fileBytes, requests: 0 };
  return { bytes: Math.min(fileBytes, SAMPLE_BYTES + Math.ceil(times * bytes)), requests: Math.ceil(times * requests) };
}

export function streamTooLong(name: string, open: OpenTable): RowsiftError {
  const [kind, advice] = whyUncut(open);
  const limit = `the limit of ${MAX_STREAM_BYTES / GIB} GiB for ${kind}, which one task must read whole`;
  return new RowsiftError('LimitPassed', `${name} passes ${limit}. ${advice}, or store it as several files.`);
}

function whyUncut({ compression, found }: OpenTable): [kind: string, advice: string] {
  if (compression.length > 0) return [`a ${compression[0]} file`, 'Unpack it'];
  if (found.encoding !== UTF_8) return ['a file that is not UTF-8', 'Convert it to UTF-8'];
  return ['a file whose records are not one on each line', 'Write it that way'];
}
