import type { Readable } from 'node:stream';
import { copyBytes } from '../../bulk-bytes.ts';
import { KIB, MIB } from '../../limits.ts';

/** By default a download pauses once this much is waiting to be read, so that many open ones take little memory. */
const LEAST_WAITING_BYTES = 256 * KIB;

/** What waits is copied into blocks that are used again. Keeping the socket's own chunks would leave far more garbage. */
const BLOCK_BYTES = 64 * KIB;
const MAX_SPARE_BLOCKS = (32 * MIB) / BLOCK_BYTES;
const spareBlocks: Buffer[] = [];

/**
 * A known number of bytes on their way from S3, in one response or in several that each go on from the last.
 * Chunks are copied into the reader's memory as they arrive. TLS yields 16 KiB at a time, and a promise or a timer for
 * each chunk, as `for await` makes, would cost noticeable CPU.
 */
export class S3Body {
  receivedBytes = 0;
  /** Received, and not yet read. */
  waitingBytes = 0;
  readonly length: number;
  readonly #stallMs: number;
  readonly #blocks: Buffer[] = [];
  /** Where the waiting bytes start in the first block. */
  #offset = 0;
  #mostWaitingBytes = LEAST_WAITING_BYTES;
  #response: { stream: Readable; stallTimer: NodeJS.Timeout; end: (fault?: Error) => void } | undefined;
  #reading: { target: Uint8Array; filled: number; resolve: (count: number) => void } | undefined;
  #receivedAtLastCheck = 0;
  #onWanted: (() => void) | undefined;
  #isEnded = false;

  constructor(length: number, stallMs: number) {
    this.length = length;
    this.#stallMs = stallMs;
  }

  /** Whether more bytes would be taken now. */
  get isWanted(): boolean {
    return this.waitingBytes < this.#mostWaitingBytes;
  }

  whenWanted(): Promise<void> {
    return new Promise((resolve) => {
      if (this.isWanted || this.#isEnded) resolve();
      else this.#onWanted = resolve;
    });
  }

  allowWaiting(bytes: number): void {
    this.#mostWaitingBytes = Math.max(bytes, LEAST_WAITING_BYTES);
    this.#resume();
  }

  /** Takes a response with all the bytes that are still to come. Resolves with its fault, if it breaks or stalls. */
  receive(stream: Readable): Promise<Error | undefined> {
    return new Promise((resolve) => {
      const stallTimer = setTimeout(() => this.#checkForStall(), this.#stallMs);
      const end = (fault?: Error): void => {
        if (this.#response?.stream !== stream) return;
        this.#response = undefined;
        clearTimeout(stallTimer);
        // A response that is left to end by itself frees its connection for the next request.
        if (fault) stream.destroy();
        else stream.resume();
        resolve(fault);
      };
      this.#response = { stream, stallTimer, end };
      this.#receivedAtLastCheck = this.receivedBytes;
      if (!this.#reading) stallTimer.unref();
      stream.on('data', (chunk: Uint8Array) => this.#response?.stream === stream && this.#take(chunk));
      stream.on('error', end);
      stream.on('close', () => this.#response?.stream === stream && end(new Error('the connection closed early')));
      if (stream.destroyed || this.#isEnded) end(new Error('the connection closed early'));
      else if (this.length === 0) end();
    });
  }

  /** Cuts off the current response. What it has brought is kept. */
  dropResponse(): void {
    this.#response?.end(new Error('the response was dropped'));
  }

  /** Resolves with the count of bytes copied, which is short only after `end`. */
  fill(target: Uint8Array): Promise<number> {
    return new Promise((resolve) => {
      const filled = this.#drainInto(target);
      if (filled === target.length || this.#isEnded) resolve(filled);
      else {
        this.#reading = { target, filled, resolve };
        this.#receivedAtLastCheck = this.receivedBytes;
        this.#response?.stallTimer.refresh().ref();
      }
      this.#resume();
    });
  }

  /** No more will be received or read. */
  end(): void {
    this.#isEnded = true;
    this.dropResponse();
    this.#settle();
    this.#onWanted?.();
    this.waitingBytes = 0;
    while (this.#blocks.length > 0) this.#freeFirstBlock();
  }

  #take(chunk: Uint8Array): void {
    const reading = this.#reading;
    let taken = 0;
    if (reading) {
      taken = Math.min(chunk.length, reading.target.length - reading.filled);
      reading.target.set(taken < chunk.length ? chunk.subarray(0, taken) : chunk, reading.filled);
      reading.filled += taken;
      if (reading.filled === reading.target.length) this.#settle();
    }
    while (taken < chunk.length) {
      const at = (this.#offset + this.waitingBytes) % BLOCK_BYTES;
      if (at === 0) this.#blocks.push(spareBlocks.pop() ?? Buffer.allocUnsafeSlow(BLOCK_BYTES));
      const piece = chunk.subarray(taken, taken + BLOCK_BYTES - at);
      this.#blocks[this.#blocks.length - 1].set(piece, at);
      this.waitingBytes += piece.length;
      taken += piece.length;
    }
    this.receivedBytes += chunk.length;
    if (this.receivedBytes >= this.length) this.#response?.end();
    else if (!this.isWanted) this.#response?.stream.pause();
  }

  #drainInto(target: Uint8Array): number {
    let filled = 0;
    while (filled < target.length && this.waitingBytes > 0) {
      const end = Math.min(BLOCK_BYTES, this.#offset + this.waitingBytes);
      const count = Math.min(end - this.#offset, target.length - filled);
      copyBytes(this.#blocks[0].subarray(this.#offset, this.#offset + count), target, filled);
      filled += count;
      this.#offset += count;
      this.waitingBytes -= count;
      if (this.#offset === end) this.#freeFirstBlock();
    }
    return filled;
  }

  #freeFirstBlock(): void {
    const block = this.#blocks.shift() as Buffer;
    if (spareBlocks.length < MAX_SPARE_BLOCKS) spareBlocks.push(block);
    this.#offset = 0;
  }

  #resume(): void {
    if (!this.isWanted) return;
    this.#response?.stream.resume();
    this.#onWanted?.();
    this.#onWanted = undefined;
  }

  /** Only a response that the reader is waiting for can stall. */
  #checkForStall(): void {
    if (!this.#reading) return;
    if (this.receivedBytes === this.#receivedAtLastCheck) {
      this.#response?.end(new Error(`nothing arrived for ${this.#stallMs / 1000} s`));
    } else {
      this.#receivedAtLastCheck = this.receivedBytes;
      this.#response?.stallTimer.refresh();
    }
  }

  #settle(): void {
    this.#response?.stallTimer.unref();
    this.#reading?.resolve(this.#reading.filled);
    this.#reading = undefined;
  }
}
