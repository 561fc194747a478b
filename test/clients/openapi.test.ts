import { eventually } from '../support/eventually.js'
import { startTestHub } from '../support/hub.js'
import { kubectlFor } from '../support/kubectl.js'
import { skipWithout } from '../support/tools.js'
import t from '../support/tap.js'

const skip = await skipWithout('kubectl-1.34', 'kubectl-1.24')

const spec = {
  type: 'object',
  description: 'The wanted widget.',
  required: ['size'],
  properties: {
    size: { type: 'integer', minimum: 1, description: 'How many teeth it has.' },
    note: { type: 'string', nullable: true },
    port: { 'x-kubernetes-int-or-string': true },
    shape: { type: 'string', enum: ['round', 'square'] },
    extras: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true, properties: { a: { type: 'string' } } },
  },
}
const definition = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
      },
    ],
  },
}
const widget = (name, spec) => ({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name }, spec })
const pod = (name, containers) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec: { containers } })
const deployment = (name, containers) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name },
  spec: { selector: { matchLabels: { name } }, template: { metadata: { labels: { name } }, spec: { containers } } },
})
const list = (...items) => ({ apiVersion: 'v1', kind: 'List', items })
const from = (object) => ({ input: JSON.stringify(object) })

t.test('kubectl reads what a workspace publishes', { skip }, async (t) => {
  const hub = await startTestHub()
  t.teardown(() => hub.stop())
  const setUp = await kubectlFor(hub.kubeconfig)
  await setUp('apply -f -', from(definition))
  await eventually('widgets to be served', () => setUp('get --raw /apis/example.com/v1'))

  for (const release of ['1.34', '1.24'] as const) {
    const kubectl = await kubectlFor(hub.kubeconfig, release)
    const name = `web-${release.slice(2)}`
    const explain = async (path) => (await kubectl(`explain ${path}`)).replace(/\s+/g, ' ')
    const refusal = async (object) => (await kubectl.attempt('apply -f -', from(object))).stderr

    await t.test(`${release} explains built-in, own and custom kinds`, async (t) => {
      const container = await explain('deployments.spec.template.spec.containers')
      t.match(container, / image <string> Container image name\. /)
      t.match(container, / name <string> -required- Name of the container/)
      t.match(await explain('synctargets.spec.cells'), /DESCRIPTION: (?!<empty>)\w+ \w+/)
      t.match(await explain('widgets.spec'), /The wanted widget\..* size <integer> -required- How many teeth it has\./)
      t.match(await explain('widgets.metadata.labels'), /Map of string keys and values/)
    })

    await t.test(`${release} applies a List`, async (t) => {
      const loose = widget(name, { size: 1, note: null, port: 80, extras: { any: 'thing' } })
      const limited = pod(name, [{ name, image: 'web:1', resources: { limits: { cpu: 1, memory: '1Gi' } } }])
      t.equal(
        await kubectl('apply -f -', from(list(loose, limited))),
        `widget.example.com/${name} created\npod/${name} created\n`,
      )
    })

    await t.test(`${release} validates a List's items itself`, async (t) => {
      const problems = await refusal(list(pod('bad', [{ imgae: 'web:1' }]), widget('bad', { size: 'big' })))
      t.match(problems, 'unknown field "imgae" in io.k8s.api.core.v1.Container')
      t.match(problems, 'missing required field "name" in io.k8s.api.core.v1.Container')
      t.match(problems, 'invalid type for com.example.v1.Widget.spec.size: got "string", expected "integer"')
    })

    await t.test(`${release} leaves a single object's validation to the server`, async (t) => {
      t.match(
        await refusal(pod('bad', [{ name, imgae: 'web:1' }])),
        'strict decoding error: unknown field "spec.containers[0].imgae"',
      )
    })

    await t.test(`${release} builds patches from the published merge keys`, async (t) => {
      const containers = (...names) => names.map((name) => ({ name, image: 'web:1' }))
      await kubectl('apply -f -', from(deployment(name, containers('a', 'b'))))
      await kubectl([
        'patch',
        'deployment',
        name,
        '-p',
        JSON.stringify({ spec: { template: { spec: { containers: containers('c') } } } }),
      ])
      const { stderr } = await kubectl.attempt('apply -f -', from(deployment(name, containers('a'))))
      t.equal(stderr, '')
      t.equal(await kubectl(`get deployment ${name} -o jsonpath={.spec.template.spec.containers[*].name}`), 'c a')
    })
  }
})
