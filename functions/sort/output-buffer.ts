import { copyBytes } from '../bulk-bytes.ts';
import { KIB } from '../limits.ts';
import type { FileWriter, PinnedFile, Storage } from '../storage/storage.ts';

const FLUSH_BYTES = 256 * KIB;
/** Below this a loop beats the fixed cost of `copyBytes`. */
const SHORT_COPY_BYTES = 48;

/** Gathers many small writes. Appending never waits, so callers flush when it is full. */
export class OutputBuffer {
  bytes = Buffer.allocUnsafe(16 * KIB);
  length = 0;

  get isFull(): boolean {
    return this.length >= FLUSH_BYTES;
  }

  get content(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  append(source: Buffer, start = 0, end = source.length): void {
    this.reserve(end - start);
    if (end - start > SHORT_COPY_BYTES) {
      const part = source.subarray(start, end);
      copyBytes(part, this.bytes, this.length);
      this.length += part.length;
    } else {
      const { bytes } = this;
      let length = this.length;
      for (let at = start; at < end; at++) bytes[length++] = source[at];
      this.length = length;
    }
  }

  appendByte(byte: number): void {
    this.reserve(1);
    this.bytes[this.length++] = byte;
  }

  appendText(text: string): void {
    this.reserve(3 * text.length);
    this.length += this.bytes.write(text, this.length);
  }

  /** Replaces the content. */
  set(source: Buffer, start: number, end: number): void {
    this.length = 0;
    this.append(source, start, end);
  }

  /** Whether the content stands in `source` at `start`. No key is the start of another, so for keys this is equality. */
  isAt(source: Buffer, start: number): boolean {
    const { bytes, length } = this;
    for (let at = 0; at < length; at++) if (bytes[at] !== source[start + at]) return false;
    return true;
  }

  reserve(moreBytes: number): void {
    if (this.length + moreBytes > this.bytes.length) this.#grow(moreBytes);
  }

  #grow(moreBytes: number): void {
    const larger = Buffer.allocUnsafe(Math.max(2 * this.bytes.length, this.length + moreBytes));
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
  }
}

/** A file written through a buffer. It is not begun until there is something to write. */
export class BufferedFile extends OutputBuffer {
  readonly #storage: Storage;
  readonly #location: string;
  #writer: FileWriter | undefined;
  #flushedBytes = 0;

  constructor(storage: Storage, location: string) {
    super();
    this.#storage = storage;
    this.#location = location;
  }

  get totalBytes(): number {
    return this.#flushedBytes + this.length;
  }

  /** Writes what is gathered, and then `more` without copying it. */
  async flush(more?: Uint8Array): Promise<void> {
    for (const bytes of [this.content, more]) {
      if (!bytes?.length) continue;
      this.#writer ??= this.#storage.create(this.#location);
      this.#flushedBytes += bytes.length;
      await this.#writer.write(bytes);
    }
    this.length = 0;
  }

  /** Runs `write`, and then makes the file appear whole, or not at all if that throws. */
  async complete(write: () => Promise<void>): Promise<PinnedFile>;
  /** With `ifNotEmpty`, no file is made if nothing was written. */
  async complete(write: () => Promise<void>, when: 'ifNotEmpty'): Promise<PinnedFile | undefined>;
  async complete(write: () => Promise<void>, when?: 'ifNotEmpty'): Promise<PinnedFile | undefined> {
    try {
      await write();
      if (!this.#writer)
        return when && this.length === 0 ? undefined : await this.#storage.put(this.#location, this.content);
      await this.flush();
      return await this.#writer.finish();
    } catch (error) {
      await this.#writer?.abort();
      throw error;
    }
  }
}
