import type { Condition } from '../../apis/meta.js'

export const findCondition = <C extends Condition>(conditions: readonly C[] | undefined, type: string): C | undefined =>
  conditions?.find((condition) => condition.type === type)

export const isTrue = (conditions: readonly Condition[] | undefined, type: string): boolean =>
  findCondition(conditions, type)?.status === 'True'

export function condition(type: string, holds: boolean, reason: string, message?: string): Condition {
  return { type, status: holds ? 'True' : 'False', reason, message }
}

/** Replaces or adds each of `wanted`. A condition's `lastTransitionTime` moves only when its status does. */
export function withConditions(old: readonly Condition[] | undefined, wanted: Condition[], now: string): Condition[] {
  const byType = new Map(old?.map((known) => [known.type, known]))
  for (const next of wanted) {
    const previous = byType.get(next.type)
    byType.set(next.type, {
      ...next,
      lastTransitionTime: previous?.status === next.status ? previous.lastTransitionTime : now,
    })
  }
  return [...byType.values()]
}
