import { apiResourceSchemas, schemaSuffix, type ApiResourceSchema } from '../../../../apis/apis/api-resource-schema.js'
import { invalid, invalidUnquoted, type FieldError } from '../../../runtime/field-errors.js'
import { clone, jsonEqual, type JsonObject } from '../../../runtime/json.js'
import { dnsSubdomainProblems } from '../../../runtime/names.js'
import { coerceBuiltIn } from '../../coerce.js'
import { collect } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'
import { crdKind } from '../apiextensions/crd.js'
import { defaultNames, type CrdSpec } from '../apiextensions/definition.js'
import { validateApi } from '../apiextensions/validation.js'
import { ownKind } from '../own/own-kind.js'

/** A copy with the types of a definition's spec. Throws a BadRequest for a value of another type. */
export function asCrdSpec(spec: object): CrdSpec {
  const crd: JsonObject = { metadata: {}, spec: clone(spec) }
  coerceBuiltIn(crd, crdKind.versions[0].schema())
  return crd.spec as CrdSpec
}

export function crdSpecOf({ spec: { group, names, scope, versions, conversion } }: ApiResourceSchema): CrdSpec {
  return asCrdSpec({
    group,
    names,
    scope,
    versions: versions.map(({ schema, ...rest }) => ({ ...rest, schema: { openAPIV3Schema: schema } })),
    conversion: { strategy: conversion?.strategy ?? 'None' },
  })
}

/** What is wrong with using the schema while it has no APIConversion, if anything. */
export function missingConversion({ metadata, spec: { versions, conversion } }: ApiResourceSchema): string | undefined {
  if (conversion || versions.every(({ schema }) => jsonEqual(schema, versions[0]?.schema))) return undefined
  return `the versions of ${metadata.name} differ, so it needs an APIConversion of the same name, or spec.conversion.strategy None`
}

export const isSchemaName = (name: string, plural: string, group: string): boolean =>
  /^[a-z]([-a-z0-9]*[a-z0-9])?\./.test(name) && name.slice(name.indexOf('.')) === schemaSuffix(plural, group)

function inOwnTerms(error: FieldError): FieldError {
  const field = error.field.replace('spec.validation.', 'spec.versions[0].schema.').replace('.openAPIV3Schema', '')
  return { ...error, field }
}

async function validate(schema: ApiResourceSchema, old?: ApiResourceSchema): Promise<FieldError[]> {
  const { metadata, spec } = schema
  const { group, names } = spec
  if (old) {
    const advice = 'is immutable; create a schema with another prefix, and export that'
    return jsonEqual(spec, old.spec) ? [] : [invalidUnquoted('spec', advice)]
  }
  return collect(
    !isSchemaName(metadata.name, names.plural, group) &&
      invalid('metadata.name', metadata.name, `must be <prefix>${schemaSuffix(names.plural, group)}`),
    group === 'core' && invalid('spec.group', group, 'must be empty for the core group'),
    group !== '' && problemsAt('spec.group', group, dnsSubdomainProblems),
    (await validateApi(crdSpecOf(schema))).map(inOwnTerms),
  )
}

export const apiResourceSchemaKind = ownKind(apiResourceSchemas, {
  defaults: ({ spec }) => defaultNames(spec?.names ?? {}),
  validate,
})
