import type { Condition, KubeObject } from '../../../apis/meta.js'
import { findCondition } from '../../runtime/conditions.js'
import type { Copy } from '../kind.js'

/** What the `addUp` rules of several kinds share. */

interface Report<C> {
  target: string
  status?: { conditions?: C[] }
}

function mergeCondition<C extends Condition>(first: C, reports: readonly Report<C>[]): C {
  const held = reports.map(({ target, status }) => ({ target, found: findCondition(status?.conditions, first.type) }))
  const dissent =
    held.find(({ found }) => found && found.status !== 'True') ?? held.find(({ found }) => found === undefined)
  if (!dissent) return first
  const { target, found } = dissent
  if (!found) return { ...first, status: 'Unknown', reason: 'NotReported', message: `${target}: not reported` }
  return reports.length > 1 && found.message ? { ...found, message: `${target}: ${found.message}` } : found
}

/** Each condition that any target reports: True only if it is True on all, else as the first dissenting target has it. */
export function mergeConditions<C extends Condition>(reports: readonly Report<C>[]): C[] | undefined {
  const firstOfType = new Map<string, C>()
  for (const found of reports.flatMap(({ status }) => status?.conditions ?? [])) {
    if (!firstOfType.has(found.type)) firstOfType.set(found.type, found)
  }
  return firstOfType.size > 0 ? [...firstOfType.values()].map((first) => mergeCondition(first, reports)) : undefined
}

type Observing = KubeObject & { status?: { observedGeneration?: number } }

/** The hub's generation once the controller on every target has seen it; until then, the one that was last seen. */
export function observedGeneration<T extends Observing>(object: T, copies: readonly Copy<T>[]): number | undefined {
  const caughtUp = ({ current, generation = 0, status }: Copy<Observing>) =>
    current && status !== undefined && (status.observedGeneration ?? 0) >= generation
  return copies.length > 0 && copies.every(caughtUp) ? object.metadata.generation : object.status?.observedGeneration
}

/** A count, summed over the targets that have reported. */
export function sumOf<T extends KubeObject>(
  copies: readonly Copy<T>[],
  count: (status: NonNullable<T['status']>) => number | undefined,
): number {
  return copies.reduce((sum, { status }) => sum + ((status && count(status)) || 0), 0)
}
