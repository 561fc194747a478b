import { apiExports, v1alpha1ApiExport, type ApiExport } from '../../../../apis/apis/api-export.js'
import { schemaSuffix } from '../../../../apis/apis/api-resource-schema.js'
import type { KubeObject } from '../../../../apis/meta.js'
import { KUBERNETES_EXPORT } from '../../../../apis/workload/sync-target.js'
import { errors } from '../../../runtime/errors.js'
import { forbidden, invalid, type FieldError } from '../../../runtime/field-errors.js'
import { isObject } from '../../../runtime/json.js'
import { dnsSubdomainProblems } from '../../../runtime/names.js'
import { ageColumn, column } from '../../columns.js'
import type { Conversion } from '../../kind.js'
import { collect, each } from '../../validation/checks.js'
import { conditionColumn, ownKind } from '../own/own-kind.js'
import { isSchemaName } from './api-resource-schema.js'
import { objectsIn, specClaimsToV1alpha1, specClaimsToV1alpha2, validateClaims } from './claims.js'
import { withV1alpha1 } from './two-versions.js'

function resourcesOf(schemas: unknown): ApiExport['spec']['resources'] {
  if (!Array.isArray(schemas) || !schemas.every((schema) => typeof schema === 'string'))
    throw errors.badRequest('spec.latestResourceSchemas must be a list of names')
  return schemas.map((schema) => {
    const [, name = '', ...domain] = schema.split('.')
    return { name, group: domain.join('.').replace(/^core$/, ''), schema, storage: { crd: {} } }
  })
}

const conversion: Conversion<ApiExport> = {
  toStorage(object) {
    const converted = object as ApiExport
    specClaimsToV1alpha2(converted, false)
    if (!isObject(object.spec)) return converted
    const { latestResourceSchemas: schemas, ...rest } = object.spec
    return { ...converted, spec: { ...rest, resources: schemas === undefined ? undefined : resourcesOf(schemas) } }
  },
  fromStorage(object): KubeObject {
    specClaimsToV1alpha1(object, false)
    if (!isObject(object.spec)) return object
    const { resources, ...rest } = object.spec
    return { ...object, spec: { ...rest, latestResourceSchemas: objectsIn(resources)?.map(({ schema }) => schema) } }
  },
}

function validate(object: ApiExport): FieldError[] {
  const { resources, maximalPermissionPolicy } = object.spec
  const noPolicy = "is not supported: each workspace's own RBAC decides who uses a bound API there; remove the field"
  return collect(
    each(resources, 'spec.resources', ({ name, group, schema, storage }, path) =>
      collect(
        !isSchemaName(schema, name, group) &&
          invalid(`${path}.schema`, schema, `must be <prefix>${schemaSuffix(name || '<plural>', group)}`),
        storage.virtual !== undefined &&
          forbidden(`${path}.storage.virtual`, 'is not supported: the hub stores every resource'),
      ),
    ),
    validateClaims(object),
    maximalPermissionPolicy !== undefined && forbidden('spec.maximalPermissionPolicy', noPolicy),
  )
}

export const apiExportKind = withV1alpha1(
  ownKind(apiExports, {
    hasStatus: true,
    nameProblems: (name) =>
      name === KUBERNETES_EXPORT ? ['every workspace has this export already'] : dnsSubdomainProblems(name),
    validate,
    columns: [
      column('Resources', ({ spec }) => spec.resources?.length ?? 0, { type: 'integer' }),
      conditionColumn('IdentityValid'),
      conditionColumn('SchemasValid'),
      ageColumn,
    ],
  }),
  v1alpha1ApiExport,
  conversion,
)
