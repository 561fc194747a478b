import { timestamp } from '../../../../apis/meta.js'
import { condition, withConditions } from '../../../runtime/conditions.js'
import { builtInVersion } from '../../built-in-version.js'
import { column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { CLEANUP_FINALIZER, defaultNames, type Crd } from './definition.js'
import { unknownFormats } from './schema-nodes.js'
import { validateCrd, validateNames } from './validation.js'

function defaults({ spec }: Crd): void {
  defaultNames(spec.names)
  spec.conversion ??= { strategy: 'None' }
}

function recordStorageVersion({ spec, status }: Crd): void {
  const name = spec.versions?.find(({ storage }) => storage)?.name
  if (name !== undefined && !status.storedVersions?.includes(name)) (status.storedVersions ??= []).push(name)
}

export const crdKind: Kind<Crd> = {
  group: 'apiextensions.k8s.io',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  shortNames: ['crd', 'crds'],
  categories: ['api-extensions'],
  namespaced: false,
  versions: [builtInVersion('apiextensions.k8s.io/v1', 'CustomResourceDefinition')],
  hasStatus: true,
  updateNeedsVersion: true,
  finalizerOnDelete: CLEANUP_FINALIZER,
  marksDeletionOnly: true,
  allowsBareFinalizers: true,
  generationOf: ({ spec }) => spec,
  defaults,
  prepareCreate(crd) {
    crd.status = { acceptedNames: { plural: '', kind: '' } }
    recordStorageVersion(crd)
  },
  prepareUpdate: recordStorageVersion,
  prepareDelete({ status }) {
    const message = 'CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon'
    const pending = condition('Terminating', true, 'InstanceDeletionPending', message)
    status.conditions = withConditions(status.conditions, [pending], timestamp())
  },
  validate: validateCrd,
  validateStatus: ({ status }) => validateNames(status.acceptedNames, 'status.acceptedNames'),
  warnings(crd, old) {
    const known = new Set(old && unknownFormats(old))
    return unknownFormats(crd)
      .filter((format) => !known.has(format))
      .map((format) => `unrecognized format ${JSON.stringify(format)}`)
  },
  columns: [column('Created At', ({ metadata }) => metadata.creationTimestamp, { type: 'date' })],
}
