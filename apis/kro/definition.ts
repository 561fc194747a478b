import { choice, defaulted, define, integer, list, map, object, opaque, required, string } from '../define.js'
import type { ObjectOf, ValueOf } from '../define.js'
import { conditions } from '../fields.js'
import { KRO } from './names.js'

type Json = Record<string, unknown>

/** Where a resource is, with its expressions evaluated. With no field: on the hub. */
export const target = object('Where a resource is.', {
  syncTarget: string('The name of a SyncTarget.'),
  location: string('The name of a Location, of whose targets one is chosen.'),
  cells: map('Cells, as type and ID. One of the targets that are in all of them is chosen.', string()),
  cluster: object('A cluster that the hub talks to itself.', {
    kubeconfigSecretName: required(string('A Secret with the key kubeconfig.')),
    kubeconfigSecretNamespace: string('Its namespace. Default: kro-system.'),
  }),
})
export type Target = ValueOf<typeof target>

const TARGET_FORMS = 'one of syncTarget, location, cells and cluster, with expressions allowed. Empty: the hub.'

const detail = object('One key of the Secret. Without a kind and a name, it comes from the resource itself.', {
  apiVersion: string('The API version of the object to read.'),
  kind: string('Its kind.'),
  name: string('Its name.'),
  namespace: string("Its namespace. Default: the resource's."),
  fieldPath: required(string('The field, such as data.password or spec.ports[0].port.', { minLength: 1 })),
  toConnectionSecretKey: required(string('The key in the Secret.', { minLength: 1 })),
})
export type Detail = ValueOf<typeof detail>

const expressions = (description: string) => list(description, string(), { maxItems: 100 })

const resource = object('One node of the graph. It has either a template or an externalRef.', {
  id: required(string('What expressions call it.')),
  template: opaque<Json>('The object to write, with expressions in its values.'),
  externalRef: object('What to read, and never to write.', {
    apiVersion: required(string('Its API version.')),
    kind: required(string('Its kind.')),
    metadata: required(
      object('Either a name or a selector.', {
        name: string('One object.'),
        selector: opaque<Json>('A label selector, which gives a list.'),
        namespace: string("Default: the instance's, or all for a selector."),
      }),
    ),
  }),
  readyWhen: expressions('All must be true before others may use it.'),
  includeWhen: expressions('All must be true, or it is left out with all that depends on it.'),
  forEach: list('One object for each combination of these lists.', map('An iterator and its list.', string()), {
    maxItems: 10,
  }),
  target: opaque<Target>(`In place of the definition's target: ${TARGET_FORMS}`),
  connectionDetails: list('Fields to gather into a Secret.', detail, { maxItems: 100 }),
  writeConnectionSecretToRef: object("That Secret. Default: the one that the template's spec names, or <name>-cd.", {
    name: required(string('Its name.')),
  }),
})
export type Resource = ValueOf<typeof resource>

const printerColumn = object('A column, as in a CustomResourceDefinition.', {
  name: required(string('Its heading.')),
  type: required(string('The type of its values.')),
  jsonPath: required(string('Where they are.')),
  description: string('What it shows.'),
  format: string('The format of its values.'),
  priority: integer('Above 0, it shows only with -o wide.'),
})

const names = (description: string) => list(description, string(), { maxItems: 32, 'x-kubernetes-list-type': 'set' })

const schema = object('The kind that the workspace gets.', {
  kind: required(string('Its name.', { pattern: '^[A-Z][a-zA-Z0-9]{0,62}$' })),
  apiVersion: required(string('Its version, without the group.', { pattern: '^v[0-9]+(alpha[0-9]+|beta[0-9]+)?$' })),
  group: defaulted(string('Its group.'), KRO),
  scope: defaulted(choice('Where its instances are.', ['Namespaced', 'Cluster']), 'Namespaced'),
  spec: opaque<Json>('The fields of its spec, in SimpleSchema.'),
  types: opaque<Json>('Named types for those fields.'),
  status: opaque<Json>('The fields of its status, each with an expression.'),
  additionalPrinterColumns: list('In place of State, Ready and Age.', printerColumn),
  shortNames: names('Its short names.'),
  categories: names('Its categories.'),
  metadata: object('For the CustomResourceDefinition.', {
    labels: map('Its labels.', string()),
    annotations: map('Its annotations.', string()),
  }),
})

export const graphDefinitions = define(
  KRO,
  'ResourceGraphDefinition',
  'Cluster',
  object('Gives the workspace a kind, each instance of which becomes a graph of resources.', {
    spec: required(
      object('The kind and its graph.', {
        schema: required(schema),
        resources: list('What an instance consists of.', resource, { maxItems: 250 }),
        target: opaque<Target>(`For resources without one of their own: ${TARGET_FORMS}`),
      }),
    ),
    status: object('Whether instances are served.', {
      state: choice('Active once they are.', ['Active', 'Inactive']),
      topologicalOrder: list('The ids, each after those that it depends on.', string()),
      resources: list(
        'The resources that depend on others.',
        object('One of them.', {
          id: string('Its id.'),
          dependencies: list('What it depends on.', object('A resource.', { id: string('Its id.') })),
        }),
      ),
      lastIssuedRevision: integer('The generation whose graph the instances follow.'),
      conditions: conditions('GraphAccepted, KindReady, ControllerReady, GraphRevisionsResolved and Ready.'),
    }),
  }),
)
export type GraphDefinition = ObjectOf<typeof graphDefinitions>
export type GraphSpec = GraphDefinition['spec']
