import { Duration, Validations } from 'aws-cdk-lib';
import * as events from 'aws-cdk-lib/aws-events';
import * as targets from 'aws-cdk-lib/aws-events-targets';
import type * as kms from 'aws-cdk-lib/aws-kms';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import type * as s3 from 'aws-cdk-lib/aws-s3';
import * as sqs from 'aws-cdk-lib/aws-sqs';
import type * as sfn from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import { KEEP_ACTIVE } from '../functions/handlers/names.ts';
import { INBOX } from '../functions/inbox/rules/folder.ts';
import { ENCRYPT, grantKeysVia } from './buckets.ts';
import { allow } from './folder.ts';
import { executionArns } from './state-machine.ts';

export function createFailureQueue(scope: Construct, key: kms.IKey | undefined): sqs.Queue {
  const queue = new sqs.Queue(scope, 'FailedEvents', {
    encryption: key ? sqs.QueueEncryption.KMS : sqs.QueueEncryption.SQS_MANAGED,
    encryptionMasterKey: key,
    enforceSSL: true,
    retentionPeriod: Duration.days(14),
  });
  Validations.of(queue).acknowledge({ id: 'AwsSolutions-SQS3', reason: 'This is itself the dead-letter queue.' });
  return queue;
}

export function inboxChanged(dataBucket: s3.IBucket): events.EventPattern {
  return {
    source: ['aws.s3'],
    detailType: ['Object Created', 'Object Deleted'],
    detail: { bucket: { name: [dataBucket.bucketName] }, object: { key: [{ prefix: INBOX }] } },
  };
}

export function executionEnded(machine: sfn.StateMachine): events.EventPattern {
  return {
    source: ['aws.states'],
    detailType: ['Step Functions Execution Status Change'],
    detail: {
      status: ['SUCCEEDED', 'FAILED', 'TIMED_OUT', 'ABORTED'],
      // A map task's execution has the Map's label in its ARN, so this leaves those out.
      executionArn: [{ prefix: executionArns(machine).prefix }],
    },
  };
}

export interface Route {
  eventPattern: events.EventPattern;
  handler: lambda.Function;
  /** Gets the events that could not be delivered, and those that the handler kept failing on. */
  failureQueue: sqs.IQueue;
}

export function routeEvents(scope: Construct, id: string, { eventPattern, handler, failureQueue }: Route): void {
  // CDK's SqsDestination would let the function use the queue's key for anything.
  allow(handler, ['sqs:SendMessage', 'sqs:GetQueueAttributes', 'sqs:GetQueueUrl'], [failureQueue.queueArn]);
  grantKeysVia(scope, 'sqs', handler, ENCRYPT, [failureQueue.encryptionMasterKey]);
  const onFailure = { bind: () => ({ destination: failureQueue.queueArn }) };
  handler.configureAsyncInvoke({ onFailure, retryAttempts: 2 });
  const target = new targets.LambdaFunction(handler, { deadLetterQueue: failureQueue });
  new events.Rule(scope, id, { eventPattern, targets: [target] });
}

/**
 * Lambda makes a function in a VPC inactive after 14 idle days, and then fails its calls for some minutes. The state
 * machine waits that out, but AWS does not say that an event for Trigger or Finish would. A rule takes five targets.
 */
export function keepActive(scope: Construct, handlers: lambda.IFunction[]): void {
  const event = events.RuleTargetInput.fromObject({ [KEEP_ACTIVE]: true });
  new events.Rule(scope, 'KeepActive', {
    description: "Calls rowsift's functions, which do nothing, so that they keep their place in the VPC",
    schedule: events.Schedule.rate(Duration.days(1)),
    targets: handlers.map((handler) => new targets.LambdaFunction(handler, { event })),
  });
}
