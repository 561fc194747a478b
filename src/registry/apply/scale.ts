import type { KubeObject, ManagedFieldsEntry } from '../../../apis/meta.js'
import { valueAt } from '../../runtime/json.js'
import { refuseConflicts } from './conflicts.js'
import type { FieldContext } from './context.js'
import { difference, intersection, isEmpty, setOfPath } from './field-set.js'
import { BEFORE_FIRST_APPLY, decodeOwners, encodeOwners, ownerId, type Owner } from './owners.js'

interface ScaleContext extends FieldContext {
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
  const holds = (owner: Owner) => !isEmpty(intersection(fields, owner.fields))
  const current = valueAt(live, path) ?? 0
  const changes = replicas !== current
  const tracked = owners.some(holds)
  if (!apply && !(changes && tracked)) return live.metadata.managedFields
  if (!tracked && current !== 0) owners.push({ ...writer, manager: BEFORE_FIRST_APPLY, operation: 'Update' })
  if (apply && !apply.force && changes) {
    const rivals = owners.filter((owner) => holds(owner) && !isWriter(owner))
    refuseConflicts(rivals.map((owner) => ({ ...owner, apiVersion: 'autoscaling/v1', fields: SCALE_REPLICAS })))
  }
  const others = owners
    .filter((owner) => !isWriter(owner))
    .map((owner) => (changes ? { ...owner, fields: difference(owner.fields, fields) } : owner))
    .filter((owner) => !isEmpty(owner.fields))
  // A Scale leaves out a zero, so an update to zero removes the field and gains nothing.
  return encodeOwners(apply || replicas !== 0 ? [...others, writer] : others)
}
