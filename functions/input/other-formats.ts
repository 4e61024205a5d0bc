/* Files of kinds that rowsift does not read, known by their content so that the refusal can say what they are. */

import { RowsiftError } from '../errors.ts';
import { formatQuestion } from './format-question.ts';
import type { FormatRequest } from './format-request.ts';
import { bomLength } from './formats/csv/lines.ts';

const HEAD_BYTES = 4096;
const SAVE = 'Save the sheet as CSV.';
const CONVERT = 'Convert it to CSV.';
const UNPACK = 'Unpack it, or compress the text with gzip or zstd.';

interface Signature {
  /** The bytes, as Latin-1, and where they stand. */
  magic: string;
  at?: number;
  /** What else the file must hold. Letters alone could also begin a table. */
  and?: (bytes: Buffer) => boolean;
  name: string;
  advice: string;
}

const ZIP = 'PK\x03\x04';
const SIGNATURES: Signature[] = [
  {
    magic: ZIP,
    and: holds('xl/workbook', 'xl/worksheets', 'xl/_rels'),
    name: 'an Excel workbook (xlsx)',
    advice: SAVE,
  },
  { magic: ZIP, and: holds('opendocument.spreadsheet'), name: 'an OpenDocument workbook (ods)', advice: SAVE },
  { magic: ZIP, name: 'a zip archive', advice: `${UNPACK} If it is a workbook, save the sheet as CSV.` },
  { magic: 'PK\x05\x06', name: 'an empty zip archive', advice: UNPACK },
  { magic: '\xd0\xcf\x11\xe0', name: 'an Excel workbook (xls) or another Office file', advice: SAVE },
  { magic: 'ORC', and: isBinary, name: 'an ORC file', advice: CONVERT },
  { magic: 'Obj\x01', and: holds('avro.'), name: 'an Avro file', advice: CONVERT },
  { magic: 'ARROW1\0', name: 'an Arrow file', advice: CONVERT },
  { magic: 'SQLite format 3\0', name: 'an SQLite database', advice: 'Export the table as CSV.' },
  { magic: '%PDF-1.', name: 'a PDF document', advice: CONVERT },
  { magic: '1AY&SY', at: 4, name: 'compressed with bzip2', advice: UNPACK },
  { magic: '\xfd7zXZ\0', name: 'compressed with xz', advice: UNPACK },
  { magic: '\x04\x22\x4d\x18', name: 'compressed with LZ4', advice: UNPACK },
  { magic: '\xff\x06\0\0sNaPpY', name: 'compressed with Snappy', advice: UNPACK },
  { magic: '7z\xbc\xaf\x27\x1c', name: 'a 7z archive', advice: UNPACK },
  { magic: 'Rar!\x1a\x07', name: 'a RAR archive', advice: UNPACK },
  { magic: 'ustar', at: 257, and: isBinary, name: 'a tar archive', advice: UNPACK },
];

/** A CSV file could start with PAR1 too, hence the test for binary. An encrypted file starts with PARE. */
export function isParquet(bytes: Buffer): boolean {
  return /^PAR[1E]/.test(bytes.toString('latin1', 0, 4)) && isBinary(bytes);
}

/** `bytes` are the start of the file, unpacked but not decoded. */
export function refuseBinary(bytes: Buffer, request: FormatRequest): void {
  const { file } = request;
  if (isParquet(bytes)) throw formatQuestion(request, `${file} is a Parquet file.`, [{ type: null }]);
  const head = bytes.toString('latin1', 0, 512);
  const found = SIGNATURES.find(({ magic, at, and }) => head.startsWith(magic, at) && and?.(bytes) !== false);
  if (found) throw refusal(file, found.name, found.advice);
}

/** `bytes` are the start of the file as UTF-8. */
export function refuseMarkup(bytes: Buffer, file: string): void {
  const head = bytes.toString('latin1', bomLength(bytes), HEAD_BYTES).trimStart();
  if (head[0] !== '<') return;
  if (/^<(?:!doctype html|html[\s>]|table[\s>])/i.test(head)) throw refusal(file, 'an HTML page', CONVERT);
  if (!head.startsWith('<?xml')) return;
  throw head.includes('<Workbook') ? refusal(file, 'an XML workbook', SAVE) : refusal(file, 'XML', CONVERT);
}

function holds(...texts: string[]): (bytes: Buffer) => boolean {
  return (bytes) => texts.some((text) => bytes.includes(text));
}

/** Whether there are control characters other than tab, line ends and Hive's delimiter, 0x01. */
function isBinary(bytes: Buffer): boolean {
  return bytes.subarray(0, 512).some((byte) => byte < 0x20 && !'\t\n\r\x01'.includes(String.fromCharCode(byte)));
}

function refusal(file: string, name: string, advice: string): RowsiftError {
  return new RowsiftError('BadInput', `${file} is ${name}, which rowsift does not read. ${advice}`);
}
