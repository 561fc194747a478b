/**
 * CEL as Kubernetes has it. cel-js parses; checking and running happen here, because Kubernetes needs types that come
 * from schemas, lists that compare as sets, RE2, and a budget that every step draws on. Import this on first use.
 */

import { withinBudget } from './budget.js'
import { compileNode } from './compile.js'
import { CelError, CompileError } from './errors.js'
import { functionsWith } from './library/index.js'
import { parse } from './parse.js'
import { Scope, type Dialect } from './scope.js'
import type { Type } from './types.js'
import type { Value } from './values.js'
import { limits } from '../limits.js'

export { CelError, CelLimitError } from './errors.js'
export { celTypeOf, celValueOf } from './schema-values.js'
export { optionalOf, types, type Type } from './types.js'
export { optional, type Value } from './values.js'

export interface Program {
  type: Type
  /** The variables that the expression mentions. */
  uses: ReadonlySet<string>
  /** Throws CelError if the expression fails, and CelLimitError if it takes too much time or space. */
  evaluate(variables: Readonly<Record<string, Value | undefined>>): Value
}

/** Compiling includes the expression's regular expressions, and happens once. */
const COMPILE_MS = 10 * limits.celEvaluationMs

const KUBERNETES: Dialect = { functions: functionsWith() }

/** Checks an expression against the types of its variables. Throws a CelError that points at the mistake. */
export function compileCel(source: string, variables: Readonly<Record<string, Type>>, dialect = KUBERNETES): Program {
  try {
    const { root, optionalEntries } = parse(source)
    const names = Object.keys(variables)
    const uses = new Set<string>()
    const scope = Scope.root({ dialect, source, optionalEntries, uses, compile: compileNode }, variables)
    const { type, run } = withinBudget(COMPILE_MS, () => scope.compile(root))
    const evaluate: Program['evaluate'] = (values) =>
      withinBudget(limits.celEvaluationMs, () => run(names.map((name) => values[name])))
    return { type, uses, evaluate }
  } catch (error) {
    throw error instanceof CompileError ? new CelError(error.locatedIn(source)) : error
  }
}
