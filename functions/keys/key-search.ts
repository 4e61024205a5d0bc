/* One task's search of a text key set. */
import type { Batch } from '../batch/batch.ts';
import type { Column } from '../batch/column.ts';
import { ItemResults } from '../batch/item-results.ts';
import type { KeyColumns } from '../batch/key-columns.ts';
import type { Part } from '../batch/recipe.ts';
import { Area } from '../kernel/area.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { COARSE_FLOAT, LEAST_MATCH, VALUE_SPELLING } from '../kernel/key-layout.ts';
import { CANDIDATES, CELL_BYTES, PART_COPY, ROW_CAPACITY, SELECTION, VALUE_BYTES } from '../kernel/memory-map.ts';
import { Region } from '../kernel/region.ts';
import type { Matching } from '../schema/matching.ts';
import { forEachCoarse, forEachWithin, mayBeCoarse } from './coarse-floats.ts';
import type { IntegerItems } from './lookups/integer-items.ts';
import type { Key } from './near-misses.ts';
import { keyColumnsFor, SearchFields, type TextKeySet } from './text-key-set.ts';

const LAST_ADDRESS = 2 ** 32 - 1;
/** A sign, nineteen digits and a terminator. */
const INTEGER_KEY_BYTES = 21;

export class KeySearch {
  readonly set: TextKeySet;
  /** The key to sort a row by: the one that it has matched, or else its own. */
  readonly parts: Part[];
  readonly spellingParts: Part[];
  /** Whether any row so far may have spelled its key otherwise than the key that it matched. */
  mayDifferInSpelling: boolean;
  /** A lookup sets it, since most of its rows match and its keys never change. */
  integerItems: IntegerItems | undefined;
  readonly #kernel: Kernel;
  readonly #outcomes: Area;
  readonly #keys: KeyColumns;
  readonly #comparesText: boolean;
  readonly #fields: SearchFields;
  /** By column, since two that are derived from one have the same dictionary. */
  readonly #items: ItemResults[] = [];
  readonly #sortKeys: number;
  readonly #ownKeys: Region;
  /** The set's, when those items were searched for. */
  #generation = 0;
  #values: number | undefined;
  #sortKeyBytes = 0;
  #columns: number[] = [];
  /** Whether the cells of all selected rows are located, as they are not where items stood for them. */
  #isLocated = false;

  constructor(set: TextKeySet, matching: Matching) {
    const { kernel } = set.table;
    this.set = set;
    this.#kernel = kernel;
    this.#comparesText = (matching.match ?? 'text') === 'text';
    this.mayDifferInSpelling = matching.ignoreCase === true;
    this.#outcomes = new Area(kernel, 4 * ROW_CAPACITY);
    this.#keys = keyColumnsFor(kernel, matching, set.traits.columns.length);
    this.#fields = new SearchFields(set, this.#keys, this.outcomes);
    this.#sortKeys = kernel.allocate(CELL_BYTES * ROW_CAPACITY);
    this.parts = [{ kind: PART_COPY, vector: this.#sortKeys, bytesFor: () => this.#sortKeyBytes }];
    this.#ownKeys = new Region(kernel);
    this.spellingParts = this.#keys.spellingParts;
  }

  get outcomes(): number {
    return this.#outcomes.address;
  }

  /** Gives each selected row its outcome, and marks those that match. Returns how many are near misses. */
  mark(batch: Batch, columns: number[]): number {
    const only = columns.length === 1 && columns[0] >= batch.indexedColumns ? batch.column(columns[0]) : undefined;
    this.#columns = columns;
    let candidates: number | undefined;
    if (only?.kind === 'dictionary') {
      if (this.#generation !== this.set.generation) for (const items of this.#items) items?.forget();
      this.#generation = this.set.generation;
      this.#items[columns[0]] ??= new ItemResults(this.#kernel, 4);
      this.#items[columns[0]].fill(batch, only, this.outcomes, () => void this.#search(batch, [only]));
      this.#isLocated = false;
    } else if (only && this.integerItems?.fill(batch, only, this.outcomes, () => void this.#search(batch, [only]))) {
      this.#isLocated = false;
    } else candidates = this.#search(batch, only ? [only] : columns);
    const [rows, count] = candidates === undefined ? [SELECTION, batch.count] : [CANDIDATES, candidates];
    return this.#kernel.call.markMatches(rows, count, this.outcomes);
  }

  outcomeOf(row: number): number {
    return this.#outcomes.get(4 * row);
  }

  /** For a near miss: its cells, and the key that it nearly matches if there is one such. */
  describe(batch: Batch, row: number, columns: number[]): { cells: Key; key: Key | undefined } {
    return batch.branch(() => {
      batch.count = 1;
      batch.selectedRows()[0] = row;
      const outcome = this.outcomeOf(row);
      this.#isLocated = false;
      this.#keys.locate(batch, columns);
      const cells = this.#keys.cells.map((vector) => vector.text(row));
      this.#searchLocated(batch);
      const slot = this.outcomeOf(row) === 0 ? undefined : this.#kernel.call.nearestSlot.value >>> 0;
      this.#outcomes.set(4 * row, outcome);
      return { cells, key: slot === undefined ? undefined : this.set.table.textsAt(slot, columns.length) };
    });
  }

  /** Readies `parts` and `spellingParts` for the rows that `mark` last searched and that are still selected. */
  locate(batch: Batch): void {
    this.#locateCells(batch);
    const area = this.#ownKeys.reserve(this.#keys.recipe.bytesFor(batch));
    this.#sortKeyBytes = this.#kernel.call.locateMatchedKeys(batch.count, this.#fields.address, this.#sortKeys, area);
  }

  /**
   * Calls `visit` with rows located. A row that matches several keys is selected in one call for each of them. All the
   * rows of one key are in the same call, so they keep their order.
   */
  forEachMatch(batch: Batch, visit: () => void): void {
    const { call } = this.#kernel;
    const visitKept = (count: number): number => {
      batch.count = Math.max(0, count);
      if (count > 0) {
        this.locate(batch);
        visit();
      }
      return count;
    };
    this.#locateCells(batch);
    if (!this.set.traits.hasOtherSpellings || !this.#comparesValues()) {
      visitKept(batch.count);
      return;
    }
    batch.branch(() => visitKept(call.keepOutcomes(batch.count, this.outcomes, 0, LEAST_MATCH - 1)));
    for (let spelling = 0, kept = 0; kept >= 0; spelling++) {
      kept = batch.branch(() => {
        batch.count = call.keepOutcomes(batch.count, this.outcomes, LEAST_MATCH, LAST_ADDRESS);
        return visitKept(
          call.keepMatchingSpelling(batch.count, this.#fields.update(this.#keys.write(batch)), spelling),
        );
      });
    }
  }

  #locateCells(batch: Batch): void {
    if (!this.#isLocated) this.#keys.locate(batch, this.#columns);
    this.#isLocated = true;
  }

  #comparesValues(): boolean {
    return this.set.traits.typedAt !== 0 || this.#keys.columns.some(({ isTyped }) => isTyped);
  }

  /** Returns how many CANDIDATES there are, or undefined if any row may have an outcome. */
  #search(batch: Batch, columns: (number | Column)[]): number | undefined {
    const { call } = this.#kernel;
    const { traits } = this.set;
    this.#isLocated = false;
    const ofIntegers =
      columns.length === 1 && typeof columns[0] === 'object' ? this.#searchIntegers(batch, columns[0]) : undefined;
    if (ofIntegers !== undefined) return ofIntegers;
    this.#keys.locate(batch, columns);
    const candidates = this.#searchLocated(batch);
    const sawFloat = call.takeSawFloat() !== 0;
    this.mayDifferInSpelling ||= this.#keys.isRespelled || (traits.hasOtherSpellings && this.#comparesValues());
    const keys = this.#keys.columns;
    const hasFloats = keys.some((key, place) => mayBeCoarse(key, sawFloat) || traits.columns[place].coarse.length > 0);
    const unlikeKeys = keys.filter(({ isBinary }, place) => traits.columns[place][isBinary ? 'hasText' : 'hasBinary']);
    const mayHoldUuids = this.#comparesText && unlikeKeys.length > 0;
    this.#isLocated = !mayHoldUuids;
    if (!hasFloats && !mayHoldUuids) return candidates;
    batch.branch(() => {
      batch.count = call.keepOutcomes(batch.count, this.outcomes, 0, 0);
      if (hasFloats) this.#findCoarse(batch, sawFloat);
      if (!mayHoldUuids || !unlikeKeys.map((key) => key.convertUuids(batch)).includes(true)) return;
      batch.keepWhere((row) => this.outcomeOf(row) === 0 && unlikeKeys.some((key) => key.isConverted(row)));
      this.#findConverted(batch);
    });
    return undefined;
  }

  /** With no text made. Undefined unless the column stores integers, and only those need to be looked at. */
  #searchIntegers(batch: Batch, column: Column): number | undefined {
    const { call, scratch } = this.#kernel;
    const {
      columns: [{ coarse }],
      hasOtherSpellings,
    } = this.set.traits;
    if (column.storedAs !== 'exact' || coarse.length > 0) return undefined;
    this.#values ??= this.#kernel.allocate(VALUE_BYTES * ROW_CAPACITY);
    if (column.readValues?.('number', this.#values) === undefined) return undefined;
    const longBytes = call.writeIntegerKeys(
      batch.count,
      this.#values,
      scratch.reserve(INTEGER_KEY_BYTES * batch.count),
    );
    if (longBytes < 0) return undefined;
    this.#keys.columns[0].takeIntegers();
    this.mayDifferInSpelling ||= hasOtherSpellings;
    this.set.noteSearch?.(batch.count, longBytes);
    return call.searchKeys(batch.count, this.#fields.update(longBytes), 0);
  }

  #searchLocated(batch: Batch): number {
    const kernel = this.#kernel;
    const { call } = kernel;
    const others = call.writeUsualKeys(batch.count, this.#keys.recipe.address);
    let [hashesDiffer, longBytes] = [call.usualHashesDiffer.value, 0];
    const writeOthers = (): void => {
      longBytes = this.#keys.write(batch);
      this.#fields.update(longBytes);
      hashesDiffer |= call.loosenHashes(batch.count, Number(this.#keys.columns.length === 1), this.#fields.work);
    };
    if (others === batch.count) writeOthers();
    else if (others > 0) {
      batch.branch(() => {
        batch.selectListed(CANDIDATES, others);
        writeOthers();
      });
    }
    this.set.noteSearch?.(batch.count, longBytes);
    if (hashesDiffer && this.set.traits.typedAt !== 0) this.mayDifferInSpelling = true;
    return call.searchKeys(batch.count, this.#fields.update(longBytes), hashesDiffer);
  }

  /** The key's other columns are not asked, as they may be just as coarse. */
  #findCoarse(batch: Batch, sawFloat: boolean): void {
    const note = (row: number): void => this.#outcomes.set(4 * row, COARSE_FLOAT);
    for (const [place, key] of this.#keys.columns.entries()) {
      forEachWithin(batch, key, this.set.traits.columns[place].coarse, note);
      forEachCoarse(batch, key, sawFloat, (row, range) => {
        if (this.set.holdsNumber(place, range)) note(row);
      });
    }
  }

  /** A UUID's text and its sixteen bytes are two spellings of it. */
  #findConverted(batch: Batch): void {
    this.#searchLocated(batch);
    for (const row of batch.selectedRows()) {
      const outcome = this.outcomeOf(row);
      if (outcome > 0) this.#outcomes.set(4 * row, VALUE_SPELLING | (outcome < LEAST_MATCH ? outcome : 0));
    }
  }
}
