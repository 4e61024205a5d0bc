/* Everything that the five functions may do, besides logging. Only Finish may delete, and only scratch files. */

import type * as kms from 'aws-cdk-lib/aws-kms';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import type * as s3 from 'aws-cdk-lib/aws-s3';
import type * as sfn from 'aws-cdk-lib/aws-stepfunctions';
import { type HandlerName, RESULTS, SCRATCH } from '../functions/handlers/names.ts';
import { INBOX, INBOX_RESULTS, STATUS_FILE } from '../functions/inbox/rules/folder.ts';
import { MIRROR_FOLDER } from '../functions/output/files.ts';
import { DECRYPT, ENCRYPT, grantKeysVia, grantKeyViaAnyS3 } from './buckets.ts';
import { allow, denyWriting, Folder, grantReading, grantWriting, WRITE } from './folder.ts';
import type { RowsiftProps } from './props.ts';
import { grantFollowing } from './state-machine.ts';

export interface Reach {
  inputs: Folder[];
  outputs: Folder[];
  scratch: Folder;
  inbox: Folder;
  inboxResults: Folder;
  /** The keys of `readFrom` and `writeTo`. */
  inputKeys: kms.IKey[];
  outputKeys: kms.IKey[];
  /** The keys of the data bucket, and of the work bucket. */
  dataKeys: (kms.IKey | undefined)[];
  scratchKeys: (kms.IKey | undefined)[];
}

export function reachOf(data: s3.IBucket, work: s3.IBucket, props: RowsiftProps): Reach {
  const { readFrom = [], writeTo = [], kmsKeys = [] } = props;
  const keysFor = (places: typeof readFrom): kms.IKey[] => [
    ...kmsKeys,
    ...places.flatMap((place) => (typeof place !== 'string' && place.encryptionKey ? [place.encryptionKey] : [])),
  ];
  const dataFolders = props.dataBucket ? [INBOX, RESULTS] : [''];
  return {
    inputs: [
      ...dataFolders.map((path) => Folder.of(data, path)),
      ...readFrom.map((place) => Folder.fromProp('readFrom', place)),
    ],
    outputs: [Folder.of(data, RESULTS), ...writeTo.map((place) => Folder.fromProp('writeTo', place))],
    scratch: Folder.of(work, SCRATCH),
    inbox: Folder.of(data, INBOX),
    inboxResults: Folder.of(data, INBOX_RESULTS),
    inputKeys: keysFor(readFrom),
    outputKeys: writeTo.length > 0 ? keysFor(writeTo) : [],
    dataKeys: [data.encryptionKey, ...(props.dataBucket ? kmsKeys : [])],
    scratchKeys: [work.encryptionKey],
  };
}

export function grantRoles(
  handlers: Record<HandlerName, lambda.Function>,
  reach: Reach,
  machine: sfn.StateMachine,
): void {
  const { plan, map, reduce, trigger, finish } = handlers;
  const { inputs, outputs, scratch, inbox, inboxResults } = reach;

  grantReading(plan, [...inputs, scratch, ...outputs]);
  grantWriting(plan, [scratch, ...outputs]);

  grantReading(map, [...inputs, scratch]);
  grantWriting(map, [scratch]);
  // Map tasks write a mirror's files, and nothing else in an output folder.
  allow(
    map,
    WRITE,
    outputs.flatMap((folder) => [folder.objects(`${MIRROR_FOLDER}*`), folder.objects(`*/${MIRROR_FOLDER}*`)]),
  );

  grantReading(reduce, [scratch, ...outputs]);
  grantWriting(reduce, [scratch, ...outputs]);

  grantReading(trigger, [inbox, inboxResults]);
  allow(trigger, ['s3:PutObject'], [inboxResults.objects(`*/${STATUS_FILE}`)]);
  machine.grantStartExecution(trigger);

  grantReading(finish, [inbox, scratch, ...outputs]);
  // The claim, summary, report and status all start with `_`. A result does not.
  allow(
    finish,
    ['s3:PutObject'],
    outputs.flatMap((folder) => [folder.objects('_*'), folder.objects('*/_*')]),
  );
  allow(finish, ['s3:DeleteObject'], [scratch.objects()]);
  grantFollowing(finish, machine);
  machine.grantStartExecution(finish);

  for (const handler of [plan, map, reduce, finish]) denyWriting(handler, inbox);
  grantKeys(handlers, reach);
}

function grantKeys({ plan, map, reduce, trigger, finish }: Record<HandlerName, lambda.Function>, reach: Reach): void {
  const { dataKeys, scratchKeys } = reach;
  const viaS3 = (handler: lambda.Function, actions: string[], keys: Reach['dataKeys']): void =>
    void grantKeysVia(handler, 's3', handler, actions, keys);
  for (const handler of [plan, map, reduce]) viaS3(handler, ENCRYPT, [...dataKeys, ...scratchKeys]);
  for (const handler of [trigger, finish]) viaS3(handler, ENCRYPT, dataKeys);
  viaS3(finish, DECRYPT, scratchKeys);

  for (const handler of [plan, map, reduce, finish]) {
    for (const key of reach.outputKeys) grantKeyViaAnyS3(handler, ENCRYPT, key);
  }
  // Trigger and Finish read job.json, which its uploader may have encrypted with one of these keys.
  for (const handler of [plan, map, trigger, finish]) {
    for (const key of reach.inputKeys) grantKeyViaAnyS3(handler, DECRYPT, key);
  }
}
