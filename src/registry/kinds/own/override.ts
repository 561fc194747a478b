import {
  overrides,
  type Override,
  type OverrideResource,
  type OverrideRule,
} from '../../../../apis/cellplane/override.js'
import { splitApiVersion } from '../../../../apis/meta.js'
import { forbidden, invalid, required, type FieldError } from '../../../runtime/field-errors.js'
import { ageColumn, column } from '../../columns.js'
import { collect, each } from '../../validation/checks.js'
import { validateLabelSelector } from '../../validation/metadata.js'
import { abridged } from '../cells.js'
import { RBAC_GROUP } from '../rbac/roles.js'
import { validateCells } from './cells.js'
import { ownKind } from './own-kind.js'

type Operation = NonNullable<OverrideRule['jsonPatch']>[number]

function validateResource({ apiVersion, labelSelector }: OverrideResource, path: string): FieldError[] {
  return collect(
    splitApiVersion(apiVersion).group === RBAC_GROUP &&
      forbidden(`${path}.apiVersion`, 'roles and bindings cannot be overridden, as that could grant any right'),
    validateLabelSelector(labelSelector, `${path}.labelSelector`),
  )
}

const pointer = (value: string | undefined, path: string) =>
  value === undefined ? required(path) : !value.startsWith('/') && invalid(path, value, 'must start with /')

function validateOperation({ op, path, from, value }: Operation, at: string): FieldError[] {
  const takesSource = op === 'move' || op === 'copy'
  return collect(
    pointer(path, `${at}.path`),
    takesSource ? pointer(from, `${at}.from`) : op !== 'remove' && value === undefined && required(`${at}.value`),
  )
}

function validateRule({ targets, patch, jsonPatch }: OverrideRule, path: string): FieldError[] {
  return collect(
    validateLabelSelector(targets?.selector, `${path}.targets.selector`),
    validateCells(targets?.cells, `${path}.targets.cells`),
    !patch && !jsonPatch && required(`${path}.patch`, 'a rule needs either patch or jsonPatch'),
    patch && jsonPatch && forbidden(`${path}.jsonPatch`, 'may not be given together with patch'),
    each(jsonPatch, `${path}.jsonPatch`, validateOperation),
  )
}

const resourceCell = ({ kind, name }: OverrideResource) => (name ? `${kind}/${name}` : kind)

export const overrideKind = ownKind(overrides, {
  validate: ({ spec }) => [
    ...each(spec.resources, 'spec.resources', validateResource),
    ...each(spec.rules, 'spec.rules', validateRule),
  ],
  columns: [
    column<Override>('Priority', ({ spec }) => spec.priority, { type: 'integer' }),
    column<Override>('Resources', ({ spec }) => abridged(spec.resources.map(resourceCell), 3, ',')),
    column<Override>('Rules', ({ spec }) => spec.rules.length, { type: 'integer' }),
    ageColumn,
  ],
})
