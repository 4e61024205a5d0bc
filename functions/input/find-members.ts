/* Where each record names its own members, a job that takes them all must know more of them than a sample shows. */

import { withKernel } from '../kernel/kernel.ts';
import { MIB } from '../limits.ts';
import type { Storage } from '../storage/storage.ts';
import { columnKey } from '../values/text.ts';
import type { FormatRequest, TypedFile } from './format-request.ts';
import { loadInputFormat } from './formats/list.ts';
import { openTable } from './open-table.ts';
import { ReadAhead } from './read-ahead.ts';
import type { NamedFile } from './sources/source-file.ts';
import type { FileFormat } from './table-sample.ts';

export interface MemberSearch {
  files: number;
  bytes: number;
}

/** A join's result has every member of its key files. The input may be far more than Plan has time for. */
export const IN_ALL: MemberSearch = { files: Number.POSITIVE_INFINITY, bytes: Number.POSITIVE_INFINITY };
export const AT_THE_START: MemberSearch = { files: 500, bytes: 32 * MIB };

/** The members' names, in the order that they first occur. Undefined if the job writes none besides those of `first`. */
export async function findMembers(
  storage: Storage,
  files: NamedFile[],
  request: Omit<FormatRequest, 'file'>,
  first: TypedFile & { format: FileFormat },
  most: MemberSearch,
): Promise<string[] | undefined> {
  const { createMemberScanner } = await loadInputFormat(first.type);
  if (!createMemberScanner) return undefined;
  const members = new Set(first.format.names?.slice(0, first.format.ownWidth));
  const sampled = members.size;
  const searched = files.slice(0, most.files);
  const ahead = new ReadAhead(
    storage,
    searched.map(({ file }) => file),
  );
  await withKernel(undefined, async (kernel) => {
    const scanner = createMemberScanner(kernel, storage, members);
    let bytesLeft = most.bytes;
    for (const [place, { name, file }] of searched.entries()) {
      if (bytesLeft <= 0) break;
      const asked = { ...request, file: name, like: first.format, first };
      const open = await openTable(storage, file, asked, ahead.take(place));
      if (!open) continue;
      const extent = { data: open.data, atLeastBytes: bytesLeft };
      await scanner.scan({ file, request: asked, format: open.table.format, extent }).finally(() => open.data.close());
      bytesLeft -= file.bytes;
    }
  }).finally(() => ahead.close());
  // Every column costs time in every row, so one that is never written is left out.
  const named = request.joined?.map((ref) => columnKey(String(ref)));
  const wanted = [...members].filter(
    (member, place) => place < sampled || request.takesAll || named?.includes(columnKey(member)),
  );
  return wanted.length > sampled ? wanted : undefined;
}
