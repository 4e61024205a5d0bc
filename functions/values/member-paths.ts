/* The paths of JSON's members, and which names and paths a person would take for the same column. */
import { columnKey, looseName } from './text.ts';

export interface Member {
  /** As a job would name it, such as `user.id` or `items[0]`. */
  path: string;
  /** A string's text, or a number as written. Undefined for an object, a list and null. */
  text?: string;
  isNumber?: boolean;
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[^\s,:{}[\]"]+/g;

/** Each value inside valid JSON, in order. Unlike `JSON.parse`, it keeps members that are given twice, and every digit. */
export function listMembers(json: string, root = ''): Member[] {
  const members: Member[] = [];
  /** For each list that is open its next index, and for each object the name that awaits its value. */
  const open: { path: string; next: number | string | undefined }[] = [];
  for (const [token] of json.matchAll(TOKEN)) {
    const parent = open.at(-1);
    if (token === '}' || token === ']') open.pop();
    else if (parent && parent.next === undefined) parent.next = JSON.parse(token);
    else {
      let path = root;
      if (typeof parent?.next === 'number') path = `${parent.path}[${parent.next++}]`;
      else if (parent) [path, parent.next] = [`${parent.path}${parent.path && '.'}${parent.next}`, undefined];
      if (token === '{' || token === '[') open.push({ path, next: token === '[' ? 0 : undefined });
      if (parent) members.push({ path, ...scalarOf(token) });
    }
  }
  return members;
}

/** `token` is a JSON value, or the bracket that opens one. */
export function scalarOf(token: string): Omit<Member, 'path'> {
  if (token[0] === '"') return { text: JSON.parse(token) };
  return /^[[{n]/.test(token) ? {} : { text: token, isNumber: !/^[tf]/.test(token) };
}

/**
 * How many steps into `path` it has a run of steps that is loosely `name`: 0 for `userId` or `user_id.value`, and 1 for
 * `data.user_id`. Undefined if it has none.
 */
export function depthOfName(path: string, name: string): number | undefined {
  const [steps, sought] = [path.split('.').map(looseName), looseName(name)];
  if (sought === '') return undefined;
  for (let start = 0; start < steps.length; start++) {
    let run = '';
    for (let end = start; end < steps.length && sought.startsWith(run); end++) {
      run += steps[end];
      if (run === sought) return start;
    }
  }
  return undefined;
}

/** The first path that a record has twice, if it is the path of one of these columns or leads to one. */
export function repeatedPath(members: Member[], columns: string[]): string | undefined {
  const seen = new Set<string>();
  const leadsToColumn = (path: string): boolean =>
    columns.some((name) =>
      `${columnKey(name).replaceAll('[', '.[')}.`.startsWith(`${columnKey(path).replaceAll('[', '.[')}.`),
    );
  return members.find(({ path }) => seen.size === seen.add(path).size && leadsToColumn(path))?.path;
}

/** Whether a cell's text is a list or an object in JSON. */
export function isContainer(text: string): boolean {
  try {
    return /^[[{]/.test(text) && Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}
