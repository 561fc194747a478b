import { TARGETS } from '../support/fake-syncer.js'
import { restartableHub } from '../support/fleet.js'
import {
  aClassifier,
  aManagementClassifier,
  CLASSIFIERS,
  classifying,
  MANAGEMENT,
  naming,
  reportsOf,
} from './support.js'

const CLAIMS = 'cellplane.dev/classifier-claims'
const BY_HAND = [{ key: 'tier', failureMessage: 'this label was set by hand' }]

/** Each value that a label of the target has had since that state of it, up to `last`. */
async function valuesSince(hub, workspace, { metadata }, key, last) {
  const query = `watch=1&resourceVersion=${metadata.resourceVersion}`
  const { body } = await hub.open('GET', `/clusters/${workspace.path}${TARGETS}?${query}`)
  let text = ''
  for await (const chunk of body) {
    text += chunk
    const values = text
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line).object.metadata.labels?.[key])
    if (values.includes(last)) return [...new Set([metadata.labels[key], ...values])]
  }
}

export const ownershipCases = {
  async 'the first claimant keeps a key, and the oldest waiter inherits it at once'(t, hub) {
    const workspace = await hub.workspace()
    const { add, addTarget, call, remove, report, status, target } = classifying(workspace)
    await addTarget('a')
    // The oldest classifier is the last to claim.
    await add(aManagementClassifier('late', { tier: 'tin' }, naming()))
    await add(aManagementClassifier('first', { tier: 'gold' }, naming('a')))
    await add(aClassifier('second', { tier: 'silver', own: 'yes' }))
    await call('PATCH', `${MANAGEMENT}/late`, { spec: { classificationLua: naming('a') } })
    await status(`${MANAGEMENT}/late`)

    const before = await target('a')
    t.strictSame(before.metadata.labels, { tier: 'gold', own: 'yes' })
    const lost = [{ key: 'tier', failureMessage: 'classifier mgmt:first currently manages this label' }]
    t.strictSame((await report(MANAGEMENT, 'first', 'a')).status, { managedLabels: ['tier'] })
    t.strictSame((await report(MANAGEMENT, 'late', 'a')).status, { unmanagedLabels: lost })
    t.has((await report(CLASSIFIERS, 'second', 'a')).status, { managedLabels: ['own'], unmanagedLabels: lost })

    await remove(`${MANAGEMENT}/first`)
    await call('PATCH', `${CLASSIFIERS}/second`, { spec: { classifierLabels: [] } })
    t.strictSame(await valuesSince(hub, workspace, before, 'tier', 'tin'), ['gold', 'silver', 'tin'])
    t.strictSame((await target('a')).metadata.labels, { tier: 'tin' }, 'a dropped key goes')

    await remove(`${MANAGEMENT}/late`)
    await remove(`${CLASSIFIERS}/second`)
    const { labels, annotations } = (await target('a')).metadata
    t.strictSame([labels, annotations], [undefined, undefined], 'nothing is left on the target')
    for (const kind of [MANAGEMENT, CLASSIFIERS]) t.strictSame((await call('GET', reportsOf(kind))).items, [])
  },

  async 'a label set by hand is neither overwritten nor removed'(t, hub) {
    const workspace = await hub.workspace()
    const { add, addTarget, call, labelled, remove, report, target } = classifying(workspace)
    const names = ['before', 'changed', 'same', 'applied', 'freed']
    const given = { before: 'mine', same: 'gold', freed: 'mine' }
    for (const name of names) await addTarget(name, { tier: given[name] })
    await add(aManagementClassifier('c', { tier: 'gold' }, naming(...names)))
    await call('PATCH', `${TARGETS}/changed`, { metadata: { labels: { tier: 'mine' } } })
    const { apiVersion, kind } = await target('applied')
    const applied = { apiVersion, kind, metadata: { name: 'applied', labels: { tier: 'gold' } } }
    await call('PATCH', `${TARGETS}/applied?fieldManager=me`, applied, {
      'content-type': 'application/apply-patch+yaml',
    })
    for (const name of names) {
      const { status } = await report(MANAGEMENT, 'c', name, ({ status }) => status.unmanagedLabels)
      t.strictSame(status, { unmanagedLabels: BY_HAND }, name)
    }
    await call('PATCH', `${TARGETS}/freed`, { metadata: { labels: { tier: null } } })
    await labelled('freed', 'tier', 'gold')

    await remove(`${MANAGEMENT}/c`)
    const left = await Promise.all(names.map(async (name) => (await target(name)).metadata.labels?.tier))
    t.strictSame(left, ['mine', 'mine', 'gold', 'gold', undefined])
  },

  async 'clients can neither forge nor drop the claims'(t, hub) {
    const { add, addTarget, call, labelled, target } = classifying(await hub.workspace())
    await addTarget('a', { team: 'x' })
    await add(aClassifier('c', { tier: 'gold' }))
    const { apiVersion, kind, metadata, spec } = await target('a')
    for (const forged of [null, 'not JSON']) {
      const patched = await call('PATCH', `${TARGETS}/a`, { metadata: { annotations: { [CLAIMS]: forged } } })
      t.equal(patched.metadata.annotations[CLAIMS], metadata.annotations[CLAIMS])
    }
    const copy = await call('POST', TARGETS, {
      apiVersion,
      kind,
      metadata: { name: 'b', annotations: metadata.annotations },
      spec,
    })
    t.equal(copy.metadata.annotations, undefined)
    await call('PATCH', `${TARGETS}/a`, { metadata: { labels: null } })
    t.strictSame((await labelled('a', 'tier', 'gold')).metadata.labels, { tier: 'gold' }, 'a removed label returns')
  },

  async 'cells are owned as labels are'(t, hub) {
    const { add, addTarget, remove, report, target, until } = classifying(await hub.workspace())
    await addTarget('a', undefined, { cells: { zone: 'mine' } })
    const classifierCells = [
      { type: 'network', id: 'vpc-1' },
      { type: 'zone', id: 'eu' },
    ]
    await add(aManagementClassifier('first', undefined, naming('a'), { classifierCells }))
    await add(aClassifier('second', { network: 'label' }, { classifierCells: { network: 'vpc-2' } }))
    await until('/apis/cellplane.dev/v1alpha1/cells/network.vpc-1', ({ status }) => status.targets[0] === 'a')
    t.strictSame((await report(MANAGEMENT, 'first', 'a')).status, {
      managedCells: ['network'],
      unmanagedCells: [{ key: 'zone', failureMessage: 'this cell was set by hand' }],
    })
    t.has((await report(CLASSIFIERS, 'second', 'a')).status, {
      managedLabels: ['network'],
      unmanagedCells: [{ key: 'network', failureMessage: 'classifier mgmt:first currently manages this cell' }],
    })
    await remove(`${MANAGEMENT}/first`)
    t.strictSame((await target('a')).spec.cells, { zone: 'mine', network: 'vpc-2' })
  },

  async 'a restart keeps owners and the order of waiters, and writes nothing'(t) {
    const hub = await restartableHub(t)
    const { add, addTarget, call, labelled, remove, status } = classifying(await hub.workspace())
    await addTarget('a')
    await add(aManagementClassifier('a-last', { tier: 'tin' }, naming()))
    await add(aManagementClassifier('z-first', { tier: 'gold' }, naming('a')))
    await add(aManagementClassifier('m-second', { tier: 'silver' }, naming('a')))
    await add(aClassifier('other', { other: 'yes' }))
    await call('PATCH', `${MANAGEMENT}/a-last`, { spec: { classificationLua: naming('a') } })
    await status(`${MANAGEMENT}/a-last`)
    const paths = [TARGETS, MANAGEMENT, CLASSIFIERS, reportsOf(MANAGEMENT), reportsOf(CLASSIFIERS)]
    const versions = async () =>
      (await Promise.all(paths.map((path) => call('GET', path))))
        .flatMap(({ items }) => items.map(({ metadata }) => metadata))
        .filter(({ name }) => name !== 'probe')
        .map(({ name, resourceVersion }) => `${name}@${resourceVersion}`)
    const before = await versions()

    await hub.restart()
    // It is evaluated after all that were there at the start.
    await add(aManagementClassifier('probe', {}, naming()))
    t.strictSame(await versions(), before)
    await remove(`${MANAGEMENT}/z-first`)
    await labelled('a', 'tier', 'silver')
  },
}
