/* Whether a column holds numbers, dates or text, where an expression does not say and its sample must. */
import type { Fix } from '../errors.ts';
import type { KindProbe } from '../expr/kind-prober.ts';
import { commonest, HEAD_ROWS } from '../input/table-sample.ts';
import { question } from '../question.ts';
import type { Expression } from '../schema/expression.ts';
import { rewriting } from '../schema/parse-expression.ts';
import { parseDate } from '../values/dates.ts';
import { kindOf, type ValueKind } from '../values/values.ts';
import type { Binder, BoundTerm } from './expression-host.ts';
import { storesDates } from './value-style.ts';

const CASTS = { number: 'decimal', date: 'timestamp', text: 'varchar' };
const KIND_WORDS = { number: 'numbers', date: 'dates', text: 'text' };

function kindsOf(cells: Iterable<string>): ValueKind[] {
  return [...cells].flatMap((cell) => kindOf(cell) ?? []);
}

function casting(term: Expression, kind: ValueKind): Fix[] {
  return rewriting(term, (written) => `cast(${written} as ${CASTS[kind]})`);
}

/** What most of its values are: in the first file's sample or, if that has none, in this one's. */
export function sampledKind(binder: Binder, { term, column }: BoundTerm): ValueKind | undefined {
  const { table } = binder.file;
  const commonestIn = (cells: Iterable<string>): ValueKind | undefined => commonest(kindsOf(cells))?.value;
  const find = (): ValueKind | undefined =>
    commonestIn([...table.cells(column, HEAD_ROWS), ...table.spreadCells(column)]) ??
    commonestIn(new Set(table.cells(column)));
  return table.valueKind(column) ?? binder.file.settleKind(binder.nameOf(term), find, 'first');
}

/** Has the scan confirm what `NA` is taken for. Text in the first file's sample has settled that already. */
export function probeKind(binder: Binder, { term, column }: BoundTerm, takesNaFor: KindProbe['takesNaFor']): void {
  const { table, probes } = binder.file;
  const name = binder.nameOf(term);
  const [kind, cell] = [table.valueKind(column), table.addedAt(column)?.text];
  if (cell === null || binder.file.firstKindOf(name) === 'text') return;
  if (probes.some((probe) => probe.name === name && probe.takesNaFor === takesNaFor)) return;
  const casts = { number: casting(term, 'number'), date: casting(term, 'date'), text: casting(term, 'text') };
  probes.push({ name, column, takesNaFor, casts, known: kind ? { kind } : cell === undefined ? undefined : { cell } });
}

/** In text order 10 comes before 9, so that is chosen only if every sampled value is text. */
export function sampledOrder(binder: Binder, operands: BoundTerm[]): ValueKind {
  const { table, request } = binder.file;
  const shown = operands.map(({ term, column }) => {
    const stated = table.valueKind(column);
    const kinds = stated ? [stated] : kindsOf(new Set(table.cells(column)));
    const first = binder.file.settleKind(binder.nameOf(term), () => commonest(kinds)?.value, 'each');
    return first === undefined ? kinds : [first, ...kinds];
  });
  const all = shown.flat();
  const kinds = [...new Set(all)].sort(
    (a, b) => all.filter((kind) => kind === b).length - all.filter((kind) => kind === a).length,
  );
  if (kinds.length === 1 && (kinds[0] !== 'text' || shown.every((found) => found.length > 0))) return kinds[0];
  const { term } =
    operands[
      Math.max(
        0,
        shown.findIndex((found) => new Set(found).size !== 1),
      )
    ];
  const found = kinds.length > 1 ? `both ${kinds.map((kind) => KIND_WORDS[kind]).join(' and ')}` : 'no value';
  const casts = new Set([
    ...kinds,
    ...(kinds.length > 1 ? (['text'] as const) : (['number', 'date', 'text'] as const)),
  ]);
  const fixes = [...casts].flatMap((kind) => casting(term, kind));
  const problem = `${request.file}: ${binder.label} compares what is at character ${term.at + 1}, where the first rows have ${found}.`;
  throw question(`${problem} Say how, with cast(x as decimal), cast(x as timestamp) or cast(x as varchar).`, fixes);
}

/** Such a column would make every row bad, with no word of what to do. */
export function refuseEpochNumbers(binder: Binder, { term, column }: BoundTerm): void {
  const { table, request } = binder.file;
  if (storesDates(table, column)) return;
  const cells = table
    .cells(column, HEAD_ROWS)
    .map((cell) => cell.trim())
    .filter(kindOf);
  if (cells.length === 0 || !cells.every((cell) => /^\d{9,19}(?:\.\d+)?$/.test(cell) && !parseDate(cell))) return;
  const zeros = 3 * Math.round((cells[0].split('.')[0].length - 10) / 3);
  const seconds = (written: string): string =>
    `from_unixtime(${zeros > 0 ? `${written} / 1${'0'.repeat(zeros)}` : written})`;
  const problem = `${request.file}: ${binder.label} needs a time at character ${term.at + 1}, where the file has numbers.`;
  throw question(
    `${problem} If they count from 1970, write ${seconds(term.kind === 'column' ? term.name : 'x')}.`,
    rewriting(term, seconds),
  );
}
