import { appendFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { deployment } from '../parity/objects.js'
import { startTestHub } from '../support/hub.js'
import { kubectlFor } from '../support/kubectl.js'
import { scratchDir, startProcess } from '../support/process.js'
import { skipWithout, toolPath } from '../support/tools.js'
import t from '../support/tap.js'

const hub = await startTestHub()
t.teardown(hub.stop)

/** k9s on a terminal that `script` provides, reading the keys that are appended to a file. */
async function startK9s(kubeconfig: string) {
  const home = scratchDir('k9s')
  const keys = join(home, 'keys')
  writeFileSync(keys, '')
  writeFileSync(join(home, 'config.yaml'), 'k9s:\n  skipLatestRevCheck: true\n')
  const session = 'stty cols 200 rows 60; exec "$K9S" --splashless --namespace default --command deployments'
  const script =
    process.platform === 'darwin' ? 'script -q /dev/null sh -c "$SESSION"' : 'script -qfc "$SESSION" /dev/null'
  const settings = {
    HOME: home,
    K9S_CONFIG_DIR: home,
    K9S_LOGS_DIR: home,
    KUBECONFIG: kubeconfig,
    TERM: 'xterm',
    SHELL: 'sh',
  }
  const env = { ...settings, K9S: await toolPath('k9s'), SESSION: session }
  const child = startProcess('sh', ['-c', `tail -f keys | ${script}`], { cwd: home, env })

  let read = 0
  const drawn = () => stripVTControlCharacters(child.stdout().slice(read))
  return {
    shows: (pattern: RegExp) =>
      child.until(`k9s shows ${pattern}`, () => pattern.exec(drawn())?.[0], { timeoutMs: 60_000 }),
    type(text: string) {
      read = child.stdout().length
      appendFileSync(keys, text)
    },
    async stop() {
      process.kill(-child.pid, 'SIGTERM')
      await child.exited
    },
  }
}

t.test('k9s browses a workspace', { skip: await skipWithout('k9s') }, async (t) => {
  const { kubeconfig, request } = await hub.workspace()
  const deploy = (name: string) =>
    request('POST', '/apis/apps/v1/namespaces/default/deployments', deployment({ replicas: 3 }, { name }))
  await deploy('storefront')
  await request('POST', '/api/v1/namespaces/default/configmaps', {
    metadata: { name: 'greetings' },
    data: { hello: 'bonjour' },
  })
  const k9s = await startK9s(kubeconfig)
  t.teardown(k9s.stop)

  await t.resolves(k9s.shows(/storefront\s*0\/3/), 'it lists Deployments with their columns')
  await deploy('warehouse')
  await t.resolves(k9s.shows(/warehouse/), 'it follows changes')
  k9s.type(':cm\r')
  await t.resolves(k9s.shows(/greetings/), 'it finds a resource by its short name')
  k9s.type('y')
  await t.resolves(k9s.shows(/bonjour/), 'it opens an object')
})

t.test('kubectl learns who it is and what it may do', { skip: await skipWithout('kubectl-1.34') }, async (t) => {
  const kubectl = await kubectlFor(hub.kubeconfig)
  t.strictSame((await kubectl.json('auth whoami')).status.userInfo.groups, ['system:masters', 'system:authenticated'])
  t.equal(await kubectl('auth can-i create deployments'), 'yes\n')
  t.match(await kubectl('auth can-i --list'), /^\*\.\*\s+\[\]\s+\[\]\s+\[\*\]$/m)
})
