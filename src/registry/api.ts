import { GROUP } from '../../apis/cellplane/names.js'
import { apiVersionOf, type KubeObject } from '../../apis/meta.js'
import { ApiError, type Subject } from '../runtime/errors.js'
import { clone } from '../runtime/json.js'
import { coerceBuiltIn } from './coerce.js'
import type { Kind, KindVersion, Scale } from './kind.js'
import { pruneUnknown } from './structural/index.js'

/** A kind, as seen through one of its versions. */
export interface Api {
  kind: Kind
  version: KindVersion
  group: string
  apiVersion: string
  isStorage: boolean
  hasStatus: boolean
  scale?: Scale<KubeObject>
}

const apisByKind = new WeakMap<Kind, readonly Api[]>()

/** Every version of the kind, served or not, the storage version first. */
export function apisOf(kind: Kind): readonly Api[] {
  let apis = apisByKind.get(kind)
  if (!apis) {
    apis = kind.versions.map((version, i) => {
      const group = version.group ?? kind.group
      const { hasStatus = kind.hasStatus ?? false, scale = kind.scale } = version
      return {
        kind,
        version,
        group,
        apiVersion: apiVersionOf(group, version.name),
        isStorage: i === 0,
        hasStatus,
        scale,
      }
    })
    apisByKind.set(kind, apis)
  }
  return apis
}

export const storageApi = (kind: Kind): Api => apisOf(kind)[0] as Api

export const findApi = (kind: Kind, apiVersion: string): Api | undefined =>
  apisOf(kind).find((api) => api.apiVersion === apiVersion)

export const subjectOf = (api: Api, name?: string): Subject => ({ group: api.group, resource: api.kind.plural, name })

/** Converts an object of any version, which it may alter. A version that is gone differed in its name alone. */
export function toStorage(kind: Kind, object: KubeObject): KubeObject {
  const converted = findApi(kind, object.apiVersion)?.version.conversion?.toStorage(object) ?? object
  converted.apiVersion = storageApi(kind).apiVersion
  return converted
}

/** Marks, with the reason, an object that a conversion rule failed on, and so may lack fields. */
export const CONVERSION_ERROR = `${GROUP}/conversion-error`

/** What readers get where a rule fails, so that one object cannot hold up a list: the fields that need no rule. */
export function unconverted({ apiVersion, version }: Api, original: KubeObject, error: unknown): KubeObject {
  if (!(error instanceof ApiError)) throw error
  const object = { ...clone(original), apiVersion }
  pruneUnknown(object, version.schema())
  object.metadata.annotations = { ...object.metadata.annotations, [CONVERSION_ERROR]: error.message }
  return object
}

/** Converts an object of the storage version, which it leaves alone but may share parts with. */
export function fromStorage(api: Api, object: KubeObject): KubeObject {
  const { kind, isStorage, version, apiVersion } = api
  if (isStorage) return object
  if (kind.custom && !version.conversion && version.schema() !== kind.versions[0].schema()) {
    const pruned = { ...clone(object), apiVersion }
    pruneUnknown(pruned, version.schema())
    return pruned
  }
  if (!version.conversion) return { ...object, apiVersion }
  try {
    const converted = { ...version.conversion.fromStorage(clone(object)), apiVersion }
    if (!kind.custom) coerceBuiltIn(converted, version.schema())
    return converted
  } catch (error) {
    if (!kind.custom) throw error
    return unconverted(api, object, error)
  }
}
