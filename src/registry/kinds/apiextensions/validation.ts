import { KRO } from '../../../../apis/kro/names.js'
import { isTrue } from '../../../runtime/conditions.js'
import { forbidden, invalid, required, type FieldError } from '../../../runtime/field-errors.js'
import { dns1035LabelProblems, dnsSubdomainProblems } from '../../../runtime/names.js'
import { kindNameProblems } from '../../structural/embedded.js'
import { collect, each, present, requiredOneOf, unchanged } from '../../validation/checks.js'
import {
  APPROVAL_ANNOTATION,
  approvalOf,
  isProtectedGroup,
  type Crd,
  type CrdNames,
  type CrdSpec,
  type CrdVersion,
} from './definition.js'
import { validateVersionParts } from './version-parts.js'

/** The groups of the kinds that every workspace has. Those without a dot are no valid groups in any case. */
const RESERVED_GROUPS = new Set([
  'cellplane.dev',
  ...['cluster', 'controlplane.cluster', 'infrastructure.cluster'].map((name) => `${name}.x-k8s.io`),
  'lib.projectsveltos.io',
  ...['apis', 'core', 'scheduling', 'tenancy', 'workload'].map((name) => `${name}.kcp.io`),
  ...[
    'admissionregistration',
    'apiextensions',
    'authentication',
    'authorization',
    'coordination',
    'discovery',
    'events',
    'networking',
    'rbac.authorization',
    'scheduling',
    'storage',
  ].map((name) => `${name}.k8s.io`),
])

export const isReservedGroup = (group: string): boolean => !group.includes('.') || RESERVED_GROUPS.has(group)

const LONGEST_WARNING = 256

/** One error that lists all of a name's problems. */
function nameErrors(name: string, path: string, rule = dns1035LabelProblems): FieldError[] {
  const problems = rule(name)
  return problems.length > 0 ? [invalid(path, name, problems.join(','))] : []
}

export function validateNames(names: CrdNames, path: string): FieldError[] {
  const { kind, listKind } = names
  const ifSet = (key: 'plural' | 'singular' | 'kind' | 'listKind', rule?: typeof kindNameProblems) =>
    names[key] ? nameErrors(names[key], `${path}.${key}`, rule) : []
  return collect(
    ifSet('plural'),
    ifSet('singular'),
    ifSet('kind', kindNameProblems),
    ifSet('listKind', kindNameProblems),
    each(names.shortNames, `${path}.shortNames`, (name, at) => nameErrors(name, at)),
    kind !== '' && kind === listKind && invalid(`${path}.listKind`, kind, 'kind and listKind may not be the same'),
    each(names.categories, `${path}.categories`, (name, at) => nameErrors(name, at)),
  )
}

function groupProblems(group: string): string[] {
  const problems = dnsSubdomainProblems(group)
  if (problems.length > 0) return problems
  if (!group.includes('.')) return ['should be a domain with at least one dot']
  return RESERVED_GROUPS.has(group) ? ['is served by the hub itself; choose another group'] : []
}

function validateDeprecation({ deprecated, deprecationWarning: text }: CrdVersion, path: string): FieldError[] {
  if (text === undefined) return []
  const unprintable = text.search(/[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/u)
  const problems = deprecated
    ? collect<string>(
        text === '' && 'must not be an empty string',
        Buffer.byteLength(text) > LONGEST_WARNING && `must be <= ${LONGEST_WARNING} characters long`,
        unprintable >= 0 &&
          `must only contain printable UTF-8 characters; non-printable character found at index ${unprintable}`,
      )
    : ['can only be set for deprecated versions']
  return problems.map((problem) => invalid(`${path}.deprecationWarning`, text, problem))
}

function validateVersions(versions: CrdVersion[] | undefined): FieldError[] {
  const path = 'spec.versions'
  const summary = versions?.map(({ name, served, storage }) => ({ name, served, storage }))
  const names = versions?.map(({ name }) => name) ?? []
  return collect(
    each(versions, path, ({ schema }, at) => present(schema?.openAPIV3Schema, `${at}.schema.openAPIV3Schema`)),
    each(versions, path, (version, at) => [
      ...nameErrors(version.name, `${at}.name`),
      ...validateDeprecation(version, at),
    ]),
    new Set(names).size < names.length && invalid(path, summary, 'must contain unique version names'),
    versions?.filter(({ storage }) => storage).length !== 1 &&
      invalid(path, summary, 'must have exactly one version marked as storage version'),
  )
}

function validateConversion({ conversion }: CrdSpec): FieldError[] {
  const path = 'spec.conversion'
  if (conversion?.strategy === 'Webhook') {
    const advice = 'set the strategy to None, and describe the conversion in an APIConversion'
    return [forbidden(`${path}.strategy`, `the hub calls no conversion webhooks; ${advice}`)]
  }
  const why = 'should not be set when strategy is not set to Webhook'
  return collect(
    requiredOneOf(conversion?.strategy, `${path}.strategy`, ['None', 'Webhook']),
    conversion?.webhook?.clientConfig && forbidden(`${path}.webhookClientConfig`, why),
    conversion?.webhook?.conversionReviewVersions && forbidden(`${path}.conversionReviewVersions`, why),
  )
}

function validateStoredVersions({ spec: { versions = [] }, status: { storedVersions } }: Crd): FieldError[] {
  const path = 'status.storedVersions'
  if (!storedVersions?.length) return [invalid(path, null, 'must have at least one stored version')]
  const [stored, declared] = [new Set(storedVersions), new Set(versions.map(({ name }) => name))]
  const stillNeeded = (name: string) =>
    `missing from spec.versions; ${name} was previously a storage version, and must remain in spec.versions until a storage migration ensures no data remains persisted in ${name} and removes ${name} from ${path}`
  return [
    ...versions
      .filter(({ name, storage }) => storage && !stored.has(name))
      .map(({ name }) => invalid(path, storedVersions, `must have the storage version ${name}`)),
    ...each(storedVersions, path, (name, at) => (declared.has(name) ? [] : [invalid(at, name, stillNeeded(name))])),
  ]
}

function validateApproval(crd: Crd, old?: Crd): FieldError[] {
  const approval = approvalOf(crd)
  if (!isProtectedGroup(crd.spec.group) || (old && approvalOf(old) === approval)) return []
  const path = `metadata.annotations[${APPROVAL_ANNOTATION}]`
  const demand = `protected groups must have approval annotation "${APPROVAL_ANNOTATION}"`
  const reference = 'see https://github.com/kubernetes/enhancements/pull/1111'
  const text = crd.metadata.annotations?.[APPROVAL_ANNOTATION]
  return collect(
    approval === 'missing' && required(path, `${demand}, ${reference}`),
    approval === 'invalid' &&
      invalid(path, text, `${demand} with either a URL or a reason starting with "unapproved", ${reference}`),
  )
}

function validateChange({ spec }: Crd, { spec: old, status }: Crd): FieldError[] {
  const isServed = isTrue(status.conditions, 'Established')
  return collect(
    isServed && unchanged(spec.scope, old.scope, 'spec.scope'),
    isServed && unchanged(spec.names.kind, old.names.kind, 'spec.names.kind'),
    unchanged(spec.group, old.group, 'spec.group'),
    unchanged(spec.names.plural, old.names.plural, 'spec.names.plural'),
  )
}

/** Checks all that a spec says about an API, but its group. */
export async function validateApi(spec: CrdSpec, old?: CrdSpec): Promise<FieldError[]> {
  const { names } = spec
  return collect(
    requiredOneOf(spec.scope, 'spec.scope', ['Cluster', 'Namespaced']),
    validateVersions(spec.versions),
    (['plural', 'singular', 'kind', 'listKind'] as const).flatMap((key) => present(names[key], `spec.names.${key}`)),
    validateNames(names, 'spec.names'),
    await validateVersionParts(spec.versions ?? [], old?.versions),
    validateConversion(spec),
  )
}

export async function validateCrd(crd: Crd, old?: Crd): Promise<FieldError[]> {
  const { metadata, spec } = crd
  const { names, group } = spec
  const preserveAdvice =
    'cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead'
  return collect(
    !old &&
      metadata.name !== `${names.plural}.${group}` &&
      invalid('metadata.name', metadata.name, 'must be spec.names.plural+"."+spec.group'),
    group ? nameErrors(group, 'spec.group', groupProblems) : required('spec.group'),
    // Graphs put their own kinds into this group, so it is not reserved as a whole.
    group === KRO &&
      (names.plural === 'resourcegraphdefinitions' || names.kind === 'ResourceGraphDefinition') &&
      invalid('spec.names', metadata.name, 'is served by the hub itself'),
    await validateApi(spec, old?.spec),
    old && validateChange(crd, old),
    validateStoredVersions(crd),
    validateApproval(crd, old),
    spec.preserveUnknownFields && invalid('spec.preserveUnknownFields', true, preserveAdvice),
  )
}
