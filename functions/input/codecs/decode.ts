/* Turns text in another encoding into UTF-8. Only a job that names one loads this. */
import { isAscii, isUtf8 } from 'node:buffer';
import { RowsiftError } from '../../errors.ts';
import { KIB } from '../../limits.ts';
import { question } from '../../question.ts';
import type { ByteReader } from '../../storage/storage.ts';
import { withoutLastCharacter } from '../../values/text.ts';
import { ENCODING_PATCHES, formatQuestion } from '../format-question.ts';
import { type FormatRequest, formatField } from '../format-request.ts';
import { fromChunks, toChunks } from './byte-readers.ts';

const CHUNK_BYTES = 256 * KIB;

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

/** Text in these is never also valid UTF-8, once it has anything but ASCII. */
export function isWestern(encoding: string): boolean {
  return /^(?:(?:windows|win|cp)?[-_ ]?1252|(?:latin|l)[-_ ]?[19]|iso[-_ ]?8859[-_ ]?15?)$/i.test(encoding);
}

/** A file whose sample shows UTF-8 is read as that. One that starts in ASCII would be garbled from here on. */
function refuseLateUtf8(chunk: Buffer, encoding: string, { file, leavingOut }: FormatRequest): void {
  const text = withoutLastCharacter(chunk);
  if (isAscii(text) || !isUtf8(text)) return;
  const problem = `${file} looks like UTF-8 past its first lines, and not like ${encoding}. Read it in a job of its own.`;
  throw question(problem, leavingOut?.([file]) ?? []);
}
