import { join } from 'node:path'
import t from 'tap'
import { cellplaneFor, startCellplane } from '../support/cli.js'
import { startControlPlane } from '../support/control-plane.js'
import { eventually } from '../support/eventually.js'
import { kubectlFor } from '../support/kubectl.js'
import { run, scratchDir } from '../support/process.js'
import { controlPlaneTools, skipWithout } from '../support/tools.js'

const dataDir = scratchDir('demo')
const kubeconfig = join(dataDir, 'admin.kubeconfig')
const patience = { timeoutMs: 180_000 }

function launch(t, flags = [], dir = dataDir) {
  const demo = startCellplane(['demo', '--data-dir', dir, '--listen', '127.0.0.1:0', ...flags])
  t.teardown(demo.kill)
  return demo
}

async function startDemo(t, flags?) {
  const demo = launch(t, flags)
  await demo.waitForOutput(/Press Ctrl-C/, patience)
  return demo
}

/** The ids of the syncers that run for a demo's folder. */
async function syncers(dir = dataDir) {
  const lines = (await run('ps', ['-A', '-ww', '-o', 'pid=,args='])).stdout.split('\n')
  return lines.filter((line) => line.includes(`--hub-kubeconfig ${dir}`)).map((line) => parseInt(line))
}

const rowOf = (demo, start) =>
  demo
    .stdout()
    .split('\n')
    .map((line) => line.trim().split(/ {3,}/))
    .find(([first]) => first === start)
    ?.slice(1)

const skip = await skipWithout('kubectl-1.34')

t.test('the demo puts its example on three simulated clusters, and ends whole on Ctrl-C', { skip }, async (t) => {
  const demo = await startDemo(t)
  t.match(demo.stdout(), 'These clusters are simulated')
  t.match(demo.stdout(), `export KUBECONFIG=${kubeconfig}\n`)
  t.notMatch(demo.stdout(), 'Not everything is in place')
  t.strictSame(
    ['OBJECT', 'Deployment web', 'CronJob report', 'PodDisruptionBudget web', 'HorizontalPodAutoscaler web'].map(
      (start) => rowOf(demo, start),
    ),
    [
      ['WRITTEN AS', 'k8s-1-20', 'k8s-1-24', 'k8s-1-34'],
      ['apps/v1', 'v1', 'v1', 'v1'],
      ['batch/v1', 'v1beta1', 'v1', 'v1'],
      ['policy/v1', 'v1beta1', 'v1', 'v1'],
      ['autoscaling/v2', 'v2beta2', 'v2', 'v2'],
    ],
  )
  const kubectl = await kubectlFor(kubeconfig)
  t.match(await kubectl('-n shop rollout status deployment/web --timeout 60s'), 'successfully rolled out')
  const oldest = await kubectlFor(rowOf(demo, 'k8s-1-20').at(-1))
  t.equal((await oldest.json('-n shop get cronjob report')).apiVersion, 'batch/v1beta1')

  const cellplane = cellplaneFor(kubeconfig)
  await kubectl(`apply -f ${/kubectl apply -f (\S+)/.exec(demo.stdout())[1]}`)
  t.match(await cellplane.attempt('status deployment/search -n shop --wait'), {
    code: 1,
    stdout: /k8s-1-34 +Synced/,
    stderr: 'error: Deployment search is Blocked on k8s-1-20, k8s-1-24\n',
  })

  await kubectl('patch placement default --type merge -p {"spec":{"cellSelector":{"network":"vpc-1"}}}')
  const assigned = async () => (await kubectl.json('-n shop get assignment default')).status.targets
  await eventually('the app to leave vpc-2', async () => (await assigned()).length === 2)
  const [from, to] = [
    ['k8s-1-20', 'k8s-1-24'],
    ['k8s-1-20', 'k8s-1-24', 'k8s-1-34'],
  ]
  t.strictSame((await cellplane.json('cell add network=vpc-1 k8s-1-34 --dry-run')).moves, [
    { workspace: 'root', namespace: 'shop', placement: 'default', from, to },
  ])
  t.strictSame((await kubectl.json('get synctarget k8s-1-34')).spec.cells, { network: 'vpc-2' })

  t.equal((await syncers()).length, 3)
  // A terminal signals the whole group.
  process.kill(-demo.pid, 'SIGINT')
  t.match(await demo.exited, { code: 0, stdout: /Press Ctrl-C to stop\.\n$/, stderr: /^$/ })
  t.strictSame(await syncers(), [])
})

t.test('a second run takes up where the first ended, and not even SIGKILL leaves a process', { skip }, async (t) => {
  const demo = await startDemo(t)
  t.strictSame(rowOf(demo, 'CronJob report'), ['batch/v1', 'v1beta1', 'v1', '-'])
  const kubectl = await kubectlFor(kubeconfig)
  await kubectl('-n shop scale deployment/web --replicas 3')
  t.match(await kubectl('-n shop rollout status deployment/web --timeout 60s'), 'successfully rolled out')
  t.match(await launch(t).exited, { code: 1, stderr: /^error: .* is in use by another hub; --data-dir/ })

  t.equal((await syncers()).length, 3)
  await demo.kill()
  await eventually('the syncers to end', async () => (await syncers()).length === 0)
})

t.test('a start that fails says why, and leaves no process', async (t) => {
  const dir = scratchDir()
  t.match(await launch(t, ['--cluster', 'a=absent'], dir).exited, {
    code: 1,
    stderr:
      'error: cannot use the cluster a: cannot use the kubeconfig absent: there is no such file; check --cluster a=absent\n',
  })

  const demo = launch(t, [], dir)
  const [first] = await demo.until(
    'a syncer to start',
    () => syncers(dir).then((ids) => ids.length > 0 && ids),
    patience,
  )
  process.kill(first, 'SIGKILL')
  t.match(await demo.exited, { code: 1, stderr: /^error: the syncer of k8s-1-\d\d has ended \(SIGKILL\); see / })
  t.strictSame(await syncers(dir), [])
})

const withoutCluster = await skipWithout(...controlPlaneTools('1.20'), 'kubectl-1.34')

t.test(
  '--cluster puts the example on a real cluster, in place of the simulated ones',
  { skip: withoutCluster },
  async (t) => {
    const cluster = await startControlPlane({ release: '1.20' })
    t.teardown(cluster.stop)
    const flags = ['--cluster', `real=${cluster.kubeconfig}`]
    const demo = await startDemo(t, flags)
    t.notMatch(demo.stdout(), /simulated|Not everything is in place/)
    t.match(demo.stdout(), 'On each of your clusters the demo created the namespace shop')
    t.strictSame(rowOf(demo, 'CronJob report'), ['batch/v1', 'v1beta1'])
    t.equal((await cluster.request('GET', '/apis/batch/v1beta1/namespaces/shop/cronjobs/report')).code, 200)
    t.equal(await (await kubectlFor(kubeconfig))('get synctargets -o name'), 'synctarget.workload.kcp.io/real\n')
    t.equal((await demo.stop('SIGTERM')).code, 0)
    t.strictSame(await syncers(), [])

    t.match(await launch(t, flags, scratchDir()).exited, {
      code: 1,
      stderr: /has a namespace "shop" that is not this demo's/,
    })
  },
)
