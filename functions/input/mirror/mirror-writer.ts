/* What a format must do for a mirror: write a file again without some of its records. */

import { pipeline } from 'node:stream';
import { createGzip } from 'node:zlib';
import type { StoredType } from '../../batch/column.ts';
import { copyOf } from '../../bulk-bytes.ts';
import { RowsiftError } from '../../errors.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { KIB, MIB } from '../../limits.ts';
import type { ByteRange } from '../../sort/entries.ts';
import { type BufferedFile, OutputBuffer } from '../../sort/output-buffer.ts';
import type { PinnedFile, Storage } from '../../storage/storage.ts';
import type { Compression } from '../codecs/byte-readers.ts';
import type { FormatRequest } from '../format-request.ts';
import type { FileFormat } from '../table-sample.ts';

export interface MirrorWriter {
  /** Whether the cuts of a file can be written apart and then joined. If not, `write` never gets a range. */
  joinsCuts: boolean;
  /** Is asked only about a file that must change. Any other is copied. */
  write(request: MirrorRequest, target: BufferedFile): Promise<void>;
  /** Present if a file holds more than its records. */
  createInspector?(kernel: Kernel, storage: Storage): FileInspector;
}

/** The part of a `ScanRequest` that says what was scanned. */
export interface ScannedPiece<Format, Data> {
  file: PinnedFile;
  request: FormatRequest;
  format: Format;
  extent: { data: Data } | { start: number; end: number };
}

/** Whether any of these cells of a key column may be a key. */
export type KeyTest = (texts: string[], storedAs: StoredType) => boolean;

/**
 * Looks into a piece that has just been scanned. `leftover` names a part of it, such as "dictionary", that has a value of
 * one of the columns which no row has, and which may be a key.
 */
export type FileInspector = (
  piece: ScannedPiece<FileFormat, unknown>,
  columns: number[],
  mayHoldKey: KeyTest,
) => Promise<FileNotes & { leftover?: string }>;

export interface FileNotes {
  /** What the writer said of the file in its own words. */
  texts: string[];
  /** The name of a column that the metadata gives as a range of numbers, so that no row can be taken out. */
  rowLabels: string | undefined;
}

export interface MirrorRequest {
  storage: Storage;
  file: PinnedFile;
  /** The same request that the scan opened the file with. */
  request: FormatRequest;
  /** The stretches to leave out, in order and a few at a time, as the scanner's `RecordPlaces` gave them. */
  dropped: AsyncIterable<ByteRange[]>;
  /** Set if only these bytes of the file are wanted. */
  range?: ByteRange;
  /** The places, among the file's `FileNotes.texts`, of those to leave out. */
  leftOutTexts?: number[] | undefined;
}

export function cannotMirror(file: string, reason: string): RowsiftError {
  const advice = 'Leave it out with "exclude", or set "layout" to "single".';
  return new RowsiftError('BadInput', `${file} cannot be mirrored: ${reason}. ${advice}`);
}

/* Compresses again what `codecs/unpack.ts` has unpacked. */

/** The level that the zstd command uses. */
const ZSTD_LEVEL = 3;
/** Twice that level's window, so that starting afresh in each frame loses little. */
const ZSTD_FRAME_BYTES = 4 * MIB;

/** Each chunk is valid only until the next is asked for. */
export type Chunks = AsyncIterable<Uint8Array>;

/** `layers` are outermost first. */
export function pack(chunks: Chunks, layers: Compression[]): Chunks {
  return layers.reduceRight((inner: Chunks, layer) => (layer === 'gzip' ? gzip(inner) : zstd(inner)), chunks);
}

/** Gives what compresses bytes into one zstd frame. */
export async function loadZstdCompressor(): Promise<(bytes: Uint8Array) => Uint8Array> {
  const library = await (await import('@hpcc-js/wasm-zstd')).Zstd.load();
  return (bytes) => library.compress(bytes, ZSTD_LEVEL);
}

function gzip(chunks: Chunks): Chunks {
  // A stream reads ahead, so it needs copies.
  async function* copies(): Chunks {
    for await (const chunk of chunks) yield copyOf(chunk);
  }
  // An error destroys the last stream, and so reaches whoever reads it.
  return pipeline(copies, createGzip({ chunkSize: 256 * KIB }), () => undefined);
}

async function* zstd(chunks: Chunks): Chunks {
  const compress = await loadZstdCompressor();
  const frame = new OutputBuffer();
  for await (const chunk of chunks) {
    if (frame.length >= ZSTD_FRAME_BYTES) {
      yield compress(frame.content);
      frame.length = 0;
    }
    frame.append(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
  }
  yield compress(frame.content);
}
