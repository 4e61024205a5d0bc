import { randomUUID } from 'node:crypto';
import {
  AbortMultipartUploadCommand,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  HeadObjectCommand,
  type HeadObjectOutput,
  PutObjectCommand,
  UploadPartCommand,
  UploadPartCopyCommand,
} from '@aws-sdk/client-s3';
import { copyBytes } from '../../bulk-bytes.ts';
import { RowsiftError } from '../../errors.ts';
import { KIB, MIB } from '../../limits.ts';
import {
  addressOf,
  type FileWriter,
  fileChanged,
  type PinnedFile,
  type Precondition,
  VersionDiffers,
} from '../storage.ts';
import { type S3Connection, toETag, toVersion } from './s3-connection.ts';
import { explainS3Error, httpStatusOf, isPinBroken } from './s3-errors.ts';

/* Storing an object, in one request or in parts, and on a condition if there is one. */

/** A metadata field with a random value, by which an upload can recognise the object that it made. */
const UPLOAD_FIELD = 'rowsift-upload';

const CONTENT_TYPES: Record<string, string> = {
  csv: 'text/csv; charset=utf-8',
  html: 'text/html; charset=utf-8',
  json: 'application/json',
};

/** So that the S3 console opens a report in the browser. */
function contentTypeOf(location: string): string | undefined {
  return CONTENT_TYPES[/\.(csv|html|json)$/.exec(location)?.[1] ?? ''];
}

function conditionHeaders(only: Precondition | undefined): { IfMatch?: string; IfNoneMatch?: string } {
  if (!only) return {};
  return only.version === undefined ? { IfNoneMatch: '*' } : { IfMatch: toETag(only.version) };
}

export function head(connection: S3Connection, location: string): Promise<HeadObjectOutput> {
  return connection.send(location, (address) => new HeadObjectCommand(address));
}

/** Some servers, such as Ceph, answer a write with an empty ETag, which must then be asked for. */
async function versionWritten(connection: S3Connection, location: string, etag: string | undefined): Promise<string> {
  return toVersion(etag?.replaceAll('"', '') || (await head(connection, location)).ETag);
}

/**
 * A refusal usually means that another run wrote first. But some servers refuse every `If-Match`, which shows in the
 * object still having the version that was named. A race can look like that once, so it takes several refusals.
 */
async function onCondition<T>(
  connection: S3Connection,
  location: string,
  only: Precondition | undefined,
  write: () => Promise<T>,
): Promise<T> {
  for (let refusals = 1; ; refusals++) {
    try {
      return await write();
    } catch (error) {
      if (only && httpStatusOf(error) === 501) throw lacksConditionalWrites(location, error);
      if (!only || !isPinBroken(error)) throw error;
      const found = only.version === undefined ? undefined : await head(connection, location).catch(() => undefined);
      if (!found?.ETag || toVersion(found.ETag) !== only.version) throw new VersionDiffers(location, error);
      if (refusals === connection.patience.tries) throw lacksConditionalWrites(location, error);
      await connection.backOff(refusals);
    }
  }
}

function lacksConditionalWrites(location: string, cause: unknown): RowsiftError {
  const problem = `Cannot write ${location}: the server does not support S3's conditional writes (If-Match and If-None-Match), which keep two runs from overwriting each other.`;
  return new RowsiftError('Denied', `${problem} Write to a local folder instead, or upgrade the server.`, { cause });
}

export async function putObject(
  connection: S3Connection,
  location: string,
  Body: Uint8Array,
  only: Precondition | undefined,
): Promise<PinnedFile> {
  const object = { Body, ContentType: contentTypeOf(location), ...conditionHeaders(only) };
  for (let failures = 1; ; failures++) {
    try {
      const reply = await onCondition(connection, location, only, () =>
        connection.send(location, (address) => new PutObjectCommand({ ...address, ...object })),
      );
      return { location, bytes: Body.length, version: await versionWritten(connection, location, reply.ETag) };
    } catch (error) {
      // 409 means that another write to the key was under way. The SDK does not retry it.
      if (httpStatusOf(error) !== 409 || failures === connection.patience.tries) throw error;
      await connection.backOff(failures);
    }
  }
}

/** Parts are indexed from 0 and may be sent in any order. The upload begins with the first. */
export class MultipartUpload {
  readonly #connection: S3Connection;
  readonly #location: string;
  readonly #only: Precondition | undefined;
  readonly #uniqueValue = randomUUID();
  readonly #etags: (string | undefined)[] = [];
  #id: Promise<string | undefined> | undefined;
  #bytes = 0;

  constructor(connection: S3Connection, location: string, only?: Precondition) {
    this.#only = only;
    this.#connection = connection;
    this.#location = location;
  }

  async upload(index: number, content: Uint8Array): Promise<void> {
    const part = { UploadId: await this.#begin(), PartNumber: index + 1, Body: content };
    const reply = await this.#connection.send(
      this.#location,
      (address) => new UploadPartCommand({ ...address, ...part }),
    );
    this.#etags[index] = reply.ETag;
    this.#bytes += content.length;
  }

  async copy(index: number, source: PinnedFile, start: number, end: number): Promise<void> {
    const { Bucket, Key } = addressOf(source.location);
    const part = {
      UploadId: await this.#begin(),
      PartNumber: index + 1,
      CopySource: `${Bucket}/${Key.split('/').map(encodeURIComponent).join('/')}`,
      CopySourceIfMatch: toETag(source.version),
      CopySourceRange: end - start === source.bytes ? undefined : `bytes=${start}-${end - 1}`,
    };
    try {
      const reply = await this.#connection.send(
        this.#location,
        (address) => new UploadPartCopyCommand({ ...address, ...part }),
      );
      this.#etags[index] = reply.CopyPartResult?.ETag;
      this.#bytes += end - start;
    } catch (error) {
      throw isPinBroken(error) ? fileChanged(source.location, error) : error;
    }
  }

  async complete(): Promise<PinnedFile> {
    const location = this.#location;
    const Parts = Array.from(this.#etags, (ETag, index) => ({ ETag, PartNumber: index + 1 }));
    const upload = { UploadId: await this.#begin(), MultipartUpload: { Parts }, ...conditionHeaders(this.#only) };
    const connection = this.#connection;
    const reply = await onCondition(connection, location, this.#only, () =>
      connection.send(location, (address) => new CompleteMultipartUploadCommand({ ...address, ...upload })),
    ).catch(async (error) => {
      // 409 means that another write came between, after which S3 wants the upload begun again.
      if (this.#only && httpStatusOf(error) === 409) throw new VersionDiffers(location, error);
      // If a reply was lost, the SDK's next try finds the upload gone and the object in its place.
      if (error.name !== 'NoSuchUpload') throw error;
      const found = await head(connection, location).catch(() => undefined);
      if (found?.Metadata?.[UPLOAD_FIELD] !== this.#uniqueValue) throw error;
      return found;
    });
    return { location, bytes: this.#bytes, version: await versionWritten(connection, location, reply.ETag) };
  }

  async abort(): Promise<void> {
    try {
      const UploadId = await this.#id;
      if (UploadId === undefined) return;
      await this.#connection.send(
        this.#location,
        (address) => new AbortMultipartUploadCommand({ ...address, UploadId }),
      );
    } catch {
      // The fault that led here is the one to report. The stack's buckets clear stale uploads themselves.
    }
  }

  #begin(): Promise<string | undefined> {
    const object = { ContentType: contentTypeOf(this.#location), Metadata: { [UPLOAD_FIELD]: this.#uniqueValue } };
    this.#id ??= this.#connection
      .send(this.#location, (address) => new CreateMultipartUploadCommand({ ...address, ...object }))
      .then((reply) => reply.UploadId);
    return this.#id;
  }
}

const PARTS_IN_FLIGHT = 3;
const FIRST_BUFFER_BYTES = 64 * KIB;

/**
 * A part's size depends on its index alone, so the same bytes always give the same ETag.
 * It doubles every 1,000 parts, which fits 8 TB in S3's 10,000.
 */
function partBytes(index: number): number {
  return 8 * MIB * 2 ** Math.floor(index / 1000);
}

/** Sends buffers, since the SDK cannot retry a stream. A file of one part is a plain put. */
export class S3Writer implements FileWriter {
  readonly #location: string;
  readonly #upload: MultipartUpload;
  readonly #put: (content: Uint8Array) => Promise<PinnedFile>;
  /** Each resolves with its buffer, for another part to use. */
  readonly #inFlight: Promise<Buffer>[] = [];
  #buffer: Buffer = Buffer.alloc(0);
  #used = 0;
  #partsSent = 0;
  #ended = false;

  constructor(location: string, upload: MultipartUpload, put: (content: Uint8Array) => Promise<PinnedFile>) {
    this.#location = location;
    this.#upload = upload;
    this.#put = put;
  }

  write(bytes: Uint8Array): Promise<void> {
    return this.#guarded(async () => {
      for (let done = 0; done < bytes.length; ) {
        if (this.#used === partBytes(this.#partsSent)) await this.#sendPart();
        const count = Math.min(bytes.length - done, partBytes(this.#partsSent) - this.#used);
        this.#reserve(this.#used + count);
        copyBytes(bytes.subarray(done, done + count), this.#buffer, this.#used);
        this.#used += count;
        done += count;
      }
    });
  }

  finish(): Promise<PinnedFile> {
    return this.#guarded(async () => {
      this.#ended = true;
      if (this.#partsSent === 0) return this.#put(this.#buffer.subarray(0, this.#used));
      await this.#sendPart();
      await Promise.all(this.#inFlight);
      return this.#upload.complete();
    });
  }

  async abort(): Promise<void> {
    if (!this.#ended) await this.#discard();
  }

  async #discard(): Promise<void> {
    this.#ended = true;
    // A part that lands after the abort would be kept, and billed.
    await Promise.allSettled(this.#inFlight);
    await this.#upload.abort();
  }

  async #guarded<T>(step: () => Promise<T>): Promise<T> {
    if (this.#ended) throw new Error(`The write of ${this.#location} has already ended.`);
    try {
      return await step();
    } catch (error) {
      await this.#discard();
      throw explainS3Error(error, 'write', this.#location);
    }
  }

  #reserve(bytes: number): void {
    if (bytes <= this.#buffer.length) return;
    const whole = partBytes(this.#partsSent);
    const doubled = Math.max(bytes, 2 * this.#buffer.length, FIRST_BUFFER_BYTES);
    const grown = Buffer.allocUnsafe(this.#partsSent > 0 ? whole : Math.min(whole, doubled));
    this.#buffer.copy(grown, 0, 0, this.#used);
    this.#buffer = grown;
  }

  async #sendPart(): Promise<void> {
    const buffer = this.#buffer;
    const sent = this.#upload.upload(this.#partsSent++, buffer.subarray(0, this.#used)).then(() => buffer);
    // The part is awaited later, which raises its failure. Until then Node must not take that for unhandled.
    sent.catch(() => {});
    this.#inFlight.push(sent);
    this.#used = 0;
    const freed = this.#inFlight.length < PARTS_IN_FLIGHT ? undefined : await this.#inFlight.shift();
    this.#buffer = freed ?? Buffer.alloc(0);
  }
}
