import { ApiClient, type Connection } from '../src/runtime/client.js'
import type { Logger } from '../src/runtime/log.js'
import { waitForCluster } from './arrival.js'
import { Cluster } from './cluster/cluster.js'
import { Hub } from './hub.js'
import { BEFORE_CONTACT, type Vitals } from './monitoring/vitals.js'
import { Session } from './session.js'
import { defaultTimings, type Timings } from './timings.js'
import { TroubleLog } from './troubles.js'

interface SyncerOptions {
  hub: Connection
  cluster: Connection
  log: Logger
  /** The namespace that the syncer runs in. No workspace may enter it. */
  namespace?: string
  /** Lets nothing through the tunnel, whatever the hub says. */
  refusesCalls?: boolean
  timings?: Partial<Timings>
}

interface Syncer {
  vitals(): Vitals
  /** Cuts what is in flight. Whatever that leaves half done, the next start finishes. */
  stop(): Promise<void>
}

/** Runs until it is stopped, and waits for as long as it takes for a side that is away. */
export function startSyncer(options: SyncerOptions): Syncer {
  const { log, refusesCalls } = options
  const timings = { ...defaultTimings, ...options.timings }
  const troubles = new TroubleLog(log)
  const client = new ApiClient(options.cluster)
  const unintroduced = new Hub(options.hub)
  const stopping = new AbortController()
  const { signal } = stopping
  let running: { session: Session; hub: Hub } | undefined

  async function start(): Promise<void> {
    const uid = await waitForCluster({ client, hub: unintroduced, timings, troubles }, signal)
    await unintroduced.client.close()
    if (uid && !signal.aborted) begin(uid)
  }

  function begin(clusterUID: string): void {
    const hub = new Hub(options.hub, clusterUID)
    const around = { hub, cluster: new Cluster(client, clusterUID), timings, log, troubles, refusesCalls }
    running = { hub, session: new Session(around, options.namespace) }
  }

  const started = start()
  return {
    vitals: () => running?.session.vitals() ?? BEFORE_CONTACT,
    async stop() {
      stopping.abort()
      troubles.mute()
      const clients = [running?.hub.client, unintroduced.client, client]
      await Promise.all([running?.session.stop(), ...clients.map(async (one) => one?.close()), started])
    },
  }
}
