import type { ObjectMeta } from '../../../apis/meta.js'
import { errors } from '../../runtime/errors.js'
import { invalid, required, type FieldError } from '../../runtime/field-errors.js'
import { isObject, type JsonObject } from '../../runtime/json.js'
import { dns1035LabelProblems, dnsLabelProblems, pathSegmentProblems } from '../../runtime/names.js'
import { coerceMetadata } from '../coerce.js'
import { problemsAt, validateAnnotations, validateLabels } from '../validation/metadata.js'
import { keyedPath, type Place } from './place.js'
import { memberPath } from './schema.js'
import { PlaceSearch } from './search.js'

const TYPE_FIELDS = ['kind', 'apiVersion'] as const

/** Gives an embedded resource's metadata its types, in place, and returns the paths of its unknown fields. */
export function coerceEmbedded(resource: JsonObject, path: string): string[] {
  for (const key of TYPE_FIELDS) {
    if (resource[key] === undefined || typeof resource[key] === 'string') continue
    throw errors.badRequest(`${path}.${key}: ${invalid(key, resource[key], 'must be a string').message}`)
  }
  if (resource.metadata === undefined) return []
  return coerceMetadata(resource).map((field) => memberPath(path, field))
}

const embeddedResources = new PlaceSearch((schema) => schema['x-kubernetes-embedded-resource'] === true)

export function embeddedErrors({ value, schema }: Place): FieldError[] {
  return embeddedResources.within({ value, schema }).flatMap((place) => {
    const resource = place.value
    if (!isObject(resource)) return []
    const path = keyedPath(place)
    const metadata = (resource.metadata ?? {}) as Partial<ObjectMeta>
    return [
      ...TYPE_FIELDS.flatMap((key) => typeFieldErrors(key, resource[key], memberPath(path, key))),
      ...metadataErrors(metadata, memberPath(path, 'metadata')),
    ]
  })
}

function typeFieldErrors(key: (typeof TYPE_FIELDS)[number], value: unknown, field: string): FieldError[] {
  if (value === undefined) return [required(field)]
  if (typeof value !== 'string') return [invalid(field, value, 'must be a string')]
  if (value === '') return [invalid(field, value, 'must not be empty')]
  if (key === 'kind') return problemsAt(field, value, kindNameProblems)
  return value.split('/').length > 2 ? [invalid(field, value, `unexpected GroupVersion string: ${value}`)] : []
}

export function kindNameProblems(kind: string): string[] {
  const problems = dns1035LabelProblems(kind.toLowerCase())
  return problems.length > 0 ? [`may have mixed case, but should otherwise match: ${problems.join(',')}`] : []
}

function metadataErrors({ name, namespace, labels, annotations }: Partial<ObjectMeta>, path: string): FieldError[] {
  return [
    ...(name ? problemsAt(`${path}.name`, name, pathSegmentProblems) : []),
    ...(namespace ? problemsAt(`${path}.namespace`, namespace, dnsLabelProblems) : []),
    ...validateLabels(labels, `${path}.labels`),
    ...validateAnnotations(annotations, `${path}.annotations`),
  ]
}
