/** The hub's own built-in kinds, held to what one Kubernetes release serves. */
import { apiVersionOf, type KubeObject } from '../../../apis/meta.js'
import { builtInSchema, isServedBy, type Release } from '../../../schemas/index.js'
import { builtInVersion } from '../../registry/built-in-version.js'
import type { Kind, KindVersion } from '../../registry/kind.js'
import { builtInKinds } from '../../registry/kinds/index.js'
import { clone, isObject } from '../../runtime/json.js'

export const nodeKind: Kind = {
  group: '',
  kind: 'Node',
  plural: 'nodes',
  shortNames: ['no'],
  namespaced: false,
  versions: [builtInVersion('v1', 'Node')],
}

/** Fields of a spec that are in the release's schema but behind a feature gate, so that it drops them in silence. */
const GATED: { release: Release; kind: string; field: string }[] = [
  { release: '1.20', kind: 'Job', field: 'ttlSecondsAfterFinished' },
  { release: '1.24', kind: 'CronJob', field: 'timeZone' },
]

function versionIn(release: Release, { group, kind }: Kind, version: KindVersion): KindVersion {
  const apiVersion = apiVersionOf(version.group ?? group, version.name)
  if (!isServedBy(release, apiVersion, kind)) return { ...version, unserved: true }
  return { ...version, deprecation: undefined, schema: () => builtInSchema(apiVersion, kind, release) }
}

function kindIn(release: Release, kind: Kind): Kind {
  const [storage, ...others] = kind.versions
  const gated = GATED.filter((gate) => gate.release === release && gate.kind === kind.kind)
  // The release's schema removes the defaults of fields that it lacks, which the kind's checks count on.
  const withDefaults = (object: KubeObject) => {
    const copy = clone(object)
    kind.defaults?.(copy)
    return copy
  }
  return {
    ...kind,
    versions: [versionIn(release, kind, storage), ...others.map((version) => versionIn(release, kind, version))],
    defaults(object) {
      kind.defaults?.(object)
      for (const { field } of gated) if (isObject(object.spec)) delete object.spec[field]
    },
    validate: (object, old) => kind.validate?.(withDefaults(object), old && withDefaults(old)) ?? [],
  }
}

export function kindsOf(release: Release): Kind[] {
  return [...builtInKinds, nodeKind]
    .map((kind) => kindIn(release, kind))
    .filter(({ versions }) => versions.some(({ unserved }) => !unserved))
}
