import { apiVersionOfOffer, type Negotiated, type Shape } from '../../apis/cellplane/syncer-protocol.js'
import { splitApiVersion } from '../../apis/meta.js'
import type { SyncedResource } from '../../apis/workload/sync-target.js'
import { incompatibility } from '../../schemas/shape.js'
import { lookUp, servedVersions, type Discovery, type Endpoint } from './discovery.js'

type Offer = Pick<SyncedResource, 'group' | 'resource' | 'versions'>

export interface Agreement {
  answer: Negotiated
  /** Unset if the resource is Incompatible. */
  endpoint?: Endpoint
}

/** Each gives undefined for a shape that could not be read. */
interface Shapes {
  hub(version: string): Shape | 'absent' | undefined
  cluster(endpoint: Endpoint): Shape | undefined
}

export const lookUpOffer = (discovery: Discovery, { group, resource }: Offer, version: string) =>
  lookUp(discovery, apiVersionOfOffer(group, version), resource)

/** The first offered version that is served and compatible. Undefined if doubt about a version stands in the way. */
export function chooseVersion(offer: Offer, discovery: Discovery, shapes: Shapes): Agreement | undefined {
  const { group, resource, versions } = offer
  const unserved: string[] = []
  const clashes: string[] = []
  for (const version of versions) {
    const endpoint = lookUpOffer(discovery, offer, version)
    if (endpoint === 'unknown') return undefined
    if (endpoint === 'absent') {
      unserved.push(version)
      continue
    }
    const [hub, shape] = [shapes.hub(version), shapes.cluster(endpoint)]
    if (!hub || !shape) return undefined
    const clash = hub === 'absent' ? 'the hub has no schema' : incompatibility(hub, shape)
    if (clash) {
      clashes.push(`in ${version}, ${clash}`)
      continue
    }
    const passedOver = unserved.length > 0 ? [`the cluster does not serve ${unserved.join(', ')}`] : []
    const message = [...passedOver, ...clashes].join('; ') || undefined
    return {
      endpoint,
      answer: { group, resource, versions, state: 'Accepted', negotiatedVersion: version, message, shape },
    }
  }

  const served = servedVersions(discovery, offer).map(({ apiVersion }) => splitApiVersion(apiVersion).version)
  const sides = [`the hub offers ${listOf(versions)}`, `the cluster serves ${listOf(served)}`]
  return { answer: { group, resource, versions, state: 'Incompatible', message: [...sides, ...clashes].join('; ') } }
}

const listOf = (versions: readonly string[]) => versions.join(', ') || 'no version'
