import { cells } from '../../../../apis/cellplane/cell.js'
import { ageColumn, column } from '../../columns.js'
import { abridged } from '../cells.js'
import { ownKind } from './own-kind.js'

export const cellKind = ownKind(cells, {
  access: 'readOnly',
  columns: [
    column('Type', ({ spec }) => spec.type),
    column('ID', ({ spec }) => spec.id),
    column('Ready', ({ status }) => `${status.ready}/${status.targets.length}`),
    column('Targets', ({ status }) => abridged(status.targets, 5)),
    column('CPU', ({ status }) => status.capacity?.cpu ?? '<unknown>'),
    column('Memory', ({ status }) => status.capacity?.memory ?? '<unknown>'),
    ageColumn,
  ],
})
