import type { V1PodAffinityTerm } from '@kubernetes/client-node'
import type { Wire } from '../../../../../apis/meta.js'
import type { Container, PodSpec } from '../types.js'

/** A part of a Pod spec, and its path. */
export type Located<T> = [part: T, path: string]

export const located = <T>(items: readonly T[] | undefined, path: string): Located<T>[] =>
  items?.map((item, i) => [item, `${path}[${i}]`]) ?? []

export const containersOf = (spec: PodSpec): Container[] => [
  ...(spec.initContainers ?? []),
  ...(spec.containers ?? []),
  ...(spec.ephemeralContainers ?? []),
]

export const locatedContainers = (spec: PodSpec, path: string): Located<Container>[] => [
  ...located(spec.initContainers, `${path}.initContainers`),
  ...located(spec.containers, `${path}.containers`),
  ...located(spec.ephemeralContainers, `${path}.ephemeralContainers`),
]

export const isSidecar = (initContainer: Container): boolean => initContainer.restartPolicy === 'Always'

export const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'] as const
export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution'
export const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution'

export function podAffinityTerms({ affinity }: PodSpec, path: string): Located<Wire<V1PodAffinityTerm>>[] {
  return (['podAffinity', 'podAntiAffinity'] as const).flatMap((side) => [
    ...located(affinity?.[side]?.[REQUIRED], `${path}.affinity.${side}.${REQUIRED}`),
    ...located(affinity?.[side]?.[PREFERRED], `${path}.affinity.${side}.${PREFERRED}`).map(
      ([{ podAffinityTerm }, at]): Located<Wire<V1PodAffinityTerm>> => [podAffinityTerm, `${at}.podAffinityTerm`],
    ),
  ])
}
