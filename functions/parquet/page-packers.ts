/* Compresses a page. */

import { brotliCompressSync, constants, gzipSync } from 'node:zlib';
import { copyOf } from '../bulk-bytes.ts';
import { withKernelNow } from '../kernel/kernel.ts';
import { MATCH_TABLE_BITS } from '../kernel/parquet-memory-map.ts';
import type { PageCodecName } from './spec.ts';
import { varint } from './thrift.ts';

/** Gives new bytes. */
export type Pack = (page: Buffer) => Uint8Array;

/** The default of 11 is a hundred times slower. */
const BROTLI_QUALITY = 4;
/** Hadoop's reader has a buffer of 256 KiB for a block, stored or unpacked. */
const HADOOP_BLOCK_BYTES = 128 * 1024;

/** The caller supplies zstd, whose library is loaded on demand. */
export const PACKERS: Record<Exclude<PageCodecName, 'ZSTD'>, Pack> = {
  UNCOMPRESSED: copyOf,
  SNAPPY: (page) => Buffer.concat([varint(page.length), packBlock(page, false)]),
  GZIP: (page) => gzipSync(page),
  BROTLI: (page) => brotliCompressSync(page, { params: { [constants.BROTLI_PARAM_QUALITY]: BROTLI_QUALITY } }),
  LZ4_RAW: (page) => packBlock(page, true),
  LZ4(page) {
    const parts: Uint8Array[] = [];
    for (let start = 0; start < page.length; start += HADOOP_BLOCK_BYTES) {
      const part = page.subarray(start, start + HADOOP_BLOCK_BYTES);
      const [head, block] = [Buffer.alloc(8), packBlock(part, true)];
      head.writeUInt32BE(part.length);
      head.writeUInt32BE(block.length, 4);
      parts.push(head, block);
    }
    return Buffer.concat(parts);
  },
};

function packBlock(page: Buffer, isLz4: boolean): Buffer {
  return withKernelNow((kernel) => {
    const table = kernel.allocate(4 << MATCH_TABLE_BITS);
    const start = kernel.store(page);
    const to = kernel.allocate(Math.ceil((7 * page.length) / 6));
    return kernel.copyOut(to, kernel.call.packBlock(start, start + page.length, Number(isLz4), table, to));
  });
}
