import type { ValueColumn } from '../batch/vectors.ts';
import type { Formula } from '../expr/added-column.ts';
import type { KindProbe } from '../expr/kind-prober.ts';
import { type FormatRequest, leavingOutEither } from '../input/format-request.ts';
import { hasTypedCells } from '../input/formats/list.ts';
import { asPossibleStray, DOCUMENT_NAME } from '../input/open-table.ts';
import { type FileFormat, HEAD_ROWS, type NonRow, type TableSample } from '../input/table-sample.ts';
import { meansAll, type ResultColumns } from '../output/result-shape.ts';
import { question } from '../question.ts';
import { columnNamed, findColumn, matchColumn, positionOf, UnknownColumn } from '../schema/column-refs.ts';
import type { DerivedColumn } from '../schema/expression.ts';
import { asList, type ColumnRef } from '../schema/fields.ts';
import type { InputType } from '../schema/format.ts';
import type { DecimalMark } from '../values/numbers.ts';
import type { ValueStyle } from '../values/styles.ts';
import { columnKey } from '../values/text.ts';
import type { CellTypes, ValueKind } from '../values/values.ts';
import type { Host } from './expression-host.ts';
import type { FileExpressions } from './file-expressions.ts';
import { expressionCode } from './load-expressions.ts';
import { type LookupTable, refuseShadowing, styleOfLookedUp } from './lookup-tables.ts';
import { AbsentColumn, askAboutOtherColumns, askIfOnlySomeHaveIt, placesOf } from './other-columns.ts';
import { findValueStyle, StyleInDoubt } from './value-style.ts';
import { WidenedSample } from './widened-sample.ts';

/** The file whose columns the result has. */
export interface FirstFile {
  name: string;
  type: InputType;
  format: FileFormat;
  /** Complete once the file is bound, which is before any other. */
  styles?: Styles;
  /** What the columns hold whose sample an expression asks, by the job's name for them. */
  kinds?: Record<string, ValueKind>;
  /** The mark that derived numbers are written with, for every file. */
  derivedDecimal?: DecimalMark;
}

/** How each column that the job reads as numbers or dates is written, by its type and the job's name for it. */
export type Styles = Record<string, ValueStyle>;

/** The columns that a job may use besides a file's own. Their names come before the file's. */
export interface Additions {
  /** The cell of each column that is the same in every row, by name. */
  constants?: ReadonlyMap<string, string>;
  derived?: DerivedColumn[];
  lookups?: LookupTable[] | undefined;
  /** Whether there are other files, which may have a column that this one lacks. */
  offersEmpty?: boolean;
}

/** A file's sample, and where the job's columns lie in it. */
export class SampledFile implements Host {
  /** It gains each added column when that is first asked for. */
  readonly table: WidenedSample;
  readonly request: FormatRequest;
  readonly linesAbove: () => NonRow[];
  readonly styles: Styles = {};
  readonly kinds: Record<string, ValueKind> = {};
  readonly probes: KindProbe[] = [];
  /** Whether an expression goes by what this file's sample holds, so that no other file may take over its binding. */
  hasOwnKinds = false;
  readonly #first: Omit<FirstFile, 'type'>;
  /** Where each of the first file's columns is in this one, if the two have the same columns. */
  readonly #places: number[] | undefined;
  readonly #additions: Additions;
  /** By the key of the name. */
  readonly #derived: Map<string, DerivedColumn>;
  /** The added columns that come from the path, or stand for absent ones. */
  readonly #constants = new Set<number>();
  /** The key columns of each lookup that is bound. */
  readonly #lookupKeys: number[][] = [];
  #expressions: FileExpressions | undefined;
  #decodedColumn: number | undefined;
  #derivedDecimal: DecimalMark | undefined;
  /** The names that the job uses and the file lacks, by what stands in for them. */
  readonly lacked = { empty: [] as string[], fromFolders: [] as string[] };

  constructor(table: TableSample, request: FormatRequest, first?: FirstFile, additions: Additions = {}) {
    this.table = new WidenedSample(table, expressionCode);
    this.#additions = additions;
    this.#derived = new Map(additions.derived?.map((column) => [columnKey(column.name), column]));
    this.request = request;
    this.linesAbove = () => table.linesAbove?.() ?? [];
    this.#first = first ?? { name: request.file, format: table.format };
    this.#places = placesOf(this.#first.format, table.format);
  }

  get isFirst(): boolean {
    return this.request.file === this.#first.name;
  }

  get expressions(): FileExpressions {
    this.#expressions ??= new (expressionCode().FileExpressions)(this);
    return this.#expressions;
  }

  get derivedDecimal(): DecimalMark {
    const { derived = [] } = this.#additions;
    if (this.#derivedDecimal === undefined) {
      // Finding it may bind other expressions, which then have this one.
      this.#derivedDecimal = this.request.options.decimal ?? '.';
      this.#derivedDecimal =
        this.#first.derivedDecimal ??
        (derived.length > 0 ? this.expressions.markOfOperands(derived) : undefined) ??
        this.#derivedDecimal;
    }
    return this.#derivedDecimal;
  }

  has(name: string): boolean {
    return columnNamed(this.#first.format.names, name, this.#first.name) !== undefined;
  }

  settleKind(name: string, find: () => ValueKind | undefined, samples: 'first' | 'each'): ValueKind | undefined {
    const first = this.#first.kinds?.[name];
    if (first && samples === 'first') return first;
    const shown = find();
    if (shown) this.kinds[name] = shown;
    this.hasOwnKinds ||= !(shown && this.isFirst && samples === 'first');
    return first ?? shown;
  }

  firstKindOf(name: string): ValueKind | undefined {
    return (this.#first.kinds ?? this.kinds)[name];
  }

  /** A position counts in the first file, so that the order of this one's columns does not matter. */
  column(ref: ColumnRef): number {
    return this.#addedColumn(ref) ?? this.#decoded(this.#ownColumn(ref));
  }

  /** As the file or the addition spells it. Undefined for a column of a file with no header. */
  nameOf(ref: ColumnRef): string | undefined {
    return this.nameAt(this.#addedColumn(ref) ?? this.#ownColumn(ref));
  }

  nameAt(column: number): string | undefined {
    const own = column === this.#decodedColumn ? (this.request.listed?.encoded as number) : column;
    return this.table.addedAt(own)?.name ?? this.table.format.names?.[own];
  }

  isDerived(ref: ColumnRef): boolean {
    return this.#derived.has(columnKey(String(ref)));
  }

  /** Binds a lookup, after all that it needs, and returns its key columns. It then has a column that stands for the match. */
  lookUp(table: number): number[] {
    if (this.#lookupKeys[table]) return this.#lookupKeys[table];
    const on = (this.#additions.lookups as LookupTable[])[table].on.map((ref) => this.column(ref));
    this.table.add({ lookup: { table, column: -1, on } });
    this.#lookupKeys[table] = on;
    return on;
  }

  /** The file's columns, and after them the added ones among `select`. */
  rowColumns(select: ColumnRef | ColumnRef[] | undefined): ResultColumns {
    const { format } = this.table;
    const width = format.ownWidth ?? format.width;
    const names = format.names?.slice(0, width);
    const selected = asList(select).filter((ref) => !meansAll(ref, format));
    // The check of the result's columns knows nothing of `missingColumns`, nor of paths.
    if (this.#additions.offersEmpty || format.nearPaths?.length)
      for (const ref of selected) if (this.#lacks(String(ref))) this.column(ref);
    const added = [...new Set(selected.flatMap((ref) => this.#nameIfAdded(ref, width) ?? []))];
    const inputWidth = width + added.length;
    const columns = [...Array(width).keys(), ...added.map((name) => this.column(name))];
    const cellTypes = this.cellTypes(columns, 'written');
    return { names: names && [...names, ...added], width: inputWidth, inputWidth, added, cellTypes };
  }

  /** The types of these columns' cells, by their place in `columns`. */
  cellTypes(columns: number[], role: 'key' | 'written'): CellTypes {
    const types = columns.map((column, place) => [place, this.table.cellType(column, role)] as const);
    return Object.fromEntries(types.filter(([, type]) => type !== undefined));
  }

  /** The column that stands for one of the first file's. */
  counterpart(column: number): number {
    if (this.#places) return this.#decoded(this.#places[column]);
    return this.column(this.#first.format.names?.[column] ?? column + 1);
  }

  /** The first file's first column that is none of these. */
  firstColumnBesides(refs: ColumnRef[]): number | undefined {
    const taken = refs
      .filter((ref) => this.#addedColumn(ref) === undefined)
      .map((ref) => matchColumn(this.#first.format, ref, this.#first.name));
    let column = 0;
    while (taken.includes(column)) column++;
    if (column === this.#first.format.width) return undefined;
    const name = this.#first.format.names?.[column];
    const isNamedAlike =
      !this.#places && name && columnNamed(this.table.format.names, name, this.request.file) !== undefined;
    return isNamedAlike ? this.counterpart(column) : this.column(column + 1);
  }

  /** What a job that writes rows takes from this file. */
  selectedColumns(select: ColumnRef | ColumnRef[] | undefined): number[] {
    if (select === undefined) return this.#allColumns([]);
    const refs = asList(select);
    return refs.flatMap((ref) => (meansAll(ref, this.#first.format) ? this.#allColumns(refs) : this.column(ref)));
  }

  /**
   * The column to write for this one, where the first file's types have settled whether the result's cells are JSON
   * values or plain text. With `spellsBytes`, the result takes `\xNN` in such a value for a byte.
   */
  writtenAs(column: number, isJson: boolean, spellsBytes: boolean): number {
    const givesJson = column < this.table.format.width && hasTypedCells(this.table.format.type);
    if (column < 0 || givesJson === isJson) return column;
    const through = (operation: Formula['operation'], operand: number): number =>
      this.table.add({ formula: { operation, operands: [operand], gives: 'cells', label: '' } });
    if (!isJson) return through('concat', column);
    return through('as json', spellsBytes ? through('with backslashes spelled', column) : column);
  }

  valueColumn(ref: ColumnRef, type: 'number' | 'date'): ValueColumn {
    const column = this.column(ref);
    return { column, label: `column ${JSON.stringify(ref)}`, style: this.styleOf(column, type, String(ref)) };
  }

  styleOf(column: number, type: 'number' | 'date', name: string): ValueStyle {
    const written = this.table.addedAt(column)?.style;
    if (written?.type === type) return written;
    const lookedUp = this.table.lookedUpAt(column);
    if (lookedUp) return styleOfLookedUp(lookedUp, type);
    // A program wrote the path, whatever the file's own numbers look like.
    if (type === 'number' && this.#isFromPath(column, name)) return { type, decimal: '.', unit: undefined };
    const picked = this.table.addedAt(column)?.formula && expressionCode().pickedStyle(this, column, type, name);
    if (picked) return picked;
    const key = `${type} ${name}`;
    const sample = this.table.sampleFor(column);
    try {
      this.styles[key] ??= findValueStyle(sample, column, type, this.request, this.#first.styles?.[key]);
    } catch (error) {
      if (error instanceof StyleInDoubt) error.doubt.column = name;
      throw error;
    }
    return this.styles[key];
  }

  /** A path into records counts as added: like those, it is a column only because the job names it. */
  #nameIfAdded(ref: ColumnRef, ownWidth: number): string | undefined {
    const { names, width } = this.table.format;
    const isPath = ownWidth < width && typeof ref === 'string';
    const column = this.#addedColumn(ref) ?? (isPath ? columnNamed(names, ref, this.request.file) : undefined);
    return column !== undefined && column >= ownWidth ? this.nameOf(ref) : undefined;
  }

  #addedColumn(ref: ColumnRef): number | undefined {
    if (typeof ref !== 'string') return undefined;
    const known = this.table.find(ref);
    if (known !== undefined) return known;
    const derived = this.#derived.get(columnKey(ref));
    if (derived) {
      expressionCode().refuseTakenName(derived, this.#first.format, this.#first.name);
      return this.expressions.addDerived(derived, this.#additions.derived ?? []);
    }
    for (const [table, { name, columns }] of (this.#additions.lookups ?? []).entries()) {
      const column = columns.findIndex((each) => columnKey(each.name) === columnKey(ref));
      if (column < 0) continue;
      refuseShadowing(name, ref, this.#first);
      return this.table.addLookedUp({ table, column, on: this.lookUp(table) }, columns[column]);
    }
    const constant = [...(this.#additions.constants ?? [])].find(([name]) => columnKey(name) === columnKey(ref));
    const [name, text] = constant ?? [ref, this.#standIn(ref)];
    if (text === undefined) return undefined;
    const column = this.table.add({ name, text });
    this.#constants.add(column);
    return column;
  }

  /** The cell that every row has in a column that the file lacks, if it may lack it. */
  #standIn(name: string): string | undefined {
    const folder = this.#folderCell(name);
    if ((folder === undefined && !this.request.mayLack) || !this.#lacks(name)) return undefined;
    this.lacked[folder === undefined ? 'empty' : 'fromFolders'].push(name);
    return folder ?? '';
  }

  #isFolderColumn(name: string): boolean {
    return this.request.folderColumns?.some((column) => columnKey(column) === columnKey(name)) ?? false;
  }

  /** Whether the column's cells come from the path, as far as the sample shows. */
  #isFromPath(column: number, name: string): boolean {
    if (this.#constants.has(column)) return true;
    if (this.table.format.type !== 'json' || !this.#isFolderColumn(name)) return false;
    return this.table.cells(column, HEAD_ROWS).every((cell) => cell === this.#folderCell(name));
  }

  #folderCell(name: string): string | undefined {
    return this.request.folders?.get(columnKey(name))?.cell;
  }

  /** With no header, a name is more likely a mistake than absent. */
  #lacks(name: string): boolean {
    const { names } = this.table.format;
    return (
      names !== undefined && positionOf(name) === undefined && columnNamed(names, name, this.request.file) === undefined
    );
  }

  #ownColumn(ref: ColumnRef): number {
    const [first, { format }, { file, mayLack }] = [this.#first, this.table, this.request];
    const isName =
      typeof ref === 'string' &&
      (positionOf(ref) === undefined || columnNamed(first.format.names, ref, first.name) !== undefined);
    try {
      if (isName && !this.#places && (mayLack || this.#isFolderColumn(ref))) return findColumn(format, ref, file);
      const column = findColumn(first.format, ref, first.name);
      return this.#places?.[column] ?? (isName ? findColumn(format, ref, file) : this.#atPosition(column, ref));
    } catch (error) {
      if (isName && this.isFirst && this.#lacks(ref) && this.#additions.derived?.length)
        expressionCode().refuseMisspelt(ref, this.#additions.derived, format, file);
      if (DOCUMENT_NAME.test(file)) throw asPossibleStray(error, this.request, format.type);
      if (!(error instanceof UnknownColumn && this.#additions.offersEmpty && isName && this.#lacks(ref))) throw error;
      if (this.isFirst) throw new AbsentColumn(error.message, ref, error.meant, error.excerpt);
      // A first file of JSON is not refused for a name that it lacks, so a misspelling may show only here.
      const meant = first.format.records?.unseen.find(({ path }) => columnKey(path) === columnKey(ref))?.meant;
      if (meant === undefined) throw askIfOnlySomeHaveIt(error);
      const advice = `Nor have the first records of ${first.name}. If others do, set "missingColumns" to "empty".`;
      throw new UnknownColumn(`${error.message} ${advice}`, ref, [meant], error.excerpt);
    }
  }

  /** A column that the manifest says is URL-encoded is read through one that decodes it. */
  #decoded(column: number): number {
    if (column !== this.request.listed?.encoded) return column;
    const formula: Formula = { operation: 'url_decode', operands: [column], gives: 'cells', label: '' };
    this.#decodedColumn ??= this.table.add({ formula });
    return this.#decodedColumn;
  }

  /** This file's columns in the order of the first file's. It may have others only if they are `named` as well. */
  #allColumns(named: ColumnRef[]): number[] {
    const { format } = this.#first;
    const all = (): number[] =>
      Array.from({ length: format.ownWidth ?? format.width }, (_, column) => this.counterpart(column));
    if (this.#places) return all();
    const known = new Set([...(format.names ?? []), ...named.map(String)].map(columnKey));
    const onlyLacks = format.names && this.table.format.names?.every((own) => known.has(columnKey(own)));
    const isGiven = (name: string): boolean => !this.#lacks(name) || this.#folderCell(name) !== undefined;
    if (onlyLacks && (this.request.mayLack || format.names?.every(isGiven))) return all();
    throw askAboutOtherColumns(this.request, this.table.format, this.#first, {
      select: named.length > 0 ? named : ['*'],
      onlyLacks: Boolean(onlyLacks && this.#additions.offersEmpty),
    });
  }

  /** Where the columns differ: the one named as in the first file, or one with a new name in the same place. */
  #atPosition(column: number, ref: ColumnRef): number {
    const { format } = this.table;
    const { file } = this.request;
    const [names, firstNames] = [format.names, this.#first.format.names];
    if (!names || !firstNames) return findColumn(format, column + 1, file);
    if (this.#lacks(firstNames[column]) && this.#folderCell(firstNames[column]) !== undefined)
      return this.column(firstNames[column]);
    const inPlace = names[column];
    const named = inPlace === firstNames[column] ? column : columnNamed(names, firstNames[column], file);
    const isNewName = inPlace !== undefined && columnNamed(firstNames, inPlace, this.#first.name) === undefined;
    if (isNewName === (named === undefined)) return named ?? column;
    const place = `column ${column + 1} of ${this.#first.name}`;
    const excerpt = firstNames[column].slice(0, 100);
    if (isNewName) {
      const problem = `${file} has the name of ${place} in another place, so that position could mean either`;
      const advice = `Give the column's name, or name every file's columns alike with "format.columns" and "format.header"`;
      throw new UnknownColumn(`${problem}. ${advice}.`, ref, [firstNames[column].trim()].filter(Boolean), excerpt);
    }
    const problem = `${file} has no column like ${place}. Use columns that both have, or leave it out.`;
    throw question(problem, leavingOutEither(this.request), { excerpt });
  }
}
