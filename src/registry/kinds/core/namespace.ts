import type { V1Namespace } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { type FieldError, invalid } from '../../../runtime/field-errors.js'
import { dnsLabelProblems, qualifiedNameProblems } from '../../../runtime/names.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { collect } from '../../validation/checks.js'
import { problemsAt, STANDARD_FINALIZERS } from '../../validation/metadata.js'

type Namespace = BuiltIn<V1Namespace>

const IMMORTAL = ['default', 'kube-system', 'kube-public']

function labelWithName({ metadata }: Namespace): void {
  if (metadata.name) (metadata.labels ??= {})['kubernetes.io/metadata.name'] = metadata.name
}

function validateFinalizer(name: string): FieldError[] {
  const field = 'spec.finalizers'
  return collect(
    problemsAt(field, name, qualifiedNameProblems),
    !name.includes('/') &&
      !STANDARD_FINALIZERS.includes(name) &&
      invalid(field, name, 'name is neither a standard finalizer name nor is it fully qualified'),
  )
}

function validateStatus({ metadata, status }: Namespace): FieldError[] {
  const [phase, when] = metadata.deletionTimestamp ? ['Terminating', 'is not empty'] : ['Active', 'is empty']
  if (status?.phase === phase) return []
  return [invalid('status.Phase', status?.phase, `may only be '${phase}' if \`deletionTimestamp\` ${when}`)]
}

export const namespaceKind: Kind<Namespace> = {
  group: '',
  kind: 'Namespace',
  plural: 'namespaces',
  shortNames: ['ns'],
  namespaced: false,
  versions: [builtInVersion('v1', 'Namespace')],
  hasStatus: true,
  returnsDeleted: true,
  noDeleteCollection: true,
  nameProblems: dnsLabelProblems,
  defaults(namespace) {
    labelWithName(namespace)
    namespace.status ??= {}
    namespace.status.phase ||= 'Active'
  },
  prepareCreate(namespace) {
    // A generated name is not known yet when defaults are filled in.
    labelWithName(namespace)
    const finalizers = namespace.spec?.finalizers ?? []
    namespace.spec = { finalizers: finalizers.includes('kubernetes') ? finalizers : [...finalizers, 'kubernetes'] }
    namespace.status = { phase: 'Active' }
  },
  prepareUpdate(next, old) {
    next.spec = old.spec
  },
  hasSpecFinalizers: true,
  prepareDelete(namespace) {
    namespace.status = { ...namespace.status, phase: 'Terminating' }
  },
  undeletable: ({ metadata }) => (IMMORTAL.includes(metadata.name) ? 'this namespace may not be deleted' : undefined),
  validate: ({ spec }) => (spec?.finalizers ?? []).flatMap(validateFinalizer),
  validateStatus,
  columns: [column('Status', ({ status }) => status?.phase ?? ''), ageColumn],
  selectable: [{ name: 'status.phase', value: ({ status }) => status?.phase ?? '' }],
}
