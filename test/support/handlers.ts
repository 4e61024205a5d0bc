/* The real handlers, S3Storage and SDK. S3 is whatever the caller puts on the wire, and the other services are mocks. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { SFNClient } from '@aws-sdk/client-sfn';
import { SNSClient } from '@aws-sdk/client-sns';
import { mockClient } from 'aws-sdk-client-mock';
import { vi } from 'vitest';
import { handler as finish } from '../../functions/handlers/finish.ts';
import { logger } from '../../functions/handlers/invocation.ts';
import { handler as map } from '../../functions/handlers/map.ts';
import { handler as plan } from '../../functions/handlers/plan.ts';
import { handler as reduce } from '../../functions/handlers/reduce.ts';
import { handler as trigger } from '../../functions/handlers/trigger.ts';
import { SETTINGS } from '../handlers/settings.ts';
import { storageOver, type Wire } from './s3-stand-in-client.ts';

/* Each handler makes one storage when it loads. That one stands for the storage of whichever invocation is calling. */
vi.mock('../../functions/storage/s3/s3-storage.ts', async (original) => {
  const { S3Storage } = await original();
  const forward = new Proxy(
    {},
    {
      get: (_, method) =>
        method in S3Storage.prototype ? (...values) => storageInUse.getStore()[method](...values) : undefined,
    },
  );
  const construct = (Real, values) => (values.length > 0 ? new Real(...values) : forward);
  return { S3Storage: new Proxy(S3Storage, { construct }) };
});
const storageInUse = new AsyncLocalStorage();

export const handlers = { plan, map, reduce, trigger, finish };
export const sfn = mockClient(SFNClient);
export const sns = mockClient(SNSClient);
vi.stubEnv('ROWSIFT_SETTINGS', JSON.stringify(SETTINGS));
vi.stubEnv('POWERTOOLS_METRICS_DISABLED', 'true');
logger.setLogLevel('SILENT');

/** Calls a handler, with its S3 requests going to `wire`. */
export function invokeOver<T>(wire: Wire, call: () => Promise<T>): Promise<T> {
  return storageInUse.run(storageOver(wire), call);
}

/** The event that Step Functions sends when an execution ends. */
export function endEvent({ arn, name, startedAt, input }, outcome) {
  const about = { executionArn: arn, stateMachineArn: SETTINGS.stateMachineArn, name, redriveCount: 0 };
  const nothing = { output: null, error: null, cause: null };
  return {
    detail: { ...about, startDate: Date.parse(startedAt), input: JSON.stringify(input), ...nothing, ...outcome },
  };
}
