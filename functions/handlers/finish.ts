/*
 * Runs when an execution has ended. It records a failure that no handler lived to see, updates `_status.json`, tells
 * the result topic, and deletes the scratch files of a success. An event may come twice or late, and then does no harm.
 */

import { Metrics, MetricUnit } from '@aws-lambda-powertools/metrics';
import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { recordFailure } from '../engine/ending/outcome.ts';
import type { Success } from '../engine/run.ts';
import { ERROR_NAMES, type Failure } from '../errors.ts';
import { updateStatus } from '../inbox/react.ts';
import { dropFolder } from '../inbox/rules/folder.ts';
import { dropRequestIn } from '../inbox/rules/request.ts';
import { readSummary } from '../output/summary.ts';
import { S3Storage } from '../storage/s3/s3-storage.ts';
import { type Ending, endingOf, explainFailure, type StatusChange } from './ending.ts';
import { type Execution, readSettings, runOf } from './execution.ts';
import { asHandler, logger } from './invocation.ts';
import { METRICS_DIMENSION, METRICS_NAMESPACE, type MetricName, type Settings } from './names.ts';
import { findDroppedRun } from './plan-drop.ts';
import { isDryRun, runOfJob } from './plan-job.ts';
import { startDrops } from './starting.ts';
import { CLIENT_SETTINGS, createSfnClient } from './step-functions.ts';

/** What `resultTopic` is told when a run ends. It holds no cell text: no preview, warnings, excerpt or fixes. */
export type ResultMessage = { execution: string; executionArn: string } & (
  | Pick<Success, 'status' | 'result' | 'published' | 'rows' | 'bytes' | 'seconds' | 'cost' | 'warningCount'>
  | { status: 'failed'; error: Pick<Failure, 'name' | 'message'> }
);

function successMessage({ name, arn }: Execution, success: Success): ResultMessage {
  const { status, result, published, rows, bytes, seconds, cost, warningCount } = success;
  return { status, execution: name, executionArn: arn, result, published, rows, bytes, seconds, cost, warningCount };
}

function failureMessage({ name, arn }: Execution, failure: Failure): ResultMessage {
  const error = { name: failure.name, message: failure.message };
  return { status: 'failed', execution: name, executionArn: arn, error };
}

async function sendResult(sns: SNSClient, topicArn: string, message: ResultMessage): Promise<void> {
  await sns.send(
    new PublishCommand({
      TopicArn: topicArn,
      Subject: `A rowsift run ${message.status}`,
      Message: JSON.stringify(message, null, 2),
      MessageAttributes: { status: { DataType: 'String', StringValue: message.status } },
    }),
  );
}

const storage = new S3Storage();
const sfn = createSfnClient();
const sns = new SNSClient(CLIENT_SETTINGS);

export const handler = asHandler(async ({ detail }: { detail: StatusChange }) => {
  const ending = await endingOf(sfn, detail);
  if (!ending) return;
  const settings = readSettings();
  const { execution, outcome } = ending;
  const output: Success | { status?: 'skipped' | 'dry-run' } = JSON.parse(outcome.output ?? '{}');
  const success = output.status === 'succeeded' ? output : undefined;
  logger.info('Ended', { execution: execution.name, status: detail.status, outcome: output.status });

  const failed = detail.status !== 'SUCCEEDED' && !isDryRun(execution);
  const failure = failed ? await explainFailure(sfn, outcome) : undefined;
  try {
    if (failure) await recordUnseenFailure(settings, ending, failure);
    const drop = dropRequestIn(execution.input);
    const start = startDrops(sfn, detail.stateMachineArn);
    if (drop) await updateStatus(storage, start, dropFolder(settings.data, drop.folder), drop.file);
  } finally {
    // Even if S3 has refused: a run that failed for that very reason must still be heard of.
    const message = success ? successMessage(execution, success) : failure && failureMessage(execution, failure);
    if (message && settings.resultTopicArn) await sendResult(sns, settings.resultTopicArn, message);
  }
  // Any other execution can be redriven, and needs its scratch files for that.
  if (detail.status === 'SUCCEEDED') await storage.removeFolder(runOf(settings, execution).work);
  // Last, so that a retry of the steps above does not count the run twice.
  if (success) publishMetrics(success, detail.stateMachineArn.split(':')[6]);
});

async function recordUnseenFailure(
  settings: Settings,
  { execution, outcome }: Ending,
  failure: Failure,
): Promise<void> {
  const drop = dropRequestIn(execution.input);
  const run = drop ? await findDroppedRun(storage, settings, execution, drop) : runOfJob(settings, execution);
  if (!run || outcome.error === 'OutputTaken') return;
  // Plan and Reduce record their own errors, with more detail than the execution's cause may hold.
  const raisedByHandler = ERROR_NAMES.some((name) => name === outcome.error);
  if (!raisedByHandler || !(await readSummary(storage, run.output))) await recordFailure(storage, run, failure);
}

function publishMetrics({ bytes, rows, cost }: Success, stateMachineName: string): void {
  const metrics = new Metrics({ namespace: METRICS_NAMESPACE });
  metrics.clearDefaultDimensions();
  metrics.addDimension(METRICS_DIMENSION, stateMachineName);
  const values: Record<MetricName, number> = {
    BytesRead: bytes,
    RowsRead: rows.read,
    BadRows: rows.bad,
    EstimatedCostUsd: cost.totalUsd,
  };
  for (const [name, value] of Object.entries(values)) metrics.addMetric(name, MetricUnit.NoUnit, value);
  metrics.publishStoredMetrics();
}
