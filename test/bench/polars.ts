/* CPU time beside Polars, the fastest peer on CSV group-bys, with the results checked equal. An argument picks cases by name. */
import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { createReadStream, existsSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { parse } from 'csv-parse/sync';
import { allShapes } from './contest.ts';
import {
  besideThis,
  interleave,
  isWanted,
  measureNode,
  measureRowsift,
  OUTPUT,
  printHeader,
  printMachine,
  printRow,
} from './measure.ts';

const RUNS = Number(process.env.BENCH_RUNS ?? 5);
const SHAPES = ['top-20 by count', 'sum of price * quantity', 'top-10 sums'];
/** Later releases need Node 22. */
const VERSION = '0.24.1';
/** Each is the faster for some questions, and the faster one counts. */
const ENGINES = ['streaming', 'in-memory'];

/** Polars is large and only this needs it, so it is no dependency of the project. Returns the package's folder. */
function installPolars(): string {
  const home = besideThis(`../../.cache/polars-${VERSION}-${process.arch}`);
  const library = `${home}/node_modules/nodejs-polars`;
  if (!existsSync(library)) {
    const flags = ['--prefix', home, '--ignore-scripts', '--no-audit', '--no-fund'];
    execFileSync('npm', ['install', ...flags, `nodejs-polars@${VERSION}`], { stdio: ['ignore', 'ignore', 'inherit'] });
  }
  return library;
}

async function headerOf(path: string): Promise<string[]> {
  for await (const line of createInterface(createReadStream(path, { end: 4096 }))) return line.split(',');
  return [];
}

const resultOf = (engine: string) => `${OUTPUT}polars-${engine}.csv`;
const totalsIn = (path: string) =>
  parse(readFileSync(path), { from: 2 }).map(([group, total]) => [group, Number(total)]);

const library = installPolars();
printMachine();
printHeader('One thread', 'rowsift CPU s', 'Polars CPU s', 'Its engine', 'Ratio', 'rowsift MB', 'Polars MB');
for (const [name, , prepare] of await allShapes()) {
  if (!isWanted(name) || !SHAPES.some((start) => name.startsWith(start))) continue;
  const { job, polars } = await prepare();
  const { input, groupBy, n = 10 } = job as { input: string; groupBy: string; n?: number };
  const question = { library, input, names: await headerOf(input), groupBy, factors: polars, n };
  const measurePolars = (engine: string) => () =>
    measureNode([besideThis('./polars-query.cjs'), JSON.stringify({ ...question, engine, result: resultOf(engine) })]);
  const [ours, ...byEngine] = interleave(RUNS, [() => measureRowsift(job), ...ENGINES.map(measurePolars)]);
  for (const engine of ENGINES) deepStrictEqual(totalsIn(resultOf(engine)), totalsIn(`${OUTPUT}result.csv`));
  const [theirs] = byEngine.toSorted((a, b) => a.cpuSeconds - b.cpuSeconds);
  printRow(
    name,
    ...[ours, theirs].map(({ cpuSeconds }) => cpuSeconds.toFixed(2)),
    ENGINES[byEngine.indexOf(theirs)],
    `${(theirs.cpuSeconds / ours.cpuSeconds).toFixed(1)}×`,
    ...[ours, theirs].map(({ peakMb }) => peakMb.toFixed(0)),
  );
}
