import { readFileSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import t from 'tap'
import { eventually } from '../support/eventually.js'
import { kubectlFor } from '../support/kubectl.js'
import { controlPlaneTools, skipWithout } from '../support/tools.js'
import { composeConfig, composeProject, isK3s, releaseOf, startK3sStandIn } from './compose-project.js'
import { inCheckout } from './plain-container.js'

const HA = ['--profile', 'ha']
const skip =
  (process.platform !== 'linux' && "the file's scripts need GNU's chown") ||
  (await skipWithout('docker-compose', 'kubectl-1.34', ...controlPlaneTools('1.24', '1.34')))

t.setTimeout(600_000)

t.test('Compose takes the file', { skip }, async (t) => {
  const [plain, ha] = await Promise.all([composeConfig(), composeConfig(HA)])
  const names = ({ services }) => Object.keys(services).sort()
  t.strictSame(names(plain), ['hub', 'join', 'k3s-new', 'k3s-old', 'syncer-new', 'syncer-old'])
  t.strictSame(names(ha), ['etcd', 'hub-2', ...names(plain)].sort())
  const all = Object.values<{ image: string; ports?: { host_ip: string; published: string }[] }>(ha.services)
  t.strictSame(all.filter(isK3s).map(releaseOf).sort(), ['1.24', '1.34'])
  const published = all.flatMap(({ ports = [] }) => ports.map((it) => `${it.host_ip}:${it.published}`))
  t.strictSame(published, ['127.0.0.1:6443', '127.0.0.1:6444'], 'only the hubs are published, on loopback')
})

t.test('its services, as plain processes', { skip, timeout: 600_000 }, async (t) => {
  const { services } = await composeConfig()
  const [older, newer] = await Promise.all([services['k3s-old'], services['k3s-new']].map(startK3sStandIn))
  t.teardown(() => Promise.all([older.stop(), newer.stop()]))

  async function newProject(t) {
    const project = await composeProject({ 'k3s-old': older, 'k3s-new': newer })
    t.teardown(project.down)
    const kubeconfig = join(project.dir, '.cellplane-compose/admin.kubeconfig')
    return { ...project, kubeconfig, kubectl: await kubectlFor(kubeconfig) }
  }

  const arrives = (path: string) =>
    eventually(`both clusters have ${path}`, async () => {
      const answers = await Promise.all([older, newer].map(({ request }) => request('GET', path)))
      return answers.every(({ code }) => code === 200)
    })

  await t.test('the ha profile', { timeout: 300_000 }, async (t) => {
    const { kubectl, ...project } = await newProject(t)
    await project.up(HA)
    const second = `--server=https://127.0.0.1:${project.portOf('hub-2')}`
    await kubectl('create namespace replicated')
    t.match(await kubectl(`${second} get namespace replicated`), /Active/, 'the replicas share a store')

    await project.process('hub').stop()
    t.notOk(await project.isHealthy('hub'), 'the health check can fail')
    await kubectl(`${second} create configmap later -n replicated`)
    await arrives('/api/v1/namespaces/replicated/configmaps/later')
    t.pass('the syncers turn to the second replica')

    await project.up([], ['hub'])
    t.match(await kubectl('get configmaps -n replicated'), /later/, 'without the flag, the hub still finds its store')

    // The next hub's syncers would pause before copies with this one's marks.
    await project.down()
    for (const { request } of [older, newer]) {
      for (const path of ['namespaces/replicated', 'namespaces/replicated/configmaps/later'])
        await request('PATCH', `/api/v1/${path}`, { metadata: { labels: null } })
    }
  })

  await t.test('without a profile', { timeout: 300_000 }, async (t) => {
    const { kubectl, kubeconfig, ...project } = await newProject(t)
    await project.up()
    const owner = statSync(join(project.dir, 'docker-compose.yml')).uid
    t.match(statSync(kubeconfig), { uid: owner, mode: 0o100600 }, "the kubeconfig is for the checkout's owner alone")
    t.equal(statSync(dirname(kubeconfig)).uid, owner, 'as is its folder, in which kubectl locks it')

    await kubectl(['apply', '-f', inCheckout('examples/shop.yaml')])
    await arrives('/apis/apps/v1/namespaces/shop/deployments/web')
    const status = await project.exec('hub', ['cellplane', 'status', 'deployment/web', '-n', 'shop', '--wait'])
    t.match(status, { code: 0, stdout: /Synced/ }, "the hub's container has cellplane, signed in")
    const { items } = await kubectl.json('get synctargets')
    t.match(items, [
      { metadata: { name: 'new' }, spec: { cells: { network: 'east' } }, status: { kubernetesVersion: /^v1\.34/ } },
      { metadata: { name: 'old' }, spec: { cells: { network: 'west' } }, status: { kubernetesVersion: /^v1\.24/ } },
    ])

    const before = readFileSync(kubeconfig, 'utf8')
    await kubectl(['patch', 'synctarget', 'old', '--type=merge', '-p', '{"spec":{"cells":{"network":"mine"}}}'])
    t.match(await project.process('hub').stop(), { code: 0 }, 'the hub itself gets the signal to stop')
    await project.up()
    t.equal((await kubectl.json('get synctarget old')).spec.cells.network, 'mine', 'another `up` keeps a change')
    t.equal(readFileSync(kubeconfig, 'utf8'), before, 'and the kubeconfig')

    await project.process('hub').stop()
    await t.rejects(project.up(HA, ['hub-2']), /began without the ha profile/, 'no second hub on another store')
    t.match(await kubectl('get namespace shop'), /Active/, 'and the first stays on its own')
  })
})
