/** Clusters that rewrite or refuse what they are sent. */
import { once } from 'node:events'
import { createServer } from 'node:https'
import { json } from 'node:stream/consumers'
import { createAuthority, issueServingCertificate } from '../../../src/auth/pki/index.js'
import { eventually } from '../../support/eventually.js'
import { answer } from '../../support/loopback.js'
import { succeeded, syncPair } from '../../support/synced-pair.js'
import { claim, deployment, imageOf, inPhase, job, podSpec, template, withImage } from '../../support/workloads.js'

/** Puts `review` in the way of writes to a namespace's Deployments and Secrets, and waits until it is asked. */
async function admitWith(t, { cluster }, name, review) {
  const authority = await createAuthority()
  const { certificate: cert, key } = await issueServingCertificate(authority, ['127.0.0.1'])
  let asked = false
  const server = createServer({ cert, key }, async (incoming, response) => {
    const { request, ...envelope } = await json(incoming)
    const verdict = request.name !== 'probe' && review(request.object)
    asked = true
    answer(response, 200, { ...envelope, response: { uid: request.uid, allowed: true, ...verdict } })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const path = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations'
  const webhook = {
    name: 'test.example.com',
    clientConfig: { url: `https://127.0.0.1:${server.address().port}`, caBundle: btoa(authority.certificate) },
    namespaceSelector: { matchLabels: { admitted: name } },
    rules: [
      { operations: ['CREATE', 'UPDATE'], apiGroups: ['*'], apiVersions: ['*'], resources: ['deployments', 'secrets'] },
    ],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Ignore',
  }
  const create = async (collection, body) => succeeded(await cluster.request('POST', collection, body))
  await create(path, { metadata: { name }, webhooks: [webhook] })
  t.teardown(() => cluster.request('DELETE', `${path}/${name}`).then(() => server.close().closeAllConnections()))
  await create('/api/v1/namespaces', { metadata: { name, labels: { admitted: name } } })
  const probe = () => create(`/api/v1/namespaces/${name}/secrets?dryRun=All`, { metadata: { name: 'probe' } })
  await eventually('the webhook is asked', () => probe().then(() => asked))
}

export default {
  async 'mutating-admission'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const name = fleet.unique('mutated')
    await admitWith(t, pair, name, (object) => {
      if (object.kind !== 'Deployment') return false
      const containers = [
        { name: 'mesh', image: 'mesh' },
        { ...object.spec.template.spec.containers.at(-1), image: imageOf(object).replace(/^web/, 'mirror/web') },
      ]
      const patch = [
        { op: 'add', path: '/spec/template/spec/containers', value: containers },
        { op: 'add', path: '/metadata/annotations/stamp', value: String(performance.now()) },
      ]
      return { patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)) }
    })
    const { onHub, onCluster, delivered, writesDuring } = await pair.namespace({ name })
    const app = deployment('web:1')
    app.spec.template.spec.tolerations = []
    app.spec.template.spec.containers[0].resources = { requests: { cpu: '1000m' } }
    await onHub.create('deployments', app)
    await onCluster.until('deployments/web', (copy) => imageOf(copy) === 'mirror/web:1')
    await delivered(
      'Deployment',
      'web',
      ({ copy }) => copy?.status.unavailableReplicas === 2 && copy.status.updatedReplicas === 2,
    )
    t.strictSame(await writesDuring(pair.restart), [])
    await onHub.patch('deployments/web', withImage('web:2'))
    await onCluster.until('deployments/web', (copy) => imageOf(copy) === 'mirror/web:2')
  },

  async 'target-rejects'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const name = fleet.unique('refused')
    let refusing = false
    await admitWith(
      t,
      pair,
      name,
      ({ type, data }) =>
        refusing && type === 'Opaque' && { allowed: false, status: { message: `no ${atob(data.key)}` } },
    )
    const { onHub, onCluster, delivered } = await pair.namespace({ name })
    const secret = (one) => ({ metadata: { name: one }, stringData: { key: 'hunter2' } })
    const readOnlySecrets = (rules) => [
      ...rules.map((rule) => ({ ...rule, resources: rule.resources.filter((one) => one !== 'secrets') })),
      { apiGroups: [''], resources: ['secrets'], verbs: ['get', 'list', 'watch', 'delete'] },
    ]
    async function setQuota() {
      await onCluster.create('resourcequotas', { metadata: { name: 'none' }, spec: { hard: { secrets: '0' } } })
      await onCluster.until('resourcequotas/none', ({ status }) => status.used)
      const probe = () =>
        onCluster.create('secrets?dryRun=All', secret('probe')).then(
          () => false,
          () => true,
        )
      await eventually('the quota holds', probe)
    }
    const causes = {
      policy: {
        set: () => (refusing = true),
        lift: () => (refusing = false),
        says: /^admission webhook "test.example.com" denied the request: no \[redacted\]$/,
      },
      rights: {
        set: () => pair.editRights(readOnlySecrets),
        lift: () => pair.editRights(),
        says: /cannot patch resource "secrets"/,
        shown: /syncer patch secrets$/,
      },
      quota: {
        set: setQuota,
        lift: () => onCluster.delete('resourcequotas/none'),
        says: /exceeded quota: none/,
        allowsUpdates: true,
      },
    }
    for (const [cause, { set, lift, says, shown = /^$/, allowsUpdates }] of Object.entries(causes)) {
      const [edited, deleted, added, never] = ['edited', 'deleted', 'added', 'never'].map((one) => `${cause}-${one}`)
      for (const one of [edited, deleted]) await onHub.create('secrets', secret(one))
      const [{ copy }] = await Promise.all([delivered('Secret', edited), delivered('Secret', deleted)])

      await set()
      for (const one of [added, never]) await onHub.create('secrets', secret(one))
      await onHub.patch(`secrets/${edited}`, { stringData: { key: 'hunter3' } })
      await onCluster.delete(`secrets/${deleted}`)
      for (const one of [added, never, deleted, ...(allowsUpdates ? [] : [edited])]) {
        t.match((await delivered('Secret', one, inPhase('Failed'))).message, says, one)
      }
      await pair.untilCondition('SyncerAuthorized', shown)
      await pair.roundTrip()
      await onHub.delete(`secrets/${never}`)
      await onHub.untilGone(`secrets/${never}`)

      await lift()
      const [after] = await Promise.all([edited, added, deleted].map((one) => delivered('Secret', one)))
      t.equal(after.copy.uid, copy.uid)
    }
    t.notMatch(pair.logs.join(''), /hunter/)
  },

  async 'immutable-change'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered } = await pair.namespace()
    const app = (name) => ({
      ...deployment('web:1'),
      spec: {
        replicas: 0,
        selector: { matchLabels: { name } },
        template: { metadata: { labels: { name } }, spec: podSpec('web:1') },
      },
    })
    const makers = [
      ['Deployment', app],
      ['Job', (image) => job('web', { template: template({ ...podSpec(image), restartPolicy: 'Never' }) })],
      ['PersistentVolumeClaim', (storageClassName) => claim('web', { storageClassName })],
      ['Secret', (key) => ({ metadata: { name: 'web' }, immutable: true, stringData: { key } })],
    ].map(([kind, make]) => ({ kind, make, resource: `${kind.toLowerCase()}s` }))
    const uids = () => Promise.all(makers.map(async ({ kind }) => (await delivered(kind, 'web')).copy.uid))
    for (const { resource, make } of makers) await onHub.create(resource, make('first'))
    const before = await uids()
    for (const { resource, make } of makers) await t.rejects(onHub.patch(`${resource}/web`, make('second')), /422/)

    const override = { apiVersion: 'cellplane.dev/v1alpha1', kind: 'Override', metadata: { name: 'selector' } }
    const rules = [
      {
        patch: {
          spec: { selector: { matchLabels: { more: 'yes' } }, template: { metadata: { labels: { more: 'yes' } } } },
        },
      },
    ]
    await onHub.create('overrides', {
      ...override,
      spec: { resources: [{ apiVersion: 'apps/v1', kind: 'Deployment' }], rules },
    })
    t.match(await delivered('Deployment', 'web', inPhase('Failed')), {
      message: /field is immutable/,
      copy: { uid: before[0] },
    })
    await onHub.delete('overrides/selector')
    t.strictSame(await uids(), before)

    await pair.stop()
    await pair.untilReady('False')
    for (const { resource, make } of makers) {
      await onHub.delete(`${resource}/web`, { propagationPolicy: 'Background' })
      await onHub.untilGone(`${resource}/web`)
      await onHub.create(resource, make('second'))
    }
    pair.start()
    for (const [i, { kind }] of makers.entries())
      await delivered(kind, 'web', ({ phase, copy }) => phase === 'Synced' && copy.uid !== before[i])
    t.equal((await onCluster.get('secrets/web')).data.key, btoa('second'))
  },
}
