import type { V1PersistentVolumeClaim } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { type FieldError, forbidden, invalid } from '../../../runtime/field-errors.js'
import { clone, jsonEqual } from '../../../runtime/json.js'
import { compareQuantities } from '../../../runtime/quantity.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Column, Copy, Kind } from '../../kind.js'
import { collect, unchanged } from '../../validation/checks.js'
import { mergeConditions } from '../merge-status.js'
import { type ClaimSpec, defaultClaimSpec, validateClaimSpec } from './claim-spec.js'

export type Claim = BuiltIn<V1PersistentVolumeClaim>

const CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class'
const BINDING_ANNOTATIONS = [
  'pv.kubernetes.io/bind-completed',
  'pv.kubernetes.io/bound-by-controller',
  'pv.kubernetes.io/migrated-to',
  'volume.beta.kubernetes.io/storage-provisioner',
  'volume.kubernetes.io/selected-node',
  'volume.kubernetes.io/storage-provisioner',
  'volume.kubernetes.io/storage-resizer',
]

const classAnnotationOf = ({ metadata }: Claim) => metadata.annotations?.[CLASS_ANNOTATION]
const sizeOf = ({ spec }: Claim) => spec?.resources?.requests?.storage ?? '0'

/** The older `dataSource` field knows these two kinds alone. */
const isClassicSource = ({ apiGroup = '', kind }: NonNullable<ClaimSpec['dataSource']>) =>
  ['/PersistentVolumeClaim', 'snapshot.storage.k8s.io/VolumeSnapshot'].includes(`${apiGroup}/${kind}`)

function normalizeDataSources({ spec = {} }: Claim, old?: Claim): void {
  // Sources in other namespaces are behind a feature gate that is off.
  if (spec.dataSourceRef?.namespace) delete spec.dataSourceRef
  const { dataSource, dataSourceRef } = spec
  if (dataSource && !dataSourceRef && !old?.spec?.dataSource && !isClassicSource(dataSource)) delete spec.dataSource
  spec.dataSource ??= clone(dataSourceRef)
  spec.dataSourceRef ??= clone(spec.dataSource)
}

/** The old spec, with those changes taken over from the new one that an update may make. */
function withAllowedChanges({ spec: next = {}, status }: Claim, old: Claim): ClaimSpec {
  const allowed = clone(old.spec ?? {})
  allowed.volumeName ||= next.volumeName
  if ((classAnnotationOf(old) ?? next.storageClassName) === next.storageClassName) {
    allowed.storageClassName ??= next.storageClassName
  }
  if (status?.phase !== 'Bound') return allowed
  allowed.volumeAttributesClassName = next.volumeAttributesClassName
  const { requests } = allowed.resources ?? {}
  if (requests && next.resources?.requests?.storage) requests.storage = next.resources.requests.storage
  return allowed
}

function validateChange(next: Claim, old: Claim): FieldError[] {
  const annotation = classAnnotationOf(old)
  const movedToField = annotation !== undefined && next.spec?.storageClassName === annotation
  const shrunk = compareQuantities(sizeOf(next), sizeOf(old)) < 0
  return collect(
    !movedToField &&
      unchanged(classAnnotationOf(next) ?? '', annotation ?? '', `metadata.annotations.${CLASS_ANNOTATION}`),
    !jsonEqual(next.spec, withAllowedChanges(next, old)) &&
      forbidden(
        'spec',
        'spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims',
      ),
    shrunk &&
      compareQuantities(sizeOf(next), old.status?.capacity?.storage ?? '0') <= 0 &&
      forbidden('spec.resources.requests.storage', 'field can not be less than status.capacity'),
    unchanged(next.spec?.volumeMode, old.spec?.volumeMode, 'volumeMode'),
  )
}

function validateStatus({ status }: Claim): FieldError[] {
  return Object.entries(status?.capacity ?? {})
    .filter(([, amount]) => compareQuantities(amount, 0) < 0)
    .map(([name, amount]) =>
      invalid(`status.capacity[${name}]`, Number(amount) || amount, 'must be a valid resource quantity'),
    )
}

function warnings(claim: Claim): string[] {
  const fractional = (['requests', 'limits'] as const).map((key) => {
    const size = claim.spec?.resources?.[key]?.storage
    return (
      size?.endsWith('m') &&
      `spec.resources.${key}[storage]: fractional byte value "${size}" is invalid, must be an integer`
    )
  })
  return collect(
    classAnnotationOf(claim) !== undefined &&
      `metadata.annotations[${CLASS_ANNOTATION}]: deprecated since v1.8; use "storageClassName" attribute instead`,
    ...fractional,
  )
}

/** A claim is as far along as its copy that lags most, and as large as its smallest. */
function addUp(_claim: Claim, copies: readonly Copy<Claim>[]): Claim['status'] {
  const statuses = copies.map(({ status }) => status ?? { phase: 'Pending' })
  const capacityOf = (status: Claim['status']) => status?.capacity?.storage ?? '0'
  const least =
    statuses.find(({ phase }) => phase === 'Lost') ??
    statuses.find(({ phase }) => phase !== 'Bound') ??
    statuses.toSorted((a, b) => compareQuantities(capacityOf(a), capacityOf(b)))[0]
  return { phase: 'Pending', ...least, conditions: mergeConditions(copies) }
}

function defaulted({ spec }: Claim): string[] {
  return collect(
    spec?.dataSource && isClassicSource(spec.dataSource) && 'spec.dataSourceRef',
    spec?.volumeAttributesClassName === '' && 'spec.volumeAttributesClassName',
  )
}

const SHORT_MODES = { ReadWriteOnce: 'RWO', ReadOnlyMany: 'ROX', ReadWriteMany: 'RWX', ReadWriteOncePod: 'RWOP' }

/** On the hub a claim is Bound without naming a volume, as each target has its own. */
const hasVolume = ({ spec, status }: Claim) => Boolean(spec?.volumeName) || status?.phase === 'Bound'

function accessModesCell({ status }: Claim): string {
  const held = Object.entries(SHORT_MODES).filter(([mode]) => status?.accessModes?.includes(mode))
  return held.map(([, short]) => short).join(',')
}

const columns: Column<Claim>[] = [
  column('Status', ({ metadata, status }) => (metadata.deletionTimestamp ? 'Terminating' : (status?.phase ?? ''))),
  column('Volume', ({ spec }) => spec?.volumeName ?? ''),
  column('Capacity', (claim) => (hasVolume(claim) ? (claim.status?.capacity?.storage ?? '0') : '')),
  column('Access Modes', (claim) => (hasVolume(claim) ? accessModesCell(claim) : '')),
  column('StorageClass', (claim) => classAnnotationOf(claim) ?? claim.spec?.storageClassName ?? ''),
  column('VolumeAttributesClass', ({ spec }) => spec?.volumeAttributesClassName ?? '<unset>'),
  ageColumn,
  column('VolumeMode', ({ spec }) => spec?.volumeMode ?? '<unset>', { priority: 1 }),
]

export const claimKind: Kind<Claim> = {
  group: '',
  kind: 'PersistentVolumeClaim',
  plural: 'persistentvolumeclaims',
  shortNames: ['pvc'],
  namespaced: true,
  versions: [builtInVersion('v1', 'PersistentVolumeClaim')],
  hasStatus: true,
  returnsDeleted: true,
  defaults(claim) {
    defaultClaimSpec((claim.spec ??= {}))
    claim.status ??= {}
    claim.status.phase ||= 'Pending'
  },
  prepareCreate(claim) {
    claim.status = { phase: 'Pending' }
    normalizeDataSources(claim)
  },
  prepareUpdate: normalizeDataSources,
  validate: (claim, old) => collect(validateClaimSpec(claim.spec ?? {}, 'spec'), old && validateChange(claim, old)),
  validateStatus,
  warnings,
  columns,
  sync: {
    prepare({ metadata }) {
      for (const key of BINDING_ANNOTATIONS) delete metadata.annotations?.[key]
    },
    defaulted,
    holdsData: () => true,
    addUp,
  },
}
