import type { VersionConversion } from '../../../../../apis/apis/api-conversion.js'
import type { KubeObject } from '../../../../../apis/meta.js'
import { ApiError, errors } from '../../../../runtime/errors.js'
import { forbidden, type FieldError } from '../../../../runtime/field-errors.js'
import { clone, jsonEqual } from '../../../../runtime/json.js'
import { CONVERSION_ERROR } from '../../../api.js'
import type { Conversion, Kind, KindVersion } from '../../../kind.js'
import { keysOf, schemaAt } from './paths.js'
import { carryStatus, isOfStatus, preservedFor, preserveFor, versionsPreservedIn } from './preserved.js'
import { Step } from './step.js'

type Rules = readonly VersionConversion[]

/** The fewest steps that the rules give. With none, fields keep their places. */
function routeBetween(start: KindVersion, end: KindVersion, { versions }: Kind, conversions: Rules): Step[] {
  const routes = new Map<KindVersion, Step[]>([[start, []]])
  for (const [from, route] of routes) {
    for (const conversion of conversions) {
      const to = conversion.from === from.name && versions.find(({ name }) => name === conversion.to)
      if (to && !routes.has(to)) routes.set(to, [...route, new Step(from, to, conversion)])
    }
  }
  return routes.get(end) ?? [new Step(start, end)]
}

const failureOf = ({ metadata }: KubeObject) => metadata?.annotations?.[CONVERSION_ERROR]

/** Removes the preserved values, and names those that meant something. */
function shedPreserved(object: KubeObject, { versions }: Kind): string[] {
  return versionsPreservedIn(object).flatMap((name) => {
    const values = preservedFor(object, name)
    const schema = versions.find((version) => version.name === name)?.schema() ?? {}
    preserveFor(object, name, [])
    return values
      .filter(([path, value]) => !jsonEqual(value, schemaAt(schema, keysOf(path))?.default))
      .map(([path]) => path)
  })
}

function conversionOf(version: KindVersion, kind: Kind, conversions: Rules): Conversion<KubeObject> {
  const [storage] = kind.versions
  const [inward, outward] = [
    routeBetween(version, storage, kind, conversions),
    routeBetween(storage, version, kind, conversions),
  ]
  const along = (route: Step[]) => (object: KubeObject) => {
    for (const step of route) step.convert(object)
    return object
  }
  return {
    toStorage: along(inward),
    fromStorage: along(outward),
    forTarget(object) {
      const failure = failureOf(object)
      if (failure) throw errors.unprocessable(failure)
      // Of what the storage version holds, the steps tell what is lost; a preserved value may have been read as well.
      const lost = outward.flatMap((step) => step.convert(object))
      preserveFor(object, storage.name, [])
      return {
        object,
        lost: [...new Set([...lost, ...shedPreserved(object, kind)])].filter((path) => !isOfStatus(path)),
      }
    },
  }
}

/** What was read without some of its fields must not be written back. It may still be deleted. */
function refuseUnconverted(object: KubeObject): FieldError[] {
  const failure = object.metadata.deletionTimestamp ? undefined : failureOf(object)
  const advice = 'write the object in another version, or in full and without this annotation'
  return failure ? [forbidden(`metadata.annotations[${CONVERSION_ERROR}]`, `${failure}; ${advice}`)] : []
}

function unreadableIn({ conversion, unserved }: KindVersion, object: KubeObject): string[] {
  try {
    if (!unserved) conversion?.fromStorage(clone(object))
    return []
  } catch (error) {
    if (error instanceof ApiError) return [error.message]
    throw error
  }
}

export function convertingKind(kind: Kind, conversions: Rules): Kind {
  const converting = (version: KindVersion) => ({ ...version, conversion: conversionOf(version, kind, conversions) })
  const [storage, ...rest] = kind.versions
  const others = rest.map(converting)
  return {
    ...kind,
    versions: [converting(storage), ...others],
    carryStatus,
    validate: refuseUnconverted,
    warnings: (object) => others.flatMap((version) => unreadableIn(version, object)),
  }
}
