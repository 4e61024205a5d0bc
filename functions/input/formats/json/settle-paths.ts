/*
 * A JSON file has no header. The first file's columns are the members of its sampled records, then the job's paths.
 * Only a whole run can show that no record has a path, but only Plan has the sample, so the error is prepared here.
 */

import { nearest, RowsiftError, toFailure } from '../../../errors.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { SEEN_AS_SPELLED } from '../../../kernel/parser-memory-map.ts';
import { formatFix, question } from '../../../question.ts';
import { findColumn, positionOf } from '../../../schema/column-refs.ts';
import type { ByteReader, Storage } from '../../../storage/storage.ts';
import { columnKey } from '../../../values/text.ts';
import type { FormatRequest } from '../../format-request.ts';
import type { MemberScanner } from '../../input-format.ts';
import { RecordScanner } from '../../records/record-scanner.ts';
import type { RecordColumns } from '../../table-sample.ts';
import { type JsonFormat, type JsonLayout, MAX_MEMBERS } from './format.ts';
import { JsonParser } from './json-parser.ts';

/** The members that AWS documents for CloudTrail's records. A quiet day may have none with `errorCode`, and that is no error. */
const CLOUDTRAIL_MEMBERS = {
  '': `eventTime eventVersion userIdentity eventSource eventName awsRegion sourceIPAddress userAgent errorCode errorMessage
    requestParameters responseElements additionalEventData requestID eventID eventType apiVersion managementEvent readOnly
    resources recipientAccountId serviceEventDetails sharedEventID vpcEndpointId vpcEndpointAccountId eventCategory addendum
    sessionCredentialFromConsole eventContext edgeDeviceDetails tlsDetails insightDetails`,
  'userIdentity.': `type userName principalId arn accountId accessKeyId sessionContext invokedBy invokedByDelegate onBehalfOf
    onBehalfOf.userId onBehalfOf.identityStoreArn inScopeOf credentialId identityProvider`,
  'userIdentity.inScopeOf.': 'sourceArn sourceAccount issuerType credentialsIssuedTo',
  'userIdentity.sessionContext.': `sessionIssuer webIdFederationData webIdFederationData.federatedProvider
    webIdFederationData.attributes attributes attributes.creationDate attributes.mfaAuthenticated sourceIdentity
    ec2RoleDelivery assumedRoot`,
  'userIdentity.sessionContext.sessionIssuer.': 'type userName principalId arn accountId',
  'resources[0].': 'ARN ARNPrefix accountId type',
  'addendum.': 'reason updatedFields originalRequestID originalEventID',
  'tlsDetails.': 'tlsVersion cipherSuite clientProvidedHostHeader keyExchange',
};

function isCloudTrail({ envelope }: JsonLayout, members: string[]): boolean {
  return envelope === 'Records' || (members.includes('eventVersion') && members.includes('eventID'));
}

/** Undefined if the path is not documented. */
function cloudTrailSpelling(path: string): string | undefined {
  const index = /\[\d+\]/.exec(path)?.[0] ?? '[0]';
  return Object.entries(CLOUDTRAIL_MEMBERS)
    .flatMap(([above, names]) => names.split(/\s+/).map((name) => above.replace('[0]', index) + name))
    .find((documented) => columnKey(documented) === columnKey(path));
}

/* The names of records' own members. */

/** `record` is what `text` parses to. */
function addMembers(members: Set<string>, text: string, record: object = JSON.parse(text)): void {
  const fresh = Object.keys(record).filter((member) => !members.has(member));
  // An object lists the names that are numbers first.
  const placeOf = (member: string): number => text.indexOf(JSON.stringify(member));
  if (/^\d+$/.test(fresh[0] ?? '') && fresh.length <= MAX_MEMBERS) fresh.sort((a, b) => placeOf(a) - placeOf(b));
  for (const member of fresh) if (members.size < MAX_MEMBERS) members.add(member);
}

/** The kernel says which batches have a member that it was not told of, so only those are parsed here. */
export function createMemberScanner(
  kernel: Kernel,
  storage: Storage,
  members: Set<string>,
): MemberScanner<JsonFormat, ByteReader> {
  const parser = new JsonParser(kernel);
  const scanner = new RecordScanner<JsonFormat>(kernel, storage, parser);
  const scan: MemberScanner<JsonFormat, ByteReader>['scan'] = async ({ format, ...scanned }) => {
    if (members.size === MAX_MEMBERS) return;
    const known = (): { format: JsonFormat; use: { examined: number[]; written: []; tests: [] } } => {
      // As a path, "a.b" would hide a member named "a".
      const paths = [...members].filter((member) => !/[.[]/.test(member));
      return {
        format: { ...format, paths, anyCase: [], standIns: undefined },
        use: { examined: [...paths.keys()], written: [], tests: [] },
      };
    };
    const consume = (): void => {
      if (kernel.call.rowWithOtherMember.value < 0 || members.size === MAX_MEMBERS) return;
      for (const text of parser.rows.recordTexts()) addMembers(members, text);
      const now = known();
      parser.open(now.format, now.use);
    };
    // Bad records are passed over here, as the run's own scan will report them.
    await scanner.scan({ ...scanned, ...known() }, { consume, reject: () => true });
  };
  return { scan };
}

type Settled = Pick<JsonFormat, 'names' | 'paths' | 'named' | 'anyCase' | 'ownWidth' | 'records'>;

/** The paths to look for in the first file's sample. */
export function soughtPaths({ columns, joined = [], keyNames = [] }: FormatRequest): string[] {
  return [...new Set([...columns, ...joined, ...keyNames].filter((ref) => typeof ref === 'string'))];
}

/** `seen` says in which letter cases each sought path was met, and `texts` are the sampled records. */
export function settlePaths(request: FormatRequest, layout: JsonLayout, texts: string[], seen: number[]): Settled {
  const { file, columns, keyNames } = request;
  const records = texts.map((text): JsonObject => JSON.parse(text));
  const members = request.members ?? membersOf(records, texts);
  const [names, paths] = [[...members], [...members]];
  const named = new Set<number>();
  const unseen: RecordColumns['unseen'] = [];
  /** The column is called as the file spells it. A record that has both spellings is read by the job's. */
  const name = (spelling: string, path = spelling): void => {
    if (!names.includes(spelling)) names.push(spelling);
    const column = names.indexOf(spelling);
    if (!named.has(column)) paths[column] = path;
    named.add(column);
  };
  const nameByPosition = (ref: string | number): void => {
    name(members[findColumn({ names: members, width: members.length }, ref, file)]);
  };

  for (const [index, path] of soughtPaths(request).entries()) {
    const spelling =
      seen[index] & SEEN_AS_SPELLED || members.includes(path) ? path : otherSpelling(records, path, file);
    if (spelling !== undefined) name(spelling, path);
    else if (positionOf(path) !== undefined && Number(path) <= members.length) {
      if (columns.includes(path)) nameByPosition(path);
    } else if (columns.includes(path) || !keyNames) {
      const documented = isCloudTrail(layout, members) ? cloudTrailSpelling(path) : undefined;
      name(documented ?? names.find((other) => columnKey(other) === columnKey(path)) ?? path, path);
      if (!documented && !request.mayLack) unseen.push(describeAbsentPath(path, records, request));
    }
  }
  for (const ref of columns) if (typeof ref === 'number') nameByPosition(ref);
  // A job that names two members which differ only in letter case means to tell them apart.
  const keys = [...named].map((column) => columnKey(paths[column]));
  const anyCase = [...named].filter((_, place) => keys.indexOf(keys[place]) === keys.lastIndexOf(keys[place]));
  for (const column of named) if (!anyCase.includes(column)) paths[column] = names[column];
  return { names, paths, named: [...named], anyCase, ownWidth: members.length, records: { unseen } };
}

function membersOf(records: JsonObject[], texts: string[]): string[] {
  const members = new Set<string>();
  for (const [row, record] of records.entries()) addMembers(members, texts[row], record);
  return [...members];
}

/** How the sample first spells a path that it never spells as the job does. */
function otherSpelling(records: JsonObject[], path: string, file: string): string | undefined {
  const spellings = spellingsOf(records, path);
  if (spellings.length <= 1 || records.every((record) => spellingsOf([record], path).length <= 1)) return spellings[0];
  const choices = spellings.slice(0, 10).map((spelling) => JSON.stringify(spelling));
  const problem = `${file} has "${path}" in several letter cases`;
  throw new RowsiftError('BadInput', `${problem}. Spell the one you mean: ${choices.join(' or ')}.`);
}

type JsonObject = Record<string, unknown>;

/** Enough for a suggestion. Some files have ids for names, and so no end of paths. */
const MOST_LISTED_PATHS = 5000;
const MOST_ITEMS = 1000;

/** Shows `visit` each member or item below `value`, and goes into those for which it returns true. */
function walk(value: unknown, visit: (path: string, value: unknown) => boolean, above?: string): void {
  if (typeof value !== 'object' || value === null) return;
  for (const [name, child] of Object.entries(Array.isArray(value) ? value.slice(0, MOST_ITEMS) : value)) {
    const step = Array.isArray(value) ? `[${name}]` : `.${name}`;
    const path = above === undefined ? name : above + step;
    if (visit(path, child)) walk(child, visit, path);
  }
}

/** How the records spell the path, letter case aside. */
function spellingsOf(records: unknown[], path: string): string[] {
  const wanted = columnKey(path);
  const spellings = new Set<string>();
  const visit = (met: string): boolean => {
    const key = columnKey(met);
    if (key === wanted) spellings.add(met);
    return wanted.startsWith(key) && key !== wanted;
  };
  for (const record of records) walk(record, visit);
  return [...spellings];
}

/** The paths that the records have, to suggest in an error. Within an array, only the first item's are listed. */
function listPaths(records: JsonObject[]): string[] {
  const paths = new Set<string>();
  const visit = (path: string): boolean => {
    const isListed = paths.size < MOST_LISTED_PATHS && !/\[[1-9]\d*\]$/.test(path);
    if (isListed) paths.add(path);
    return isListed;
  };
  for (const record of records) walk(record, visit);
  return [...paths];
}

const LISTED_LENGTH = 2000;

const listed = new WeakMap<JsonObject[], string[]>();

function describeAbsentPath(
  path: string,
  records: JsonObject[],
  request: FormatRequest,
): RecordColumns['unseen'][number] {
  const paths = listed.get(records) ?? listPaths(records);
  listed.set(records, paths);
  const isKeyFile = request.keyNames !== undefined;
  const deeper = paths.filter((other) => columnKey(other).endsWith(`.${columnKey(path)}`));
  const arrays = deeper.map((other) => other.slice(0, -path.length - 1)).filter((above) => above.endsWith('[0]'));
  const fixes =
    request.options.records === undefined
      ? arrays.slice(0, 3).map((array) => formatFix(isKeyFile, { records: array.slice(0, -'[0]'.length) }))
      : [];
  const guess = deeper[0] ?? nearest(path, paths);
  const problem = `No record of ${isKeyFile ? request.file : 'the input'} has ${JSON.stringify(path)}.`;
  const advice =
    guess === undefined ? 'A column is a path, such as user.id or items[0].sku.' : `Did you mean "${guess}"?`;
  const excerpt = `Paths in ${request.file}: ${paths.join(', ').slice(0, LISTED_LENGTH)}`;
  const hint = fixes.length > 0 ? ' Or are the records the items of an array?' : '';
  return {
    path,
    failure: toFailure(question(`${problem} ${advice}${hint}`, fixes, { excerpt })),
    meant: fixes.length > 0 ? undefined : guess,
  };
}
