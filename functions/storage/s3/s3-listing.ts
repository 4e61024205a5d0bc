import {
  type _Object,
  type HeadObjectOutput,
  ListObjectsV2Command,
  type ListObjectsV2Request,
} from '@aws-sdk/client-s3';
import { addressOf, type ListedFile, type ListOptions } from '../storage.ts';
import { type S3Connection, toVersion } from './s3-connection.ts';
import { explainS3Error } from './s3-errors.ts';

const LAST_CHARACTER = '\u{10ffff}';
const ARCHIVE_CLASSES = ['GLACIER', 'DEEP_ARCHIVE'];
/** Directory buckets archive nothing, and do not take the request for a restore's status. */
const DIRECTORY_BUCKET = /--x-s3$/;

export async function* listObjects(
  connection: S3Connection,
  folder: string,
  { prefix = '', skipFolder }: ListOptions,
): AsyncGenerator<ListedFile> {
  const { Bucket, Key: folderKey } = addressOf(folder);
  const request: ListObjectsV2Request = { Bucket, Prefix: folderKey + prefix };
  if (!DIRECTORY_BUCKET.test(Bucket)) request.OptionalObjectAttributes = ['RestoreStatus'];
  let from: Pick<ListObjectsV2Request, 'ContinuationToken' | 'StartAfter'> = {};
  for (;;) {
    const page = await connection
      .send(folder, () => new ListObjectsV2Command({ ...request, ...from }))
      .catch((error) => Promise.reject(explainS3Error(error, 'list', folder)));
    let path = '';
    for (const object of page.Contents ?? []) {
      path = object.Key?.slice(folderKey.length) ?? '';
      if (path !== '' && !path.endsWith('/')) yield describeListed(connection, folder + path, object);
    }
    if (!page.NextContinuationToken) return;
    // A page that ends in an unwanted folder jumps past it, however much it holds.
    const unwanted = skipFolder && !path.includes(LAST_CHARACTER) ? foldersOf(path).find(skipFolder) : undefined;
    from =
      unwanted === undefined
        ? { ContinuationToken: page.NextContinuationToken }
        : { StartAfter: `${folderKey}${unwanted}/${LAST_CHARACTER}` };
  }
}

export function describeHead(connection: S3Connection, location: string, head: HeadObjectOutput): ListedFile {
  const RestoreStatus = { IsRestoreInProgress: head.Restore?.includes('ongoing-request="true"') };
  const file = describeListed(connection, location, { ...head, Size: head.ContentLength, RestoreStatus });
  // Only a HEAD shows that Intelligent-Tiering has moved an object to one of its archive tiers.
  return head.ArchiveStatus ? { ...file, archived: true } : file;
}

function describeListed(connection: S3Connection, location: string, object: _Object): ListedFile {
  const { Size = 0, ETag, LastModified = new Date(0), StorageClass = 'STANDARD', RestoreStatus } = object;
  // HEAD gives times to the second and a listing may give more, so both are cut to agree.
  const second = new Date(Math.floor(LastModified.getTime() / 1000) * 1000);
  const file: ListedFile = { location, bytes: Size, version: toVersion(ETag), modified: second.toISOString() };
  const restored = RestoreStatus?.IsRestoreInProgress === false;
  const otherRegion = connection.otherRegionOf(location);
  if (StorageClass !== 'STANDARD') file.storageClass = StorageClass;
  if (ARCHIVE_CLASSES.includes(StorageClass) && !restored) file.archived = true;
  if (otherRegion) file.otherRegion = otherRegion;
  return file;
}

/** `a/b/c.csv` is in the folders `a` and `a/b`. */
function foldersOf(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}
