import type { V1HorizontalPodAutoscaler } from '@kubernetes/client-node'
import { splitApiVersion, type BuiltIn, type GroupResource } from '../../apis/meta.js'
import type { ApiClient } from '../../src/runtime/client.js'
import type { Endpoint } from '../negotiation/discovery.js'
import { collectionPath, type Address } from './cluster.js'

export const AUTOSCALERS: GroupResource = { group: 'autoscaling', resource: 'horizontalpodautoscalers' }

/** Every version names what it scales in the same way. */
export type Autoscaler = BuiltIn<V1HorizontalPodAutoscaler>

/** What an autoscaler points at. */
export interface Scaled {
  namespace: string
  name?: string
  kind?: string
  apiVersion?: string
}

export const scaledBy = ({ metadata, spec }: Autoscaler): Scaled => ({
  ...spec?.scaleTargetRef,
  namespace: metadata.namespace ?? '',
})

export function pointsAt(scaled: Scaled, { endpoint, namespace, name }: Address): boolean {
  if (scaled.name !== name || scaled.namespace !== namespace || scaled.kind !== endpoint.kind) return false
  return !scaled.apiVersion || splitApiVersion(scaled.apiVersion).group === splitApiVersion(endpoint.apiVersion).group
}

/** A fresh read: the first scaling can be seen before the autoscaler that did it. */
export async function readIsAutoscaled(client: ApiClient, autoscalers: Endpoint, address: Address): Promise<boolean> {
  const { items } = await client.list<Autoscaler>(collectionPath(autoscalers, address.namespace))
  return items.some((autoscaler) => pointsAt(scaledBy(autoscaler), address))
}
