/** A team that has only its workspace, with a namespace on real clusters whose Pods come to life. */
import { eventually } from './eventually.js'
import { kubectlFor } from './kubectl.js'
import { startKubelet } from './kubelet/index.js'
import { objectsIn, PLACEMENTS } from './synced-pair.js'
import { must } from './users.js'

export const isRunning = ({ status }) => status.conditions?.some((it) => it.type === 'Ready' && it.status === 'True')
export const namesOf = ({ items }) => items.map(({ metadata }) => metadata.name)

/** Targets are named `old` for 1.20 and `new` for 1.34. */
export async function livingTeam(t, fleet, releases, spec = {}) {
  const [workspace, namespace] = [await fleet.hub.workspace(), fleet.unique('live')]
  const targets = {}
  async function join(release) {
    const name = release === '1.20' ? 'old' : 'new'
    const [joined, kubelet] = await Promise.all([
      fleet.join(t, workspace, name, release, { spec }),
      startKubelet(t, fleet.clusters[release], [namespace]),
    ])
    return (targets[name] = { ...joined, kubelet, objects: objectsIn(joined.cluster.request, namespace) })
  }

  /** Gives a workspace the namespace, on all of the targets. */
  async function settle(tenant) {
    await must(tenant.request, 'POST', '/api/v1/namespaces', { metadata: { name: namespace } })
    await must(tenant.request, 'POST', PLACEMENTS, {
      apiVersion: 'scheduling.kcp.io/v1alpha1',
      kind: 'Placement',
      metadata: { name: 'all' },
      spec: { numberOfTargets: 'All', locationWorkspace: workspace.path },
    })
    const onHub = objectsIn(tenant.request, namespace)
    /** The Pods, once there are so many and all are ready. */
    const pods = (count, check = isRunning) =>
      eventually(`${count} Pods pass ${check}`, async () => {
        const { items } = await onHub.get('pods')
        if (items.length !== count || !items.every(check))
          throw new Error(JSON.stringify(items.map((it) => [it.metadata.name, it.status])))
        return items
      })
    return { onHub, pods, kubectl: await kubectlIn(tenant.kubeconfig, namespace) }
  }

  const [first] = await Promise.all(releases.map(join))
  return { ...(await settle(workspace)), workspace, namespace, targets, target: first, join, settle }
}

/** Like `kubectlFor`, in one namespace. */
export async function kubectlIn(kubeconfig, namespace, release = undefined) {
  const plain = await kubectlFor(kubeconfig, release)
  const within = (call) => (args, options) =>
    call(['-n', namespace, ...(Array.isArray(args) ? args : args.split(' '))], options)
  return Object.assign(within(plain), {
    start: within(plain.start),
    attempt: within(plain.attempt),
    json: within(plain.json),
  })
}

/** The same case for each release. */
export const onEachRelease = (title, run) =>
  Object.fromEntries(
    ['1.20', '1.34'].map((release) => [`${title}, on ${release}`, (t, fleet) => run(t, fleet, release)]),
  )
