import type { Delivery } from '../../../apis/cellplane/delivery.js'
import { mirrorMarkOf, type RealObject } from '../../../apis/cellplane/mirror.js'
import { podKind } from '../../registry/kinds/workloads/pod.js'
import type { Pod } from '../../registry/kinds/workloads/types.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { valueAt } from '../../runtime/json.js'
import { deliveriesOf } from '../deliveries/facts.js'
import { subjectAt, targetRefOf } from '../deliveries/names.js'

/**
 * What a Pod on the hub stands for: a mirror's one source, or the copies of a Pod that a user created, a failed one first.
 * None while no target has reported a copy.
 */
export async function realPodsOf(client: LocalClient, cluster: string, pod: Pod): Promise<RealObject[]> {
  const mark = mirrorMarkOf(pod)
  if (mark) return [{ target: mark.target, namespace: mark.namespace, name: mark.name, uid: mark.uid }]
  const { name, uid } = pod.metadata
  const deliveries = await deliveriesOf(client, subjectAt(podKind, addressOf(cluster, pod)))
  const hasFailed = ({ status }: Delivery) => Number(valueAt(status.copy, ['status', 'phase']) === 'Failed')
  return deliveries
    .toSorted((a, b) => hasFailed(b) - hasFailed(a))
    .flatMap((delivery) => {
      const { spec, status } = delivery
      if (spec.object.uid !== uid || spec.action === 'Release' || !status.copy) return []
      return [{ target: targetRefOf(delivery), namespace: spec.namespace, name, uid: status.copy.uid }]
    })
}
