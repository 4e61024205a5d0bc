import { MAX_FILES } from '../../limits.ts';
import { displayName, type Place } from '../../storage/locations.ts';
import { folderOf } from '../../storage/storage.ts';
import type { Found } from './folder-search.ts';
import type { PassedOverFile } from './passed-over.ts';
import { commonStart, type InputFile, passOver, tooManyFiles } from './source-file.ts';

/** What several paths lead to, each file once. */
export class GatheredFiles {
  readonly #place: Place;
  readonly #files = new Map<string, InputFile>();
  readonly #folders = new Set<string>();
  readonly #passedOver = new Map<string, PassedOverFile>();
  readonly #hiddenData: string[] = [];
  readonly #published: string[] = [];

  constructor(place: Place) {
    this.#place = place;
  }

  add({ folder, files, hiddenData, published, passedOver }: Found): void {
    for (const file of files) {
      const identity = file.linkTarget ?? file.location;
      const other = this.#files.get(identity);
      const [read, unread] = other && likeness(other) >= likeness(file) ? [other, file] : [file, other];
      this.#files.set(identity, read);
      if (unread) this.#passedOver.set(unread.location, passOver(unread, folder, 'link'));
    }
    if (this.#files.size > MAX_FILES) throw tooManyFiles();
    if (files.length > 0) this.#folders.add(folder);
    if (hiddenData) this.#hiddenData.push(hiddenData);
    for (const location of published ?? []) this.#published.push(location);
    for (const file of passedOver) this.#passedOver.set(file.location, file);
  }

  has(location: string): boolean {
    return this.#files.has(location);
  }

  get files(): InputFile[] {
    return [...this.#files.values()];
  }

  get root(): string {
    return folderOf(commonStart(this.#folders));
  }

  /** Another path may have named a file that one passed over. */
  get passedOver(): PassedOverFile[] {
    const read = new Set(this.#passedOver.size > 0 ? this.files.map(({ location }) => location) : []);
    const unread = [...this.#passedOver.values()].filter(({ location }) => !read.has(location));
    return unread.sort((a, b) => (a.location < b.location ? -1 : 1));
  }

  get warnings(): string[] {
    const about = (locations: string[], reason: string): string[] => {
      const location = locations.find((candidate) => !this.#files.has(candidate));
      return location === undefined ? [] : [`${displayName(this.#place, location)} was passed over, as ${reason}`];
    };
    return [
      ...about(
        this.#hiddenData,
        'a name in its path starts with "_" or ".". If such files are data, name them, or give a glob that spells that character.',
      ),
      ...about(this.#published, 'a run published it. To read it too, name it.'),
    ];
  }
}

/** How many names at the end of a file's path are those of its real path. Of several paths to it, a link has fewer. */
function likeness({ location, linkTarget }: InputFile): number {
  if (linkTarget === undefined) return Number.POSITIVE_INFINITY;
  const [names, realNames] = [location, linkTarget].map((path) => path.split('/').reverse());
  return names.findIndex((name, place) => name !== realNames[place]);
}
