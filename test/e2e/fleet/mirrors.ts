import { eventually } from '../../support/eventually.js'
import { TARGETS } from '../../support/fake-syncer.js'
import { isRunning, livingTeam, namesOf, onEachRelease } from '../../support/living.js'
import { refuseWith } from '../../support/loopback.js'
import { OF_MIRRORS } from '../../support/synced-pair.js'
import { must } from '../../support/users.js'
import { deployment, job, podSpec, template } from '../../support/workloads.js'

const mirrorWrites = ({ toHub }) => toHub.requests.filter(({ method, url }) => method !== 'GET' && OF_MIRRORS.test(url))
const podDeletions = ({ toCluster }) =>
  toCluster.requests.filter(({ method, url }) => method === 'DELETE' && /pods/.test(url))
const statefulSet = (image) => ({
  metadata: { name: 'db' },
  spec: { ...deployment(image, {}, 1).spec, serviceName: 'db' },
})

export default {
  ...onEachRelease("a Deployment's Pods and Events show on the hub, read-only", async (t, fleet, release) => {
    const { kubectl, onHub, pods, target } = await livingTeam(t, fleet, [release])
    await onHub.create('deployments', deployment('web:1'))
    const [first, second] = await pods(2)
    await target.objects.create('pods', { metadata: { name: 'local', labels: { app: 'other' } }, spec: podSpec('x') })
    const real = await target.objects.get('pods?labelSelector=app%3Dweb')
    t.strictSame(namesOf({ items: [first, second] }), namesOf(real))
    t.equal(first.metadata.labels['cellplane.dev/target'], target.name)

    const { name } = first.metadata
    const [set] = (await onHub.until('replicasets', ({ items }) => items[0]?.status.readyReplicas === 2)).items
    await onHub.until('events', ({ items }) =>
      ['Started', 'SuccessfulCreate', 'ScalingReplicaSet'].every((reason) => items.some((it) => it.reason === reason)),
    )
    await onHub.until(`events?fieldSelector=involvedObject.name%3D${name}`, ({ items }) => items.length > 0)
    t.match(await kubectl('get pods'), new RegExp(`${name} +1/1 +Running +0 `))
    t.match(
      await kubectl(`describe pod ${name}`),
      new RegExp(`Controlled By: +ReplicaSet/${set.metadata.name}\n[^]*Normal +Started`),
    )
    t.match(await kubectl('describe replicaset'), /2 Running[^]*SuccessfulCreate/)
    t.match(await kubectl('describe deployment web'), /NewReplicaSet: +web-\w+ \(2\/2[^]*ScalingReplicaSet/)
    await t.rejects(onHub.patch(`pods/${name}`, { metadata: { labels: { a: 'b' } } }), /403: .*read-only mirror/)
    await t.rejects(onHub.patch(`pods/${name}/status`, { status: { phase: 'Failed' } }), /403: .*read-only mirror/)

    await onHub.delete(`replicasets/${set.metadata.name}`)
    await pods(
      2,
      ({ metadata }) =>
        metadata.ownerReferences[0].uid !== set.metadata.uid && metadata.ownerReferences[0].kind === 'ReplicaSet',
    )
    t.strictSame(podDeletions(target), [], 'garbage collection deletes no real Pod')

    await kubectl(`delete pod ${name}`)
    t.equal(await target.objects.get(`pods/${name}`), undefined, "a user's delete does")
    t.ok(namesOf({ items: await pods(2) }).includes(second.metadata.name))
    t.strictSame(
      (await onHub.get('deliveries')).items.map(({ spec }) => spec.object.kind),
      ['Deployment', 'Namespace'],
    )

    await kubectl('delete deployment web')
    for (const resource of ['pods', 'events', 'replicasets'])
      await onHub.until(resource, ({ items }) => items.length === 0)
    t.equal(podDeletions(target).length, 1)
  }),

  ...onEachRelease(
    "a CronJob's Jobs, and the Pods of both kinds of Job, are found by their owners",
    async (t, fleet, release) => {
      const { kubectl, onHub, pods, target, namespace } = await livingTeam(t, fleet, [release])
      await kubectl('create cronjob nightly --image=done --schedule=@yearly')
      await onHub.create('jobs', job('once', { template: { spec: { ...podSpec('done'), restartPolicy: 'Never' } } }))
      const apiVersion = release === '1.20' ? 'batch/v1beta1' : 'batch/v1'
      const cronJob = await eventually('the CronJob is there', () =>
        must(target.cluster.request, 'GET', `/apis/${apiVersion}/namespaces/${namespace}/cronjobs/nightly`),
      )
      const ownerReferences = [
        { apiVersion, kind: 'CronJob', name: 'nightly', uid: cronJob.metadata.uid, controller: true },
      ]
      await target.objects.create('jobs', {
        metadata: { name: 'nightly-1', ownerReferences },
        spec: cronJob.spec.jobTemplate.spec,
      })

      const run = await onHub.until('jobs/nightly-1', ({ status }) => status.succeeded === 1)
      t.hasStrict(run.metadata.ownerReferences, [
        { apiVersion: 'batch/v1', uid: (await kubectl.json('get cronjob nightly')).metadata.uid },
      ])
      await pods(
        2,
        ({ metadata, status }) => metadata.ownerReferences[0].kind === 'Job' && status.phase === 'Succeeded',
      )
      for (const name of ['nightly-1', 'once'])
        t.match(await kubectl(`logs job/${name}`), `log of ${namespace}/${name}-`)

      await kubectl('delete job nightly-1')
      t.equal(await target.objects.get('jobs/nightly-1'), undefined)
      t.match(namesOf({ items: await pods(1, Boolean) }), [/^once-/])
    },
  ),

  async "with several targets names end in the target's, and a silent target's Pods are Unknown"(t, fleet) {
    const { kubectl, onHub, pods, targets, join, workspace, namespace } = await livingTeam(t, fleet, ['1.20'])
    await onHub.create('statefulsets', statefulSet('db:1'))
    t.strictSame(namesOf({ items: await pods(1) }), ['db-0'])
    await onHub.until('events?fieldSelector=involvedObject.name%3Ddb-0', ({ items }) => items.length > 0)
    await targets.old.stop()
    await pods(1, ({ status }) => status.phase === 'Unknown')
    await join('1.34')
    await pods(
      2,
      ({ metadata, status }) => status.phase === { 'db-0-old': 'Unknown', 'db-0-new': 'Running' }[metadata.name],
    )
    t.match(await kubectl('get pods'), /db-0-old +0\/1 +Unknown/)
    await onHub.until('events?fieldSelector=involvedObject.name%3Ddb-0-old', ({ items }) => items.length > 0)
    t.match(await kubectl.attempt('logs db-0-old'), { code: 1, stderr: /the target old is not Ready/ })

    const before = await onHub.delete('pods/db-0-old')
    targets.old.start()
    await onHub.until('pods/db-0-old', (pod) => pod.metadata.uid !== before.metadata.uid && isRunning(pod))
    t.equal(podDeletions(targets.old).length, 1, 'a delete waits for its target')

    await onHub.create('pods', { metadata: { name: 'both' }, spec: podSpec('both') })
    await pods(3)
    t.match(await kubectl.attempt('logs both'), {
      stdout: /^log of/,
      stderr: /several targets \(new, old\); this is the log from new/,
    })
    t.match(await kubectl.attempt('exec both -- echo'), { code: 1, stderr: /cellplane.dev\/targets=new/ })

    await must(workspace.request, 'DELETE', `${TARGETS}/new`)
    await onHub.until('pods', (list) => namesOf(list).join() === 'both,db-0')
    await targets.old.stop()
    await onHub.delete('pods/db-0')
    await kubectl(`delete namespace ${namespace}`)
  },

  async 'a Pod that is seen before the mirrors are listed is mirrored without a further change'(t, fleet) {
    const { onHub, pods, target } = await livingTeam(t, fleet, ['1.20'])
    const withhold = (lists: RegExp) => target.toHub.setFault(refuseWith(500, ({ url }) => lists.test(url)))
    withhold(/\/mirrors\b/)
    await onHub.create('deployments', deployment('web:1', {}, 1))
    await target.objects.until('pods', ({ items }) => items.some(isRunning))
    await eventually('the syncer looks for the owner of the Pod', () =>
      target.toCluster.requests.some(({ url }) => url.includes('/replicasets?')),
    )
    // An Event about the Pod would lead to it too.
    withhold(/\/mirrors\/.*events/)
    t.match(await pods(1), [{ metadata: { ownerReferences: [{ kind: 'ReplicaSet' }] } }])
  },

  async 'a crash loop costs a bounded rate of writes, and a restart none'(t, fleet) {
    const { onHub, pods, target } = await livingTeam(t, fleet, ['1.34'])
    await onHub.create('statefulsets', statefulSet('crash'))
    await pods(1, ({ status }) => status.containerStatuses)
    const writes = () => mirrorWrites(target).filter(({ url }) => url.endsWith('/pods')).length
    const [before, began] = [writes(), performance.now()]
    for (let turn = 1; turn <= 100; turn++)
      await target.objects.patch('pods/db-0/status', { status: { message: `turn ${turn}` } })
    await onHub.until('pods/db-0', ({ status }) => status.message === 'turn 100')
    // The pause doubles five times, and is then at least half a second.
    t.ok(writes() - before <= 6 + (performance.now() - began) / 500, `${writes() - before} writes for 100 changes`)

    const { resourceVersion } = (await onHub.get('pods/db-0')).metadata
    await target.stop()
    const event = (await onHub.get('events')).items[0].metadata.name
    await target.objects.delete(`events/${event}`)
    target.start()
    await onHub.untilGone(`events/${event}`)
    await onHub.create('deployments', {
      metadata: { name: 'other' },
      spec: {
        replicas: 1,
        selector: { matchLabels: { app: 'other' } },
        template: { ...template(podSpec('x')), metadata: { labels: { app: 'other' } } },
      },
    })
    await pods(2, Boolean)
    t.equal((await onHub.get('pods/db-0')).metadata.resourceVersion, resourceVersion)
  },

  async 'a delete waits for a pause, passes its grace period on, and says if the cluster refuses'(t, fleet) {
    const { kubectl, onHub, pods, target, workspace } = await livingTeam(t, fleet, ['1.20'])
    await onHub.create('statefulsets', statefulSet('stuck'))
    const [{ metadata }] = await pods(1)
    target.toCluster.setFault(refuseWith(403, ({ method }) => method === 'DELETE'))
    await onHub.delete('pods/db-0')
    await onHub.until('events', ({ items }) =>
      items.some((it) => it.reason === 'DeletionRefused' && it.involvedObject.uid === metadata.uid),
    )
    t.equal((await onHub.get('pods/db-0')).metadata.deletionTimestamp, undefined)
    target.toCluster.setFault()

    const pause = (paused) => must(workspace.request, 'PATCH', `${TARGETS}/old`, { spec: { paused } })
    await pause(true)
    await target.stop()
    await onHub.delete('pods/db-0', { gracePeriodSeconds: 77 })
    target.start()
    await target.objects.patch('pods/db-0/status', { status: { message: 'seen' } })
    await onHub.until('pods/db-0', ({ status }) => status.message === 'seen')
    t.equal((await target.objects.get('pods/db-0')).metadata.deletionTimestamp, undefined)
    await pause(false)
    await onHub.until('pods/db-0', (pod) => pod.metadata.deletionGracePeriodSeconds === 77)
    t.match(await kubectl('get pods'), /db-0 .* Terminating/)
    await kubectl('delete pod db-0 --force --grace-period=0')
    await t.resolves(onHub.until('pods/db-0', (pod) => pod.metadata.uid !== metadata.uid))
  },
}
