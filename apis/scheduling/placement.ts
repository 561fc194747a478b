import { boolean, choice, defaulted, define, integer, intOrString, list, map, object, required } from '../define.js'
import { string, type ObjectOf, type ValueOf } from '../define.js'
import { conditions, labelSelector, workspacePath } from '../fields.js'

/** The Location that holds all of a workspace's targets. */
export const DEFAULT_LOCATION = 'default'

const syncTargetResource = defaulted(
  object('What is placed on: always SyncTargets.', {
    group: choice('The API group.', ['workload.kcp.io']),
    version: required(choice('The API version.', ['v1alpha1'])),
    resource: required(choice('The resource.', ['synctargets'])),
  }),
  { group: 'workload.kcp.io', version: 'v1alpha1', resource: 'synctargets' },
)

export const locations = define(
  'scheduling.kcp.io',
  'Location',
  'Cluster',
  object("A named set of this workspace's SyncTargets, which Placements select by its labels.", {
    spec: defaulted(
      object('Which targets belong to it.', {
        resource: syncTargetResource,
        instanceSelector: labelSelector('Selects SyncTargets by label. Unset: all of them.'),
        description: string('What the Location is for.'),
        availableSelectorLabels: list(
          'The labels by which users can select it, for their information.',
          object('A label.', {
            key: required(string('Its key.')),
            values: required(list('Its possible values.', string())),
            description: string('What it means.'),
          }),
        ),
      }),
      {},
    ),
    status: object('How many targets it holds.', {
      instances: integer('The targets that it selects.'),
      availableInstances: integer('Those of them that are Ready and schedulable.'),
    }),
  }),
)
export type Location = ObjectOf<typeof locations>

export const rollout = object('Lets a changed workload reach one cell at a time. Unset: all targets at once.', {
  byCell: required(string('The type of cell.')),
  maxConcurrent: defaulted(integer('How many cells may be changing at once.', { minimum: 1 }), 1),
})
export type Rollout = ValueOf<typeof rollout>

const cellTypes = (description: string) => list(description, string(), { maxItems: 8, 'x-kubernetes-list-type': 'set' })

export const placements = define(
  'scheduling.kcp.io',
  'Placement',
  'Cluster',
  object('Sends namespaces of this workspace to SyncTargets.', {
    spec: defaulted(
      object('Which namespaces go where.', {
        locationResource: syncTargetResource,
        locationWorkspace: workspacePath('The workspace that holds the targets. Unset: this one.'),
        locationSelectors: list(
          'A Location must match one of these. Unset: any Location. Empty: none.',
          labelSelector('Selects Locations by label.'),
        ),
        namespaceSelector: labelSelector('Selects namespaces by label. Unset: all of them.'),
        numberOfTargets: defaulted(intOrString('How many targets each namespace gets: a number, or All.'), 1),
        cellSelector: map('Only targets in these cells, as type and ID.', string()),
        cellAffinity: cellTypes('All chosen targets, for all its namespaces, share one cell of each of these types.'),
        spreadAcrossCells: cellTypes('No two targets of a namespace share a cell of any of these types.'),
        replicaScheduling: defaulted(
          choice("Duplicate gives each target all of a workload's replicas. Divide splits them.", [
            'Duplicate',
            'Divide',
          ]),
          'Duplicate',
        ),
        weights: list(
          'For Divide. A target has the weight of the first entry that selects it, or else 1.',
          object('The weight of some targets.', {
            selector: required(labelSelector('Selects SyncTargets by label.')),
            weight: required(integer('Their weight.', { minimum: 0, maximum: 1_000_000 })),
          }),
        ),
        failover: object('Replaces a target that is not Ready. Unset: never.', {
          afterSeconds: defaulted(integer('For how long it must have been so.', { minimum: 0 }), 300),
        }),
        rollout,
        allowDataLoss: boolean('Lets a namespace that holds claims leave a target, which deletes its volumes there.'),
      }),
      {},
    ),
    status: object('Whether it can be met.', {
      phase: choice('Pending: no Location matches. Unbound: no namespace uses it. Bound: one does.', [
        'Pending',
        'Unbound',
        'Bound',
      ]),
      selectedLocation: object('The first, by name, of the Locations that match.', {
        path: required(string('Its workspace.')),
        locationName: required(string('Its name.')),
      }),
      cells: map('The cell of each cellAffinity type that its namespaces are in.', string()),
      conditions: conditions('Ready: a Location matches, and may be used. Scheduled: there are enough targets.'),
    }),
  }),
)
export type Placement = ObjectOf<typeof placements>

/** What a POST on `placements/-/preview` asks: what would move if these targets had these cells? */
export interface PreviewRequest {
  cells: Record<string, Record<string, string>>
}

/** A namespace that would move. Its workspace, name and Placement are `(hidden)` from a caller who may not know them. */
export interface Move {
  workspace: string
  namespace: string
  placement: string
  from: string[]
  to: string[]
}
