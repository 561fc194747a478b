import { FIELD_MANAGER } from '../../../syncer/cluster/ownership.js'
import { cellplaneFor, rowsOf, startCommand } from '../../support/cli.js'
import { eventually } from '../../support/eventually.js'
import { scratchDir } from '../../support/process.js'
import { succeeded } from '../../support/synced-pair.js'

/** A workspace with a ConfigMap and a Deployment on the target `old`. With no replicas it is ready without a kubelet. */
async function aTeam(t, { hub, unique, join }) {
  const workspace = await hub.workspace()
  const cellplane = cellplaneFor(workspace.kubeconfig)
  const old = await join(t, workspace, 'old', '1.20')
  const namespace = unique('cli')
  const configMaps = `/api/v1/namespaces/${namespace}/configmaps`
  const deployments = `/apis/apps/v1/namespaces/${namespace}/deployments`
  const labels = { app: 'web' }
  const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web' }] } }
  const onHub = async (...request) => succeeded(await workspace.request(...request))
  await cellplane('bind compute')
  await onHub('POST', '/api/v1/namespaces', { metadata: { name: namespace } })
  await onHub('POST', configMaps, { metadata: { name: 'web' }, data: { turn: '1' } })
  await onHub('POST', deployments, {
    metadata: { name: 'web' },
    spec: { replicas: 0, selector: { matchLabels: labels }, template },
  })
  for (const kind of ['cm', 'deploy']) await cellplane(`status ${kind}/web -n ${namespace} --wait`)
  return {
    workspace,
    cellplane,
    old,
    namespace,
    onHub,
    configMaps,
    configMap: `${configMaps}/web`,
    deployment: `${deployments}/web`,
  }
}

const copyOn = async ({ cluster }, path) => succeeded(await cluster.request('GET', path))

export default {
  async 'a team pauses, resumes, and leaves with its workloads running'(t, fleet) {
    const { workspace, cellplane, old, namespace, onHub, configMap, deployment } = await aTeam(t, fleet)
    const before = await copyOn(old, deployment)
    async function changeWhilePaused(turn) {
      await cellplane('target pause old')
      await onHub('PATCH', configMap, { data: { turn } })
      await eventually('the change to be held', async () =>
        /old +Pending .*paused/.test(await cellplane(`status cm/web -n ${namespace}`)),
      )
    }

    await changeWhilePaused('2')
    const unasked = await cellplane.attempt('target resume old')
    t.strictSame(
      [unasked.code, rowsOf(unasked.stdout).slice(4)],
      [1, [['Update', workspace.path, `ConfigMap ${namespace}/web`]]],
    )
    t.equal((await copyOn(old, configMap)).data.turn, '1')
    await cellplane('target resume old', { typed: 'yes\n' })
    await cellplane(`status cm/web -n ${namespace} --wait`)
    t.equal((await copyOn(old, configMap)).data.turn, '2')

    await changeWhilePaused('3')
    t.match(await cellplane('target remove old --keep-workloads'), "keep running, without cellplane's marks")
    await onHub('DELETE', `/api/v1/namespaces/${namespace}`)
    await eventually(
      'the namespace to leave the hub',
      async () => (await workspace.request('GET', `/api/v1/namespaces/${namespace}`)).code === 404,
    )
    const after = await copyOn(old, deployment)
    t.strictSame([after.metadata.uid, after.spec], [before.metadata.uid, before.spec])
    t.notMatch(JSON.stringify([after.metadata.labels, after.metadata.annotations]), 'cellplane.dev/')
    t.equal((await copyOn(old, configMap)).data.turn, '2')
  },

  async 'a drain waits for a replacement, and ends once the old copies are gone'(t, fleet) {
    const { workspace, cellplane, old, namespace, deployment } = await aTeam(t, fleet)
    const drain = cellplane.start('target drain old --timeout 2m')
    await drain.waitForOutput(new RegExp(`waiting: namespace ${namespace} of ${workspace.path}: (?!it has yet)`))
    t.equal((await copyOn(old, deployment)).metadata.deletionTimestamp, undefined)

    const replacement = await fleet.join(t, workspace, 'new', '1.34')
    t.match(await drain.exited, { code: 0, stdout: /^Target old is drained/ })
    t.equal((await old.cluster.request('GET', deployment)).code, 404)
    t.equal((await replacement.cluster.request('GET', deployment)).code, 200)

    t.match(await cellplane('target remove new --delete-workloads'), 'Its copies have been deleted')
    t.equal((await replacement.cluster.request('GET', deployment)).code, 404)
  },

  async 'prune deletes the strays that it has listed, and nothing else'(t, fleet) {
    const { cellplane, old, namespace, configMaps, configMap } = await aTeam(t, fleet)
    const { labels, annotations } = (await copyOn(old, configMap)).metadata
    const create = async (manager, metadata) =>
      succeeded(await old.cluster.request('POST', `${configMaps}?fieldManager=${manager}`, { metadata }))
    await create(FIELD_MANAGER, { name: 'stray', labels, annotations })
    await create('someone', { name: 'local', labels, annotations })
    const names = async () =>
      (await copyOn(old, configMaps)).items
        .map(({ metadata }) => metadata.name)
        .filter((name) => name !== 'kube-root-ca.crt')
    await eventually('the stray to be reported', async () =>
      /Stray copies/.test(await cellplane('target describe old')),
    )

    const declined = await cellplane.attempt('target prune old', { typed: 'n\n' })
    t.match(declined, { code: 1, stderr: new RegExp(`configmaps +${namespace} +stray\n\nDelete 1 stray copy from`) })
    t.strictSame(await names(), ['local', 'stray', 'web'])
    t.match(await cellplane('target prune old --yes'), /\nDeleted 1 stray copy from old\.\n$/)
    t.strictSame(await names(), ['local', 'web'])
  },

  async 'demo --cluster puts the example on a real cluster'(t, { clusters }) {
    const cluster = clusters['1.20']
    function launch() {
      const demo = startCommand(
        `demo --data-dir ${scratchDir()} --listen 127.0.0.1:0 --cluster real=${cluster.kubeconfig}`,
      )
      t.teardown(demo.stop)
      return demo
    }
    t.teardown(() => cluster.request('DELETE', '/api/v1/namespaces/shop'))
    const demo = launch()
    await demo.waitForOutput(/Press Ctrl-C/, { timeoutMs: 150_000 })
    t.notMatch(demo.stdout(), /simulated|Not everything is in place/)
    t.match(demo.stdout(), 'On each of your clusters the demo created the namespace shop')
    t.match(demo.stdout(), /CronJob report +batch\/v1 +v1beta1\n/)
    t.equal((await demo.stop()).code, 0)
    t.equal((await cluster.request('GET', '/apis/batch/v1beta1/namespaces/shop/cronjobs/report')).code, 200)
    t.match(await launch().exited, { code: 1, stderr: /has a namespace "shop" that is not this demo's/ })
  },
}
