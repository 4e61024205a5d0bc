/* The keys that no row has. Map tasks list the keys that they met, and Plan all of the key file's. */
import type { KeyColumns } from '../../batch/key-columns.ts';
import { KEY_END, Recipe } from '../../batch/recipe.ts';
import { readTextKey } from '../../kernel/keys.ts';
import { TEXT_END, TEXT_SHIFT } from '../../kernel/memory-map.ts';
import { formatCell, needsQuotes } from '../../kernel/strict-text.ts';
import type { KeySearch } from '../../keys/key-search.ts';
import { withMerged } from '../../sort/merge.ts';
import { OutputBuffer } from '../../sort/output-buffer.ts';
import { SortBuffer } from '../../sort/sort-buffer.ts';
import type { MapContext, Mapper, ReduceContext } from '../job-logic.ts';

/** Writes an entry for each of the key file's keys, whose value is the key as it is first spelled. */
export function createListedKeyMapper(
  { kernel, output }: Pick<MapContext, 'kernel' | 'output'>,
  keys: KeyColumns,
): Mapper {
  const recipe = new Recipe(kernel, [...keys.parts, KEY_END, ...keys.spellingParts]);
  const buffer = new SortBuffer(kernel, output);
  return {
    open: () => async (batch) => {
      buffer.addRows(batch, recipe);
      return buffer.flushIfFull('each key once');
    },
    finish: () => buffer.flush('each key once'),
  };
}

/** Writes an entry with no value for each key, when a row first matches it. */
export function createMetKeyMapper({ kernel, output }: MapContext, search: KeySearch): Mapper {
  const recipe = new Recipe(kernel, [...search.parts, KEY_END]);
  const buffer = new SortBuffer(kernel, output);
  const { set } = search;
  let [isFirst, generation] = [firstMatchTest(search), set.generation];
  return {
    open: () => async (batch) => {
      if (generation !== set.generation) [isFirst, generation] = [firstMatchTest(search), set.generation];
      search.forEachMatch(batch, () => {
        batch.keepWhere(isFirst);
        buffer.addRows(batch, recipe);
      });
      return buffer.flushIfFull();
    },
    finish: () => buffer.flush(),
  };
}

/** Tests whether a row is the first to match its key. It goes by slots, so it is valid only until the set is refilled. */
function firstMatchTest(search: KeySearch): (row: number) => boolean {
  const { slots, slotBytes, capacity } = search.set.table;
  const met = new Uint8Array(capacity);
  return (row) => {
    const slot = (search.outcomeOf(row) - slots.start) / slotBytes;
    const isNew = met[slot] === 0;
    met[slot] = 1;
    return isNew;
  };
}

/** Equal keys come in the order of their segments, so a key is unmatched if its first entry is the key file's. */
export function writeUnmatchedKeys(context: ReduceContext): Promise<undefined> {
  const { storage, segments, keyFileSegments, scratch, keys, result, shape } = context;
  return withMerged(storage, [...segments, ...keyFileSegments], { scratch, keys }, async (entries) => {
    const key = new OutputBuffer();
    while (entries.advance() || (await entries.load())) {
      const { bytes, keyStart, keyEnd, valueEnd } = entries.entry;
      if (key.length > 0 && key.isAt(bytes, keyStart)) continue;
      key.set(bytes, keyStart, keyEnd);
      if (keyEnd === valueEnd) continue;
      appendKeyCells(result, bytes, keyEnd, valueEnd, shape.width, shape.delimiter);
      // The last cell needs no delimiter.
      result.length--;
      result.endRow();
      if (result.isFull) await result.flush();
    }
    return undefined;
  });
}

/** Appends a key's `count` texts as cells, each followed by the delimiter. Strings are made only if one needs quotes. */
function appendKeyCells(
  target: OutputBuffer,
  key: Buffer,
  start: number,
  end: number,
  count: number,
  delimiter: string,
): void {
  const separator = delimiter.charCodeAt(0);
  target.reserve(end - start);
  for (let at = start; at < end; at++) {
    const byte = key[at] - TEXT_SHIFT;
    if (needsQuotes(byte, separator)) {
      for (const text of readTextKey(key, start, count)) target.appendText(formatCell(text, delimiter) + delimiter);
      return;
    }
    target.bytes[target.length + at - start] = key[at] === TEXT_END ? separator : byte;
  }
  target.length += end - start;
}

/** To show beside an error that one key causes. */
export function keyExcerpt(texts: string[]): string {
  return `The key: ${texts.join(', ').slice(0, 200)}`;
}
