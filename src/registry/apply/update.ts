import type { KubeObject, ManagedFieldsEntry } from '../../../apis/meta.js'
import { jsonEqual } from '../../runtime/json.js'
import { emptyObject, withoutManagedFields, type FieldContext } from './context.js'
import { isEmpty, union } from './field-set.js'
import { capUpdaters, decodeOwners, encodeOwners, ownerId, type Owner } from './owners.js'
import { changesBetween, fitToSchemas, ownable, release } from './transfer.js'

/** The managedFields after any write but an apply. Both objects are in the request's version, and defaulted. */
export function trackUpdate(
  live: KubeObject | undefined,
  next: KubeObject,
  context: FieldContext,
): ManagedFieldsEntry[] | undefined {
  const owners = startingOwners(live, next, context)
  // An object whose managedFields were cleared stays untracked until somebody applies to it.
  if (live && owners.length === 0) return undefined
  const before = live ? withoutManagedFields(live) : emptyObject(next.kind, context)
  return encodeOwners(ownersAfterUpdate(owners, before, withoutManagedFields(next), context))
}

/** A client may rewrite or clear managedFields, though not through a subresource. */
function startingOwners(live: KubeObject | undefined, next: KubeObject, { subresource }: FieldContext): Owner[] {
  const sent = subresource ? undefined : next.metadata.managedFields
  if (jsonEqual(sent, [{}])) return []
  const owners = decodeOwners(sent)
  return owners.length > 0 ? owners : decodeOwners(live?.metadata.managedFields)
}

export function ownersAfterUpdate(
  owners: readonly Owner[],
  before: KubeObject,
  after: KubeObject,
  context: FieldContext,
): Owner[] {
  const { manager, apiVersion, subresource, now } = context
  const changesIn = changesBetween(before, after, context)
  const remaining = release(fitToSchemas(owners, context), changesIn)
  const gained = ownable(changesIn(apiVersion).changed)
  if (isEmpty(gained)) return capUpdaters(remaining)
  const writer = { manager, operation: 'Update', apiVersion, subresource, time: now } as const
  const id = ownerId(writer)
  const previous = remaining.find((owner) => ownerId(owner) === id)
  const fields = previous ? union([previous.fields, gained]) : gained
  return capUpdaters([...remaining.filter((owner) => owner !== previous), { ...writer, fields }])
}
