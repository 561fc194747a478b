/** The README's first commands, as they are written there, in a fresh clone of the last commit. */
import { copyFileSync, mkdirSync, readFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import t from 'tap'
import { startControlPlane } from '../support/control-plane.js'
import { eventually } from '../support/eventually.js'
import { scratchDir, startProcess } from '../support/process.js'
import { controlPlaneTools, skipWithout, toolPath } from '../support/tools.js'
import { checkout, outsideNpm, succeed } from './outside.js'

const skip = await skipWithout('kubectl-1.34', ...controlPlaneTools('1.34'))
const patience = { timeoutMs: 300_000 }

t.test('the quick start', { skip }, async (t) => {
  const [cwd, HOME] = [scratchDir('clone'), scratchDir('home')]
  await succeed('git', ['clone', '--quiet', checkout, cwd])
  const [[start], trying, [adding, syncing]] = [
    ...readFileSync(join(cwd, 'README.md'), 'utf8').matchAll(/```sh\n(.*?)\n```/gs),
  ].map(([, block]) => block.split('\n'))
  const PATH = [dirname(await toolPath('kubectl-1.34')), process.env.PATH].join(delimiter)
  const place = { cwd, env: { ...outsideNpm, PATH, HOME, KUBECONFIG: undefined } }
  const [pointing] = trying
  const type = (line) => succeed('sh', ['-c', `${pointing}\n${line}`], place)
  function leaveRunning(line) {
    const shell = startProcess('sh', ['-c', line], place)
    // As Ctrl-C does, to the whole group.
    t.teardown(() => shell.isRunning() && process.kill(-shell.pid, 'SIGINT') && shell.exited)
    return shell
  }

  const demo = leaveRunning(start)
  const cluster = await startControlPlane({ release: '1.34' })
  t.teardown(cluster.stop)
  await demo.waitForOutput(/Press Ctrl-C/, patience)
  t.notMatch(demo.stdout(), 'Not everything is in place')

  let shown = ''
  for (const line of trying.slice(1, -1)) shown += await type(line)
  t.match(shown, /CronJob\/report +k8s-1-20 +v1beta1 +Synced/)
  const status = await eventually('the sidecar is placed', async () => {
    const { stdout } = await startProcess('sh', ['-c', `${pointing}\n${trying.at(-1)}`], place).exited
    return /k8s-1-34 +Synced/.test(stdout) && stdout
  })
  t.match(status, /k8s-1-20 +Blocked.*restartPolicy/s)

  mkdirSync(join(HOME, '.kube'), { recursive: true })
  copyFileSync(cluster.kubeconfig, join(HOME, '.kube/config'))
  await type(adding)
  const hasApp = async () =>
    (await cluster.request('GET', '/apis/apps/v1/namespaces/shop/deployments/web')).code === 200
  t.ok(await leaveRunning(syncing).until('the cluster has the example app', hasApp))
})
