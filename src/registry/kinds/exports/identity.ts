import { createHash } from 'node:crypto'
import { KUBERNETES_EXPORT } from '../../../../apis/workload/sync-target.js'
import type { Kind } from '../../kind.js'

export const identityOfKey = (key: Buffer | string): string => createHash('sha256').update(key).digest('hex')

/** Kubernetes' own kinds are the same in every workspace. */
const KUBERNETES_IDENTITY = identityOfKey(KUBERNETES_EXPORT)

/** Of the resources that a workspace imports. Another hash function makes it one that no identity Secret can have. */
export const identityOfImports = (cluster: string): string => createHash('sha512-256').update(cluster).digest('hex')

/** A target takes a workspace's objects only if it was offered their resource under this hash. */
export const identityHashOf = (kind: Kind): string => kind.identity ?? KUBERNETES_IDENTITY
