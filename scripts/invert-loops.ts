/*
 * Compiles each of the kernel's loops as `if (test) do … while (test)`, as C compilers do. V8 takes constants and the
 * limits of its bounds checks out of a loop only if the body is sure to run, and otherwise makes them anew in each turn.
 */
import { ForStatement, Node, type Parser, WhileStatement } from 'assemblyscript';

export const invertLoops = {
  afterParse(parser: Parser): void {
    for (const source of parser.sources) if (!source.isLibrary) invertWithin(source.statements);
  },
};

function invertWithin(parent: object): void {
  for (const [key, child] of Object.entries(parent)) {
    if (!(child instanceof Node || Array.isArray(child))) continue;
    invertWithin(child);
    if (child instanceof Node) Object.assign(parent, { [key]: inverted(child) });
  }
}

function inverted(node: Node): Node {
  if (!(node instanceof ForStatement || node instanceof WhileStatement)) return node;
  const { initializer, condition, incrementor, body, range } = node as ForStatement;
  if (!condition) return node;
  // A `continue` jumps to the test, so the step must be a part of it.
  const next = incrementor ? Node.createCommaExpression([incrementor, condition], range) : condition;
  const loop = Node.createIfStatement(condition, Node.createDoStatement(body, next, range), null, range);
  return Node.createBlockStatement(initializer ? [initializer, loop] : [loop], range);
}
