/* Looks for keys in what an erasure keeps besides its rows: titles, comments and headers, folders' names, and metadata. */

import type { Binding } from '../../binding/binding.ts';
import { partitionsOf } from '../../input/sources/path-columns.ts';
import type { NonRow } from '../../input/table-sample.ts';
import type { KeyMatcher } from '../../keys/key-matcher.ts';
import type { Lookups } from '../../keys/lookups/lookups.ts';
import { positionOf } from '../../schema/column-refs.ts';
import type { DerivedColumn } from '../../schema/expression.ts';
import type { ColumnRef } from '../../schema/fields.ts';
import type { FormatOptions } from '../../schema/format.ts';
import { depthOfName } from '../../values/member-paths.ts';
import { looseName } from '../../values/text.ts';
import type { MapContext } from '../job-logic.ts';
import { isOneCell, type JobKey, type KeyPlaces } from './key-places.ts';
import type { Doubt } from './scan-notes.ts';
import { bindKeyAlone, type KeyMaker, keyMakersOf, keysFromWords, wordsIn } from './word-keys.ts';

/** Any text may have these, such as a page's number or a year, while some user has the same for an id. */
const SHORT_NUMBER = /^[-+]?\d{1,5}(?:\.\d+)?$/;
const PLAIN_WORD = /^[\p{L}-]+$/u;
/** A log's own account of its columns. */
const DIRECTIVE = /^#(?:Fields|Version):/;

const TAKEN_FOR = { title: 'a title', comment: 'a comment', header: 'the header', total: 'a total' };

const isTelling = (word: string): boolean => !PLAIN_WORD.test(word) && !SHORT_NUMBER.test(word);

export class TextAudit {
  readonly #key: JobKey;
  readonly #matcher: KeyMatcher;
  readonly #options: FormatOptions;
  readonly #lookups: Lookups | undefined;
  /** For folders, and files with no records. A key that is one cell needs no makers. */
  readonly #makersAlone: KeyMaker[];
  /** Of the file at hand. */
  #sources: KeyPlaces['sources'] = [];
  #makers: KeyMaker[] = [];

  constructor(
    key: JobKey,
    matcher: KeyMatcher,
    options: FormatOptions,
    derived: DerivedColumn[],
    lookups: MapContext['lookups'],
  ) {
    this.#key = key;
    this.#matcher = matcher;
    this.#options = options;
    this.#lookups = lookups?.loaded;
    this.#makersAlone = isOneCell(key)
      ? []
      : keyMakersOf(key, bindKeyAlone(key, options, { derived, lookups: lookups?.tables }), this.#lookups);
  }

  /** Says which file comes next. One with no records has no binding. */
  open(binding: Binding | undefined): void {
    const places = binding?.notes as KeyPlaces;
    this.#sources = binding ? places.sources : [];
    this.#makers =
      binding && !isOneCell(this.#key)
        ? keyMakersOf(this.#key, { width: binding.format.width, added: binding.added, places }, this.#lookups)
        : this.#makersAlone;
  }

  /** A line that is no row stays in the mirror. */
  checkLine({ kind, line, cells }: NonRow & { kind: keyof typeof TAKEN_FOR }): Doubt | undefined {
    const sources = this.#sources;
    if (DIRECTIVE.test(cells[0])) return undefined;
    const { width, refs } = this.#key;
    const problem = `this line holds a key, but was taken for ${TAKEN_FOR[kind]}, which a mirror keeps.`;
    const asRows = [cells, [cells[0].replace(/^\s*#/, ''), ...cells.slice(1)]].flatMap((row) => {
      const inKeyColumns = refs.map((_, part) => {
        const { column, constant } = sources[this.#key.sources.findIndex((source) => source.part === part)] ?? {};
        return constant === undefined ? (row[column] ?? '') : width > 1 ? constant : '';
      });
      const made = this.#makers.flatMap(({ columns, keyOf, isLookedUp }) => {
        const key = keyOf(columns.map((column) => row[column] ?? ''));
        return isLookedUp || key.some(isTelling) ? [key] : [];
      });
      return [...(width === 1 ? inKeyColumns.map((cell) => [cell]) : [inKeyColumns]), ...made];
    });
    const canBeRow = kind === 'header' && refs.every((ref) => positionOf(ref) !== undefined);
    if (this.#hasKey(asRows)) return { problem, line, format: canBeRow ? { header: false } : undefined };
    // A header's other cells are those of other columns, unless the file lacks the key's.
    const hasKeyColumn = sources.some(({ constant }) => constant !== '');
    if (kind === 'header' && hasKeyColumn) return undefined;

    const text = cells.join(' ');
    if (this.#holdsKey(text, isTelling, cells.filter(isTelling))) return { problem, line };
    // The rest can be chance, so the job may say what the line is.
    const { skipLines = 0, comment, header } = this.#options;
    const isSaid =
      kind === 'total' || line <= skipLines || (kind === 'comment' && comment) || (kind === 'header' && header);
    if (isSaid || !this.#holdsKey(text, (word) => !SHORT_NUMBER.test(word), cells)) return undefined;
    const saying = { title: { skipLines: line }, comment: { comment: true }, header: { header: true } };
    return { problem, line, ifByChance: saying[kind] };
  }

  /** The folder above the file whose `name=value` is a key or makes one, with its name. */
  findKeyFolder(location: string): { folder: string; name: string } | undefined {
    const partitions = [...partitionsOf(location).values()];
    const namedLike = (ref: ColumnRef): typeof partitions =>
      partitions.filter(({ name }) => depthOfName(name, String(ref)) === 0);
    const { width, refs } = this.#key;
    const candidates = [
      ...(width === 1 ? refs.flatMap(namedLike) : []).map((folder) => ({ folders: [folder], key: [folder.cell] })),
      ...this.#makersAlone.flatMap(({ names, keyOf }) => {
        const found = names.map((name) => namedLike(name).at(0));
        const folders = found.filter((folder) => folder !== undefined);
        return folders.length > 0 ? { folders, key: keyOf(found.map((folder) => folder?.cell ?? '')) } : [];
      }),
    ];
    const { folders } = candidates.find(({ key }) => this.#hasKey([key])) ?? {};
    return folders && { folder: location.slice(0, Math.max(...folders.map(({ end }) => end))), name: folders[0].name };
  }

  /** The places of the texts that hold a key. A short number or a plain word counts only in one that names a key column. */
  findInMetadata(texts: string[], places: KeyPlaces): number[] {
    const names = places.sources.flatMap(({ name }) => (name ? looseName(name) : []));
    return [...texts.keys()].filter((place) => {
      const words = wordsIn(texts[place]);
      const bare = (word: string): string => looseName(word).replace(/^(?:min|max|first|last)|(?:min|max|s)$/g, '');
      const namesKeyColumn = words.some((word) => names.includes(looseName(word)) || names.includes(bare(word)));
      return this.#holdsKey(texts[place], (word) => namesKeyColumn || isTelling(word));
    });
  }

  /** Whether a word that `counts` is a key or makes one, or one of the `cells` is. */
  #holdsKey(text: string, counts: (word: string) => boolean, cells: string[] = []): boolean {
    const words = this.#key.width === 1 ? [...cells, ...wordsIn(text).filter(counts)] : [];
    return this.#hasKey([
      ...words.map((word) => [word]),
      ...this.#makers.flatMap((maker) => keysFromWords(maker, text, counts)),
    ]);
  }

  #hasKey(keys: string[][]): boolean {
    const filled = keys.filter((key) => key.every((text) => text.trim() !== ''));
    return this.#matcher.probe(filled).includes(true);
  }
}
