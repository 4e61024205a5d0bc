/* Binding waits for nothing, so the code for expressions is loaded before it: with the job's logic, or with a file. */
import type { KindNotes } from '../expr/kind-prober.ts';

type ExpressionCode = typeof import('./expression-code.ts');

let loaded: ExpressionCode | undefined;

export async function loadExpressions(): Promise<void> {
  loaded ??= await import('./expression-code.ts');
}

export function expressionCode(): ExpressionCode {
  if (!loaded) throw new Error('The code for expressions has not been loaded.');
  return loaded;
}

/** Only a job with expressions has any notes, and no other need load what judges them. */
export async function judgeKinds(notes: (KindNotes | undefined)[]): Promise<void> {
  if (notes.some(Boolean)) (await import('./expression-code.ts')).checkKinds(notes);
}
