/** Field sets as text: the FieldsV1 form of managedFields, and the paths in messages. */
import { canonicalJson, isObject, unicodeEscape, type JsonObject } from '../../runtime/json.js'
import { memoize } from '../../runtime/memoize.js'
import { goText } from '../patch/go-text.js'
import { LEAF, NOTHING, type FieldSet } from './field-set.js'

const MEMBER = '.'

/** Sorted JSON with the characters escaped that Go escapes, so that it equals kube-apiserver's byte for byte. */
export function goJson(value: unknown): string {
  if (typeof value === 'string' && /^[\w./:-]*$/.test(value)) return `"${value}"`
  return canonicalJson(value).replace(/[<>&\u2028\u2029]/g, unicodeEscape)
}

export function toFieldsV1(set: FieldSet): JsonObject {
  const fields: JsonObject = set.member && set.children.size > 0 ? { [MEMBER]: {} } : {}
  set.children.forEach((branch, step) => (fields[step] = branch === LEAF ? {} : toFieldsV1(branch)))
  return fields
}

/** Throws a SyntaxError if it is malformed. */
export function fromFieldsV1(fields: unknown): FieldSet {
  const { children } = parseBranch(fields ?? {})
  return children.size > 0 ? { member: false, children } : NOTHING
}

function parseBranch(fields: unknown): FieldSet {
  if (!isObject(fields)) throw new SyntaxError('a field set must be an object')
  const keys = Object.keys(fields)
  if (keys.length === 0) return LEAF
  let children: Map<string, FieldSet> | undefined
  for (const key of keys) {
    const step = key.startsWith('f:') ? key : key !== MEMBER && canonicalStep(key)
    if (step) (children ??= new Map()).set(step, parseBranch(fields[key]))
  }
  return children ? { member: Object.hasOwn(fields, MEMBER), children } : LEAF
}

/** Undefined for a sort of step that a later Kubernetes may have added. */
const canonicalStep = memoize((step): string | undefined => {
  if (step[1] !== ':') throw new SyntaxError('a step must have a prefix')
  if (!/^[kvi]/.test(step)) return undefined
  const value = valueOf(step)
  const fits = step.startsWith('k') ? isObject(value) : step.startsWith('v') || Number.isInteger(value)
  if (!fits) throw new SyntaxError('a step must fit its prefix')
  return step.slice(0, 2) + goJson(value)
})

const valueOf = (step: string): unknown => JSON.parse(step.slice(2))

const quoted = (value: unknown) => (typeof value === 'string' ? JSON.stringify(value) : goText(value))

/** `.name`, `[name="web"]`, `[="value"]` or `[0]`. */
export function stepText(step: string): string {
  if (step.startsWith('f:')) return `.${step.slice(2)}`
  const value = valueOf(step)
  if (step.startsWith('v:')) return `[=${quoted(value)}]`
  if (!isObject(value)) return `[${quoted(value)}]`
  const keys = Object.entries(value).map(([name, key]) => `${name}=${quoted(key)}`)
  return `[${keys.join(',')}]`
}

/** Every path in the set; at each level, those that end there come first. */
export function pathsIn(set: FieldSet, prefix = ''): string[] {
  const branches = [...set.children]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([step, branch]) => ({ path: prefix + stepText(step), branch }))
  const ending = branches.filter(({ branch }) => branch.member).map(({ path }) => path)
  return ending.concat(branches.flatMap(({ path, branch }) => pathsIn(branch, path)))
}
