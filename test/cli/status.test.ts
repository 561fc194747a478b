import { explain, isSettled } from '../../src/cli/status/explain.js'
import { objectGeneration } from '../../src/runtime/object-generation.js'
import t from '../support/tap.js'

const web = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web', namespace: 'shop', uid: 'u', generation: 2 },
}

const aDelivery = (target, phase, { from = '2', action = 'Apply', ...status } = {}) => ({
  metadata: {
    labels: { 'cellplane.dev/target-uid': target },
    annotations: { 'cellplane.dev/object-generation': from },
  },
  spec: { target, action },
  status: { phase, ...status },
})

const aTarget = (name, { ready = 'True', resource = 'deployments' } = {}) => ({
  metadata: { name, uid: name },
  status: { conditions: [{ type: 'Ready', status: ready }], syncedResources: [{ group: 'apps', resource }] },
})

const aPlacement = (name, status?) => ({ metadata: { name }, status })

const about = (facts) =>
  explain({
    kind: { group: 'apps', plural: 'deployments', namespaced: true },
    object: web,
    namespace: 'shop',
    placements: [aPlacement('default')],
    assignments: [{ metadata: { name: 'default' }, status: {} }],
    shares: facts.assignments ? [] : ['a', 'b'].map((name) => ({ ref: { name, uid: name } })),
    targets: [aTarget('a'), aTarget('b')],
    deliveries: [],
    ...facts,
  })

t.test('waiting ends only when every assigned target has answered for the object as it is', async (t) => {
  const [a, b] = [aDelivery('a', 'Synced'), aDelivery('b', 'Synced')]
  const waiting = aDelivery('b', 'Pending', { reason: 'RolloutWaiting', standing: { phase: 'Synced' } })
  const unmet = aPlacement('other', { phase: 'Pending' })
  const cases = [
    ['all have it', { deliveries: [a, b] }, 'Synced', true],
    ['one has no Delivery yet', { deliveries: [a] }, 'Pending', false],
    ['one holds the generation before', { deliveries: [a, aDelivery('b', 'Synced', { from: '1' })] }, 'Pending', false],
    [
      'the generation before was Blocked',
      { deliveries: [a, aDelivery('b', 'Blocked', { from: '1' })] },
      'Pending',
      false,
    ],
    ['one is Blocked', { deliveries: [a, aDelivery('b', 'Blocked')] }, 'Blocked', true],
    ['one has Failed and the other is at work', { deliveries: [aDelivery('a', 'Failed')] }, 'Failed', false],
    [
      'one has Failed and the other is away',
      { deliveries: [aDelivery('a', 'Failed')], targets: [aTarget('b', { ready: 'False' })] },
      'Failed',
      true,
    ],
    [
      'it is leaving a third',
      { deliveries: [a, b, aDelivery('c', 'Deleting', { action: 'Delete', from: '1' })] },
      'Synced',
      true,
    ],
    ['it is returning to one', { deliveries: [a, aDelivery('b', 'Deleting', { action: 'Delete' })] }, 'Pending', false],
    [
      'one does not take the kind',
      { deliveries: [a], targets: [aTarget('b', { resource: 'others' })] },
      'Synced',
      true,
    ],
    ['only one is meant to get it', { deliveries: [a], shares: [{ ref: { name: 'a', uid: 'a' } }] }, 'Synced', true],
    ['one waits for its turn', { deliveries: [a, waiting] }, 'Pending', false],
    ['one waits behind one that is Blocked', { deliveries: [aDelivery('a', 'Blocked'), waiting] }, 'Blocked', true],
    ['all skip it', { deliveries: [aDelivery('a', 'Skipped'), aDelivery('b', 'Skipped')] }, 'Unplaced', true],
    ['the namespace is not assigned yet', { assignments: [] }, 'Pending', false],
    [
      'a second Placement has yet to assign it',
      { deliveries: [a, b], placements: [aPlacement('default'), aPlacement('other')] },
      'Pending',
      false,
    ],
    [
      'a second Placement has no Location',
      { deliveries: [a, b], placements: [aPlacement('default'), unmet] },
      'Synced',
      true,
    ],
    ['no Placement selects it', { placements: [], assignments: [] }, 'Unplaced', true],
    ['it stays on the hub', { staysOnHub: 'so it does' }, 'Unplaced', true],
    ['it is being deleted', { object: { metadata: { deletionTimestamp: 'now' } } }, 'Unplaced', true],
    ['it is in a system namespace', { namespace: 'kube-system', assignments: [] }, 'Unplaced', true],
  ]
  for (const [name, facts, verdict, settled] of cases) {
    const explanation = about(facts)
    t.strictSame([explanation.verdict, isSettled(explanation)], [verdict, settled], name)
  }
})

t.test("an object's generation follows what users write, and gives no Secret away", async (t) => {
  const metadata = { name: 'web', uid: 'u', resourceVersion: '7' }
  const service = { metadata, spec: { type: 'ClusterIP' } }
  const withMetadata = (more) => ({ ...service, metadata: { ...metadata, ...more } })
  const same = [
    { ...service, status: { x: 1 } },
    withMetadata({ resourceVersion: '8', annotations: { 'kcp.io/cluster': 'root' } }),
  ]
  const others = [
    { ...service, spec: { type: 'NodePort' } },
    withMetadata({ labels: { a: 'b' } }),
    withMetadata({ annotations: { a: 'b' } }),
  ]
  t.equal(new Set([service, ...same].map(objectGeneration)).size, 1)
  t.equal(new Set([service, ...others].map(objectGeneration)).size, 4)
  t.strictSame([web, { metadata, data: { password: 'MTIz' } }].map(objectGeneration), ['2', '7'])
})
