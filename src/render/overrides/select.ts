/** Which rules of a namespace's Overrides apply to an object on a target, and in which order. */
import type { Override, OverrideResource, OverrideRule } from '../../../apis/cellplane/override.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import { findApi, type Api } from '../../registry/api.js'
import type { Kind } from '../../registry/kind.js'
import { getOwn } from '../../runtime/json.js'
import { matchesSelector } from '../../runtime/selectors.js'

export interface Step {
  /** Such as `regional[0]`. */
  name: string
  rule: OverrideRule
  /** The version in whose terms the rule is written. */
  api: Api
}

export function selectsObject(resource: OverrideResource, kind: Kind, { metadata }: KubeObject): boolean {
  return (
    resource.kind === kind.kind &&
    findApi(kind, resource.apiVersion) !== undefined &&
    (!resource.name || resource.name === metadata.name) &&
    matchesSelector(resource.labelSelector ?? {}, metadata.labels)
  )
}

function selectsTarget({ targets = {} }: OverrideRule, { metadata, spec }: SyncTarget): boolean {
  const { names, selector = {}, cells = {} } = targets
  return (
    (names?.includes(metadata.name) ?? true) &&
    matchesSelector(selector, metadata.labels) &&
    Object.entries(cells).every(([type, id]) => getOwn(spec.cells, type) === id)
  )
}

const inOrder = (a: Override, b: Override) =>
  a.spec.priority - b.spec.priority || (a.metadata.name < b.metadata.name ? -1 : 1)

/** Objects are selected as they are on the hub, so no rule changes which others apply. */
export function stepsFor(overrides: readonly Override[], kind: Kind, object: KubeObject, target: SyncTarget): Step[] {
  return overrides.toSorted(inOrder).flatMap(({ metadata, spec }) => {
    const resource = spec.resources.find((candidate) => selectsObject(candidate, kind, object))
    const api = resource && findApi(kind, resource.apiVersion)
    if (!api) return []
    return spec.rules.flatMap((rule, i) =>
      selectsTarget(rule, target) ? { name: `${metadata.name}[${i}]`, rule, api } : [],
    )
  })
}
