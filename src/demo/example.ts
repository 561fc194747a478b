import { readFile } from 'node:fs/promises'
import { assignments, type Assignment } from '../../apis/cellplane/assignment.js'
import { deliveries, type Delivery } from '../../apis/cellplane/delivery.js'
import type { KubeObject } from '../../apis/meta.js'
import { placements } from '../../apis/scheduling/placement.js'
import { hubKinds } from '../hub/index.js'
import type { ApiClient } from '../runtime/client.js'
import { hasReason } from '../runtime/errors.js'
import { resourcePath } from '../runtime/resource-path.js'
import { parseYamlDocuments } from '../runtime/yaml.js'
import { examplePath } from '../runtime/package-files.js'

export const EXAMPLE_NAMESPACE = 'shop'

/** An object of the example, with its Delivery to each target that has one. */
export interface Placed {
  object: KubeObject
  deliveries: Delivery[]
}

const everywhere: KubeObject = {
  apiVersion: placements.apiVersion,
  kind: placements.kind,
  metadata: { name: 'default' },
  spec: { numberOfTargets: 'All' },
}

/** What an earlier run made stays as the user left it. */
export async function createUnlessPresent(hub: ApiClient, object: KubeObject): Promise<void> {
  const plural = hubKinds.find(({ kind }) => kind === object.kind)?.plural ?? ''
  const path = resourcePath({ apiVersion: object.apiVersion, plural }, { namespace: object.metadata.namespace })
  await hub.request('POST', path, { body: object }).catch((error) => {
    if (!hasReason(error, 'AlreadyExists')) throw error
  })
}

/** Gives the objects inside the example's namespace. */
export async function createExample(hub: ApiClient): Promise<KubeObject[]> {
  const objects = (await parseYamlDocuments(await readFile(examplePath('shop.yaml'), 'utf8'))) as KubeObject[]
  for (const object of [everywhere, ...objects]) await createUnlessPresent(hub, object)
  return objects.filter(({ metadata }) => metadata.namespace)
}

/** `settled` once every assigned target has answered for every object. */
export async function readProgress(
  hub: ApiClient,
  objects: KubeObject[],
): Promise<{ placed: Placed[]; settled: boolean }> {
  const place = { namespace: EXAMPLE_NAMESPACE }
  const assigned = (await hub.list<Assignment>(resourcePath(assignments, place))).items
  const { items } = await hub.list<Delivery>(resourcePath(deliveries, place))
  const placed = objects.map((object) => ({
    object,
    deliveries: items.filter(
      ({ spec }) => spec.object.kind === object.kind && spec.object.name === object.metadata.name,
    ),
  }))
  const hasAnswered = (target: string) =>
    placed.every((one) =>
      one.deliveries.some(({ spec, status }) => spec.target === target && status.phase !== 'Pending'),
    )
  return { placed, settled: assigned.length > 0 && assigned.every(({ status }) => status.targets.every(hasAnswered)) }
}
