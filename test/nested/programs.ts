/** Does a kubelet's part for a dedicated control plane: starts the real programs of its StatefulSets, on loopback. */
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { parse, stringify } from 'yaml'
import { freePort, scratchDir, startProcess } from '../support/process.js'
import { toolPath } from '../support/tools.js'
import { decoded } from './support.js'

const LOOPBACK = '127.0.0.1'
const PORTS = [2379, 2380, 6443, 10257]

/** `objects` are those of the namespace on the target. */
export async function programsOf(t, objects, release) {
  const ports = {}
  for (const port of PORTS) ports[port] = await freePort()

  /** Every host becomes loopback, and every port one of the test's own. */
  const local = (text) =>
    text
      .replace(/https:\/\/[^\s,:/]+(?::(\d+))?/g, (_, port = 6443) => `https://${LOOPBACK}:${ports[port]}`)
      .replace(/^--(bind|advertise)-address=.*/, `--$1-address=${LOOPBACK}`)
      .replace(/^--secure-port=(\d+)$/, (_, port) => `--secure-port=${ports[port]}`)

  /** The certificate is still checked against the host that the kubeconfig named. */
  function localKubeconfig(text) {
    const config = parse(text)
    const [{ cluster }] = config.clusters
    Object.assign(cluster, { 'tls-server-name': new URL(cluster.server).hostname, server: local(cluster.server) })
    return stringify(config)
  }

  async function mount(root, { volumes, containers: [{ volumeMounts }] }) {
    for (const { name, mountPath } of volumeMounts) {
      const { secretName, items = [] } = volumes.find((it) => it.name === name)?.secret ?? {}
      for (const { key, path } of items) {
        const text = decoded((await objects.until(`secrets/${secretName}`)).data[key])
        const file = join(root, mountPath, path)
        mkdirSync(dirname(file), { recursive: true })
        writeFileSync(file, key === 'value' ? localKubeconfig(text) : text, { mode: 0o600 })
      }
    }
  }

  async function start(name, ...more) {
    const { spec } = (await objects.until(`statefulsets/${name}`)).spec.template
    const root = scratchDir(name)
    await mount(root, spec)
    const [{ command, args, env }] = spec.containers
    const fields = { 'metadata.name': `${name}-0`, 'status.podIP': LOOPBACK }
    const valueOf = (variable) => fields[env.find((it) => it.name === variable).valueFrom.fieldRef.fieldPath]
    const flags = args.map((it) => local(it.replace(/\$\((\w+)\)/g, (_, it) => valueOf(it))).replace('=/', `=${root}/`))
    const program = await toolPath(command[0] === 'etcd' ? 'etcd' : `${command[0]}-${release}`)
    const ETCD_UNSUPPORTED_ARCH = process.arch === 'x64' ? undefined : process.arch
    const child = startProcess(program, [...flags, ...more], { cwd: root, env: { ETCD_UNSUPPORTED_ARCH } })
    t.teardown(() => child.kill())
    return child
  }

  return { start, localKubeconfig, urlOf: (port) => `https://${LOOPBACK}:${ports[port]}` }
}
