/**
 * Runs every case in `cases/` in this process, on one hub and two simulated clusters. A file there exports
 * `{name: (t, helpers) => …}`, and each case keeps to workspaces of its own. CLI_ONLY selects cases by `file/name`.
 */
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseAllDocuments } from 'yaml'
import { examplePath } from '../../src/runtime/package-files.js'
import { startSimulatedCluster } from '../../src/demo/simulated/cluster.js'
import { readKubeconfig } from '../../src/runtime/kubeconfig-files.js'
import { kubeconfigText } from '../../src/runtime/kubeconfig.js'
import { createLogger } from '../../src/runtime/log.js'
import { quickConnection } from '../../src/runtime/quick-connection.js'
import { resourcePath } from '../../src/runtime/resource-path.js'
import { startSyncer } from '../../syncer/syncer.js'
import { cellplaneFor } from '../support/cli.js'
import { startTestHub } from '../support/hub.js'
import { scratchDir } from '../support/process.js'
import { succeeded } from '../support/synced-pair.js'
import t from '../support/tap.js'

function saved(text, name = 'file', folder = scratchDir()) {
  writeFileSync(join(folder, name), text)
  return join(folder, name)
}

const log = createLogger((line) => process.env.CELLPLANE_TEST_LOG && process.stderr.write(line))
const tokenFile = saved('token-of-tenant,tenant,1,tenants\ntoken-of-network-operator,network-operator,2\n')
const hub = await startTestHub({ authentication: { tokenFile } })
const clusters = {}
for (const release of ['1.20', '1.34']) clusters[release] = await startSimulatedCluster(release, scratchDir(), log)
t.teardown(() => Promise.all([hub.stop(), ...Object.values(clusters).map((cluster) => cluster.close())]))

/** Someone with a folder and a copy of an admin's kubeconfig. */
function aUser(original = hub.kubeconfig) {
  const folder = scratchDir()
  const kubeconfig = join(folder, 'config')
  copyFileSync(original, kubeconfig)
  return { folder, kubeconfig, cellplane: cellplaneFor(kubeconfig) }
}

async function aWorkspace(name?) {
  const workspace = await hub.workspace(name)
  return { ...workspace, ...aUser(workspace.kubeconfig) }
}

/** A user of the token file, who has no rights until they are given some. */
function signedIn(name, { endpoint }) {
  const user = { token: `token-of-${name}` }
  return cellplaneFor(saved(kubeconfigText({ name, server: endpoint.url, certificateAuthority: endpoint.ca, user })))
}

async function apply({ request }, object) {
  const { apiVersion, kind, metadata } = object
  const plural = `${kind.toLowerCase().replace(/ss$/, 'sse').replace(/y$/, 'ie')}s`
  const path = `${resourcePath({ apiVersion, plural }, metadata)}?fieldManager=test&fieldValidation=Strict`
  return succeeded(await request('PATCH', path, object, { 'content-type': 'application/apply-patch+yaml' }))
}

async function applyExample(workspace, name) {
  for (const document of parseAllDocuments(readFileSync(examplePath(name), 'utf8')))
    await apply(workspace, document.toJS())
}

const grantAdmin = (workspace, name) =>
  apply(workspace, {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRoleBinding',
    metadata: { name },
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'User', name }],
  })

const connectionOf = async (file) => quickConnection(await readKubeconfig({ file }), { file })

async function runSyncer(t, hubKubeconfig, release) {
  const [hub, cluster] = await Promise.all([hubKubeconfig, clusters[release].kubeconfigPath].map(connectionOf))
  const syncer = startSyncer({ hub, cluster, log, timings: { firstRetryMs: 20, maxRetryMs: 200 } })
  t.teardown(() => syncer.stop())
}

const helpers = { hub, clusters, saved, aUser, aWorkspace, signedIn, apply, applyExample, grantAdmin, runSyncer }
const only = new RegExp(process.env.CLI_ONLY ?? '')

t.test('commands', async (t) => {
  for (const file of readdirSync(new URL('cases', import.meta.url))) {
    for (const [name, run] of Object.entries((await import(`./cases/${file}`)).default)) {
      const title = `${file.replace(/\.ts$/, '')}/${name}`
      if (only.test(title)) await t.test(title, (t) => run(t, helpers))
    }
  }
})
