import { allDefinitions } from '../../schemas/definitions.js'
import { descriptionOf } from '../../schemas/descriptions.js'
import { wantedKinds } from '../../schemas/generator/kinds.js'
import { builtInSchema, isServedBy, objectMetaSchema } from '../../schemas/index.js'
import t from '../support/tap.js'

const at = (schema, path) => path.split('.').reduce((at, key) => (at.items ?? at).properties[key], schema)

t.test('every kind that the generator asks for has a schema', async (t) => {
  const kinds = Object.entries(wantedKinds).flatMap(([apiVersion, names]) => names.map((kind) => [apiVersion, kind]))
  const lacking = kinds.filter(([apiVersion, kind]) => !builtInSchema(apiVersion, kind).properties?.apiVersion)
  t.strictSame(lacking, [])
  t.throws(() => builtInSchema('v1', 'constructor'), { message: 'v1 constructor is not a built-in kind' })
})

t.test('schemas say how lists merge', async (t) => {
  const pod = builtInSchema('v1', 'Pod')
  t.has(at(pod, 'spec.containers.ports'), {
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['containerPort', 'protocol'],
    'x-kubernetes-patch-strategy': 'merge',
    'x-kubernetes-patch-merge-key': 'containerPort',
  })
  t.equal(at(pod, 'spec.containers.ports.protocol').default, 'TCP')
  t.equal(at(pod, 'spec.nodeSelector')['x-kubernetes-map-type'], 'atomic')
  t.equal(at(builtInSchema('apps/v1', 'Deployment'), 'spec.strategy')['x-kubernetes-patch-strategy'], 'retainKeys')
})

t.test('references resolve to shared schemas', async (t) => {
  t.equal(builtInSchema('v1', 'Pod', '1.20').properties.metadata, objectMetaSchema())
  t.equal(
    at(builtInSchema('batch/v1beta1', 'CronJob'), 'spec.jobTemplate.spec'),
    builtInSchema('batch/v1', 'Job').properties.spec,
  )
  const props = at(
    builtInSchema('apiextensions.k8s.io/v1', 'CustomResourceDefinition'),
    'spec.versions.schema.openAPIV3Schema',
  )
  t.equal(props.properties.not, props)
})

t.test('a release has only its own fields and versions', async (t) => {
  const releases = ['1.20', '1.24', '1.34']
  const having = (path) => releases.filter((release) => at(builtInSchema('v1', 'Pod', release), path))
  t.strictSame(having('spec.initContainers.restartPolicy'), ['1.34'])
  t.strictSame(having('spec.os'), ['1.24', '1.34'])
  t.strictSame(having('spec.containers.lifecycle.preStop.sleep'), ['1.34'], 'also in a type that was renamed')
  t.strictSame(having('spec.containers.lifecycle.preStop.exec'), releases)
  const serving = (apiVersion) => releases.filter((release) => isServedBy(release, apiVersion, 'CronJob'))
  t.strictSame(['batch/v1', 'batch/v1beta1', 'batch/v2'].map(serving), [['1.24', '1.34'], ['1.20', '1.24'], []])
})

t.test('descriptions are found for the current types', async (t) => {
  const current = [...allDefinitions().keys()].filter((name) => !name.includes('beta'))
  t.strictSame(
    current.filter((name) => !descriptionOf(name)),
    ['apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceSubresourceStatus'],
  )
  t.match(descriptionOf('api.core.v1.LimitRangeItem').fields.default, /^Default resource/, 'under a reserved word')
  t.notSame(descriptionOf('api.core.v1.Event'), descriptionOf('api.events.v1.Event'))
})
