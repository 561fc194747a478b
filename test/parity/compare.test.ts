import { randomUUID } from 'node:crypto'
import { judge } from './compare.js'
import t from '../support/tap.js'

const transcript = (...bodies) => ({
  steps: bodies.map((body) => ({ label: 'GET /thing', answer: { code: body.code ?? 200, body } })),
  sent: '{"clusterIP":"10.0.0.1"}',
  causesInAnyOrder: false,
})
const thing = (metadata = {}, spec = {}) => ({ apiVersion: 'v1', metadata: { name: 'a', ...metadata }, spec })
const invalid = (message) => ({ kind: 'Status', code: 422, message, details: { causes: [{ message }] } })
const differingPaths = (real, hub) =>
  judge(transcript(...real), transcript(...hub)).flatMap((line) => /^ {2}(\S+)$/.exec(line)?.[1] ?? [])

t.test('what servers choose for themselves does not count', async (t) => {
  const answer = (suffix, resourceVersion, clusterIP, ageMs) => {
    const creationTimestamp = new Date(Date.now() - ageMs).toISOString()
    const metadata = { generateName: 'a-', name: `a-${suffix}`, uid: randomUUID(), resourceVersion, creationTimestamp }
    return thing(metadata, { clusterIP })
  }
  t.strictSame(differingPaths([answer('bcdfg', '7', '10.0.0.7', 0)], [answer('x2z4q', '90', '10.1.2.3', 5000)]), [])
  const [internal, external] = ['{"Replicas":1,"Name":"}"}', '{"replicas":1}']
  t.strictSame(
    differingPaths([invalid(`Invalid value: ${internal}: no`)], [invalid(`Invalid value: ${external}: no`)]),
    [],
  )
})

t.test('everything else does', async (t) => {
  const [uid, otherUid] = [randomUUID(), randomUUID()]
  const versions = (...numbers) => numbers.map((resourceVersion) => thing({ resourceVersion }))
  const custom = (spec) => ({ apiVersion: 'example.com/v1', spec })
  const pairs = {
    'body.metadata.resourceVersion': [versions('1', '1'), versions('5', '6')],
    'body.metadata.uid': [
      [thing({ uid }), thing({ uid })],
      [thing({ uid }), thing({ uid: otherUid })],
    ],
    'body.spec.at': [[thing({}, { at: '2001-01-01T00:00:00Z' })], [thing({}, { at: '2002-01-01T00:00:00Z' })]],
    'body.spec.clusterIP': [[thing({}, { clusterIP: '10.0.0.1' })], [thing({}, { clusterIP: '10.0.0.2' })]],
    'body.spec.size': [[thing({}, { size: 1 })], [thing({}, { size: '1' })]],
    'body.spec.list': [[thing({}, { list: [] })], [thing({}, { list: {} })]],
    'body.spec.nullable': [[custom({ nullable: null })], [custom({})]],
    'body.details.causes[0].message,body.message': [
      [invalid('Invalid value: {}: no')],
      [invalid('Invalid value: {}: na')],
    ],
    code: [[thing()], [invalid('no')]],
    '(all)': [[thing()], [thing(), thing()]],
  }
  for (const [paths, [real, hub]] of Object.entries(pairs)) t.equal(differingPaths(real, hub).join(), paths)
})

t.test('a report names the step and the path, with both values', async (t) => {
  t.strictSame(judge(transcript(thing(), thing({}, { size: 1 })), transcript(thing(), thing())), [
    'step 2, GET /thing',
    '  body.spec.size',
    '    real: 1',
    '    hub:  (absent)',
  ])
})

t.test('a case must record something and reach its end', async (t) => {
  const [whole, brokenOff] = [transcript(thing()), { ...transcript(thing()), failure: 'oops' }]
  t.strictSame(judge(transcript(), transcript()), ['the case records nothing'])
  t.strictSame(judge(brokenOff, brokenOff), ['the case broke off on the real server: oops'])
  t.strictSame(judge(whole, brokenOff), ['the case broke off on the hub: oops'])
})

t.test('a declared difference must be real, documented and the only one', async (t) => {
  const declared = { key: 'ports', at: /nodePort$/, isDocumented: true }
  const [real, hub] = [transcript(thing({}, { nodePort: 1 })), transcript(thing())]
  t.strictSame(judge(real, hub, declared), [])
  t.strictSame(judge(hub, hub, declared), ['the answers are the same, though the difference "ports" is declared'])
  t.strictSame(judge(real, hub, { ...declared, isDocumented: false }), ['docs/compatibility.md does not list `ports`'])
  t.equal(judge(real, transcript(thing({ name: 'b' })), declared)[1], '  body.metadata.name')
})
