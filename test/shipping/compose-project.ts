/** Brings docker-compose.yml up without an engine: Compose reads the file, and each service is a plain process. */
import { chownSync, copyFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { createAuthority, issueServingCertificate } from '../../src/auth/pki/index.js'
import { kubeconfigText } from '../../src/runtime/kubeconfig.js'
import { startControlPlane } from '../support/control-plane.js'
import { type Child, freePort, run, scratchDir, startProcess } from '../support/process.js'
import { type Release, toolPath } from '../support/tools.js'
import { inCheckout, plainContainer } from './plain-container.js'

const FILE = 'docker-compose.yml'

export async function composeConfig(flags: string[] = [], dir = inCheckout(''), env = {}) {
  const args = ['--file', join(dir, FILE), ...flags, 'config', '--format', 'json']
  const { code, stdout, stderr } = await run(await toolPath('docker-compose'), args, { env })
  if (code !== 0 || stderr) throw new Error(`docker-compose config: ${stderr}`)
  // Its output is a Compose file again, with each dollar doubled.
  return JSON.parse(stdout.replaceAll('$$', '$'))
}

export const isK3s = ({ image }) => image.startsWith('rancher/k3s:')

export const releaseOf = ({ image }) => /:v(\d+\.\d+)\./.exec(image)[1] as Release

/** A kube-apiserver of the service's release. As k3s does, it adds --tls-san to its names, and writes 127.0.0.1. */
export async function startK3sStandIn(service) {
  const authority = await createAuthority()
  const names = service.command.flatMap((word) => /^--tls-san=(.*)/.exec(word)?.[1] ?? [])
  const { certificate, key } = await issueServingCertificate(authority, names)
  const pair = join(scratchDir('k3s'), 'pair.pem')
  writeFileSync(pair, `${certificate}\n${key}`)
  const apiServerFlags = [`--tls-sni-cert-key=${pair},${pair}`]
  const cluster = await startControlPlane({ release: releaseOf(service), apiServerFlags })
  const access = { certificateAuthority: authority.certificate, user: { token: cluster.token } }
  return { ...cluster, k3sYaml: kubeconfigText({ name: 'default', server: 'https://127.0.0.1:6443', ...access }) }
}

export type K3sStandIns = Record<string, Awaited<ReturnType<typeof startK3sStandIn>>>

/** A checkout with volumes of its own, which outlast `down`. */
export async function composeProject(clusters: K3sStandIns) {
  const [dir, volumes] = [scratchDir('checkout'), scratchDir('volumes')]
  copyFileSync(inCheckout(FILE), join(dir, FILE))
  if (process.getuid() === 0) chownSync(join(dir, FILE), 1234, 1234)
  const variables = { HUB_PORT: `${await freePort()}`, HUB_2_PORT: `${await freePort()}` }
  const etcdPort = await freePort()
  const running = new Map<string, Child>()
  const containers = new Map<string, ReturnType<typeof plainContainer>>()
  // Those of a profile stay up when a later command leaves it out.
  const services = {}

  function mountsOf({ volumes: mounts }): Record<string, string> {
    const entries = mounts.map(({ type, source, target }) => {
      const path = type === 'volume' ? join(volumes, source) : source
      if (basename(path) !== FILE) mkdirSync(path, { recursive: true })
      return [target, path]
    })
    return Object.fromEntries(entries)
  }

  function portsOf(name: string): Record<number, number> {
    if (clusters[name]) return { 6443: Number(new URL(clusters[name].url).port) }
    if (name === 'etcd') return { 2379: etcdPort }
    return Object.fromEntries((services[name].ports ?? []).map(({ target, published }) => [target, Number(published)]))
  }

  function hostsOf({ networks }) {
    const near = Object.keys(services).filter((name) =>
      Object.keys(networks).some((it) => it in services[name].networks),
    )
    const addresses = (name) => Object.entries(portsOf(name)).map(([inside, port]) => [`${name}:${inside}`, port])
    return Object.fromEntries(near.flatMap(addresses))
  }

  async function startEtcd(service) {
    const [[path, folder]] = Object.entries(mountsOf(service))
    const flags = service.command
      .slice(1)
      .map((flag) => flag.replace(`=${path}`, `=${folder}`).replace('0.0.0.0:2379', `127.0.0.1:${etcdPort}`))
    const env = { ETCD_UNSUPPORTED_ARCH: process.arch === 'x64' ? undefined : process.arch }
    flags.push(`--listen-peer-urls=http://127.0.0.1:${await freePort()}`)
    const etcd = startProcess(await toolPath('etcd'), flags, { env })
    running.set('etcd', etcd)
    await etcd.until('etcd is healthy', async () => (await fetch(`http://127.0.0.1:${etcdPort}/health`)).ok)
  }

  function writeK3sYaml(name: string) {
    const output = services[name].environment.K3S_KUBECONFIG_OUTPUT
    const [path, folder] = Object.entries(mountsOf(services[name])).find(([it]) => output.startsWith(`${it}/`))
    writeFileSync(output.replace(path, folder), clusters[name].k3sYaml, { mode: 0o600 })
  }

  async function isHealthy(name: string): Promise<boolean> {
    const check = containers.get(name)(services[name].healthcheck.test.slice(1))
    return (await check.exited).code === 0
  }

  /** Resolves when the service is healthy or, if it has no check, has succeeded. */
  async function start(name: string) {
    const service = services[name]
    if (isK3s(service)) return writeK3sYaml(name)
    if (name === 'etcd') return startEtcd(service)
    const ports = { 8080: await freePort(), ...portsOf(name) }
    const env = service.environment ?? {}
    containers.set(name, plainContainer({ env, mounts: mountsOf(service), ports, hosts: hostsOf(service) }))
    const child = containers.get(name)(service.command)
    running.set(name, child)
    if (service.healthcheck) await child.until(`${name} is healthy`, () => isHealthy(name))
    else if ((await child.exited).code !== 0) throw new Error(`${name} failed: ${child.output()}`)
  }

  /** Without names, all that the flags turn on. As Compose does, it starts each after those that it depends on. */
  async function up(flags: string[] = [], names?: string[]) {
    const wanted = (await composeConfig(flags, dir, variables)).services
    Object.assign(services, wanted)
    const started = new Map<string, Promise<unknown>>()
    function once(name: string) {
      const needed = Object.keys(services[name].depends_on ?? {}).filter((it) => it in wanted)
      const launch = () => running.get(name)?.isRunning() || start(name)
      if (!started.has(name)) started.set(name, Promise.all(needed.map(once)).then(launch))
      return started.get(name)
    }
    await Promise.all((names ?? Object.keys(wanted)).map(once))
  }

  return {
    dir,
    up,
    isHealthy,
    portOf: (name: string) => portsOf(name)[6443],
    process: (name: string) => running.get(name),
    exec: (name: string, command: string[]) => containers.get(name)(command).exited,
    down: () => Promise.all([...running.values()].map((child) => child.kill())),
  }
}
