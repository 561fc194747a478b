import { ROOT } from '../../../apis/tenancy/workspace.js'
import type { Release } from '../../../schemas/index.js'
import type { Controller, ControllerContext } from '../../controllers/controller.js'
import { startApiServer, type ApiServer } from '../../hub/api-server.js'
import type { Kind } from '../../registry/kind.js'
import type { Logger } from '../../runtime/log.js'
import { kindsOf, nodeKind } from './kinds.js'
import { NODE_COUNT, simulations } from './statuses.js'

const nodeStatus = {
  capacity: { cpu: '4', memory: '16Gi', pods: '110' },
  allocatable: { cpu: '3800m', memory: '15Gi', pods: '110' },
  conditions: [{ type: 'Ready', status: 'True', reason: 'Simulated' }],
}

async function reportReady(context: ControllerContext, kind: Kind): Promise<void> {
  const simulation = simulations.find(({ group, plural }) => group === kind.group && plural === kind.plural)
  if (!simulation) return
  const queue = context.queue<[string, string]>(async ([namespace, name]) => {
    await context.client.setStatus(kind, { cluster: ROOT, namespace, name }, (object) => simulation.statusOf(object))
  })
  await context.observe(kind, ({ namespace, name }) => queue.add([namespace, name]))
}

/** Stands in for a cluster's Nodes and controllers. */
const simulator = (kinds: readonly Kind[]): Controller => ({
  name: 'simulator',
  async start(context) {
    for (let i = 1; i <= NODE_COUNT; i++) {
      await context.client.ensure(nodeKind, ROOT, { metadata: { name: `simulated-${i}` }, status: nodeStatus })
    }
    await Promise.all(kinds.map((kind) => reportReady(context, kind)))
  },
})

/** Our own API server as a cluster of this release, on a free loopback port. It runs nothing. */
export function startSimulatedCluster(release: Release, dataDir: string, log: Logger): Promise<ApiServer> {
  const kinds = kindsOf(release)
  const listen = { host: '127.0.0.1', port: 0 }
  return startApiServer({ dataDir, listen, log, release, kinds, controllers: [simulator(kinds)] })
}
