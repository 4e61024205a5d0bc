/* The key set of `match: "ip"`: sorted ranges, which the kernel searches by halves. */

import type { Batch } from '../../batch/batch.ts';
import { ItemResults } from '../../batch/item-results.ts';
import { Area } from '../../kernel/area.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import {
  AS_CELL,
  AS_KEY,
  AS_LISTED_KEY,
  LINK_BYTES,
  MAPPED_PREFIX,
  MAPPED_WORD,
  NO_ADDRESS,
  UNREAD_ADDRESS,
} from '../../kernel/key-layout.ts';
import { ROW_CAPACITY, SELECTION } from '../../kernel/memory-map.ts';
import { isListHeader } from '../../values/addresses.ts';
import { badValue, type Cause } from '../../values/cause.ts';
import { AddressVector } from './address-vector.ts';
import { RangeList } from './range-list.ts';

export interface AddressSetLayout {
  /** How many there are of IPv4, and of IPv6. */
  ranges: [number, number];
  /** Set for a lookup, which keeps the ranges within others too. */
  hasLinks?: boolean;
}

const BLOCK_INDEX_BYTES = 4 * (2 ** 16 + 1);

export class AddressSet {
  readonly layout: AddressSetLayout;
  readonly kernel: Kernel;
  /** The ranges of IPv4, those of IPv6, and then any links. */
  readonly area: Area;
  /** The address of the links, or 0 if there are none. */
  readonly links: number;

  constructor(kernel: Kernel, { ranges, hasLinks }: AddressSetLayout) {
    const rangeBytes = 8 * ranges[0] + 32 * ranges[1];
    this.layout = { ranges, hasLinks };
    this.kernel = kernel;
    this.area = new Area(kernel, rangeBytes + (hasLinks ? LINK_BYTES * (ranges[0] + ranges[1]) : 0));
    this.links = hasLinks ? this.area.address + rangeBytes : 0;
  }

  /** The set's memory: what to store, or to load into. */
  sections(): Buffer[] {
    return [this.area.content];
  }

  /** A warm function keeps the set, but each task needs a search of its own. */
  createSearch(): AddressSearch {
    return new AddressSearch(this);
  }
}

class AddressSearch {
  readonly outcomes: number;
  readonly #set: AddressSet;
  readonly #index: number;
  readonly #addresses: AddressVector;
  readonly #listItems: AddressVector;
  /** For each column that is a dictionary, the outcomes of the items that have been searched for. */
  readonly #dictionaryItems: ItemResults[] = [];

  constructor(set: AddressSet) {
    const { kernel } = set;
    this.#set = set;
    this.outcomes = kernel.allocate(4 * ROW_CAPACITY);
    this.#addresses = new AddressVector(kernel, AS_CELL);
    this.#listItems = new AddressVector(kernel, AS_CELL);
    this.#index = kernel.allocate(BLOCK_INDEX_BYTES);
    kernel.call.indexBlocks(set.area.address, set.layout.ranges[0], this.#index);
  }

  mark(batch: Batch, [column]: number[]): number {
    const source = column < batch.indexedColumns ? undefined : batch.column(column);
    if (source?.kind !== 'dictionary') this.#searchCells(batch, column);
    else {
      this.#dictionaryItems[column] ??= new ItemResults(batch.kernel, 4);
      this.#dictionaryItems[column].fill(batch, source, this.outcomes, () => this.#searchCells(batch, column));
    }
    return batch.kernel.call.markMatches(SELECTION, batch.count, this.outcomes);
  }

  #searchCells(batch: Batch, column: number): void {
    const { call } = batch.kernel;
    const [addresses, items] = [this.#addresses, this.#listItems];
    addresses.cells.locate(batch, column);
    const hasUnread = addresses.readUsual(batch) > 0;
    this.#search(batch, addresses);
    if (!hasUnread) return;
    // What is unread is a list, such as a proxy makes, or else one address in a rare spelling, which is a list of one.
    batch.branch(() => {
      batch.keepWhere((row) => addresses.prefixOf(row) === UNREAD_ADDRESS);
      for (let isFirst = 1; batch.count > 0; isFirst = 0) {
        batch.count = call.takeListItems(batch.count, addresses.cells.address, items.cells.address, isFirst);
        if (items.readUsual(batch) > 0) items.readOthers(batch);
        this.#search(batch, items);
        batch.count = call.keepOutcomes(batch.count, this.outcomes, 0, 0);
      }
    });
  }

  #search(batch: Batch, addresses: AddressVector): void {
    const { kernel, area, links, layout } = this.#set;
    kernel.call.searchAddresses(
      batch.count,
      addresses.area.address,
      area.address,
      ...layout.ranges,
      this.#index,
      links,
      this.outcomes,
    );
  }
}

export class AddressSetBuilder {
  firstKey: string | undefined;
  readonly #kernel: Kernel;
  readonly #version4 = new RangeList(4);
  readonly #version6 = new RangeList(6);
  readonly #tableKeys: AddressVector;
  readonly #listedKeys: AddressVector;
  /** For a lookup, the number of each range's row among those kept. */
  readonly #rows = new Map<RangeList, number[]>();

  constructor(kernel: Kernel, isForLookup = false) {
    if (isForLookup) this.#rows.set(this.#version4, []).set(this.#version6, []);
    this.#kernel = kernel;
    this.#tableKeys = new AddressVector(kernel, AS_KEY);
    this.#listedKeys = new AddressVector(kernel, AS_LISTED_KEY);
  }

  get bytes(): number {
    const links = this.#rows.size > 0 ? this.#version4.count + this.#version6.count : 0;
    return this.#version4.bytes + this.#version6.bytes + LINK_BYTES * links;
  }

  /**
   * Returns what takes the batches of one file. It keeps the rows that have a range, and rejects keys that are no address.
   * `names` may head a list.
   */
  open(column: number, list: { names: string[] } | undefined): (batch: Batch) => void {
    const keys = list ? this.#listedKeys : this.#tableKeys;
    let isFirstLine = true;
    return (batch) => {
      keys.read(batch, column);
      const words = keys.area.numbers;
      const causes = new Map<number, Cause>();
      for (const row of batch.selectedRows()) {
        if (keys.prefixOf(row) !== NO_ADDRESS) {
          this.#add(words, keys.firstWordOf(row), keys.prefixOf(row));
          this.firstKey ??= keys.text(row);
        } else if (keys.text(row) === '') continue;
        else if (!(list && isFirstLine && isListHeader(keys.text(row), list.names))) {
          causes.set(row, badValue('has a key that is no IP address or CIDR range'));
        }
        isFirstLine = false;
      }
      batch.reject(causes);
      batch.keepWhere((row) => keys.prefixOf(row) !== NO_ADDRESS);
    };
  }

  /** `keys` counts the ranges that differ, those within others too. */
  finish(): { set: AddressSet; keys: number } {
    const [four, six] = [this.#version4.outermost(), this.#version6.outermost()];
    return { set: this.#setOf(four.words, six.words), keys: four.distinct + six.distinct };
  }

  /** For a lookup. `rowCodes` has the code of each row that was kept. `onRepeat` gets those of two with one range. */
  finishLinked(
    rowCodes: number[],
    onRepeat: (first: number, later: number, range: () => string) => void,
  ): { set: AddressSet; keys: number } {
    const [four, six] = [this.#version4, this.#version6].map((list) => {
      const codes = (this.#rows.get(list) as number[]).map((row) => rowCodes[row]);
      const { words, numbers, outer } = list.nested((first, later) =>
        onRepeat(codes[first], codes[later], () => list.textOf(first)),
      );
      return { words, links: numbers.flatMap((number, place) => [codes[number], outer[place]]) };
    });
    const set = this.#setOf(four.words, six.words, four.links.concat(six.links));
    return { set, keys: set.layout.ranges[0] + set.layout.ranges[1] };
  }

  #setOf(four: Uint32Array, six: Uint32Array, links?: number[]): AddressSet {
    const set = new AddressSet(this.#kernel, {
      ranges: [four.length / 2, six.length / 8],
      hasLinks: links !== undefined,
    });
    const { numbers } = set.area;
    numbers.set(four);
    numbers.set(six, four.length);
    if (links) numbers.set(links, four.length + six.length);
    return set;
  }

  /** A wider IPv6 range such as ::/0 holds no IPv4 address, though it spans the block that they are mapped to. */
  #add(words: Uint32Array, start: number, prefix: number): void {
    const isMapped = words[start] === 0 && words[start + 1] === 0 && words[start + 2] === MAPPED_WORD;
    const list = isMapped && prefix >= MAPPED_PREFIX ? this.#version4 : this.#version6;
    this.#rows.get(list)?.push(this.#version4.count + this.#version6.count);
    if (list === this.#version4) list.add(words, start + 3, prefix - MAPPED_PREFIX);
    else list.add(words, start, prefix);
  }
}
