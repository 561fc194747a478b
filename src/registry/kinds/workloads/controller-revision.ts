import { controllerOf, qualified, splitApiVersion } from '../../../../apis/meta.js'
import { type FieldError, required } from '../../../runtime/field-errors.js'
import { isObject } from '../../../runtime/json.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { nonNegative, unchanged } from '../../validation/checks.js'
import type { ControllerRevision } from './types.js'

function controllerName(revision: ControllerRevision): string {
  const owner = controllerOf(revision)
  return owner
    ? `${qualified(owner.kind.toLowerCase(), splitApiVersion(owner.apiVersion).group)}/${owner.name}`
    : '<none>'
}

function validateData(data: unknown): FieldError[] {
  if (isObject(data)) return []
  return [
    required('data', data === undefined || data === null ? 'data is mandatory' : 'data must be a valid JSON object'),
  ]
}

export const controllerRevisionKind: Kind<ControllerRevision> = {
  group: 'apps',
  kind: 'ControllerRevision',
  plural: 'controllerrevisions',
  namespaced: true,
  versions: [builtInVersion('apps/v1', 'ControllerRevision')],
  columns: [column('Controller', controllerName), column('Revision', ({ revision }) => revision), ageColumn],
  validate: ({ data, revision }, old) => [
    ...nonNegative(revision, 'revision'),
    ...(old ? unchanged(data, old.data, 'data') : validateData(data)),
  ],
}
