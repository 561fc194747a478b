import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { answer, failure, startLoopback } from '../support/loopback.js'
import { nodeArguments } from '../support/node-program.js'
import { run, scratchDir, startProcess } from '../support/process.js'
import t from '../support/tap.js'

const program = nodeArguments('syncer/main')
const env = { KUBERNETES_SERVICE_HOST: '' }
const dir = scratchDir('syncer')

function kubeconfig(name, server) {
  const cluster = { server, 'insecure-skip-tls-verify': true }
  const document = {
    'current-context': 'a',
    contexts: [{ name: 'a', context: { cluster: 'a' } }],
    clusters: [{ name: 'a', cluster }],
  }
  writeFileSync(join(dir, name), JSON.stringify(document))
  return join(dir, name)
}

const server = await startLoopback((_, response) =>
  answer(response, 503, failure(503, 'ServiceUnavailable', 'starting')),
)
t.teardown(server.stop)
const hub = kubeconfig('hub', `${server.url}/services/syncer/root/edge/1`)
const cluster = kubeconfig('cluster', server.url)

t.test('a mistake is one line', async (t) => {
  const mistakes = [
    [[hub], /^error: this is not a Pod, so name the cluster with --cluster-kubeconfig FILE\n$/],
    [[join(dir, 'missing'), '--cluster-kubeconfig', cluster], /^error: .*missing: there is no such file\n$/],
    [[hub, '--hub-address', 'http://127.0.0.1:1'], /^error: --hub-address takes the address of a replica .*\n$/],
    [
      [hub, '--cluster-kubeconfig', cluster, '--metrics-listen', new URL(server.url).host],
      /^error: cannot listen on port \d+ of 127.0.0.1: the port is taken; choose another with --metrics-listen\n$/,
    ],
    [[cluster, '--cluster-kubeconfig', hub], /^error: .*cluster is not a syncer's kubeconfig; .*\n$/],
  ]
  for (const [args, stderr] of mistakes) {
    t.match(await run(process.execPath, [...program, '--hub-kubeconfig', ...args], { env }), { code: 1, stderr })
  }
})

t.test('it waits for its cluster, and ends cleanly on SIGTERM', async (t) => {
  const syncer = startProcess(process.execPath, [...program, '--hub-kubeconfig', hub, '--cluster-kubeconfig', cluster])
  await syncer.waitForOutput(/reaching the cluster fails error=starting/)
  await syncer.stop('SIGTERM')
  t.match(await syncer.exited, { code: 0, stderr: /INFO stopped\n$/ })
})
