/** Gathers a resource's `connectionDetails` into a Secret. */
import { askedName, canonicalName, CONNECTIONS_NAMESPACE } from '../../../../apis/cellplane/connections.js'
import type { Detail } from '../../../../apis/kro/definition.js'
import type { KubeObject } from '../../../../apis/meta.js'
import { storageApi } from '../../../registry/api.js'
import { secretKind } from '../../../registry/kinds/core/secret.js'
import { canonicalJson, valueAt } from '../../../runtime/json.js'
import { ensureConnectionsNamespace, ownerOf, writeCanonical } from '../../connections/canonical.js'
import type { GraphNode } from '../compile/resource.js'
import { GraphError, Pending } from '../faults.js'
import { canonicalSite } from '../sites/hub.js'
import { settled } from './batches.js'
import { readObjects, type Item } from './objects.js'
import { labelOf, type Pass } from './pass.js'

const STEP = /(?:^|\.)([^.[\]]+)|\[([^[\]]+)\]/gy

/** As Crossplane writes it: `spec.ports[0].port`, `data[tls.crt]`. */
function stepsOf(fieldPath: string): string[] {
  const matches = [...fieldPath.matchAll(STEP)]
  if (matches.map(([text]) => text).join('') !== fieldPath) throw new GraphError(`"${fieldPath}" is no field path`)
  return matches.map(([, name, key = '']) => name ?? key.replace(/^(['"])(.*)\1$/, '$2'))
}

/** In base64. */
function fieldOf(object: KubeObject, fieldPath: string): string {
  const steps = stepsOf(fieldPath)
  const value = steps.reduce<unknown>(
    (at, step) => (Array.isArray(at) ? at[Number(step)] : valueAt(at, [step])),
    object,
  )
  if (value === undefined || value === null) throw new Pending(`${labelOf(object)} has no ${fieldPath} yet`)
  const text = typeof value === 'string' ? value : canonicalJson(value)
  const isEncoded = object.apiVersion === 'v1' && object.kind === 'Secret' && steps[0] === 'data' && text === value
  return isEncoded ? text : Buffer.from(text).toString('base64')
}

async function entryOf(pass: Pass, id: string, item: Item, detail: Detail): Promise<[string, string]> {
  const { apiVersion, kind, name, namespace = item.object.metadata.namespace } = detail
  const [source = item.object] =
    apiVersion && kind ? await readObjects(pass, id, item, { apiVersion, kind }, { name, namespace }) : []
  return [detail.toConnectionSecretKey, fieldOf(source, String(detail.fieldPath))]
}

/** Throws Pending, and writes nothing, until every field is there. */
export async function publishDetails(pass: Pass, node: GraphNode, item: Item): Promise<void> {
  if (!node.details) return
  const { reach, hub, instance } = pass
  const { client, cluster } = reach
  const { id } = node
  const { object } = item
  const { connectionDetails, writeConnectionSecretToRef: reference } = await node.details.render(item.bindings)
  const data = Object.fromEntries(await settled(connectionDetails.map((detail) => entryOf(pass, id, item, detail))))

  const isOnHub = item.site === hub
  const kind = isOnHub && node.template ? (await hub.apiOf(object)).kind : undefined
  const name = String(reference?.name ?? item.asked ?? `${object.metadata.name}-cd`)
  const [first, second] = isOnHub ? [object, instance] : [instance, object]
  const namespace = first.metadata.namespace ?? second.metadata.namespace
  if (!namespace)
    throw new GraphError('connection details need a namespace, which neither the resource nor the instance has')
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace }, data }

  if (kind?.custom && kind.namespaced && name === askedName(object)) {
    // The object asks for this Secret itself, so the hub keeps its copy.
    await reach.author.require('create', storageApi(secretKind), secret.metadata)
    pass.claim(id, `details ${namespace}/${name}`, labelOf(secret))
    const owner = ownerOf(kind, object.metadata)
    reach.attention.watch(secretKind, { cluster, namespace: CONNECTIONS_NAMESPACE, name: canonicalName(owner) })
    return writeCanonical(client, cluster, { kind, object }, { data })
  }
  await pass.put(id, hub, secret)
  await ensureConnectionsNamespace(client, cluster)
  const metadata = { name: canonicalName(ownerOf(secretKind, secret.metadata)), namespace: CONNECTIONS_NAMESPACE }
  await pass.put(id, canonicalSite(reach), { ...secret, metadata })
}
