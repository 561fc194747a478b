import { mkdir } from 'node:fs/promises'
import { isIPv6 } from 'node:net'
import { join, resolve } from 'node:path'
import { ROOT } from '../../apis/tenancy/workspace.js'
import type { Release } from '../../schemas/index.js'
import { keepRenewing, loadIdentity, type Identity } from '../auth/identity.js'
import { loadAuthentication, type AuthenticationOptions } from '../auth/options.js'
import type { Controller } from '../controllers/controller.js'
import { crdController } from '../controllers/crds/index.js'
import { expiryControllerFor } from '../controllers/expiry/index.js'
import { garbageCollector } from '../controllers/garbage-collector/index.js'
import { defaultAccountController } from '../controllers/namespaces/default-account.js'
import { namespaceController } from '../controllers/namespaces/index.js'
import { furnish } from '../controllers/workspaces/furnish.js'
import { openAuditLog } from '../http/audit/index.js'
import type { Routes } from '../http/exchange.js'
import { startHttpServer } from '../http/server.js'
import { Catalog, type KindSource } from '../registry/catalog.js'
import type { Kind } from '../registry/kind.js'
import { CrdKinds } from '../registry/kinds/apiextensions/source.js'
import { LocalClient } from '../registry/local-client.js'
import type { Registry } from '../registry/registry.js'
import { kubeconfigText, writePrivateFile } from '../runtime/kubeconfig.js'
import type { Logger } from '../runtime/log.js'
import { Crew } from './crew.js'
import type { Parts } from './feature.js'
import { createGate } from './gate.js'
import { openStore, type GuardOptions } from './guarded.js'
import { versionInfo } from './version.js'

export interface ServerOptions extends GuardOptions {
  dataDir: string
  listen: { host: string; port: number }
  /** How others reach the server, if not at the address on which it listens. */
  externalUrl?: string
  /** How other replicas reach this one, if not at the address on which it listens. */
  peerUrl?: string
  authentication?: AuthenticationOptions
  log: Logger
}

/** What a running server's additions are built from. */
export interface Foundation extends Omit<ReturnType<typeof createGate>, 'store' | 'authenticator'> {
  registry: Registry
  identity: Identity
  url: string
  /** How other replicas reach this one. Unset on LevelDB, where there are none. */
  peerUrl?: string
}

interface ApiServerOptions extends ServerOptions {
  release: Release
  kinds: readonly Kind[]
  controllers?: readonly Controller[]
  /** What makes an API server a hub. */
  extend?(foundation: Foundation): Parts
}

export interface ApiServer {
  url: string
  kubeconfigPath: string
  client: LocalClient
  routes: Routes
  /** Resolves, with the reason, if this replica can serve no longer and has to be started again. */
  lost: Promise<string>
  close(): Promise<void>
}

const EVERY_ADDRESS = ['0.0.0.0', '::']

function reachableHost({ listen: { host } }: ServerOptions): string {
  if (EVERY_ADDRESS.includes(host)) return '127.0.0.1'
  return isIPv6(host) ? `[${host}]` : host
}

function certificateHosts(options: ServerOptions): string[] {
  const external = [options.externalUrl, options.peerUrl].flatMap((url) => (url ? new URL(url).hostname : []))
  return [...new Set(['localhost', '127.0.0.1', '[::1]', reachableHost(options), ...external])]
}

function writeAdminKubeconfig(path: string, url: string, { authority, admin }: Identity): Promise<void> {
  const access = { server: `${url}/clusters/${ROOT}`, certificateAuthority: authority.certificate, user: admin }
  return writePrivateFile(path, kubeconfigText({ name: ROOT, ...access }))
}

/** A Kubernetes API server on a data folder. A start that fails leaves nothing running. */
export async function startApiServer(options: ApiServerOptions): Promise<ApiServer> {
  const { listen, requestLimits, log } = options
  const dataDir = resolve(options.dataDir)
  const cleanups: (() => unknown)[] = []
  const close = async () => {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup()
  }
  try {
    const { sources: outside, clientCa } = await loadAuthentication(options.authentication ?? {}, log)
    await mkdir(dataDir, { recursive: true, mode: 0o700 })
    const { store, replication } = await openStore(dataDir, options)
    cleanups.push(() => store.close())

    const hosts = certificateHosts(options)
    const identity = await loadIdentity(store, hosts)
    const gate = createGate(store, identity, outside, replication?.catchUp)
    const { authorizer: authority } = gate
    cleanups.push(() => authority.policies.close())
    const audit = options.auditLog && (await openAuditLog(options.auditLog, log))
    cleanups.push(() => audit?.close())
    const version = versionInfo(options.release)
    const http = await startHttpServer({ listen, identity, clientCa, gate, audit, requestLimits, version, log })
    cleanups.push(() => http.close())
    const ownUrl = `https://${reachableHost(options)}:${http.port}`
    const url = options.externalUrl?.replace(/\/+$/, '') ?? ownUrl
    const peerUrl = replication && (options.peerUrl ?? ownUrl)

    const sources: KindSource[] = [new CrdKinds(store)]
    const registry: Registry = { store, catalog: new Catalog(options.kinds, sources), authority, admission: [] }
    const {
      controllers = [],
      admission = [],
      kindSources = [],
      services = {},
      pages = {},
      actions = [],
      monitor,
    } = options.extend?.({ ...gate, registry, identity, url, peerUrl }) ?? {}
    registry.admission = admission
    sources.push(...kindSources)
    const client = new LocalClient(registry, 'cellplane')
    await furnish(client, { cluster: ROOT, path: ROOT, hubUrl: url })

    const all = [
      namespaceController,
      defaultAccountController,
      garbageCollector,
      crdController,
      expiryControllerFor(options),
      ...controllers,
      ...(options.controllers ?? []),
    ]
    const crew = new Crew(all, registry, log)
    const election = replication?.elect(peerUrl ?? ownUrl, (leaderStore) => {
      log.info(leaderStore ? 'this replica leads' : 'this replica no longer leads')
      crew.assume(leaderStore)
    })
    cleanups.push(() => crew.stop().then(() => election?.resign()))
    if (election) await election.start()
    else crew.assume(store)
    await crew.start()

    const kubeconfigPath = join(dataDir, 'admin.kubeconfig')
    await writeAdminKubeconfig(kubeconfigPath, url, identity)
    cleanups.push(
      keepRenewing({ store, hosts, log }, identity, (renewed) => {
        http.present(renewed)
        return writeAdminKubeconfig(kubeconfigPath, url, renewed)
      }),
    )
    const routes = { registry, services, pages, actions, monitor }
    http.serve(routes)
    return { url, kubeconfigPath, client, routes, lost: replication?.lost ?? new Promise(() => {}), close }
  } catch (error) {
    await close()
    throw error
  }
}
