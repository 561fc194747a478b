import { CLUSTER_GROUP } from '../../../apis/cluster/common.js'
import type { Address, ParsedKey } from '../../registry/keys.js'
import { clusterKind } from '../../registry/kinds/nested/cluster.js'
import { controlPlaneKind } from '../../registry/kinds/nested/control-plane.js'
import { workspaceKind } from '../../registry/kinds/own/workspace.js'
import { RBAC_GROUP } from '../../registry/kinds/rbac/roles.js'
import { SetMap } from '../../runtime/set-map.js'
import type { Controller, Queue } from '../controller.js'
import { reconcileCluster } from './cluster.js'
import { reconcileControlPlane } from './control-plane.js'
import type { Issuer } from './issuer.js'
import { planeOf, removeIfAbandoned, workspaceNameOf } from './workspace/child.js'
import { ADMIN } from './workspace/credential.js'

type Key = [cluster: string, namespace: string, name: string]

const addressAt = ([cluster, namespace, name]: Key): Address => ({ cluster, namespace, name })

const MADE = new Set(['configmaps', 'persistentvolumeclaims', 'secrets', 'services', 'statefulsets'])
const AWAITED_DELIVERY = /^(persistentvolumeclaim|service|statefulset)\./
/** In the names of all that is made for a control plane, and so of their Deliveries. */
const MADE_NAME = /-(ca|etcd|proxy|sa|apiserver|kubelet|controller-manager|kubeconfig|cluster-info)\b/

/** The objects of one kind that there are, and the queue that looks at them. */
class Roster {
  readonly #namespaces = new SetMap()
  readonly #names = new SetMap()

  constructor(readonly queue: Queue<Key>) {}

  see({ cluster, namespace, name }: Address, exists: boolean): void {
    this.#names.set(`${cluster}/${namespace}`, name, exists)
    this.#namespaces.set(cluster, namespace, this.#names.has(`${cluster}/${namespace}`))
    this.queue.add([cluster, namespace, name])
  }

  has(cluster: string): boolean {
    return this.#namespaces.has(cluster)
  }

  /** With no namespace: in all of them. */
  wake(cluster: string, only: string): void {
    for (const namespace of only ? [only] : this.#namespaces.get(cluster)) {
      for (const name of this.#names.get(`${cluster}/${namespace}`)) this.queue.add([cluster, namespace, name])
    }
  }
}

const bearsOnCluster = ({ group }: ParsedKey) => group === RBAC_GROUP || group.endsWith(`.${CLUSTER_GROUP}`)

const bearsOnPlane = ({ group, resource, name }: ParsedKey) =>
  group === RBAC_GROUP ||
  (group.endsWith(CLUSTER_GROUP) && resource !== controlPlaneKind.plural) ||
  ['assignments', 'placements'].includes(resource) ||
  ((resource === 'deliveries' ? AWAITED_DELIVERY.test(name) : MADE.has(resource)) && MADE_NAME.test(name))

/** Gives each Cluster its control plane. */
export const nestedController = (issuer: Issuer): Controller => ({
  name: 'nested',
  async start(context) {
    const { client } = context
    const clusters = new Roster(context.queue((key) => reconcileCluster(client, addressAt(key))))
    /** By control plane, the other workspaces whose targets its Placements use. */
    const hosts = new Map<string, { key: Key; clusters: Set<string> }>()
    const planes: Roster = new Roster(
      context.queue(async (key) => {
        const [id, clusters] = [key.join('/'), new Set<string>()]
        hosts.delete(id)
        const due = await reconcileControlPlane(client, issuer, addressAt(key), (host) => {
          if (host !== key[0]) hosts.set(id, { key, clusters: clusters.add(host) })
        })
        if (due !== undefined) planes.queue.addAfter(key, due - Date.now())
      }),
    )
    const abandoned = context.queue<[string, string]>((key) => removeIfAbandoned(client, issuer, ...key))
    /** By the id of a child workspace, its control plane. */
    const children = new Map<string, Key>()

    await context.observeEverything((_change, key) => {
      const { cluster, group, namespace, resource, name } = key
      if (group === RBAC_GROUP) for (const it of hosts.values()) if (it.clusters.has(cluster)) planes.queue.add(it.key)
      const parent = children.get(cluster)
      if (parent && (resource === 'placements' || name === ADMIN)) planes.queue.add(parent)
      if (clusters.has(cluster) && bearsOnCluster(key)) clusters.wake(cluster, namespace)
      if (!planes.has(cluster)) return
      if (resource === 'namespaces') planes.wake(cluster, name)
      else if (bearsOnPlane(key)) planes.wake(cluster, namespace)
    })
    await context.observe(clusterKind, (seen) => clusters.see(seen, seen.current !== undefined))
    await context.observe(controlPlaneKind, (seen) => {
      const { cluster, current, previous } = seen
      planes.see(seen, current !== undefined)
      if (previous && !current) abandoned.add([cluster, workspaceNameOf(issuer, previous.object.metadata)])
    })
    await context.observe(workspaceKind, ({ cluster, name, current, previous }) => {
      const workspace = (current ?? previous)?.object
      const plane = workspace && planeOf(issuer, workspace)
      if (!plane) return
      const key: Key = [cluster, plane.namespace, plane.name]
      if (current) children.set(workspace.spec.cluster ?? '', key)
      else children.delete(workspace.spec.cluster ?? '')
      planes.queue.add(key)
      if (!previous) abandoned.add([cluster, name])
    })
  },
})
