/* A ranking as bars: in one table, in a card for each `per` group, or with a bar for each of several totals. */
import Big from 'big.js';
import { isoInstant } from '../../values/numbers.ts';
import type { Ranking } from '../summary.ts';
import { type Content, type Html, html, note, numberIn, percent, showCell, table } from './html.ts';

/** The first rows of a top-N's result. */
export interface RankedRows {
  columns: string[] | undefined;
  rows: string[][];
  ranking: Ranking;
  /** How many better rows the job left out. */
  offset: number;
}

export interface Chart {
  content: Content;
  /** The result's columns that it shows in full. */
  columns: (number | undefined)[];
}

/** More would be too narrow to compare. The table below the chart has them all. */
export const MOST_CHARTED_TOTALS = 6;
/** On one scale, the bars of a group that is this much smaller than another would be too short to compare. */
const MOST_SCALE_RATIO = 20;

export function barChart(ranked: RankedRows): Chart | undefined {
  const { rows, ranking } = ranked;
  if (rows.length === 0 || ranking.values.length < rows.length) return undefined;
  if (ranking.totalColumns.length > 1 || ranking.labelColumns.includes(ranking.column ?? -1))
    return totalsChart(ranked);
  if (ranking.type === 'text') return undefined;
  const groups = groupsOf(ranked);
  const hasCards = ranking.perColumns.length > 0 && groups.length < rows.length;
  return {
    content: hasCards ? cards(ranked, groups) : barTable(ranked, groups.flat(), ranking.labelColumns, glyphsOf(ranked)),
    columns: [ranking.column, ...ranking.labelColumns],
  };
}

export function columnName({ columns }: RankedRows, column: number): Content {
  return showCell(columns?.[column] ?? `column ${column + 1}`);
}

interface Place {
  row: number;
  rank: number;
}

/** The rows that are ranked against each other. Tied rows share a rank, and the next one skips as many. */
function groupsOf({ rows, ranking: { values }, offset }: RankedRows): Place[][] {
  const groups: Place[][] = [];
  for (let row = 0; row < rows.length; row++) {
    if (row === 0 || values[row].group !== values[row - 1].group) groups.push([]);
    const group = groups[groups.length - 1];
    const tiedRank = values[row].isTie ? group.at(-1)?.rank : undefined;
    group.push({ row, rank: tiedRank ?? offset + group.length + 1 });
  }
  return groups;
}

function rankedNumbers({ rows, ranking }: RankedRows): number[] {
  return rows.map((_, row) => Number(ranking.values[row].exact));
}

function glyphsOf(ranked: RankedRows, numbers = rankedNumbers(ranked)): Content[] {
  return ranked.ranking.type === 'date' ? datePoints(numbers) : bars(numbers);
}

/** `glyphs` has one for each of `places`. */
function barTable(ranked: RankedRows, places: Place[], labels: number[], glyphs: Content[]): Html {
  const { column, name, type, values } = ranked.ranking;
  const rankedText = (row: number): string => {
    const { exact = '' } = values[row];
    if (column !== undefined) return ranked.rows[row][column];
    return type === 'date' && exact !== '' ? isoInstant(new Big(exact)) : exact;
  };
  const lines = places.map(({ row, rank }, at) => [
    rank,
    ...labels.map((label) => showCell(ranked.rows[row][label])),
    showCell(rankedText(row)),
    html`<div class="track">${glyphs[at]}</div>`,
  ]);
  const heads = [
    'Rank',
    ...labels.map((label) => columnName(ranked, label)),
    column === undefined ? showCell(name ?? 'value') : columnName(ranked, column),
    '',
  ];
  return table(heads, lines, { figures: [0, labels.length + 1], kind: `chart ${type}s` });
}

function cards(ranked: RankedRows, groups: Place[][]): Content {
  const { perColumns, labelColumns, type } = ranked.ranking;
  const numbers = rankedNumbers(ranked);
  const sizes = groups.map((group) => largestSize(group.map(({ row }) => numbers[row]))).filter((size) => size > 0);
  const sharesScale = type === 'date' || Math.max(...sizes) <= MOST_SCALE_RATIO * Math.min(...sizes);
  const shared = glyphsOf(ranked, numbers);
  const labels = labelColumns.filter((column) => !perColumns.includes(column));
  const drawn = groups.map((group) => {
    const glyphs = sharesScale ? group.map(({ row }) => shared[row]) : bars(group.map(({ row }) => numbers[row]));
    const title = perColumns.map(
      (column) =>
        html`<span><small>${columnName(ranked, column)}</small> <bdi>${showCell(ranked.rows[group[0].row][column])}</bdi></span>`,
    );
    return html`<div class="card"><h3>${title}</h3>${barTable(ranked, group, labels, glyphs)}</div>\n`;
  });
  return [
    html`<div class="cards">${drawn}</div>`,
    !sharesScale && note('The groups differ widely in size, so the bars of each have a scale of their own.'),
  ];
}

/** Each total has a scale of its own, as their units differ. */
function totalsChart(ranked: RankedRows): Chart {
  const { rows, ranking } = ranked;
  const { labelColumns } = ranking;
  if (labelColumns.length === 0) {
    const tiles = ranking.totalColumns.map(
      (column) => html`<div><dt>${columnName(ranked, column)}</dt><dd>${showCell(rows[0][column])}</dd></div>`,
    );
    return { content: html`<dl class="tiles">${tiles}</dl>`, columns: ranking.totalColumns };
  }
  const totals = ranking.totalColumns.slice(0, MOST_CHARTED_TOTALS);
  const glyphs = totals.map((column) => bars(rows.map((row) => numberIn(row[column]))));
  const lines = groupsOf(ranked)
    .flat()
    .map(({ row, rank }) => [
      rank,
      ...labelColumns.map((column) => showCell(rows[row][column])),
      ...totals.map((column, at) => html`${showCell(rows[row][column])}<div class="track">${glyphs[at][row]}</div>`),
    ]);
  const heads = ['Rank', ...[...labelColumns, ...totals].map((column) => columnName(ranked, column))];
  const figures = [0, ...totals.map((_, at) => 1 + labelColumns.length + at)];
  return { content: table(heads, lines, { figures, kind: 'totals' }), columns: [...labelColumns, ...totals] };
}

function largestSize(values: number[]): number {
  return Math.max(...values.filter(Number.isFinite).map(Math.abs), 0);
}

/** Bars start at zero, so that their lengths compare. An infinite value runs to the edge, and NaN has no bar. */
function bars(values: number[]): Content[] {
  const largest = largestSize(values) || 1;
  const scaled = values.map((value) => Math.max(-1.1, Math.min(1.1, value / largest)) || 0);
  const low = Math.min(0, ...scaled);
  const span = Math.max(0, ...scaled) - low || 1;
  const zero = low < 0 && html`<i class="zero" style="left:${percent(-low / span)}"></i>`;
  return scaled.map((value, at) => {
    if (Number.isNaN(values[at])) return zero;
    const place = `left:${percent((Math.min(0, value) - low) / span)};width:${percent(Math.abs(value) / span)}`;
    return html`<i${value < 0 && html` class="negative"`} style="${place}"></i>${zero}`;
  });
}

/** Dates have no zero, so each is a point between the earliest and the latest. */
function datePoints(values: number[]): Content[] {
  const known = values.filter(Number.isFinite);
  const earliest = Math.min(...known);
  const span = Math.max(...known) - earliest;
  return values.map(
    (value) =>
      Number.isFinite(value) && html`<i style="left:${percent(span > 0 ? (value - earliest) / span : 0.5)}"></i>`,
  );
}
