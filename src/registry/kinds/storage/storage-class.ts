import type { V1StorageClass, V1TopologySelectorTerm } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { duplicate, type FieldError, forbidden, invalid, required, tooLong } from '../../../runtime/field-errors.js'
import { jsonEqual } from '../../../runtime/json.js'
import { qualifiedNameProblems } from '../../../runtime/names.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { collect, each, oneOf, present, repeats, unchanged } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'

type StorageClass = BuiltIn<V1StorageClass>

const MOST_PARAMETERS = 512
const MOST_PARAMETER_BYTES = 256 * 1024

function validateParameters(parameters: Record<string, string> = {}): FieldError[] {
  const entries = Object.entries(parameters)
  if (entries.length > MOST_PARAMETERS) return [tooLong('parameters', MOST_PARAMETERS)]
  return collect(
    Object.hasOwn(parameters, '') && invalid('parameters', '', 'field can not be empty.'),
    Buffer.byteLength(entries.flat().join('')) > MOST_PARAMETER_BYTES && tooLong('parameters', MOST_PARAMETER_BYTES),
  )
}

function validateTerm({ matchLabelExpressions }: V1TopologySelectorTerm, field: string): FieldError[] {
  const repeatedKey = repeats<string>()
  return each(matchLabelExpressions, field, ({ key, values }, path) => {
    const repeated = repeats<string>()
    return collect(
      present(values, `${path}.values`),
      each(values, `${path}.values`, (value, at) => (repeated(value) ? [duplicate(at, value)] : [])),
      problemsAt(`${path}.key`, key, qualifiedNameProblems),
      repeatedKey(key) && duplicate(`${path}.key`, key),
    )
  })
}

/** The same for terms that differ only in order. */
const meaningOf = ({ matchLabelExpressions = [] }: V1TopologySelectorTerm): string =>
  matchLabelExpressions
    .map(({ key, values = [] }) => JSON.stringify([key, values.toSorted()]))
    .sort()
    .join()

function validateTopologies(terms: V1TopologySelectorTerm[] | undefined): FieldError[] {
  const repeated = repeats<string>()
  // A term without expressions is refused as a duplicate, even the first time.
  repeated('')
  return each(terms, 'allowedTopologies', (term, path) => {
    const field = `${path}.matchLabelExpressions`
    return collect(validateTerm(term, field), repeated(meaningOf(term)) && duplicate(field, ''))
  })
}

function validateChange(next: StorageClass, old: StorageClass): FieldError[] {
  return collect(
    (['parameters', 'provisioner', 'reclaimPolicy'] as const)
      .filter((field) => !jsonEqual(next[field], old[field]))
      .map((field) => forbidden(field, `updates to ${field} are forbidden.`)),
    unchanged(next.volumeBindingMode, old.volumeBindingMode, 'volumeBindingMode'),
  )
}

function validate(storageClass: StorageClass, old?: StorageClass): FieldError[] {
  const { provisioner, reclaimPolicy, volumeBindingMode } = storageClass
  return collect(
    provisioner ? problemsAt('provisioner', provisioner.toLowerCase(), qualifiedNameProblems) : required('provisioner'),
    validateParameters(storageClass.parameters),
    oneOf(reclaimPolicy || undefined, 'reclaimPolicy', ['Delete', 'Retain']),
    oneOf(volumeBindingMode, 'volumeBindingMode', ['Immediate', 'WaitForFirstConsumer']),
    validateTopologies(storageClass.allowedTopologies),
    old && validateChange(storageClass, old),
  )
}

const DEFAULT_MARKS = [
  'storageclass.kubernetes.io/is-default-class',
  'storageclass.beta.kubernetes.io/is-default-class',
]

const nameCell = ({ metadata: { name, annotations } }: StorageClass): string =>
  DEFAULT_MARKS.some((key) => annotations?.[key] === 'true') ? `${name} (default)` : name

export const storageClassKind: Kind<StorageClass> = {
  group: 'storage.k8s.io',
  kind: 'StorageClass',
  plural: 'storageclasses',
  shortNames: ['sc'],
  namespaced: false,
  versions: [builtInVersion('storage.k8s.io/v1', 'StorageClass')],
  returnsDeleted: true,
  defaults(storageClass) {
    storageClass.reclaimPolicy ??= 'Delete'
    storageClass.volumeBindingMode ??= 'Immediate'
  },
  validate,
  columns: [
    column('Name', nameCell, { format: 'name' }),
    column('Provisioner', ({ provisioner }) => provisioner),
    column('ReclaimPolicy', ({ reclaimPolicy }) => reclaimPolicy),
    column('VolumeBindingMode', ({ volumeBindingMode }) => volumeBindingMode),
    column('AllowVolumeExpansion', ({ allowVolumeExpansion = false }) => allowVolumeExpansion),
    ageColumn,
  ],
}
