import type { SyncerTimers } from '../http/syncer/endpoint.js'
import { builtInKinds } from '../registry/kinds/index.js'
import { LocalClient } from '../registry/local-client.js'
import { startApiServer, type ApiServer, type ServerOptions } from './api-server.js'
import { access } from './features/access.js'
import { classifiers } from './features/classifiers.js'
import { connections } from './features/connections.js'
import { webConsole } from './features/console.js'
import { deliveries } from './features/deliveries.js'
import { apiExports } from './features/exports.js'
import { graphs } from './features/graphs.js'
import { guards } from './features/guards.js'
import { monitoring } from './features/monitoring.js'
import { nested } from './features/nested.js'
import { render } from './features/render.js'
import { scheduling } from './features/scheduling.js'

export interface HubOptions extends ServerOptions {
  timers?: Partial<SyncerTimers>
  /** What the kubeconfig of a resource graph's target may name: HOST or *.DOMAIN, each with or without a port. */
  allowedClusterHosts?: readonly string[]
}

type Hub = ApiServer

const DEFAULT_TIMERS: SyncerTimers = { heartbeatMs: 10_000, silenceMs: 40_000 }

const features = [
  access,
  guards,
  apiExports,
  scheduling,
  deliveries,
  render,
  connections,
  graphs,
  classifiers,
  nested,
  webConsole,
  monitoring,
]

/** What every workspace of a hub has. */
export const hubKinds = [...builtInKinds, ...features.flatMap(({ kinds }) => kinds)]

/** An API server with workspaces, and all that takes their objects to targets. */
export function startHub(options: HubOptions): Promise<Hub> {
  const timers = { ...DEFAULT_TIMERS, ...options.timers }
  return startApiServer({
    ...options,
    release: '1.34',
    kinds: hubKinds,
    extend(foundation) {
      const client = new LocalClient(foundation.registry, 'cellplane')
      const context = { ...foundation, options, timers, client, syncerRoutes: new Map() }
      const parts = features.map((feature) => feature.assemble(context))
      return {
        controllers: parts.flatMap(({ controllers = [] }) => controllers),
        admission: parts.flatMap(({ admission = [] }) => admission),
        services: Object.fromEntries(parts.flatMap(({ services = {} }) => Object.entries(services))),
        pages: Object.fromEntries(parts.flatMap(({ pages = {} }) => Object.entries(pages))),
        monitor: parts.find(({ monitor }) => monitor)?.monitor,
        actions: parts.flatMap(({ actions = [] }) => actions),
        kindSources: parts.flatMap(({ kindSources = [] }) => kindSources),
      }
    },
  })
}
