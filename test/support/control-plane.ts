/** A real Kubernetes control plane on loopback: etcd, kube-apiserver and, if asked for, the controller manager. */
import { generateKeyPairSync, randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createAuthority, issueServingCertificate } from '../../src/auth/pki/index.js'
import { kubeconfigText } from '../../src/runtime/kubeconfig.js'
import { type AuditedWrite, prepareAuditLog, readAuditLog } from './audit-log.js'
import { type Child, freePort, removeDir, scratchDir, startProcess } from './process.js'
import { type Requester, requesterFor } from './requester.js'
import { defaultSyncerRules, grantRights } from './syncer-rights.js'
import { type Release, toolPath } from './tools.js'

export interface ControlPlaneOptions {
  release: Release
  /** True for the default controllers, or their names. */
  controllers?: boolean | string[]
  apiServerFlags?: string[]
  /** Records write requests for `writesBy`. */
  audit?: boolean
}

export interface ControlPlane {
  url: string
  ca: string
  /** The user `admin`. */
  token: string
  kubeconfig: string
  /** The user `syncer`, with the rights that a manifest gives the syncer of a target with default settings. */
  syncerToken: string
  syncerKubeconfig: string
  request: Requester['request']
  writesBy(user: string): AuditedWrite[]
  /** Of etcd and the Kubernetes programs. */
  pids(): number[]
  /** On the same etcd, port and certificates. SIGKILL by default, since a graceful end waits for open watches. */
  restart(options?: { release?: Release; signal?: NodeJS.Signals }): Promise<void>
  stop(): Promise<void>
}

const startUp = { timeoutMs: 240_000 }

const asFlags = (values: Record<string, unknown>) => Object.entries(values).map(([name, it]) => `--${name}=${it}`)

async function writeCredentials(dir: string, url: string) {
  const write = (name: string, text: string) => {
    writeFileSync(join(dir, name), text, { mode: 0o600 })
    return join(dir, name)
  }
  const authority = await createAuthority()
  const ca = authority.certificate
  const serving = await issueServingCertificate(authority, ['127.0.0.1', 'localhost'])
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  const users = ['admin', 'syncer', 'controllers'].map((name) => {
    const token = randomUUID()
    const text = kubeconfigText({ name, server: url, certificateAuthority: ca, user: { token } })
    return { name, token, kubeconfig: write(`${name}.kubeconfig`, text) }
  })
  write('ca.crt', ca)
  write('serving.crt', serving.certificate)
  write('serving.key', serving.key)
  write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString())
  const groupOf = (name: string) => (name === 'syncer' ? 'syncers' : 'system:masters')
  write('tokens.csv', users.map(({ name, token }) => `${token},${name},${name},${groupOf(name)}\n`).join(''))
  const [admin, syncer] = users
  return { ca, admin, syncer }
}

export async function startEtcd(): Promise<{ url: string; process: Child }> {
  const [url, peerUrl] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`]
  const flags = asFlags({
    'data-dir': scratchDir('etcd'),
    'listen-client-urls': url,
    'advertise-client-urls': url,
    'listen-peer-urls': peerUrl,
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': `default=${peerUrl}`,
  })
  const env = { ETCD_UNSUPPORTED_ARCH: process.arch === 'x64' ? undefined : process.arch }
  const etcd = startProcess(await toolPath('etcd'), flags, { env })
  await etcd.until('etcd is healthy', async () => (await fetch(`${url}/health`)).ok, startUp)
  return { url, process: etcd }
}

function apiServerFlags(release: Release, port: number, etcdUrl: string): string[] {
  return asFlags({
    'etcd-servers': etcdUrl,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'tls-cert-file': 'serving.crt',
    'tls-private-key-file': 'serving.key',
    'token-auth-file': 'tokens.csv',
    'authorization-mode': 'RBAC',
    'allow-privileged': true,
    'endpoint-reconciler-type': 'none',
    'service-cluster-ip-range': '10.96.0.0/16',
    'service-account-key-file': 'accounts.key',
    'service-account-signing-key-file': 'accounts.key',
    'service-account-issuer': 'https://kubernetes.default.svc',
    ...(release === '1.20' && { 'insecure-port': 0 }),
  })
}

function controllerManagerFlags(release: Release, controllers: true | string[]): string[] {
  return asFlags({
    kubeconfig: 'controllers.kubeconfig',
    controllers: controllers === true ? '*' : controllers.join(),
    'leader-elect': false,
    'secure-port': 0,
    'service-account-private-key-file': 'accounts.key',
    'root-ca-file': 'ca.crt',
    'kube-api-qps': 200,
    'kube-api-burst': 400,
    ...(release === '1.20' && { port: 0 }),
  })
}

export async function startControlPlane(options: ControlPlaneOptions): Promise<ControlPlane> {
  const dir = scratchDir('control-plane')
  const port = await freePort()
  const url = `https://127.0.0.1:${port}`
  const [etcd, { ca, admin, syncer }] = await Promise.all([startEtcd(), writeCredentials(dir, url)])
  const extraFlags = [...(options.audit ? prepareAuditLog(dir) : []), ...(options.apiServerFlags ?? [])]
  const { request, close } = requesterFor({ url, ca, token: admin.token })
  const answers = async (path: string) => (await request('GET', path)).code === 200
  const running: Child[] = []
  let current = options.release

  async function launch(program: 'kube-apiserver' | 'kube-controller-manager', flags: string[]) {
    running.push(startProcess(await toolPath(`${program}-${current}`), flags, { cwd: dir }))
    return running.at(-1)
  }

  async function start() {
    const apiServer = await launch('kube-apiserver', [...apiServerFlags(current, port, etcd.url), ...extraFlags])
    const isReady = async () => (await answers('/readyz')) && answers('/api/v1/namespaces/default')
    await apiServer.until(`kube-apiserver ${current} is ready`, isReady, startUp)
    if (options.controllers)
      await launch('kube-controller-manager', controllerManagerFlags(current, options.controllers))
  }

  async function restart({ release = current, signal = 'SIGKILL' as NodeJS.Signals } = {}) {
    await Promise.all(running.splice(0).map((child) => child.stop(signal)))
    current = release
    await start()
  }

  async function stop() {
    await Promise.all([close(), ...[...running, etcd.process].map((child) => child.kill())])
    removeDir(dir)
  }

  await start()
    .then(() => grantRights(request, 'syncer', defaultSyncerRules()))
    .catch(async (error) => {
      await stop()
      throw error
    })
  return {
    url,
    ca,
    token: admin.token,
    kubeconfig: admin.kubeconfig,
    syncerToken: syncer.token,
    syncerKubeconfig: syncer.kubeconfig,
    request,
    writesBy: (user) => readAuditLog(dir, user),
    pids: () => [etcd.process, ...running].map(({ pid }) => pid),
    restart,
    stop,
  }
}
