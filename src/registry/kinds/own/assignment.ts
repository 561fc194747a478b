import { assignments } from '../../../../apis/cellplane/assignment.js'
import { findCondition } from '../../../runtime/conditions.js'
import { ageColumn, column } from '../../columns.js'
import { abridged } from '../cells.js'
import { conditionColumn, ownKind } from './own-kind.js'

export const assignmentKind = ownKind(assignments, {
  access: 'readOnly',
  columns: [
    column('Targets', ({ status }) => abridged(status.targets, 5) || '<none>'),
    conditionColumn('Scheduled'),
    ageColumn,
    column(
      'Message',
      ({ status }) => status.waitingFor ?? findCondition(status.conditions, 'Scheduled')?.message ?? '',
    ),
  ],
})
