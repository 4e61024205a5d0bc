import { isAscii, isUtf8 } from 'node:buffer';
import { RowsiftError } from '../../errors.ts';
import { KIB, SAMPLE_BYTES } from '../../limits.ts';
import { question } from '../../question.ts';
import type { ByteReader } from '../../storage/storage.ts';
import { type FormatPatch, formatQuestion } from '../format-question.ts';
import { type FormatRequest, formatField } from '../format-request.ts';
import { lineAt } from '../formats/csv/lines.ts';
import { fromChunks, prepend, toChunks } from './byte-readers.ts';
import { readSample, type Sample, type UnpackedFile } from './unpack.ts';

export const UTF_8 = 'utf-8';

/** Nothing is guessed: these are only the commonest in Western, Chinese and Japanese files. */
export const ENCODING_PATCHES: FormatPatch[] = ['windows-1252', 'gbk', 'shift_jis'].map((encoding) => ({ encoding }));

const CHUNK_BYTES = 256 * KIB;

export function encodingOf({ options }: FormatRequest): string {
  const { encoding = UTF_8 } = options;
  return /^utf[-_ ]?8(?:[-_]?(?:sig|bom))?$/i.test(encoding) ? UTF_8 : encoding;
}

/** Text in these is never also valid UTF-8, once it has anything but ASCII. */
export function isWestern(encoding: string): boolean {
  return /^(?:(?:windows|win|cp)?[-_ ]?1252|(?:latin|l)[-_ ]?[19]|iso[-_ ]?8859[-_ ]?15?)$/i.test(encoding);
}

/** The file's sample and the rest of it, decoded where the job gives another encoding. */
export async function asUtf8(
  file: UnpackedFile,
  request: FormatRequest,
): Promise<Pick<UnpackedFile, 'sample' | 'rest'>> {
  const encoding = encodingOf(request);
  if (encoding === UTF_8) return file;
  const rest = await decode(prepend(file.sample.bytes, file.rest), encoding, request);
  return { sample: await readSample(rest, SAMPLE_BYTES), rest };
}

/** The source's text as UTF-8. */
export async function decode(source: ByteReader, encoding: string, request: FormatRequest): Promise<ByteReader> {
  const { default: iconv } = await import('iconv-lite');
  const field = formatField(request, 'encoding');
  // The library also takes these two, which would spell the bytes out.
  if (/^(?:base64|hex)$/i.test(encoding) || !iconv.encodingExists(encoding)) {
    const advice = 'Use a name such as "windows-1252", "utf-16", "gbk" or "shift_jis".';
    throw new RowsiftError('InvalidJob', `${field} is ${JSON.stringify(encoding)}, which is not known. ${advice}`);
  }
  const decoder = iconv.getDecoder(encoding);
  // The library writes U+FFFD for bytes that it cannot read, but UTF-16 and UTF-32 can also hold real ones.
  const spellings = /^(?:utf|ucs)/i.test(encoding) ? [Buffer.of(0xfd, 0xff), Buffer.of(0xff, 0xfd)] : [];
  let realOnesLeft = 0;
  const toUtf8 = (text = ''): Buffer => {
    const bytes = Buffer.from(text);
    realOnesLeft -= countOf(Buffer.from('\ufffd'), bytes, 1);
    if (realOnesLeft >= 0) return bytes;
    const problem = `${request.file} has bytes that are not ${encoding} text: it is damaged, or in another encoding.`;
    throw formatQuestion(request, problem, spellings.length > 0 ? [] : [{ encoding: null }, ...ENCODING_PATCHES]);
  };
  async function* chunks(): AsyncGenerator<Buffer> {
    let isFirst = true;
    let mayBeUtf8 = isWestern(encoding);
    for await (const chunk of toChunks(source, CHUNK_BYTES)) {
      if (mayBeUtf8 && !isAscii(chunk)) {
        refuseLateUtf8(chunk, encoding, request);
        mayBeUtf8 = false;
      }
      for (const spelling of spellings) realOnesLeft += countOf(spelling, chunk, 2);
      const text = decoder.write(chunk);
      if (isFirst && spellings.length > 0) checkByteOrder(text, encoding, request);
      isFirst = false;
      yield toUtf8(text);
    }
    yield toUtf8(decoder.end());
  }
  return fromChunks(chunks(), () => source.close());
}

/** A file whose sample shows UTF-8 is read as that. One that starts in ASCII would be garbled from here on. */
function refuseLateUtf8(chunk: Buffer, encoding: string, { file, leavingOut }: FormatRequest): void {
  const text = withoutLastCharacter(chunk);
  if (isAscii(text) || !isUtf8(text)) return;
  const problem = `${file} looks like UTF-8 past its first lines, and not like ${encoding}. Read it in a job of its own.`;
  throw question(problem, leavingOut?.([file]) ?? []);
}

/** UTF-16 in the wrong byte order is still text, but its BOM becomes U+FFFE, and its line ends U+0A00. */
function checkByteOrder(start: string, encoding: string, request: FormatRequest): void {
  if (!start.startsWith('\ufffe') && (/[\r\n]/.test(start) || !/[\u0a00\u0d00]/.test(start))) return;
  const other = /be$/i.test(encoding) ? 'utf-16le' : 'utf-16be';
  throw formatQuestion(request, `${request.file} has another byte order than ${encoding}.`, [{ encoding: other }]);
}

/** Counts only at offsets that are a multiple of `alignment`. */
function countOf(sought: Buffer, bytes: Buffer, alignment: number): number {
  let count = 0;
  for (let at = bytes.indexOf(sought); at >= 0; at = bytes.indexOf(sought, at + 1)) if (at % alignment === 0) count++;
  return count;
}

export function refuseWideText(bytes: Buffer, request: FormatRequest): void {
  if (!isWideText(bytes)) return;
  const problem = `${request.file} is not UTF-8 text: it starts like UTF-16, or is not text at all`;
  const isBigEndian = bytes[0] === 0xfe || bytes[0] === 0;
  throw formatQuestion(request, `${problem}.`, [{ encoding: isBigEndian ? 'utf-16be' : 'utf-16' }]);
}

export function checkUtf8({ bytes, isWhole }: Sample, request: FormatRequest): void {
  refuseWideText(bytes, request);
  const text = isWhole ? bytes : withoutLastCharacter(bytes);
  if (isUtf8(text)) return;
  let line = 1;
  let start = 0;
  for (let { next } = lineAt(text, 0); isUtf8(text.subarray(start, next)); { next } = lineAt(text, start)) {
    start = next;
    line++;
  }
  throw formatQuestion(request, `${request.file}, line ${line}: the bytes are not UTF-8 text.`, ENCODING_PATCHES);
}

/** ASCII in UTF-16 is also valid UTF-8, with a NUL beside every letter. */
function isWideText(bytes: Buffer): boolean {
  const head = bytes.toString('latin1', 0, 64);
  return head.startsWith('\xff\xfe') || head.startsWith('\xfe\xff') || 4 * (head.split('\0').length - 1) > head.length;
}

/** A sample may end in the middle of a character. */
export function withoutLastCharacter(bytes: Buffer): Buffer {
  let end = bytes.length - 1;
  while (end > bytes.length - 4 && (bytes[end] & 0xc0) === 0x80) end--;
  return bytes.subarray(0, end);
}
