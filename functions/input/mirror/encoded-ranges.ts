/*
 * A file in another encoding is scanned as UTF-8, so the offsets of its dropped records are not those of its own bytes,
 * and encoding the text again would not always give those back. But records start and end at line ends, and the n-th
 * CR or LF is the same character in both.
 */
import iconv from 'iconv-lite';
import { KIB } from '../../limits.ts';
import type { ByteRange } from '../../sort/entries.ts';
import type { ByteReader } from '../../storage/storage.ts';
import { CR, LF } from '../../values/text.ts';
import { prepend, toChunks } from '../codecs/byte-readers.ts';
import { decode } from '../codecs/decode.ts';
import { encodingOf } from '../codecs/encodings.ts';
import { unpack } from '../codecs/unpack.ts';
import { cannotMirror, type MirrorRequest } from './mirror-writer.ts';

/** A multiple of every unit's size. */
const CHUNK_BYTES = 256 * KIB;

/** How an encoding writes CR and LF: each as one unit of so many bytes. */
interface Units {
  bytes: number;
  isBigEndian: boolean;
}

export async function* inStoredEncoding({
  storage,
  file,
  request,
  dropped,
}: MirrorRequest): AsyncGenerator<ByteRange[]> {
  const encoding = encodingOf(request);
  const sources: ByteReader[] = [];
  const open = async (): Promise<{ start: Buffer; source: ByteReader }> => {
    const { sample, rest } = await unpack(storage, file, request.file);
    sources.push(rest);
    return { start: sample.bytes, source: prepend(sample.bytes, rest) };
  };
  try {
    const [stored, scanned] = [await open(), await open()];
    const units = unitsOf(encoding, stored.start, request.file);
    const storedBreaks = offsetsAfterBreaks(stored.source, units);
    const scannedBreaks = offsetsAfterBreaks(await decode(scanned.source, encoding, request), {
      bytes: 1,
      isBigEndian: false,
    });
    // Decoding drops a byte order mark, so the text starts after it.
    const hasMark = iconv.decode(stored.start.subarray(0, 8), encoding, { stripBOM: false }).startsWith('\ufeff');
    let inScanned = 0;
    let inStored = hasMark ? iconv.encode('\ufeff', encoding, { addBOM: false }).length : 0;
    const translate = async (offset: number): Promise<number> => {
      while (inScanned < offset) {
        inScanned = (await scannedBreaks.next()).value;
        inStored = (await storedBreaks.next()).value;
      }
      if (inScanned > offset)
        throw cannotMirror(request.file, `its records do not each start a line of ${encoding} text`);
      return inStored;
    };
    for await (const ranges of dropped) {
      const translated: ByteRange[] = [];
      for (const [start, end] of ranges) translated.push([await translate(start), await translate(end)]);
      yield translated;
    }
  } finally {
    for (const source of sources) source.close();
  }
}

function unitsOf(encoding: string, start: Buffer, file: string): Units {
  const lineEnd = iconv.encode('\n', encoding, { addBOM: false });
  // UTF-7 can spell a line end in other ways too.
  if (!lineEnd.includes(LF) || /^utf-?7/i.test(encoding))
    throw cannotMirror(file, `its lines cannot be told apart in ${encoding}`);
  if (lineEnd.length === 1) return { bytes: 1, isBigEndian: false };
  // The library works out the byte order where the encoding's name leaves it open.
  const head = start.subarray(0, KIB);
  return {
    bytes: lineEnd.length,
    isBigEndian: iconv.decode(head, encoding) !== iconv.decode(head, `utf-${8 * lineEnd.length}le`),
  };
}

/** The offset after each CR or LF, and then the size of the whole. */
async function* offsetsAfterBreaks(source: ByteReader, { bytes, isBigEndian }: Units): AsyncGenerator<number, never> {
  let offset = 0;
  for await (const chunk of toChunks(source, CHUNK_BYTES)) {
    for (let at = 0; at + bytes <= chunk.length; at += bytes) {
      const unit = isBigEndian ? chunk.readUIntBE(at, bytes) : chunk.readUIntLE(at, bytes);
      if (unit === LF || unit === CR) yield offset + at + bytes;
    }
    offset += chunk.length;
  }
  yield offset;
  throw new Error('A dropped record lies past the end of its file.');
}
