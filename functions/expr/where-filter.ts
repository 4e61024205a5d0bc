import type { Batch } from '../batch/batch.ts';
import type { Cause } from '../values/cause.ts';
import type { AddedVectors } from './added-vectors.ts';
import type { Causes } from './step-runner.ts';

/** How much of what was measured before still counts after each batch. */
const MEMORY = 0.8;

/** In milliseconds. The first use of `performance` loads a dozen of Node's modules. */
const now = (): number => 1000 * process.uptime();

/**
 * Drops the rows for which a condition is not true. An unreadable value makes a row bad only if no other condition drops
 * it, so their order changes nothing but the time: those that have dropped the most rows for theirs go first.
 */
export class WhereFilter {
  /** How many rows no condition has dropped. */
  passedRows = 0;
  readonly #added: AddedVectors;
  /** In the order to apply them. `place` is that in the job. */
  #order: { place: number; ms: number; droppedRows: number }[] = [];

  constructor(added: AddedVectors) {
    this.#added = added;
  }

  apply(batch: Batch, conditions: number[]): void {
    if (conditions.length === 0) return;
    if (this.#order.length !== conditions.length) {
      // The last test pays for whole pages to judge a few rows, so it would never seem cheap enough to move up.
      const isDear = (place: number): number => Number(batch.column(conditions[place]).kind !== 'dictionary');
      const places = [...conditions.keys()].sort((a, b) => isDear(a) - isDear(b));
      this.#order = places.map((place) => ({ place, ms: 0, droppedRows: 0 }));
    }
    const doubts: Causes[] = [];
    for (const test of this.#order) {
      if (batch.count === 0) break;
      const start = now();
      const rows = batch.count;
      const causes = this.#added.dropUntrue(batch, conditions[test.place]);
      if (causes.size > 0) doubts[test.place] = causes;
      test.ms = MEMORY * test.ms + now() - start;
      test.droppedRows = MEMORY * test.droppedRows + rows - batch.count;
    }
    // One that no row has reached yet keeps its place at the end.
    const cost = ({ ms, droppedRows }: { ms: number; droppedRows: number }): number =>
      ms === 0 ? Number.MAX_VALUE : ms / (droppedRows + 0.01);
    this.#order.sort((a, b) => cost(a) - cost(b));
    this.passedRows += batch.count;
    // A row gets the cause from the condition that the job names first.
    if (doubts.length > 0)
      batch.reject(new Map<number, Cause>(doubts.toReversed().flatMap((causes) => [...(causes ?? [])])));
  }
}
