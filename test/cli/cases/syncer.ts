import { readFileSync } from 'node:fs'
import { parse } from 'yaml'
import { ApiClient } from '../../../src/runtime/client.js'
import { startConnectProxy } from '../../support/connect-proxy.js'
import { eventually } from '../../support/eventually.js'
import { parseMetrics } from '../../support/metrics.js'
import { nodeArguments } from '../../support/node-program.js'
import { placeNamespace } from '../../support/placed.js'
import { startProcess } from '../../support/process.js'

export default {
  async 'set up by variables, it works through a proxy and tells how it is doing'(t, helpers) {
    const { aWorkspace, clusters, saved } = helpers
    const workspace = await aWorkspace()
    await workspace.cellplane(`target add edge --syncer-kubeconfig ${workspace.folder}/edge`)

    const ports = {}
    /** Under a name that only the proxy knows. */
    function hidden(file, host) {
      const document = parse(readFileSync(file, 'utf8'))
      const { cluster } = document.clusters[0]
      const { port, pathname } = new URL(cluster.server)
      ports[`${host}:443`] = Number(port)
      Object.assign(cluster, { server: `https://${host}${pathname}`, 'tls-server-name': 'localhost' })
      return saved(JSON.stringify(document))
    }
    const proxy = await startConnectProxy(ports, 'me:p@ss')
    t.teardown(proxy.stop)
    const env = {
      HTTPS_PROXY: `http://me:p%40ss@${proxy.host}`,
      NO_PROXY: 'other.invalid',
      CELLPLANE_HUB_KUBECONFIG: hidden(`${workspace.folder}/edge`, 'hub.invalid'),
      CELLPLANE_CLUSTER_KUBECONFIG: hidden(clusters['1.34'].kubeconfigPath, 'cluster.invalid'),
      CELLPLANE_METRICS_LISTEN: '127.0.0.1:0',
      CELLPLANE_NO_TUNNEL: 'false',
      CELLPLANE_LOG_FORMAT: 'json',
      CELLPLANE_LOG_LEVEL: 'debug',
    }
    const syncer = startProcess(process.execPath, nodeArguments('syncer/main'), { env })
    t.teardown(() => syncer.stop())
    const [, port] = await syncer.waitForOutput(/"serving metrics and probes".*"port":(\d+)/)
    async function get(path) {
      const answer = await fetch(`http://127.0.0.1:${port}${path}`)
      return { code: answer.status, text: await answer.text() }
    }
    const readyz = (text) => eventually(`/readyz says ${text}`, async () => text.test((await get('/readyz')).text))
    await readyz(/^ok$/)

    const app = await placeNamespace(workspace, 'proxied', { namespaceSelector: {} })
    await app.create('pods', { metadata: { name: 'a' }, spec: { containers: [{ name: 'a', image: 'a' }] } })
    await app.deliveries('Pod/a', 'edge: Apply Synced')
    const { body } = await workspace.request('GET', '/api/v1/namespaces/proxied/pods/a/log')
    t.equal(
      body.message,
      'on the target edge: the server could not find the requested resource',
      "the simulated cluster's own answer",
    )

    const value = parseMetrics((await get('/metrics')).text)
    for (const host of ['hub.invalid', 'cluster.invalid']) {
      t.ok(value('rest_client_requests_total', { host, method: 'GET', code: '200' }) > 0)
    }
    t.ok(value('cellplane_syncer_deliveries', { phase: 'Synced' }) >= 2)
    t.ok(value('workqueue_adds_total', { name: 'orders' }) > 0)
    t.ok(value('cellplane_syncer_heartbeat_age_seconds') > 0)
    t.equal(value('cellplane_syncer_connected'), 2)

    for (const [side, expected] of [
      ['hub', /\[-\]hub failed\n\[\+\]cluster ok/],
      ['cluster', /\[-\]cluster failed/],
    ] as const) {
      delete ports[`${side}.invalid:443`]
      proxy.cutConnections()
      await readyz(expected)
    }
    t.strictSame([(await get('/readyz')).code, (await get('/livez')).code, (await get('/')).code], [503, 200, 404])
    await syncer.waitForOutput(/the proxy http:\/\/127.0.0.1:\d+ answered 502/)

    const { code, stderr } = await syncer.stop('SIGTERM')
    const entries = stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
    t.equal(code, 0)
    t.match(entries[1], { level: 'INFO', msg: 'starting', proxy: `http://${proxy.host}` })
    t.ok(entries.some(({ level, host }) => level === 'DEBUG' && host === 'hub.invalid'))
    t.notMatch(stderr, /p(@|%40)ss/)
  },

  async "a proxy neither hides its refusal nor lifts the check of the hub's certificate"(t, { hub }) {
    const proxy = await startConnectProxy({ 'hub.invalid:443': hub.port }, 'me:right')
    t.teardown(proxy.stop)
    function ask(password) {
      const client = new ApiClient({
        server: 'https://hub.invalid',
        credentials: async () => ({ ca: hub.endpoint.ca }),
        proxyTo: () => new URL(`http://me:${password}@${proxy.host}`),
      })
      return client.text('GET', '/livez').finally(() => client.close())
    }
    await t.rejects(ask('wrong'), /answered 407; check the user and password in HTTPS_PROXY$/)
    await t.rejects(ask('right'), /hub\.invalid.* is not in the cert's altnames/)
    proxy.stop()
    await t.rejects(ask('right'), /the proxy http:\/\/127.0.0.1:\d+ cannot be used: .*ECONNREFUSED/)
  },
}
