import type { V1PersistentVolumeClaimSpec, V1TypedObjectReference } from '@kubernetes/client-node'
import type { Wire } from '../../../../apis/meta.js'
import { type FieldError, forbidden, invalid, required } from '../../../runtime/field-errors.js'
import { dnsLabelProblems, dnsSubdomainProblems } from '../../../runtime/names.js'
import { compareQuantities } from '../../../runtime/quantity.js'
import { collect, oneOf, present } from '../../validation/checks.js'
import { problemsAt, validateLabelSelector } from '../../validation/metadata.js'

export type ClaimSpec = Wire<V1PersistentVolumeClaimSpec>
type DataSource = Wire<V1TypedObjectReference>

const ACCESS_MODES = ['ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOnce', 'ReadWriteOncePod']

export function defaultClaimSpec(spec: ClaimSpec): void {
  spec.volumeMode ??= 'Filesystem'
}

function validateAccessModes(modes: string[], path: string): FieldError[] {
  const shared = modes.some((mode) => mode !== 'ReadWriteOncePod' && ACCESS_MODES.includes(mode))
  return collect(
    modes.flatMap((mode) => oneOf(mode, path, ACCESS_MODES)),
    shared &&
      modes.includes('ReadWriteOncePod') &&
      forbidden(path, 'may not use ReadWriteOncePod with other access modes'),
  )
}

function validateSize(size: string | undefined, path: string): FieldError[] {
  if (size === undefined) return [required(path)]
  return collect(compareQuantities(size, '0') <= 0 && invalid(path, size, 'must be greater than zero'))
}

const optionalSubdomain = (name: string | undefined, path: string): FieldError[] =>
  name ? problemsAt(path, name, dnsSubdomainProblems) : []

function validateDataSource(source: DataSource | undefined, path: string): FieldError[] {
  if (!source) return []
  return collect(
    present(source.name, `${path}.name`),
    present(source.kind, `${path}.kind`),
    !source.apiGroup &&
      source.kind !== 'PersistentVolumeClaim' &&
      invalid(path, source.kind, "must be 'PersistentVolumeClaim' when referencing the default apiGroup"),
    optionalSubdomain(source.apiGroup, `${path}.apiGroup`),
  )
}

function validateSourcesAgree({ dataSource, dataSourceRef }: ClaimSpec, path: string): FieldError[] {
  if (!dataSource || !dataSourceRef) return []
  if (dataSourceRef.namespace) {
    return [invalid(path, {}, 'may not be specified when dataSourceRef.namespace is specified')]
  }
  const differ = (['apiGroup', 'kind', 'name'] as const).some((key) => dataSource[key] !== dataSourceRef[key])
  return collect(differ && invalid(path, {}, 'must match dataSourceRef'))
}

export function validateClaimSpec(spec: ClaimSpec, path: string): FieldError[] {
  const { accessModes = [] } = spec
  const sourceNamespace = spec.dataSourceRef?.namespace
  return collect(
    present(accessModes, `${path}.accessModes`, 'at least 1 access mode is required'),
    validateLabelSelector(spec.selector, `${path}.selector`),
    validateAccessModes(accessModes, `${path}.accessModes`),
    validateSize(spec.resources?.requests?.storage, `${path}.resources[storage]`),
    optionalSubdomain(spec.storageClassName, `${path}.storageClassName`),
    oneOf(spec.volumeMode, `${path}.volumeMode`, ['Block', 'Filesystem']),
    validateDataSource(spec.dataSource, `${path}.dataSource`),
    validateDataSource(spec.dataSourceRef, `${path}.dataSourceRef`),
    sourceNamespace ? problemsAt(`${path}.dataSourceRef.namespace`, sourceNamespace, dnsLabelProblems) : [],
    validateSourcesAgree(spec, path),
    optionalSubdomain(spec.volumeAttributesClassName, `${path}.volumeAttributesClassName`),
  )
}
