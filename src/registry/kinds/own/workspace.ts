import { createHash } from 'node:crypto'
import { logicalClusters, WORKSPACE_FINALIZER, workspaces } from '../../../../apis/tenancy/workspace.js'
import { dnsLabelProblems } from '../../../runtime/names.js'
import { ageColumn, column } from '../../columns.js'
import { unchanged } from '../../validation/checks.js'
import { ownKind } from './own-kind.js'

/** 16 base-36 characters, as random as the UID. */
function idFor(uid = ''): string {
  const digest = createHash('sha256').update(uid).digest('hex')
  return BigInt(`0x${digest}`).toString(36).slice(-16)
}

export const workspaceKind = ownKind(workspaces, {
  shortNames: ['ws'],
  hasStatus: true,
  recordsAuthor: true,
  finalizerOnDelete: WORKSPACE_FINALIZER,
  nameProblems: dnsLabelProblems,
  prepareCreate(workspace) {
    const { name = 'universal', path = 'root' } = workspace.spec.type ?? {}
    workspace.spec = { type: { name, path }, cluster: idFor(workspace.metadata.uid) }
    workspace.status = { phase: 'Initializing' }
  },
  prepareUpdate({ spec }, old) {
    spec.cluster ??= old.spec.cluster
    spec.URL ??= old.spec.URL
    spec.type = old.spec.type && { ...old.spec.type, ...spec.type }
  },
  validate: ({ spec }, old) =>
    old
      ? [
          ...unchanged(spec.cluster, old.spec.cluster, 'spec.cluster'),
          ...unchanged(spec.type, old.spec.type, 'spec.type'),
        ]
      : [],
  columns: [
    column('Type', ({ spec }) => spec.type?.name),
    column('Phase', ({ status }) => status?.phase),
    column('URL', ({ spec }) => spec.URL),
    ageColumn,
  ],
})

export const logicalClusterKind = ownKind(logicalClusters, {
  access: 'readOnly',
  outlivesScope: true,
  columns: [column('Phase', ({ status }) => status?.phase), column('URL', ({ status }) => status?.URL), ageColumn],
})
