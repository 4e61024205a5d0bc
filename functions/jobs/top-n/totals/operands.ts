/* Reads from a batch what its aggregates take. A row that is bad for any of them must reach none. */
import type { Batch } from '../../../batch/batch.ts';
import type { Part } from '../../../batch/recipe.ts';
import { ValueVector } from '../../../batch/vectors.ts';
import type { JobColumns } from '../../../binding/job-binder.ts';
import { KIND_SUM } from '../../../kernel/totals-layout.ts';
import type { ValueKind } from '../../../values/values.ts';
import { Words } from './group-ids.ts';
import type { Groups } from './groups.ts';
import { columnOf } from './once-per-item.ts';
import { ALWAYS_TRUE } from './plan.ts';

export class Operands {
  /** By operand, for those that are numbers or dates. */
  readonly values: (ValueVector | undefined)[];
  /** The same for those that are texts. */
  readonly #words: Words[] = [];
  readonly #groups: Groups;
  readonly #dropsMissing: boolean;
  readonly #conditions: Set<number | undefined>;
  /** By condition, the rows of the batch in which it is true. */
  readonly #trueRows: (Uint32Array | undefined)[] = [];
  #sources: JobColumns['values'] = [];

  constructor(groups: Groups, types: ValueKind[], dropsMissing: boolean) {
    const { accumulators } = groups.layout;
    const isSummed = (place: number): boolean =>
      accumulators.some(({ kind, operand }) => kind === KIND_SUM && operand === place);
    this.#groups = groups;
    this.#dropsMissing = dropsMissing;
    this.#conditions = new Set(accumulators.map(({ condition }) => condition));
    this.values = types.map((type, place) =>
      type === 'text' ? undefined : new ValueVector(groups.kernel, isSummed(place)),
    );
  }

  /** Of one operand alone, as which of several showed a mark first would depend on the split. */
  get decimal(): '.' | ',' | undefined {
    return this.values.find(Boolean)?.decimal;
  }

  /** Rejects the bad rows. Where the job says so, it also drops those with no value. */
  read(batch: Batch, sources: JobColumns['values']): void {
    this.#sources = sources;
    for (const [place, source] of sources.entries()) {
      if (typeof source === 'number') {
        if (this.#conditions.has(place)) this.#test(batch, place, source);
        else this.#checkText(batch, place, source);
        continue;
      }
      const values = this.values[place] as ValueVector;
      if (!values.read(batch, source)) continue;
      batch.reject(values.causes);
      if (this.#dropsMissing) batch.keepWhere((row) => !values.isMissing(row), 'missing');
    }
  }

  /** Runs `work` on the rows in which the condition is true, if there are any. */
  where(batch: Batch, condition: number | undefined, work: () => void): void {
    const rows = this.#trueRows[condition ?? -1];
    if (!rows) {
      work();
      return;
    }
    batch.branch(() => {
      batch.select(rows);
      batch.reject(batch.causes);
      if (batch.count > 0) work();
    });
  }

  columnOf(operand: number): number {
    const source = this.#sources[operand];
    return typeof source === 'number' ? source : source.column;
  }

  /** Returns the address of the operand's words. */
  readWords(batch: Batch, operand: number): number {
    const words = this.#wordsOf(operand);
    words.read(batch, this.columnOf(operand));
    return words.address;
  }

  /** Returns the part that writes the operand's text as a key. */
  locateText(batch: Batch, operand: number): Part {
    const words = this.#wordsOf(operand);
    words.locate(batch, this.columnOf(operand));
    return words.key.spellingParts[0];
  }

  forget(): void {
    for (const words of this.#words) words?.forget();
  }

  #wordsOf(operand: number): Words {
    this.#words[operand] ??= new Words(this.#groups);
    return this.#words[operand];
  }

  #test(batch: Batch, place: number, column: number): void {
    const { added } = batch;
    this.#trueRows[place] = undefined;
    if (column === ALWAYS_TRUE || !added) return;
    batch.branch(() => {
      added.keepTrue(batch, column);
      this.#trueRows[place] = batch.selectedRows().slice();
    });
    batch.reject(added.causesOf(column));
  }

  #checkText(batch: Batch, place: number, column: number): void {
    batch.added?.rejectFaults(batch, column);
    if (!this.#dropsMissing) return;
    const typed = columnOf(batch, column);
    // Only a null leaves a stored number's cell empty, so it need not be printed.
    if (typed?.storedAs === 'exact' && typed.markNulls) typed.markNulls();
    else {
      const words = this.#wordsOf(place);
      words.locate(batch, column);
      words.key.columns[0].markEmpty(batch);
    }
    batch.keepMarked(false, 'missing');
  }
}
