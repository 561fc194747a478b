/** Compares an object with a cluster's reply to it. Only absence counts: a value that was rewritten is no loss. */
import type { Shape } from '../../apis/cellplane/syncer-protocol.js'
import type { KubeObject } from '../../apis/meta.js'
import { formatPath } from '../../src/runtime/body-limits.js'
import { getOwn, isObject, valueAt } from '../../src/runtime/json.js'
import { at, type Steps } from './paths.js'

const contentOf = (object: KubeObject) => ({ ...object, metadata: undefined, status: undefined })

/** The scalars within a value. The keys of a map are data and not fields, so a map that has any counts as one. */
function* leaves(value: unknown, shape: Shape | undefined, steps: Steps): Generator<[Steps, unknown]> {
  if (Array.isArray(value)) {
    for (const [i, item] of value.entries()) yield* leaves(item, shape?.items, [...steps, i])
  } else if (!isObject(value)) {
    if (value !== undefined && value !== null && value !== '') yield [steps, value]
  } else if (shape?.values) {
    if (Object.keys(value).length > 0) yield [steps, value]
  } else {
    for (const key of Object.keys(value)) yield* leaves(value[key], getOwn(shape?.fields, key), [...steps, key])
  }
}

/** The same for every item of a list, as in `spec.containers[].image`. */
export const patternOf = (steps: Steps): string => formatPath(steps).replace(/\[\d+\]/g, '[]')

/** The fields that an object uses. */
export function patternsIn(object: KubeObject, shape: Shape | undefined): Set<string> {
  return new Set(Array.from(leaves(contentOf(object), shape, []), ([steps]) => patternOf(steps)))
}

/** Admission may add, remove or reorder items, so an item is held against the one of its name that fits it best. */
function vanishedFromItem(item: unknown, replies: unknown[], shape: Shape | undefined, steps: Steps): Steps[] {
  if (!isObject(item)) return []
  let fewest: Steps[] | undefined
  for (const reply of [at(replies, steps.slice(-1)), ...replies]) {
    if (!isObject(reply) || (item.name !== undefined && valueAt(reply, ['name']) !== item.name)) continue
    const missing = vanishedFrom(item, reply, shape, steps)
    if (!fewest || missing.length < fewest.length) fewest = missing
    if (fewest.length === 0) break
  }
  return fewest ?? []
}

function vanishedFrom(sent: unknown, reply: unknown, shape: Shape | undefined, steps: Steps): Steps[] {
  if (sent === undefined) return []
  if (reply === undefined || reply === null) return [steps]
  if (Array.isArray(sent) && Array.isArray(reply)) {
    return sent.flatMap((item, i) => vanishedFromItem(item, reply, shape?.items, [...steps, i]))
  }
  if (!isObject(sent) || !isObject(reply) || shape?.values) return []
  return Object.keys(sent).flatMap((key) =>
    vanishedFrom(sent[key], getOwn(reply, key), getOwn(shape?.fields, key), [...steps, key]),
  )
}

interface Comparison {
  /** The outermost fields that vanished with a meaning. */
  lost: Steps[]
  /** Fields that held 0 or false and vanished: a server may leave those out, or may not know the field. */
  zeros: Steps[]
  /** The patterns of all that vanished, with a meaning or not. */
  unproven: Set<string>
}

const shapeAt = (root: Shape | undefined, steps: Steps) =>
  steps.reduce((shape, step) => (typeof step === 'number' ? shape?.items : getOwn(shape?.fields, step)), root)

export function compare(sent: KubeObject, reply: KubeObject, shape: Shape | undefined, defaulted: readonly string[]) {
  const isDefaulted = (steps: Steps) => steps.some((_, i) => defaulted.includes(formatPath(steps.slice(0, i + 1))))
  const comparison: Comparison = { lost: [], zeros: [], unproven: new Set() }
  for (const steps of vanishedFrom(contentOf(sent), reply, shape, [])) {
    const below = [...leaves(at(sent, steps), shapeAt(shape, steps), steps)]
    for (const [leaf] of below) comparison.unproven.add(patternOf(leaf))
    const meant = below.filter(([leaf]) => !isDefaulted(leaf))
    if (meant.some(([, value]) => value !== 0 && value !== false)) comparison.lost.push(steps)
    else comparison.zeros.push(...meant.map(([leaf]) => leaf))
  }
  return comparison
}
