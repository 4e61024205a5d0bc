import { isUtf8 } from 'node:buffer';
import { SAMPLE_BYTES } from '../../limits.ts';
import { withoutLastCharacter } from '../../values/text.ts';
import { ENCODING_PATCHES, formatQuestion } from '../format-question.ts';
import type { FormatRequest } from '../format-request.ts';
import { lineAt } from '../formats/csv/lines.ts';
import { prepend } from './byte-readers.ts';
import { readSample, type Sample, type UnpackedFile } from './unpack.ts';

export const UTF_8 = 'utf-8';

export function encodingOf({ options }: FormatRequest): string {
  const { encoding = UTF_8 } = options;
  return /^utf[-_ ]?8(?:[-_]?(?:sig|bom))?$/i.test(encoding) ? UTF_8 : encoding;
}

/** The file's sample and the rest of it, decoded where the job gives another encoding. */
export async function asUtf8(
  file: UnpackedFile,
  request: FormatRequest,
): Promise<Pick<UnpackedFile, 'sample' | 'rest'>> {
  const encoding = encodingOf(request);
  if (encoding === UTF_8) return file;
  const { decode } = await import('./decode.ts');
  const rest = await decode(prepend(file.sample.bytes, file.rest), encoding, request);
  return { sample: await readSample(rest, SAMPLE_BYTES), rest };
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
