import { getOwn, isObject } from '../../../../runtime/json.js'
import type { PodSpec } from '../types.js'
import { containersOf } from './walk.js'

/** Vendors' volume sources all name their credentials in one of these ways. */
function secretsOfSource(source: unknown): unknown[] {
  if (!isObject(source)) return []
  const references = [source.secretRef, source.nodePublishSecretRef].filter(isObject)
  return [source.secretName, ...references.map((reference) => getOwn(reference, 'name'))]
}

/** What a Pod needs from its namespace, each once. An optional reference counts: without it the Pod runs otherwise. */
export function referencesOf(spec: PodSpec) {
  const { volumes = [], imagePullSecrets = [] } = spec
  const containers = containersOf(spec)
  const variables = containers.flatMap(({ env = [] }) => env.flatMap(({ valueFrom }) => valueFrom ?? []))
  const sets = containers.flatMap(({ envFrom = [] }) => envFrom)
  const projections = volumes.flatMap(({ projected }) => projected?.sources ?? [])
  const named = <K extends string>(kind: K, names: unknown[]) =>
    [...new Set(names)].flatMap((name) => (typeof name === 'string' && name ? { kind, name } : []))
  const nameOf = (reference: { name?: string } | undefined) => reference?.name
  return [
    ...named('ConfigMap', [
      ...variables.map(({ configMapKeyRef }) => nameOf(configMapKeyRef)),
      ...sets.map(({ configMapRef }) => nameOf(configMapRef)),
      ...[...volumes, ...projections].map(({ configMap }) => nameOf(configMap)),
    ]),
    ...named('Secret', [
      ...variables.map(({ secretKeyRef }) => nameOf(secretKeyRef)),
      ...sets.map(({ secretRef }) => nameOf(secretRef)),
      ...projections.map(({ secret }) => nameOf(secret)),
      ...volumes.flatMap((volume) => Object.values(volume).flatMap(secretsOfSource)),
      ...imagePullSecrets.map(nameOf),
    ]),
    ...named('ServiceAccount', [spec.serviceAccountName || 'default']),
    ...named(
      'PersistentVolumeClaim',
      volumes.map(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName),
    ),
  ]
}
