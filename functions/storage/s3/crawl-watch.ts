/*
 * Now and then a request to S3 crawls, and S3's guide advises making it again, as the new one usually takes another way.
 * What is slow depends on the network, so a download is judged beside those that are under way or have just ended.
 *
 * Time is counted in ticks of a timer, not by the clock: while the process is busy or frozen no bytes can arrive, and no
 * ticks pass either.
 */
import { KIB } from '../../limits.ts';
import type { Pacer } from './pacer.ts';
import type { S3Body } from './s3-body.ts';

const TICK_MS = 50;
/** A download crawls if it is this many times slower than the others. */
const CRAWL_FACTOR = 4;
/** A smaller download is over too soon to show the network's speed. */
const LARGE_BYTES = 512 * KIB;
/** How long a download is watched before it is judged. The guide gives a small one two seconds. */
const LEAST_TICKS = { large: 300 / TICK_MS, small: 2000 / TICK_MS };
const REMEMBERED = 4;

export interface Download {
  readonly body: S3Body;
  /** Whether its request has no answer yet. */
  readonly isAsking: boolean;
  askAgain(): void;
}

interface Timing {
  download: Download;
  /** The ticks spent in each way. Those in which it was paused for lack of room do not count. */
  asking: number;
  receiving: number;
  /** Its progress since it was last judged, or since its answer began. */
  lately: { ticks: number; fromBytes: number; wasAsking: boolean };
  crawls: number;
}

export class CrawlWatch {
  readonly #pacer: Pacer;
  readonly #running = new Set<Timing>();
  readonly #ended: Timing[] = [];
  #ticker: NodeJS.Timeout | undefined;

  constructor(pacer: Pacer) {
    this.#pacer = pacer;
  }

  /** Watches the download until `work` settles. */
  async during(download: Download, work: () => Promise<void>): Promise<void> {
    const timing = {
      download,
      asking: 0,
      receiving: 0,
      lately: { ticks: 0, fromBytes: 0, wasAsking: true },
      crawls: 0,
    };
    this.#running.add(timing);
    this.#ticker ??= setInterval(() => this.#tick(), TICK_MS).unref();
    try {
      await work();
      if (this.#ended.push(timing) > REMEMBERED) this.#ended.shift();
    } finally {
      this.#running.delete(timing);
    }
  }

  #tick(): void {
    if (this.#running.size === 0) {
      clearInterval(this.#ticker);
      this.#ticker = undefined;
    }
    for (const timing of this.#running) {
      const { body, isAsking } = timing.download;
      // A request that waits for its turn is not crawling, and S3 wants fewer of them, not more.
      if (!body.isWanted || (isAsking && this.#pacer.isSlowing)) continue;
      timing[isAsking ? 'asking' : 'receiving']++;
      if (isAsking !== timing.lately.wasAsking) watchAfresh(timing);
      // The doubling keeps the repeats few where asking again does not help.
      const ticks = ++timing.lately.ticks / 2 ** timing.crawls;
      if (ticks >= LEAST_TICKS[body.length < LARGE_BYTES ? 'small' : 'large']) this.#judge(timing, ticks);
    }
  }

  #judge(timing: Timing, ticks: number): void {
    const answered = [...this.#ended, ...this.#running].filter((other) => other !== timing && bytesOf(other) > 0);
    // A far bucket is slow to answer, and a new connection to it is slow to gather speed.
    if (answered.length === 0 || ticks < CRAWL_FACTOR * median(answered.map(({ asking }) => asking))) return;
    const large = answered.filter(({ download }) => download.body.length >= LARGE_BYTES);
    const speeds = (large.length > 0 ? large : answered).map((other) => bytesOf(other) / Math.max(1, other.receiving));
    const speed = (bytesOf(timing) - timing.lately.fromBytes) / timing.lately.ticks;
    watchAfresh(timing);
    if (CRAWL_FACTOR * speed >= median(speeds)) return;
    timing.crawls++;
    timing.download.askAgain();
  }
}

function watchAfresh(timing: Timing): void {
  timing.lately = { ticks: 0, fromBytes: bytesOf(timing), wasAsking: timing.download.isAsking };
}

function bytesOf({ download }: Timing): number {
  return download.body.receivedBytes;
}

function median(values: number[]): number {
  return values.sort((a, b) => a - b)[values.length >> 1];
}
