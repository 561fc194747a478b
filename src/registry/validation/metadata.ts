import {
  splitApiVersion,
  type Labels,
  type LabelSelector,
  type ObjectMeta,
  type OwnerReference,
} from '../../../apis/meta.js'
import { forbidden, immutable, invalid, required, tooLong, type FieldError } from '../../runtime/field-errors.js'
import { limits } from '../../runtime/limits.js'
import { dnsSubdomainProblems, labelValueProblems, qualifiedNameProblems } from '../../runtime/names.js'
import type { Kind } from '../kind.js'
import { collect, each, faultsIn, nonNegative } from './checks.js'

/** One Invalid error for each thing that `rule` finds wrong with the value. */
export function problemsAt(field: string, value: string, rule: (value: string) => string[]): FieldError[] {
  return rule(value).map((problem) => invalid(field, value, problem))
}

export function validateLabels(labels: Labels | undefined, field: string): FieldError[] {
  if (!labels) return []
  return faultsIn(Object.keys(labels), (key) =>
    collect(problemsAt(field, key, qualifiedNameProblems), problemsAt(field, labels[key] ?? '', labelValueProblems)),
  )
}

export function validateAnnotations(annotations: Record<string, string> | undefined, field: string): FieldError[] {
  if (!annotations) return []
  const entries = Object.entries(annotations)
  const bytes = entries.reduce((sum, [key, value]) => sum + Buffer.byteLength(key) + Buffer.byteLength(value), 0)
  return [
    ...faultsIn(entries, ([key]) => problemsAt(field, key, (name) => qualifiedNameProblems(name.toLowerCase()))),
    ...(bytes > limits.annotationBytes ? [tooLong(field, limits.annotationBytes)] : []),
  ]
}

function validateOperator(operator: string, values: string[], field: string): FieldError[] {
  if (operator === 'In' || operator === 'NotIn') {
    return values.length > 0
      ? []
      : [required(`${field}.values`, "must be specified when `operator` is 'In' or 'NotIn'")]
  }
  if (operator === 'Exists' || operator === 'DoesNotExist') {
    const why = "may not be specified when `operator` is 'Exists' or 'DoesNotExist'"
    return values.length === 0 ? [] : [forbidden(`${field}.values`, why)]
  }
  return [invalid(`${field}.operator`, operator, 'not a valid selector operator')]
}

export function validateLabelSelector(selector: LabelSelector | undefined, field: string): FieldError[] {
  return [
    ...validateLabels(selector?.matchLabels, `${field}.matchLabels`),
    ...each(selector?.matchExpressions, `${field}.matchExpressions`, ({ key, operator, values = [] }, at) => [
      ...validateOperator(operator, values, at),
      ...problemsAt(`${at}.key`, key, qualifiedNameProblems),
      ...each(values, `${at}.values`, (value, path) => problemsAt(path, value, labelValueProblems)),
    ]),
  ]
}

function validateOwner(owner: OwnerReference, field: string): FieldError[] {
  const { apiVersion, kind, name, uid } = owner
  return collect(
    !splitApiVersion(apiVersion).version && invalid(`${field}.apiVersion`, apiVersion, 'version must not be empty'),
    Object.entries({ kind, name, uid })
      .filter(([, value]) => !value)
      .map(([key]) => invalid(`${field}.${key}`, '', 'must not be empty')),
    apiVersion === 'v1' &&
      kind === 'Event' &&
      invalid(field, owner, '/v1, Kind=Event is disallowed from being an owner'),
  )
}

function validateOwners({ ownerReferences }: ObjectMeta): FieldError[] {
  if (!ownerReferences) return []
  const field = 'metadata.ownerReferences'
  const [first, second] = ownerReferences.filter((owner) => owner.controller).map((o) => `${o.kind}/${o.name}`)
  const why = `Only one reference can have Controller set to true. Found "true" in references for ${first} and ${second}`
  return collect(
    faultsIn(ownerReferences, (owner) => validateOwner(owner, field)),
    second !== undefined && invalid(field, ownerReferences, why),
  )
}

export const STANDARD_FINALIZERS = ['kubernetes', 'orphan', 'foregroundDeletion']

function validateFinalizers({ finalizers }: ObjectMeta, kind: Kind): FieldError[] {
  if (!finalizers) return []
  const field = 'metadata.finalizers'
  const isBare = (name: string) => !name.includes('/') && !STANDARD_FINALIZERS.includes(name)
  return collect(
    faultsIn(finalizers, (finalizer) => problemsAt(field, finalizer, qualifiedNameProblems)),
    finalizers.includes('orphan') &&
      finalizers.includes('foregroundDeletion') &&
      invalid(field, finalizers, 'finalizer orphan and foregroundDeletion cannot be both set'),
    each(kind.custom || kind.allowsBareFinalizers ? [] : finalizers, field, (name, at) =>
      collect(isBare(name) && invalid(at, name, 'name is neither a standard finalizer name nor is it fully qualified')),
    ),
  )
}

export const LONGEST_MANAGER = 128
const LONGEST_SUBRESOURCE = 256
export const UNPRINTABLE = /(?! )[\p{C}\p{Z}]/gu

/** Nearly every name is so, and needs no closer look. */
export const isPlainManager = (name: string): boolean => name.length <= LONGEST_MANAGER && /^[ -~]*$/.test(name)

export function validateManager(manager: string, field: string): FieldError[] {
  if (isPlainManager(manager)) return []
  // Each fault quotes the name, so those of a huge one would be huge many times over.
  const unprintable = manager.length > LONGEST_MANAGER ? [] : Array.from(manager.matchAll(UNPRINTABLE))
  return collect(
    Buffer.byteLength(manager) > LONGEST_MANAGER && tooLong(field, LONGEST_MANAGER),
    faultsIn(unprintable, ({ 0: character, index }) => {
      const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')
      const position = Buffer.byteLength(manager.slice(0, index))
      return [invalid(field, manager, `invalid character U+${code} (at position ${position})`)]
    }),
  )
}

const validateManagedFields = ({ managedFields }: ObjectMeta): FieldError[] =>
  each(managedFields, 'metadata.managedFields', ({ manager = '', subresource = '' }, at) =>
    collect(
      validateManager(manager, `${at}.manager`),
      Buffer.byteLength(subresource) > LONGEST_SUBRESOURCE && tooLong(`${at}.subresource`, LONGEST_SUBRESOURCE),
    ),
  )

function validateName({ name, generateName }: ObjectMeta, kind: Kind): FieldError[] {
  const rule = kind.nameProblems ?? dnsSubdomainProblems
  // A prefix may end in a dash, since more follows it.
  const prefixRule = (prefix: string) => rule(prefix.replace(/-$/, 'a'))
  return [
    ...(generateName ? problemsAt('metadata.generateName', generateName, prefixRule) : []),
    ...(name
      ? problemsAt('metadata.name', name, rule)
      : [required('metadata.name', 'name or generateName is required')]),
  ]
}

function validateChange(next: ObjectMeta, old: ObjectMeta): FieldError[] {
  const fixed = ['uid', 'deletionTimestamp', 'deletionGracePeriodSeconds'] as const
  const found = fixed.filter((key) => next[key] !== old[key]).map((key) => immutable(`metadata.${key}`, next[key]))
  const had = new Set(old.finalizers)
  const added = old.deletionTimestamp ? (next.finalizers ?? []).filter((name) => !had.has(name)) : []
  if (added.length === 0) return found
  const names = added.sort().map((name) => JSON.stringify(name))
  const why = `no new finalizers can be added if the object is being deleted, found new finalizers []string{${names.join(', ')}}`
  return [forbidden('metadata.finalizers', why), ...found]
}

/** The checks that every object's metadata gets, with `old` on an update. */
export function validateMetadata(metadata: ObjectMeta, old: ObjectMeta | undefined, kind: Kind): FieldError[] {
  return collect(
    old ? validateChange(metadata, old) : validateName(metadata, kind),
    nonNegative(metadata.generation, 'metadata.generation'),
    validateLabels(metadata.labels, 'metadata.labels'),
    validateAnnotations(metadata.annotations, 'metadata.annotations'),
    validateOwners(metadata),
    validateFinalizers(metadata, kind),
    validateManagedFields(metadata),
  )
}
