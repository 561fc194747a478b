/** Finds the copies that still need a ConfigMap, a Secret, a ServiceAccount or a claim. */
import { isRemoval, type Delivery } from '../../../apis/cellplane/delivery.js'
import { annotations } from '../../../apis/cellplane/names.js'
import type { Kind } from '../../registry/kind.js'
import { exportedKinds } from '../../registry/kinds/index.js'
import { deliveryKind } from '../../registry/kinds/own/delivery.js'
import type { LocalClient } from '../../registry/local-client.js'
import { withoutWait } from '../../registry/orders/waiting.js'
import { objectGeneration } from '../../runtime/object-generation.js'
import { targetRefOf, type Subject } from './names.js'

const REFERABLE = ['ConfigMap', 'Secret', 'ServiceAccount', 'PersistentVolumeClaim']

/** The kind and name in one of a Delivery's `status.references`. */
export function parseReference(reference: string): { kind?: Kind; name: string } {
  const [kindName, name = ''] = reference.split('/')
  return { kind: exportedKinds.find(({ kind }) => kind === kindName), name }
}

/** Reads the object itself, because a release changes it just before it deletes what the old version needed. */
async function isHeldBack(client: LocalClient, kind: Kind, { cluster, namespace }: Subject, user: Delivery) {
  if (withoutWait(user.status).phase !== 'Synced') return true
  const object = await client.get(kind, { cluster, namespace, name: user.spec.object.name })
  const { references = [] } = user.status
  const present = object && kind.sync?.references?.(object)
  const isOrdered = object && objectGeneration(object) === user.metadata.annotations?.[annotations.objectGeneration]
  const stillRefers = references.every((it) => present?.some((one) => `${one.kind}/${one.name}` === it))
  return !isOrdered && !stillRefers
}

/**
 * By the name of each of these Deliveries, a copy beside its own that refers to it. If the object was deleted, only a
 * copy that is held back counts. If it only moves, any that has yet to go does.
 */
export async function findUsers(
  client: LocalClient,
  subject: Subject,
  deliveries: readonly Delivery[],
  lives: boolean,
) {
  const neededBy = new Map<string, string>()
  if (deliveries.length === 0 || subject.group !== '' || !REFERABLE.includes(subject.kind)) return neededBy
  const { cluster, namespace } = subject
  for (const kind of exportedKinds.filter(({ sync }) => sync?.references !== undefined)) {
    for (const user of await client.list(deliveryKind, {
      cluster,
      namespace,
      namePrefix: `${kind.kind.toLowerCase()}.`,
    })) {
      const { spec, status } = user
      const isRunning = status.copy && !isRemoval(spec) && status.reason !== 'Finished'
      if (!isRunning || !status.references?.includes(`${subject.kind}/${subject.name}`)) continue
      const beside = deliveries.filter(
        (it) => targetRefOf(it).uid === targetRefOf(user).uid && it.spec.namespace === spec.namespace,
      )
      if (beside.length === 0 || !(lives || (await isHeldBack(client, kind, subject, user)))) continue
      for (const { metadata } of beside) neededBy.set(metadata.name, `${spec.object.kind}/${spec.object.name}`)
    }
  }
  return neededBy
}
