import type { InstanceKey } from '../../../apis/kro/records.js'
import { resourceNamed } from '../../registry/kinds/apiextensions/definition.js'
import { acceptedGraphKind, graphDefinitionKind, graphInventoryKind } from '../../registry/kinds/graphs/index.js'
import type { Controller } from '../controller.js'
import { agendaOf } from './agenda.js'
import { Interests } from './interests.js'
import { Connections } from './sites/connections.js'

/** Gives each ResourceGraphDefinition its kind, and each instance its resources. */
export const graphController = (allowedHosts: readonly string[]): Controller => ({
  name: 'graphs',
  async start(context) {
    const { client } = context
    const interests = new Interests()
    const connections = new Connections(interests, allowedHosts, context.stopped)
    const definitions = agendaOf<[string, string]>(context, interests, async ([cluster, name], attention) => {
      const { reconcileDefinition } = await import('./definitions.js')
      return reconcileDefinition({ client, connections, attention, cluster }, name)
    })
    const instances = agendaOf<InstanceKey>(context, interests, async (key, attention) => {
      const { reconcileInstance } = await import('./instance/reconcile.js')
      return reconcileInstance({ client, connections, attention, cluster: key[0] }, key)
    })
    const kinds = context.queue<[string, string]>(async ([cluster, resource]) => {
      const { group, plural } = resourceNamed(resource)
      const kind = await client.registry.catalog.findKind(cluster, group, plural)
      for await (const { address } of kind ? client.scan(kind, { cluster }) : []) {
        instances.add([cluster, resource, address.namespace, address.name])
      }
    })

    const served = new Set<string>()
    await context.observeEverything((_change, key) => {
      interests.noteChange(key)
      const { cluster, group, resource, namespace, name } = key
      if (served.size === 0 || !served.has(`${cluster}/${resource}.${group}`)) return
      instances.add([cluster, `${resource}.${group}`, namespace, name])
    })
    await context.observe(acceptedGraphKind, ({ cluster, name, current }) => {
      if (current) served.add(`${cluster}/${name}`)
      else served.delete(`${cluster}/${name}`)
      if (current) definitions.add([cluster, current.object.spec.metadata.name])
      kinds.add([cluster, name])
    })
    await context.observe(graphInventoryKind, ({ current, previous }) => {
      if (current && !previous) instances.add(current.object.spec.instance)
    })
    await context.observe(graphDefinitionKind, ({ cluster, name }) => definitions.add([cluster, name]))
  },
})
