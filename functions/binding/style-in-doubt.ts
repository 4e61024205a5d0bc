/* Where the first file leaves its date order or decimal mark in doubt, the other files show which setting can be right. */
import pMap from 'p-map';
import { RowsiftError } from '../errors.ts';
import { formatQuestion, patchesForValue } from '../input/format-question.ts';
import type { ValueStyle } from '../values/styles.ts';
import type { Input, InputReader } from './input-reader.ts';
import { checkStyles, noteDoubt, noteStyles, type StyleNotes } from './styles-across-files.ts';
import { StyleInDoubt } from './value-style.ts';

/** So many inputs are looked into, from all over the list. */
const MOST_LOOKED_INTO = 200;
const SAMPLES_AT_ONCE = 16;

/** If the files show both readings, no setting is a fix. If they show one, that comes first. */
export async function explainStyleInDoubt(
  error: StyleInDoubt,
  reader: InputReader,
  inputs: Input[],
): Promise<RowsiftError> {
  const { column: name, code, problem, request } = error.doubt;
  if (name === undefined || request.keyNames) return error;
  const type = code === 'either-decimal' ? 'number' : 'date';
  const look = async (input: Input): Promise<ValueStyle | 'in doubt' | undefined> => {
    try {
      const file = (await reader.sample(input))?.sampled;
      return file?.valueColumn(name, type).style;
    } catch (fault) {
      if (!(fault instanceof RowsiftError)) throw fault;
      return fault instanceof StyleInDoubt ? 'in doubt' : undefined;
    }
  };
  const step = Math.ceil(inputs.length / MOST_LOOKED_INTO);
  const chosen = inputs.filter((input, place) => input.name === request.file || place % step === 0);
  const styles = await pMap(chosen, look, { concurrency: SAMPLES_AT_ONCE });
  const notes: StyleNotes = {};
  for (const [place, style] of styles.entries()) {
    if (style === 'in doubt') noteDoubt(notes, name, chosen[place].name);
    else if (style) noteStyles(notes, { [name]: style }, chosen[place].name);
  }
  checkStyles([notes], (files) => request.leavingOut?.(files) ?? []);
  const shown = styles.flatMap((style) =>
    typeof style === 'object' ? (style.type === 'date' ? style.dateOrder : !style.fallback && style.decimal) : [],
  );
  const isShown = (patch: object): number => Number(shown.includes(Object.values(patch)[0]));
  return formatQuestion(
    request,
    problem,
    patchesForValue(code).toSorted((a, b) => isShown(b) - isShown(a)),
    error.excerpt,
  );
}
