import type { Fix } from '../errors.ts';
import type { ColumnRef } from '../schema/fields.ts';
import type { FormatOptions, InputType } from '../schema/format.ts';
import type { ListedColumns, Partitions } from './sources/source-file.ts';
import type { FileFormat } from './table-sample.ts';

export interface TypedFile {
  name: string;
  type: InputType;
}

/** What the job knows about a file before reading it. */
export interface FormatRequest {
  /** The file's name, for messages. */
  file: string;
  options: FormatOptions;
  /** The file's columns that the job refers to. */
  columns: ColumnRef[];
  /** Whether the file may lack columns that the job names, which are then empty. */
  mayLack?: boolean;
  /** Whether paths that are named much like these are to be columns too, where a schema lists them. */
  wantsLookalikes?: boolean | undefined;
  /** The names that the file may lack. They cannot show which line is its header, so they are then left out of `columns`. */
  optionalNames?: string[];
  /** The `name=value` folders in its path. One gives the cell where the file, or a record, lacks a column of that name. */
  folders?: Partitions;
  /** The names in use that folders give, and the first file lacks. They are not in `columns`, though this file may have them. */
  folderColumns?: string[];
  /** What the file's manifest says of its columns. */
  listed?: ListedColumns;
  /** What a join selects. Each may be a column of this file or of the other. */
  joined?: ColumnRef[];
  /** The job's `select`, if it writes all the file's columns without naming them. */
  takesAll?: ColumnRef[];
  /** Every member found in the JSON records of this file and later ones. Set if they are more than the file's sample shows. */
  members?: string[];
  /** The first input's format, as a hint for the later ones. */
  like?: FileFormat;
  /** The run's first file that holds a record. Absent while Plan is looking for it. */
  first?: TypedFile;
  /** Whether it is one of several inputs. */
  hasOthers?: boolean;
  /** Whether the file may be of another type than the first. */
  mayDifferInType?: boolean;
  /** Set only for the key file: the names of the input's key columns, if it has names. */
  keyNames?: string[];
  /** Set only for an input: the fixes that leave these files out of the job. */
  leavingOut?: (files: string[]) => Fix[];
}

/** For two inputs that cannot be read together: the fix that leaves out this one, and the one that leaves out the first. */
export function leavingOutEither({ file, first, leavingOut }: FormatRequest): Fix[] {
  return leavingOut && first ? [...leavingOut([file]), ...leavingOut([first.name])] : [];
}

/** The job field that settles something about this file, quoted for a message. */
export function formatField(request: FormatRequest, field: keyof FormatOptions): string {
  return `"${request.keyNames ? 'keys.' : ''}format.${field}"`;
}
