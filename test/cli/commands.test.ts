import { copyFileSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { parse } from 'yaml'
import { startSimulatedCluster } from '../../src/demo/simulated/cluster.js'
import { startSyncer } from '../../src/demo/syncer-process.js'
import { clientOf } from '../../src/demo/targets.js'
import { startHub } from '../../src/hub/index.js'
import { createLogger } from '../../src/runtime/log.js'
import { cellplaneFor, failure, rowsOf } from '../support/cli.js'
import { eventually } from '../support/eventually.js'
import { scratchDir } from '../support/process.js'

const log = createLogger(() => {})
const hub = await startHub({ dataDir: scratchDir(), listen: { host: '127.0.0.1', port: 0 }, log })
const cluster = await startSimulatedCluster('1.20', scratchDir(), log)
const api = await clientOf(hub.kubeconfigPath)
t.teardown(() => Promise.all([api.close(), hub.close(), cluster.close()]))

/** Someone with a folder and a copy of the admin's kubeconfig. */
function aUser() {
  const folder = scratchDir()
  const kubeconfig = join(folder, 'config')
  copyFileSync(hub.kubeconfigPath, kubeconfig)
  return { folder, kubeconfig, cellplane: cellplaneFor(kubeconfig) }
}

t.test('workspaces are created, entered, shown and left', async (t) => {
  const { cellplane, folder } = aUser()
  t.equal(
    await cellplane('ws create team --enter'),
    'Workspace root:team created.\nThe current workspace is root:team.\n',
  )
  t.equal((await cellplane.json('ws create web')).status.phase, 'Ready')
  t.strictSame(
    await cellplane.attempt('ws create web'),
    failure('workspaces.tenancy.kcp.io "web" already exists; `cellplane ws use root:team:web` enters it'),
  )
  t.strictSame(rowsOf(await cellplane('ws list'))[1].slice(0, 3), ['web', 'Ready', `${hub.url}/clusters/root:team:web`])
  t.equal(await cellplane('--context root ws tree'), 'root\n└── team\n    └── web\n')

  const printed = join(folder, 'printed')
  writeFileSync(printed, await cellplane('ws kubeconfig web'))
  t.equal(await cellplane(`ws tree --kubeconfig ${printed}`), 'root:team:web\n')
  t.match((await cellplane.attempt('ws use nope')).stderr, /^error: the workspace root:team:nope does not exist;/)
  t.strictSame(parse(await cellplane('ws current -o yaml')), {
    path: 'root:team',
    server: `${hub.url}/clusters/root:team`,
  })

  const team = '/apis/tenancy.kcp.io/v1alpha1/workspaces/team'
  await api.request('DELETE', team)
  await eventually('the workspace to go', async () => !(await api.find(team)))
  t.match((await cellplane.attempt('target list')).stderr, /^error: the workspace root:team does not exist;/)
  t.equal(await cellplane('ws use ..'), 'The current workspace is root.\n')
})

t.test('a cluster is not taken for a hub', async (t) => {
  t.strictSame(
    await cellplaneFor(cluster.kubeconfigPath).attempt('target add a'),
    failure(`${cluster.url} is not a cellplane hub; choose the hub with KUBECONFIG, --kubeconfig or --context`),
  )
})

t.test('a credential plugin is run', async (t) => {
  const { cellplane, kubeconfig } = aUser()
  const config = parse(readFileSync(kubeconfig, 'utf8'))
  const [clientCertificateData, clientKeyData] = Object.values(config.users[0].user).map(atob)
  const apiVersion = 'client.authentication.k8s.io/v1'
  const credential = { apiVersion, kind: 'ExecCredential', status: { clientCertificateData, clientKeyData } }
  config.users[0].user = { exec: { apiVersion, command: 'printf', args: ['%s', JSON.stringify(credential)] } }
  writeFileSync(kubeconfig, JSON.stringify(config))
  t.strictSame(await cellplane.json('cell list'), { cells: [] })
})

t.test('target add and cell change only what they are given', async (t) => {
  const { cellplane, kubeconfig } = aUser()
  await cellplane('ws create infra --enter')
  t.match(
    await cellplane('target add a --cell zone=z1 --label tier=edge'),
    /^Target a created in root:infra\.\n.*--syncer-kubeconfig.*bind compute/s,
  )
  const { metadata, spec } = await cellplane.json(
    'target add a --cell network=n1 --label gpu= --export ..:databases --export kubernetes',
  )
  t.strictSame(
    [metadata.labels, spec.cells, spec.supportedAPIExports],
    [
      { tier: 'edge', gpu: '' },
      { zone: 'z1', network: 'n1' },
      [{ export: 'kubernetes' }, { export: 'databases', path: 'root' }],
    ],
  )
  t.match(await cellplane('target add a --cell zone=z1 --export root:databases'), /^Target a unchanged/)

  const before = readFileSync(kubeconfig, 'utf8')
  t.match(
    (await cellplane.attempt(`target add b --syncer-kubeconfig ${kubeconfig}`)).stderr,
    /config exists and is not a syncer's kubeconfig/,
  )
  t.equal(readFileSync(kubeconfig, 'utf8'), before)

  t.strictSame(
    await cellplane.attempt('cell add zone=z2 a b'),
    failure('there is no target "b" in root:infra; `cellplane target list` shows them'),
  )
  await cellplane('target add b')
  t.equal(await cellplane('cell add zone=z1 a b'), 'a: zone stays z1\nb: zone <none> -> z1\n')
  t.equal(await cellplane('cell remove network a'), 'a: network n1 -> <none>\n')
  t.strictSame(rowsOf(await cellplane('cell list')), [
    ['TYPE', 'ID', 'READY', 'TARGETS'],
    ['zone', 'z1', '0/2', 'a,b'],
  ])
})

t.test('from joining a cluster to knowing where a workload runs, and why not', async (t) => {
  const { cellplane, folder } = aUser()
  const patch = (path, body) => api.request('PATCH', path, { body, contentType: 'application/merge-patch+json' })
  const deployments = '/apis/apps/v1/namespaces/default/deployments'
  const labels = { app: 'web' }
  const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web' }] } }
  await api.request('POST', deployments, {
    body: { metadata: { name: 'web' }, spec: { selector: { matchLabels: labels }, template } },
  })
  t.match(await cellplane.attempt('status deploy/web --wait'), {
    code: 1,
    stdout: /no Placement selects the namespace default; `cellplane bind compute`/,
  })
  t.match(
    await cellplane('bind compute'),
    /^Placement default created: each namespace goes to 1 of the targets in root\.\n\nIt is not met yet:/,
  )
  t.match(await cellplane.attempt('status deploy/web --timeout 1s'), { code: 1, stderr: /is still Pending after 1s/ })

  const joining = await cellplane(`target add old --cell zone=a --syncer-kubeconfig ${folder}/old.kubeconfig`)
  t.match(joining, `cellplane-syncer --hub-kubeconfig ${folder}/old.kubeconfig --cluster-kubeconfig`)
  t.equal(statSync(join(folder, 'old.kubeconfig')).mode & 0o777, 0o600)
  t.teardown(startSyncer(join(folder, 'old.kubeconfig'), cluster.kubeconfigPath, join(folder, 'log')).close)
  t.strictSame(rowsOf(await cellplane('status Deployment.v1.apps/web --wait'))[3].slice(0, 4), [
    'old',
    'Synced',
    'v1',
    'default',
  ])
  t.strictSame(rowsOf(await cellplane('target list'))[1].slice(0, 5), [
    'old',
    'Ready',
    'v1.20.0+cellplane',
    '15/15',
    'zone=a',
  ])
  t.match(await cellplane('target describe old'), /cronjobs\.batch +Accepted +v1beta1 +v1,v1beta1/)

  await api.request('POST', '/api/v1/namespaces/default/configmaps', { body: { metadata: { name: 'web' } } })
  t.equal((await cellplane.json('status cm/web --wait')).verdict, 'Synced')
  t.equal((await cellplane.json('status ns/default --wait')).verdict, 'Synced')
  await api.request('POST', '/api/v1/namespaces/default/secrets', {
    body: { metadata: { name: 'release' }, type: 'helm.sh/release.v1' },
  })
  t.match(await cellplane('status secret/release'), /^Secret default\/release: Unplaced\n.*it stays on the hub: /s)

  const initContainers = [{ name: 'side', image: 'side', restartPolicy: 'Always' }]
  await patch(`${deployments}/web`, { spec: { template: { spec: { initContainers } } } })
  t.match(await cellplane.attempt('status deployments/web --wait'), {
    code: 1,
    stdout: 'old: spec.template.spec.initContainers[0].restartPolicy\n',
    stderr: 'error: Deployment web is Blocked on old\n',
  })

  await cellplane('target add other --cell zone=b')
  await patch('/apis/scheduling.kcp.io/v1alpha1/placements/default', { spec: { cellSelector: { zone: 'a' } } })
  t.match(
    await cellplane('bind compute --targets All'),
    /^Placement default updated: each namespace goes to all targets/,
  )
  t.match((await cellplane.json('status deploy/web')).rejected, [{ target: 'other', placement: 'default' }])
  t.equal(await cellplane('cell add zone=a old --dry-run'), 'old: zone stays a (dry run)\n\nNo namespace would move.\n')

  t.strictSame(
    await cellplane.attempt('status deploy/web -n shop'),
    failure('there is no Deployment "web" in the namespace shop of root; -n names another'),
  )
  t.strictSame(
    await cellplane.attempt('status gadget/web'),
    failure('the workspace root has no kind "gadget"; `kubectl api-resources` lists its kinds'),
  )
})

t.test('bind compute makes one Placement for each choice of workspace and selectors', async (t) => {
  const { cellplane } = aUser()
  await cellplane('ws create tenant --enter')
  const first = await cellplane.json(
    'bind compute .. --targets 2 --namespace-selector app=web --location-selector !gpu',
  )
  t.has(first.spec, {
    locationWorkspace: 'root',
    numberOfTargets: 2,
    namespaceSelector: { matchExpressions: [{ key: 'app', operator: 'In', values: ['web'] }] },
    locationSelectors: [{ matchExpressions: [{ key: 'gpu', operator: 'DoesNotExist' }] }],
  })
  t.match(
    await cellplane('bind compute root --namespace-selector app=web --location-selector !gpu'),
    `Placement ${first.metadata.name} unchanged`,
  )
  t.match(await cellplane('bind compute root --namespace-selector app=api'), /^Placement compute-\w+ created/)
})
