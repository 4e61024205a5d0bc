/* Keys that a person would call equal and rowsift does not: it says so rather than guess. */
import type { Fix, RowsiftError } from '../errors.ts';
import { COARSE_FLOAT, KIND_OF_SPACE, LETTER_CASE, VALUE_SPELLING } from '../kernel/key-layout.ts';
import { countOf } from '../output/report/quantities.ts';
import { question } from '../question.ts';
import type { Matching } from '../schema/matching.ts';
import { sumOf } from '../sum.ts';

/** A cell for each key column. */
export type Key = string[];

/** What a task has found. It is stored in receipts. */
export interface NearMisses {
  rows: number;
  /** Why, as the bits of `key-layout.ts`. */
  causes: number;
  first?: NearMiss;
}

export interface NearMiss {
  file: string;
  line: number;
  causes: number;
  cells: Key;
  /** Absent where no one key is nearest, or it is not spelled as text. */
  key?: Key | undefined;
}

/** The keys that were nearly matched, and how a job names the fields that say how to match them. */
export interface KeySide extends Matching {
  file: string;
  /** Absent for the job's own `keys`. */
  lookup?: string;
  /** Set if the input's coarse floats were too many to compare with the keys, so that each counts. */
  countsAllCoarse?: boolean;
}

export const SHOWN_LENGTH = 80;
const DIFFERENCES: [cause: number, name: string][] = [
  [LETTER_CASE, 'letter case'],
  [KIND_OF_SPACE, 'the kind of space'],
  [VALUE_SPELLING, 'the spelling of a number, time or UUID'],
  [COARSE_FLOAT, 'the digits that a float has lost'],
];
/** The usual ways for an id to be respelled, which a warning names. */
const RESPELLINGS: [pattern: RegExp, name: string][] = [
  [/^0+(?=\d)/, 'leading zeros'],
  [/(?<=\d)\.0+$/, 'a trailing .0'],
];

/** Of tasks in input order. */
export function joinNearMisses(found: { nearMisses?: NearMisses; lineOffset: number }[]): NearMisses {
  const { nearMisses: { first } = {}, lineOffset = 0 } = found.find(({ nearMisses }) => nearMisses?.first) ?? {};
  return {
    rows: sumOf(found, ({ nearMisses }) => nearMisses?.rows ?? 0),
    causes: found.reduce((causes, { nearMisses }) => causes | (nearMisses?.causes ?? 0), 0),
    first: first && { ...first, line: first.line + lineOffset },
  };
}

/** Whether the job has said that a near miss is no match. */
export function settlesNearMisses({ match }: Matching): boolean {
  return match === 'text' || match === 'exact';
}

/** Returns the warnings. In an erasure, near misses are a question. */
export function judgeNearMisses(found: NearMisses, side: KeySide, isErasure: boolean): string[] {
  if (found.rows === 0 || settlesNearMisses(side)) return [];
  if (isErasure) throw nearMissQuestion(found, side);
  return [nearMissWarning(found, side)];
}

/** What is known where the count is only a bound. It shows no key. */
function uncomparedFloats({ rows, causes, first }: NearMisses, side: KeySide): string | undefined {
  if (!side.countsAllCoarse || !(causes & COARSE_FLOAT)) return undefined;
  const { file, line } = first as NearMiss;
  const problem = `Up to ${countOf(rows, 'row')}, from ${file}, line ${line} on, may match a key in ${side.file} but for ${namesOf(causes, 'or')}.`;
  return `${problem} The keys do not fit in memory, and the floats are too many to compare with them, so every such row is counted.`;
}

function nearMissWarning(found: NearMisses, side: KeySide): string {
  const { rows, causes, first } = found;
  const { file, line, cells, key } = first as NearMiss;
  const sides = `the input has ${show(cells)}${key ? ` where ${side.file} has ${show(key)}` : ''}`;
  const extent = `That is in ${file}, line ${line}, and ${countOf(rows, 'row')} in all nearly ${rows === 1 ? 'matches' : 'match'}.`;
  const field = (name: string, flag: string): string =>
    side.lookup === undefined ? `"${name}" (${flag})` : `"lookup.${side.lookup}.${name}"`;
  const { ignoreCase, match } = matchingFor(causes, side);
  const advice = [
    ignoreCase && `Set ${field('ignoreCase', '--ignore-case')} if letter case does not matter.`,
    match && `Set ${field('match', '--match')} to "value" if the spelling of a value does not matter.`,
  ];
  const subject = side.lookup === undefined ? 'Some keys' : `Some keys of the lookup "${side.lookup}"`;
  const problem = `${subject} would match but for ${differencesOf(first as NearMiss)}: ${sides}.`;
  return [uncomparedFloats(found, side) ?? `${problem} ${extent}`, ...advice.filter(Boolean)].join(' ');
}

/** It shows no key, since the record of an erasure must hold none. */
function nearMissQuestion(found: NearMisses, side: KeySide): RowsiftError {
  const { rows, causes, first } = found;
  const { file, line } = first as NearMiss;
  const others = rows > 1 ? `, as would ${countOf(rows - 1, 'later row')}` : '';
  const problem = `${file}, line ${line}: this row would match a key in ${side.file} but for ${namesOf(causes, 'or')}${others}.`;
  const advice = [
    causes & KIND_OF_SPACE && 'If the spaces do not matter, add that spelling to the keys.',
    causes & COARSE_FLOAT &&
      'A float cannot hold every whole number, so take such ids from where they are still whole.',
  ];
  // One fix takes in every cause that a setting can mend. "text" silences them all, and would undo "value".
  const loosened = matchingFor(causes, side);
  const fixes: Fix[] = [
    ...(Object.keys(loosened).length > 0 ? [{ ...loosened }] : []),
    ...(side.match === undefined ? [{ match: 'text' }] : []),
  ];
  const keeps = side.match === undefined && 'With "match": "text", such rows do not match.';
  return question(
    [uncomparedFloats(found, side) ?? problem, ...advice, keeps].filter(Boolean).join(' '),
    fixes.map((fix) => (side.lookup === undefined ? fix : { lookup: { [side.lookup]: fix } })),
  );
}

/** The settings that would make such rows match, less those that the job has. */
function matchingFor(causes: number, { match, ignoreCase }: Matching): Matching {
  return {
    ...(causes & LETTER_CASE && !ignoreCase && { ignoreCase: true }),
    ...(causes & VALUE_SPELLING && match !== 'value' && { match: 'value' as const }),
  };
}

function namesOf(causes: number, conjunction: string): string {
  return DIFFERENCES.flatMap(([cause, name]) => (causes & cause ? name : [])).join(` ${conjunction} `);
}

function differencesOf({ causes, cells, key }: NearMiss): string {
  if (causes !== VALUE_SPELLING || !key) return namesOf(causes, 'and');
  const isSameWithout = (respellings: typeof RESPELLINGS): boolean => {
    const plain = (text: string): string =>
      respellings.reduce((left, [pattern]) => left.replace(pattern, ''), text.trim());
    return cells.every((cell, column) => plain(cell) === plain(key[column]));
  };
  const usual = [...RESPELLINGS.map((one) => [one]), RESPELLINGS].find(isSameWithout);
  return usual?.map(([, name]) => name).join(' and ') ?? namesOf(causes, 'and');
}

/** A key from each side, to show if nothing matches. */
export interface KeyExamples {
  input: string | undefined;
  keyFile: string | undefined;
}

export function exampleOf(keys: Key[]): string | undefined {
  const key = keys.find((texts) => texts.every((text) => text.trim() !== ''));
  return key && show(key);
}

/** An erasure's warning has no `examples`. */
export function noMatchWarning(examples: KeyExamples | undefined, keyFileName: string): string {
  if (!examples) return `No row matches a key in ${keyFileName}.`;
  const input = examples.input ? `has keys such as ${examples.input}` : 'starts with no keys';
  const keyFile = examples.keyFile ? `has keys such as ${examples.keyFile}` : 'starts with no keys';
  return `No row matches a key. The input ${input}, and ${keyFileName} ${keyFile}.`;
}

/** Spaces of other kinds are spelled out, as they would look like plain ones. */
function show(key: Key): string {
  const spelled = (space: string): string => `\\u${space.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const texts = key.map((text) => JSON.stringify(text.trim().slice(0, SHOWN_LENGTH)));
  return texts.join(', ').replace(/[^\S ]|[\u200b\u2060]/g, spelled);
}
