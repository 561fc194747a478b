import ts from 'typescript'

/**
 * Turns `{ ...a, b }` into `{ ...null, ...a, b }`, which means the same. Node 20 clones a leading spread into a shape
 * that it cannot cache additions to, so each added key costs about 2 µs, and slows down whatever reads the object.
 */
export const quickSpreads = (context) => (source) => {
  const { factory } = context
  function visit(original) {
    const node = ts.visitEachChild(original, visit, context)
    if (!ts.isObjectLiteralExpression(node) || node.properties.length < 2) return node
    // On the left of an assignment, a spread can only come last.
    if (!ts.isSpreadAssignment(node.properties[0])) return node
    const nothing = factory.createSpreadAssignment(factory.createNull())
    return factory.updateObjectLiteralExpression(node, [nothing, ...node.properties])
  }
  return visit(source)
}
