/** Where an operator on a target is told to write an object's connection details. */
import {
  askedName,
  CONNECTIONS_NAMESPACE,
  ignoresConnectionDetails,
  REFERENCE_FIELD,
  referenceOf,
} from '../../apis/cellplane/connections.js'
import type { OrderBody } from '../../apis/cellplane/syncer-protocol.js'
import type { KubeObject } from '../../apis/meta.js'
import { storageApi } from '../registry/api.js'
import type { Kind } from '../registry/kind.js'
import { isTargetsOwn, type Destination } from './destination.js'
import { namespaceOnTarget } from './namespaces.js'

const takesNamespace = (kind: Kind): boolean =>
  storageApi(kind).version.schema().properties?.spec?.properties?.[REFERENCE_FIELD]?.properties?.namespace !== undefined

/**
 * Points the reference of `copy`, which is otherwise ready for the target, at its own namespace there, and gives what
 * the syncer is to pull. An opt-out keeps only a reference that admission has seen, and only on a workspace's own target.
 */
export function localizeConnection(
  kind: Kind,
  copy: KubeObject,
  original: KubeObject,
  destination: Destination,
): Pick<OrderBody, 'connectionSecret'> {
  const reference = kind.custom && kind.namespaced ? referenceOf(copy) : undefined
  if (!reference) return {}
  const asked = referenceOf(original)
  const name = askedName(original)
  const isOptedOut = ignoresConnectionDetails(original)
  const isAsAdmitted = reference.name === asked?.name && reference.namespace === asked.namespace
  if (isOptedOut && isTargetsOwn(destination) && isAsAdmitted) {
    if (reference.namespace) reference.namespace = namespaceOnTarget(destination, reference.namespace)
    return {}
  }
  if (name && asked?.namespace === CONNECTIONS_NAMESPACE && reference.name === asked.name) reference.name = name
  if (reference.namespace !== undefined || takesNamespace(kind)) reference.namespace = copy.metadata.namespace
  return name ? { connectionSecret: reference.name } : {}
}
