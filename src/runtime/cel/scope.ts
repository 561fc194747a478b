import type { ASTNode } from '@marcbachmann/cel-js'
import { CompileError, fail } from './errors.js'
import type { Functions } from './library/index.js'
import { formatType, isDyn, type Type } from './types.js'
import type { Value } from './values.js'

export type Node<Op extends ASTNode['op'] = ASTNode['op']> = Extract<ASTNode, { op: Op }>

/** The values of the variables in scope, by slot. */
export type Frame = (Value | undefined)[]

/** An expression whose types have been checked. */
export interface Compiled {
  type: Type
  run: (frame: Frame) => Value
}

/** What an expression may say. */
export interface Dialect {
  functions: Functions
  /** The items of a literal may differ in type. */
  mixesTypes?: boolean
  /** Compiles a method of the dialect's own whose arguments are not simply evaluated. */
  macro?(node: Node<'rcall'>, scope: Scope): Compiled | undefined
}

interface Unit {
  dialect: Dialect
  source: string
  optionalEntries: ReadonlySet<number>
  uses: Set<string>
  compile(node: Node, scope: Scope): Compiled
}

/** The variables that one part of an expression can see. */
export class Scope {
  private constructor(
    readonly unit: Unit,
    private readonly variables: readonly (readonly [name: string, type: Type])[],
    private readonly globals: number,
  ) {}

  static root(unit: Unit, variables: Readonly<Record<string, Type>>): Scope {
    const entries = Object.entries(variables)
    return new Scope(unit, entries, entries.length)
  }

  /** The slot that the next variable gets. */
  get nextSlot(): number {
    return this.variables.length
  }

  with(variable: Node | undefined, type: Type): Scope {
    if (variable?.op !== 'id') throw new CompileError('argument must be a simple name', variable?.start ?? 0)
    return new Scope(this.unit, [...this.variables, [variable.args, type]], this.globals)
  }

  lookUp(name: string): Compiled | undefined {
    const slot = this.variables.findLastIndex(([declared]) => declared === name)
    const type = this.variables[slot]?.[1]
    if (!type) return undefined
    if (slot < this.globals) this.unit.uses.add(name)
    const run = (frame: Frame) => {
      const value = frame[slot]
      return value === undefined ? fail(`no such attribute(s): ${name}`) : value
    }
    return { type, run }
  }

  compile(node: Node): Compiled {
    return this.unit.compile(node, this)
  }

  /** Compiles a node that must be of one type, whatever its parameters. */
  expect(typeName: string, node: Node): Compiled {
    const compiled = this.compile(node)
    if (compiled.type.name === typeName || isDyn(compiled.type)) return compiled
    throw new CompileError(`expected type '${typeName}' but found '${formatType(compiled.type)}'`, this.offsetOf(node))
  }

  /** Where an error about the node points: at its operator. */
  offsetOf(node: Node): number {
    const after = (mark: string, offset: number) => Math.max(this.unit.source.indexOf(mark, offset), 0)
    if (node.op === 'call') return after('(', node.start)
    if (node.op === 'rcall') return after('(', node.args[1].end)
    if (node.op === 'value' || node.op === 'id' || node.op === 'list' || node.op === 'map') return node.start
    return Array.isArray(node.args) ? after(node.op.charAt(0), node.args[0].end) : node.start
  }
}
