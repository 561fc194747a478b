import { clusters, nestedClusters, type Cluster } from '../../../../apis/cluster/cluster.js'
import { nestedControlPlanes } from '../../../../apis/cluster/control-plane.js'
import { findCondition } from '../../../runtime/conditions.js'
import type { FieldError } from '../../../runtime/field-errors.js'
import { dnsLabelProblems, dnsSubdomainProblems } from '../../../runtime/names.js'
import { ageColumn, column } from '../../columns.js'
import { collect, each, unchanged } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'
import { validateRange } from '../networking/addresses.js'
import { conditionColumn, ownKind } from '../own/own-kind.js'
import { validateEndpoint, validateReference } from './references.js'

function validateNetwork({ pods, services, serviceDomain }: NonNullable<Cluster['spec']['clusterNetwork']>) {
  const path = 'spec.clusterNetwork'
  return collect(
    each(pods?.cidrBlocks, `${path}.pods.cidrBlocks`, validateRange),
    each(services?.cidrBlocks, `${path}.services.cidrBlocks`, validateRange),
    serviceDomain ? problemsAt(`${path}.serviceDomain`, serviceDomain, dnsSubdomainProblems) : [],
  )
}

function validate(cluster: Cluster, old?: Cluster): FieldError[] {
  const { spec } = cluster
  const kept = (['controlPlaneRef', 'infrastructureRef'] as const).filter((field) => old?.spec[field])
  return collect(
    validateReference(spec.controlPlaneRef, 'spec.controlPlaneRef', nestedControlPlanes, cluster),
    validateReference(spec.infrastructureRef, 'spec.infrastructureRef', nestedClusters, cluster),
    kept.flatMap((field) => unchanged(spec[field]?.name, old?.spec[field]?.name, `spec.${field}.name`)),
    validateEndpoint(spec.controlPlaneEndpoint, 'spec.controlPlaneEndpoint'),
    validateNetwork(spec.clusterNetwork ?? {}),
  )
}

export const clusterKind = ownKind(clusters, {
  shortNames: ['cl'],
  categories: ['cluster-api'],
  hasStatus: true,
  recordsAuthor: true,
  nameProblems: dnsLabelProblems,
  prepareCreate: (cluster) => (cluster.status = { phase: 'Pending' }),
  validate,
  columns: [
    column('Phase', ({ status }) => status?.phase),
    conditionColumn('Ready'),
    column('Reason', ({ status }) => findCondition(status?.conditions, 'Ready')?.reason),
    column('Endpoint', ({ status }) => status?.endpoint, { priority: 1 }),
    ageColumn,
  ],
})

export const nestedClusterKind = ownKind(nestedClusters, {
  shortNames: ['nc'],
  categories: ['capi', 'capn'],
  hasStatus: true,
  recordsAuthor: true,
  prepareCreate: (cluster) => (cluster.status = { ready: false }),
  validate: ({ spec }, old) =>
    old ? unchanged(spec, old.spec, 'spec') : validateEndpoint(spec.controlPlaneEndpoint, 'spec.controlPlaneEndpoint'),
  columns: [column('Ready', ({ status }) => status?.ready ?? false, { type: 'boolean' }), ageColumn],
})
