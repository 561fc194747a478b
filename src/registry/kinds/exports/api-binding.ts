import { apiBindings, v1alpha1ApiBinding, type ApiBinding } from '../../../../apis/apis/api-binding.js'
import { isSameClaim } from '../../../../apis/apis/claims.js'
import type { FieldError } from '../../../runtime/field-errors.js'
import { isObject } from '../../../runtime/json.js'
import { ageColumn, column } from '../../columns.js'
import type { Conversion } from '../../kind.js'
import { each, unchanged } from '../../validation/checks.js'
import { conditionColumn, ownKind } from '../own/own-kind.js'
import {
  claimsToV1alpha1,
  claimsToV1alpha2,
  specClaimsToV1alpha1,
  specClaimsToV1alpha2,
  validateClaims,
} from './claims.js'
import { withV1alpha1 } from './two-versions.js'

export const formatExport = (path: string | undefined, name: string): string => (path ? `${path}:${name}` : name)

const conversion: Conversion<ApiBinding> = {
  toStorage(object) {
    const binding = object as ApiBinding
    const { metadata, status } = binding
    if (isObject(status)) {
      Object.assign(status, {
        exportPermissionClaims: claimsToV1alpha2(status.exportPermissionClaims, undefined, false),
        appliedPermissionClaims: claimsToV1alpha2(status.appliedPermissionClaims, metadata, true),
      })
    }
    specClaimsToV1alpha2(binding, true)
    return binding
  },
  fromStorage(binding) {
    const { metadata, status } = binding
    if (isObject(status)) {
      Object.assign(status, {
        exportPermissionClaims: claimsToV1alpha1(status.exportPermissionClaims, undefined),
        appliedPermissionClaims: claimsToV1alpha1(status.appliedPermissionClaims, metadata),
      })
    }
    specClaimsToV1alpha1(binding, true)
    return binding
  },
}

const validateChange = ({ spec }: ApiBinding, { spec: old }: ApiBinding): FieldError[] => [
  ...unchanged(spec.reference, old.reference, 'spec.reference'),
  ...each(spec.permissionClaims, 'spec.permissionClaims', (claim, path) => {
    const before = old.permissionClaims?.find((candidate) => isSameClaim(candidate, claim))
    return before ? unchanged(claim.selector, before.selector, `${path}.selector`) : []
  }),
]

export const apiBindingKind = withV1alpha1(
  ownKind(apiBindings, {
    hasStatus: true,
    recordsAuthor: true,
    validate: (binding, old) => [...validateClaims(binding), ...(old ? validateChange(binding, old) : [])],
    columns: [
      column('Export', ({ spec: { reference } }) => formatExport(reference.export.path, reference.export.name)),
      conditionColumn('Ready'),
      conditionColumn('BindingUpToDate'),
      ageColumn,
    ],
  }),
  v1alpha1ApiBinding,
  conversion,
)
