/** From the targets that should get an object to what each of them should hold. */
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { TargetRef } from '../../../apis/workload/sync-target.js'
import type { Address } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { clusterShapeKind } from '../../registry/kinds/own/delivery.js'
import type { LocalClient } from '../../registry/local-client.js'
import { namespaceOnTarget, syncedResourceOf, type Destination } from '../../render/destination.js'
import { render, type Rendering } from '../../render/render.js'
import type { ControllerContext } from '../controller.js'
import { readTarget } from '../targets/read.js'

export interface Rendered {
  destination: Destination
  /** The namespace on the target. Empty for a cluster-scoped object other than a Namespace. */
  namespace: string
  rendering: Rendering & { overrides?: string[] }
}

interface Subject {
  object?: KubeObject
  shares: readonly { ref: TargetRef; replicas?: number }[]
  deliveries: readonly Delivery[]
}

export async function renderShares(client: LocalClient, kind: Kind, address: Address, { object, shares }: Subject) {
  const rendered: Rendered[] = []
  for (const { ref } of shares) {
    const target = await readTarget(client, ref)
    if (!target || !object) continue
    const name = syncedResourceOf(target, kind)?.schemaHash
    const shape = name ? await client.get(clusterShapeKind, { cluster: ref.cluster, namespace: '', name }) : undefined
    const home = address.namespace || address.name
    const destination = { ref, target, workspace: address.cluster, namespace: home, shape: shape?.spec }
    rendered.push({
      destination,
      namespace: namespaceOnTarget(destination),
      rendering: render(kind, object, destination),
    })
  }
  return rendered
}

export interface Requeue {
  /** Every object of the namespace, and the Namespace itself. */
  namespace(cluster: string, namespace: string): void
  object(kind: Kind, address: Address): void
}

export async function observeRenderInputs(_context: ControllerContext, _requeue: Requeue): Promise<void> {}
