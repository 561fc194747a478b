import { defaulted, define, keyedBy, list, object, opaque, required, string, type ObjectOf } from '../define.js'
import { conditions } from '../fields.js'
import { APIS_GROUP } from './api-resource-schema.js'
import { claim, claimList, v1alpha1Claim } from './claims.js'

/** Where the hub makes the identity Secret of an export that names none. */
export const IDENTITY_NAMESPACE = 'kcp-system'
/** The entry of an identity Secret whose SHA-256 is the export's identity. */
export const IDENTITY_KEY = 'key'
/** An export's annotations that start so are kept on each of its bindings. */
export const EXTRA_ANNOTATION_PREFIX = 'extra.apis.kcp.io/'

const ABOUT = 'Offers APIs to the workspaces that bind it, and to the targets that support it.'
const CLAIMS = 'What else the provider asks to reach in bound workspaces.'
const MOST_RESOURCES = 500

const shared = {
  identity: object('Tells this export from others with the same resources.', {
    secretRef: object(`A Secret with the entry ${IDENTITY_KEY}. Unset: one is made in ${IDENTITY_NAMESPACE}.`, {
      name: required(string('Its name.', { pattern: '^[a-z0-9][-.a-z0-9]*$' })),
      namespace: required(string('Its namespace.', { pattern: '^[a-z0-9][-a-z0-9]*$' })),
    }),
  }),
  maximalPermissionPolicy: opaque('Not supported, and refused.'),
}

const status = object('Written by the hub alone.', {
  identityHash: string('The SHA-256 of the identity key. It never changes.'),
  virtualWorkspaces: list(
    "Where the provider reaches its consumers' objects.",
    object('An endpoint.', { url: required(string('Append /clusters/* or /clusters/<id>.')) }),
  ),
  conditions: conditions('IdentityValid, SchemasValid and VirtualWorkspaceURLsReady.'),
})

const resource = object('One resource.', {
  name: required(string('Its plural name.')),
  group: required(string('Its API group.')),
  schema: required(string('The name of an APIResourceSchema in this workspace.')),
  storage: defaulted(
    object('Where its objects are.', {
      crd: object('In the hub.', {}),
      virtual: opaque('Not supported, and refused.'),
    }),
    { crd: {} },
  ),
})

export const apiExports = define(
  APIS_GROUP,
  'APIExport',
  'Cluster',
  object(ABOUT, {
    spec: defaulted(
      object('What is offered.', {
        resources: list('The APIs.', resource, { maxItems: MOST_RESOURCES, ...keyedBy('name', 'group') }),
        permissionClaims: claimList(CLAIMS, claim),
        ...shared,
      }),
      {},
    ),
    status,
  }),
)
export type ApiExport = ObjectOf<typeof apiExports>

export const v1alpha1ApiExport = object(ABOUT, {
  spec: defaulted(
    object('What is offered.', {
      latestResourceSchemas: list('The names of APIResourceSchemas in this workspace.', string(), {
        maxItems: MOST_RESOURCES,
        'x-kubernetes-list-type': 'set',
      }),
      permissionClaims: claimList(CLAIMS, v1alpha1Claim),
      ...shared,
    }),
    {},
  ),
  status,
})

export const providerUrl = (hubUrl: string, cluster: string, name: string): string =>
  `${hubUrl}/services/apiexport/${cluster}/${name}`
