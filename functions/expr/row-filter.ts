/* Takes a batch of input or of keys through a file's expressions: its added columns, its `where`, and the rows that they make bad. */
import type { Batch } from '../batch/batch.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { type AddedColumn, columnsBehind } from './added-column.ts';
import { AddedVectors } from './added-vectors.ts';
import { type KindNotes, type KindProbe, KindProber } from './kind-prober.ts';
import { WhereFilter } from './where-filter.ts';

export interface BoundExpressions {
  /** How many columns are the file's own. */
  width: number;
  added: AddedColumn[];
  /** The added columns that hold the conditions of `where`. */
  tests: number[];
  probes: KindProbe[] | undefined;
}

/** A lookup is made before `where` if that needs it, and else for the rows that pass. */
interface Lookups {
  column: AddedVectors['lookUp'];
  match(batch: Batch, turn: 'before where' | 'after where', file: string): void;
}

export class RowFilter {
  readonly #added: AddedVectors;
  readonly #where: WhereFilter;
  readonly #prober: KindProber;
  readonly #lookups: Lookups | undefined;
  #tests: number[] = [];
  #earlyProbes: KindProbe[] = [];
  #lateProbes: KindProbe[] = [];

  constructor(kernel: Kernel, lookups?: Lookups) {
    this.#added = new AddedVectors(kernel);
    this.#added.lookUp = lookups?.column;
    this.#where = new WhereFilter(this.#added);
    this.#prober = new KindProber(kernel);
    this.#lookups = lookups;
  }

  get passedRows(): number {
    return this.#where.passedRows;
  }

  get kinds(): KindNotes {
    return this.#prober.notes;
  }

  /** Says which file comes next. */
  open({ width, added, tests, probes = [] }: BoundExpressions): void {
    this.#added.open(width, added);
    this.#tests = tests;
    // A probe sees every row, unless it needs a lookup that may be made only for those that pass.
    this.#lateProbes = probes.filter(
      ({ column }) =>
        [...columnsBehind([column], width, added)].some((source) => added[source - width]?.lookup) &&
        !columnsBehind(tests, width, added).has(column),
    );
    this.#earlyProbes = probes.filter((probe) => !this.#lateProbes.includes(probe));
  }

  /** Gives the batch its added columns. Call it first for each batch. */
  attach(batch: Batch): void {
    this.#added.attach(batch);
  }

  apply(batch: Batch, file: string): void {
    this.#lookups?.match(batch, 'before where', file);
    for (const probe of this.#earlyProbes) this.#prober.look(batch, probe);
    this.#where.apply(batch, this.#tests);
    batch.reject(batch.doubts);
    this.#lookups?.match(batch, 'after where', file);
    for (const probe of this.#lateProbes) this.#prober.look(batch, probe);
    this.#added.rejectUnreadable(batch);
  }
}
