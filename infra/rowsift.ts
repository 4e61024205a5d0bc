import { CfnOutput, Duration, Stack, Token } from 'aws-cdk-lib';
import * as cloudwatch from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import type * as events from 'aws-cdk-lib/aws-events';
import * as iam from 'aws-cdk-lib/aws-iam';
import type * as kms from 'aws-cdk-lib/aws-kms';
import type * as s3 from 'aws-cdk-lib/aws-s3';
import type * as sqs from 'aws-cdk-lib/aws-sqs';
import type * as sfn from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import {
  METRICS_DIMENSION,
  METRICS_NAMESPACE,
  type MetricName,
  RESULTS,
  type Settings,
  STATE_MACHINE_OUTPUT,
} from '../functions/handlers/names.ts';
import { INBOX, INBOX_RESULTS } from '../functions/inbox/rules/folder.ts';
import { DEFAULT_MAP_MEMORY_MB, DEFAULT_MAX_CONCURRENCY } from '../functions/limits.ts';
import { PLAN_AND_REDUCE_MEMORY_MB } from '../functions/output/cost.ts';
import {
  admitServices,
  createWorkBucket,
  DECRYPT,
  ENCRYPT,
  grantKeysVia,
  mergeNotifications,
  setUpDataBucket,
} from './buckets.ts';
import { createFailureQueue, executionEnded, inboxChanged, keepActive, routeEvents } from './events.ts';
import { allow, Folder, grantReading, grantWriting, refusePolicySyntax } from './folder.ts';
import { createHandler, setUpNetwork } from './handler.ts';
import { checkProps, type RowsiftProps, type ScheduleProps } from './props.ts';
import { grantRoles, reachOf } from './roles.ts';
import { type ScheduleParts, Schedules } from './schedules.ts';
import { createStateMachine, executionArns, grantFollowing } from './state-machine.ts';

/**
 * Runs top-N and semi-join jobs over files in S3: started as executions, on a schedule, or by dropping files into `inbox/`.
 * `Data` is the type of `dataBucket`, which is a full `Bucket` unless you give one of your own.
 */
export class Rowsift<Data extends s3.IBucket = s3.Bucket> extends Construct {
  /** Holds `inbox/`, `results/` and any inputs that you put there. It outlives the stack. */
  readonly dataBucket: Data;
  /** Holds scratch files, until their run has succeeded or for 16 days. It outlives the stack. */
  readonly workBucket: s3.Bucket;
  /** Takes a job as its input. */
  readonly stateMachine: sfn.StateMachine;
  /** Holds the events that Trigger or Finish could not handle. */
  readonly failureQueue: sqs.Queue;
  readonly failedRunsAlarm: cloudwatch.Alarm;
  readonly failedEventsAlarm: cloudwatch.Alarm;
  private readonly encryptionKey: kms.IKey | undefined;
  private readonly dataKeys: (kms.IKey | undefined)[];
  private readonly scheduleParts: ScheduleParts;

  constructor(scope: Construct, id: string, props: RowsiftProps & { readonly dataBucket?: Data } = {}) {
    super(scope, id);
    const { encryptionKey, logRetention, resultTopic, kmsKeys = [] } = props;
    checkProps(Stack.of(this), props);
    mergeNotifications(this);
    this.encryptionKey = encryptionKey;
    if (encryptionKey) admitServices(this, encryptionKey);
    this.dataBucket = setUpDataBucket(this, props) as Data;
    this.workBucket = createWorkBucket(this, props);
    this.failureQueue = createFailureQueue(this, encryptionKey);

    const reach = reachOf(this.dataBucket, this.workBucket, props);
    this.dataKeys = reach.dataKeys;
    const settings: Settings = {
      data: Folder.of(this.dataBucket).url,
      workBucket: this.workBucket.bucketName,
      readable: reach.inputs.map((folder) => folder.url),
      writable: reach.outputs.map((folder) => folder.url),
      maxConcurrency: props.maxConcurrency ?? DEFAULT_MAX_CONCURRENCY,
      mapMemoryMb: props.mapMemoryMb ?? DEFAULT_MAP_MEMORY_MB,
    };

    const common = { encryptionKey, logRetention, network: setUpNetwork(this, props) };
    const plan = createHandler(this, 'Plan', {
      ...common,
      bundle: 'plan',
      description: 'checks a job, pins its files and cuts them into tasks',
      memoryMb: PLAN_AND_REDUCE_MEMORY_MB,
      settings,
    });
    const map = createHandler(this, 'Map', {
      ...common,
      bundle: 'map',
      description: 'scans one part of the input',
      memoryMb: settings.mapMemoryMb,
    });
    const reduce = createHandler(this, 'Reduce', {
      ...common,
      bundle: 'reduce',
      description: "merges the tasks' work into the result",
      memoryMb: PLAN_AND_REDUCE_MEMORY_MB,
    });
    const { workBucket } = this;
    this.stateMachine = createStateMachine(this, { plan, map, reduce, workBucket, encryptionKey, logRetention });
    const trigger = createHandler(this, 'Trigger', {
      ...common,
      bundle: 'trigger',
      description: 'starts runs for dropped files and schedules',
      memoryMb: 1024,
      settings: { ...settings, stateMachineArn: this.stateMachine.stateMachineArn },
    });
    const finish = createHandler(this, 'Finish', {
      ...common,
      bundle: 'finish',
      description: 'records how an execution ended',
      memoryMb: 1024,
      settings: { ...settings, ...(resultTopic && { resultTopicArn: resultTopic.topicArn }) },
    });
    grantRoles({ plan, map, reduce, trigger, finish }, reach, this.stateMachine);
    grantKeysVia(this, 'states', finish, DECRYPT, [encryptionKey]);
    if (resultTopic) {
      // The topic's `grantPublish` would let Finish use its key for anything.
      const publishing = { grantee: finish, actions: ['sns:Publish'], resourceArns: [resultTopic.topicArn] };
      iam.Grant.addToPrincipalOrResource({ ...publishing, resource: resultTopic });
      // An imported topic does not know its own key.
      grantKeysVia(this, 'sns', finish, ENCRYPT, [resultTopic.masterKey, encryptionKey, ...kmsKeys]);
    }

    const { failureQueue } = this;
    routeEvents(this, 'InboxChanged', { eventPattern: inboxChanged(this.dataBucket), handler: trigger, failureQueue });
    routeEvents(this, 'ExecutionEnded', {
      eventPattern: executionEnded(this.stateMachine),
      handler: finish,
      failureQueue,
    });

    if (props.vpc) keepActive(this, [plan, map, reduce, trigger, finish]);

    const given = [props.dataBucket ?? '', ...(props.readFrom ?? []), ...(props.writeTo ?? [])];
    this.scheduleParts = {
      settings,
      knowsPlaces: !given.some((place) => Token.isUnresolved(typeof place === 'string' ? place : place.bucketName)),
      trigger,
      failureQueue,
    };

    this.failedRunsAlarm = this.alarmOnAny(
      'FailedRunsAlarm',
      this.stateMachine.metricFailed(),
      "A rowsift run failed. The _summary.json in the run's output folder says why.",
    );
    this.failedEventsAlarm = this.alarmOnAny(
      'FailedEventsAlarm',
      failureQueue.metricApproximateNumberOfMessagesVisible(),
      "rowsift could not handle a dropped file, a schedule or an execution's end. Its failure queue holds the event.",
    );
    if (props.alarmTopic) {
      this.failedRunsAlarm.addAlarmAction(new SnsAction(props.alarmTopic));
      this.failedEventsAlarm.addAlarmAction(new SnsAction(props.alarmTopic));
    }
    this.addOutputs();
  }

  /** Runs the job at each scheduled time, with that as its `asOf`. The job is checked now. */
  addSchedule(id: string, props: ScheduleProps): events.Rule {
    // A scope of their own, so that no id can clash with one of the construct's parts.
    const schedules = this.node.tryFindChild('Schedules') ?? new Schedules(this, 'Schedules', this.scheduleParts);
    return (schedules as Schedules).add(id, props);
  }

  /** Lets the grantee start, follow, stop and redrive runs, also with `rowsift run --stack`, and read `results/`. */
  grantStartRuns(grantee: iam.IGrantable): iam.Grant {
    const { stateMachine, dataBucket } = this;
    return allow(grantee, ['states:StartExecution'], [stateMachine.stateMachineArn])
      .combine(
        allow(grantee, ['states:StopExecution', 'states:RedriveExecution'], [executionArns(stateMachine).executions]),
      )
      .combine(grantFollowing(grantee, stateMachine))
      .combine(allow(grantee, ['cloudformation:DescribeStacks'], [Stack.of(this).stackId]))
      .combine(grantReading(grantee, [Folder.of(dataBucket, RESULTS)]))
      .combine(grantKeysVia(this, 's3', grantee, DECRYPT, this.dataKeys))
      .combine(grantKeysVia(this, 'states', grantee, DECRYPT, [this.encryptionKey]));
  }

  /** Lets the grantee put files into `inbox/<name>/`, and read that folder and its results. */
  grantDrop(grantee: iam.IGrantable, name: string): iam.Grant {
    refusePolicySyntax('grantDrop', name);
    if (name === '' || name.includes('/')) throw new Error(`grantDrop: "${name}" must be one folder's name, without /`);
    const inbox = Folder.of(this.dataBucket, `${INBOX}${name}/`);
    const results = Folder.of(this.dataBucket, `${INBOX_RESULTS}${name}/`);
    return grantWriting(grantee, [inbox])
      .combine(grantReading(grantee, [inbox, results]))
      .combine(grantKeysVia(this, 's3', grantee, ENCRYPT, this.dataKeys));
  }

  /** A figure that each successful run reports. By default its sum over five minutes. */
  metric(metricName: MetricName, options?: cloudwatch.MetricOptions): cloudwatch.Metric {
    return new cloudwatch.Metric({
      namespace: METRICS_NAMESPACE,
      metricName,
      dimensionsMap: { [METRICS_DIMENSION]: this.stateMachine.stateMachineName },
      statistic: cloudwatch.Stats.SUM,
      period: Duration.minutes(5),
      ...options,
    }).attachTo(this);
  }

  private alarmOnAny(id: string, metric: cloudwatch.Metric, alarmDescription: string): cloudwatch.Alarm {
    return metric.createAlarm(this, id, {
      alarmDescription,
      threshold: 1,
      evaluationPeriods: 1,
      treatMissingData: cloudwatch.TreatMissingData.NOT_BREACHING,
    });
  }

  private addOutputs(): void {
    const { stateMachineArn } = this.stateMachine;
    const { region } = Stack.of(this);
    new CfnOutput(this, 'DataBucket', { description: 'Holds inbox/ and results/', value: this.dataBucket.bucketName });
    new CfnOutput(this, 'WorkBucket', { description: 'Holds scratch files', value: this.workBucket.bucketName });
    new CfnOutput(this, 'StateMachineArn', { description: STATE_MACHINE_OUTPUT, value: stateMachineArn });
    new CfnOutput(this, 'ConsoleUrl', {
      description: 'Start an execution here, with a job as its input',
      value: `https://console.aws.amazon.com/states/home?region=${region}#/statemachines/view/${stateMachineArn}`,
    });
  }
}
