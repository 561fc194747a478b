/** Another workspace of the same hub stands for the cluster. */
import { once } from 'node:events'
import { createServer } from 'node:https'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { createAuthority, issueServingCertificate } from '../../src/auth/pki/index.js'
import { CliCommand } from '../../src/cli/cli-command.js'
import { guardsOf, withGuardOptions } from '../../src/cli/hub-flags.js'
import { isAllowedHost, readAccess } from '../../src/controllers/graphs/sites/kubeconfig.js'
import { cellplaneFor } from '../support/cli.js'
import { eventually } from '../support/eventually.js'
import { startTestHub } from '../support/hub.js'
import { scratchDir } from '../support/process.js'
import { grant, must } from '../support/users.js'
import {
  aDefinition,
  anApp,
  conditionOf,
  configMap,
  DEFINITIONS,
  external,
  graphsIn,
  kubeconfigFor,
} from './support.js'

async function setUp(hub) {
  const [{ request }, remote] = [await hub.workspace(), await hub.workspace()]
  await grant(remote.request, 'ann', 'edit')
  await must(request, 'POST', '/api/v1/namespaces', { metadata: { name: 'shop' } })
  const graphs = graphsIn(request, 'shop')
  await must(remote.request, 'POST', '/api/v1/namespaces', { metadata: { name: 'shop' } })
  const kubeconfig = (user: object = { token: 'ann' }, cluster = {}) =>
    kubeconfigFor(remote.endpoint.url, hub.endpoint.ca, user, cluster)
  const store = (text) => graphs.patch('secrets/far', { stringData: { kubeconfig: text } })
  const target = (name) => ({ cluster: { kubeconfigSecretName: name, kubeconfigSecretNamespace: 'shop' } })
  return { request, graphs, there: graphsIn(remote.request, 'shop'), kubeconfig, store, target }
}

export default {
  async 'a kubeconfig is refused for all that it may not name'(t, hub) {
    const { request, graphs, kubeconfig, store, target } = await setUp(hub)
    await must(request, 'POST', DEFINITIONS, aDefinition([configMap('a')], {}, { target: target('far') }))
    await graphs.definition('Inactive', /shop\/far, with the cluster's kubeconfig, does not exist/)
    await graphs.create('secrets', { metadata: { name: 'far' } })
    await graphs.definition('Inactive', /has no key "kubeconfig"/)
    const refusals = [
      [kubeconfig({ exec: { command: 'true' } }), /an exec plugin/],
      [kubeconfig({ 'auth-provider': { name: 'oidc' } }), /an auth provider/],
      [kubeconfig({}, { 'proxy-url': hub.url }), /a proxy/],
      [kubeconfig({ tokenFile: hub.kubeconfig }), /local file \(tokenFile\)/],
      [kubeconfig({ 'client-key': hub.kubeconfig }), /local file \(client-key\)/],
      [kubeconfig({}, { 'certificate-authority': hub.kubeconfig }), /local file \(certificate-authority\)/],
      [kubeconfig({}, { server: `https://localhost:${hub.port}` }), /localhost:\d+, which .* --allow-cluster-host/],
      [kubeconfig({}, { server: `http://127.0.0.1:${hub.port}` }), /https:\/\/HOST/],
      [kubeconfig({ as: 'bob' }), /a user to impersonate/],
      [kubeconfig({ 'client-certificate-data': 'AAAA', 'client-key-data': 'AAAA' }), /cannot talk to/],
      ['token: [hush', /the kubeconfig is not YAML$/],
      ['[]', /no current context/],
      [kubeconfig({ token: 'wrong' }), /the cluster at 127.0.0.1:\d+: Unauthorized/],
    ]
    for (const [text, why] of refusals) {
      await store(text)
      await graphs.definition('Inactive', why)
    }
    await store(kubeconfig())
    await graphs.definition('Active')
  },

  async 'a cluster cannot make the hub hold an endless answer or name'(t, hub) {
    const { graphs, target } = await setUp(hub)
    const authority = await createAuthority()
    const { certificate: cert, key } = await issueServingCertificate(authority, ['127.0.0.1'])
    const server = createServer({ cert, key }, ({ url }, response) => {
      const flood = () => response.write(Buffer.alloc(1 << 20, ' '), (error) => error || flood())
      if (url.startsWith('/endless')) return flood()
      const resources = [{ name: 'configmaps', kind: 'ConfigMap', namespaced: true }]
      response.end(JSON.stringify({ resources, metadata: { name: 'a', uid: 'x'.repeat(2000) } }))
    }).listen(0, '127.0.0.1')
    await once(server, 'listening')
    t.teardown(() => server.close().closeAllConnections())
    const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`
    await graphs.define([configMap('a')], { spec: { secret: 'string' } }, { target: target('${schema.spec.secret}') })
    for (const [name, why] of Object.entries({ endless: /longer than 16777216 bytes/, wordy: /UID .* too long/ })) {
      const kubeconfig = kubeconfigFor(`${url}/${name}`, authority.certificate, {})
      await graphs.create('secrets', { metadata: { name }, stringData: { kubeconfig } })
      await graphs.create('apps', anApp({ secret: name }, name))
      await t.resolves(graphs.app('ERROR', why, name))
      await graphs.delete(`apps/${name}`)
      await graphs.untilGone(`apps/${name}`)
    }
  },

  async 'a host is allowed by flag, however a server is spelled'(t) {
    function parse(...hosts) {
      const command = withGuardOptions(new CliCommand('serve', undefined as never))
      command.exitOverride().configureOutput({ writeErr() {} })
      const args = hosts.map((host) => `--allow-cluster-host=${host}`)
      return guardsOf(command.parse(args, { from: 'user' }).opts()).allowedClusterHosts
    }
    const patterns = ['*.a.test', 'B.test:443', '[::1]:1']
    t.strictSame([parse(), parse(...patterns)], [undefined, patterns])
    for (const text of ['', '*', '*.', '*a.test', 'https://a.test', 'a.test/x', 'a.test:', 'a.test:0', 'a,b', '::1']) {
      t.throws(() => parse(text), /Expected HOST/, text)
    }

    const allows = (host) => isAllowedHost(new URL(`https://${host}`), patterns)
    t.strictSame(
      ['x.a.test:9', 'b.test', '[::1]:1'].filter((host) => !allows(host)),
      [],
    )
    t.strictSame(['a.test', 'xa.test', 'x.a.test.c.test', 'b.test:8', 'x.b.test', '[::1]'].filter(allows), [])

    const serverOf = async (text) => (await readAccess(kubeconfigFor(text, '', {}), patterns)).server
    for (const text of ['b.test@c.test', 'u:p@b.test', 'c.test#@b.test', 'c.test\\@b.test', 'c.test?.a.test']) {
      await t.rejects(serverOf(`https://${text}`), /the kubeconfig (needs a server|names the host c.test)/, text)
    }
    t.equal(await serverOf('HTTPS://B.test:443/a/../k8s?x#y'), 'https://b.test/k8s')
  },

  async 'a change of Secret spares what both lead to, and a mistaken name is not held against an instance'(t, hub) {
    const { graphs, there, kubeconfig, target } = await setUp(hub)
    for (const name of ['old', 'new']) {
      await graphs.create('secrets', { metadata: { name }, stringData: { kubeconfig: kubeconfig() } })
    }
    const schema = { spec: { secret: 'string', name: 'string' } }
    await graphs.define([configMap('a', {}, {}, '${schema.spec.name}')], schema, {
      target: target('${schema.spec.secret}'),
    })
    await graphs.create('apps', anApp({ secret: 'old', name: 'a/b' }))
    await graphs.app('ERROR', /may not contain '\/'/)
    await graphs.patch('apps/a', { spec: { name: 'data' } })
    await graphs.app('ACTIVE')
    const { uid } = (await there.get('configmaps/data')).metadata
    await graphs.patch('apps/a', { spec: { secret: 'new' } })
    await graphs.app('ACTIVE')
    t.equal((await there.get('configmaps/data'))?.metadata.uid, uid)
    await graphs.delete('secrets/old')
    await graphs.delete('apps/a')
    await graphs.untilGone('apps/a')
    t.strictSame(await there.names('configmaps'), [])
  },

  async 'after a restore an instance says what it would do to a direct cluster, and waits for agreement'(t, cluster) {
    const { there, kubeconfig, target } = await setUp(cluster)
    const allowedClusterHosts = ['127.0.0.1']
    let hub = await startTestHub({ allowedClusterHosts })
    t.teardown(() => hub.stop())
    const request: typeof hub.request = (...args) => hub.request(...args)
    await must(request, 'POST', '/api/v1/namespaces', { metadata: { name: 'shop' } })
    const graphs = graphsIn(request, 'shop')
    await graphs.create('secrets', { metadata: { name: 'far' }, stringData: { kubeconfig: kubeconfig() } })
    const far = configMap(
      'far',
      { n: '${schema.spec.n}' },
      { includeWhen: ['${schema.spec.n != ""}'] },
      '${schema.metadata.name}',
    )
    await graphs.define([far], { spec: { n: 'string' } }, { target: target('far') })
    const apps = { edited: '1', deleted: '1', same: '1', doomed: '1', pruned: '1', local: '' }
    for (const [name, n] of Object.entries(apps)) await graphs.create('apps', anApp({ n }, name))
    for (const name of Object.keys(apps)) await graphs.app('ACTIVE', undefined, name)

    const file = join(scratchDir(), 'hub.backup')
    const backUp = () => cellplaneFor(hub.kubeconfig)(`backup ${file}`)
    async function restore() {
      await hub.stop()
      const dataDir = scratchDir()
      await cellplaneFor(undefined)(`restore ${file} --data-dir ${dataDir}`)
      hub = await startTestHub({ allowedClusterHosts, dataDir })
    }
    await backUp()
    await graphs.patch('apps/edited', { spec: { n: '2' } })
    await graphs.delete('apps/deleted')
    await there.until('configmaps/edited', ({ data }) => data.n === '2')
    await there.untilGone('configmaps/deleted')
    const before = (await there.get('configmaps')).items

    await restore()
    const paused = await graphs.app('IN_PROGRESS', /far: would change data.n of ConfigMap edited at 127/, 'edited')
    await graphs.app('IN_PROGRESS', /restored from a backup.*would create ConfigMap deleted/, 'deleted')
    await graphs.app('IN_PROGRESS', /nothing would change/, 'same')
    await graphs.patch('apps/pruned', { spec: { n: '' } })
    await graphs.app('IN_PROGRESS', /restored from a backup.*would delete ConfigMap pruned/, 'pruned')
    await graphs.delete('apps/doomed')
    await graphs.app('DELETING', /resume=.*would delete ConfigMap doomed/, 'doomed')
    t.strictSame((await there.get('configmaps')).items, before)
    t.equal(conditionOf(paused).reason, 'PausedAfterRestore')

    const [, key, value] = /annotate the instance with (\S+)=(\S+);/.exec(conditionOf(paused).message)
    for (const name of ['edited', 'deleted', 'doomed']) {
      await graphs.patch(`apps/${name}`, { metadata: { annotations: { [key]: value } } })
    }
    await graphs.patch('apps/local', { spec: { n: '1' } })
    for (const name of ['edited', 'deleted', 'local']) await graphs.app('ACTIVE', undefined, name)
    await graphs.untilGone('apps/doomed')
    t.strictSame(await there.names('configmaps'), ['deleted', 'edited', 'local', 'pruned', 'same'])
    t.equal((await there.get('configmaps/edited')).data.n, '1')

    await eventually(
      'a backup has another time',
      async () => (await backUp(), !(await cellplaneFor(undefined)(`restore ${file} --dry-run`)).includes(value)),
    )
    await restore()
    await graphs.app('IN_PROGRESS', /nothing would change/, 'edited')
  },

  async 'a direct cluster is written, watched and cleaned, and waited for while it refuses'(t, hub) {
    const { request, graphs, there, kubeconfig, store, target } = await setUp(hub)
    await graphs.create('secrets', { metadata: { name: 'far' }, stringData: { kubeconfig: kubeconfig() } })
    const resources = [
      external('facts', 'ConfigMap', { selector: { matchLabels: { a: 'b' } }, namespace: 'shop' }),
      configMap('far', { n: '${string(facts.size())}' }),
      configMap('near', { uid: '${far.metadata.uid}' }, { target: {} }),
    ]
    await graphs.define(resources, { spec: { secret: 'string' } }, { target: target('${schema.spec.secret}') })
    await graphs.create('apps', anApp({ secret: 'far' }))
    await graphs.app('ACTIVE')
    t.strictSame([await graphs.names('configmaps'), await there.names('configmaps')], [['near'], ['far']])
    await there.create('configmaps', { metadata: { name: 'fact', labels: { a: 'b' } } })
    await there.until('configmaps/far', ({ data }) => data.n === '1')
    await there.delete('configmaps/far')
    const { metadata } = await there.until('configmaps/far')
    await graphs.until('configmaps/near', ({ data }) => data.uid === metadata.uid)

    await store(kubeconfig({ token: 'wrong' }))
    await graphs.delete('apps/a')
    await graphs.app('DELETING', /far: the cluster at .*Unauthorized/)
    await store(kubeconfig())
    await graphs.untilGone('apps/a')
    t.strictSame(await there.names('configmaps'), ['fact'])

    await graphs.create('apps', anApp({ secret: 'far' }))
    await graphs.app('ACTIVE')
    await must(request, 'DELETE', '/api/v1/namespaces/shop')
    await eventually(
      'the namespace goes, with its kubeconfig',
      async () => (await request('GET', '/api/v1/namespaces/shop')).code === 404,
    )
  },
}
