/* What a file in shapes/ exports as `SHAPES`: the same work as a job and as SQL. */
import { readdirSync } from 'node:fs';
import { MB } from './data.ts';

export const SIZE = 500 * MB;

/** `target` is the least that DuckDB's CPU time over rowsift's may be. */
export type Shape = [name: string, target: number | undefined, contest: () => Contest | Promise<Contest>];

export interface Contest {
  job: object;
  sql: string;
  /** For `polars.ts`: the columns whose product is summed, with their types. With none, rows are counted. */
  polars?: Record<string, 'cents' | 'integer'>;
  delimiter?: string;
  /** Whether both programs write Parquet. The results are then compared by a digest of their rows. */
  isParquet?: boolean;
  /** Reads rowsift's result as a header and rows, where it is not `result.csv`. */
  readResult?: (folder: string) => string[][];
  /** Puts a row in a form that both programs' spellings share. */
  normalize?: (row: string[]) => string[];
}

/** Other columns are text. Of the schemas and buffer sizes tried, these were DuckDB's fastest. */
export function csv(path: string, names: string[], options = '', types: Record<string, string> = {}): string {
  const columns = names.map((name) => `'${name}': '${types[name] ?? 'VARCHAR'}'`).join(', ');
  return `read_csv('${path}', auto_detect = false, header = true, columns = {${columns}}${options})`;
}

export async function allShapes(): Promise<Shape[]> {
  const shapes: Shape[] = [];
  for (const file of readdirSync(new URL('./shapes/', import.meta.url)).sort()) {
    shapes.push(...(await import(`./shapes/${file}`)).SHAPES);
  }
  return shapes;
}
