/* How each kind of formula is computed for the selected rows, given a way to get its operands. */
import type { Batch } from '../batch/batch.ts';
import type { ValueColumn } from '../batch/vectors.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { FALSE, TRUE, UNCHANGED, UNKNOWN, UNREADABLE } from '../kernel/operations.ts';
import { FUNCTIONS } from '../schema/functions.ts';
import type { Cause } from '../values/cause.ts';
import { columnOf, type Formula } from './added-column.ts';
import { KernelCalls } from './kernel-calls.ts';
import { ListTests } from './list-tests.ts';
import { addCauses, type Causes, NO_CAUSES, type Step, StepRunner, type Vector } from './step-runner.ts';
import { likeOnStoredBytes, storedTestFor } from './stored-tests.ts';
import { callTwin } from './twins.ts';

/* SQL's logic of true, false and unknown, on vectors of verdicts. `kernel/operations.ts` says how one is encoded. */

const least = (verdict: number): number => verdict & 3;
const most = (verdict: number): number => verdict >> 2;
const [NO, YES] = [least(FALSE), least(TRUE)];
const opposite = (outcome: number): number => (outcome === least(UNKNOWN) ? outcome : outcome === YES ? NO : YES);
const unlessTrue = (outcome: number): number => (outcome === YES ? NO : YES);

/** What each verdict becomes. A test gives a one for those that pass it. */
const TABLES = {
  same: (verdict: number) => verdict,
  'not …': (verdict: number) => opposite(most(verdict)) | (opposite(least(verdict)) << 2),
  'is not true': (verdict: number) => unlessTrue(most(verdict)) | (unlessTrue(least(verdict)) << 2),
  true: (verdict: number) => Number(verdict === TRUE),
  'not true': (verdict: number) => Number(verdict !== TRUE),
  'not false': (verdict: number) => Number(verdict !== FALSE),
  'perhaps true': (verdict: number) => Number(most(verdict) === YES),
};
type Table = keyof typeof TABLES;
const TABLE_NAMES = Object.keys(TABLES) as Table[];

class Verdicts {
  readonly #kernel: Kernel;
  readonly #tables: number;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.#tables = kernel.store(
      Uint8Array.from({ length: 16 * TABLE_NAMES.length }, (_, at) => TABLES[TABLE_NAMES[at >> 4]](at & 15)),
    );
  }

  change(batch: Batch, from: Vector, table: 'same' | 'not …' | 'is not true', to: number): void {
    this.#kernel.call.changeVerdicts(batch.count, from.address, this.#tableAt(table), to);
  }

  keep(
    batch: Batch,
    verdicts: number,
    test: 'true' | 'not true' | 'not false' | 'perhaps true',
    fate?: 'dropped',
  ): void {
    this.#kernel.call.markVerdicts(batch.count, verdicts, this.#tableAt(test));
    batch.keepMarked(true, fate);
  }

  /** The causes of the rows whose verdict is still in doubt. With `truth`, only a doubt whether it is true counts. */
  doubts(verdicts: number, causes: Causes, about: 'truth' | 'outcome'): Causes {
    if (causes.size === 0) return causes;
    const { bytes } = this.#kernel;
    const isInDoubt = (verdict: number): boolean =>
      least(verdict) !== most(verdict) && (about === 'outcome' || most(verdict) === YES);
    return new Map([...causes].filter(([row]) => isInDoubt(bytes[verdicts + row])));
  }

  #tableAt(table: Table): number {
    return this.#tables + 16 * TABLE_NAMES.indexOf(table);
  }
}

export interface Operands {
  /** Values, or else cells. Each vector is handed back to `release`. */
  operand(batch: Batch, operand: ValueColumn | number): Vector;
  verdicts(batch: Batch, column: number): Vector;
  release(vector: Vector): void;
  causesOf(column: number): Causes;
}

export class Steps {
  readonly runner: StepRunner;
  readonly verdicts: Verdicts;
  readonly #kernel: Kernel;
  readonly #operands: Operands;
  readonly #calls: KernelCalls;
  readonly #lists: ListTests;

  constructor(kernel: Kernel, operands: Operands) {
    this.#kernel = kernel;
    this.#operands = operands;
    this.runner = new StepRunner(kernel);
    this.verdicts = new Verdicts(kernel);
    this.#calls = new KernelCalls(kernel);
    this.#lists = new ListTests(kernel);
  }

  /** Between batches only. `constants` has the text of each operand that is the same in every row. */
  prepare(formula: Formula, constants: (string | null | undefined)[]): Step {
    const { operation, operands, items, gives } = formula;
    if (operation === 'case when') return (batch, to) => this.#choose(batch, operands, to);
    if (operation === '… and' || operation === '… or') return (batch, to) => this.#join(batch, formula, to());
    if (operation === 'not …' || operation === 'is not true') {
      return (batch, to) => {
        const from = this.#operands.verdicts(batch, operands[0] as number);
        const address = to();
        this.verdicts.change(batch, from, operation, address);
        this.#operands.release(from);
        return this.verdicts.doubts(address, from.causes, 'outcome');
      };
    }
    if (items) return this.#listStep(formula);
    const call = this.#calls.for(formula, constants);
    const testStored = storedTestFor(formula, constants);
    const step: Step = (batch, to) => {
      if (testStored?.(batch, to)) return NO_CAUSES;
      const vectors: Vector[] = [];
      for (const operand of operands) vectors.push(this.#operands.operand(batch, operand));
      const causes = this.runner.run(batch, call, vectors, (values) => callTwin(formula, values), gives, to());
      for (const vector of vectors) this.#operands.release(vector);
      return causes;
    };
    const pattern = operation === '… like' && operands.length === 2 ? constants[1] : undefined;
    return pattern ? likeOnStoredBytes(this.#kernel, pattern, columnOf(operands[0]), step) : step;
  }

  /** Each result is computed only for the rows that take it, so no other row pays for it or is spoilt by it. */
  #choose(batch: Batch, operands: Formula['operands'], to: () => number): Causes {
    const causes = new Map<number, Cause>();
    const take = (choice: ValueColumn | number): void => {
      if (batch.count === 0) return;
      const vector = this.#operands.operand(batch, choice);
      addCauses(batch, causes, this.runner.copy(batch, vector, to()));
      this.#operands.release(vector);
    };
    if (operands.length === 1) take(operands[0]);
    else {
      batch.branch(() => {
        for (let place = 0; place + 1 < operands.length && batch.count > 0; place += 2) {
          const test = this.#operands.verdicts(batch, operands[place] as number);
          addCauses(batch, causes, this.verdicts.doubts(test.address, test.causes, 'truth'));
          batch.branch(() => {
            this.verdicts.keep(batch, test.address, 'true');
            take(operands[place + 1]);
          });
          this.verdicts.keep(batch, test.address, 'not true');
          this.#operands.release(test);
        }
        take(operands[operands.length - 1]);
      });
    }
    return causes;
  }

  /** Each condition is computed only for the rows that those before it leave open. */
  #join(batch: Batch, { operation, operands }: Formula, to: number): Causes {
    const { call } = this.#kernel;
    const isAnd = operation === '… and';
    const causes = new Map<number, Cause>();
    call.fillVerdicts(batch.count, to, isAnd ? TRUE : FALSE);
    batch.branch(() => {
      for (const [place, operand] of operands.entries()) {
        if (place > 0) this.verdicts.keep(batch, to, isAnd ? 'not false' : 'not true');
        if (batch.count === 0) return;
        const test = this.#operands.verdicts(batch, operand as number);
        call.joinVerdicts(batch.count, test.address, Number(isAnd), to);
        addCauses(batch, causes, test.causes);
        this.#operands.release(test);
      }
    });
    return this.verdicts.doubts(to, causes, 'outcome');
  }

  #listStep(formula: Formula): Step {
    const { call } = this.#kernel;
    const [operand] = formula.operands;
    const mark = this.#lists.for(formula);
    return (batch, to) => {
      const values = typeof operand === 'object' ? this.#operands.operand(batch, operand) : undefined;
      const column = columnOf(operand);
      mark(batch, values?.address ?? column);
      const verdicts = to();
      call.judgeMarked(batch.count, verdicts, TRUE, FALSE);
      const source = values || column < batch.indexedColumns ? undefined : batch.column(column);
      if (values || (source?.markNulls && !FUNCTIONS[formula.operation].readsNullAsEmpty)) {
        if (values) call.markNulls(batch.count, values.address, 1);
        else source?.markNulls?.();
        call.judgeMarked(batch.count, verdicts, UNKNOWN, UNCHANGED);
      }
      const found = values?.causes ?? this.#operands.causesOf(column);
      if (values) this.#operands.release(values);
      if (found.size === 0) return NO_CAUSES;
      const causes = new Map<number, Cause>();
      addCauses(batch, causes, found);
      for (const row of causes.keys()) this.#kernel.bytes[verdicts + row] = UNREADABLE;
      return causes;
    };
  }
}
