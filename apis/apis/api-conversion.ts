import { define, keyedBy, list, object, required, string, type ObjectOf, type ValueOf } from '../define.js'
import { APIS_GROUP } from './api-resource-schema.js'

/** Followed by a version's name: holds, as JSON by path, the values that only that version has fields for. */
export const PRESERVE_PREFIX = 'preserve.conversion.apis.kcp.io/'

const path = (description?: string) => string(description, { pattern: '^\\.?[^.]+(\\.[^.]+)*$', maxLength: 1024 })

const rule = object('Sets one field.', {
  field: required(path('The path of a field in the version converted from, such as .spec.firstName.')),
  destination: required(path('The path of a field in the version converted to.')),
  transformation: string('CEL, in which self is the value of the field. Unset: the value is copied.'),
})
export type ConversionRule = ValueOf<typeof rule>

const versionConversion = object('From one version to another. Fields that no rule names keep their place.', {
  from: required(string('The name of a version.')),
  to: required(string('The name of another.')),
  rules: required(list('Each reads the original object.', rule, { maxItems: 256, ...keyedBy('destination') })),
  preserve: list('Paths whose values ride in an annotation until they are converted back.', path(), { maxItems: 256 }),
})
export type VersionConversion = ValueOf<typeof versionConversion>

export const apiConversions = define(
  APIS_GROUP,
  'APIConversion',
  'Cluster',
  object('Converts between the versions of the APIResourceSchema or CustomResourceDefinition of the same name.', {
    spec: required(
      object('The rules.', {
        conversions: required(
          list('One for each direction.', versionConversion, { maxItems: 64, ...keyedBy('from', 'to') }),
        ),
      }),
    ),
  }),
)
export type ApiConversion = ObjectOf<typeof apiConversions>
