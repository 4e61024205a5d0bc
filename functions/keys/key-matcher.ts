/* Tells which rows have a key that is in a set, and which nearly do, whatever the kind of set. */
import { Batch } from '../batch/batch.ts';
import type { Column, StoredType } from '../batch/column.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { LEAST_MATCH } from '../kernel/key-layout.ts';
import { BATCH_ROWS, CELL_BYTES } from '../kernel/memory-map.ts';
import { Region } from '../kernel/region.ts';
import { quoteCell } from '../kernel/strict-text.ts';
import type { Matching } from '../schema/matching.ts';
import { KeySearch } from './key-search.ts';
import type { KeySet } from './key-set.ts';
import { type NearMisses, SHOWN_LENGTH, settlesNearMisses } from './near-misses.ts';
import { TextKeySet } from './text-key-set.ts';

interface Search {
  /** The address of an outcome for each row that was last searched, as `key-layout.ts` defines them. */
  readonly outcomes: number;
  /** Marks the selected rows whose key is made of these columns and is in the set. Returns how many are near misses. */
  mark(batch: Batch, columns: number[]): number;
}

export class KeyMatcher {
  /** Absent for addresses, which have no near misses. */
  readonly search: KeySearch | undefined;
  readonly nearMisses: NearMisses = { rows: 0, causes: 0 };
  readonly #kernel: Kernel;
  readonly #set: KeySet;
  readonly #matching: Matching;
  readonly #search: Search;
  /** By row, for the last batch: why it is a near miss, and in which columns. */
  readonly #near = new Map<number, { causes: number; columns: number[] }>();
  #prober: Prober | undefined;

  constructor(kernel: Kernel, set: KeySet, matching: Matching) {
    this.#kernel = kernel;
    this.#set = set;
    this.#matching = matching;
    if (set instanceof TextKeySet) {
      this.search = new KeySearch(set, matching);
      this.#search = this.search;
    } else this.#search = set.createSearch();
  }

  get outcomes(): number {
    return this.#search.outcomes;
  }

  /** Marks the rows that match. Where there are more columns than a key has, any one of them may hold it. */
  find(batch: Batch, columns: number[]): void {
    if (this.#near.size > 0) this.#near.clear();
    const width = this.search?.set.traits.columns.length ?? 1;
    for (const key of columns.length === width ? [columns] : columns.map((column) => [column])) {
      if (this.#search.mark(batch, key) === 0) continue;
      for (const row of batch.selectedRows()) {
        const causes = (this.search as KeySearch).outcomeOf(row);
        if (causes > 0 && causes < LEAST_MATCH && !this.#near.has(row)) this.#near.set(row, { causes, columns: key });
      }
    }
    for (const row of this.#near.keys()) if (this.#kernel.isMarked(row)) this.#near.delete(row);
  }

  /** The near misses of the last `find`, unless the job has said that such rows do not match. */
  doubtfulRows(): number[] {
    return settlesNearMisses(this.#matching) ? [] : this.#nearMissRows();
  }

  #nearMissRows(): number[] {
    return [...this.#near.keys()].sort((a, b) => a - b);
  }

  /** Adds those of the last `find`, which was in `file`, to `nearMisses`. */
  countNearMisses(batch: Batch, file: string): void {
    const notes = this.nearMisses;
    if (this.#near.size === 0) return;
    notes.rows += this.#near.size;
    for (const { causes } of this.#near.values()) notes.causes |= causes;
    if (notes.first) return;
    const [row] = this.#nearMissRows();
    const { causes, columns } = this.#near.get(row) as { causes: number; columns: number[] };
    const { cells, key } = (this.search as KeySearch).describe(batch, row, columns);
    const cut = (texts: string[]): string[] => texts.map((text) => text.trim().slice(0, SHOWN_LENGTH));
    notes.first = { file, line: batch.lineOf(row), causes, cells: cut(cells), key: key && cut(key) };
  }

  /**
   * Whether each of these keys matches or is doubtful. They lie in no batch, and have a text for every key column.
   * With `storedAs`, the texts are cells of that type.
   * It leaves a batch's selection and marks as they were, but takes over the kernel's scratch memory.
   */
  probe(keys: string[][], storedAs?: StoredType | (StoredType | undefined)[]): boolean[] {
    this.#prober ??= new Prober(this.#kernel, new KeyMatcher(this.#kernel, this.#set, this.#matching));
    const verdicts: boolean[][] = [];
    for (let first = 0; first < keys.length; first += BATCH_ROWS) {
      verdicts.push(this.#prober.judge(keys.slice(first, first + BATCH_ROWS), storedAs));
    }
    return verdicts.flat();
  }

  /** As `probe`, but for one key's outcome. */
  probeOutcome(key: string[]): number {
    this.probe([key]);
    return this.#kernel.words[(this.#prober as Prober).outcomes / 4];
  }
}

/** Makes a batch of texts for a matcher of its own. */
class Prober {
  readonly #kernel: Kernel;
  readonly #matcher: KeyMatcher;
  readonly #memory: Region;

  constructor(kernel: Kernel, matcher: KeyMatcher) {
    this.#kernel = kernel;
    this.#matcher = matcher;
    this.#memory = new Region(kernel);
  }

  get outcomes(): number {
    return this.#matcher.outcomes;
  }

  judge(keys: string[][], storedAs: StoredType | (StoredType | undefined)[] | undefined): boolean[] {
    const kernel = this.#kernel;
    const batch = this.#batchOf(keys, (column) => (Array.isArray(storedAs) ? storedAs[column] : storedAs));
    return kernel.keepingSelection(() => {
      kernel.clearAllMarks();
      batch.selectFirst(keys.length);
      this.#matcher.find(batch, [...keys[0].keys()]);
      const verdicts = keys.map((_, row) => kernel.isMarked(row));
      for (const row of this.#matcher.doubtfulRows()) verdicts[row] = true;
      return verdicts;
    });
  }

  #batchOf(keys: string[][], typeOf: (column: number) => StoredType | undefined): Batch {
    const kernel = this.#kernel;
    const batch = new Batch(kernel);
    const cells = keys[0].flatMap((_, column) => {
      const type = typeOf(column);
      const stored = type === 'binary' ? keys.map((key) => bytesOf(key[column])) : [];
      const texts = keys.map((key) => Buffer.from(type === 'json' ? key[column] : quoteCell(key[column])));
      return [texts, stored];
    });
    const text = Buffer.concat(cells.flat());
    const vectorBytes = CELL_BYTES * keys.length;
    const start = this.#memory.reserve(cells.length * vectorBytes + text.length);
    let at = start + cells.length * vectorBytes;
    kernel.bytes.set(text, at);
    for (const [place, vector] of cells.entries()) {
      for (const [row, { length }] of vector.entries()) {
        const from = length > 0 ? at : 0;
        kernel.pointCell(start + place * vectorBytes, row, from, from + length);
        at += length;
      }
    }
    const column = (place: number): Column => ({
      kind: 'text',
      storedAs: typeOf(place),
      cells: () => start + 2 * place * vectorBytes,
      storedBytes: () => start + (2 * place + 1) * vectorBytes,
    });
    return Object.assign(batch, { count: keys.length, textBytes: text.length, vectors: { column } });
  }
}

/** What a binary cell's text stands for. */
function bytesOf(text: string): Buffer {
  const parts = text.split(/\\x([89A-F][\dA-F])/);
  return Buffer.concat(parts.map((part, place) => Buffer.from(part, place % 2 === 1 ? 'hex' : 'utf8')));
}
