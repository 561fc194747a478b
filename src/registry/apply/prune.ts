import type { KubeObject } from '../../../apis/meta.js'
import { isObject, setOwn, type JsonObject } from '../../runtime/json.js'
import { fieldsOf } from './compare.js'
import { inVersion, typeIn, type FieldContext } from './context.js'
import { buildSet, difference, intersection, isSubset, union, type FieldSet } from './field-set.js'
import { fieldTypeIn, stepTo, type FieldType } from './field-type.js'
import type { Owner } from './owners.js'

/** Removes from a merged object what its applier set last time and nobody, the applier included, owns any more. */
export function prune(merged: KubeObject, last: Owner, owners: readonly Owner[], context: FieldContext): KubeObject {
  const type = typeIn(last.apiVersion, context)
  const ownedIn = (apiVersion: string) =>
    union(owners.filter((owner) => owner.apiVersion === apiVersion).map(({ fields }) => fields))
  if (isSubset(last.fields, ownedIn(last.apiVersion))) return merged

  const lastApplied = withDeclaredParents(last.fields, type)
  const whole = inVersion(merged, last.apiVersion, context)
  let pruned = objectWithout(whole, lastApplied, type)
  // Paths mean something only in their own version, so what is still owned is put back version by version.
  for (const apiVersion of new Set([last.apiVersion, ...owners.map((owner) => owner.apiVersion)])) {
    const versionType = typeIn(apiVersion, context)
    const versioned = inVersion(merged, apiVersion, context)
    const lost = missingFrom(inVersion(pruned, apiVersion, context), versioned, versionType)
    const owned = withDeclaredParents(ownedIn(apiVersion), versionType)
    pruned = objectWithout(versioned, difference(lost, owned), versionType)
  }
  // What nobody ever owned, such as a default, stays as long as its parent does.
  const dropped = intersection(missingFrom(inVersion(pruned, last.apiVersion, context), whole, type), lastApplied)
  return inVersion(objectWithout(whole, dropped, type), context.apiVersion, context)
}

function missingFrom(part: KubeObject, whole: KubeObject, type: FieldType): FieldSet {
  const pathsOf = (object: KubeObject) => withDeclaredParents(fieldsOf(object, type), type)
  return difference(pathsOf(whole), pathsOf(part))
}

/** Adds each declared field that leads to a path of the set, so that a struct goes when its last owned field does. */
function withDeclaredParents(set: FieldSet, { map, list }: FieldType, declared = false): FieldSet {
  return buildSet(set.member || declared, set.children, (branch, step) => {
    if (!step.startsWith('f:')) return list ? withDeclaredParents(branch, list.items) : branch
    const name = step.slice(2)
    return map ? withDeclaredParents(branch, fieldTypeIn(map, name), map.fields.has(name)) : branch
  })
}

function objectWithout(object: KubeObject, paths: FieldSet, type: FieldType): KubeObject {
  const { apiVersion, kind, metadata } = object
  // It must stay convertible even when all of its metadata is among the paths.
  return { apiVersion, kind, metadata: { name: metadata.name }, ...(without(object, paths, type) as object) }
}

/** A map or list that loses everything becomes null. */
function without(value: unknown, paths: FieldSet | undefined, { map, list }: FieldType): unknown {
  if (!paths) return value
  if (Array.isArray(value) && list) {
    const items = value.flatMap((item: unknown) => {
      const branch = paths.children.get(stepTo(item, list))
      return branch?.member ? [] : [without(item, branch, list.items)]
    })
    return items.length > 0 ? items : null
  }
  if (!isObject(value) || !map) return value
  let rest: JsonObject | null = null
  for (const [name, field] of Object.entries(value)) {
    const branch = paths.children.get(`f:${name}`)
    if (!branch?.member) setOwn((rest ??= {}), name, without(field, branch, fieldTypeIn(map, name)))
  }
  return rest
}
