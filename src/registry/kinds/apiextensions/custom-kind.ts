import { INSTANCE_CATEGORY } from '../../../../apis/kro/names.js'
import type { KubeObject } from '../../../../apis/meta.js'
import type { Schema } from '../../../../schemas/schema.js'
import { isTrue } from '../../../runtime/conditions.js'
import { timeSince } from '../../../runtime/duration.js'
import { errors } from '../../../runtime/errors.js'
import { invalid, type FieldError } from '../../../runtime/field-errors.js'
import { canonicalJson, valueAt } from '../../../runtime/json.js'
import { compareVersions } from '../../../runtime/api-versions.js'
import { ageColumn } from '../../columns.js'
import type { Column, Kind, KindVersion, Scale } from '../../kind.js'
import { structuralSchema } from '../../structural/index.js'
import type { Crd, CrdSpec, CrdVersion } from './definition.js'
import { compileJsonPath } from './json-path.js'

type PrinterColumn = NonNullable<CrdVersion['additionalPrinterColumns']>[number]

const LARGEST_REPLICA_COUNT = 2 ** 31 - 1

const keysOf = (path: string) => path.slice(1).split('.')
const asText = (value: unknown) => (typeof value === 'string' ? value : canonicalJson(value))

function age(value: unknown, now: number): string | undefined {
  if (typeof value !== 'string') return undefined
  return value && Number.isNaN(Date.parse(value)) ? '<invalid>' : timeSince(value, now)
}

const CELLS: Record<Column<KubeObject>['type'], (value: unknown, now: number) => unknown> = {
  string: (value) => (value === undefined ? undefined : asText(value)),
  integer: (value) => (typeof value === 'number' ? Math.trunc(value) : undefined),
  number: (value) => (typeof value === 'number' ? value : undefined),
  boolean: (value) => (typeof value === 'boolean' ? value : undefined),
  date: age,
}

function columnOf({ jsonPath, description, ...definition }: PrinterColumn): Column<KubeObject> {
  const type = definition.type as Column<KubeObject>['type']
  const find = compileJsonPath(jsonPath)
  return {
    ...definition,
    type,
    description: description ?? `Custom resource definition column (in JSONPath format): ${jsonPath}`,
    value: (object, now) => CELLS[type](find(object)[0] ?? undefined, now),
  }
}

function scaleOf({ subresources }: CrdVersion): Scale<KubeObject> | undefined {
  if (!subresources?.scale) return undefined
  const { specReplicasPath, statusReplicasPath, labelSelectorPath } = subresources.scale
  return {
    specReplicas: keysOf(specReplicasPath),
    statusReplicas: keysOf(statusReplicasPath),
    selector(object) {
      const found = labelSelectorPath ? valueAt(object, keysOf(labelSelectorPath)) : undefined
      return found === undefined ? undefined : asText(found)
    },
  }
}

function replicaErrors(object: KubeObject, keys: readonly string[]): FieldError[] {
  const count = valueAt(object, keys) ?? 0
  const path = `.${keys.join('.')}`
  if (typeof count !== 'number' || !Number.isInteger(count) || count < 0)
    return [invalid(path, count, 'should be a non-negative integer')]
  return count > LARGEST_REPLICA_COUNT
    ? [invalid(path, count, `should be less than or equal to ${LARGEST_REPLICA_COUNT}`)]
    : []
}

function deprecationOf(spec: CrdSpec, { name, deprecated, deprecationWarning }: CrdVersion): string | undefined {
  if (!deprecated) return undefined
  const nameIn = (version: string) => `${spec.group}/${version} ${spec.names.kind}`
  const candidates = (spec.versions ?? [])
    .filter((other) => other.served && !other.deprecated)
    .map((other) => other.name)
  const [best] = [name, ...candidates].sort(compareVersions)
  return deprecationWarning ?? `${nameIn(name)} is deprecated${best && best !== name ? `; use ${nameIn(best)}` : ''}`
}

function versionOf(spec: CrdSpec, version: CrdVersion): KindVersion {
  const scale = scaleOf(version)
  let schema: Schema | undefined
  return {
    name: version.name,
    schema: () => (schema ??= structuralSchema(version.schema?.openAPIV3Schema ?? {})),
    unserved: !version.served,
    deprecation: deprecationOf(spec, version),
    hasStatus: version.subresources?.status !== undefined,
    scale,
    validate:
      scale && ((object) => [scale.specReplicas, scale.statusReplicas].flatMap((keys) => replicaErrors(object, keys))),
    columns: version.additionalPrinterColumns?.map(columnOf) ?? [{ ...ageColumn, type: 'date' }],
    selectable: version.selectableFields?.map(({ jsonPath }) => ({
      name: jsonPath.slice(1),
      value: (object) => asText(valueAt(object, keysOf(jsonPath)) ?? ''),
    })),
  }
}

/** The kind that a valid spec describes. */
export function customKind(spec: CrdSpec, identity: string | undefined): Kind {
  const versions = (spec.versions ?? [])
    .toSorted((a, b) => Number(b.storage) - Number(a.storage))
    .map((version) => versionOf(spec, version))
  return {
    ...spec.names,
    group: spec.group,
    namespaced: spec.scope === 'Namespaced',
    versions: versions as [KindVersion, ...KindVersion[]],
    identity,
    custom: true,
    // The instances of a resource graph act with their writer's rights.
    recordsAuthor: spec.names.categories?.includes(INSTANCE_CATEGORY),
    updateNeedsVersion: true,
    // Where status has a subresource, a write that can raise the generation has left it as it was.
    generationOf: ({ apiVersion, kind, metadata, ...content }) => content,
  }
}

function describe({ metadata, spec, status }: Crd): Kind | undefined {
  if (!isTrue(status.conditions, 'Established')) return undefined
  const { plural } = spec.names
  return {
    ...customKind({ ...spec, names: { ...status.acceptedNames, plural } }, metadata.uid),
    prepareCreate({ metadata: { name } }) {
      if (!metadata.deletionTimestamp) return
      throw errors.forbidden(
        { group: spec.group, resource: plural, name },
        'create not allowed while custom resource definition is terminating',
      )
    },
  }
}

const described = new WeakMap<Crd, Kind | undefined>()

/** The kind that a stored definition describes, once it is Established. The same object gives the same kind. */
export function kindOfCrd(crd: Crd): Kind | undefined {
  if (!described.has(crd)) described.set(crd, describe(crd))
  return described.get(crd)
}
