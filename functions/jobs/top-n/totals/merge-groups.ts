/* Merges what the map tasks wrote of each group into one row of accumulators, and ranks the groups. */
import { exactNumber } from '../../../kernel/keys.ts';
import { BATCH_ROWS } from '../../../kernel/memory-map.ts';
import { Region } from '../../../kernel/region.ts';
import { KIND_PERCENTILE, LEFT_BYTES, LEFT_KEY, LEFT_SUM, LEFT_TIMES } from '../../../kernel/totals-layout.ts';
import { MIB } from '../../../limits.ts';
import type { Segment } from '../../../sort/entries.ts';
import { withMerged } from '../../../sort/merge.ts';
import { writeSegments } from '../../../sort/segments.ts';
import type { CombineContext } from '../../job-logic.ts';
import { LongSum, layOut, readWideSum } from './accumulators.ts';
import { GroupRanker } from './group-ranker.ts';
import { Groups } from './groups.ts';
import type { TotalsPlan } from './plan.ts';

/** About how much the groups that wait to be ranked may take, in their rows and again in the heap. */
const WAITING_BYTES = 8 * MIB;

/** Returns segments of the best groups. */
export function rankMergedGroups(context: CombineContext, plan: TotalsPlan): Promise<Segment[]> {
  const { storage, segments, scratch, keys } = context;
  return writeSegments(storage, `${scratch}ranked`, (output) =>
    withMerged(storage, segments, { scratch, keys }, async (entries) => {
      const groups = new Groups(entries.kernel, layOut(plan.aggregates(context.shape.types)), plan.group.length, 0);
      const ranker = new GroupRanker(groups, plan, { ...context, output });
      const merger = new GroupMerger(groups);
      while (await entries.nextChunk()) {
        for (let at = merger.take(entries.start, entries.end); at < entries.end; at = merger.take(at, entries.end)) {
          await ranker.rankGroups();
          merger.startAfresh();
        }
      }
      // Totals of the whole input have their row even if it has none.
      if (groups.columns === 0 && groups.count === 0) groups.keys.holdEmptyKey();
      await ranker.rankGroups();
      await ranker.finish();
    }),
  );
}

/** Drives the kernel's `merge-groups.ts`, and adds for it what is too long for a sum. */
class GroupMerger {
  readonly #groups: Groups;
  readonly #mostGroups: number;
  /** The most that the heap can grow by, for each byte of entries. Each percentile may pick the same value. */
  readonly #heapGrowth: number;
  readonly #leftAddends: number;
  readonly #lastEntry: Region;

  constructor(groups: Groups) {
    const { accumulators, rowBytes } = groups.layout;
    this.#groups = groups;
    this.#mostGroups = Math.min(BATCH_ROWS, Math.ceil(WAITING_BYTES / rowBytes));
    this.#heapGrowth = 10 + 2 * accumulators.filter(({ kind }) => kind === KIND_PERCENTILE).length;
    this.#leftAddends = groups.kernel.allocate(accumulators.length * LEFT_BYTES);
    this.#lastEntry = new Region(groups.kernel);
    this.startAfresh();
  }

  startAfresh(): void {
    this.#groups.clear();
    this.#groups.keys.reserveList(this.#mostGroups);
    this.#groups.addRows(this.#mostGroups, true);
  }

  /** Returns the first entry not taken. If that is not `end`, the groups are whole, and there is no room for more. */
  take(start: number, end: number): number {
    const groups = this.#groups;
    const { kernel } = groups;
    const { call } = kernel;
    const most = groups.heapBytes > WAITING_BYTES ? groups.count : this.#mostGroups;
    groups.reserveHeap(this.#heapGrowth * (end - start));
    let [at, last] = [start, this.#lastEntry.address];
    do {
      at = call.mergeGroups(groups.address, at, end, last, most, this.#leftAddends) >>> 0;
      last = call.lastMergedEntry.value >>> 0;
    } while (this.#addLeftAddends());
    // A distinct count must know whether the next chunk starts with the value that this one ends with.
    if (at === end) {
      const copy = this.#lastEntry.reserve(end - last);
      kernel.copyWithin(copy, last, end);
    }
    return at;
  }

  /** Returns whether there were any. */
  #addLeftAddends(): boolean {
    const { kernel, longSums } = this.#groups;
    const end = kernel.call.leftAddendsEnd.value >>> 0;
    for (let left = this.#leftAddends; left < end; left += LEFT_BYTES) {
      const [address, key] = [kernel.words[(left + LEFT_SUM) / 4], kernel.words[(left + LEFT_KEY) / 4]];
      const sum = longSums.get(address) ?? new LongSum();
      longSums.set(address, sum);
      if (key === 0) sum.add(...readWideSum(kernel.view, left));
      else sum.addLiteral(exactNumber(kernel.bytes, key, false), kernel.view.getBigUint64(left + LEFT_TIMES, true));
    }
    return end > this.#leftAddends;
  }
}
