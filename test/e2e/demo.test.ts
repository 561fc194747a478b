import { join } from 'node:path'
import t from 'tap'
import { spend } from '../console/sign-in.js'
import { cellplaneFor, rowsOf, startCellplane, startCommand } from '../support/cli.js'
import { eventually } from '../support/eventually.js'
import { endpointOf } from '../support/hub.js'
import { kubectlFor } from '../support/kubectl.js'
import { run, scratchDir } from '../support/process.js'
import { skipWithout } from '../support/tools.js'

const dataDir = scratchDir('demo')
const kubeconfig = join(dataDir, 'admin.kubeconfig')
const patience = { timeoutMs: 180_000 }

/** `start` says whether it gets a process of its own, which only the cases about signals need. */
function launch(t, start, dir = dataDir, flags = []) {
  const demo = start(['demo', '--data-dir', dir, '--listen', '127.0.0.1:0', ...flags])
  t.teardown(demo.kill ?? demo.stop)
  return demo
}

async function startDemo(t) {
  const demo = launch(t, startCellplane)
  await demo.waitForOutput(/Press Ctrl-C/, patience)
  return demo
}

/** The ids of the syncers that run for a demo's folder. */
async function syncers(dir = dataDir) {
  const lines = (await run('ps', ['-A', '-ww', '-o', 'pid=,args='])).stdout.split('\n')
  return lines.filter((line) => line.includes(`--hub-kubeconfig ${dir}`)).map((line) => parseInt(line))
}

const rowOf = (demo, start) =>
  rowsOf(demo.stdout())
    .find(([first]) => first === start)
    ?.slice(1)

const skip = await skipWithout('kubectl-1.34')

t.test('the demo puts its example on three simulated clusters, and ends whole on Ctrl-C', { skip }, async (t) => {
  const demo = await startDemo(t)
  t.match(demo.stdout(), 'These clusters are simulated')
  t.match(demo.stdout(), `export KUBECONFIG=${kubeconfig}\n`)
  t.notMatch(demo.stdout(), 'Not everything is in place')
  const [, code] = /^ +https:\S+\/ui\/#sign-in=(\S+)$/m.exec(demo.stdout())
  t.equal((await spend({ endpoint: endpointOf(kubeconfig) }, code)).code, 201)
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
  const [, sidecar] = /kubectl apply -f (\S+)/.exec(demo.stdout())
  await kubectl(`apply -f ${sidecar}`)
  t.match(await cellplane.attempt('status deployment/search -n shop --wait'), {
    code: 1,
    stdout: /k8s-1-34 +Synced/,
    stderr: /error: Deployment search is Blocked on k8s-1-20, k8s-1-24\n$/,
  })

  await kubectl('patch placement default --type merge -p {"spec":{"cellSelector":{"network":"vpc-1"}}}')
  await eventually('the move to wait for what runs only in vpc-2', async () =>
    /a move is waiting: .*search/.test(await cellplane('status deployment/web -n shop')),
  )
  await kubectl(`delete -f ${sidecar}`)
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
  t.match(await launch(t, startCommand).exited, { code: 1, stderr: /^error: .* is in use by another hub; --data-dir/ })

  t.equal((await syncers()).length, 3)
  await demo.kill()
  await eventually('the syncers to end', async () => (await syncers()).length === 0)
})

t.test('a start that fails says why, and leaves no process', async (t) => {
  const dir = scratchDir()
  t.match(await launch(t, startCommand, dir, ['--cluster', 'a=absent']).exited, {
    code: 1,
    stderr:
      'error: cannot use the cluster a: cannot use the kubeconfig absent: there is no such file; check --cluster a=absent\n',
  })

  const demo = launch(t, startCommand, dir)
  const [first] = await eventually(
    'a syncer to start',
    () => syncers(dir).then((ids) => ids.length > 0 && ids),
    patience,
  )
  process.kill(first, 'SIGKILL')
  t.match(await demo.exited, { code: 1, stderr: /^error: the syncer of k8s-1-\d\d has ended \(SIGKILL\); see / })
  t.strictSame(await syncers(dir), [])
})
