/* Finds the row groups whose Bloom filters lack the integers that `where` asks for. In any doubt, a group may hold them. */
import { copyBytes } from '../../../bulk-bytes.ts';
import type { ColumnTest } from '../../../expr/pushdown.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { EQUAL } from '../../../kernel/memory-map.ts';
import { SCALAR_SIGNED } from '../../../kernel/parquet-memory-map.ts';
import { KIB, MIB } from '../../../limits.ts';
import type { LeafType } from '../../../parquet/leaf-type.ts';
import { BLOOM_HEADER, CHUNK_METADATA, ParquetFault } from '../../../parquet/spec.ts';
import { Struct } from '../../../parquet/thrift.ts';
import { flatLeafOf } from './columns.ts';
import type { Chunk, RowGroup } from './parquet-file.ts';
import type { ReadPlan } from './read-plan.ts';

/** A filter costs a request. A small one is of a column with few values, which most row groups then have. */
const FILTER_BYTES = { least: 4 * KIB, most: 4 * MIB, shareOfChunk: 1 / 4 };
const FILTERS_AT_ONCE = 8;
const BLOCK_BYTES = 32;

export async function ruleOutByBloomFilters(plan: ReadPlan, groups: RowGroup[], kernel: Kernel): Promise<void> {
  for (const pushdown of plan.use.tests) {
    const leaf = pushdown.kind === 'test' ? flatLeafOf(plan.column(pushdown.column)) : undefined;
    const sought = leaf && pushdown.kind === 'test' && scalarsSought(pushdown.test, leaf.type);
    if (!sought) continue;
    const chunks = groups
      .flatMap((group) => (group.rows > 0 ? plan.file.chunksToRead(group, [leaf]) : []))
      .filter((chunk) => isWorthReading(chunk) && !plan.planGroup(chunk.group).isRuledOut);
    const judge = async ({ metadata, group }: Chunk): Promise<void> => {
      const start = metadata.count(CHUNK_METADATA.bloomStart);
      const bytes = metadata.count(CHUNK_METADATA.bloomBytes);
      if (start + bytes > plan.file.bytes.length) return;
      const stored = (await plan.file.bytes.read(start, start + bytes)).subarray(0, bytes);
      if (lacksAll(kernel, stored, sought, leaf.type.size)) plan.ruledOut.add(group);
    };
    while (chunks.length > 0) {
      await Promise.all(chunks.splice(0, FILTERS_AT_ONCE).map((chunk) => judge(chunk).catch(ignoreDamage)));
    }
  }
}

function ignoreDamage(error: unknown): void {
  if (!(error instanceof ParquetFault)) throw error;
}

/** The only values that pass, as the column would store them. Undefined for any other kind of test or column. */
function scalarsSought(test: ColumnTest, { kind, size, scale }: LeafType): Uint8Array | undefined {
  let literals: string[] = [];
  if (test.kind === 'list' && test.texts.length === 0) literals = test.numbers;
  else if (test.kind === 'bound' && test.type === 'number' && test.passes === EQUAL) literals = [test.literal];
  const areIntegers = literals.length > 0 && literals.every((literal) => /^-?\d{1,19}$/.test(literal));
  if (!areIntegers || kind !== SCALAR_SIGNED || scale !== 0) return undefined;
  // One that the type cannot hold wraps around, and can then only keep a group in.
  const integers = literals.map(BigInt);
  const scalars = size === 8 ? BigInt64Array.from(integers) : Int32Array.from(integers, Number);
  return new Uint8Array(scalars.buffer);
}

function isWorthReading({ metadata, start, end }: Chunk): boolean {
  const bytes = metadata.integer(CHUNK_METADATA.bloomBytes) ?? 0;
  const mostBytes = Math.min(FILTER_BYTES.most, FILTER_BYTES.shareOfChunk * (end - start));
  return bytes >= FILTER_BYTES.least && bytes <= mostBytes && (metadata.integer(CHUNK_METADATA.bloomStart) ?? 0) > 0;
}

function lacksAll(kernel: Kernel, stored: Buffer, sought: Uint8Array, size: number): boolean {
  const header = new Struct(stored);
  const bits = stored.subarray(header.end);
  const { bytes, ...kinds } = BLOOM_HEADER;
  // The format has one algorithm and one hash so far, and no compression.
  const isKnown = Object.values(kinds).every((field) => header.struct(field)?.choice === 1);
  if (!isKnown || header.count(bytes) !== bits.length || bits.length === 0 || bits.length % BLOCK_BYTES !== 0)
    return false;
  const filter = kernel.scratch.reserve(bits.length + sought.length);
  copyBytes(bits, kernel.bytes, filter);
  copyBytes(sought, kernel.bytes, filter + bits.length);
  return !kernel.call.mayHoldAny(filter + bits.length, sought.length / size, size, filter, bits.length);
}
