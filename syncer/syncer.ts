import { Backoff, pause } from '../src/runtime/backoff.js'
import { ApiClient, type Connection } from '../src/runtime/client.js'
import type { Logger } from '../src/runtime/log.js'
import { Cluster, readClusterUID } from './cluster/cluster.js'
import { Hub } from './hub.js'
import { Session } from './session.js'
import { defaultTimings, type Timings } from './timings.js'
import { TroubleLog } from './troubles.js'

export interface SyncerOptions {
  hub: Connection
  cluster: Connection
  log: Logger
  /** The namespace that the syncer runs in. No workspace may enter it. */
  namespace?: string
  timings?: Partial<Timings>
}

export interface Syncer {
  /** Cuts what is in flight. Whatever that leaves half done, the next start finishes. */
  stop(): Promise<void>
}

/** Runs until it is stopped, and waits for as long as it takes for a side that is away. */
export function startSyncer(options: SyncerOptions): Syncer {
  const { log } = options
  const timings = { ...defaultTimings, ...options.timings }
  const troubles = new TroubleLog(log)
  const client = new ApiClient(options.cluster)
  const stopping = new AbortController()
  const { signal } = stopping
  let running: { session: Session; hub: Hub } | undefined

  // The hub is told nothing until it can be told which cluster is speaking.
  async function start(): Promise<void> {
    const backoff = new Backoff(timings.firstRetryMs, timings.maxRetryMs)
    while (!signal.aborted) {
      const uid = await readClusterUID(client).catch((error: unknown) => troubles.note('reaching the cluster', error))
      if (uid && !signal.aborted) return begin(uid)
      await pause(backoff.next(), signal)
    }
  }

  function begin(clusterUID: string): void {
    troubles.note('reaching the cluster')
    const hub = new Hub(options.hub, clusterUID)
    const around = { hub, cluster: new Cluster(client, clusterUID), timings, log, troubles }
    running = { hub, session: new Session(around, options.namespace) }
  }

  const started = start()
  return {
    async stop() {
      stopping.abort()
      troubles.mute()
      await Promise.all([running?.session.stop(), running?.hub.client.close(), client.close(), started])
    },
  }
}
