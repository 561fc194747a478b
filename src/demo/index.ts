import { appendFileSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import type { SyncTarget } from '../../apis/workload/sync-target.js'
import { releases } from '../../schemas/definitions.js'
import { startHub, type HubOptions } from '../hub/index.js'
import type { ApiClient } from '../runtime/client.js'
import { createLogger } from '../runtime/log.js'
import { poll } from '../runtime/poll.js'
import { createExample, EXAMPLE_NAMESPACE, readProgress, type Placed } from './example.js'
import { examplePath } from '../runtime/package-files.js'
import { startSimulatedCluster } from './simulated/cluster.js'
import { startSyncer } from './syncer-process.js'
import { clientOf, readTarget, registerTargets, writeSyncerKubeconfig, type Cluster } from './targets.js'

interface DemoOptions {
  hub: Omit<HubOptions, 'log'>
  /** Real ones. Unset: simulated ones. */
  clusters?: Cluster[]
  /** Ends a start that is under way. */
  signal: AbortSignal
  /** Told of a syncer that ends while the demo is up. */
  warn(line: string): void
}

export interface Demo {
  url: string
  kubeconfigPath: string
  logDir: string
  simulated: boolean
  clusters: (Cluster & { target: SyncTarget })[]
  namespace: string
  placed: Placed[]
  sidecarExample: string
  close(): Promise<void>
}

const READY_WITHIN_MS = 120_000
const SETTLED_WITHIN_MS = 60_000

/** Starts the parts one by one, and remembers how to stop each. */
class DemoRun {
  readonly #stops: (() => Promise<unknown>)[] = []
  readonly #failed = new AbortController()
  readonly #signal: AbortSignal
  readonly #dataDir: string
  readonly #logDir: string
  #state: 'starting' | 'up' | 'closing' = 'starting'

  constructor(private readonly options: DemoOptions) {
    this.#signal = AbortSignal.any([options.signal, this.#failed.signal])
    this.#dataDir = resolve(options.hub.dataDir)
    this.#logDir = join(this.#dataDir, 'logs')
  }

  async start(): Promise<Demo> {
    await mkdir(this.#logDir, { recursive: true, mode: 0o700 })
    const hub = this.#keep(await startHub({ ...this.options.hub, log: this.#logger('hub') }))
    const client = this.#keep(await clientOf(hub.kubeconfigPath))
    const clusters = this.options.clusters ?? (await this.#simulateClusters())
    await registerTargets(client, clusters, this.#signal)
    const joined = await this.#join(client, clusters)

    const objects = await createExample(client)
    const limit = { timeoutMs: SETTLED_WITHIN_MS, signal: this.#signal }
    const { placed } = await poll(
      () => readProgress(client, objects),
      ({ settled }) => settled,
      limit,
    )
    this.#signal.throwIfAborted()
    this.#state = 'up'
    return {
      url: hub.url,
      kubeconfigPath: hub.kubeconfigPath,
      logDir: this.#logDir,
      simulated: !this.options.clusters,
      clusters: joined,
      namespace: EXAMPLE_NAMESPACE,
      placed,
      sidecarExample: examplePath('sidecar.yaml'),
      close: () => this.close(),
    }
  }

  /** Stops the parts in reverse, so that none sees another fail. */
  async close(): Promise<void> {
    this.#state = 'closing'
    for (const stop of this.#stops.splice(0).reverse()) await stop()
  }

  /** What ended the start, if `error` only says that it was ended. */
  causeOf(error: unknown): unknown {
    return this.#failed.signal.aborted ? this.#failed.signal.reason : error
  }

  #keep<Part extends { close(): Promise<unknown> }>(part: Part): Part {
    this.#stops.push(() => part.close())
    this.#signal.throwIfAborted()
    return part
  }

  #logger(name: string) {
    return createLogger((line) => appendFileSync(join(this.#logDir, `${name}.log`), line))
  }

  async #simulateClusters(): Promise<Cluster[]> {
    const clusters: Cluster[] = []
    for (const release of releases) {
      const name = `k8s-${release.replace('.', '-')}`
      const dataDir = join(this.#dataDir, 'clusters', name)
      const cluster = this.#keep(await startSimulatedCluster(release, dataDir, this.#logger(`cluster-${name}`)))
      clusters.push({ name, kubeconfig: cluster.kubeconfigPath })
    }
    return clusters
  }

  /** Resolves once each cluster's syncer has negotiated. */
  async #join(hub: ApiClient, clusters: Cluster[]): Promise<Demo['clusters']> {
    const since = Date.now()
    const logOf = (name: string) => join(this.#logDir, `syncer-${name}.log`)
    for (const { name, kubeconfig } of clusters) {
      const hubKubeconfig = join(this.#dataDir, 'syncers', `${name}.kubeconfig`)
      await writeSyncerKubeconfig(hub, name, hubKubeconfig)
      const syncer = this.#keep(startSyncer(hubKubeconfig, kubeconfig, logOf(name)))
      void syncer.ended.then((how) => this.#syncerEnded(`the syncer of ${name} has ended (${how}); see ${logOf(name)}`))
    }
    const ready = async (cluster: Cluster) => {
      const limit = { timeoutMs: READY_WITHIN_MS, signal: this.#signal }
      const { target, lacks } = await poll(
        () => readTarget(hub, cluster.name, since),
        (now) => !now.lacks,
        limit,
      )
      if (lacks)
        throw new Error(`the target ${cluster.name} did not become Ready: ${lacks}; see ${logOf(cluster.name)}`)
      return { ...cluster, target }
    }
    return Promise.all(clusters.map(ready))
  }

  #syncerEnded(news: string): void {
    if (this.#state === 'starting') this.#failed.abort(new Error(news))
    else if (this.#state === 'up' && !this.#signal.aborted) this.options.warn(`warning: ${news}`)
  }
}

/** A start that fails leaves nothing running. */
export async function startDemo(options: DemoOptions): Promise<Demo> {
  const run = new DemoRun(options)
  try {
    return await run.start()
  } catch (error) {
    await run.close()
    throw run.causeOf(error)
  }
}
