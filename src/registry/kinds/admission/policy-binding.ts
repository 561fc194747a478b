import type { V1ParamRef, V1ValidatingAdmissionPolicyBinding } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { duplicate, type FieldError, forbidden, invalid, required } from '../../../runtime/field-errors.js'
import { dnsSubdomainProblems, pathSegmentProblems } from '../../../runtime/names.js'
import { formatSelector } from '../../../runtime/selectors.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { collect, each, oneOf, repeats, requiredOneOf } from '../../validation/checks.js'
import { problemsAt, validateLabelSelector } from '../../validation/metadata.js'
import { admissionKind, defaultMatchResources, validateMatchResources } from './matching.js'

type AdmissionPolicyBinding = BuiltIn<V1ValidatingAdmissionPolicyBinding>

const DENY_AND_WARN =
  'must not contain both Deny and Warn (repeating the same validation failure information in the API response and headers serves no purpose)'

function validateParamRef({ name = '', selector, parameterNotFoundAction }: V1ParamRef): FieldError[] {
  const path = 'spec.paramRef'
  const clash = (field: string) =>
    name !== '' && selector && forbidden(`${path}.${field}`, 'name and selector are mutually exclusive')
  return collect(
    problemsAt(`${path}.name`, name, pathSegmentProblems),
    clash('name'),
    validateLabelSelector(selector, `${path}.selector`),
    clash('selector'),
    !name && !selector && required(path, 'one of name or selector must be specified'),
    requiredOneOf(parameterNotFoundAction, `${path}.parameterNotFoundAction`, ['Deny', 'Allow']),
  )
}

function validateActions(actions: string[] | undefined): FieldError[] {
  const field = 'spec.validationActions'
  if (!actions) return [required(field, 'at least one validation action is required')]
  const repeated = repeats<string>()
  return collect(
    each(actions, field, (action, path) =>
      collect(oneOf(action, path, ['Audit', 'Deny', 'Warn']), repeated(action) && duplicate(path, action)),
    ),
    actions.includes('Deny') && actions.includes('Warn') && invalid(field, actions, DENY_AND_WARN),
  )
}

function validate({ spec = {} }: AdmissionPolicyBinding): FieldError[] {
  const { policyName, paramRef, matchResources } = spec
  return collect(
    policyName ? problemsAt('spec.policyName', policyName, dnsSubdomainProblems) : required('spec.policyName'),
    paramRef && validateParamRef(paramRef),
    matchResources && validateMatchResources(matchResources, 'spec.matchResources'),
    validateActions(spec.validationActions),
  )
}

function paramRefCell({ spec: { paramRef } = {} }: AdmissionPolicyBinding): string {
  if (!paramRef) return '<unset>'
  return paramRef.name ? `${paramRef.namespace || '*'}/${paramRef.name}` : formatSelector(paramRef.selector ?? {})
}

export const admissionPolicyBindingKind: Kind<AdmissionPolicyBinding> = {
  ...admissionKind('ValidatingAdmissionPolicyBinding', 'validatingadmissionpolicybindings'),
  generationOf: ({ spec }) => spec,
  defaults: ({ spec }) => defaultMatchResources(spec?.matchResources),
  validate,
  columns: [column('PolicyName', ({ spec }) => spec?.policyName), column('ParamRef', paramRefCell), ageColumn],
}
