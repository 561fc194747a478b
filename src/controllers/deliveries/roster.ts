import type { Delivery } from '../../../apis/cellplane/delivery.js'
import { deliveryKind } from '../../registry/kinds/own/delivery.js'
import { SetMap } from '../../runtime/set-map.js'
import type { ControllerContext } from '../controller.js'
import { areMany } from '../gathering.js'
import { deliveriesOf } from './facts.js'
import { homeOf, subjectOfDelivery, type Subject } from './names.js'

const idOf = (it: Subject) => [it.cluster, it.group, it.resource, it.kind, it.namespace, it.name].join('/')

/** Gives a `deliveriesOf` that mostly reads by name, from the cache. A range is always read from disk. */
export async function observeRoster(context: ControllerContext): Promise<(subject: Subject) => Promise<Delivery[]>> {
  const { client } = context
  const names = new SetMap()
  await context.observe(deliveryKind, ({ cluster, name, current, previous }) => {
    const delivery = (current ?? previous)?.object
    if (delivery) names.set(idOf(subjectOfDelivery(cluster, delivery)), name, current !== undefined)
  })
  return async (subject) => {
    const known = (await context.isUpToDate()) && [...names.get(idOf(subject))].sort()
    if (!known || areMany(known.length)) return deliveriesOf(client, subject)
    const scope = { cluster: subject.cluster, namespace: homeOf(subject) }
    const found = await Promise.all(known.map((name) => client.get(deliveryKind, { ...scope, name })))
    return found.filter((delivery) => delivery !== undefined)
  }
}
