/** An instance's status, from what a pass has found. */
import { timestamp, type Condition } from '../../../../apis/meta.js'
import { celValueOf, type Value } from '../../../runtime/cel/index.js'
import { condition, withConditions } from '../../../runtime/conditions.js'
import { getOwn, isObject, setOwn, type JsonObject } from '../../../runtime/json.js'
import { plainOf, type Bindings, type Expression } from '../compile/expression.js'
import type { Projection } from '../compile/status.js'
import { GraphError, isExpected, Pending } from '../faults.js'

export interface Report {
  state: 'IN_PROGRESS' | 'ACTIVE' | 'DELETING' | 'ERROR'
  conditions: Condition[]
  /** Unset: the declared fields stay as they are. */
  fields?: JsonObject
  /** Conditions that this report does not speak of stay. */
  isPartial?: boolean
}

const MANAGED = condition('InstanceManaged', true, 'Managed')
const RESOLVED = condition('GraphResolved', true, 'Resolved')

const withReady = (...parts: Condition[]): Condition[] => [
  ...parts,
  { ...(parts.find(({ status }) => status !== 'True') ?? condition('', true, 'Ready')), type: 'Ready' },
]

export const READY: Report = {
  state: 'ACTIVE',
  conditions: withReady(MANAGED, RESOLVED, condition('ResourcesReady', true, 'AllResourcesReady')),
}

export const unready = (state: Report['state'], reason: string, message: string): Report => ({
  state,
  conditions: withReady(MANAGED, RESOLVED, condition('ResourcesReady', false, reason, message)),
})

export const unresolved = (message: string): Report => ({
  state: 'ERROR',
  conditions: withReady(MANAGED, condition('GraphResolved', false, 'ResolutionFailed', message)),
})

export const deleting = (message: string): Report => ({
  state: 'DELETING',
  conditions: withReady(MANAGED, RESOLVED, {
    type: 'ResourcesReady',
    status: 'Unknown',
    reason: 'UnderDeletion',
    message,
  }),
})

function setAt(root: JsonObject, [key = '', ...rest]: readonly string[], value: unknown): void {
  if (rest.length === 0) return setOwn(root, key, value)
  const inner = getOwn(root, key) ?? {}
  setOwn(root, key, inner)
  setAt(inner as JsonObject, rest, value)
}

/** The fields whose data is there, and the first failure of any other kind. */
export async function projectFields({ fields: declared }: Projection, bindings: Bindings) {
  const fields: JsonObject = {}
  let failure: string | undefined
  for (const { keys, template } of declared) {
    try {
      const value = await template.render(bindings)
      if (value !== null && value !== undefined) setAt(fields, keys, value)
    } catch (error) {
      if (!isExpected(error)) throw error
      if (!(error instanceof Pending)) failure ??= `status.${keys.join('.')}: ${error.message}`
    }
  }
  return { fields, failure }
}

function asCondition(value: unknown, path: string): Condition {
  const { type, status, reason, message } = isObject(value) ? (value as Partial<Record<string, string>>) : {}
  if (type && status && ['True', 'False', 'Unknown'].includes(status)) return { type, status, reason, message }
  throw new GraphError(`${path} must give conditions, each with a type and the status True, False or Unknown`)
}

/** In place of the built-in ones, which `runtime.condition(schema, …)` reads. */
export async function customConditions(declared: Expression[], builtIn: Condition[], { values, meter }: Bindings) {
  const blanked = builtIn.map((it) => ({ ...it, message: it.message ?? '' }))
  const schema = new Map([
    ...(values.schema as Map<string, Value>),
    ['status', celValueOf({ conditions: blanked }, {})],
  ])
  const conditions: Condition[] = []
  let isPartial = false
  for (const { path, ...expression } of declared) {
    try {
      const result = plainOf(await expression.evaluate({ values: { ...values, schema }, meter }), meter)
      conditions.push(...[result].flat().map((it) => asCondition(it, path)))
    } catch (error) {
      if (!(error instanceof Pending)) throw error
      isPartial = true
    }
  }
  const types = new Set<string>()
  const repeated = conditions.find(({ type }) => types.has(type) || !types.add(type))
  if (repeated) throw new GraphError(`status.conditions gives the type ${repeated.type} twice`)
  return { conditions, isPartial }
}

export function statusAfter(old: unknown, report: Report, observedGeneration: number | undefined): JsonObject {
  const before = (old ?? {}) as { conditions?: Condition[] }
  const wanted = report.conditions.map((it) => ({ ...it, observedGeneration }))
  const isBuiltIn = (type: string) => READY.conditions.some((it) => it.type === type && type !== 'Ready')
  const stays = ({ type }: Condition) =>
    wanted.some((it) => it.type === type) || (!isBuiltIn(type) && (report.isPartial ?? !report.fields))
  const conditions = withConditions(before.conditions?.filter(stays), wanted, timestamp())
  return { ...(report.fields ?? before), state: report.state, conditions }
}
