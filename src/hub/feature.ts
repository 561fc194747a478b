import type { Controller } from '../controllers/controller.js'
import type { Action, Monitor, Page, Service } from '../http/exchange.js'
import type { SyncerRoutes, SyncerTimers } from '../http/syncer/endpoint.js'
import type { KindSource } from '../registry/catalog.js'
import type { Kind } from '../registry/kind.js'
import type { LocalClient } from '../registry/local-client.js'
import type { Admission } from '../registry/registry.js'
import type { Foundation } from './api-server.js'
import type { HubOptions } from './index.js'

export interface FeatureContext extends Foundation {
  client: LocalClient
  options: HubOptions
  timers: SyncerTimers
  /** A feature adds to these what it serves to syncers. */
  syncerRoutes: SyncerRoutes
}

export interface Parts {
  controllers?: Controller[]
  admission?: Admission[]
  services?: Record<string, Service>
  pages?: Record<string, Page>
  monitor?: Monitor
  actions?: Action[]
  /** Asked after a workspace's own CRDs. */
  kindSources?: KindSource[]
}

/** One concern of the hub, and all that it adds to a plain API server. */
export interface Feature {
  kinds: readonly Kind[]
  assemble(context: FeatureContext): Parts
}
