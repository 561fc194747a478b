import type { LabelSelector } from '../../../../../apis/meta.js'
import { getOwn } from '../../../../runtime/json.js'
import type { Pod } from '../types.js'
import { podAffinityTerms } from './walk.js'

/** A term that names labels of its own Pod, for the server to add to its selector. */
export interface KeyedTerm {
  labelSelector?: LabelSelector
  matchLabelKeys?: string[]
  mismatchLabelKeys?: string[]
}

const keyedTerms = ({ spec }: Pod): KeyedTerm[] => [
  ...podAffinityTerms(spec, '').map(([term]) => term),
  ...(spec.topologySpreadConstraints ?? []),
]

export function mergeLabelKeys(pod: Pod): void {
  const requirements = (keys: string[] = [], operator: string) =>
    keys.flatMap((key) => {
      const value = getOwn(pod.metadata.labels, key)
      return value === undefined ? [] : [{ key, operator, values: [value] }]
    })
  for (const { labelSelector, matchLabelKeys, mismatchLabelKeys } of keyedTerms(pod)) {
    const added = [...requirements(matchLabelKeys, 'In'), ...requirements(mismatchLabelKeys, 'NotIn')]
    if (labelSelector && added.length > 0)
      labelSelector.matchExpressions = [...(labelSelector.matchExpressions ?? []), ...added]
  }
}

/** Undoes `mergeLabelKeys`. A target merges for itself, and refuses a selector that already has the keys. */
export function unmergeLabelKeys(pod: Pod): void {
  for (const { labelSelector, matchLabelKeys = [], mismatchLabelKeys = [] } of keyedTerms(pod)) {
    const expressions = labelSelector?.matchExpressions
    if (!expressions) continue
    for (const [operator, listed] of [
      ['NotIn', mismatchLabelKeys],
      ['In', matchLabelKeys],
    ] as const) {
      for (const key of listed.toReversed()) {
        const last = expressions.at(-1)
        if (last?.key === key && last.operator === operator) expressions.pop()
      }
    }
    if (expressions.length === 0) delete labelSelector.matchExpressions
  }
}
