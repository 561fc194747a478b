import {
  boolean,
  choice,
  defaulted,
  define,
  integer,
  keyedBy,
  list,
  object,
  opaque,
  required,
  string,
} from '../define.js'
import type { ObjectOf } from '../define.js'

export const APIS_GROUP = 'apis.kcp.io'

/** How the name of an APIResourceSchema ends. */
export const schemaSuffix = (plural: string, group: string): string => `.${plural}.${group || 'core'}`

const version = object('One version of the API.', {
  name: required(string('Such as v1 or v2beta1.', { pattern: '^v[1-9][0-9]*([a-z]+[1-9][0-9]*)?$' })),
  served: defaulted(boolean('Clients and targets can use it.'), true),
  storage: defaulted(boolean('Objects are stored in it. True of exactly one version.'), false),
  deprecated: boolean('Requests in it get a warning.'),
  deprecationWarning: string('The text of that warning.'),
  schema: required(opaque('The structural OpenAPI schema of its objects.')),
  subresources: object('As in a CustomResourceDefinition.', {
    status: object('Set, if only to {}: the status is written through its own subresource.', {}),
    scale: object('Where the scale subresource finds its values.', {
      specReplicasPath: required(string('Such as .spec.replicas.')),
      statusReplicasPath: required(string('Such as .status.replicas.')),
      labelSelectorPath: string('Such as .status.selector.'),
    }),
  }),
  additionalPrinterColumns: list(
    'What kubectl get shows.',
    object('A column.', {
      name: required(string('Its heading.')),
      type: required(string('string, integer, number, boolean or date.')),
      jsonPath: required(string('Where its value is.')),
      format: string('An OpenAPI format.'),
      priority: integer('Above 0: shown only with -o wide.'),
      description: string('What it means.'),
    }),
  ),
})

export const apiResourceSchemas = define(
  APIS_GROUP,
  'APIResourceSchema',
  'Cluster',
  object('One state of an API, for an APIExport to offer. Named <prefix>.<plural>.<group>.', {
    spec: required(
      object('Immutable: to change an API, create another schema and export that.', {
        group: defaulted(string('The API group.'), ''),
        names: required(
          object('What the resource is called.', {
            plural: required(string('As in its URL.')),
            singular: string('Unset: the kind in lower case.'),
            kind: required(string('In CamelCase.')),
            listKind: string('Unset: the kind followed by List.'),
            shortNames: list('Further names for kubectl.', string()),
            categories: list('Groups of resources that it belongs to, such as all.', string()),
          }),
        ),
        scope: required(choice('Whether its objects are in namespaces.', ['Cluster', 'Namespaced'])),
        nameValidation: defaulted(
          choice('What the names of its objects must be.', ['DNS1123Subdomain', 'PathSegmentName']),
          'DNS1123Subdomain',
        ),
        versions: required(list('Its versions.', version, { minItems: 1, ...keyedBy('name') })),
        conversion: object('Unset: versions whose schemas differ need an APIConversion of the same name.', {
          strategy: required(choice('None changes only apiVersion. Webhook is refused.', ['None', 'Webhook'])),
          webhook: opaque('The hub calls no conversion webhooks.'),
        }),
      }),
    ),
  }),
)
export type ApiResourceSchema = ObjectOf<typeof apiResourceSchemas>
