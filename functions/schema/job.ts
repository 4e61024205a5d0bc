/* A job of any kind: its schema, and what is said when it is wrong. */
import * as z from 'zod/mini';
import { nearest, RowsiftError } from '../errors.ts';
import { derivedNameConflict } from './derive.ts';
import { asList, type InputItem, type KeyFileFields } from './fields.ts';
import { lookupConflict, lookupsOf } from './lookup.ts';
import { matchingConflict } from './matching.ts';
import { type SemiJoinJob, semiJoinConflict, semiJoinSchema } from './semi-join.ts';
import { timeConflict } from './times.ts';
import { completeTopN, type TopNJob, topNConflict, topNSchema } from './top-n.ts';
import { objectsIn } from './where.ts';

/* Turns zod's findings into sentences that name the field and say what it takes. */

type Issue = z.core.$ZodIssue;

const MAX_SENTENCES = 5;
const TYPE_WORDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
  record: 'an object',
};

function describeIssues(issues: Issue[], schema: z.core.$ZodType): string[] {
  // An unknown field goes first: it is often why a required one is missing.
  const found = issues.flatMap(narrow).sort((a, b) => Number(isUnknownField(b)) - Number(isUnknownField(a)));
  return found.flatMap((issue) => describe(issue, schema)).slice(0, MAX_SENTENCES);
}

function isUnknownField(issue: Issue): boolean {
  return issue.code === 'unrecognized_keys';
}

/** Of a union's branches, the one whose type the value has is the one the user meant. */
function narrow(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const meant = issue.errors
    .map((branch) => branch.flatMap(narrow))
    .find((branch) => branch.some((inner) => inner.path.length > 0 || expectedTypes(inner).length === 0));
  return meant?.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

function expectedTypes(issue: Issue): string[] {
  if (issue.code === 'invalid_type') return [TYPE_WORDS[issue.expected] ?? issue.expected];
  if (issue.code === 'invalid_value') return issue.values.map((value) => JSON.stringify(value));
  return issue.code === 'invalid_union' ? [...new Set(issue.errors.flat().flatMap(expectedTypes))] : [];
}

function describe(issue: Issue, schema: z.core.$ZodType): string[] {
  const field = `"${issue.path.join('.')}"`;
  switch (issue.code) {
    case 'unrecognized_keys':
      return issue.keys.map((key) => describeUnknownField(key, issue.path, schema));
    case 'invalid_type':
    case 'invalid_union':
      return [`${field} ${issue.input === undefined ? 'is required' : `must be ${expectedTypes(issue).join(' or ')}`}`];
    case 'invalid_value':
      return [`${field} must be ${expectedTypes(issue).join(' or ')}`];
    case 'too_small':
      return [`${field} ${typeof issue.input === 'number' ? `must be at least ${issue.minimum}` : 'cannot be empty'}`];
    case 'too_big':
      return [`${field} must be at most ${issue.maximum}`];
    default:
      return [`${field} ${issue.message}`];
  }
}

function describeUnknownField(key: string, path: PropertyKey[], schema: z.core.$ZodType): string {
  const known = fieldsAt(schema, path);
  const guess = nearest(key, known);
  const parent = known.find((field) => fieldsAt(schema, [...path, field]).includes(key));
  let advice = `the fields are ${known.filter((field) => field !== '$schema').join(', ')}`;
  if (parent) advice = `it belongs inside "${parent}"`;
  else if (guess) advice = `did you mean "${guess}"?`;
  return `unknown field "${[...path, key].join('.').slice(0, 100)}" (${advice})`;
}

function fieldsAt(schema: z.core.$ZodType, path: PropertyKey[]): string[] {
  const definition = (schema as z.core.$ZodTypes)._zod.def;
  const [step, ...rest] = path;
  switch (definition.type) {
    case 'optional':
    case 'default':
      return fieldsAt(definition.innerType, path);
    case 'lazy':
      return fieldsAt(definition.getter(), path);
    case 'union':
      return [...new Set(definition.options.flatMap((option) => fieldsAt(option, path)))];
    case 'array':
      return typeof step === 'number' ? fieldsAt(definition.element, rest) : [];
    case 'record':
      return step === undefined ? [] : fieldsAt(definition.valueType, rest);
    case 'object':
      if (step === undefined) return Object.keys(definition.shape);
      return Object.hasOwn(definition.shape, step) ? fieldsAt(definition.shape[String(step)], rest) : [];
    default:
      return [];
  }
}

export type Job = TopNJob | SemiJoinJob;

/** A job as users write it. The build replaces both types with plain declarations, so users' code needs no zod. */
export type JobInput = z.input<typeof topNSchema> | z.input<typeof semiJoinSchema>;

export const jobSchemas = { 'top-n': topNSchema, 'semi-join': semiJoinSchema };

export const EXAMPLE_JOB = '{"job": "top-n", "input": "data/orders.csv", "by": "amount", "n": 10}';

/** Validates a job and fills in its defaults. */
export function parseJob(value: unknown): Job {
  const schema = jobSchemas[jobKind(value)];
  if (hasManifestBesideFields(value as Job)) {
    throw invalid(
      'beside other fields, the manifest of "keys" goes in "file", as in {"file": {"manifest": PATH}, "column": "Key"}',
    );
  }
  const parsed = z.safeParse(schema, value, { reportInput: true });
  if (!parsed.success) throw invalid(describeIssues(parsed.error.issues, schema).join('; '));
  if (testsProto(value as Job)) throw invalid('"where" cannot name the column "__proto__": give its position');
  const job = parsed.data;
  const conflict =
    (job.job === 'top-n' ? topNConflict(job) : semiJoinConflict(job)) ??
    matchingConflict(job, job.job === 'top-n' || job.mode === 'rows' || job.mode === 'anti') ??
    keyCountConflict(job) ??
    timeConflict(job) ??
    lookupConflict(value as Job) ??
    derivedNameConflict(value as Job) ??
    derivedNameConflict({ derive: (value as TopNJob).totals })?.replace('derive', 'totals') ??
    derivedNameConflict(keyFileOf(value as Job) ?? {})?.replace('derive', 'keys.derive');
  if (conflict) throw invalid(conflict);
  if (job.keys !== undefined && job.onAny === undefined) job.on ??= 1;
  return job.job === 'top-n' ? completeTopN(job) : job;
}

/** The JSON in a job file, not yet validated. */
export function readJobFile(content: Uint8Array, name: string): unknown {
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(content);
  } catch (cause) {
    throw new RowsiftError('InvalidJob', `${name} is not UTF-8 text. Save it with that encoding.`, { cause });
  }
  try {
    return JSON.parse(text);
  } catch (cause) {
    // The parser's own message can quote the file, which may be data given in a job's place.
    const excerpt = (cause as Error).message;
    const position = /at position (\d+)/.exec(excerpt);
    const line = position ? ` at line ${text.slice(0, Number(position[1])).split('\n').length}` : '';
    const advice = `Use straight double quotes, and no comments or trailing commas: ${EXAMPLE_JOB}`;
    throw new RowsiftError('InvalidJob', `${name} is not valid JSON${line}. ${advice}`, { excerpt, cause });
  }
}

export function keyFileOf(job: Job): KeyFileFields | undefined {
  const { keys } = job;
  return keys === undefined || (typeof keys === 'object' && 'file' in keys) ? keys : { file: keys };
}

/** The job's other tables: its keys, and then its lookups. */
function tablesOf(job: Job): KeyFileFields[] {
  return [...asList(keyFileOf(job)), ...lookupsOf(job).map(([, fields]) => fields)];
}

export function tableItemsOf(job: Job): InputItem[] {
  return tablesOf(job).flatMap(({ file }) => asList(file));
}

function jobKind(value: unknown): Job['job'] {
  const kind = typeof value === 'object' && value !== null && 'job' in value ? value.job : undefined;
  if (kind === 'top-n' || kind === 'semi-join') return kind;
  if (typeof kind !== 'string') {
    const problem = 'This is not a job: a job is a JSON object whose "job" is "top-n" or "semi-join".';
    throw new RowsiftError('InvalidJob', `${problem} Try ${EXAMPLE_JOB}`);
  }
  const guess = nearest(kind, Object.keys(jobSchemas));
  throw invalid(`"job" must be "top-n" or "semi-join"${guess ? ` (did you mean "${guess}"?)` : ''}`);
}

function hasManifestBesideFields({ keys }: Job): boolean {
  const fields = Object.keys(keys ?? {});
  return fields.includes('manifest') && fields.some((field) => field !== 'manifest' && field !== 'latest');
}

/** The schema would drop a test under this name in silence. */
function testsProto(job: Job): boolean {
  return [job.where, ...tablesOf(job).map(({ where }) => where)]
    .flatMap(objectsIn)
    .some((tests) => Object.hasOwn(tests, '__proto__'));
}

function keyCountConflict(job: Job): string | undefined {
  const inKeyFile = asList(keyFileOf(job)?.column).length;
  const inInput = asList(job.on ?? 1).length;
  if (inKeyFile === 0 || inKeyFile === inInput) return undefined;
  if (job.onAny !== undefined) return 'with "onAny", "keys.column" is one column';
  return `"on" names ${inInput} column(s) and "keys.column" ${inKeyFile}, but they must pair up`;
}

function invalid(problem: string): RowsiftError {
  return new RowsiftError('InvalidJob', `The job is not valid: ${problem}.`);
}
