/** From the targets that should get an object to what each of them should hold. */
import { isRemoval, type Delivery } from '../../../apis/cellplane/delivery.js'
import { annotations } from '../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { Address } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { resourceQuotaKind } from '../../registry/kinds/core/resource-quota.js'
import { ingressKind } from '../../registry/kinds/networking/ingress.js'
import { overrideKind } from '../../registry/kinds/own/override.js'
import type { LocalClient } from '../../registry/local-client.js'
import { isOrdered } from '../../render/extra.js'
import { jsonEqual } from '../../runtime/json.js'
import type { ControllerContext, Observation } from '../controller.js'
import { observeHosts, renderHoldingHosts } from '../planning/host-claims.js'
import { destinationsOf } from '../planning/inputs.js'
import { renderAll, type Rendered } from '../planning/rendered.js'
import type { Share } from '../scheduling/shares.js'
import { targetRefOf } from './names.js'

export type { Rendered }

interface Subject {
  /** Unset once it is gone. */
  object?: KubeObject
  shares: readonly Share[]
  /** Those that it has, for any object that has or had its name. */
  deliveries: readonly Delivery[]
}

/** Must see every reconciliation of an object, also after it has gone, because it takes and frees Ingress hosts. */
export async function renderShares(
  client: LocalClient,
  kind: Kind,
  address: Address,
  { object, shares, deliveries }: Subject,
): Promise<Rendered[]> {
  // A copy stays on a target whose admin stops listing its kind.
  const holders = new Set(deliveries.filter(({ spec }) => !isRemoval(spec)).map((it) => targetRefOf(it).uid))
  const destinations = (await destinationsOf(client, kind, address, shares)).filter(
    ({ ref, target }) => object && (holders.has(ref.uid) || isOrdered(kind, object, target)),
  )
  if (kind === ingressKind) return renderHoldingHosts(client, address, { object, destinations, deliveries })
  return object ? renderAll(kind, object, destinations) : []
}

export interface Requeue {
  /** Every object of the namespace, and the Namespace itself. */
  namespace(cluster: string, namespace: string): void
  object(kind: Kind, address: Address): void
}

/** Tells when something that `renderShares` reads has changed, apart from the object and the target. */
export async function observeRenderInputs(context: ControllerContext, requeue: Requeue): Promise<void> {
  const onNewSpec = ({ cluster, namespace, current, previous }: Observation<KubeObject>) => {
    if (!jsonEqual(current?.object.spec, previous?.object.spec)) requeue.namespace(cluster, namespace)
  }
  await context.observe(overrideKind, onNewSpec)
  await context.observe(resourceQuotaKind, onNewSpec)
  await context.observeChanges(namespaceKind, ({ cluster, name, current, previous }) => {
    if (!current || !previous) return
    const [now, then] = [current, previous].map(({ object }) => object.metadata.annotations?.[annotations.adopt])
    if (now !== then) requeue.namespace(cluster, name)
  })
  await observeHosts(context, (address) => requeue.object(ingressKind, address))
}
