import { expect, test } from 'vitest';
import { Batch } from '../../../../functions/batch/batch.ts';
import { ValueVector } from '../../../../functions/batch/vectors.ts';
import { formatOf } from '../../../../functions/input/formats/parquet/columns.ts';
import { FileBytes } from '../../../../functions/input/formats/parquet/file-bytes.ts';
import { GroupVectors, Workspace } from '../../../../functions/input/formats/parquet/group-vectors.ts';
import { ParquetFile } from '../../../../functions/input/formats/parquet/parquet-file.ts';
import { Bundle, ReadPlan } from '../../../../functions/input/formats/parquet/read-plan.ts';
import { withKernel } from '../../../../functions/kernel/kernel.ts';
import { i32, struct } from '../../../../functions/parquet/thrift.ts';
import { MemoryStorage } from '../../../support/memory-storage.ts';
import { dataPage, element, handMade, int32s, levels, parquetOf } from '../../../support/parquet.ts';

const INDICES = 8;
const indexed = (defined: number[], ...indices: number[]) =>
  dataPage(
    defined.length,
    Buffer.concat([levels(...defined), Buffer.from([8, ...indices.flatMap((index) => [2, index])])]),
    INDICES,
  );

/** 70, null, 80 and then 80, 70 through the dictionary, and 90, null after the writer has given it up. */
const FILE = handMade(
  [element('v', 1, { 1: i32(1) })],
  [
    {
      rows: 7,
      chunks: [
        {
          physical: 1,
          entries: 7,
          pages: [
            dataPage(2, int32s(70, 80), 0, { 1: i32(2), 5: undefined, 7: struct({ 1: i32(2), 2: i32(0) }) }),
            indexed([1, 0, 1], 0, 1),
            indexed([1, 1], 1, 0),
            dataPage(2, Buffer.concat([levels(1, 0), int32s(90)])),
          ],
        },
      ],
    },
  ],
);

test('a column has codes while its pages refer to the dictionary, and values and null marks throughout', async () => {
  const storage = new MemoryStorage({ '/a': FILE });
  const file = await ParquetFile.open(new FileBytes(storage, await storage.stat('/a')), 'a');
  const plan = new ReadPlan(file, formatOf(file, []), { examined: [0], written: [], tests: [] });
  const planned = plan.planGroup(file.groups[0]);
  await withKernel(undefined, async (kernel) => {
    const [batch, values] = [new Batch(kernel), new ValueVector(kernel)];
    const vectors = new GroupVectors(batch, new Workspace(kernel), plan, new Bundle(file, [planned]), planned);
    const dictionaries = new Set();
    const read = async (firstRow: number, endRow: number) => {
      await vectors.moveTo(firstRow, endRow);
      const column = batch.column(0);
      const rows = [...batch.selectedRows()];
      const nulls = batch.branch(() => {
        column.markNulls();
        batch.keepMarked(true);
        // Cells that are made in a branch must not stand for those of the other rows.
        column.cells();
        return [...batch.selectedRows()];
      });
      expect(column.readValues('number', values.address)).toBe(nulls.length);
      const numbers = rows.map((row) =>
        values.isMissing(row) ? '' : String(Number(kernel.literal(values.address, row))),
      );
      const cells = vectors.copyCells(0);
      expect(Array.from({ length: cells.count }, (_, place) => cells.text(place))).toEqual(numbers);
      if (column.kind !== 'dictionary') return { kind: column.kind, numbers, nulls };
      dictionaries.add(column.dictionary);
      const codes = column.codes();
      return { codes: rows.map((row) => kernel.words[codes / 4 + row]), numbers, nulls };
    };
    expect(await read(0, 1)).toEqual({ codes: [0], numbers: ['70'], nulls: [] });
    expect(await read(1, 4)).toEqual({ codes: [2, 1, 1], numbers: ['', '80', '80'], nulls: [0] });
    expect(await read(4, 7)).toEqual({ kind: 'values', numbers: ['70', '90', ''], nulls: [2] });
    expect([...dictionaries]).toEqual([{ size: 3 }]);
  });
});

test.each([
  [1, 32_768],
  [1 / 16, 1024],
])('with a share of %d, a batch has %d rows', async (share, rows) => {
  const storage = new MemoryStorage({ '/a': await parquetOf('SELECT i FROM range(40000) AS t(i)') });
  const file = await ParquetFile.open(new FileBytes(storage, await storage.stat('/a')), 'a');
  const plan = new ReadPlan(file, formatOf(file, []), { examined: [0], written: [], tests: [] });
  const planned = plan.planGroup(file.groups[0]);
  await withKernel(undefined, async (kernel) => {
    kernel.batchShare = share;
    const batch = new Batch(kernel);
    const vectors = new GroupVectors(batch, new Workspace(kernel), plan, new Bundle(file, [planned]), planned);
    await vectors.moveTo(0, file.rows);
    expect(batch.count).toBe(rows);
  });
});
