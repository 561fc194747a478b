import { locations, placements, type Placement } from '../../../../apis/scheduling/placement.js'
import { invalid, type FieldError } from '../../../runtime/field-errors.js'
import { ageColumn, column } from '../../columns.js'
import { each } from '../../validation/checks.js'
import { validateLabelSelector } from '../../validation/metadata.js'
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

export const placementKind = ownKind(placements, {
  hasStatus: true,
  validate: ({ spec }) => [
    ...each(spec.locationSelectors, 'spec.locationSelectors', validateLabelSelector),
    ...validateLabelSelector(spec.namespaceSelector, 'spec.namespaceSelector'),
    ...validateNumber(spec),
    ...validateCells(spec.cellSelector, 'spec.cellSelector'),
  ],
  columns: [
    column('Phase', ({ status }) => status?.phase ?? 'Pending'),
    conditionColumn('Scheduled'),
    column('Targets', ({ spec }) => String(spec.numberOfTargets)),
    column('Cells', ({ spec }) => formatCells(spec.cellSelector)),
    column('Namespaces', ({ spec }) => selectorCell(spec.namespaceSelector).replace('<none>', '<all>')),
    ageColumn,
  ],
})
