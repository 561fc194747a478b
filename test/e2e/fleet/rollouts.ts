import { fileURLToPath } from 'node:url'
import { helmFor } from '../../support/helm.js'
import { onStandIn } from '../../support/kubelet/index.js'
import { isRunning, livingTeam } from '../../support/living.js'
import { deployment, imageOf, podSpec, template, withImage } from '../../support/workloads.js'

const chart = fileURLToPath(new URL('../chart', import.meta.url))
const runs = (image) => (pod) => isRunning(pod) && pod.spec.containers[0].image === image
const onlyOnOld = (kind, patch) => ({
  apiVersion: 'cellplane.dev/v1alpha1',
  kind: 'Override',
  metadata: { name: kind.toLowerCase() },
  spec: {
    resources: [{ apiVersion: kind === 'Pod' ? 'v1' : 'apps/v1', kind }],
    rules: [{ targets: { names: ['old'] }, patch }],
  },
})

const helmCase = (tool, undoOnFailure) =>
  async function (t, fleet) {
    const { onHub, pods, workspace, namespace, targets } = await livingTeam(t, fleet, ['1.20', '1.34'])
    const helm = await helmFor(tool, workspace.kubeconfig, namespace)
    const onEach = (name) => Promise.all(Object.values(targets).map(({ objects }) => objects.get(name)))
    await helm('install', 'live', chart, '--wait')
    t.strictSame(
      (await onEach('deployments/web')).map(({ status }) => status.availableReplicas),
      [1, 1],
    )
    t.strictSame(
      (await onEach('jobs/migrate')).filter(Boolean).map(({ status }) => status.succeeded),
      [1],
    )
    t.match(await helm('test', 'live', '--logs'), /Phase: +Succeeded[^]*log of .*check/)

    await onHub.create('overrides', onlyOnOld('Pod', { spec: podSpec('fail') }))
    await t.rejects(helm('test', 'live'), /check failed|Pod.*check.*Failed/)
    await t.rejects(helm('upgrade', 'live', chart, '--set', 'hookImage=fail'), /pre-upgrade hooks failed/)

    // The new version crashes, but only on one target.
    const [breaking, image] = [onlyOnOld('Deployment', withImage('crash')), 'web:2']
    breaking.spec.resources[0].labelSelector = { matchLabels: { image: 'web-2' } }
    await onHub.create('overrides', breaking)
    await t.rejects(
      helm('upgrade', 'live', chart, '--set', `image=${image}`, undoOnFailure, '--timeout', '15s'),
      /has been rolled back/,
    )
    t.strictSame((await onEach('deployments/web')).map(imageOf), ['web:1', 'web:1'])

    await helm('uninstall', 'live', '--wait')
    await pods(2, ({ metadata }) => /^(check|migrate)/.test(metadata.name))
  }

export default {
  async 'rollout status, history, undo, restart and pause, across two targets'(t, fleet) {
    const { kubectl, onHub, pods, targets } = await livingTeam(t, fleet, ['1.20', '1.34'])
    const revisions = async () =>
      [...(await kubectl('rollout history deployment/web')).matchAll(/^(\d+) +(\S+)/gm)].map(([, ...it]) =>
        it.join(' '),
      )
    const setImage = (image) =>
      onHub.patch('deployments/web', {
        metadata: { annotations: { 'kubernetes.io/change-cause': image } },
        ...withImage(image),
      })
    const rolledOut = async (image) => {
      await kubectl('rollout status deployment/web')
      for (const { objects } of Object.values(targets)) t.equal(imageOf(await objects.get('deployments/web')), image)
      return pods(2, runs(image))
    }
    await onHub.create(
      'deployments',
      deployment('web:1', { annotations: { 'kubernetes.io/change-cause': 'web:1' } }, 1),
    )
    await rolledOut('web:1')
    await setImage('web:2')
    await rolledOut('web:2')
    t.strictSame(await revisions(), ['1 web:1', '2 web:2'])
    t.match(await kubectl('rollout history deployment/web --revision=1'), /Image:\s+web:1/)

    await kubectl('rollout undo deployment/web')
    const before = await rolledOut('web:1')
    t.strictSame(await revisions(), ['2 web:2', '3 web:1'])
    t.match(await kubectl('rollout undo deployment/web --to-revision=3'), 'skipped rollback')
    await kubectl('rollout restart deployment/web')
    await kubectl('rollout status deployment/web')
    await pods(2, (pod) => isRunning(pod) && !before.some(({ metadata }) => metadata.uid === pod.metadata.uid))

    await kubectl('rollout pause deployment/web')
    await setImage('web:3')
    for (const { objects } of Object.values(targets)) {
      await objects.until(
        'deployments/web',
        (it) => imageOf(it) === 'web:3' && it.status.observedGeneration === it.metadata.generation,
      )
    }
    await pods(2, runs('web:1'))
    t.strictSame(await revisions(), ['2 web:2', '3 web:1', '4 web:1'])
    await onHub.patch('deployments/web', { spec: { revisionHistoryLimit: 1 } })
    await kubectl('rollout resume deployment/web')
    await rolledOut('web:3')
    t.strictSame(await revisions(), ['4 web:1', '5 web:3'])
    const kinds = (await onHub.get('deliveries')).items.map(({ spec }) => spec.object.kind)
    t.strictSame([...new Set(kinds)], ['Deployment', 'Namespace'])
  },

  async 'StatefulSets and DaemonSets roll back too'(t, fleet) {
    const { kubectl, onHub, pods, target } = await livingTeam(t, fleet, ['1.34'])
    const { replicas, ...spec } = deployment('web:1').spec
    await onHub.create('statefulsets', { metadata: { name: 'web' }, spec: { ...spec, serviceName: 'web' } })
    const onNode = template({ ...podSpec('web:1'), ...onStandIn(target.kubelet) })
    await onHub.create('daemonsets', { metadata: { name: 'web' }, spec: { ...spec, template: onNode } })
    await pods(2, runs('web:1'))
    for (const resource of ['statefulsets', 'daemonsets']) {
      await kubectl(`set image ${resource}/web web=web:2`)
      await kubectl(`rollout status ${resource}/web`)
      t.match(await kubectl(`rollout history ${resource}/web`), /\n1 +<none>\n2 +<none>\n/)
      t.match(await kubectl(`rollout undo ${resource}/web --to-revision=2`), 'skipped rollback')
      await kubectl(`rollout undo ${resource}/web`)
      await kubectl(`rollout status ${resource}/web`)
      t.equal(imageOf(await target.objects.get(`${resource}/web`)), 'web:1')
      t.match(await kubectl(`rollout history ${resource}/web`), /\n2 +<none>\n3 +<none>\n/)
    }
    await pods(2, runs('web:1'))
  },

  "Helm 3 waits, runs hooks and tests, and fails with one target's Pods": helmCase('helm-3', '--atomic'),
  "Helm 4 waits, runs hooks and tests, and fails with one target's Pods": helmCase('helm-4', '--rollback-on-failure'),
}
