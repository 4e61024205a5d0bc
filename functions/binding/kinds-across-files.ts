/*
 * `NA` is null only in a column whose other cells are all numbers or dates. A sample chooses how to take it, each task notes
 * what the column holds, and the notes are judged together.
 */
import type { KindNote, KindNotes } from '../expr/kind-prober.ts';
import { question } from '../question.ts';

/** Asks if `NA` was met, and the whole column does not bear out what it was taken for. */
export function checkKinds(notes: (KindNotes | undefined)[]): void {
  const merged = new Map<string, KindNote>();
  for (const [name, note] of notes.flatMap((each) => Object.entries(each ?? {})))
    merged.set(name, { ...note, ...merged.get(name) });
  for (const [name, { number, date, text, nullNa, textNa }] of merged) {
    const casts = text ? nullNa : (number || date) && textNa;
    if (!casts) continue;
    const values = date ? 'dates' : 'numbers';
    const problem = text
      ? `Column "${name}" was taken for ${values}, in which a cell such as "-" or "NA" is a null, but it has other text too.`
      : `Column "${name}" has ${values}, but not in the first rows, so a cell such as "-" or "NA" was taken for a text and not for a null.`;
    const advice = `Say which it is, with cast(x as ${date ? 'timestamp' : 'decimal'}) or cast(x as varchar).`;
    const asValues = casts[date ? 'date' : 'number'];
    // As numbers or dates, the other text would make bad rows.
    throw question(`${problem} ${advice}`, text ? [...casts.text, ...asValues] : [...asValues, ...casts.text]);
  }
}
