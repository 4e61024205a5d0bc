/* Finds each row's group. A dictionary's item is looked up once, and a whole number is never printed. */
import type { Batch } from '../../../batch/batch.ts';
import { KeyColumns } from '../../../batch/key-columns.ts';
import { Recipe } from '../../../batch/recipe.ts';
import { ROW_CAPACITY, ROW_KEYS, VALUE_BYTES } from '../../../kernel/memory-map.ts';
import { WORD_BYTES } from '../../../kernel/totals-layout.ts';
import { type Groups, ID_BYTES } from './groups.ts';
import { columnOf, exactTypeOf, OncePerItem } from './once-per-item.ts';

/** Looking up a word among this many items is quicker than reading a whole number. */
const FEW_ITEMS = 1024;
const TRIAL_ROWS = 2000;

/* Turns a column into words, which the kernel's `words.ts` explains. Text is made once for an item, not for each row. */

export class Words {
  readonly address: number;
  readonly key: KeyColumns;
  /** Whether any cell so far was spelled otherwise than its key. */
  hasRespelled = false;
  readonly #groups: Groups;
  readonly #items: OncePerItem;
  /** Room for a value vector, and then for the numbers of texts. */
  readonly #spare: number;

  constructor(groups: Groups) {
    const { kernel } = groups;
    this.#groups = groups;
    this.#items = new OncePerItem(groups, WORD_BYTES);
    this.#spare = kernel.allocate(VALUE_BYTES * ROW_CAPACITY);
    this.address = kernel.allocate(WORD_BYTES * ROW_CAPACITY);
    this.key = new KeyColumns(kernel, 1);
  }

  read(batch: Batch, column: number): void {
    const source = columnOf(batch, column);
    if (source?.kind === 'dictionary' && source.dictionary.size <= FEW_ITEMS) {
      this.#items.fill(batch, [column], this.address, true, () =>
        this.#afterWholeValues(batch, column, () => this.#readCells(batch, column)),
      );
    } else {
      this.#afterWholeValues(batch, column, () =>
        this.#items.fill(batch, [column], this.address, true, () => this.#readCells(batch, column)),
      );
    }
  }

  /** Whether hardly any of the batch's first rows has a cell that is filled with anything else. */
  holdsWholeNumbers(batch: Batch, column: number): boolean {
    const count = Math.min(batch.count, TRIAL_ROWS);
    return batch.branch(() => {
      batch.count = count;
      this.#takeWholeValues(batch, column);
      this.#takeWholeCells(batch, column);
      return batch.count <= count / 100;
    });
  }

  locate(batch: Batch, column: number): void {
    this.key.locate(batch, [column]);
    this.hasRespelled ||= this.key.isRespelled;
  }

  /** Call it when the words or the columns come to mean something else. */
  forget(): void {
    this.#items.forget();
  }

  #afterWholeValues(batch: Batch, column: number, readOthers: () => void): void {
    batch.branch(() => {
      this.#takeWholeValues(batch, column);
      if (batch.count > 0) readOthers();
    });
  }

  /** This and the next give words to the rows that plainly hold a whole number, and leave the others selected. */
  #takeWholeValues(batch: Batch, place: number): void {
    const column = columnOf(batch, place);
    if (exactTypeOf(column) !== 'number' || column?.readValues?.('number', this.#spare) === undefined) return;
    batch.count = batch.kernel.call.wordsFromValues(batch.count, this.#spare, this.address);
  }

  #takeWholeCells(batch: Batch, column: number): void {
    if (batch.count === 0) return;
    this.locate(batch, column);
    batch.count = batch.kernel.call.wordsFromCells(batch.count, this.key.cells[0].address, this.address);
  }

  #readCells(batch: Batch, column: number): void {
    const groups = this.#groups;
    const { call } = groups.kernel;
    batch.branch(() => {
      this.#takeWholeCells(batch, column);
      if (batch.count === 0) return;
      const longKeyBytes = this.key.write(batch);
      batch.count = call.wordsFromKeys(batch.count, this.address);
      groups.numberKeys(batch, groups.texts, ROW_KEYS, longKeyBytes, this.#spare);
      call.wordsFromIds(batch.count, this.#spare, this.address);
    });
  }
}

export class GroupIds {
  /** Of a vector with the number of each row's group. */
  readonly address: number;
  readonly #groups: Groups;
  readonly #columns: Words[];
  readonly #items: OncePerItem;
  readonly #packed: number;
  readonly #spelling: Recipe;
  /** A single column of text is its own key. Any other key is made of words. */
  #isText: boolean | undefined;

  constructor(groups: Groups) {
    const { kernel, columns } = groups;
    this.#groups = groups;
    this.#columns = Array.from({ length: columns }, () => new Words(groups));
    this.#items = new OncePerItem(groups, ID_BYTES);
    this.#packed = kernel.allocate(columns * WORD_BYTES * ROW_CAPACITY);
    this.#spelling = new Recipe(
      kernel,
      this.#columns.flatMap(({ key }) => key.spellingParts),
    );
    this.address = kernel.store(new Uint8Array(ID_BYTES * ROW_CAPACITY));
  }

  /** Adds the groups that are new. */
  find(batch: Batch, columns: number[]): void {
    const groups = this.#groups;
    const known = groups.count;
    if (this.#isText === undefined) {
      this.#isText =
        columns.length === 0 || (columns.length === 1 && !this.#columns[0].holdsWholeNumbers(batch, columns[0]));
      groups.keys.holdWords(this.#isText ? undefined : columns.length);
    }
    if (columns.length > 0) {
      this.#items.fill(batch, columns, this.address, this.#isText, () =>
        columns.length === 1 ? this.#findByOne(batch, columns[0]) : this.#findBySeveral(batch, columns),
      );
    } else if (known === 0) groups.keys.holdEmptyKey();
    const hasRespelled = this.#columns.some((column) => column.hasRespelled);
    groups.addRows(groups.count, hasRespelled);
    if (hasRespelled && groups.count > known) this.#noteSpellings(batch, columns, known);
  }

  /** Call it when the groups are cleared, and for each file. */
  forget(): void {
    this.#items.forget();
    for (const column of this.#columns) column.forget();
  }

  #findByOne(batch: Batch, column: number): void {
    const groups = this.#groups;
    const [words] = this.#columns;
    if (this.#isText) {
      words.locate(batch, column);
      groups.numberKeys(batch, groups.keys, ROW_KEYS, words.key.write(batch), this.address);
    } else {
      words.read(batch, column);
      groups.numberKeys(batch, groups.keys, words.address, 0, this.address);
    }
  }

  #findBySeveral(batch: Batch, columns: number[]): void {
    const groups = this.#groups;
    for (const [place, words] of this.#columns.entries()) {
      words.read(batch, columns[place]);
      groups.kernel.call.packWords(
        batch.count,
        words.address,
        this.#packed + place * WORD_BYTES,
        columns.length * WORD_BYTES,
      );
    }
    groups.numberKeys(batch, groups.keys, this.#packed, 0, this.address);
  }

  /** A group shows the first spelling that was met. */
  #noteSpellings(batch: Batch, columns: number[], firstNew: number): void {
    const groups = this.#groups;
    const { call, scratch } = groups.kernel;
    batch.branch(() => {
      batch.count = call.keepNewKeys(batch.count, this.address, firstNew);
      for (const [place, words] of this.#columns.entries()) words.locate(batch, columns[place]);
      if (!this.#columns.some(({ key }) => key.isRespelled)) return;
      const bytes = this.#spelling.bytesFor(batch);
      groups.reserveHeap(bytes);
      call.noteSpellings(batch.count, groups.address, this.address, this.#spelling.address, scratch.reserve(bytes));
    });
  }
}
