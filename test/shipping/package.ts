/** The package as users get it: installed outside the checkout, with nothing of the checkout's at hand. */
import { readdirSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import t from 'tap'
import { endpointOf } from '../support/hub.js'
import { scratchDir, startProcess } from '../support/process.js'
import { requesterFor } from '../support/requester.js'
import { skipWithout, toolPath } from '../support/tools.js'
import { checkout, outsideNpm, succeed } from './outside.js'

const skip = await skipWithout('kubectl-1.34', 'node-24')

const OPERATOR_TEST = `
import { CoreV1Api, KubeConfig } from '@kubernetes/client-node'
import { startHub, type Placement } from 'cellplane'

const hub = await startHub()
const config = new KubeConfig()
config.loadFromString(hub.kubeconfig)
const body = { metadata: { name: 'settings' } }
const made = await config.makeApiClient(CoreV1Api).createNamespacedConfigMap({ namespace: 'default', body })
await hub.close()

// @ts-expect-error The types know the values.
export const wrong: NonNullable<Placement['spec']>['replicaScheduling'] = 'Split'
console.log(made.metadata?.name, process.version)
`

/** Gives the means to run programs in a new project that has installed `source`, with this Node. */
async function install(source) {
  const cwd = scratchDir('project')
  writeFileSync(join(cwd, 'package.json'), '{"type": "module"}')
  await succeed('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', source], { cwd, env: outsideNpm })
  const kubectl = await toolPath('kubectl-1.34')
  return (node = process.execPath) => {
    const path = [join(cwd, 'node_modules/.bin'), dirname(kubectl), dirname(node), '/usr/bin', '/bin']
    const dataDir = scratchDir('demo')
    const KUBECONFIG = join(dataDir, 'admin.kubeconfig')
    return { cwd, dataDir, env: { ...outsideNpm, PATH: path.join(delimiter), HOME: cwd, KUBECONFIG } }
  }
}

async function tryDemo(t, place) {
  const demo = startProcess('cellplane', ['demo', '--data-dir', place.dataDir, '--listen', '127.0.0.1:0'], place)
  t.teardown(demo.kill)
  await demo.waitForOutput(/Press Ctrl-C/, { timeoutMs: 180_000 })
  t.notMatch(demo.stdout(), 'Not everything is in place')
  t.match(demo.stdout(), /CronJob report +batch\/v1 +v1beta1 +v1 +v1/)

  const kubectl = (line) => succeed('kubectl', line.split(' '), place)
  t.match(await kubectl('cellplane status deployment/web -n shop'), /k8s-1-20 +Synced/)
  t.match(await kubectl('explain deployment.spec.replicas'), /desired pods/)
  const { url, ca } = endpointOf(place.env.KUBECONFIG)
  const { request, close } = requesterFor({ url: new URL(url).origin, ca })
  t.match(await request('GET', '/ui/').finally(close), { code: 200, body: /<title>/ })
  await kubectl('ws create team')
  await kubectl('ws team')
  t.equal(await kubectl('ws'), 'root:team\n')
  t.equal((await demo.stop('SIGINT')).code, 0)
}

t.test('the tarball of npm pack', { skip }, async (t) => {
  const folder = scratchDir('pack')
  await succeed('npm', ['pack', '--pack-destination', folder], { cwd: checkout })
  const placeFor = await install(join(folder, readdirSync(folder)[0]))
  const { cwd } = placeFor()

  writeFileSync(join(cwd, 'operator.ts'), OPERATOR_TEST)
  const strictly = ['--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2022', 'operator.ts']
  await succeed(process.execPath, [join(checkout, 'node_modules/typescript/bin/tsc'), ...strictly], { cwd })
  const schema = "require('cellplane/json-schemas/cellplane.dev/override_v1alpha1.json').title"
  t.equal(await succeed('node', ['-p', schema], placeFor()), 'Override\n')

  for (const [major, node] of [
    [parseInt(process.versions.node), process.execPath],
    [24, await toolPath('node-24')],
  ]) {
    await t.test(`on Node ${major}`, async (t) => {
      t.match(await succeed('node', ['operator.js'], placeFor(node)), new RegExp(`^settings v${major}\\.`))
      await tryDemo(t, placeFor(node))
    })
  }
})

t.test('an install of the last commit, from git', { skip }, async (t) => {
  await tryDemo(t, (await install(`git+${pathToFileURL(checkout).href}`))())
})
