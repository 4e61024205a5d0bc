/* One run reads a column one way. Each task notes how its files write their values, and Reduce compares the notes. */
import type { Fix, RowsiftError } from '../errors.ts';
import { MOST_PATHS_IN_FIX } from '../input/sources/earlier-results.ts';
import { question } from '../question.ts';
import type { ValueStyle } from '../values/styles.ts';

/** For each column and each of its traits, the first files that have it: at most one more than a fix may name. */
export type StyleNotes = Record<string, Record<string, string[]>>;

const UNIT = 'unit ';
const SHOWS_COMMA = 'shows a decimal comma';
const ASSUMES_POINT = 'assumes a decimal point';

export function noteStyles(notes: StyleNotes, styles: Record<string, ValueStyle>, file: string): void {
  for (const [column, style] of Object.entries(styles)) {
    if (style.type !== 'number') continue;
    const traits = [
      style.unit && UNIT + style.unit,
      style.decimal === ',' && SHOWS_COMMA,
      style.fallback === 'in-doubt' && ASSUMES_POINT,
    ];
    for (const trait of traits) if (trait) note(notes, column, trait, file);
  }
}

/** `notes` are in input order. `leavingOut` gives the fixes that leave files out of the job. */
export function checkStyles(notes: StyleNotes[], leavingOut: (files: string[]) => Fix[]): void {
  const merged: StyleNotes = {};
  for (const [column, traits] of notes.flatMap(Object.entries<StyleNotes[string]>)) {
    for (const [trait, files] of Object.entries(traits)) for (const file of files) note(merged, column, trait, file);
  }
  for (const traits of Object.values(merged)) {
    const units = Object.entries(traits).filter(([trait]) => trait.startsWith(UNIT));
    if (units.length > 1) throw askAboutUnits(units, leavingOut);
    const [[withComma] = [], [withPoint] = []] = [traits[SHOWS_COMMA], traits[ASSUMES_POINT]];
    if (withComma && withPoint) {
      const problem = `${withComma} has decimal commas, so a point in ${withPoint} may mark thousands.`;
      throw question(problem, [{ format: { decimal: ',' } }, { format: { decimal: '.' } }]);
    }
  }
}

/** No setting converts amounts, so each fix keeps the files of one unit: first that of the most files. */
function askAboutUnits(
  units: [trait: string, files: string[]][],
  leavingOut: (files: string[]) => Fix[],
): RowsiftError {
  const [[oneUnit, [one]], [otherUnit, [other]]] = units;
  const fixes = units
    .map((kept) => units.flatMap((unit) => (unit === kept ? [] : unit[1])))
    .filter((files) => files.length <= MOST_PATHS_IN_FIX)
    .sort((a, b) => a.length - b.length)
    .flatMap(leavingOut);
  const advice = fixes.length > 0 ? '' : ' Leave the files of one unit out with "exclude".';
  const excerpt = `${otherUnit.slice(UNIT.length)} and ${oneUnit.slice(UNIT.length)}`;
  const problem = `${other} and ${one} have amounts in different units, which cannot be compared.`;
  return question(problem + advice, fixes, { excerpt });
}

function note(notes: StyleNotes, column: string, trait: string, file: string): void {
  notes[column] ??= {};
  notes[column][trait] ??= [];
  const files = notes[column][trait];
  if (files.length <= MOST_PATHS_IN_FIX && !files.includes(file)) files.push(file);
}
