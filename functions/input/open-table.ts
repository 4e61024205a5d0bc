/* Opens a stored file in whichever format it has. */

import type { ValueColumn } from '../batch/vectors.ts';
import { RowsiftError } from '../errors.ts';
import { OUTPUT_FILES, splitResult } from '../output/files.ts';
import type { FoundFormat, Summary } from '../output/summary.ts';
import { question } from '../question.ts';
import { matchColumn, positionOf, UnknownColumn } from '../schema/column-refs.ts';
import type { ColumnRef } from '../schema/fields.ts';
import type { InputType } from '../schema/format.ts';
import { readJson } from '../storage/reading.ts';
import type { ByteReader, PinnedFile, Storage } from '../storage/storage.ts';
import { columnKey } from '../values/text.ts';
import { type Sample, type UnpackedFile, unpack } from './codecs/unpack.ts';
import { type FormatRequest, formatField, leavingOutEither, type TypedFile } from './format-request.ts';
import { describeType, findInputType, loadInputFormat } from './formats/list.ts';
import type { InspectedFile } from './input-format.ts';
import { isDenied } from './sources/source-file.ts';

export interface OpenTable extends InspectedFile, Pick<UnpackedFile, 'compression'> {
  type: InputType;
}

/** Undefined if the file holds no records. Otherwise the caller closes `data`. `source` has a sample fetched ahead. */
export async function openTable(
  storage: Storage,
  stored: PinnedFile,
  request: FormatRequest,
  source?: ByteReader,
): Promise<OpenTable | undefined> {
  return inspectTable(await unpack(storage, stored, request.file, undefined, source), request);
}

/** Like `openTable`, for a file that is unpacked already. */
export async function inspectTable(file: UnpackedFile, given: FormatRequest): Promise<OpenTable | undefined> {
  let inspected: InspectedFile | undefined;
  try {
    let request = mayBeResult(file.stored) ? await withResultFormat(file, given) : given;
    const { encoding, skipLines, totalsRow } = request.options;
    const fitting = encoding || skipLines || totalsRow ? await import('./file-options.ts') : undefined;
    if (fitting) request = fitting.withOwnEncoding(request, file.sample);
    const type = findInputType(file.sample.bytes, request);
    if (fitting && type !== 'csv') request = fitting.withoutRowOptions(request);
    const { first } = request;
    const differs = first !== undefined && first.type !== type;
    if (differs && isBlank(file.sample)) return undefined;
    if (differs && !request.mayDifferInType) throw mixedTypes(request, [first, { name: request.file, type }]);
    const asked = differs ? withNamesForPositions(request) : request;
    const format = await loadInputFormat(type);
    inspected = await format.open(file, requestForType(type, asked)).catch((error) => {
      throw asPossibleStray(error, request, type);
    });
    if (!inspected) return undefined;
    inspected.table.format.type = type;
    return { ...inspected, type, compression: file.compression };
  } finally {
    if (!inspected) file.rest.close();
  }
}

/** Where one of several inputs is named so and cannot be read, no setting is the answer. */
export const DOCUMENT_NAME =
  /(?:\.(?:md|rst|html?|pdf|docx?|png|jpe?g|sql|py|sh|ya?ml)|(?:^|\/)(?:readme|licen[cs]e)(?:\.txt)?)$/i;

/** What is wrong with a document, or with a file of another type than the first, may well be that it is no input. */
export function asPossibleStray(
  error: unknown,
  { file, first, leavingOut }: FormatRequest,
  type: InputType | undefined,
): unknown {
  if (!(error instanceof RowsiftError && error.name === 'BadInput')) return error;
  const { message, excerpt, fixes = [] } = error;
  const leaving = leavingOut?.([file]) ?? [];
  if (DOCUMENT_NAME.test(file) && leaving.length > 0) {
    return question(
      `${file} is named like a document, and is no table with the job's columns. Is it an input?`,
      leaving,
      { excerpt },
    );
  }
  const isMisspelt = error instanceof UnknownColumn && error.meant.length > 0;
  if (!first || !type || type === first.type || isMisspelt) return error;
  const advice = `It is ${describeType(type)}, unlike ${first.name}: if it does not belong, leave it out with "exclude".`;
  const all = [...fixes, ...leaving];
  return new RowsiftError('BadInput', `${message} ${advice}`, { excerpt, fixes: all.length > 0 ? all : undefined });
}

export function mayBeResult({ location }: PinnedFile): boolean {
  return /\/result\.[ct]sv$/.test(location);
}

/** A run's result needs no guesses while it lies, unchanged, beside the summary that says how it is written. */
async function withResultFormat({ storage, stored }: UnpackedFile, request: FormatRequest): Promise<FormatRequest> {
  const { folder, name } = splitResult(stored.location);
  // Another program's file may have that name, and a role may be allowed to read the result alone.
  const summary = await readJson<Partial<Summary> | null>(storage, folder + OUTPUT_FILES.summary).catch((error) => {
    if (!(error instanceof SyntaxError || isDenied(error))) throw error;
  });
  const { status, result = 'result.csv', bytes, dialect } = summary ?? {};
  if (status !== 'succeeded' || result !== name || bytes?.written !== stored.bytes) return request;
  const written = dialect && { ...dialect, type: 'csv' as const, quote: true, comment: false, skipLines: 0 };
  return { ...request, options: { ...written, totalsRow: false, ...request.options } };
}

/** A position counts in the first file. Another format has to be asked for that column by its name. */
function withNamesForPositions(request: FormatRequest): FormatRequest {
  const nameAt = (ref: ColumnRef): string | undefined =>
    request.like?.names?.[matchColumn(request.like, ref, request.first?.name) ?? -1];
  return { ...request, columns: request.columns.map((ref) => (positionOf(ref) && nameAt(ref)) || ref) };
}

function requestForType(type: InputType, request: FormatRequest): FormatRequest {
  if (type === 'csv') return forHeaderSearch(request);
  const { columns, folderColumns = [] } = request;
  // These read only the columns that they are asked for, so they must hear of any that the file may have.
  const isAskedForMore = folderColumns.length > 0 && (type === 'json' || type === 'parquet');
  return isAskedForMore ? { ...request, columns: [...columns, ...folderColumns] } : request;
}

/** A name that may be absent cannot show which line is the header, and a manifest's names stand in for one. */
function forHeaderSearch(request: FormatRequest): FormatRequest {
  const { columns, options, mayLack, listed, first, folders } = request;
  const isInFolders = (ref: ColumnRef): boolean =>
    first?.name !== request.file && !!first && !!folders?.has(columnKey(String(ref)));
  const isOptional = (ref: ColumnRef): boolean => positionOf(ref) === undefined && (mayLack || isInFolders(ref));
  return {
    ...request,
    columns: columns.filter((ref) => !isOptional(ref)),
    optionalNames: columns.filter(isOptional).map(String),
    options: listed && !options.header ? { columns: listed.names, delimiter: listed.delimiter, ...options } : options,
  };
}

function isBlank({ bytes, isWhole }: Sample): boolean {
  return isWhole && bytes.toString().trim() === '';
}

function mixedTypes(request: FormatRequest, files: TypedFile[]): RowsiftError {
  const [first, other] = files.map(({ name, type }) => `${name} is ${describeType(type)}`);
  const [rule, wayOut] = request.keyNames
    ? ["A job's key files must have one type", 'Name only one kind in "keys"']
    : [
        'Whole rows can be written only from inputs of one type',
        'Name the columns in "select", leave one kind out with "exclude"',
      ];
  const advice = `${wayOut}, or set ${formatField(request, 'type')} if they are of one kind.`;
  return question(`${rule}, but ${first} and ${other}. ${advice}`, leavingOutEither(request));
}

/** `values` are the columns that the job reads as numbers or dates. */
export function foundFormat({ type, table, compression, found }: OpenTable, values: ValueColumn[]): FoundFormat {
  const { delimiter, names, width } = table.format;
  const byColumn = new Map(values.filter(({ column }) => column < width).map((value) => [value.column, value]));
  return {
    type,
    gzip: compression.includes('gzip'),
    compression,
    encoding: found.encoding,
    delimiter: delimiter ?? null,
    header: names !== undefined,
    columnCount: width,
    linesBeforeData: found.linesBeforeData,
    values: [...byColumn.values()].map(describeValues),
  };
}

function describeValues({ column, style }: ValueColumn): FoundFormat['values'][number] {
  if (style.type === 'date') return { column: column + 1, type: 'date', dateOrder: style.dateOrder };
  return { column: column + 1, type: 'number', decimal: style.decimal, unit: style.unit };
}
