/* The tests that look for any of a list of texts or values, in the form that keys have: trimmed, and in NFC. */

import type { Batch } from '../batch/batch.ts';
import type { Column } from '../batch/column.ts';
import { HashTable, slotsFor } from '../batch/hash-table.ts';
import { KeyCells, KeyColumns, RowKeys } from '../batch/key-columns.ts';
import { Recipe } from '../batch/recipe.ts';
import { CellVector, keyBytesFor } from '../batch/vectors.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { normalizeKey, numberKey, shiftText, textKey } from '../kernel/keys.ts';
import { KEY_SLOT_BYTES, PART_NUMBER_KEY } from '../kernel/memory-map.ts';
import { CONTAINS, ENDS_WITH, STARTS_WITH } from '../kernel/operations.ts';
import type { Operation } from '../schema/functions.ts';
import { valueSpelling } from '../values/value-spelling.ts';
import type { Formula } from './added-column.ts';
import { storedColumn } from './stored-tests.ts';

/** Texts that a job lists, which cells are compared with as they are with keys. Make it between batches. */
export class ListedTexts {
  readonly #keys: KeyColumns;
  readonly #asText: HashTable;
  /** Each of these is absent where it would hold the same as `#asText`. */
  readonly #asValues: HashTable | undefined;
  readonly #asBytes: HashTable | undefined;

  constructor(kernel: Kernel, texts: string[]) {
    const normal = texts.map((text) => normalizeKey(text));
    const ifOther = (others: string[]): HashTable | undefined =>
      others.some((text, place) => text !== normal[place]) ? tableOf(kernel, others) : undefined;
    this.#keys = new KeyColumns(kernel, 1);
    this.#asText = tableOf(kernel, normal);
    this.#asValues = ifOther(normal.map((text) => valueSpelling(text) ?? text));
    this.#asBytes = ifOther(texts);
  }

  /** Marks the selected rows whose cell is one of the texts. */
  mark(batch: Batch, column: number | Column): void {
    const [key] = this.#keys.columns;
    key.locate(batch, column);
    this.#keys.write(batch);
    const ownTable = key.isBinary ? this.#asBytes : key.isTyped ? this.#asValues : undefined;
    if (!ownTable || key.storedAs !== 'json') (ownTable ?? this.#asText).markFound(batch);
    else {
      this.#asText.markFound(batch);
      batch.branch(() => {
        batch.keepWhere((row) => !key.cells.isQuoted(row));
        ownTable.markFound(batch);
      });
    }
  }
}

function tableOf(kernel: Kernel, texts: string[]): HashTable {
  const table = new HashTable(kernel, KEY_SLOT_BYTES);
  table.resize(slotsFor(2 * texts.length));
  for (const text of texts) table.insertOne(textKey([text]));
  table.finishSet();
  return table;
}

/** Marks the rows that pass. `operand` is a column of text, or the address of a value vector. */
type Marker = (batch: Batch, operand: number) => void;

const HOLDING: Partial<Record<Operation, number>> = {
  'starts with': STARTS_WITH,
  'ends with': ENDS_WITH,
  'has within': CONTAINS,
};

/** A key has such a text only if its cell does: it has no quote, and no character that NFC makes of another. */
const AS_WRITTEN = /^[ !#-:<-JL-_a-~]+$/;

/** Whether the step looks keys up in a table, which takes the kernel's vectors of keys, hashes and slots. */
export function looksUpKeys({ operation, operands, items }: Formula): boolean {
  if (!items) return false;
  return typeof operands[0] === 'object' || (HOLDING[operation] === undefined && !isOnlyEmpty(items));
}

function isOnlyEmpty(texts: string[]): boolean {
  return texts.length === 1 && texts[0] === '';
}

export class ListTests {
  readonly #kernel: Kernel;
  /** By what they look for, since each file has formulas of its own and the kernel's memory is not reused. */
  readonly #markers = new Map<string, Marker>();
  #cells: CellVector | undefined;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
  }

  for({ operation, operands, items = [] }: Formula): Marker {
    const takesValues = typeof operands[0] === 'object';
    const key = JSON.stringify([operation, takesValues, items]);
    const marker = this.#markers.get(key) ?? (takesValues ? this.#amongValues(items) : this.#ofTexts(operation, items));
    this.#markers.set(key, marker);
    return marker;
  }

  #amongValues(literals: string[]): Marker {
    const table = new HashTable(this.#kernel, KEY_SLOT_BYTES);
    table.resize(slotsFor(2 * literals.length));
    for (const literal of literals) table.insertOne(numberKey(literal));
    table.finishSet();
    const recipe = new Recipe(this.#kernel);
    const rowKeys = new RowKeys(recipe);
    return (batch, values) => {
      recipe.set([{ kind: PART_NUMBER_KEY, vector: values }]);
      rowKeys.write(batch);
      table.markFound(batch);
    };
  }

  #ofTexts(operation: Operation, texts: string[]): Marker {
    const kernel = this.#kernel;
    const test = HOLDING[operation];
    if (test === undefined && isOnlyEmpty(texts)) {
      // The first byte mostly tells, where a key would take them all.
      const key = new KeyCells(kernel);
      return (batch, column) => {
        if (storedColumn(batch, column)?.markEmptyStrings?.()) return;
        key.locate(batch, column);
        key.markEmpty(batch);
      };
    }
    if (test === undefined) {
      const listed = new ListedTexts(kernel, texts);
      return (batch, column) => listed.mark(batch, column);
    }
    const items = texts.map((text) => {
      // The four spaces make room for the text's length.
      const item = Buffer.from(`    ${text}`);
      shiftText(item, 4, item.length);
      item.writeUInt32LE(item.length - 4);
      return item;
    });
    const list = Buffer.concat(items);
    const start = kernel.store(list);
    const hint = Buffer.from(texts.length === 1 && AS_WRITTEN.test(texts[0]) ? texts[0] : '');
    const hintAt = kernel.store(hint);
    this.#cells ??= new CellVector(kernel);
    const cells = this.#cells;
    return (batch, column) => {
      cells.locate(batch, column);
      const area = kernel.scratch.reserve(keyBytesFor(batch));
      kernel.call.markHolding(batch.count, cells.address, test, start, start + list.length, hintAt, hint.length, area);
    };
  }
}
