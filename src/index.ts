/** What the package exports. Everything here is a promise to users, so the rest of the source stays private. */
import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createLogger } from './runtime/log.js'

export type { ApiBinding } from '../apis/apis/api-binding.js'
export type { ApiConversion } from '../apis/apis/api-conversion.js'
export type { ApiExport } from '../apis/apis/api-export.js'
export type { ApiResourceSchema } from '../apis/apis/api-resource-schema.js'
export type { Assignment } from '../apis/cellplane/assignment.js'
export type { Cell } from '../apis/cellplane/cell.js'
export type { Delivery } from '../apis/cellplane/delivery.js'
export type { Override } from '../apis/cellplane/override.js'
export type { Cluster, NestedCluster } from '../apis/cluster/cluster.js'
export type { Component as NestedComponent, NestedControlPlane } from '../apis/cluster/control-plane.js'
export type { GraphDefinition as ResourceGraphDefinition } from '../apis/kro/definition.js'
export type {
  Classifier,
  ClassifierReport,
  ManagementClusterClassifier,
  ManagementReport as ManagementClusterClassifierReport,
} from '../apis/lib/classifier.js'
export type { Condition, KubeList, LabelSelector, ObjectMeta, Status } from '../apis/meta.js'
export type { Location, Placement } from '../apis/scheduling/placement.js'
export type { LogicalCluster, Workspace } from '../apis/tenancy/workspace.js'
export type { SyncTarget } from '../apis/workload/sync-target.js'

export interface HubOptions {
  /** Holds the store and the certificates, and is kept. Default: a temporary folder, which `close` removes. */
  dataDir?: string
  /** On 127.0.0.1. Default: a free one. */
  port?: number
  /** Takes each line of the log. Default: errors go to standard error. */
  log?: (line: string) => void
}

export interface Hub {
  /** The server, such as `https://127.0.0.1:41234`. Without `/clusters/PATH` after it, requests go to `root`. */
  url: string
  /** The admin's kubeconfig for `root`, as text and as a file. */
  kubeconfig: string
  kubeconfigPath: string
  /** Ends watches and stops the hub. */
  close(): Promise<void>
}

/** Runs a whole hub in this process, and resolves when it is ready. Each call gives one of its own. */
export async function startHub({ dataDir, port = 0, log }: HubOptions = {}): Promise<Hub> {
  const { startHub: start } = await import('./hub/index.js')
  const folder = dataDir ?? (await mkdtemp(join(tmpdir(), 'cellplane-')))
  const tidy = async () => dataDir ?? rm(folder, { recursive: true, force: true })
  const logger = createLogger(log, { level: log ? 'info' : 'error' })
  const hub = await start({ dataDir: folder, listen: { host: '127.0.0.1', port }, log: logger }).catch(
    async (error: unknown) => {
      await tidy()
      throw error
    },
  )
  const { url, kubeconfigPath } = hub
  let closing: Promise<void> | undefined
  const close = () => (closing ??= hub.close().then(async () => void (await tidy())))
  return { url, kubeconfig: await readFile(kubeconfigPath, 'utf8'), kubeconfigPath, close }
}
