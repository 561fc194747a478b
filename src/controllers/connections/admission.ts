/** Controllers follow a reference with rights of their own, so it may lead only where its writer could write. */
import {
  canonicalName,
  CONNECTIONS_NAMESPACE,
  ignoresConnectionDetails,
  pointAtCanonical,
  REFERENCE_FIELD,
  referenceOf,
} from '../../../apis/cellplane/connections.js'
import type { KubeObject } from '../../../apis/meta.js'
import { subjectOf } from '../../registry/api.js'
import type { Admission, Attempt } from '../../registry/registry.js'
import { errors } from '../../runtime/errors.js'
import { jsonEqual } from '../../runtime/json.js'
import { ownerOf } from './canonical.js'

const FIELD = `spec.${REFERENCE_FIELD}`

const termsOf = (object: KubeObject) => [referenceOf(object), ignoresConnectionDetails(object)]

/** The reference, if a client's write makes it lead out of the object's namespace. */
function newForeignReference({ request, object, old, caller }: Attempt) {
  const reference = caller && request.api.kind.custom ? referenceOf(object) : undefined
  if (!reference?.namespace || reference.namespace === request.namespace) return undefined
  return old && jsonEqual(termsOf(object), termsOf(old)) ? undefined : reference
}

async function mayWriteSecrets({ registry, request, caller }: Attempt, namespace: string | undefined) {
  const right = { verb: 'create', group: '', resource: 'secrets', namespace }
  return !caller || registry.authority.allows(caller, request.cluster, right)
}

export const confineReferences: Admission = {
  async check(attempt) {
    const reference = newForeignReference(attempt)
    if (!reference) return
    const { request, object, old, caller } = attempt
    const { kind } = request.api
    const owner = ownerOf(kind, object.metadata)
    const isOptedOut = ignoresConnectionDetails(object)
    const refusal = (why: string) => errors.forbidden(subjectOf(request.api, owner.name), `${FIELD}: ${why}`)

    if (reference.namespace === CONNECTIONS_NAMESPACE) {
      pointAtCanonical(object, owner)
      if (reference.name !== canonicalName(owner)) {
        throw refusal(`an object that ignores connection details may not refer into ${CONNECTIONS_NAMESPACE}`)
      }
    } else if (await mayWriteSecrets(attempt, reference.namespace)) {
      return
    } else if (isOptedOut || !kind.namespaced) {
      const [user, namespace] = [caller?.name, reference.namespace].map((text) => JSON.stringify(text))
      throw refusal(`User ${user} cannot create secrets in the namespace ${namespace}`)
    } else {
      reference.namespace = request.namespace
    }
    // The same manifest, applied again, changes nothing.
    if (old && jsonEqual(kind.generationOf?.(object), kind.generationOf?.(old))) {
      object.metadata.generation = old.metadata.generation
    }
  },

  warnings(attempt) {
    const { request, object } = attempt
    const { namespace = CONNECTIONS_NAMESPACE } = newForeignReference(attempt) ?? {}
    if (namespace === CONNECTIONS_NAMESPACE || !request.namespace || ignoresConnectionDetails(object)) {
      return Promise.resolve([])
    }
    const [asked, own] = [namespace, request.namespace].map((text) => JSON.stringify(text))
    return Promise.resolve([`${FIELD}.namespace: the hub keeps the Secret in ${own}, and does not use ${asked}`])
  },
}
