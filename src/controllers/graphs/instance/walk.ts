/** Takes each resource of a graph as far as it can go. Those that do not depend on each other go side by side. */
import type { KubeObject } from '../../../../apis/meta.js'
import type { Schema } from '../../../../schemas/schema.js'
import { celValueOf, type Value } from '../../../runtime/cel/index.js'
import { typeNameOf } from '../../../runtime/cel/values.js'
import { usesOf, type Bindings, type Expression } from '../compile/expression.js'
import type { GraphNode } from '../compile/resource.js'
import { GraphError, isExpected, isTransient, Pending } from '../faults.js'
import { settled } from './batches.js'
import { publishDetails } from './details.js'
import { readExternal, writeObjects, type Item } from './objects.js'
import { labelOf, type Pass } from './pass.js'

const LARGEST_COLLECTION = 1000

export interface Outcome {
  id: string
  state: 'Ready' | 'Excluded' | 'Waiting' | 'Failed'
  message?: string
  /** Set once its objects exist. */
  value?: Value
  /** Its objects are written and delivered, or it wants none. Until that holds for all, nothing is pruned. */
  isRendered?: boolean
  mayMend?: boolean
}

function valueOf({ meter }: Pass, object: KubeObject, schema: Schema): Promise<Value> {
  return meter.run(() => celValueOf({ ...object, metadata: { ...object.metadata, managedFields: undefined } }, schema))
}

/** The first that does not hold. An empty optional counts as false. */
async function firstFalse(tests: readonly Expression[], bindings: Bindings): Promise<Expression | undefined> {
  for (const test of tests) {
    const result = (await test.evaluate(bindings)) ?? false
    if (typeof result !== 'boolean') throw new GraphError(`${test.path} gives ${typeNameOf(result)}, not bool`)
    if (!result) return test
  }
  return undefined
}

async function isIncluded({ includeWhen, dependencies }: GraphNode, bindings: Bindings): Promise<boolean> {
  try {
    return !(await firstFalse(includeWhen, bindings))
  } catch (error) {
    // Nothing is going to add a field to the instance.
    const isInVain = error instanceof Pending && !dependencies.some((id) => usesOf(includeWhen).has(id))
    throw isInVain ? new GraphError(error.message) : error
  }
}

/** One for each combination of the iterators' values, the last varying fastest. */
async function roundsOf({ iterators }: GraphNode, bindings: Bindings): Promise<Bindings[]> {
  let rounds = [bindings]
  for (const { name, list } of iterators) {
    const items = await list.evaluate(bindings)
    if (!Array.isArray(items)) throw new GraphError(`the forEach of ${name} gives ${typeNameOf(items)}, not a list`)
    if (rounds.length * items.length > LARGEST_COLLECTION) {
      throw new GraphError(`forEach exceeds the limit of ${LARGEST_COLLECTION} objects`)
    }
    rounds = rounds.flatMap(({ values }) => items.map((item) => ({ ...bindings, values: { ...values, [name]: item } })))
  }
  return rounds
}

async function requireReady(node: GraphNode, items: Item[], values: Value[], own: Bindings): Promise<void> {
  const lacks = items.flatMap(({ lack }) => lack ?? [])
  const lack = lacks.find(({ isFailure }) => isFailure) ?? lacks[0]
  if (lack) throw new (lack.isFailure ? GraphError : Pending)(lack.message)
  const rounds = node.iterators.length > 0 ? values.map((each) => ({ ...own, values: { each } })) : [own]
  for (const [i, bindings] of rounds.entries()) {
    const unmet = await firstFalse(node.readyWhen, bindings)
    if (!unmet) continue
    const item = node.query && node.isList ? undefined : items[i]
    const where = item?.syncTarget ? ` on ${item.syncTarget}` : ''
    throw new Pending(`${item ? labelOf(item.object) : 'the list'}${where} fails ${unmet.path.split('.').at(-1)}`)
  }
}

/** Notes in `progress` how far it has come, and throws where it can go no further. */
async function advance(pass: Pass, node: GraphNode, before: Outcome[], schema: Value, progress: Outcome) {
  const { id, template, query } = node
  const values = { schema, ...Object.fromEntries(before.map((it) => [it.id, it.value])) }
  const bindings = { values, meter: pass.meter }
  const unready = before.filter(({ state }) => state !== 'Ready')
  const canDecide = !unready.some((it) => usesOf(node.includeWhen).has(it.id))
  if (unready.some(({ state }) => state === 'Excluded') || (canDecide && !(await isIncluded(node, bindings)))) {
    return void Object.assign(progress, { state: 'Excluded', isRendered: true })
  }
  if (unready.length > 0) return

  const items = [
    ...(template ? await writeObjects(pass, node, template, await roundsOf(node, bindings)) : []),
    ...(query ? await readExternal(pass, node, query, bindings) : []),
  ]
  const seen: Value[] = []
  for (const { object } of items) seen.push(await valueOf(pass, object, node.schema))
  progress.value = node.isList ? seen : seen[0]
  const withOwn = ({ values, meter }: Bindings) => ({ meter, values: { ...values, [id]: progress.value } })
  for (const item of items) {
    if (!item.lack) await publishDetails(pass, node, { ...item, bindings: withOwn(item.bindings) })
  }
  progress.isRendered = items.every(({ lack }) => !lack)
  await requireReady(node, items, seen, withOwn(bindings))
  progress.state = 'Ready'
}

/** `schema` is the instance as expressions see it. A resource that only waits for others has no message. */
export function walk(pass: Pass, schema: Value): Promise<Outcome[]> {
  const outcomes = new Map<string, Promise<Outcome>>()
  async function visit(node: GraphNode): Promise<Outcome> {
    const before = await Promise.all(node.dependencies.flatMap((id) => outcomes.get(id) ?? []))
    const progress: Outcome = { id: node.id, state: 'Waiting' }
    try {
      await advance(pass, node, before, schema, progress)
      return progress
    } catch (error) {
      if (!isExpected(error)) throw error
      const state = error instanceof Pending ? 'Waiting' : 'Failed'
      return { ...progress, state, message: error.message, mayMend: isTransient(error) }
    }
  }
  for (const node of pass.graph.nodes) outcomes.set(node.id, visit(node))
  return settled([...outcomes.values()])
}
