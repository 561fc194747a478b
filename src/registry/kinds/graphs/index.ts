import { graphDefinitions, type GraphDefinition } from '../../../../apis/kro/definition.js'
import { acceptedGraphs, graphInventories } from '../../../../apis/kro/records.js'
import { ageColumn, column } from '../../columns.js'
import { unchanged } from '../../validation/checks.js'
import { conditionColumn, ownKind } from '../own/own-kind.js'

const IMMUTABLE = ['kind', 'apiVersion', 'group', 'scope'] as const

/** Its graph is checked by admission, which knows the workspace's kinds. */
export const graphDefinitionKind = ownKind(graphDefinitions, {
  shortNames: ['rgd'],
  categories: ['kro'],
  hasStatus: true,
  recordsAuthor: true,
  validate: ({ spec }, old) =>
    old ? IMMUTABLE.flatMap((key) => unchanged(spec.schema[key], old.spec.schema[key], `spec.schema.${key}`)) : [],
  columns: [
    column<GraphDefinition>('APIVersion', ({ spec }) => spec.schema.apiVersion),
    column<GraphDefinition>('Kind', ({ spec }) => spec.schema.kind),
    column<GraphDefinition>('State', ({ status }) => status?.state),
    conditionColumn('Ready'),
    column<GraphDefinition>('TopologicalOrder', ({ status }) => status?.topologicalOrder?.join(), { priority: 1 }),
    ageColumn,
  ],
})

export const acceptedGraphKind = ownKind(acceptedGraphs, { access: 'hidden' })

/** An instance needs it while its workspace is being emptied. */
export const graphInventoryKind = ownKind(graphInventories, { access: 'hidden', outlivesScope: true })
