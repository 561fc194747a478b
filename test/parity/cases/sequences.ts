/**
 * Random sequences of writes by several field managers. They are the same on every run unless PARITY_SEED is set, and
 * PARITY_SEQUENCES says how many to play for each kind.
 */
import fc from 'fast-check'
import type { Api, Cases } from '../api.js'
import { defineWidgets, deployment, partialDeployment, scale, service } from '../subjects.js'

const seed = Number(process.env.PARITY_SEED ?? 1)
const numRuns = Number(process.env.PARITY_SEQUENCES ?? 12)

const some = (model, requiredKeys = []) => fc.record(model, { requiredKeys, noNullPrototype: true })
const word = fc.constantFrom('a', 'b', 'c')
const count = fc.integer({ min: 0, max: 3 })
const mapOf = (values) => some({ a: values, b: values })
const listBy = (key, item) => fc.uniqueArray(item, { selector: (entry) => entry[key], maxLength: 3 })
const setOf = (item) => fc.uniqueArray(item, { maxLength: 3 })
const port = fc.constantFrom(80, 81, 82)
const metadata = some({
  labels: mapOf(word),
  annotations: mapOf(word),
  finalizers: setOf(word.map((name) => `x.io/${name}`)),
})
const conditions = listBy('type', some({ type: word, status: fc.constantFrom('True', 'False') }, ['type', 'status']))

const container = some(
  {
    name: fc.constantFrom('main', 'side'),
    image: word,
    args: setOf(word),
    env: listBy('name', some({ name: word, value: word }, ['name'])),
    ports: listBy('containerPort', some({ containerPort: port }, ['containerPort'])),
    resources: some({ limits: some({ cpu: fc.constantFrom('1', '500m') }) }),
  },
  ['name', 'image'],
)
const untyped = fc.oneof(word, setOf(word), mapOf(word), mapOf(mapOf(count)))

/** `whole` makes a valid object of a spec, and `part` one that has nothing else. */
const subjects = {
  Deployment: {
    patchTypes: ['merge', 'strategic'],
    spec: some({
      replicas: count,
      minReadySeconds: count,
      template: some({
        spec: some({
          containers: listBy('name', container).filter((list) => list.length > 0),
          nodeSelector: mapOf(word),
        }),
      }),
    }),
    status: some({ replicas: count, conditions }),
    scaleVerbs: ['patchScale', 'applyScale'],
    prepare: async () => ({
      part: (spec) => partialDeployment(spec),
      whole: ({ template, ...spec }) => deployment(template?.spec, spec),
    }),
  },
  Service: {
    patchTypes: ['merge', 'strategic'],
    spec: some({
      selector: mapOf(word),
      publishNotReadyAddresses: fc.boolean(),
      ports: listBy(
        'port',
        some({ port, targetPort: port }, ['port']).map((entry) => ({ ...entry, name: `p${entry.port}` })),
      ).filter((list) => list.length > 0),
    }),
    status: some({ loadBalancer: some({}) }),
    scaleVerbs: [],
    prepare: async () => ({ part: service, whole: (spec) => service({ ports: [{ name: 'p80', port: 80 }], ...spec }) }),
  },
  Widget: {
    patchTypes: ['merge'],
    spec: some({
      replicas: count,
      mode: word,
      tags: setOf(word),
      ports: listBy('port', some({ port, name: word }, ['port'])),
      options: some({ a: word, inner: some({ c: word }) }),
      selector: mapOf(word),
      extra: mapOf(untyped),
    }),
    status: some({ phase: word, conditions }),
    scaleVerbs: ['patchScale'],
    async prepare(api: Api) {
      // kube-apiserver turns a map that an apply empties into null, and then refuses it unless it is nullable.
      const widget = await defineWidgets(api, { nullable: true })
      const part = (spec, version) => widget(spec, { version })
      return { part, whole: (spec, version) => part({ replicas: 1, ...spec }, version) }
    },
  },
}

function sequencesFor({ patchTypes, spec, status, scaleVerbs }) {
  const verbs = [
    'applyWhole',
    'applyWhole',
    'applyPart',
    'applyPart',
    'update',
    'patch',
    'remove',
    'applyStatus',
    'patchStatus',
  ]
  const step = fc.record({
    verb: fc.constantFrom(...verbs, ...scaleVerbs),
    manager: fc.constantFrom('one', 'two', 'three'),
    force: fc.boolean(),
    version: fc.constantFrom('v1', 'v2'),
    patchType: fc.constantFrom(...patchTypes),
    metadata,
    spec,
    status,
  })
  return fc.sample(fc.array(step, { minLength: 10, maxLength: 10 }), { seed, numRuns })
}

function verbsFor(api: Api, makers, { manager, force, version, patchType, replicas, metadata, spec, status }) {
  const [target, part, whole] = [
    makers.part(undefined, version),
    makers.part(spec, version),
    makers.whole(spec, version),
  ]
  const described = (object, more?) => ({ ...object, metadata: { ...object.metadata, ...metadata, ...more } })
  const thenGet = (request) => request.then(() => api.get(target))
  const removals = Object.keys(spec)
    .slice(0, 1)
    .map((field) => ({ op: 'remove', path: `/spec/${field}` }))
  return {
    create: () => api.create(described(whole), { manager }),
    applyWhole: () => api.apply(described(whole), { manager, force }),
    applyPart: () => api.apply(described(part), { manager, force }),
    async update() {
      const { resourceVersion } = (await api.quiet.get(target)).metadata
      await api.update(described(whole, { resourceVersion }), { manager })
    },
    patch: () => api.patch(target, patchType, { metadata, spec }, { manager }),
    remove: () => api.patch(target, 'json', removals, { manager }),
    applyStatus: () => api.apply({ ...target, status }, { manager, force, sub: 'status' }),
    patchStatus: () => api.patch(target, patchType, { status }, { manager, sub: 'status' }),
    patchScale: () => thenGet(api.patch(target, 'merge', { spec: { replicas } }, { manager, sub: 'scale' })),
    applyScale: () => thenGet(api.patch(target, 'apply', scale(replicas), { manager, force, sub: 'scale' })),
  }
}

const play =
  (subject, [first, ...rest]) =>
  async (api: Api) => {
    api.causesInAnyOrder()
    const makers = await subject.prepare(api)
    await verbsFor(api, makers, first)[first.force ? 'applyWhole' : 'create']()
    // kube-apiserver garbles managedFields when a scale write repeats the count, so each step has a count of its own.
    for (const [index, step] of rest.entries())
      await verbsFor(api, makers, { ...step, replicas: 10 + index })[step.verb]()
  }

export default Object.fromEntries(
  Object.entries(subjects).flatMap(([kind, subject]) =>
    sequencesFor(subject).map((steps, index) => [`${kind} ${index + 1} of seed ${seed}`, play(subject, steps)]),
  ),
) satisfies Cases
