import { QUESTIONS_PATH } from '../../apis/lib/questions.js'
import { ApiClient } from '../../src/runtime/client.js'
import { judgeVersion } from '../../syncer/classifiers/inquiry.js'
import { Selection, termsOf } from '../../syncer/classifiers/selection.js'
import { defaultTimings } from '../../syncer/timings.js'
import { eventually } from '../support/eventually.js'
import { fakeSyncer, TARGETS } from '../support/fake-syncer.js'
import { must } from '../support/users.js'
import { aClassifier, aManagementClassifier, CLASSIFIERS, classifying, core, naming, reportsOf } from './support.js'

const atLeast = (version) => ({ kubernetesVersionConstraints: [{ comparison: 'GreaterThanOrEqualTo', version }] })

export const questionCases = {
  async 'a syncer answers only its own present questions, and the last answer stands meanwhile'(t, hub) {
    const workspace = await hub.workspace()
    const { add, addTarget, call, labelled, report, status, target, until } = classifying(workspace)
    const [a, b] = [await fakeSyncer(workspace, 'a'), await fakeSyncer(workspace, 'b')]
    t.teardown(() => Promise.all([a.close(), b.close()]))
    const questionsOf = async ({ request }) => (await must(request, 'GET', QUESTIONS_PATH)).items
    const answer = ({ request }, { metadata, status }, finding) =>
      request('POST', QUESTIONS_PATH, { name: metadata.name, hash: status.hash, ...finding })

    await add(aClassifier('c', { on: 'yes' }, atLeast('1.30')))
    const [first, ...others] = await questionsOf(a)
    t.strictSame([first.metadata.name, first.constraints, others], ['sveltos--c--a', atLeast('1.30'), []])
    t.has(first, { spec: { match: false }, status: { phase: 'WaitingForDelivery' } })
    await answer(b, first, { match: true })
    t.equal((await report(CLASSIFIERS, 'c', 'a')).spec.match, false, "another target's word does not count")
    for (const bad of [{}, { match: 'yes' }, { match: true, failure: 'x' }, { match: true, name: '../x' }]) {
      t.equal((await answer(a, first, bad)).code, 400)
    }
    await answer(a, first, { match: true })
    await labelled('a', 'on', 'yes')

    await call('PATCH', `${CLASSIFIERS}/c`, { spec: { classifierLabels: [{ key: 'on', value: 'still' }] } })
    await labelled('a', 'on', 'still')
    await call('PATCH', `${CLASSIFIERS}/c`, { spec: atLeast('1.40') })
    await status(`${CLASSIFIERS}/c`)
    await answer(a, first, { match: false })
    const [second] = await questionsOf(a)
    t.has(second, { spec: { match: true }, status: { deploymentStatus: 'Provisioning' } }, 'a late answer is ignored')
    await answer(a, second, { failure: 'no luck' })
    t.has(await status(`${CLASSIFIERS}/c`, (it) => it.failureMessage), {
      failureMessage: 'on a: no luck',
      matchingTargets: ['a'],
    })
    t.strictSame((await target('a')).metadata.labels, { on: 'still' })
    await answer(a, second, { match: false })
    await labelled('a', 'on', undefined)

    await answer(b, (await questionsOf(b))[0], { match: true })
    await labelled('b', 'on', 'still')
    await call('DELETE', `${TARGETS}/b`)
    const { uid } = (await addTarget('b')).metadata
    const anew = await report(
      CLASSIFIERS,
      'c',
      'b',
      ({ metadata }) => metadata.labels['cellplane.dev/target-uid'] === uid,
    )
    t.equal(anew.spec.match, false, 'a new target of the same name inherits no answer')

    await addTarget('x--a')
    await add(aClassifier('c--x', {}))
    await until(reportsOf(CLASSIFIERS), ({ items }) => items.length === 6)
  },

  async 'neither hub nor syncer holds more objects than a script may get'(t, hub) {
    const workspace = await hub.workspace()
    const { add, orders } = classifying(workspace)
    const { url: server, ca, token, clientCertificate } = workspace.endpoint
    const headers = token && { authorization: `Bearer ${token}` }
    const credentials = async () => ({ ca, headers, cert: clientCertificate?.certificate, key: clientCertificate?.key })
    // The workspace stands in for a cluster.
    const client = new ApiClient({ server, credentials })
    const endpoint = { apiVersion: 'v1', resource: 'configmaps', kind: 'ConfigMap', namespaced: true }
    const selector = core('ConfigMap', { namespace: 'default', labelFilters: [{ key: 'big', operation: 'Has' }] })
    const context = { cluster: { client }, timings: defaultTimings }
    const [whole, bare] = [true, false].map((it) => new Selection(context, termsOf(endpoint, selector, it), () => {}))
    t.teardown(() => Promise.all([whole.stop(), bare.stop()]).then(() => client.close()))
    await eventually('it has listed', () => whole.read())
    const data = { text: 'x'.repeat(1_000_000) }
    for (let i = 0; i < 17; i++)
      await orders.create('configmaps', { metadata: { name: `c${i}`, labels: { big: '' } }, data })

    const tooMany = 'the selected objects exceed the limit of 16 MiB; select fewer'
    t.equal(await eventually('it gives up', () => whole.read()?.failure), tooMany)
    await eventually('without content there is room for all', () => bare.read()?.length === 17)
    t.equal(
      (await add(aManagementClassifier('c', {}, naming(), { matchResources: [selector] }))).failureMessage,
      tooMany,
    )
  },

  async 'versions are compared without their suffix, and as far as they are given'(t) {
    for (const [comparison, version, match] of [
      ['Equal', '1.30.2', true],
      ['Equal', 'v1.30', true],
      ['NotEqual', '1.30.1', true],
      ['GreaterThan', '1.30', false],
      ['GreaterThan', '1.9.0', true],
      ['GreaterThanOrEqualTo', '1.30.2', true],
      ['LessThan', '1.30.2', false],
      ['LessThanOrEqualTo', '1.30', true],
    ]) {
      t.strictSame(judgeVersion('v1.30.2-eks-1', [{ comparison, version }]), { match }, `${comparison} ${version}`)
    }
    t.match(judgeVersion('custom', [{ comparison: 'Equal', version: '1' }]), { failure: /custom cannot be compared/ })
  },
}
