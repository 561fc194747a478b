/** The connection Secrets that a syncer pulls from its cluster. Each is about one of its own Deliveries. */
import { OWNER_ANNOTATION, ownerText, type Pull } from '../../../apis/cellplane/connections.js'
import { deliveries, isRemoval } from '../../../apis/cellplane/delivery.js'
import { resourceOfOrder, type PullReport } from '../../../apis/cellplane/syncer-protocol.js'
import { apiVersionOf } from '../../../apis/meta.js'
import type { TargetRef } from '../../../apis/workload/sync-target.js'
import type { Address } from '../../registry/keys.js'
import { pulledSecretKind } from '../../registry/kinds/own/pulled-secret.js'
import type { LocalClient } from '../../registry/local-client.js'
import { errors } from '../../runtime/errors.js'
import { readOwn, replaced } from './orders.js'

/** Only the name: a syncer is given no Secret by this route. */
export async function pulledName(client: LocalClient, target: TargetRef, address: Address): Promise<Partial<Pull>> {
  await readOwn(client, target, address)
  return { name: (await client.get(pulledSecretKind, address))?.spec.name }
}

export async function recordPull(client: LocalClient, target: TargetRef, address: Address, report: PullReport) {
  const delivery = await readOwn(client, target, address)
  const { spec } = delivery
  const { uid, name: secretName, details, problem } = report
  if (delivery.metadata.uid !== uid || isRemoval(spec)) throw replaced(address)
  if (!spec.identityHash || spec.clusterScoped)
    throw errors.badRequest('the order is for no namespaced custom resource')

  const { cluster, namespace, name } = address
  const annotations = {
    [OWNER_ANNOTATION]: ownerText({ ...resourceOfOrder(delivery), namespace, name: spec.object.name }),
  }
  const ownerReferences = [
    { apiVersion: apiVersionOf(deliveries.group, deliveries.version), kind: deliveries.kind, name, uid },
  ]
  const pull = { name: secretName, details: details && { type: details.type, data: details.data }, problem }
  const changed = await client.change(pulledSecretKind, address, (record) => {
    record.metadata.ownerReferences = ownerReferences
    record.spec = { ...pull, details: pull.details ?? record.spec.details }
  })
  if (changed) return
  const metadata = { name, namespace, annotations, ownerReferences }
  await client.create(pulledSecretKind, cluster, { metadata, spec: pull })
}
