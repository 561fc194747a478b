import { locations, placements, type Placement } from '../../../../apis/scheduling/placement.js'
import { forbidden, invalid, type FieldError } from '../../../runtime/field-errors.js'
import { dnsLabelProblems } from '../../../runtime/names.js'
import { ageColumn, column } from '../../columns.js'
import { each } from '../../validation/checks.js'
import { problemsAt, validateLabelSelector } from '../../validation/metadata.js'
import { selectorCell } from '../cells.js'
import { formatCells, validateCells } from './cells.js'
import { conditionColumn, ownKind } from './own-kind.js'

export const locationKind = ownKind(locations, {
  hasStatus: true,
  validate: ({ spec }) => validateLabelSelector(spec.instanceSelector, 'spec.instanceSelector'),
  columns: [
    column('Resource', ({ spec }) => spec.resource.resource),
    column('Available', ({ status }) => status?.availableInstances ?? 0, { type: 'integer' }),
    column('Instances', ({ status }) => status?.instances ?? 0, { type: 'integer' }),
    column('Labels', ({ metadata }) => selectorCell({ matchLabels: metadata.labels })),
    ageColumn,
  ],
})

function validateNumber({ numberOfTargets }: Placement['spec']): FieldError[] {
  const isValid = typeof numberOfTargets === 'number' ? numberOfTargets >= 1 : numberOfTargets === 'All'
  return isValid ? [] : [invalid('spec.numberOfTargets', numberOfTargets, 'must be a number of at least 1, or All')]
}

function validateCellTypes({ cellAffinity, spreadAcrossCells, rollout }: Placement['spec']): FieldError[] {
  const validateType = (type: string, field: string) => problemsAt(field, type, dnsLabelProblems)
  const validateSpread = (type: string, field: string) =>
    cellAffinity?.includes(type) ? [invalid(field, type, 'must not be in cellAffinity too')] : validateType(type, field)
  return [
    ...each(cellAffinity, 'spec.cellAffinity', validateType),
    ...each(spreadAcrossCells, 'spec.spreadAcrossCells', validateSpread),
    ...(rollout ? validateType(rollout.byCell, 'spec.rollout.byCell') : []),
  ]
}

function validateWeights({ weights, replicaScheduling }: Placement['spec']): FieldError[] {
  if (weights?.length && replicaScheduling !== 'Divide') {
    return [forbidden('spec.weights', 'may only be set when replicaScheduling is Divide')]
  }
  return each(weights, 'spec.weights', ({ selector }, field) => validateLabelSelector(selector, `${field}.selector`))
}

export const placementKind = ownKind(placements, {
  hasStatus: true,
  recordsAuthor: true,
  validate: ({ spec }) => [
    ...each(spec.locationSelectors, 'spec.locationSelectors', validateLabelSelector),
    ...validateLabelSelector(spec.namespaceSelector, 'spec.namespaceSelector'),
    ...validateNumber(spec),
    ...validateCells(spec.cellSelector, 'spec.cellSelector'),
    ...validateCellTypes(spec),
    ...validateWeights(spec),
  ],
  columns: [
    column('Phase', ({ status }) => status?.phase ?? 'Pending'),
    conditionColumn('Scheduled'),
    column('Targets', ({ spec }) => String(spec.numberOfTargets)),
    column('Cells', ({ spec, status }) => formatCells({ ...status?.cells, ...spec.cellSelector })),
    column('Namespaces', ({ spec }) => selectorCell(spec.namespaceSelector).replace('<none>', '<all>')),
    ageColumn,
  ],
})
