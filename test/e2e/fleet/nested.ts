import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { programsOf } from '../../nested/programs.js'
import { decoded, namesIn, nestedIn, signIn } from '../../nested/support.js'
import { helmFor } from '../../support/helm.js'
import { kubectlFor } from '../../support/kubectl.js'
import { startKubelet } from '../../support/kubelet/index.js'
import { aWorkload, place } from '../../support/placed.js'
import { scratchDir } from '../../support/process.js'
import { requesterFor } from '../../support/requester.js'
import { objectsIn } from '../../support/synced-pair.js'

const CHART = fileURLToPath(new URL('../chart', import.meta.url))
const startUp = { timeoutMs: 150_000 }

function saved(kubeconfig) {
  const file = join(scratchDir('nested'), 'kubeconfig')
  writeFileSync(file, kubeconfig, { mode: 0o600 })
  return file
}

const namespaceOnTarget = async (objects) =>
  (await objects.until('deliveries', ({ items }) => items[0]?.status.namespace)).items[0].status.namespace

export default {
  async "Helm installs a chart through a workspace's kubeconfig, and it runs isolated until the Cluster goes"(
    t,
    fleet,
  ) {
    const [workspace, namespace] = [await fleet.hub.workspace(), fleet.unique('nest')]
    const { cluster } = await fleet.join(t, workspace, 'edge', '1.34')
    await startKubelet(t, cluster, [namespace])
    await place(workspace, namespace, {})
    const team = nestedIn(workspace.request, namespace)
    await team.apply('nested')
    await team.says('acme', 'WorkloadsPlaced', 'Placed')
    const kubeconfig = await team.kubeconfig('acme')
    const tenant = signIn(t, kubeconfig)

    // The tenant picks the very name that the Cluster's own namespace has on the target.
    const helm = await helmFor('helm-4', saved(kubeconfig), namespace)
    t.match(await helm('install', 'shop', CHART, '--create-namespace', '--wait'), 'STATUS: deployed')
    const inside = objectsIn(tenant.request, namespace)
    const isolated = await namespaceOnTarget(inside)
    t.match(isolated, new RegExp(`^${namespace}-[0-9a-f]{8}$`))
    t.equal((await objectsIn(cluster.request, isolated).get('deployments/web')).status.readyReplicas, 1)
    const beside = objectsIn(cluster.request, namespace)
    await beside.until('configmaps/acme-cluster-info')
    t.strictSame([namesIn(await beside.get('deployments')), namesIn(await beside.get('secrets'))], [[], []])

    await inside.create('deployments', aWorkload('wide', 'web', { hostNetwork: true }))
    await inside.until('deliveries', ({ items }) => items.some(({ status }) => status.reason === 'PodSecurity'))

    await team.delete('clusters/acme')
    await team.untilGone('clusters/acme')
    await t.rejects(helm('list'), { message: /provide credentials|Unauthorized/ })
    await objectsIn(cluster.request, isolated).untilGone('deployments/web')
    await beside.untilGone('configmaps/acme-cluster-info')
  },

  async 'the real programs start with what a dedicated control plane delivers, and its kubeconfig reaches them'(
    t,
    fleet,
  ) {
    // As a tenant of the oldest release, so that its objects must pass confinement and lose no field.
    const [host, workspace, namespace] = [
      await fleet.hub.workspace(),
      await fleet.hub.workspace(),
      fleet.unique('nest'),
    ]
    const { cluster } = await fleet.join(t, host, 'edge', '1.20')
    await startKubelet(t, cluster, [namespace])
    await place(workspace, namespace, { locationWorkspace: host.path })
    const team = nestedIn(workspace.request, namespace)
    await team.apply('nested-dedicated')
    await team.ready('globex')
    const onTarget = objectsIn(cluster.request, await namespaceOnTarget(team))
    t.strictSame(namesIn(await onTarget.get('services')), ['globex-apiserver', 'globex-etcd'])
    t.strictSame(namesIn(await onTarget.get('persistentvolumeclaims')), ['data-globex-etcd-0'])

    const { start, localKubeconfig, urlOf } = await programsOf(t, onTarget, '1.34')
    const pairIn = async (name) => {
      const { data } = await onTarget.until(`secrets/${name}`)
      return { certificate: decoded(data['tls.crt']), key: decoded(data['tls.key']) }
    }
    const [etcdAuthority, clientCertificate] = [await pairIn('globex-etcd'), await pairIn('globex-etcd-health-client')]
    const health = requesterFor({ url: urlOf(2379), ca: etcdAuthority.certificate, clientCertificate })
    t.teardown(health.close)
    const answers = (requester, path) => async () => (await requester.request('GET', path)).code === 200
    await (await start('globex-etcd')).until('etcd is healthy', answers(health, '/health'), startUp)

    const kubeconfig = localKubeconfig(await team.kubeconfig('globex'))
    const admin = signIn(t, kubeconfig)
    // It refuses to publish a loopback address as the endpoint of the Service kubernetes.
    const apiServer = await start('globex-apiserver', '--endpoint-reconciler-type=none')
    await apiServer.until('kube-apiserver is ready', answers(admin, '/readyz'), startUp)
    const manager = await start('globex-controller-manager')
    const { status } = await (await kubectlFor(saved(kubeconfig))).json('auth whoami')
    t.hasStrict(status.userInfo, { username: 'kubernetes-admin', groups: ['system:masters'] })

    // A Pod takes three controllers, each with a token that the service-account key has signed.
    const inside = objectsIn(admin.request, 'default')
    await inside.create('deployments', aWorkload('web', 'web'))
    await manager.until('there is a Pod', async () => (await inside.get('pods')).items.length === 1, startUp)
    const published = await inside.until('configmaps/kube-root-ca.crt')
    t.equal(published.data['ca.crt'], (await pairIn('globex-ca')).certificate)
    await Promise.all([manager.kill(), apiServer.kill()])

    await team.delete('clusters/globex')
    await team.untilGone('clusters/globex')
    for (const resource of ['statefulsets', 'services', 'persistentvolumeclaims', 'secrets']) {
      t.strictSame(namesIn(await team.get(resource)), [], `the hub has no ${resource}`)
      await onTarget.until(resource, (list) => !namesIn(list).some((it) => it.includes('globex')))
    }
  },
}
