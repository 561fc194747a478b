import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { hasReason } from '../../runtime/errors.js'
import { SetMap } from '../../runtime/set-map.js'
import type { Controller, ControllerContext } from '../controller.js'
import { chronicles } from './chronicles.js'
import type { Chronicle } from './history.js'
import { keepHistory } from './reconcile.js'

/** Gives a queue that looks at all of a namespace's workloads. */
async function follow(context: ControllerContext, chronicle: Chronicle, placed: SetMap) {
  const { client } = context
  const { workloadKind, revisionKind } = chronicle
  const workloads = context.queue<[string, string, string]>(async ([cluster, namespace, name]) => {
    await keepHistory(client, chronicle, { cluster, namespace, name }).catch((error: unknown) => {
      // The namespace is on its way out.
      if (!hasReason(error, 'Forbidden')) throw error
    })
  })
  await context.observe(workloadKind, ({ cluster, namespace, name, current }) => {
    if (current && placed.has(`${cluster}/${namespace}`)) workloads.add([cluster, namespace, name])
  })
  await context.observe(revisionKind, ({ cluster, namespace, previous }) => {
    if (!previous || !placed.has(`${cluster}/${namespace}`)) return
    const owner = previous.object.metadata.ownerReferences?.find(({ kind }) => kind === workloadKind.kind)
    if (owner) workloads.add([cluster, namespace, owner.name])
  })
  return context.queue<[string, string]>(async ([cluster, namespace]) => {
    for await (const { address } of client.scan(workloadKind, { cluster, namespace })) {
      workloads.add([cluster, namespace, address.name])
    }
  })
}

/** Keeps the history that `kubectl rollout` and Helm read, in namespaces that have targets. None of it is synced. */
export const revisionController: Controller = {
  name: 'revisions',
  async start(context) {
    const placed = new SetMap()
    const queues = await Promise.all(chronicles.map((chronicle) => follow(context, chronicle, placed)))
    await context.observe(assignmentKind, ({ cluster, namespace, name, current, previous }) => {
      placed.set(`${cluster}/${namespace}`, name, current !== undefined)
      if (!previous) for (const namespaces of queues) namespaces.add([cluster, namespace])
    })
  },
}
