/* JSON as an input format, and its sample, whose values also have JSON's types. */
import { MAX_RECORD_BYTES } from '../../../limits.ts';
import type { ByteReader } from '../../../storage/storage.ts';
import { columnKey } from '../../../values/text.ts';
import type { CellType } from '../../../values/values.ts';
import type { Sample } from '../../codecs/unpack.ts';
import type { FormatRequest } from '../../format-request.ts';
import { faultAt, type InputFormat } from '../../input-format.ts';
import { type Inspection, openRecords, type TextSample } from '../../records/open-records.ts';
import { type CellReader, RecordSample, SampleReader } from '../../records/record-sample.ts';
import { RecordScanner } from '../../records/record-scanner.ts';
import { HEAD_ROWS } from '../../table-sample.ts';
import { findLayout, firstJsonFormat, firstRecordTooLong, type JsonFormat } from './format.ts';
import { JsonParser } from './json-parser.ts';
import { createMemberScanner, settlePaths, soughtPaths } from './settle-paths.ts';

let sharedReader: SampleReader<JsonParser> | undefined;

export const jsonFormat: InputFormat<JsonFormat, ByteReader> = {
  open: (file, request) => openRecords(file, request, (sample) => inspect(sample, request)),
  createScanner: (kernel, storage) => new RecordScanner<JsonFormat>(kernel, storage, new JsonParser(kernel)),
  createMemberScanner,
  loadMirror: async () => (await import('./json-mirror.ts')).jsonMirror,
};

/** Where a run's first file is JSON too, this one has the same columns. */
function inspect(sample: TextSample, request: FormatRequest): Inspection<JsonFormat> {
  sharedReader ??= new SampleReader((kernel) => new JsonParser(kernel));
  const reader = sharedReader;
  const { parser } = reader;
  const like = firstJsonFormat(request);
  const paths = like?.paths ?? soughtPaths(request);
  const named = like?.named ?? [...paths.keys()];
  let texts: string[] = [];
  const { layout, outcome } = findLayout(sample, request, (tried) => {
    texts = [];
    parser.open({ ...tried, paths, anyCase: named }, { examined: named, written: [] });
    const read = reader.read(sample, () => {
      if (!like) texts.push(...parser.rows.recordTexts());
      return true;
    });
    return { ...read, spannedLines: parser.spannedLines };
  });
  const { rows, badRows, bytes, fault } = outcome;
  if (rows === 0 && fault) throw faultAt(request.file, fault.line, fault.failure);
  if (rows === 0 && !sample.isLongest) return 'needs-more';
  if (rows + badRows === 0 && sample.bytes.length - bytes > MAX_RECORD_BYTES) throw firstRecordTooLong(sample, request);
  if (rows + badRows === 0 && sample.isWhole) return undefined;

  const seen = named.map((column) => parser.seen(column));
  const columns = like
    ? { names: like.names, paths, named, ownWidth: like.ownWidth, anyCase: like.anyCase }
    : settlePaths(request, layout, texts, seen);
  const inFolders = columns.paths.flatMap((path, column) => {
    const folder = request.folders?.get(columnKey(path));
    return folder ? [[column, folder.cell]] : [];
  });
  const standIns = inFolders.length > 0 ? Object.fromEntries(inFolders) : undefined;
  const format = { ...layout, ...columns, standIns, width: columns.paths.length, dataStart: sample.dataStart };
  const bytesPerRow = Math.max(1, bytes / Math.max(1, rows));
  return { table: new JsonSample(format, sample, bytesPerRow, reader), hasRecordsByLine: layout.isLines };
}

const NUMBER = /^[-\d]/;

class JsonSample extends RecordSample<JsonFormat> {
  readonly #readJson: CellReader;

  constructor(format: JsonFormat, sample: Sample, bytesPerRow: number, reader: SampleReader<JsonParser>) {
    const cellReader =
      (keepsTypes: boolean): CellReader =>
      (part, column, limit) => {
        reader.parser.open(format, { examined: [], written: [column], keepsTypes });
        return reader.cells(part, limit, () => reader.parser.writtenVectorOf(column));
      };
    super({ format, sample, bytesPerRow, readCells: cellReader(false), escapes: ['\\u', '\\/'] });
    this.#readJson = cellReader(true);
  }

  /** Only a column of strings can have a decimal comma. */
  override hasTypedNumbers(column: number): boolean {
    if (this.#values(column, HEAD_ROWS).some((value) => NUMBER.test(value))) return true;
    const values = this.#values(column);
    return values.length === 0 || values.some((value) => NUMBER.test(value));
  }

  cellType(column: number, role: 'key' | 'written'): CellType | undefined {
    if (role === 'written') return { kind: 'json' };
    const values = this.#values(column);
    if (values.length === 0) return undefined;
    if (values.every((value) => NUMBER.test(value))) return { kind: 'number' };
    return values.every((value) => value === 'true' || value === 'false') ? { kind: 'boolean' } : undefined;
  }

  /** The column's sampled values as JSON text, without those that are null or absent. */
  #values(column: number, limit?: number): string[] {
    return this.read(this.#readJson, column, limit).filter((value) => value !== '' && value !== 'null');
  }
}
