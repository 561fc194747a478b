/** How a change to an object moves fields between their owners, whatever kind of request made it. */
import type { KubeObject } from '../../../apis/meta.js'
import { compare, type Changes } from './compare.js'
import { inVersion, typeIn, withoutIgnored, type FieldContext } from './context.js'
import { buildSet, difference, isEmpty, LEAF, setOfPath, union, type FieldSet } from './field-set.js'
import { fieldTypeIn, type FieldType } from './field-type.js'
import type { Owner } from './owners.js'

export type ChangesIn = (apiVersion: string) => Changes

const SERVER_METADATA = ['name', 'namespace', 'creationTimestamp', 'selfLink', 'uid', 'generation', 'resourceVersion']
const NEVER_OWNED = union(
  [
    ['apiVersion'],
    ['kind'],
    ['metadata'],
    ...[...SERVER_METADATA, 'managedFields'].map((name) => ['metadata', name]),
  ].map(setOfPath),
)

export const ownable = (fields: FieldSet): FieldSet => difference(fields, NEVER_OWNED)

/** Compares the two objects in each version that it is asked about, once. */
export function changesBetween(before: KubeObject, after: KubeObject, context: FieldContext): ChangesIn {
  const known = new Map<string, Changes>()
  return (apiVersion) => {
    let changes = known.get(apiVersion)
    if (changes) return changes
    const [old, next] = [before, after].map((object) => inVersion(object, apiVersion, context))
    const { changed, removed } = compare(old, next, typeIn(apiVersion, context))
    // For a custom resource, kube-apiserver knows the reset paths of the request's version alone.
    const scope = context.custom && apiVersion !== context.apiVersion ? {} : context
    changes = { changed: withoutIgnored(changed, scope), removed: withoutIgnored(removed, scope) }
    known.set(apiVersion, changes)
    return changes
  }
}

/** Owners lose what changed or went, and go themselves once they have nothing. */
export function release(owners: readonly Owner[], changesIn: ChangesIn): Owner[] {
  return owners.flatMap((owner) => {
    const { changed, removed } = changesIn(owner.apiVersion)
    const fields = difference(difference(owner.fields, changed), removed)
    return isEmpty(fields) ? [] : [{ ...owner, fields }]
  })
}

/** A CustomResourceDefinition may have lost a version, or made a field atomic, since these owners were recorded. */
export function fitToSchemas(owners: readonly Owner[], context: FieldContext): Owner[] {
  const served = owners.filter(({ apiVersion }) => context.schemaOf(apiVersion))
  if (!context.custom) return served
  return served.map((owner) => ({ ...owner, fields: collapseAtomic(owner.fields, typeIn(owner.apiVersion, context)) }))
}

function collapseAtomic(set: FieldSet, { map, list }: FieldType): FieldSet {
  if (set.children.size === 0) return set
  if ((map ?? list)?.atomic) return LEAF
  return buildSet(set.member, set.children, (branch, step) => {
    const type = step.startsWith('f:') ? map && fieldTypeIn(map, step.slice(2)) : list?.items
    return type ? collapseAtomic(branch, type) : branch
  })
}
