/* One run reads a column one way. Each task notes how its files write their values, and Reduce compares the notes. */
import type { Batch } from '../batch/batch.ts';
import type { Fix, RowsiftError } from '../errors.ts';
import { MOST_PATHS_IN_FIX } from '../input/sources/file-fields.ts';
import { question } from '../question.ts';
import type { ValueStyle } from '../values/styles.ts';

/** For each column and each of its traits, the first files that have it: at most one more than a fix may name. */
export type StyleNotes = Record<string, Record<string, string[]>>;

const UNIT = 'unit ';
const SHOWS = 'shows ';
const ASSUMES_POINT = 'assumes a decimal point';
const BORROWS = "borrows the first file's style";

export const BEARS_OUT = { number: 'bears out decimal', date: 'bears out dateOrder' };

const RIVALS = [
  { one: '.', other: ',', what: 'decimal marks', values: 'numbers such as 1.234' },
  { one: 'dmy', other: 'mdy', what: 'orders of day and month', values: 'dates such as 01/02/2024' },
];

export function noteStyles(notes: StyleNotes, styles: Record<string, ValueStyle>, file: string): void {
  for (const [column, style] of Object.entries(styles)) {
    for (const trait of traitsOf(style)) if (trait) note(notes, column, trait, file);
    if (style.bearsOutJob) note(notes, column, BEARS_OUT[style.type], file);
  }
}

/** For a file that has a value which reads in two ways, and shows neither. */
export function noteDoubt(notes: StyleNotes, column: string, file: string): void {
  note(notes, column, BORROWS, file);
}

/** Takes what the scan of a file met in columns whose sample showed no decimal mark. */
export function noteLateDecimalMarks(notes: StyleNotes, { lateDecimalMarks }: Batch, file: string): void {
  for (const [column, marks] of lateDecimalMarks) {
    for (const mark of marks) note(notes, column, mark === ',' ? `${SHOWS},` : ASSUMES_POINT, file);
  }
  lateDecimalMarks.clear();
}

function traitsOf(style: ValueStyle): (string | false | undefined)[] {
  if (style.type === 'date')
    return [style.source === 'shown' && SHOWS + style.dateOrder, style.source === 'borrowed' && BORROWS];
  const { unit, decimal, fallback, isBorrowed, isTyped } = style;
  return [
    unit && UNIT + unit,
    decimal && !fallback && !isBorrowed && !isTyped && SHOWS + decimal,
    fallback === 'in-doubt' && ASSUMES_POINT,
    isBorrowed && BORROWS,
  ];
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
    const [[withComma] = [], [withPoint] = []] = [traits[`${SHOWS},`], traits[ASSUMES_POINT]];
    if (withComma && withPoint) {
      const problem = `${withComma} has decimal commas, so a point in ${withPoint} may mark thousands.`;
      throw question(problem, [{ format: { decimal: ',' } }, { format: { decimal: '.' } }]);
    }
    const inDoubt = traits[BORROWS];
    const rivals = inDoubt && RIVALS.find(({ one, other }) => traits[SHOWS + one] && traits[SHOWS + other]);
    if (!rivals) continue;
    // A setting is no fix: it would apply to every file, and so misread some.
    const sides = [traits[SHOWS + rivals.one], traits[SHOWS + rivals.other]];
    const problem = `${inDoubt[0]} may have ${rivals.values}, and ${sides[0][0]} and ${sides[1][0]} show different ${rivals.what}.`;
    const fixes = inDoubt.length <= MOST_PATHS_IN_FIX ? leavingOut(inDoubt) : [];
    throw question(`${problem} Read the files that are written each way in a job of their own.`, fixes);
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
