/* What every handler does around its work: structured logs, and errors that are safe for logs and executions. */

import { Logger } from '@aws-lambda-powertools/logger';
import type { Context } from 'aws-lambda';
import { noteRetries } from '../engine/retries.ts';
import type { Run } from '../engine/run.ts';
import { RowsiftError, toFailure } from '../errors.ts';
import { pointingToSummary } from '../output/summary.ts';
import type { Storage } from '../storage/storage.ts';
import { KEEP_ACTIVE, RETRY_WAITS } from './names.ts';

export const logger = new Logger({ serviceName: 'rowsift' });

export type Handler<Event, Result> = (event: Event, context?: Context) => Promise<Result | undefined>;

export function asHandler<Event extends object, Result>(
  work: (event: Event) => Promise<Result>,
): Handler<Event, Result> {
  return async (event, context) => {
    if (KEEP_ACTIVE in event) return undefined;
    logger.resetKeys();
    if (context) logger.addContext(context);
    try {
      return await work(event);
    } catch (error) {
      const safe = withoutCellText(error);
      const frames = error instanceof RowsiftError ? undefined : framesOf(error);
      logger.error(safe.message, { errorName: safe.name, frames });
      throw safe;
    }
  };
}

/** Adds the run's id to the logs. An error with an excerpt or fixes leaves as a bare message that points to them. */
export async function asPartOf<Result>(run: Run, work: () => Promise<Result>): Promise<Result> {
  logger.appendKeys({ runId: run.id });
  try {
    return await work();
  } catch (error) {
    if (!hasDetails(error)) throw error;
    throw new RowsiftError(error.name, pointingToSummary(error.message, run.output));
  }
}

/** What the state machine tells a function of the attempts at its state. */
export interface Attempt {
  retries: number;
  /** ISO 8601. */
  firstAt: string;
}

/**
 * Has the run's cost count any attempts before this one. Lambda does not say how long they ran, so they are given the
 * time that had passed at `startedAt`, less the longest that the state machine can have waited between them.
 */
export async function countEarlierAttempts(
  storage: Storage,
  run: Run,
  step: 'plan' | 'reduce' | number,
  attempt: Attempt | undefined,
  startedAt = Date.now(),
): Promise<void> {
  if (!attempt?.retries) return;
  const { IntervalSeconds, BackoffRate, MaxDelaySeconds } = RETRY_WAITS;
  const { retries } = attempt;
  const firstAt = Date.parse(attempt.firstAt);
  let seconds = (startedAt - firstAt) / 1000;
  for (let retry = 0; retry < retries; retry++)
    seconds -= Math.min(MaxDelaySeconds, IntervalSeconds * BackoffRate ** retry);
  const isTask = typeof step === 'number';
  await noteRetries(storage, run, { id: `${step}-${firstAt}`, isTask, retries, seconds: Math.max(0, seconds) });
}

export function hasDetails(error: unknown): error is RowsiftError {
  return error instanceof RowsiftError && (error.excerpt ?? error.fixes) !== undefined;
}

/** Lambda logs a thrown error with all its fields, `excerpt` and `cause` too, so only a bare copy may leave. */
function withoutCellText(error: unknown): Error {
  const { name, message } = toFailure(error);
  // JavaScript's own messages of these kinds quote the value at fault.
  const mayQuote = error instanceof SyntaxError || error instanceof TypeError;
  const text = mayQuote ? "rowsift met a fault of its own. The function's log has its place in the code." : message;
  return Object.assign(new Error(text), { name, stack: '' });
}

function framesOf(error: unknown): string[] {
  if (!(error instanceof Error) || !error.stack) return [];
  const afterMessage = error.stack.slice(error.stack.indexOf(error.message) + error.message.length);
  return afterMessage.match(/(?<=^ {4}at ).*/gm) ?? [];
}
