import { setTimeout } from 'node:timers/promises';
import {
  type $Command,
  S3Client,
  type S3ClientConfig,
  type S3ClientResolvedConfig,
  type ServiceInputTypes,
  type ServiceOutputTypes,
} from '@aws-sdk/client-s3';
import { AWS_TIMEOUTS, addressOf, type S3Address } from '../storage.ts';
import { CrawlWatch } from './crawl-watch.ts';
import { Pacer } from './pacer.ts';
import { bucketRegionOf } from './s3-errors.ts';

/** How to retry the faults that the SDK does not: a download that breaks, conditional writes that collide, and throttling. */
export interface Patience {
  /** Tries in a row that may bring no progress. */
  tries: number;
  /** The longest pause before the second try. It doubles with each. Throttled requests go up to ten of these apart. */
  backoffMs: number;
  /** How long a body may send nothing while it is waited for. */
  stallMs: number;
}

export const DEFAULT_PATIENCE: Patience = { tries: 6, backoffMs: 100, stallMs: 15_000 };

/** Any region will do for a user who has set none, since S3 answers with the bucket's own. */
const FIRST_REGION = 'us-east-1';

/** A merge keeps more downloads open than the SDK's own limit of 50 sockets allows. */
const AGENT = { maxSockets: 128 };

export function createS3Client(overrides: S3ClientConfig = {}): S3Client {
  let region: Promise<string> | undefined;
  return new S3Client({
    region: () => (region ??= new S3Client().config.region().catch(() => FIRST_REGION)),
    // For broken connections and S3's own faults. Among a run's million requests, some fail three times in a row.
    maxAttempts: 8,
    // S3 sends no checksum with a range of an object, and nearly every read here is a range.
    responseChecksumValidation: 'WHEN_REQUIRED',
    requestHandler: { ...AWS_TIMEOUTS, httpAgent: AGENT, httpsAgent: AGENT },
    ...overrides,
  });
}

export const toETag = (version: string): string => `"${version}"`;

export function toVersion(etag: string | undefined): string {
  if (!etag) throw new Error('the reply has no ETag');
  return etag.replaceAll('"', '');
}

/** Sends each request to its bucket's region, and remembers that. The SDK's own redirects repeat for every request. */
export class S3Connection {
  readonly patience: Patience;
  readonly crawlWatch: CrawlWatch;
  readonly #pacer: Pacer;
  readonly #home: S3Client;
  readonly #elsewhere = new Map<string, { region: string; client: S3Client }>();

  constructor(home: S3Client, patience: Patience) {
    this.patience = patience;
    this.#pacer = new Pacer(10 * patience.backoffMs);
    this.crawlWatch = new CrawlWatch(this.#pacer);
    this.#home = this.#paced(home);
  }

  async send<Input extends ServiceInputTypes, Output extends ServiceOutputTypes>(
    location: string,
    commandFor: (
      address: S3Address,
    ) => $Command<Input, Output, S3ClientResolvedConfig, ServiceInputTypes, ServiceOutputTypes>,
    abortSignal?: AbortSignal,
  ): Promise<Output> {
    const address = addressOf(location);
    const request = (client: S3Client): Promise<Output> =>
      client.send(commandFor(address), abortSignal && { abortSignal });
    const client = this.#elsewhere.get(address.Bucket)?.client ?? this.#home;
    try {
      return await request(client);
    } catch (error) {
      const region = bucketRegionOf(error);
      if (region === undefined || region === (await client.config.region())) throw error;
      const { credentials, requestHandler, endpoint } = client.config;
      const moved = this.#paced(createS3Client({ region, credentials, requestHandler, endpoint }));
      this.#elsewhere.set(address.Bucket, { region, client: moved });
      return request(moved);
    }
  }

  /** Undefined if the bucket is in the home region, or has had no request yet. */
  otherRegionOf(location: string): string | undefined {
    return this.#elsewhere.get(addressOf(location).Bucket)?.region;
  }

  backOff(failures: number): Promise<void> {
    return setTimeout(Math.random() * this.patience.backoffMs * 2 ** (failures - 1));
  }

  /** This step comes after the SDK's own retries, so they never see a request that was only throttled. */
  #paced(client: S3Client): S3Client {
    client.middlewareStack.add((next) => (request) => this.#pacer.send(() => next(request)), {
      step: 'finalizeRequest',
    });
    return client;
  }
}
