/** Pure: whether a Secret on the cluster is what an operator wrote for a copy. A name alone proves nothing. */
import type { Details, Pull } from '../../apis/cellplane/connections.js'
import { TOKEN_TYPE, type KubeObject, type ObjectMeta } from '../../apis/meta.js'
import { FIELD_MANAGER } from '../cluster/ownership.js'

type Secret = KubeObject & Details

interface Circumstances {
  /** The copy whose reference names the Secret. */
  owner: ObjectMeta
  /** Someone else made the namespace, and may keep Secrets of their own in it. */
  isEntered: boolean
}

function objection({ metadata, type }: Secret, { owner, isEntered }: Circumstances): string | undefined {
  const { ownerReferences = [], creationTimestamp, managedFields = [] } = metadata
  if (type === TOKEN_TYPE) return 'is a service-account token, which belongs to one cluster'
  if (ownerReferences.some(({ uid }) => uid === owner.uid)) return undefined
  if (ownerReferences.length > 0) return 'belongs to another object'
  if (isEntered) return 'does not name the object as its owner, as it must in a namespace that the syncer did not make'
  const writes = [creationTimestamp, ...managedFields.map(({ time }) => time)]
  const isNewer = writes.some((time) => time && time >= (owner.creationTimestamp ?? ''))
  return isNewer ? undefined : 'was there before the object, and does not name it as its owner'
}

/** Undefined for a Secret that came from the hub. */
export function judgeSecret(secret: Secret, circumstances: Circumstances): Pull | undefined {
  const { metadata, type, data } = secret
  const { name } = metadata
  if (metadata.managedFields?.some(({ manager }) => manager === FIELD_MANAGER)) return undefined
  const why = objection(secret, circumstances)
  return why ? { name, problem: `the Secret "${name}" ${why}` } : { name, details: { type, data } }
}
