import { isObject, jsonEqual } from '../../../../src/runtime/json.js'
import { deployment } from '../../../parity/objects.js'
import { cronJob, daemonSet, job, pod, replicaSet, statefulSet } from '../../../parity/workload-objects.js'
import { coerced, kindOf, stored } from './stored.js'
import t from '../../../support/tap.js'

const SAMPLES = { string: ['', 'a', '/A b'], integer: [-1, 0, 1, 70_000], boolean: [true, false] }

/** Copies of `base` that each differ in one field of the schema, which holds a sample or is empty. */
function* variations(schema, base) {
  if (schema.format === 'quantity') yield* ['-1', '1m']
  else if (schema.format === 'int-or-string') yield* [-1, 1, 'a', '200%']
  else if (schema.format === 'date-time') yield '2020-01-01T00:00:00Z'
  else if (schema.items) for (const item of variations(schema.items, base?.[0])) yield [item]
  else if (isObject(schema.additionalProperties)) {
    for (const value of variations(schema.additionalProperties, undefined)) yield { ...base, cpu: value }
  } else if (schema.type === 'object') {
    yield {}
    for (const [name, field] of Object.entries(schema.properties ?? {})) {
      for (const value of variations(field, base?.[name])) yield { ...base, [name]: value }
    }
  } else yield* SAMPLES[schema.type]
}

for (const manifest of [pod(), deployment(), replicaSet(), statefulSet(), daemonSet(), job(), cronJob()]) {
  t.test(`any one field of a ${manifest.kind} is accepted or refused, without an exception`, async (t) => {
    const kind = kindOf(manifest)
    const old = stored(manifest)
    const verdicts = new Set<boolean>()
    const unsettled = []
    for (const spec of variations(kind.versions[0].schema().properties.spec, manifest.spec)) {
      const object = stored({ ...manifest, spec })
      await kind.validate(object, old)
      const isValid = (await kind.validate(object)).length === 0
      verdicts.add(isValid)
      if (!isValid) continue
      kind.warnings(object)
      kind.sync?.defaulted(object)
      for (const column of kind.columns) column.value(object, 0)
      const again = coerced(object)
      kind.defaults(again)
      if (!jsonEqual(coerced(again), object)) unsettled.push(spec)
    }
    t.strictSame([...verdicts].sort(), [false, true])
    t.strictSame(unsettled, [], 'defaults change nothing the second time')
  })
}
