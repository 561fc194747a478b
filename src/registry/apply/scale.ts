import type { KubeObject, ManagedFieldsEntry } from '../../../apis/meta.js'
import { valueAt } from '../../runtime/json.js'
import { refuseConflicts } from './conflicts.js'
import type { FieldContext } from './context.js'
import { difference, intersection, isEmpty, setOfPath } from './field-set.js'
import { decodeOwners, encodeOwners, ownerId, type Owner } from './owners.js'

export interface ScaleContext extends FieldContext {
  /** Set if the request is a server-side apply. */
  apply?: { force: boolean }
}

const SCALE_REPLICAS = setOfPath(['spec', 'replicas'])

/** The managedFields of an object once the number at `path` has been set through its scale subresource. */
export function trackScale(
  live: KubeObject,
  replicas: number,
  path: readonly string[],
  { manager, apiVersion, apply }: ScaleContext,
): ManagedFieldsEntry[] | undefined {
  const fields = setOfPath(path)
  const owners = decodeOwners(live.metadata.managedFields)
  const writer: Owner = { manager, operation: apply ? 'Apply' : 'Update', apiVersion, subresource: 'scale', fields }
  const isWriter = (owner: Owner) => ownerId(owner) === ownerId(writer)
  const holders = owners.filter((owner) => !isEmpty(intersection(fields, owner.fields)))
  const changes = replicas !== (valueAt(live, path) ?? 0)
  if (!apply && (!changes || holders.length === 0)) return live.metadata.managedFields
  if (apply && !apply.force && changes) {
    const rivals = holders.filter((owner) => !isWriter(owner))
    refuseConflicts(rivals.map((owner) => ({ ...owner, apiVersion: 'autoscaling/v1', fields: SCALE_REPLICAS })))
  }
  const others = owners
    .filter((owner) => !isWriter(owner))
    .map((owner) => (changes ? { ...owner, fields: difference(owner.fields, fields) } : owner))
    .filter((owner) => !isEmpty(owner.fields))
  // A Scale leaves out a zero, so an update to zero removes the field and gains nothing.
  return encodeOwners(apply || replicas !== 0 ? [...others, writer] : others)
}
