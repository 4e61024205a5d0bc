/* A job has one `format` for all its files. A field that one of them needs must not spoil those that it cannot be meant for. */
import { isUtf8 } from 'node:buffer';
import { formatFix, question } from '../question.ts';
import type { FormatOptions, InputType } from '../schema/format.ts';
import { withoutLastCharacter } from '../values/text.ts';
import { isWestern } from './codecs/decode.ts';
import { encodingOf, UTF_8 } from './codecs/encodings.ts';
import type { Sample } from './codecs/unpack.ts';
import type { FormatRequest } from './format-request.ts';

/** A few Chinese or Cyrillic letters can be valid UTF-8 by chance. */
const LEAST_TELLING_BYTES = 32;

/** The request for a file with this stored sample: without `encoding`, if that plainly is UTF-8. */
export function withOwnEncoding(request: FormatRequest, sample: Sample): FormatRequest {
  const encoding = encodingOf(request);
  if (encoding === UTF_8 || !isPlainlyUtf8(sample, encoding)) return request;
  return { ...request, options: { ...request.options, encoding: undefined } };
}

function isPlainlyUtf8({ bytes, isWhole }: Sample, encoding: string): boolean {
  const text = isWhole ? bytes : withoutLastCharacter(bytes);
  if (text.includes(0) || !isUtf8(text)) return false;
  // In UTF-16 and UTF-32, every line end has a NUL.
  if (/^(?:utf|ucs)[-_ ]?(?:16|32|2|4)/i.test(encoding) || text.toString('utf8', 0, 3) === '\ufeff') return true;
  return text.filter((byte) => byte > 0x7f).length >= (isWestern(encoding) ? 1 : LEAST_TELLING_BYTES);
}

/** Where other files may be delimited text, one that is not has no lines to skip and no total. */
export function withoutRowOptions(request: FormatRequest): FormatRequest {
  const { options, hasOthers } = request;
  if (!hasOthers || !rowOptionOf(options)) return request;
  return { ...request, options: { ...options, skipLines: undefined, totalsRow: undefined } };
}

/** To pass over those fields in every file would keep rows that the job means to drop. `types` are those that were read. */
export function checkRowOptions(options: FormatOptions, types: InputType[]): void {
  const field = rowOptionOf(options);
  if (!field || types.includes('csv') || types.every((type) => type === 'parquet')) return;
  const fixes = [{ [field]: null }, { type: 'csv' }].map((patch) => formatFix(false, patch));
  throw question(`No input is delimited text, which alone "${field}" is for.`, fixes);
}

function rowOptionOf(options: FormatOptions): 'skipLines' | 'totalsRow' | undefined {
  return (['skipLines', 'totalsRow'] as const).find((name) => options[name]);
}
