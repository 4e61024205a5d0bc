import type { Readable } from 'node:stream';
import { GetObjectCommand } from '@aws-sdk/client-s3';
import { KIB, MIB } from '../../limits.ts';
import {
  type ByteReader,
  fileChanged,
  MAX_RANGE_BYTES,
  type PinnedFile,
  RANGES_AT_ONCE,
  rangeCountFor,
} from '../storage.ts';
import type { Download } from './crawl-watch.ts';
import { S3Body } from './s3-body.ts';
import { type S3Connection, toETag, toVersion } from './s3-connection.ts';
import { explainS3Error, isPinBroken } from './s3-errors.ts';

/**
 * Downloads one range of one version of an object, starting at once. The SDK never retries a download that breaks, so
 * this asks again from the last byte that it got.
 */
class S3Range implements Download {
  readonly end: number;
  readonly body: S3Body;
  readonly #connection: S3Connection;
  readonly #file: PinnedFile;
  readonly #start: number;
  /** Aborts the request. Undefined once its answer has begun. */
  #abort: AbortController | undefined;
  #isClosed = false;
  #fault: unknown;

  constructor(connection: S3Connection, file: PinnedFile, start: number, end: number) {
    this.#connection = connection;
    this.#file = file;
    this.#start = start;
    this.end = end;
    this.body = new S3Body(end - start, connection.patience.stallMs);
    connection.crawlWatch
      .during(this, () => this.#download())
      .catch((fault) => {
        // Kept until the range is read, so that faults show in the order of the file.
        this.#fault = fault;
        this.body.end();
      });
  }

  get isAsking(): boolean {
    return this.#abort !== undefined;
  }

  /** Resolves with the count of bytes copied, which is short only after `close`. */
  async fill(target: Uint8Array): Promise<number> {
    const count = await this.body.fill(target);
    if (count < target.length && !this.#isClosed) throw this.#fault;
    return count;
  }

  close(): void {
    this.#isClosed = true;
    this.#abort?.abort();
    this.body.end();
  }

  askAgain(): void {
    this.#abort?.abort();
    this.body.dropResponse();
  }

  async #download(): Promise<void> {
    const { body } = this;
    for (let failures = 0; !this.#isClosed; await body.whenWanted()) {
      const bytesBefore = body.receivedBytes;
      const stream = await this.#request();
      if (!stream) continue;
      const fault = await body.receive(stream);
      if (!fault || this.#isClosed) return;
      if (body.receivedBytes > bytesBefore) failures = 0;
      else if (++failures === this.#connection.patience.tries) throw fault;
      else await this.#connection.backOff(failures);
    }
  }

  /** Asks for the bytes still to come. Undefined if the request was aborted. */
  async #request(): Promise<Readable | undefined> {
    const { location, version, bytes } = this.#file;
    const range = `${this.#start + this.body.receivedBytes}-${this.end - 1}`;
    const input = { Range: `bytes=${range}`, IfMatch: toETag(version) };
    this.#abort = new AbortController();
    const abortSignal = this.#abort.signal;
    const reply = await this.#connection
      .send(location, (address) => new GetObjectCommand({ ...address, ...input }), abortSignal)
      .catch((error) => (abortSignal.aborted ? undefined : Promise.reject(error)));
    this.#abort = undefined;
    if (!reply) return undefined;
    const stream = reply.Body as Readable;
    const isSameVersion = reply.ETag === undefined || toVersion(reply.ETag) === version;
    if (isSameVersion && reply.ContentRange === `bytes ${range}/${bytes}`) return stream;
    stream.on('error', () => {}).destroy();
    if (!isSameVersion) throw fileChanged(location);
    throw new Error(`asked for bytes ${range}/${bytes} and got ${reply.ContentRange ?? 'the whole object'}`);
  }
}

/** How far past its likely end a read is asked for at first. It covers a scanner's last window, and most records. */
const FIRST_OVERRUN_BYTES = 640 * KIB;
const OVERRUN_GROWTH = 4;
/** No range is fetched ahead until more than this is wanted, as a caller may want only a look at the start. */
const GLANCE_BYTES = MIB;
/** A reader that has not been read for this long gives way to another that wants to fetch ahead. */
const IDLE_MS = 5000;

/** Of each connection, the one reader that may fetch ranges ahead. So memory does not grow with the readers open. */
const parallelReaders = new WeakMap<S3Connection, S3Reader>();

/**
 * Reads one version of an object in order. A short read is one GET. A long one is cut into ranges, of which several
 * are fetched at once, as one connection to S3 is often slower than the network.
 *
 * S3 sends all that a GET asks for until the connection is cut, so the ranges stop soon after `likelyEnd`. A caller that
 * reads on gets further ones of growing size.
 */
export class S3Reader implements ByteReader {
  readonly #connection: S3Connection;
  readonly #file: PinnedFile;
  readonly #start: number;
  readonly #end: number;
  /** How far it may fetch before it is read. */
  readonly #plannedEnd: number;
  readonly #rangeCount: number;
  /** The one being read, and those fetched ahead. */
  readonly #ranges: S3Range[] = [];
  #position: number;
  #overrunBytes = FIRST_OVERRUN_BYTES;
  #idleSince = Number.POSITIVE_INFINITY;
  #isClosed = false;

  constructor(connection: S3Connection, file: PinnedFile, start: number, end: number, likelyEnd: number) {
    this.#connection = connection;
    this.#file = file;
    this.#start = this.#position = start;
    this.#end = Math.min(end, file.bytes);
    this.#plannedEnd = Math.min(this.#end, Math.max(start, likelyEnd) + FIRST_OVERRUN_BYTES);
    this.#rangeCount = rangeCountFor(this.#plannedEnd - start);
  }

  async read(target: Uint8Array): Promise<number> {
    // An empty range is never requested: S3 refuses it for an empty object, and answers a reversed one with everything.
    const wanted = Math.min(target.length, this.#end - this.#position);
    const isPastGlance = this.#position + wanted - this.#start > GLANCE_BYTES;
    let filled = 0;
    this.#idleSince = Number.POSITIVE_INFINITY;
    try {
      while (filled < wanted && !this.#isClosed) {
        if (!this.#isParallel && this.#rangeCount > 1 && this.#requestedEnd() < this.#plannedEnd)
          this.#tryToGoParallel();
        const range = this.#ranges[0] ?? this.#requestNext();
        const filling = range.fill(target.subarray(filled, Math.min(wanted, filled + range.end - this.#position)));
        if (this.#isParallel && isPastGlance) this.#fetchAhead();
        const count = await filling;
        filled += count;
        this.#position += count;
        if (this.#position === range.end) this.#ranges.shift();
      }
      if (this.#position >= this.#plannedEnd) this.#stopBeingParallel();
      this.#idleSince = performance.now();
      return filled;
    } catch (error) {
      // The range at fault stays, so that a further read fails too.
      this.#stopBeingParallel();
      const { location } = this.#file;
      throw isPinBroken(error) ? fileChanged(location, error) : explainS3Error(error, 'read', location);
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#stopBeingParallel();
    this.#ranges[0]?.close();
  }

  get #isParallel(): boolean {
    return parallelReaders.get(this.#connection) === this;
  }

  #requestedEnd(): number {
    return this.#ranges.at(-1)?.end ?? this.#position;
  }

  #requestNext(): S3Range {
    const start = this.#requestedEnd();
    let end: number;
    if (start < this.#plannedEnd) {
      const bytes = this.#isParallel ? Math.ceil((this.#plannedEnd - this.#start) / this.#rangeCount) : MAX_RANGE_BYTES;
      end = Math.min(this.#plannedEnd, start + bytes);
    } else {
      this.#overrunBytes = Math.min(MAX_RANGE_BYTES, OVERRUN_GROWTH * this.#overrunBytes);
      end = Math.min(this.#end, start + this.#overrunBytes);
    }
    const range = new S3Range(this.#connection, this.#file, start, end);
    this.#ranges.push(range);
    return range;
  }

  /**
   * The further ahead a range is, the less of it may wait in memory: 3/4, 2/4 and 1/4 of the largest size. That keeps
   * the connections evenly apart and all of them busy, with 30 MiB in place of 60. Bytes that still wait in the range
   * being read count against those shares.
   */
  #fetchAhead(): void {
    while (this.#ranges.length < RANGES_AT_ONCE && this.#requestedEnd() < this.#plannedEnd) this.#requestNext();
    const [current, ...ahead] = this.#ranges;
    current.body.allowWaiting(0);
    const owed = current.body.waitingBytes / (RANGES_AT_ONCE - 1);
    for (const [place, { body }] of ahead.entries())
      body.allowWaiting(MAX_RANGE_BYTES * (1 - (place + 1) / RANGES_AT_ONCE) - owed);
  }

  #tryToGoParallel(): void {
    const other = parallelReaders.get(this.#connection);
    if (other && performance.now() - other.#idleSince < IDLE_MS) return;
    if (other) other.#stopBeingParallel();
    parallelReaders.set(this.#connection, this);
  }

  #stopBeingParallel(): void {
    if (!this.#isParallel) return;
    parallelReaders.delete(this.#connection);
    for (const range of this.#ranges.splice(1)) range.close();
  }
}
