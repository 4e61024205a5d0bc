/* All that binding needs for expressions. `load-expressions.ts` loads it for the jobs that have any. */
export { pushDown } from '../expr/pushdown.ts';
export { asOperand, computeStep, isCause, textOf } from '../expr/twins.ts';
export { conditionsOf, testedColumns } from '../schema/conditions.ts';
export { pickedStyle } from './choices.ts';
export { FileExpressions, refuseMisspelt, refuseTakenName } from './file-expressions.ts';
export { checkKinds } from './kinds-across-files.ts';
