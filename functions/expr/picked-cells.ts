/*
 * `case`, and all that is bound as one, passes cells on as they are. A typed cell among them is still a key by its value,
 * and a text still by its spelling.
 */
import type { Batch } from '../batch/batch.ts';
import type { Column, StoredType } from '../batch/column.ts';
import { CellVector } from '../batch/vectors.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { CELL_BYTES } from '../kernel/memory-map.ts';
import { QUOTE } from '../values/text.ts';
import { valueSpelling } from '../values/value-spelling.ts';
import { type AddedColumn, choicesOf, columnOf, type Formula } from './added-column.ts';
import type { Evaluator } from './evaluator.ts';
import { Texts } from './step-runner.ts';

const UNTYPED: (StoredType | undefined)[] = [undefined, 'string', 'boolean', 'interval'];

export function picksCells(column: AddedColumn | undefined): column is AddedColumn & { formula: Formula } {
  return column?.formula?.operation === 'case when' && column.formula.gives === 'cells';
}

export class PickedCells {
  readonly #kernel: Kernel;
  readonly #evaluator: Evaluator;
  readonly #texts: Texts;
  #cells: CellVector | undefined;

  constructor(kernel: Kernel, evaluator: Evaluator) {
    this.#kernel = kernel;
    this.#evaluator = evaluator;
    this.#texts = new Texts(kernel);
  }

  startBatch(): void {
    this.#texts.clear();
  }

  /** `aside` runs work that evaluates the column's steps. */
  typeOf(batch: Batch, column: number, aside: (work: () => void) => void): Pick<Column, 'storedAs' | 'asKey'> {
    const sources = this.#sourcesOf(column);
    const types = new Set(sources.map((source) => this.#storedAs(batch, source)));
    if ([...types].every((type) => UNTYPED.includes(type))) return {};
    const others = sources.filter((source) => !this.#fitsType(source, types.has('exact')));
    const [storedAs, ...rivals] = new Set(others.map((source) => this.#storedAs(batch, source)));
    if (rivals.length === 0) return { storedAs };
    if (types.has('binary')) return {};
    // As in JSON, quotes then tell a text from a typed cell.
    const cells = (): number => {
      this.#cells ??= new CellVector(this.#kernel);
      this.#cells.locate(batch, column);
      aside(() => this.#quoteTexts(batch, column));
      return this.#cells.address;
    };
    return { asKey: { kind: 'text', storedAs: 'json', cells } };
  }

  /** The columns whose cells it passes on, through any other picks. */
  #sourcesOf(column: number): number[] {
    const found = new Set([column]);
    // The loop also visits what is added to the set on the way.
    for (const source of found) {
      const added = this.#evaluator.addedAt(source);
      if (picksCells(added)) for (const choice of choicesOf(added.formula)) found.add(columnOf(choice));
    }
    return [...found].filter((source) => !picksCells(this.#evaluator.addedAt(source)));
  }

  #storedAs(batch: Batch, column: number): StoredType | undefined {
    const added = this.#evaluator.addedAt(column);
    return column < batch.indexedColumns || (added && !added.lookup) ? undefined : batch.column(column).storedAs;
  }

  /** Whether it is a constant that no type would respell. Among exact numbers, an empty cell is taken to be a null. */
  #fitsType(column: number, isExact: boolean): boolean {
    const { text } = this.#evaluator.addedAt(column) ?? {};
    if (text === '') return !isExact;
    return text === null || (text !== undefined && text === text.trim() && (valueSpelling(text) ?? text) === text);
  }

  /** Follows the selected rows to the columns that their cells come from. */
  #quoteTexts(batch: Batch, column: number): void {
    if (batch.count === 0) return;
    const evaluator = this.#evaluator;
    const added = evaluator.addedAt(column);
    if (!picksCells(added)) {
      if (!added?.style && UNTYPED.includes(this.#storedAs(batch, column))) this.#quote(batch);
      return;
    }
    const operands = added.formula.operands.map(columnOf);
    batch.branch(() => {
      for (let place = 0; place + 1 < operands.length && batch.count > 0; place += 2) {
        const test = evaluator.verdicts(batch, operands[place]);
        batch.branch(() => {
          evaluator.steps.verdicts.keep(batch, test.address, 'true');
          this.#quoteTexts(batch, operands[place + 1]);
        });
        evaluator.steps.verdicts.keep(batch, test.address, 'not true');
        evaluator.release(test);
      }
      this.#quoteTexts(batch, operands[operands.length - 1]);
    });
  }

  #quote(batch: Batch): void {
    const { address } = this.#cells as CellVector;
    const room = (this.#kernel.call.sumCellBytes(batch.count, address) >>> 0) + 2 * batch.count;
    let to = this.#texts.reserve(room);
    this.#texts.keep(room);
    const { bytes, words } = this.#kernel;
    for (const row of batch.selectedRows()) {
      const cell = (address + row * CELL_BYTES) / 4;
      const [start, end] = [words[cell], words[cell + 1]];
      if (start === end || bytes[start] === QUOTE) continue;
      words[cell] = to;
      bytes[to++] = QUOTE;
      for (let at = start; at < end; at++) bytes[to++] = bytes[at];
      bytes[to++] = QUOTE;
      words[cell + 1] = to;
    }
  }
}
