/** The CEL of resource graphs. Kubernetes' own rules get none of this. */
import { CompileError, fail, noSuchOverload } from './errors.js'
import { functionsWith } from './library/index.js'
import type { Library } from './library/library.js'
import { inOrder, listEditing } from './library/list-editing.js'
import { templating } from './library/templating.js'
import type { Compiled, Dialect, Frame, Node, Scope } from './scope.js'
import { paramOf, types } from './types.js'
import { Boxed, type Value } from './values.js'

/** What `omit()` gives. */
export const OMITTED = new Boxed('omit', undefined)

const CONDITION_FIELDS = ['type', 'status', 'reason', 'message']

function bind([variable, value, body]: [Node, Node, Node], outer: Scope): Compiled {
  const bound = outer.compile(value)
  const { type, run } = outer.with(variable, bound.type).compile(body)
  function runBound(frame: Frame): Value {
    frame[outer.nextSlot] = bound.run(frame)
    return run(frame)
  }
  return { type, run: runBound }
}

function sortBy(receiver: Node, [variable, body]: [Node, Node], outer: Scope): Compiled {
  const list = outer.expect('list', receiver)
  const key = outer.with(variable, paramOf(list.type)).compile(body)
  function run(frame: Frame): Value {
    const items = list.run(frame)
    if (!Array.isArray(items)) return noSuchOverload()
    const keyed = items.map((item) => {
      frame[outer.nextSlot] = item
      return { item, key: key.run(frame) }
    })
    return keyed.sort((a, b) => inOrder(a.key, b.key)).map(({ item }) => item)
  }
  return { type: list.type, run }
}

/** The keys of its argument are bare words. */
function newCondition(fields: Node, scope: Scope): Compiled {
  if (fields.op !== 'map') throw new CompileError('runtime.newCondition takes a map literal', fields.start)
  const entries = fields.args.map(([key, value]) => {
    const name = CONDITION_FIELDS.find((field) => field === key.args)
    if (!name) throw new CompileError(`a condition has only ${CONDITION_FIELDS.join(', ')}`, key.start)
    return { name, run: scope.expect('string', value).run }
  })
  if (!['type', 'status'].every((field) => entries.some(({ name }) => name === field))) {
    throw new CompileError('a condition needs a type and a status', fields.start)
  }
  return { type: types.dyn, run: (frame) => new Map(entries.map(({ name, run }) => [name, run(frame)])) }
}

const at = (value: Value | undefined, key: string) => (value instanceof Map ? value.get(key) : undefined)

function conditionOf(object: Value, type: string): Value {
  const all = at(at(object, 'status'), 'conditions')
  return (Array.isArray(all) ? all : []).find((it) => at(it, 'type') === type) ?? fail(`no such key: ${type}`)
}

const calls = ({ args: [name, receiver, args] }: Node<'rcall'>, prefix: string, method: string, count: number) =>
  receiver.op === 'id' && receiver.args === prefix && name === method && args.length === count

function macro(node: Node<'rcall'>, scope: Scope): Compiled | undefined {
  const [name, receiver, args] = node.args
  if (calls(node, 'cel', 'bind', 3)) return bind(args as [Node, Node, Node], scope)
  return name === 'sortBy' && args.length === 2 ? sortBy(receiver, args as [Node, Node], scope) : undefined
}

const dialectWith = (own: Library): Dialect => ({
  functions: functionsWith(listEditing, templating, own),
  mixesTypes: true,
  macro,
})

export const dialects: Record<'plain' | 'template' | 'conditions', Dialect> = {
  plain: dialectWith({}),
  template: dialectWith({ 'omit(): dyn': () => OMITTED }),
  conditions: {
    ...dialectWith({ 'runtime.condition(dyn, string): dyn': conditionOf }),
    macro: (node, scope) =>
      calls(node, 'runtime', 'newCondition', 1) ? newCondition(node.args[2][0] as Node, scope) : macro(node, scope),
  },
}
