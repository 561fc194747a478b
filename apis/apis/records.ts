/** What the hub keeps for itself about exports and imports. No client reads or writes these. */
import { GROUP } from '../cellplane/names.js'
import { define, list, object, opaque, required, string, type ObjectOf } from '../define.js'

export const boundApis = define(
  GROUP,
  'BoundAPI',
  'Cluster',
  object("A workspace's hold on the resource <plural>.<group>, after which it is named.", {
    spec: required(
      object('What is served, and what is only kept.', {
        source: object('Where the served API comes from. Unset: none is served.', {
          cluster: required(string("The id of the export's workspace.")),
          export: required(string('The name of the export.')),
          identityHash: required(string("The export's identity.")),
          definition: required(string('The name of the APIDefinition.')),
          binding: string('The APIBinding that asked for it. Unset: it is an import, which needs none.'),
          frozen: string('Why its objects can only be read and deleted, if so.'),
        }),
        shelved: list('The identities whose objects are kept, unserved, in case their binding returns.', string()),
      }),
    ),
  }),
)
export type BoundApi = ObjectOf<typeof boundApis>
export type ApiSource = NonNullable<BoundApi['spec']['source']>

export const apiDefinitions = define(
  GROUP,
  'APIDefinition',
  'Cluster',
  object('One state of an exported API, shared by the workspaces that are bound to it. It outlives its export.', {
    spec: required(opaque<unknown>('Its names, versions and conversions.')),
  }),
)

export const importReports = define(
  GROUP,
  'ImportReport',
  'Cluster',
  object('What one cluster has under a name that its target imports. Named <target UID>.<hash of the name>.', {
    spec: required(
      object('The answer of the syncer.', {
        resource: required(string('<plural>.<group>.')),
        definition: opaque<unknown>('The spec of the CustomResourceDefinition.'),
        problem: string('Why there is none.'),
      }),
    ),
  }),
)

export const importedApis = define(
  GROUP,
  'ImportedAPI',
  'Cluster',
  object("A resource of a workspace's kubernetes export: what its clusters' definitions add up to.", {
    spec: required(opaque<unknown>('As in a CustomResourceDefinition.')),
  }),
)
