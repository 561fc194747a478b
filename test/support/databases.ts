/** Widgets that stand for databases: each asks for a connection Secret. */
import { canonicalName, CONNECTIONS_NAMESPACE } from '../../apis/cellplane/connections.js'
import { object, text, widgetOf } from './crds.js'
import { objectsIn } from './synced-pair.js'

export const DATABASE_SPEC = object({
  size: text,
  writeConnectionSecretToRef: object({ name: text, namespace: text }),
})

export const password = (value) => ({ password: Buffer.from(value).toString('base64') })
export const passwordOf = (secret) => secret && Buffer.from(secret.data.password, 'base64').toString()
export const holds = (value) => (secret) => passwordOf(secret) === value

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => [{ apiVersion, kind, name, uid }]

/** The objects of one namespace, on the hub or on a cluster, with short ways to its databases. */
export function databasesIn(request, group, namespace) {
  const objects = objectsIn(request, namespace, { widgets: `apis/${group}/v1` })
  const canonicals = objectsIn(request, CONNECTIONS_NAMESPACE)
  const manifest = (name, writeConnectionSecretToRef, annotations = undefined) =>
    widgetOf(group, { writeConnectionSecretToRef }, { metadata: { name, annotations } })
  const nameOf = (name) => canonicalName({ group, resource: 'widgets', namespace, name })
  return {
    ...objects,
    namespace,
    canonicals,
    manifest,
    canonicalName: nameOf,
    canonical: (name) => `secrets/${nameOf(name)}`,
    order: (...args: Parameters<typeof manifest>) => objects.create('widgets', manifest(...args)),
    /** The first Event with this reason about the database. */
    async warning(name, reason) {
      const isIt = (event) => event.reason === reason && event.involvedObject.name === name
      return (await objects.until('events', ({ items }) => items.some(isIt))).items.find(isIt).message
    },
  }
}
