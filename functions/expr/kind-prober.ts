/* Finds what a column holds, where an expression has gone by a sample in taking `NA` for a null or for a text. */
import type { Batch } from '../batch/batch.ts';
import { ValueVector } from '../batch/vectors.ts';
import type { Fix } from '../errors.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { CELL_BYTES, STATE_READ, VALUE_BYTES, VALUE_STATE } from '../kernel/memory-map.ts';
import { NINE, NO_BYTE, POINT, QUOTE, SPACE, ZERO } from '../values/text.ts';
import { kindOf, type ValueKind } from '../values/values.ts';

export interface KindProbe {
  /** Stands for the same column in every file. */
  name: string;
  column: number;
  takesNaFor: 'null' | 'text';
  /** The fixes that say what the column holds. */
  casts: Record<ValueKind, Fix[]>;
  /** Set where no row need be read: the type that the file states, or the one cell that all rows have. */
  known?: { kind: ValueKind } | { cell: string } | undefined;
}

/** What has been met in one column. Where that is `NA`, the note has the fixes, under what it was taken for. */
export type KindNote = Partial<Record<ValueKind, true> & Record<`${KindProbe['takesNaFor']}Na`, KindProbe['casts']>>;
/** By the probes' names. It is stored in receipts. */
export type KindNotes = Record<string, KindNote>;

const MOST_OUTLINES = 10_000;
/** No spelling of a missing value has more, besides spaces and quotes. */
const MOST_NA_BYTES = 8;

export class KindProber {
  readonly notes: KindNotes = {};
  readonly #kernel: Kernel;
  #values: ValueVector | undefined;
  /** What cells are, by the hash of their outline: the text with each digit a 1. */
  readonly #outlines = new Map<number, ValueKind | 'NA'>();

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
  }

  look(batch: Batch, probe: KindProbe): void {
    const { name, column, known, takesNaFor, casts } = probe;
    this.notes[name] ??= {};
    const note = this.notes[name];
    if (batch.count === 0 || (note.text && (takesNaFor === 'text' || note.nullNa))) return;
    const met = new Set<ValueKind | 'NA'>();
    if (!known) this.#readColumn(batch, column, note, met);
    else if ('kind' in known) met.add(known.kind);
    else if (known.cell.trim() !== '') met.add(kindOf(known.cell) ?? 'NA');
    for (const kind of met) {
      if (kind === 'NA') note[`${takesNaFor}Na`] = casts;
      else note[kind] = true;
    }
  }

  /** The kernel passes over plain numbers or dates, which most cells are. */
  #readColumn(batch: Batch, column: number, note: KindNote, met: Set<ValueKind | 'NA'>): void {
    this.#values ??= new ValueVector(this.#kernel);
    const { cells, address } = this.#values;
    cells.locate(batch, column);
    const { call, bytes, words } = this.#kernel;
    const unusual = note.date
      ? call.readDates(batch.count, cells.address, address)
      : call.readNumbers(batch.count, cells.address, address, POINT, NO_BYTE);
    if (unusual < batch.count) met.add(note.date ? 'date' : 'number');
    if (unusual === 0) return;
    const mostBytes = note.text ? MOST_NA_BYTES : Number.POSITIVE_INFINITY;
    const rows = batch.selectedRows();
    let last = 0;
    for (let place = 0; place < rows.length; place++) {
      const row = rows[place];
      if (bytes[address + row * VALUE_BYTES + VALUE_STATE] === STATE_READ) continue;
      const cell = (cells.address + row * CELL_BYTES) / 4;
      const hash = hashOfOutline(bytes, words[cell], words[cell + 1], mostBytes);
      if (hash === 0 || hash === last) continue;
      last = hash;
      if (!this.#outlines.has(hash)) {
        const outline = cells.text(row).replace(/\d/g, '1').trim();
        if (outline === '') continue;
        if (this.#outlines.size === MOST_OUTLINES) this.#outlines.clear();
        this.#outlines.set(hash, kindOf(outline) ?? 'NA');
      }
      met.add(this.#outlines.get(hash) as ValueKind | 'NA');
    }
  }
}

/** Zero for a cell that is blank, or that has over `mostBytes` besides its spaces and quotes. */
function hashOfOutline(bytes: Uint8Array, start: number, end: number, mostBytes: number): number {
  let hash = 0x11c9dc5;
  let filled = 0;
  for (let at = start; at < end; at++) {
    const byte = bytes[at];
    if (byte > SPACE && byte !== QUOTE && ++filled > mostBytes) return 0;
    hash = Math.imul(hash ^ (byte >= ZERO && byte <= NINE ? ZERO : byte), 0x01000193);
  }
  return filled === 0 ? 0 : (hash >>> 2) + 1;
}
