/* A map task's lookups. A looked-up column is a dictionary whose codes are the rows that matched. */

import type { Batch } from '../../batch/batch.ts';
import type { Column, Dictionary } from '../../batch/column.ts';
import type { Binding } from '../../binding/binding.ts';
import { columnsBehind, type LookedUp } from '../../expr/added-column.ts';
import { Area } from '../../kernel/area.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { LEAST_MATCH } from '../../kernel/key-layout.ts';
import { CELL_BYTES, ROW_CAPACITY } from '../../kernel/memory-map.ts';
import { cellText } from '../../kernel/strict-text.ts';
import type { Job } from '../../schema/job.ts';
import { type LookupFields, lookupsOf } from '../../schema/lookup.ts';
import type { Storage } from '../../storage/storage.ts';
import { KeyMatcher } from '../key-matcher.ts';
import { allocateKeySet, type KeySet, loadSections } from '../key-set.ts';
import { joinNearMisses, judgeNearMisses, type NearMisses } from '../near-misses.ts';
import type { PlannedLookup } from './build-lookup.ts';
import { IntegerItems } from './integer-items.ts';

/** A lookup in a kernel's memory, where a warm function keeps it. */
export interface LoadedLookup {
  planned: PlannedLookup;
  set: KeySet;
  offsets: number;
  text: number;
}

/** What a task has found of one lookup. It is stored in receipts. */
export interface LookupCounts {
  /** The rows that were looked up, and those that had a match. */
  rows: number;
  matchedRows: number;
  nearMisses: NearMisses;
}

export async function loadLookups(storage: Storage, kernel: Kernel, lookups: PlannedLookup[]): Promise<LoadedLookup[]> {
  const loaded: LoadedLookup[] = [];
  for (const planned of lookups) {
    const offsetBytes = 4 * (planned.rows * planned.storedAs.length + 1);
    const set = await allocateKeySet(kernel, planned.set);
    const cells = new Area(kernel, offsetBytes + planned.textBytes);
    await loadSections(storage, planned.file, [...set.sections(), cells.content]);
    loaded.push({ planned, set, offsets: cells.address, text: cells.address + offsetBytes });
  }
  return loaded;
}

/** Returns the warnings of tasks in input order, or throws an erasure's question. */
export function judgeLookups(
  job: Job,
  lookups: PlannedLookup[],
  tasks: { lookups?: LookupCounts[]; lineOffset: number }[],
  isErasure: boolean,
): string[] {
  return lookupsOf(job).flatMap(([name, { match, ignoreCase }], place) => {
    const { file } = lookups[place].summary;
    const counts = tasks.map(({ lookups: all, lineOffset }) => ({ ...all?.[place], lineOffset }));
    const warnings = judgeNearMisses(joinNearMisses(counts), { file, match, ignoreCase, lookup: name }, isErasure);
    const matchesNothing = counts.some(({ rows }) => rows) && !counts.some(({ matchedRows }) => matchedRows);
    return matchesNothing ? [...warnings, `No row has a match in ${file}, for the lookup "${name}".`] : warnings;
  });
}

/** When a lookup is made: before `where` if that needs it, and else for the rows that pass. */
type Turn = 'before where' | 'after where';

export class Lookups {
  readonly #tables: Lookup[];
  /** Each comes after those that it uses. */
  #steps: { table: Lookup; on: number[]; turn: Turn }[] = [];
  #binding: Binding | undefined;

  constructor(kernel: Kernel, job: Job, loaded: LoadedLookup[]) {
    this.#tables = lookupsOf(job).map(([, fields], place) => new Lookup(kernel, loaded[place], fields));
  }

  get counts(): LookupCounts[] {
    return this.#tables.map(({ counts }) => counts);
  }

  /** Says what the columns of the file that comes next are. */
  open(binding: Binding): void {
    if (binding === this.#binding) return;
    this.#binding = binding;
    const { added, tests, format } = binding;
    const tested = columnsBehind(tests, format.width, added);
    const testedTables = new Set([...tested].map((column) => added[column - format.width]?.lookup?.table));
    const keys = new Map(added.flatMap(({ lookup }) => (lookup ? [[lookup.table, lookup.on]] : [])));
    this.#steps = [...keys].map(([table, on]) => ({
      table: this.#tables[table],
      on,
      turn: testedTables.has(table) ? 'before where' : 'after where',
    }));
    for (const table of this.#tables) table.renewDictionary();
  }

  /** Finds the selected rows' matches. Without `file`, the rows have been counted before. */
  match(batch: Batch, turn: Turn, file?: string): void {
    for (const step of this.#steps) {
      if (step.turn === turn) step.table.match(batch, step.on, batch.isRepeat ? undefined : file);
    }
  }

  /** Drops the rows that have no match in a required lookup. */
  dropUnmatched(batch: Batch): void {
    for (const table of this.#tables) table.dropUnmatched(batch);
  }

  /** For a key that lies in no batch. Null if it has no match. */
  cellFor(key: string[], { table, column }: LookedUp): string | null {
    return this.#tables[table].cellFor(key, column);
  }

  readonly column = (batch: Batch, { table, column }: LookedUp): Column => this.#tables[table].column(batch, column);
}

class Lookup {
  readonly counts: LookupCounts;
  readonly #kernel: Kernel;
  readonly #loaded: LoadedLookup;
  readonly #isRequired: boolean;
  readonly #matcher: KeyMatcher;
  readonly #codes: number;
  /** For each column: a cell vector, and a dictionary of its own, since its items are not another column's. */
  readonly #cells: number[];
  #dictionaries: Dictionary[] = [];

  constructor(kernel: Kernel, loaded: LoadedLookup, fields: LookupFields) {
    this.#kernel = kernel;
    this.#loaded = loaded;
    this.#isRequired = fields.required === true;
    this.#matcher = new KeyMatcher(kernel, loaded.set, fields);
    if (this.#matcher.search) this.#matcher.search.integerItems = new IntegerItems(kernel, loaded.planned.keys);
    this.#codes = this.#matcher.outcomes;
    this.#cells = loaded.planned.storedAs.map(() => kernel.allocate(CELL_BYTES * ROW_CAPACITY));
    this.counts = { rows: 0, matchedRows: 0, nearMisses: this.#matcher.nearMisses };
  }

  /** What was made of an item for one file need not hold for the next, whose path and styles may differ. */
  renewDictionary(): void {
    this.#dictionaries = this.#cells.map(() => ({ size: this.#loaded.planned.rows }));
  }

  match(batch: Batch, on: number[], file: string | undefined): void {
    if (batch.count === 0) return;
    const matcher = this.#matcher;
    matcher.find(batch, on);
    this.#kernel.clearAllMarks();
    if (file === undefined) return;
    this.counts.rows += batch.count;
    this.counts.matchedRows += this.#kernel.call.countMatches(batch.count, this.#codes);
    matcher.countNearMisses(batch, file);
  }

  dropUnmatched(batch: Batch): void {
    if (!this.#isRequired) return;
    const kept = this.#kernel.call.keepOutcomes(batch.count, this.#codes, LEAST_MATCH, this.#loaded.planned.rows);
    batch.tally.dropped += batch.count - kept;
    batch.count = kept;
  }

  cellFor(key: string[], place: number): string | null {
    const row = this.#matcher.probeOutcome(key);
    if (row < LEAST_MATCH) return null;
    const { offsets, text } = this.#loaded;
    const { bytes, words } = this.#kernel;
    const at = offsets / 4 + row * this.#cells.length + place;
    // The top bit of an offset marks a null.
    const [start, end] = [words[at], words[at + 1]].map((offset) => text + (offset & 0x7fffffff));
    return start === end ? '' : cellText(bytes, start, end);
  }

  column(batch: Batch, place: number): Column {
    const { call } = this.#kernel;
    const { planned, offsets, text } = this.#loaded;
    const [codes, cells, first, width] = [this.#codes, this.#cells[place], offsets + 4 * place, this.#cells.length];
    return {
      kind: 'dictionary',
      storedAs: planned.storedAs[place] ?? undefined,
      dictionary: this.#dictionaries[place],
      codes: () => codes,
      cells() {
        const bytes = call.locateLookupCells(batch.count, codes, first, width, text, cells);
        batch.addedBytes += bytes;
        batch.largestAddedBytes = Math.max(batch.largestAddedBytes, bytes);
        return cells;
      },
      markNulls: () => call.markLookupNulls(batch.count, codes, first, width),
    };
  }
}
