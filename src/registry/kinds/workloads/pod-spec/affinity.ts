import type { V1NodeSelectorRequirement, V1NodeSelectorTerm, V1PodAffinityTerm } from '@kubernetes/client-node'
import type { Wire } from '../../../../../apis/meta.js'
import { type FieldError, forbidden, invalid, required } from '../../../../runtime/field-errors.js'
import {
  dnsLabelProblems,
  dnsSubdomainProblems,
  labelValueProblems,
  qualifiedNameProblems,
} from '../../../../runtime/names.js'
import { each } from '../../../validation/checks.js'
import { problemsAt, validateLabelSelector } from '../../../validation/metadata.js'
import type { PodSpec } from '../types.js'
import type { KeyedTerm } from './label-keys.js'
import { forbiddenIf, invalidIf } from './rules.js'
import { PREFERRED, REQUIRED } from './walk.js'

type Requirement = Wire<V1NodeSelectorRequirement>

function validateValueCount({ operator, values = [] }: Requirement, path: string): FieldError[] {
  const at = `${path}.values`
  if (operator === 'In' || operator === 'NotIn')
    return values.length > 0 ? [] : [required(at, "must be specified when `operator` is 'In' or 'NotIn'")]
  if (operator === 'Gt' || operator === 'Lt')
    return values.length === 1 ? [] : [required(at, "must be specified single value when `operator` is 'Lt' or 'Gt'")]
  if (operator !== 'Exists' && operator !== 'DoesNotExist')
    return [invalid(`${path}.operator`, operator, 'not a valid selector operator')]
  return forbiddenIf(values.length > 0, at, "may not be specified when `operator` is 'Exists' or 'DoesNotExist'")
}

function validateNodeField({ key, operator, values = [] }: Requirement, path: string): FieldError[] {
  const isMembership = operator === 'In' || operator === 'NotIn'
  return [
    ...(isMembership && values.length !== 1
      ? [
          required(
            `${path}.values`,
            "must be only one value when `operator` is 'In' or 'NotIn' for node field selector",
          ),
        ]
      : []),
    ...invalidIf(!isMembership, `${path}.operator`, operator, 'not a valid selector operator'),
    ...(key === 'metadata.name'
      ? each(values, `${path}.values`, (name, at) => problemsAt(at, name, dnsSubdomainProblems))
      : [invalid(`${path}.key`, key, 'not a valid field selector key')]),
  ]
}

/** Values are checked only where the term is binding. */
function validateNodeTerm(
  { matchExpressions, matchFields }: Wire<V1NodeSelectorTerm>,
  path: string,
  binding: boolean,
): FieldError[] {
  return [
    ...each(matchExpressions, `${path}.matchExpressions`, (requirement, at) => [
      ...validateValueCount(requirement, at),
      ...problemsAt(`${at}.key`, requirement.key, qualifiedNameProblems),
      ...(binding
        ? each(requirement.values, `${at}.values`, (value, item) => problemsAt(item, value, labelValueProblems))
        : []),
    ]),
    ...each(matchFields, `${path}.matchFields`, validateNodeField),
  ]
}

const validateWeight = (weight: number, path: string): FieldError[] =>
  invalidIf(weight < 1 || weight > 100, `${path}.weight`, weight, 'must be in the range 1-100')

function validateNodeAffinity({ affinity }: PodSpec, path: string): FieldError[] {
  const { [REQUIRED]: binding, [PREFERRED]: preferred } = affinity?.nodeAffinity ?? {}
  const termsPath = `${path}.${REQUIRED}.nodeSelectorTerms`
  return [
    ...(binding && !binding.nodeSelectorTerms
      ? [required(termsPath, 'must have at least one node selector term')]
      : []),
    ...each(binding?.nodeSelectorTerms, termsPath, (term, at) => validateNodeTerm(term, at, true)),
    ...each(preferred, `${path}.${PREFERRED}`, ({ weight, preference }, at) => [
      ...validateWeight(weight, at),
      ...validateNodeTerm(preference, `${at}.preference`, false),
    ]),
  ]
}

/** A Pod's own terms have been merged by now, so a key clashes only if the selector has it twice. */
export function validateLabelKeys(term: KeyedTerm, path: string): FieldError[] {
  const { labelSelector, matchLabelKeys = [], mismatchLabelKeys = [] } = term
  const names = (['matchLabelKeys', 'mismatchLabelKeys'] as const).flatMap((field) => {
    if (term[field] && !labelSelector)
      return [forbidden(`${path}.${field}`, 'must not be specified when labelSelector is not set')]
    return each(term[field], `${path}.${field}`, (key, at) => problemsAt(at, key, qualifiedNameProblems))
  })
  const positions = new Map(matchLabelKeys.map((key, i) => [key, i]))
  const selected = new Set(Object.keys(labelSelector?.matchLabels ?? {}))
  const clashes = (labelSelector?.matchExpressions ?? []).flatMap(({ key }) => {
    const twice = positions.has(key) && selected.has(key)
    selected.add(key)
    return invalidIf(twice, `${path}[${positions.get(key)}]`, key, 'exists in both matchLabelKeys and labelSelector')
  })
  const mismatched = new Set(mismatchLabelKeys)
  return [
    ...names,
    ...clashes,
    ...each(matchLabelKeys, `${path}.matchLabelKeys`, (key, at) =>
      invalidIf(mismatched.has(key), at, key, 'exists in both matchLabelKeys and mismatchLabelKeys'),
    ),
  ]
}

function validatePodTerm(term: Wire<V1PodAffinityTerm>, path: string): FieldError[] {
  const { topologyKey, namespaces = [] } = term
  return [
    ...validateLabelSelector(term.labelSelector, `${path}.labelSelector`),
    ...validateLabelSelector(term.namespaceSelector, `${path}.namespaceSelector`),
    ...namespaces.flatMap((name) => problemsAt(`${path}.namespace`, name, dnsLabelProblems)),
    ...validateLabelKeys(term, path),
    ...(topologyKey ? [] : [required(`${path}.topologyKey`, 'can not be empty')]),
    ...problemsAt(`${path}.topologyKey`, topologyKey, qualifiedNameProblems),
  ]
}

export function validateAffinity(spec: PodSpec, path: string): FieldError[] {
  const { affinity } = spec
  if (!affinity) return []
  return [
    ...validateNodeAffinity(spec, `${path}.nodeAffinity`),
    ...(['podAffinity', 'podAntiAffinity'] as const).flatMap((side) => [
      ...each(affinity[side]?.[REQUIRED], `${path}.${side}.${REQUIRED}`, validatePodTerm),
      ...each(affinity[side]?.[PREFERRED], `${path}.${side}.${PREFERRED}`, ({ weight, podAffinityTerm }, at) => [
        ...validateWeight(weight, at),
        ...validatePodTerm(podAffinityTerm, `${at}.podAffinityTerm`),
      ]),
    ]),
  ]
}
