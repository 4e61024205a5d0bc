/* The items of `input` or `keys` that are manifests: which of them to read, and whether two would count the same rows. */
import pMap from 'p-map';
import { RowsiftError } from '../../../errors.ts';
import { question } from '../../../question.ts';
import type { ManifestItem } from '../../../schema/fields.ts';
import { displayName, resolveFolder } from '../../../storage/locations.ts';
import { folderOf, type ListedFile } from '../../../storage/storage.ts';
import type { FileFields } from '../file-fields.ts';
import type { Found, SearchRules } from '../folder-search.ts';
import { commonStart, type InputFile } from '../source-file.ts';
import type { AwsManifest } from './aws-manifests.ts';
import { type Manifest, pinListed, readManifest } from './read-manifest.ts';

const MANIFESTS_AT_ONCE = 8;

interface ReadManifest {
  item: ManifestItem;
  name: string;
  manifest: Manifest;
  files: InputFile[];
}

export class ManifestInputs {
  readonly #rules: SearchRules;
  readonly #fields: FileFields;
  readonly #bySubject = new Map<string, ReadManifest>();

  constructor(rules: SearchRules, fields: FileFields) {
    this.#rules = rules;
    this.#fields = fields;
  }

  /** `found` has the manifests that the item matches. */
  async filesOf(item: ManifestItem, found: Found): Promise<Found> {
    const isFolder = found.folder === resolveFolder(this.#rules.place, item.manifest);
    if (isFolder) {
      const advice = 'Name the manifest in it, or give a glob such as "inventory/*/manifest.json".';
      throw new RowsiftError('InvalidJob', `The manifest "${item.manifest}" is a folder. ${advice}`);
    }
    const chosen = item.latest ? found.files.slice(-1) : found.files;
    const manifests = await pMap(chosen, (file) => this.#read(file), { concurrency: MANIFESTS_AT_ONCE });
    const lists: InputFile[][] = [];
    // One at a time, so that two that clash are found before the files of hundreds more are looked for.
    for (const [index, manifest] of manifests.entries()) {
      const { location } = chosen[index];
      const columns = 'paths' in manifest ? undefined : manifest.columns;
      const files = (await pinListed(this.#rules, location, manifest)).map((file) => ({ ...file, columns }));
      this.#refuseRepeat({ item, name: displayName(this.#rules.place, location), manifest, files }, manifests);
      lists.push(files);
    }
    const files = lists.flat();
    const common = commonStart(files.map(({ location }) => location));
    return { folder: folderOf(common), files, earlierResults: [], passedOver: [] };
  }

  async #read(file: ListedFile): Promise<Manifest> {
    const { storage, place } = this.#rules;
    const name = displayName(place, file.location);
    const manifest = await readManifest(storage, file, name);
    if ('paths' in manifest || manifest.listedIn === undefined) return manifest;
    const list = await storage.stat(file.location.replace(/[^/]*$/, () => manifest.listedIn as string));
    if (list) return readManifest(storage, list, displayName(place, list.location));
    throw new RowsiftError('BadInput', `${name} has no ${manifest.listedIn} beside it, which lists the files.`);
  }

  /** `matched` are all the manifests of its item. */
  #refuseRepeat(read: ReadManifest, matched: Manifest[]): void {
    const listOf = ({ files }: ReadManifest): string =>
      files
        .map((file) => file.linkTarget ?? file.location)
        .sort()
        .join('\0');
    for (const subject of subjectsOf(read.manifest)) {
      const other = this.#bySubject.get(subject);
      if (!other) this.#bySubject.set(subject, read);
      if (!other || listOf(other) === listOf(read)) continue;
      const { subjectName } = read.manifest as AwsManifest;
      const problem = `${other.name} and ${read.name} are two versions of ${subjectName}, so its rows would count twice.`;
      // With several inventories or periods in one glob, the last match would leave the others out.
      if (other.item !== read.item || !matched.every((manifest) => subjectsOf(manifest).includes(subject))) {
        throw question(`${problem} Match one manifest for each, or give each an item of its own with "latest".`, []);
      }
      const items = this.#fields.items.map((item) => (item === read.item ? { ...item, latest: true } : item));
      throw question(problem, [this.#fields.fix({ items })]);
    }
  }
}

function subjectsOf(manifest: Manifest): string[] {
  return 'paths' in manifest ? [] : manifest.subjects;
}
