import { readFileSync } from 'node:fs'
import { parseAllDocuments } from 'yaml'
import { pulledSecretKind } from '../../../src/registry/kinds/own/pulled-secret.js'
import { anApp, configMap, DEFINITIONS, external, graphsIn, kubeconfigFor } from '../../graphs/support.js'
import { eventually } from '../../support/eventually.js'
import { hubTimers } from '../../support/fleet.js'
import { startTestHub } from '../../support/hub.js'
import { startKubelet } from '../../support/kubelet/index.js'
import { kubectlIn } from '../../support/living.js'
import { place } from '../../support/placed.js'
import { objectsIn, syncPair } from '../../support/synced-pair.js'
import { must } from '../../support/users.js'

const example = (name) => readFileSync(new URL(`../../../examples/${name}.yaml`, import.meta.url), 'utf8')

/** What a workspace's namespace is called on a target that isolates it. */
const isolatedOn = ({ request }, workspace, namespace) =>
  eventually('the namespace is on the cluster', async () => {
    const selector = `labelSelector=cellplane.dev/workspace=${workspace.id},cellplane.dev/namespace=${namespace}`
    const { items } = await must(request, 'GET', `/api/v1/namespaces?${selector}`)
    return items.map(({ metadata }) => metadata.name).find((name) => name !== namespace)
  })

export default {
  // There are two clusters, so the third target is the first one's again, in a namespace of its own.
  async 'the example puts a database on one target, and its app with the connection Secret on two others'(t, fleet) {
    const [workspace, namespace] = [await fleet.hub.workspace(), fleet.unique('graph')]
    const [old, recent] = [fleet.clusters['1.20'], fleet.clusters['1.34']]
    await fleet.join(t, workspace, 'data', '1.34')
    await fleet.join(t, workspace, 'edge-1', '1.20')
    await fleet.join(t, workspace, 'edge-2', '1.34', { spec: { namespaceMapping: 'Isolated' } })
    await place(workspace, namespace, {})
    const kubectl = await kubectlIn(workspace.kubeconfig, namespace)
    const onHub = objectsIn(workspace.request, namespace, { applications: 'apis/kro.run/v1alpha1' })
    await must(workspace.request, 'POST', DEFINITIONS, parseAllDocuments(example('graph-definition'))[0].toJS())
    await graphsIn(workspace.request).definition('Active', undefined, 'application')
    await kubectl('apply -f -', { input: example('graph-instance') })

    const data = objectsIn(recent.request, namespace)
    await data.until('statefulsets/shop-db')
    t.equal(await onHub.get('deployments/shop'), undefined, 'the app waits for the database')
    await Promise.all([old, recent].map((cluster) => startKubelet(t, cluster, [namespace])))
    const { status } = await onHub.until('applications/shop', (it) => it.status?.state === 'ACTIVE')
    const [{ nodePort }] = (await data.get('services/shop-db')).spec.ports
    t.match(status, { databasePort: nodePort, readyClusters: 2 })
    t.match(await kubectl('get applications'), /STATE +READY +AGE\nshop +ACTIVE +True/)

    const edges = {
      'edge-1': objectsIn(old.request, namespace),
      'edge-2': objectsIn(recent.request, await isolatedOn(recent, workspace, namespace)),
    }
    for (const [name, edge] of Object.entries(edges)) {
      t.strictSame((await edge.get('deployments/shop')).spec.template.spec.containers[0].env[0], {
        name: 'CLUSTER',
        value: name,
      })
      t.strictSame((await edge.until('secrets/shop-connection')).data, {
        PGPORT: btoa(nodePort),
        PGPASSWORD: btoa('change-me'),
      })
      t.equal(await edge.get('statefulsets/shop-db'), undefined)
    }
    t.equal(await data.get('deployments/shop'), undefined)

    await onHub.patch('secrets/shop-password', { stringData: { password: 'other' } })
    await edges['edge-1'].until('secrets/shop-connection', (it) => it.data.PGPASSWORD === btoa('other'))
    await onHub.delete('applications/shop')
    await onHub.untilGone('applications/shop')
    for (const there of [data, ...Object.values(edges)]) {
      for (const resource of ['deployments', 'statefulsets', 'services'])
        t.strictSame((await there.get(resource)).items, [])
      await there.untilGone('secrets/shop-connection')
    }
  },

  async "an externalRef on a target follows what is in the tenant's own namespace there, and no other"(t, fleet) {
    const pair = await syncPair(t, fleet)
    const host = await pair.namespace()
    await host.onHub.create('configmaps', { metadata: { name: 'facts' }, data: { a: "the host's" } })
    await host.onCluster.until('configmaps/facts')
    const tenant = await fleet.hub.workspace()
    await (
      await pair.admit(tenant)
    )({ name: host.name })
    const graphs = graphsIn(tenant.request, host.name)
    await graphs.define(
      [external('facts', 'ConfigMap', { name: 'facts' }), external('secrets', 'Secret', { selector: {} })],
      { status: { a: '${facts.data.a}', secrets: '${secrets.map(it, it.metadata.name)}' } },
      { target: { syncTarget: 'edge' } },
    )
    await graphs.create('apps', anApp())
    await graphs.app('IN_PROGRESS', /^facts: ConfigMap facts does not exist on edge$/)

    const own = objectsIn(pair.cluster.request, await isolatedOn(pair.cluster, tenant, host.name))
    await own.until('secrets', ({ items }) => items.some(({ type }) => type.endsWith('service-account-token')))
    await own.create('secrets', { metadata: { name: 'local' } })
    await own.create('configmaps', { metadata: { name: 'facts' }, data: { a: 'one' } })
    await graphs.until('apps/a', ({ status }) => status.a === 'one' && status.secrets.includes('local'))
    await own.patch('configmaps/facts', { data: { a: 'two' } })
    t.strictSame((await graphs.until('apps/a', ({ status }) => status.a === 'two')).status.secrets, ['local'])

    await graphs.delete('apps/a')
    await graphs.untilGone('apps/a')
    await eventually('the hub has forgotten the answers', async () => {
      return (await fleet.hub.client.list(pulledSecretKind, { cluster: tenant.id })).length === 0
    })
    t.ok(await own.get('configmaps/facts'))
  },

  async 'forEach reaches real clusters by their kubeconfigs'(t, fleet) {
    const hub = await startTestHub({ timers: hubTimers, allowedClusterHosts: ['127.0.0.1'] })
    t.teardown(hub.stop)
    const [graphs, name] = [graphsIn(hub.request), fleet.unique('direct')]
    for (const [release, { url, ca, token }] of Object.entries(fleet.clusters)) {
      await graphs.create('secrets', {
        metadata: { name: release },
        stringData: { kubeconfig: kubeconfigFor(url, ca, { token }) },
      })
    }
    const each = {
      forEach: [{ release: '${["1.20", "1.34"]}' }],
      target: { cluster: { kubeconfigSecretName: '${release}', kubeconfigSecretNamespace: 'default' } },
    }
    await graphs.define([
      { id: 'homes', ...each, template: { apiVersion: 'v1', kind: 'Namespace', metadata: { name } } },
      {
        ...configMap('notes'),
        ...each,
        template: {
          ...configMap('notes', { first: '${homes[0].metadata.uid}' }).template,
          metadata: { name: 'note', namespace: name },
        },
      },
    ])
    await graphs.create('apps', anApp())
    await graphs.app('ACTIVE')
    const { uid } = (await must(fleet.clusters['1.20'].request, 'GET', `/api/v1/namespaces/${name}`)).metadata
    const places = Object.values(fleet.clusters).map(({ request }) => objectsIn(request, name))
    for (const there of places) {
      await there.patch('configmaps/note', { data: { first: 'drifted' } })
      t.equal((await there.until('configmaps/note', ({ data }) => data.first !== 'drifted')).data.first, uid)
    }
    await graphs.delete('apps/a')
    await Promise.all(places.map((there) => there.untilGone('configmaps/note')))
    await graphs.app('DELETING', /homes: Namespace .* is being deleted/)
  },
}
