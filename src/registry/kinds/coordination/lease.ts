import type { V1Lease } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { invalid } from '../../../runtime/field-errors.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { collect, nonNegative } from '../../validation/checks.js'

type Lease = BuiltIn<V1Lease>

/** Coordinated leader election is behind a feature gate that is off. */
function dropGatedFields({ spec }: Lease): void {
  delete spec?.strategy
  delete spec?.preferredHolder
}

export const leaseKind: Kind<Lease> = {
  group: 'coordination.k8s.io',
  kind: 'Lease',
  plural: 'leases',
  namespaced: true,
  versions: [builtInVersion('coordination.k8s.io/v1', 'Lease')],
  createOnUpdate: true,
  updateNeedsVersion: true,
  prepareCreate: dropGatedFields,
  prepareUpdate: dropGatedFields,
  validate: ({ spec: { leaseDurationSeconds = 1, leaseTransitions } = {} }) =>
    collect(
      leaseDurationSeconds <= 0 && invalid('spec.leaseDurationSeconds', leaseDurationSeconds, 'must be greater than 0'),
      nonNegative(leaseTransitions, 'spec.leaseTransitions'),
    ),
  columns: [column('Holder', ({ spec }) => spec?.holderIdentity ?? ''), ageColumn],
}
