import type {
  V1AuditAnnotation,
  V1ParamKind,
  V1ValidatingAdmissionPolicy,
  V1Validation,
  V1Variable,
} from '@kubernetes/client-node'
import { type BuiltIn, splitApiVersion } from '../../../../apis/meta.js'
import { duplicate, type FieldError, invalid, required } from '../../../runtime/field-errors.js'
import { dns1035LabelProblems, dnsSubdomainProblems, qualifiedNameProblems } from '../../../runtime/names.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { collect, each, oneOf, present, repeats } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'
import { validateConditions } from '../status-conditions.js'
import { type Expression, expressionsIn, validateSyntax } from './expressions.js'
import {
  admissionKind,
  defaultMatchResources,
  validateFailurePolicy,
  validateMatchConditions,
  validateMatchResources,
} from './matching.js'

type AdmissionPolicy = BuiltIn<V1ValidatingAdmissionPolicy>

const RESERVED =
  'true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while'
const IDENTIFIER = new RegExp(`^(?!(${RESERVED})$)[_a-zA-Z]\\w*$`)

function validateApiVersion(apiVersion: string | undefined, path: string): FieldError[] {
  if (!apiVersion) return [required(path)]
  const { group, version } = splitApiVersion(apiVersion)
  return collect(
    group ? problemsAt(path, group, dnsSubdomainProblems) : [],
    version ? problemsAt(path, version, dns1035LabelProblems) : invalid(path, apiVersion, 'version must be specified'),
  )
}

const kindProblems = (kind: string): string[] =>
  dns1035LabelProblems(kind.toLowerCase()).map((why) => `may have mixed case, but should otherwise match: ${why}`)

function validateParamKind({ apiVersion, kind }: V1ParamKind): FieldError[] {
  return collect(
    validateApiVersion(apiVersion, 'spec.paramKind.apiVersion'),
    kind ? problemsAt('spec.paramKind.kind', kind, kindProblems) : required('spec.paramKind.kind'),
  )
}

/** The field must hold more than white space. */
const specified = (text: string, path: string, field: string): FieldError[] =>
  present(text.trim(), `${path}.${field}`, `${field} is not specified`)

function validateVariable({ name, expression }: V1Variable, path: string): FieldError[] {
  return collect(
    specified(name, path, 'name'),
    name.trim() !== '' && !IDENTIFIER.test(name) && invalid(`${path}.name`, name, 'must be a valid CEL identifier'),
    specified(expression, path, 'expression'),
  )
}

function validateValidation(validation: V1Validation, path: string): FieldError[] {
  const { expression, message, reason } = validation
  return collect(
    specified(expression, path, 'expression'),
    (['messageExpression', 'message'] as const)
      .filter((field) => validation[field]?.trim() === '')
      .map((field) => invalid(`${path}.${field}`, validation[field], 'must be non-empty if specified')),
    /[\n\r]/.test(message?.trim() ?? '') && invalid(`${path}.message`, message, 'must not contain line breaks'),
    oneOf(reason, `${path}.reason`, ['Forbidden', 'Invalid', 'RequestEntityTooLarge']),
  )
}

function validateAuditAnnotations(annotations: V1AuditAnnotation[] | undefined, policyName: string): FieldError[] {
  const repeated = repeats<string>()
  return each(annotations, 'spec.auditAnnotations', ({ key, valueExpression }, path) =>
    collect(
      problemsAt(`${path}.key`, `${policyName.slice(0, 254)}/${key}`, qualifiedNameProblems),
      specified(valueExpression, path, 'valueExpression'),
      repeated(key) && duplicate(`${path}.key`, key),
    ),
  )
}

function validate({ metadata, spec = {} }: AdmissionPolicy): FieldError[] {
  const { matchConstraints: match, validations, auditAnnotations } = spec
  const nothingToDo = 'validations or auditAnnotations must contain at least one item'
  return collect(
    validateFailurePolicy(spec.failurePolicy, 'spec'),
    spec.paramKind && validateParamKind(spec.paramKind),
    match ? validateMatchResources(match, 'spec.matchConstraints') : required('spec.matchConstraints'),
    match && present(match.resourceRules, 'spec.matchConstraints.resourceRules'),
    validateMatchConditions(spec.matchConditions, 'spec'),
    each(spec.variables, 'spec.variables', validateVariable),
    !validations &&
      !auditAnnotations && [required('spec.validations', nothingToDo), required('spec.auditAnnotations', nothingToDo)],
    each(validations, 'spec.validations', validateValidation),
    validateAuditAnnotations(auditAnnotations, metadata.name),
  )
}

const expressionsOf = ({ spec = {} }: AdmissionPolicy): Expression[] => [
  ...expressionsIn(spec.matchConditions, 'spec.matchConditions', 'expression'),
  ...expressionsIn(spec.variables, 'spec.variables', 'expression'),
  ...expressionsIn(spec.validations, 'spec.validations', 'expression'),
  ...expressionsIn(spec.validations, 'spec.validations', 'messageExpression'),
  ...expressionsIn(spec.auditAnnotations, 'spec.auditAnnotations', 'valueExpression'),
]

const paramKindCell = ({ spec: { paramKind } = {} }: AdmissionPolicy) =>
  paramKind ? `${paramKind.apiVersion}/${paramKind.kind}` : '<unset>'

export const admissionPolicyKind: Kind<AdmissionPolicy> = {
  ...admissionKind('ValidatingAdmissionPolicy', 'validatingadmissionpolicies'),
  hasStatus: true,
  generationOf: ({ spec }) => spec,
  defaults({ spec = {} }) {
    spec.failurePolicy ??= 'Fail'
    defaultMatchResources(spec.matchConstraints)
  },
  validate: async (policy) => [...validate(policy), ...(await validateSyntax(expressionsOf(policy)))],
  validateStatus: ({ status }) => validateConditions(status?.conditions),
  columns: [
    column('Validations', ({ spec }) => spec?.validations?.length ?? 0, { type: 'integer' }),
    column('ParamKind', paramKindCell),
    ageColumn,
  ],
}
