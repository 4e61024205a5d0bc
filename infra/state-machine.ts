import { ArnFormat, Aws, Names, Stack, Validations } from 'aws-cdk-lib';
import * as iam from 'aws-cdk-lib/aws-iam';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import type * as s3 from 'aws-cdk-lib/aws-s3';
import * as sfn from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import { ERROR_NAMES } from '../functions/errors.ts';
import { RETRY_WAITS, SCRATCH, STATE_FILES } from '../functions/handlers/names.ts';
import { QUIET_SECONDS } from '../functions/inbox/rules/folder.ts';
import { ENCRYPT, encryptExecutions, grantKeysVia } from './buckets.ts';
import { allow } from './folder.ts';
import { createLogGroup, type LogProps } from './handler.ts';

export interface StateMachineParts extends LogProps {
  plan: lambda.IFunction;
  map: lambda.IFunction;
  reduce: lambda.IFunction;
  workBucket: s3.IBucket;
}

export function createStateMachine(
  scope: Construct,
  { plan, map, reduce, workBucket, ...logProps }: StateMachineParts,
): sfn.StateMachine {
  const states = definition({
    planArn: plan.functionArn,
    mapArn: map.functionArn,
    reduceArn: reduce.functionArn,
    workBucket: workBucket.bucketName,
  });
  // The account's policy for log delivery holds only 5 KB. All the groups under this prefix take one entry in it.
  const logGroupName = `/aws/vendedlogs/states/${Names.uniqueResourceName(scope, { separator: '-', allowedSpecialCharacters: '-' })}`;
  const machine = new sfn.StateMachine(scope, 'RowsiftRuns', {
    definitionBody: sfn.DefinitionBody.fromString(Stack.of(scope).toJsonString(states)),
    logs: {
      destination: createLogGroup(scope, 'RowsiftRunsLogs', logProps, logGroupName),
      level: sfn.LogLevel.ERROR,
      includeExecutionData: false,
    },
  });

  allow(machine, ['lambda:InvokeFunction'], [plan.functionArn, map.functionArn, reduce.functionArn]);
  allow(machine, ['s3:GetObject'], [workBucket.arnForObjects(`${SCRATCH}*/${STATE_FILES}*`)]);
  allow(
    machine,
    ['s3:PutObject', 's3:GetObject', 's3:ListMultipartUploadParts', 's3:AbortMultipartUpload'],
    [workBucket.arnForObjects(`${MAP_RUN_RECORDS}/*`)],
  );
  grantKeysVia(scope, 's3', machine, ENCRYPT, [workBucket.encryptionKey]);
  // A Distributed Map runs each task as a child execution of the same machine. These rights name the machine, so they
  // cannot be in the role's default policy, which CloudFormation makes before the machine.
  const children = new iam.Policy(machine, 'ChildrenPolicy', { roles: [machine.role] });
  const arns = executionArns(machine);
  allow(children, ['states:StartExecution'], [machine.stateMachineArn]);
  allow(children, ['states:DescribeExecution', 'states:StopExecution'], [arns.executions, arns.children]);
  allow(children, ['states:RedriveExecution'], [arns.children]);
  if (logProps.encryptionKey) encryptExecutions(machine, children, logProps.encryptionKey);

  Validations.of(machine).acknowledge(
    { id: 'AwsSolutions-SF1', reason: 'Errors are logged. Every other event is in the execution history for 90 days.' },
    {
      id: 'AwsSolutions-SF2',
      reason: "X-Ray does not follow a Distributed Map's children. _report.html has a timeline.",
    },
    {
      id: 'AwsSolutions-IAM5',
      reason: 'Keys and execution names are made at run time. Log delivery takes no resource.',
    },
  );
  return machine;
}

export function executionArns(
  machine: sfn.StateMachine,
): Record<'prefix' | 'executions' | 'children' | 'mapRuns', string> {
  const arn = (resource: string, rest: string): string =>
    Stack.of(machine).formatArn({
      service: 'states',
      resource,
      resourceName: `${machine.stateMachineName}${rest}`,
      arnFormat: ArnFormat.COLON_RESOURCE_NAME,
    });
  return {
    prefix: arn('execution', ':'),
    executions: arn('execution', ':*'),
    children: arn('execution', `/${MAP_LABEL}:*`),
    mapRuns: arn('mapRun', `/${MAP_LABEL}:*`),
  };
}

/** Lets the grantee follow an execution, and find out why one of its map tasks failed. */
export function grantFollowing(grantee: iam.IGrantable, machine: sfn.StateMachine): iam.Grant {
  const arns = executionArns(machine);
  return allow(
    grantee,
    ['states:DescribeExecution', 'states:ListMapRuns', 'states:DescribeMapRun', 'states:ListExecutions'],
    [machine.stateMachineArn, arns.executions, arns.children, arns.mapRuns],
  );
}

/*
 * The state machine, as plain States Language. CDK's DistributedMap would drop the ResultWriter in an app whose
 * feature flags differ from ours, and would grant the machine the whole work bucket.
 *
 * No state has a Catch: a state that is caught counts as finished, and redrive would never return to it.
 */

/** As the States Language writes it. Each retrier counts its own attempts. */
export interface Retrier {
  ErrorEquals: string[];
  MaxAttempts: number;
  IntervalSeconds?: number;
  BackoffRate?: number;
  MaxDelaySeconds?: number;
  JitterStrategy?: 'FULL';
}

/** How a function that timed out or was killed looks to the state machine. */
const CRASH_ERRORS = ['Sandbox.Timedout', 'Lambda.Unknown', 'Runtime.OutOfMemory', 'Runtime.ExitError'];

/** How a function looks while Lambda gives it back its place in a VPC, or brings back its code after a long rest. */
const WAKING_ERRORS = [
  'Lambda.ResourceNotReadyException',
  'Lambda.ENINotReadyException',
  'Lambda.ResourceConflictException',
  'Lambda.EC2ThrottledException',
  'Lambda.CodeArtifactUserPendingException',
];

const backOff = { ...RETRY_WAITS, JitterStrategy: 'FULL' } as const;

/** For every task. The first retrier that names the error decides. */
export const RETRY_POLICY: Retrier[] = [
  { ErrorEquals: [...ERROR_NAMES], MaxAttempts: 0 },
  // About four hours: enough for 100 tasks of 15 minutes on an account that allows 10 functions at once.
  { ErrorEquals: ['Lambda.TooManyRequestsException'], MaxAttempts: 500, ...backOff },
  // About half an hour, where waking takes some minutes.
  { ErrorEquals: WAKING_ERRORS, MaxAttempts: 60, ...backOff },
  // The same input will most likely crash it again, and each attempt can cost the whole timeout.
  { ErrorEquals: CRASH_ERRORS, MaxAttempts: 1, ...backOff },
  // Faults of S3, the network or Lambda itself come under many names.
  { ErrorEquals: ['States.ALL'], MaxAttempts: 5, ...backOff },
];

const MAP_LABEL = 'Map';
const MAP_RUN_RECORDS = 'map-runs';

export interface DefinitionProps {
  planArn: string;
  mapArn: string;
  reduceArn: string;
  workBucket: string;
}

const integration = (action: string): string => `arn:${Aws.PARTITION}:states:::${action}`;

/** Tells a function of the attempts before it, which the run's cost counts. */
const ATTEMPT = { 'retries.$': '$$.State.RetryCount', 'firstAt.$': '$$.State.EnteredTime' };
const STAGE = { 'run.$': '$.run', 'stage.$': '$.stage' };

function invoke(functionArn: string, payload: object): object {
  return {
    Type: 'Task',
    Resource: integration('lambda:invoke'),
    Parameters: { FunctionName: functionArn, Payload: { ...payload, attempt: ATTEMPT } },
    OutputPath: '$.Payload',
    Retry: RETRY_POLICY,
  };
}

function planState(planArn: string, more: object = {}): object {
  const execution = {
    'arn.$': '$$.Execution.Id',
    'name.$': '$$.Execution.Name',
    'startedAt.$': '$$.Execution.StartTime',
    'input.$': '$$.Execution.Input',
  };
  return { ...invoke(planArn, { execution, ...more }), Next: 'What next?' };
}

/** Runs every stage. Reduce follows it, and may send the run back here with another. */
function mapState({ mapArn, workBucket }: DefinitionProps): object {
  return {
    Type: 'Map',
    Label: MAP_LABEL,
    ItemReader: {
      Resource: integration('s3:getObject'),
      ReaderConfig: { InputType: 'JSON' },
      Parameters: { Bucket: workBucket, 'Key.$': '$.tasksKey' },
    },
    ItemSelector: { ...STAGE, 'task.$': '$$.Map.Item.Value' },
    MaxConcurrencyPath: '$.maxConcurrency',
    ItemProcessor: {
      // An Express child ends after five minutes, its waits for a free function included.
      ProcessorConfig: { Mode: 'DISTRIBUTED', ExecutionType: 'STANDARD' },
      StartAt: 'Map task',
      States: { 'Map task': { ...invoke(mapArn, { ...STAGE, 'task.$': '$.task' }), End: true } },
    },
    // Without it the children's outputs are gathered into one payload, which thousands of tasks overflow.
    ResultWriter: {
      Resource: integration('s3:putObject'),
      Parameters: { Bucket: workBucket, Prefix: MAP_RUN_RECORDS },
    },
    ResultPath: null,
    Next: 'Reduce',
  };
}

export function definition(props: DefinitionProps): object {
  return {
    Comment: 'rowsift: exact top-N and semi-join over files in S3. The input is a job.',
    StartAt: 'Plan',
    States: {
      Plan: planState(props.planArn),
      'What next?': {
        Type: 'Choice',
        Choices: [
          { Variable: '$.status', StringEquals: 'map', Next: 'Map' },
          { Variable: '$.status', StringEquals: 'wait', Next: 'Wait for quiet' },
          { Variable: '$.status', StringEquals: 'refused', Next: 'Not a valid job' },
        ],
        Default: 'Done',
      },
      'Wait for quiet': { Type: 'Wait', Seconds: QUIET_SECONDS, Next: 'Plan again' },
      'Plan again': planState(props.planArn, { 'lastLook.$': '$.look' }),
      Map: mapState(props),
      Reduce: { ...invoke(props.reduceArn, STAGE), Next: 'What next?' },
      'Not a valid job': { Type: 'Fail', ErrorPath: '$.name', CausePath: '$.message' },
      Done: { Type: 'Succeed' },
    },
  };
}
