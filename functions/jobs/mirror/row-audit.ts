/* Looks in the rows that an erasure keeps for keys that the key columns do not show. */

import type { Batch } from '../../batch/batch.ts';
import { CellVector } from '../../batch/vectors.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { dropNumbers, findJoinedHeader, type HeaderSigns, JOINED_HEADER } from '../../keys/joined-headers.ts';
import type { KeyMatcher } from '../../keys/key-matcher.ts';
import type { ColumnRef } from '../../schema/fields.ts';
import { depthOfName, isContainer, listMembers, type Member, repeatedPath } from '../../values/member-paths.ts';
import { columnKey, looseName } from '../../values/text.ts';
import { isOneCell, type JobKey, type KeyPlaces } from './key-places.ts';
import type { Doubt } from './scan-notes.ts';
import { wordsIn } from './word-keys.ts';

const ID_LIKE = /id$/i;

/** `places` and `doubt` are those of the file at hand. */
export class RowAudit {
  places!: KeyPlaces;
  /** Whether the format has lists and objects of its own. In any other, a cell that looks like one may be plain text. */
  hasContainers = false;
  readonly #key: JobKey;
  readonly #matcher: KeyMatcher;
  readonly #doubt: (doubt: Doubt) => void;
  readonly #cells: CellVector;
  readonly #isOneCell: boolean;

  constructor(kernel: Kernel, key: JobKey, matcher: KeyMatcher, doubt: (doubt: Doubt) => void) {
    this.#key = key;
    this.#matcher = matcher;
    this.#doubt = doubt;
    this.#cells = new CellVector(kernel);
    this.#isOneCell = isOneCell(key);
  }

  /** Whichever of a member's two values is read, the other may be the one that counts. */
  checkRepeats(batch: Batch): void {
    const records = batch.vectors?.records;
    if (!records?.repeatsMember) return;
    for (const row of batch.selectedRows()) {
      const path = repeatedPath(listMembers(records.textOf(row)), this.#names);
      if (path === undefined) continue;
      this.#doubt({ problem: `this record has the member "${path}" twice.`, line: batch.lineOf(row) });
      return;
    }
  }

  checkKept(batch: Batch): void {
    const { sources, lookalikes, collections, headerSigns } = this.places;
    const checkSources = (areNumeric: boolean): void => {
      for (const [source, { name, column, constant }] of sources.entries()) {
        if (constant === undefined && (column === headerSigns?.numeric) === areNumeric)
          this.#checkContainers(batch, { column, source }, name, 'key column');
      }
    };
    checkSources(false);
    if (headerSigns) {
      // A cell that starts with a digit is neither a list nor a name, so one look serves both checks.
      batch.branch(() => {
        dropNumbers(batch, this.#cells, headerSigns);
        if (batch.count === 0) return;
        checkSources(true);
        this.#checkHeaders(batch, headerSigns);
      });
    }
    for (const lookalike of lookalikes) this.#checkContainers(batch, lookalike, String(lookalike.ref), 'lookalike');
    for (const lookalike of lookalikes) this.#checkLookalikes(batch, [lookalike]);
    if (this.#key.width > 1 && lookalikes.length > 1) this.#checkLookalikes(batch, lookalikes);
    this.#checkMembers(batch);
    for (const collection of collections) this.#checkCollection(batch, collection);
  }

  /** Doubts each of the members that is named like a key column and holds a key. `keyCells` gives the row's own key. */
  checkRecord(members: Member[], line: () => number, keyCells?: () => string[]): void {
    const names = this.places.sources.map(({ name }) => name ?? '');
    const filled = members.filter(({ text }) => text?.trim());
    const isRead = ({ path }: Member): boolean =>
      keyCells !== undefined &&
      names.some((name) => (this.#isOneCell ? name === path : columnKey(name) === columnKey(path)));
    const hasValue = (name: string): boolean =>
      keyCells !== undefined && filled.some(({ path }) => columnKey(path) === columnKey(name));
    // Beside a key of the record's own, a member of that name further in is someone else, such as who invited the user.
    const deepest = names.some(hasValue) ? 0 : Number.POSITIVE_INFINITY;
    const suspects = filled.flatMap((member) => {
      const source = names.findIndex((name) => (depthOfName(member.path, name) ?? Number.NaN) <= deepest);
      return source < 0 || isRead(member) ? [] : { ...member, source };
    });
    for (const { path, text = '', isNumber, source } of suspects) {
      const { part, isOperand } = this.#key.sources[source];
      const inPlace = (suspect: { source: number }): number => this.#key.sources[suspect.source].part;
      const own = this.#key.width === 1 ? [text] : (keyCells?.() ?? Array<string>(this.#key.width).fill(''));
      const tried = own.map((cell, place) =>
        place === part ? text : cell || (suspects.find((other) => inPlace(other) === place)?.text ?? ''),
      );
      const types = tried.map((cell) => (isNumber && cell === text ? 'json' : undefined));
      const isKey = this.#matcher.probe([tried], types)[0];
      if (!isKey && !(isOperand && !hasValue(names[source]))) continue;
      // To drop a record for one item of a list in it would drop the other items' users too.
      const isOffered = keyCells && (depthOfName(path, names[source]) === 0 || !path.includes('['));
      this.#doubt(this.#inLookalike(path, line(), isKey, isOffered ? [path] : []));
    }
  }

  get #names(): string[] {
    return this.places.sources.flatMap(({ name }) => name ?? []);
  }

  #inLookalike(ref: ColumnRef, line: number, isKey: boolean, columns: ColumnRef[]): Doubt {
    const column = typeof ref === 'number' ? `column ${ref}` : JSON.stringify(ref);
    const problem = `${column} ${isKey ? 'holds' : 'may hold'} a key, and is not read as a key column.`;
    return { problem, line, columns };
  }

  #checkHeaders(batch: Batch, headerSigns: HeaderSigns): void {
    const found = findJoinedHeader(batch, this.#cells, headerSigns);
    if (!found) return;
    const ifByChance = found.mayBeChance ? { header: headerSigns.names.length > 0 } : undefined;
    this.#doubt({ problem: `this ${JOINED_HEADER}.`, line: batch.lineOf(found.row), ifByChance });
  }

  /** Looks the rows up again, with these columns in place of those that they are named like. */
  #checkLookalikes(batch: Batch, lookalikes: KeyPlaces['lookalikes']): void {
    const { width, sources } = this.#key;
    const [{ ref, column, source }] = lookalikes;
    const inPlace = (own: number, part: number): number =>
      lookalikes.find((other) => sources[other.source].part === part)?.column ?? own;
    const keyRow = batch.branch(() => {
      this.#matcher.find(batch, width === 1 ? [column] : this.places.columns.map(inPlace));
      batch.keepMarked(true);
      return batch.count > 0 ? batch.selectedRows()[0] : this.#matcher.doubtfulRows()[0];
    });
    const row = keyRow ?? (sources[source].isOperand ? this.#firstFilledAlone(batch, column, source) : undefined);
    if (row !== undefined) this.#doubt(this.#inLookalike(ref, batch.lineOf(row), keyRow !== undefined, [ref]));
  }

  /** The first row that fills the column and leaves the source empty. */
  #firstFilledAlone(batch: Batch, column: number, source: number): number | undefined {
    return batch.branch(() => {
      for (const [tested, isEmpty] of [
        [column, false],
        [this.places.sources[source].column, true],
      ] as const) {
        this.#cells.locate(batch, tested);
        this.#cells.markEmpty(batch);
        batch.keepMarked(isEmpty);
      }
      return batch.selectedRows()[0];
    });
  }

  /** The kernel picks out the values, and only a record in which one may be a key is taken apart. */
  #checkMembers(batch: Batch): void {
    const records = batch.vectors?.records;
    if (!records) return;
    const found = [...new Set(this.#names.map(looseName))].flatMap((name) => records.valuesNamedLike(name));
    if (found.length === 0) return;
    const rows = new Set(found.filter(({ text }) => !this.#isOneCell || text === undefined).map(({ row }) => row));
    for (const areNumbers of this.#isOneCell ? [false, true] : []) {
      const values = found.filter(({ text, isNumber = false }) => text && isNumber === areNumbers);
      const verdicts = this.#matcher.probe(
        values.map(({ text }) => [text as string]),
        areNumbers ? 'json' : undefined,
      );
      for (const [place, { row }] of values.entries()) if (verdicts[place]) rows.add(row);
    }
    const keyCellsOf = this.#keyCells(batch, rows);
    for (const row of [...rows].sort((a, b) => a - b)) {
      this.checkRecord(
        listMembers(records.textOf(row)),
        () => batch.lineOf(row),
        () => keyCellsOf(row),
      );
    }
  }

  /** Only a cell that has one of the endings, besides the names that are read, is taken apart. */
  #checkCollection(batch: Batch, { name, column, endings, read }: KeyPlaces['collections'][number]): void {
    const spellings = endings.map((ending) =>
      [...ending].map((letter) => `\\u{${letter.codePointAt(0)?.toString(16)}}`).join('[-_. "{[:]*'),
    );
    const lookalike = new RegExp(`(?:${spellings.join('|')})[-_ ]*(?:\\.|":)`, 'iu');
    const suspects = [...this.#textsOf(batch, column, batch.selectedRows())].filter(([, text]) =>
      lookalike.test(read.reduce((rest, step) => rest.replace(`${JSON.stringify(step)}:`, ''), text)),
    );
    const keyCellsOf = this.#keyCells(
      batch,
      suspects.map(([row]) => row),
    );
    for (const [row, text] of suspects) {
      const members = listMembers(text, name);
      const path = repeatedPath(members, this.#names);
      if (path) this.#doubt({ problem: `this row has "${path}" twice.`, line: batch.lineOf(row) });
      this.checkRecord(
        members,
        () => batch.lineOf(row),
        () => keyCellsOf(row),
      );
    }
  }

  /** Gives the cells of a key of several columns, in any of these rows. */
  #keyCells(batch: Batch, rows: Iterable<number>): (row: number) => string[] {
    const keys = this.#key.width > 1 ? this.places.columns.map((column) => this.#textsOf(batch, column, rows)) : [];
    return (row) => keys.map((texts) => texts.get(row) as string);
  }

  #textsOf(batch: Batch, column: number, rows: Iterable<number>): Map<number, string> {
    this.#cells.locate(batch, column);
    return new Map(Array.from(rows, (row) => [row, this.#cells.text(row)]));
  }

  #checkContainers(
    batch: Batch,
    { column, source }: { column: number; source: number },
    name: string | undefined,
    role: 'key column' | 'lookalike',
  ): void {
    const { storedAs = 'string' } = column < batch.indexedColumns ? {} : batch.column(column);
    if (storedAs !== 'string' && storedAs !== 'json') return;
    this.#cells.locate(batch, column);
    const texts = this.#cells.bracketedRows(batch).map((row) => [row, this.#cells.text(row)] as const);
    if (texts.length === 0) return;
    const keyCellsOf = this.#keyCells(
      batch,
      texts.map(([row]) => row),
    );
    const { part } = this.#key.sources[source];
    for (const [row, text] of texts) {
      // No path leads into a string, though its text be JSON.
      const isNested = this.hasContainers && name && isContainer(text) && !this.#isString(batch, row, column, name);
      const members = isNested ? listMembers(text, name) : undefined;
      const isKeyColumn = members && role === 'key column';
      const unread = members && this.#unreadParts(members);
      // What the job reads of an object is looked up, and the rest is like any other column, but for the members' names.
      const words = isKeyColumn ? members.map(({ path }) => path.slice(path.lastIndexOf('.') + 1)) : wordsIn(text);
      const tried = words.map((word) => (this.#key.width === 1 ? [word] : keyCellsOf(row).with(part, word)));
      const holdsKey = this.#matcher.probe(tried).includes(true);
      if (!holdsKey && !(isKeyColumn && unread?.isAny)) continue;
      const problem = `${name === undefined ? 'the key column' : JSON.stringify(name)} is a list or an object, whose items are not read as keys.`;
      this.#doubt({ problem, line: batch.lineOf(row), columns: isKeyColumn && holdsKey ? [] : unread?.columns });
    }
  }

  #isString(batch: Batch, row: number, column: number, name: string): boolean {
    const record = batch.vectors?.records?.textOf(row);
    if (record === undefined) return batch.column(column).storedAs !== undefined;
    return listMembers(record).some(({ path, text }) => text !== undefined && columnKey(path) === columnKey(name));
  }

  /** Each item of a list must be a key column, or have one inside it. `columns` are the paths that would make it so. */
  #unreadParts(members: Member[]): { isAny: boolean; columns: string[] } {
    const read = new Set(this.#names.map(columnKey));
    const items = new Map<string, string[]>();
    for (const { path } of members.filter(({ text }) => text !== undefined)) {
      const item = path.slice(0, path.lastIndexOf(']') + 1);
      if (!items.has(item)) items.set(item, []);
      items.get(item)?.push(path);
    }
    const unread = [...items.values()].filter((paths) => !paths.some((path) => read.has(columnKey(path))));
    const columns = unread.flatMap((paths) =>
      paths.length === 1 ? paths : paths.filter((path) => ID_LIKE.test(path)),
    );
    return { isAny: unread.length > 0, columns };
  }
}
