import { createHash } from 'node:crypto'
import { timestamp, type KubeObject } from '../../apis/meta.js'
import { eventKind } from '../registry/kinds/core/event.js'
import type { LocalClient } from '../registry/local-client.js'
import { hasReason } from '../runtime/errors.js'

export interface Warning {
  reason: string
  message: string
  /** A warning that repeats with the same reason, message and occasion makes no second Event. */
  occasion: string
}

/** Raises a Warning Event about an object, unless its namespace is on the way out. */
export async function warnAbout(
  client: LocalClient,
  cluster: string,
  object: Pick<KubeObject, 'apiVersion' | 'kind' | 'metadata'>,
  warning: Warning,
): Promise<void> {
  const { apiVersion, kind } = object
  const { name, namespace, uid } = object.metadata
  const { reason, message, occasion } = warning
  const hash = createHash('sha256').update([uid, reason, message, occasion].join('\n')).digest('hex').slice(0, 16)
  const now = timestamp()
  try {
    await client.ensure(eventKind, cluster, {
      metadata: { name: `${name.slice(0, 200)}.${hash}`, namespace: namespace ?? 'default' },
      involvedObject: { apiVersion, kind, name, namespace, uid },
      type: 'Warning',
      reason,
      message,
      source: { component: 'cellplane' },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    })
  } catch (error) {
    if (!hasReason(error, 'Forbidden', 'NotFound')) throw error
  }
}
