import { randomUUID } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'yaml'
import { startHub, type HubOptions } from '../../src/hub/index.js'
import { createLogger } from '../../src/runtime/log.js'
import { eventually } from './eventually.js'
import { scratchDir } from './process.js'
import { requesterFor, type Endpoint } from './requester.js'

const WORKSPACES = '/apis/tenancy.kcp.io/v1alpha1/workspaces'

/** Where a kubeconfig written by cellplane points, and with which credentials. */
export function endpointOf(kubeconfig: string): Endpoint {
  const { clusters, users } = parse(readFileSync(kubeconfig, 'utf8'))
  const [{ cluster }, { user }] = [clusters[0], users[0]]
  const pem = (encoded: string) => Buffer.from(encoded, 'base64').toString()
  const clientCertificate = user.token
    ? undefined
    : { certificate: pem(user['client-certificate-data']), key: pem(user['client-key-data']) }
  return { url: cluster.server, ca: pem(cluster['certificate-authority-data']), token: user.token, clientCertificate }
}

export type TestHub = Awaited<ReturnType<typeof startTestHub>>

/** A hub in this process. Paths given to `request` start at the host, so without `/clusters/…` they are in root. */
export async function startTestHub(options: Partial<HubOptions> = {}) {
  const logs: string[] = []
  const dataDir = options.dataDir ?? scratchDir('hub')
  const log = createLogger((line) => {
    logs.push(line)
    if (process.env.CELLPLANE_TEST_LOG) process.stderr.write(line)
  })
  const hub = await startHub({ listen: { host: '127.0.0.1', port: 0 }, log, ...options, dataDir })
  const endpoint = { ...endpointOf(hub.kubeconfigPath), url: hub.url }
  const { request, open, close } = requesterFor(endpoint)

  /** A new, ready workspace, with a kubeconfig that points into it. */
  async function workspace(name = `ws-${randomUUID()}`, parent = 'root') {
    const collection = `/clusters/${parent}${WORKSPACES}`
    await request('POST', collection, { apiVersion: 'tenancy.kcp.io/v1alpha1', kind: 'Workspace', metadata: { name } })
    const { spec } = await eventually(`workspace ${name} is ready`, async () => {
      const { body } = await request('GET', `${collection}/${name}`)
      return body.status.phase === 'Ready' && body
    })
    const path = `${parent}:${name}`
    const kubeconfig = join(dataDir, `${spec.cluster}.kubeconfig`)
    writeFileSync(kubeconfig, readFileSync(hub.kubeconfigPath, 'utf8').replace('/clusters/root', `/clusters/${path}`))
    const inside: typeof request = (method, url, ...rest) => request(method, `/clusters/${path}${url}`, ...rest)
    return { path, id: spec.cluster, kubeconfig, endpoint: { ...endpoint, url: spec.URL }, request: inside }
  }

  async function stop() {
    await close()
    await hub.close()
  }

  const port = Number(new URL(hub.url).port)
  const { url, client, routes, kubeconfigPath: kubeconfig } = hub
  return { url, port, dataDir, kubeconfig, endpoint, client, routes, logs, request, open, workspace, stop }
}
