/** What a kubelet and the cluster's network would do for the Pods of a real control plane, with plain processes. */
import { writeFileSync } from 'node:fs'
import { get as getPlain } from 'node:http'
import { get as getSecure } from 'node:https'
import { join } from 'node:path'
import type { ControlPlane } from '../support/control-plane.js'
import { eventually } from '../support/eventually.js'
import { type Child, freePort, scratchDir } from '../support/process.js'
import { succeeded } from '../support/synced-pair.js'
import { plainContainer } from './plain-container.js'

const API_SERVER = { KUBERNETES_SERVICE_HOST: 'localhost', KUBERNETES_SERVICE_PORT: '443' }

function memo<T>(make: () => T) {
  const made = new Map<string, T>()
  return (key: string) => (made.has(key) ? made.get(key) : made.set(key, make()).get(key))
}

function passes({ httpGet: { scheme, path } }, port: number): Promise<boolean> {
  const get = scheme === 'HTTPS' ? getSecure : getPlain
  return new Promise((resolve, reject) => {
    const options = { host: '127.0.0.1', port, path, rejectUnauthorized: false, agent: false }
    get(options, (answer) => resolve(answer.resume().statusCode === 200)).on('error', reject)
  })
}

/** `outside` maps each further HOST:PORT that Pods can reach to a port on loopback. */
export function podRunner(cluster: ControlPlane, outside: Record<string, number> = {}) {
  const read = async (path: string) => succeeded(await cluster.request('GET', `/api/v1/${path}`))
  const claimDir = memo(() => scratchDir('claim'))
  const podPort = memo(freePort)
  const portOf = ({ metadata }) => podPort(`${metadata.namespace}/${metadata.name}`)
  const children: Child[] = []

  /** Each container here has one port, which its probes and Services must name. */
  function checkPort({ spec }, name: string) {
    if (spec.containers[0].ports[0].name !== name) throw new Error(`the container has no port ${name}`)
  }

  async function filesOf({ metadata: { namespace }, spec }, { secret, projected }): Promise<Record<string, unknown>> {
    if (secret) {
      const { data } = await read(`namespaces/${namespace}/secrets/${secret.secretName}`)
      return Object.fromEntries(Object.entries<string>(data).map(([name, it]) => [name, Buffer.from(it, 'base64')]))
    }
    if (!projected) return {}
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${spec.serviceAccountName}/token`
    const { status } = succeeded(await cluster.request('POST', path, { spec: {} }))
    return { token: status.token, 'ca.crt': cluster.ca, namespace }
  }

  async function folderOf(pod, volume): Promise<string> {
    if (volume.persistentVolumeClaim) {
      const path = `namespaces/${pod.metadata.namespace}/persistentvolumeclaims/${volume.persistentVolumeClaim.claimName}`
      return claimDir((await read(path)).metadata.uid)
    }
    const dir = scratchDir('volume')
    for (const [name, content] of Object.entries(await filesOf(pod, volume))) {
      writeFileSync(join(dir, name), content as Buffer, { mode: volume.secret?.defaultMode })
    }
    return dir
  }

  /** A Service leads to its first Pod, and a headless one gives each Pod a name. */
  async function hosts() {
    const found = { ...outside, 'localhost:443': Number(new URL(cluster.url).port) }
    for (const { metadata, spec } of (await read('services')).items.filter((it) => it.spec.selector)) {
      const selector = Object.entries(spec.selector).map((pair) => pair.join('='))
      const { items } = await read(`namespaces/${metadata.namespace}/pods?labelSelector=${selector}`)
      const address = `${metadata.name}.${metadata.namespace}.svc:${spec.ports[0].port}`
      for (const pod of items) {
        checkPort(pod, spec.ports[0].targetPort)
        if (spec.clusterIP !== 'None') found[address] ??= await portOf(pod)
        else if (pod.spec.subdomain === metadata.name) found[`${pod.spec.hostname}.${address}`] = await portOf(pod)
      }
    }
    return found
  }

  /** Resolves once all of its probes have passed. */
  async function start(pod) {
    const [container] = pod.spec.containers
    const mounts = {}
    for (const { name, mountPath } of container.volumeMounts) {
      const volume = pod.spec.volumes.find((it) => it.name === name)
      mounts[mountPath] = await folderOf(pod, volume)
    }
    const valueOf = ({ value, valueFrom }) => value ?? pod.metadata[valueFrom.fieldRef.fieldPath.split('.')[1]]
    const env = { ...API_SERVER, ...Object.fromEntries((container.env ?? []).map((it) => [it.name, valueOf(it)])) }
    const port = await portOf(pod)
    const ports = { [container.ports[0].containerPort]: port }
    const exec = plainContainer({ env, mounts, ports, hosts: await hosts() })
    const expanded = (word: string) => word.replace(/\$\((\w+)\)/g, (whole, name) => env[name] ?? whole)
    const child = exec([...container.command, ...container.args].map(expanded))
    children.push(child)
    for (const probe of [container.startupProbe ?? [], container.livenessProbe, container.readinessProbe].flat()) {
      checkPort(pod, probe.httpGet.port)
      await child.until(`${pod.metadata.name} passes ${probe.httpGet.path}`, () => passes(probe, port))
    }
    return { port, child, exec: (command: string[]) => exec(command).exited }
  }

  const podsIn = (namespace: string, count: number) =>
    eventually(`the controllers have made ${count} Pods in ${namespace}`, async () => {
      const { items } = await read(`namespaces/${namespace}/pods`)
      return items.length === count && items
    })

  return { podsIn, start, hosts, stop: () => Promise.all(children.map((child) => child.kill())) }
}
