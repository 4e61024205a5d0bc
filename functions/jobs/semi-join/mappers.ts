import type { Batch } from '../../batch/batch.ts';
import type { HashTable } from '../../batch/hash-table.ts';
import type { KeyColumns } from '../../batch/key-columns.ts';
import { Projection } from '../../batch/projection.ts';
import { KEY_END, listItemPart, type Part, Recipe } from '../../batch/recipe.ts';
import { CellVector } from '../../batch/vectors.ts';
import { Area } from '../../kernel/area.ts';
import { KernelBuffer } from '../../kernel/kernel-buffer.ts';
import { SPELLING_PREFIX } from '../../kernel/key-layout.ts';
import { ENTRY_HEADER_BYTES, KEY_SLOT_BYTES, PART_BYTE } from '../../kernel/memory-map.ts';
import type { KeySearch } from '../../keys/key-search.ts';
import { KIB } from '../../limits.ts';
import { memoryBudget, SortBuffer } from '../../sort/sort-buffer.ts';
import type { MapContext, Mapper } from '../job-logic.ts';

/** A merge holds an entry of each segment whole, so a list that passes this is ended, and its key begins another. */
const LONG_LIST_BYTES = 128 * KIB;
const BYTES_PER_SLOT = 4;

/** Gives a sort buffer one entry for many rows of a key, so that far less is sorted, stored and merged. */
class ValueLists {
  readonly #set: HashTable;
  readonly #outcomes: number;
  readonly #buffer: SortBuffer;
  /** For each slot of the set, the size of its key's list, and later where that list ends. */
  readonly #lists: Area;
  /** The values that have been taken, each with its slot, in input order. */
  readonly #notes: KernelBuffer;
  /** How many bytes of notes there were after each batch. */
  #noteEnds: number[] = [];
  #listCount = 0;

  /** In a larger set, each row would miss the processor's cache, and few would share a key. */
  static suits(set: HashTable): boolean {
    return BYTES_PER_SLOT * set.capacity + set.heapBytes <= memoryBudget.bytes / 8;
  }

  constructor({ set: { table: set }, outcomes }: KeySearch, buffer: SortBuffer) {
    this.#outcomes = outcomes;
    this.#set = set;
    this.#buffer = buffer;
    this.#notes = new KernelBuffer(set.kernel);
    this.#lists = new Area(set.kernel, BYTES_PER_SLOT * set.capacity).clear();
  }

  /** Takes the rows that the set has just found. */
  add(batch: Batch, values: CellVector): void {
    const { call } = this.#set.kernel;
    const notes = this.#notes;
    const mostNoted = memoryBudget.bytes / 6;
    // At worst a value doubles and gains two quotes.
    const mostAdded = 2 * batch.columnBytes + (ENTRY_HEADER_BYTES + 2) * batch.count;
    // Room for the most that is ever noted is taken at once, so that the notes need not move.
    notes.append(mostNoted - notes.length + mostAdded, (to) =>
      call.noteValues(batch.count, values.address, this.#set.address, this.#outcomes, this.#lists.address, to),
    );
    this.#noteEnds.push(notes.length);
    this.#listCount += call.listsBegun.value;
    if (notes.length > mostNoted || call.longestList.value > LONG_LIST_BYTES) this.writeEntries();
  }

  writeEntries(): void {
    const set = this.#set;
    const notes = this.#notes.address;
    const mostBytes = this.#notes.length + KEY_SLOT_BYTES * this.#listCount + set.heapBytes;
    this.#buffer.write(mostBytes, (entries) => {
      let [from, end] = [notes, entries];
      // A call for each batch, since V8 optimises a function only between calls.
      for (const noteEnd of this.#noteEnds) {
        end = set.kernel.call.listValues(from, notes + noteEnd, set.address, this.#lists.address, entries, end);
        from = notes + noteEnd;
      }
      return { end, count: this.#listCount };
    });
    this.#lists.clear();
    this.#notes.length = 0;
    this.#noteEnds = [];
    this.#listCount = 0;
  }
}

const LINE_FLUSH_BYTES = 256 * KIB;

/** Writes rows as the result has them, so that the reducer need not read them. */
export function createLineMapper({ kernel, shape, encoder }: MapContext): Mapper {
  const projection = new Projection(kernel, shape.delimiter, 'whole row');
  const lines = new KernelBuffer(kernel);
  const flush = async (): Promise<void> => {
    await encoder.write(lines.content);
    lines.length = 0;
  };
  return {
    open(columns) {
      projection.open(columns.output);
      return async (batch) => {
        const recipe = await projection.recipeFor(batch);
        lines.append(recipe.bytesFor(batch), (to) => kernel.call.writeLines(batch.count, recipe.address, to));
        if (lines.length >= LINE_FLUSH_BYTES) await flush();
      };
    },
    async finish() {
      await flush();
      await encoder.finish();
    },
  };
}

/**
 * Writes entries of a key and the values to collect: those of many rows, or else of one. Once a row may spell its key
 * otherwise than the key set does, its own spelling goes before its value.
 */
export function createGroupMapper({ kernel, output }: MapContext, search: KeySearch): Mapper {
  const value = new CellVector(kernel);
  const entryWith = (spelling: Part[]): Recipe =>
    new Recipe(kernel, [...search.parts, KEY_END, ...spelling, listItemPart(value)]);
  const [plain, spelled] = [
    entryWith([]),
    entryWith([{ kind: PART_BYTE, flags: SPELLING_PREFIX }, ...search.spellingParts]),
  ];
  const buffer = new SortBuffer(kernel, output);
  // Lists go by the slots of the set, which must then stay as they are.
  let lists = !search.set.advance && ValueLists.suits(search.set.table) ? new ValueLists(search, buffer) : undefined;
  return {
    open: (columns) => async (batch) => {
      await batch.fetch(columns.output);
      value.locate(batch, columns.output[0]);
      if (search.mayDifferInSpelling) {
        lists?.writeEntries();
        lists = undefined;
      }
      if (lists) lists.add(batch, value);
      else {
        search.locate(batch);
        buffer.addRows(batch, search.mayDifferInSpelling ? spelled : plain);
      }
      return buffer.flushIfFull();
    },
    finish() {
      lists?.writeEntries();
      return buffer.flush();
    },
  };
}

/** Writes an entry for each row: its key, then its side of the joined row. The key file goes through this too. */
export function createJoinMapper(
  { kernel, shape, output }: Pick<MapContext, 'kernel' | 'shape' | 'output'>,
  keys: KeyColumns | KeySearch,
): Mapper {
  const projection = new Projection(kernel, shape.delimiter, 'part of a row', [...keys.parts, KEY_END]);
  const buffer = new SortBuffer(kernel, output);
  return {
    open(columns) {
      projection.open(columns.output);
      return async (batch) => {
        const recipe = await projection.recipeFor(batch);
        if ('forEachMatch' in keys) keys.forEachMatch(batch, () => buffer.addRows(batch, recipe));
        else buffer.addRows(batch, recipe);
        return buffer.flushIfFull();
      };
    },
    finish: () => buffer.flush(),
  };
}
