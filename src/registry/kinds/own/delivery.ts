import { clusterShapes, deliveryBodies, fieldReports, stampCounters } from '../../../../apis/cellplane/attachments.js'
import { deliveries } from '../../../../apis/cellplane/delivery.js'
import { ageColumn, column } from '../../columns.js'
import { ownKind } from './own-kind.js'

export const deliveryKind = ownKind(deliveries, {
  access: 'readOnly',
  // A Delete order must reach a syncer that comes back after the namespace has gone.
  outlivesScope: true,
  selectable: [
    { name: 'spec.target', value: ({ spec }) => spec.target },
    { name: 'spec.object.kind', value: ({ spec }) => spec.object.kind },
    { name: 'spec.object.name', value: ({ spec }) => spec.object.name },
    { name: 'status.phase', value: ({ status }) => status.phase },
  ],
  columns: [
    column('Object', ({ spec }) => `${spec.object.kind}/${spec.object.name}`),
    column('Target', ({ spec }) => spec.target),
    column('Version', ({ status }) => status.version ?? ''),
    column('Phase', ({ status }) => status.phase),
    column('Reason', ({ status }) => status.reason ?? ''),
    ageColumn,
    column('Message', ({ status }) => status.message ?? '', { priority: 1 }),
  ],
})

export const deliveryBodyKind = ownKind(deliveryBodies, { access: 'hidden', outlivesScope: true })

export const clusterShapeKind = ownKind(clusterShapes, { access: 'hidden' })

export const stampCounterKind = ownKind(stampCounters, { access: 'hidden' })

export const fieldReportKind = ownKind(fieldReports, { access: 'hidden' })
