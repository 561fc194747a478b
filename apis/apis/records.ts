/** What the hub keeps for itself about exports and imports. No client reads or writes these. */
import { GROUP } from '../cellplane/names.js'
import { boolean, define, list, object, opaque, required, string, type ObjectOf } from '../define.js'
import type { VersionConversion } from './api-conversion.js'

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
          binding: string('The UID of the APIBinding that asked for it. Unset: it is an import, which needs none.'),
          frozen: string('Why its objects can only be read and deleted, if so.'),
        }),
        shelved: list('The identities whose objects are kept, unserved, in case their binding returns.', string()),
      }),
    ),
  }),
)
export type BoundApi = ObjectOf<typeof boundApis>
export type ApiSource = NonNullable<BoundApi['spec']['source']>

/** The `spec` of a CustomResourceDefinition, whose type `Spec` the registry knows. */
const crdSpec = <Spec>() => opaque<Spec>('As in a CustomResourceDefinition.')

export const apiDefinitions = <Spec>() =>
  define(
    GROUP,
    'APIDefinition',
    'Cluster',
    object('One state of an exported API, shared by the workspaces that are bound to it. It outlives its export.', {
      spec: required(
        object('All that is needed to serve it.', {
          identityHash: required(string("The export's identity.")),
          schemaName: required(string('The name of its APIResourceSchema.')),
          schemaUID: required(string('The UID of that.')),
          nameValidation: string('As in that.'),
          crd: required(crdSpec<Spec>()),
          conversions: list('From its APIConversion.', opaque<VersionConversion>('One direction.')),
        }),
      ),
    }),
  )

export const importReports = <Spec>() =>
  define(
    GROUP,
    'ImportReport',
    'Cluster',
    object('What one cluster has under a name that its target imports. Named <target UID>.<hash of the name>.', {
      spec: required(
        object('The answer of the syncer.', {
          resource: required(string('<plural>.<group>.')),
          hash: required(string('Of the answer as it came.')),
          crd: crdSpec<Spec>(),
          problem: string('Why there is no definition to import.'),
        }),
      ),
    }),
  )

export const importedApis = <Spec>() =>
  define(
    GROUP,
    'ImportedAPI',
    'Cluster',
    object("What a workspace's clusters' definitions of <plural>.<group> add up to.", {
      spec: required(
        object('Kept when no target imports it, because objects may still have its fields.', {
          crd: required(crdSpec<Spec>()),
          exported: required(boolean("It is in the workspace's kubernetes export.")),
        }),
      ),
    }),
  )
