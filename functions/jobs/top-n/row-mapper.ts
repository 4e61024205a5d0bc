import type { Batch } from '../../batch/batch.ts';
import { KeyColumns } from '../../batch/key-columns.ts';
import { Projection } from '../../batch/projection.ts';
import { KEY_END, numberKeyPart, Recipe, rankedTextPart } from '../../batch/recipe.ts';
import { ValueVector } from '../../batch/vectors.ts';
import type { JobColumns } from '../../binding/job-binder.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { SortColumn } from '../../schema/top-n.ts';
import type { ValueKind } from '../../values/values.ts';
import type { MapContext, Mapper } from '../job-logic.ts';
import type { CutoffRule } from './cutoff.ts';
import { hasFewWinners, Ranker, Shortlist } from './ranker.ts';
import { type PlaceNotes, PlaceWriter } from './row-places.ts';

/** Up to this many rows are ranked at once, even if there is no limit yet. */
const LEAST_TO_SEED = 2048;

/** The `by` columns of a batch. */
class RankedValues {
  readonly vectors: ValueVector[];

  constructor(kernel: Kernel, types: ValueKind[]) {
    this.vectors = types.map(() => new ValueVector(kernel));
  }

  /** Drops the rows that lack the first value. All others are read, so that a bad value is found even if it cannot rank. */
  read(batch: Batch, sources: JobColumns['values']): void {
    for (let index = 0; index < sources.length; index++) {
      const source = sources[index];
      const values = this.vectors[index];
      if (typeof source === 'number') {
        values.cells.locate(batch, source);
        if (index > 0) continue;
        values.cells.markEmpty(batch);
        batch.keepMarked(false, 'missing');
      } else if (values.read(batch, source)) {
        batch.reject(values.causes);
        if (index > 0) continue;
        const present = batch.kernel.call.keepPresent(batch.count, values.address);
        batch.tally.missing += batch.count - present;
        batch.count = present;
      }
    }
  }
}

/** Keeps a task's best rows, as entries whose key is the group and the `by` values. */
export function createRowMapper(context: MapContext, by: SortColumn[], rule: CutoffRule): Mapper {
  const { kernel, shape, output } = context;
  const values = new RankedValues(kernel, shape.types);
  const group = new KeyColumns(kernel, rule.perColumns);
  const ranksNumbers = shape.types[0] !== 'text';
  const ranker = new Ranker(kernel, output, rule, ranksNumbers ? by[0].order : undefined);
  const valueParts = values.vectors.map((vector, index) => {
    const descending = by[index].order === 'desc';
    return shape.types[index] === 'text' ? rankedTextPart(vector.cells, descending) : numberKeyPart(vector, descending);
  });
  const projection = new Projection(kernel, shape.delimiter, 'whole row', [...group.parts, ...valueParts, KEY_END]);
  const keys = new Recipe(kernel, valueParts);
  const shortlist = ranksNumbers && hasFewWinners(rule) ? new Shortlist(kernel, rule.n, by[0].order) : undefined;
  const places =
    context.mayRescan && hasFewWinners(rule) ? new PlaceWriter(kernel, context.task, valueParts, rule) : undefined;
  const notes: PlaceNotes = {};
  const rank = async (batch: Batch, columns: JobColumns): Promise<void> => {
    if (ranker.limit) {
      const [{ address, cells }] = values.vectors;
      batch.count = ranksNumbers
        ? kernel.call.keepRoughlyBetween(batch.count, address, ranker.low, ranker.high)
        : kernel.call.keepNearText(batch.count, cells.address, ranker.limit.address, Number(by[0].order === 'desc'));
    }
    // Where the other columns cost a fetch, it pays to apply the exact limit before asking for them.
    if (batch.vectors?.fetch && !places) ranker.keepWithinLimit(batch, keys);
    if (batch.count === 0) return;
    group.locate(batch, columns.group);
    ranker.buffer.addRows(batch, places?.recipeFor(batch) ?? (await projection.recipeFor(batch)), ranker.limit);
    await ranker.settle();
  };
  return {
    needsRescan: places !== undefined,
    notes,
    threshold: shortlist && {
      current: () => shortlist.least,
      promise(value) {
        notes.promised = Math.max(value, notes.promised ?? value);
      },
    },
    startPiece: ({ index }) => places?.startPiece(index),
    open(columns) {
      projection.open(columns.output);
      return async (batch) => {
        values.read(batch, columns.values);
        shortlist?.narrow(batch, values.vectors[0].address);
        // Every row gets an entry until there is a limit. A few rows give one that turns most of the others away.
        const seedRows = Math.ceil(Math.sqrt(rule.n * batch.count));
        if (places && !ranker.limit && batch.count > LEAST_TO_SEED) {
          const others = batch.selectedRows().slice(seedRows);
          batch.count = seedRows;
          await rank(batch, columns);
          batch.select(others);
        }
        await rank(batch, columns);
      };
    },
    finish: () => ranker.finish(),
  };
}
