/* Checks the expressions of `totals` and `having`. */
import { nearest } from '../errors.ts';
import { columnKey } from '../values/text.ts';
import { type DerivedColumn, type Expression, replaceTerms } from './expression.ts';
import { type ExpressionPlace, invalidAt, parseDerive, parseExpression } from './parse-expression.ts';
import { groupColumns, type TopNJob } from './top-n.ts';

export interface ParsedTotals {
  totals: DerivedColumn[];
  having: Expression | undefined;
}

/** The command checks a job before Plan reads it, and a job may have hundreds of totals. */
let latest: { written: string; parsed: ParsedTotals } | undefined;

/** Throws if an expression is wrong. */
export function parseTotals(job: TopNJob): ParsedTotals {
  const written = JSON.stringify([job.totals, job.having, job.derive, groupColumns(job)]);
  if (latest?.written !== written) latest = { written, parsed: parseAfresh(job) };
  return latest.parsed;
}

function parseAfresh(job: TopNJob): ParsedTotals {
  const derived = parseDerive(job.derive ?? {});
  const group = groupColumns(job).map(String);
  const names = Object.keys(job.totals ?? {});
  const totals: DerivedColumn[] = [];

  const parse = (source: string, place: ExpressionPlace): Expression => {
    const usable = [...group, ...totals.map(({ name }) => name)];
    const known = [...derived.filter(({ name }) => isAmong(name, group)), ...totals];
    const expression = parseExpression(source, { ...place, known, aggregatesOver: derived });
    return replaceTerms(expression, (term) => {
      if (term.kind !== 'column' || isAmong(term.name, usable)) return undefined;
      throw invalidAt(place.field, source, term.at, adviceOn(term.name, usable, names.slice(totals.length + 1)));
    });
  };

  for (const [name, source] of Object.entries(job.totals ?? {})) {
    const field = `totals.${name}`;
    totals.push({ name, field, expression: parse(source, { field }) });
  }
  return {
    totals,
    having: job.having === undefined ? undefined : parse(job.having, { field: 'having', isCondition: true }),
  };
}

function isAmong(name: string, names: string[]): boolean {
  return names.some((each) => columnKey(each) === columnKey(name));
}

function adviceOn(name: string, usable: string[], later: string[]): string {
  if (isAmong(name, later)) return `"${name}" is a later total. A total may use only those before it`;
  const meant = nearest(name, usable);
  const written = /^[a-z_]\w*$/i.test(name) ? name : `"${name.replaceAll('"', '""')}"`;
  const advice = `Put it inside an aggregate, as in max(${written}), or add it to "groupBy"`;
  return `"${name}" is neither a total nor one of the group's columns${meant ? ` (did you mean "${meant}"?)` : ''}. ${advice}`;
}
