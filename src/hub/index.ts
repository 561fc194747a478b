import { workspaceController } from '../controllers/workspaces/index.js'
import { hubKinds } from '../registry/kinds/index.js'
import { startApiServer, type ApiServer, type ServerOptions } from './api-server.js'

export interface HubTimers {
  /** How often syncers are asked to renew their Lease. */
  heartbeatMs: number
  /** After so long without a renewal, a target is not Ready. */
  silenceMs: number
}

export interface HubOptions extends ServerOptions {
  timers?: Partial<HubTimers>
}

export type Hub = ApiServer

export function startHub(options: HubOptions): Promise<Hub> {
  return startApiServer({
    ...options,
    release: '1.34',
    kinds: hubKinds,
    extend: ({ url }) => ({ controllers: [workspaceController(url)], admission: [], services: {}, actions: [] }),
  })
}
