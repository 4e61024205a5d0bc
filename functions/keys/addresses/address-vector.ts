import type { Batch } from '../../batch/batch.ts';
import { CellVector } from '../../batch/vectors.ts';
import { Area } from '../../kernel/area.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import {
  ADDRESS_BYTES,
  ADDRESS_PREFIX,
  AS_CELL,
  AS_LISTED_KEY,
  NO_ADDRESS,
  UNREAD_ADDRESS,
} from '../../kernel/key-layout.ts';
import { ROW_CAPACITY } from '../../kernel/memory-map.ts';
import { listedKey, parseAddress, parseRange } from '../../values/addresses.ts';

/** One column of a batch, read as IP addresses or ranges. */
export class AddressVector {
  /** Five numbers for each row, as `kernel/key-layout.ts` describes. */
  readonly area: Area;
  readonly cells: CellVector;
  readonly #kernel: Kernel;
  readonly #role: number;

  /** `role` is AS_CELL, AS_KEY or AS_LISTED_KEY. */
  constructor(kernel: Kernel, role: number) {
    this.#kernel = kernel;
    this.#role = role;
    this.cells = new CellVector(kernel);
    this.area = new Area(kernel, ROW_CAPACITY * ADDRESS_BYTES);
  }

  read(batch: Batch, column: number): void {
    this.cells.locate(batch, column);
    if (this.readUsual(batch) > 0) this.readOthers(batch);
  }

  /** Has the kernel read the located cells. Returns how many are in a spelling that it leaves to `readOthers`. */
  readUsual(batch: Batch): number {
    return this.#kernel.call.readAddresses(batch.count, this.cells.address, this.#role, this.area.address);
  }

  readOthers(batch: Batch): void {
    const { numbers } = this.area;
    const parse = this.#role === AS_CELL ? parseAddress : parseRange;
    for (const row of batch.selectedRows()) {
      if (this.prefixOf(row) !== UNREAD_ADDRESS) continue;
      const range = parse(this.text(row));
      numbers.set(range ? [...range.words, range.prefix] : [0, 0, 0, 0, NO_ADDRESS], this.firstWordOf(row));
    }
  }

  /** The cell, trimmed, and in a list without its comment. */
  text(row: number): string {
    const cell = this.cells.text(row);
    return this.#role === AS_LISTED_KEY ? listedKey(cell) : cell.trim();
  }

  /** Where the row's address starts among the area's numbers. */
  firstWordOf(row: number): number {
    return (row * ADDRESS_BYTES) / 4;
  }

  /** The length of the row's prefix, or else NO_ADDRESS or UNREAD_ADDRESS. */
  prefixOf(row: number): number {
    return this.area.get(row * ADDRESS_BYTES + ADDRESS_PREFIX);
  }
}
