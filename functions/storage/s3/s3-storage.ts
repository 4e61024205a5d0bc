import type { Readable } from 'node:stream';
import { DeleteObjectCommand, GetObjectCommand, ListObjectsV2Command, type S3Client } from '@aws-sdk/client-s3';
import {
  addressOf,
  type ByteReader,
  type FileWriter,
  type ListedFile,
  type ListOptions,
  type PinnedFile,
  type Precondition,
  removeEachFile,
  type Storage,
  type Swap,
  swapByCopy,
  VersionDiffers,
} from '../storage.ts';
import { S3Body } from './s3-body.ts';
import { joinSlices, wholeSlice } from './s3-concatenate.ts';
import { createS3Client, DEFAULT_PATIENCE, type Patience, S3Connection, toVersion } from './s3-connection.ts';
import { explainS3Error, httpStatusOf, isNoSuchKey } from './s3-errors.ts';
import { describeHead, listObjects } from './s3-listing.ts';
import { S3Reader } from './s3-reader.ts';
import { head, MultipartUpload, putObject, S3Writer } from './s3-writer.ts';

export class S3Storage implements Storage {
  readonly #connection: S3Connection;

  constructor(client: S3Client = createS3Client(), patience: Patience = DEFAULT_PATIENCE) {
    this.#connection = new S3Connection(client, patience);
  }

  async stat(location: string): Promise<ListedFile | undefined> {
    if (location.endsWith('/')) return undefined;
    return this.#unlessAbsent(location, async () =>
      describeHead(this.#connection, location, await head(this.#connection, location)),
    );
  }

  list(folder: string, options: ListOptions = {}): AsyncIterable<ListedFile> {
    return listObjects(this.#connection, folder, options);
  }

  open(file: PinnedFile, start = 0, end = file.bytes, likelyEnd = end): ByteReader {
    return new S3Reader(this.#connection, file, start, end, likelyEnd);
  }

  get(location: string): Promise<{ content: Buffer; version: string } | undefined> {
    const { tries, stallMs } = this.#connection.patience;
    return this.#unlessAbsent(location, async () => {
      for (let failures = 1; ; failures++) {
        const reply = await this.#connection.send(location, (address) => new GetObjectCommand(address));
        const stream = reply.Body as Readable;
        if (reply.ContentLength === undefined) {
          stream.on('error', () => {}).destroy();
          throw new Error('the reply has no length');
        }
        const content = Buffer.allocUnsafe(reply.ContentLength);
        const body = new S3Body(content.length, stallMs);
        void body.fill(content);
        const fault = await body.receive(stream);
        if (!fault) return { content, version: toVersion(reply.ETag) };
        if (failures === tries) throw fault;
        await this.#connection.backOff(failures);
      }
    });
  }

  async put(location: string, content: Uint8Array | string, only?: Precondition): Promise<PinnedFile> {
    const bytes = typeof content === 'string' ? Buffer.from(content) : content;
    try {
      return await putObject(this.#connection, location, bytes, only);
    } catch (error) {
      throw explainS3Error(error, 'write', location);
    }
  }

  async putIf(location: string, content: Uint8Array | string, version: string | undefined): Promise<boolean> {
    try {
      await this.put(location, content, { version });
      return true;
    } catch (error) {
      if (error instanceof VersionDiffers) return false;
      throw error;
    }
  }

  create(location: string, only?: Precondition): FileWriter {
    const upload = new MultipartUpload(this.#connection, location, only);
    return new S3Writer(location, upload, (content) => this.put(location, content, only));
  }

  concatenate(location: string, parts: (Uint8Array | PinnedFile)[], only?: Precondition): Promise<PinnedFile> {
    return joinSlices(this, this.#connection, location, parts.map(wholeSlice), only);
  }

  async remove(location: string): Promise<void> {
    try {
      await this.#connection.send(location, (address) => new DeleteObjectCommand(address));
    } catch (error) {
      throw explainS3Error(error, 'delete', location);
    }
  }

  removeFolder(folder: string): Promise<void> {
    return removeEachFile(this, folder);
  }

  swap(swap: Swap): Promise<boolean> {
    return swapByCopy(this, swap);
  }

  /**
   * Undefined if the object does not exist. S3 can answer 403 for a missing key when the role may list only some
   * folders, so after a refusal the key is listed to see whether it is there.
   */
  async #unlessAbsent<T>(location: string, read: () => Promise<T>): Promise<T | undefined> {
    try {
      return await read().catch(async (error) => {
        if (httpStatusOf(error) !== 403 && httpStatusOf(error) !== 400) throw error;
        const listed = await this.#isListed(location).catch((listError) => {
          // A HEAD's error has no name or message, so the listing's says more.
          throw error.name === 'AccessDenied' ? error : listError;
        });
        // It may have been written since the refusal, which then only meant that it was missing.
        return listed ? read().catch((again) => this.#throwWithReason(location, again)) : undefined;
      });
    } catch (error) {
      if (isNoSuchKey(error)) return undefined;
      throw explainS3Error(error, 'read', location);
    }
  }

  /** A refused HEAD does not say which policy refused it. A GET of one byte does. */
  async #throwWithReason(location: string, error: Error): Promise<never> {
    if (httpStatusOf(error) !== 403 || error.name === 'AccessDenied') throw error;
    const reply = await this.#connection.send(
      location,
      (address) => new GetObjectCommand({ ...address, Range: 'bytes=0-0' }),
    );
    (reply.Body as Readable).destroy();
    throw error;
  }

  async #isListed(location: string): Promise<boolean | undefined> {
    const { Bucket, Key } = addressOf(location);
    const page = await this.#connection.send(
      location,
      () => new ListObjectsV2Command({ Bucket, Prefix: Key, MaxKeys: 1 }),
    );
    return page.Contents?.[0] ? page.Contents[0].Key === Key : page.IsTruncated;
  }
}
