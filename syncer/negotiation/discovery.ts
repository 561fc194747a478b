import { apiVersionOf, splitApiVersion, type GroupResource } from '../../apis/meta.js'
import { hasCode, type ApiClient } from '../../src/runtime/client.js'
import { ApiError } from '../../src/runtime/errors.js'

/** One version of one resource, as a cluster serves it. */
export interface Endpoint {
  apiVersion: string
  resource: string
  kind: string
  namespaced: boolean
}

export interface Discovery {
  /** By API version, the cluster's preferred ones first. */
  served: Map<string, Endpoint[]>
  /** The API versions that are listed but do not answer. */
  broken: string[]
  /** False while the API server starts or stops, when it may leave out what it has. */
  ready: boolean
}

export const apiPath = (apiVersion: string): string => `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`

/** 'absent' only where the cluster can be believed. */
export function lookUp(discovery: Discovery, apiVersion: string, resource: string): Endpoint | 'absent' | 'unknown' {
  const endpoint = discovery.served.get(apiVersion)?.find((candidate) => candidate.resource === resource)
  return endpoint ?? (discovery.ready && !discovery.broken.includes(apiVersion) ? 'absent' : 'unknown')
}

export function servedVersions(discovery: Discovery, { group, resource }: GroupResource): Endpoint[] {
  const ofGroup = [...discovery.served].filter(([apiVersion]) => splitApiVersion(apiVersion).group === group)
  return ofGroup.flatMap(([, endpoints]) => endpoints.filter((endpoint) => endpoint.resource === resource))
}

/** Whether the cluster surely has no version of the resource, and so no object of it. */
export function lacksResource(discovery: Discovery, resource: GroupResource): boolean {
  const doubtful = discovery.broken.some((apiVersion) => splitApiVersion(apiVersion).group === resource.group)
  return discovery.ready && !doubtful && servedVersions(discovery, resource).length === 0
}

interface AggregatedGroup {
  metadata?: { name?: string }
  versions?: {
    version: string
    freshness?: string
    resources?: { resource: string; responseKind?: { kind: string }; scope: string }[]
  }[]
}

/** The answer of /api or /apis: `items` from servers with aggregated discovery, else `versions` or `groups`. */
interface Root {
  items?: AggregatedGroup[]
  versions?: string[]
  groups?: { versions: { groupVersion: string }[] }[]
}

interface ResourceList {
  resources?: { name: string; kind: string; namespaced: boolean }[]
}

/** An API version with its endpoints, or with none if it does not answer. */
type Listing = [apiVersion: string, endpoints: Endpoint[] | undefined]

const ACCEPT = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json'
const TIMEOUT_MS = 10_000
const LISTINGS_AT_ONCE = 16

function listingsOf({ metadata, versions = [] }: AggregatedGroup): Listing[] {
  return versions.map(({ version, freshness, resources = [] }) => {
    const apiVersion = apiVersionOf(metadata?.name ?? '', version)
    const endpoints = resources.map(({ resource, responseKind, scope }) => {
      return { apiVersion, resource, kind: responseKind?.kind ?? '', namespaced: scope === 'Namespaced' }
    })
    return [apiVersion, freshness === 'Stale' ? undefined : endpoints]
  })
}

async function readListing(client: ApiClient, apiVersion: string): Promise<Listing> {
  const request = client.request<ResourceList>('GET', apiPath(apiVersion), { timeoutMs: TIMEOUT_MS })
  const list = await request.catch(() => undefined)
  const endpoints = list?.resources?.map(({ name, kind, namespaced }) => ({
    apiVersion,
    resource: name,
    kind,
    namespaced,
  }))
  return [apiVersion, endpoints]
}

async function readRoot(client: ApiClient, path: string): Promise<Listing[]> {
  const root = await client.request<Root>('GET', path, { headers: { accept: ACCEPT }, timeoutMs: TIMEOUT_MS })
  if (root.items) return root.items.flatMap(listingsOf)
  const named = root.versions ?? root.groups?.flatMap((group) => group.versions.map((entry) => entry.groupVersion))
  if (!named) throw new Error(`the answer of ${path} is not a discovery document`)
  const listings: Listing[] = []
  for (let i = 0; i < named.length; i += LISTINGS_AT_ONCE) {
    const batch = named.slice(i, i + LISTINGS_AT_ONCE)
    listings.push(...(await Promise.all(batch.map((apiVersion) => readListing(client, apiVersion)))))
  }
  return listings
}

async function isReady(client: ApiClient): Promise<boolean> {
  try {
    await client.text('GET', '/readyz', { headers: { accept: '*/*' }, timeoutMs: TIMEOUT_MS })
    return true
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    // Some gateways hide the path, and then there is nothing to wait for.
    return hasCode(error, 403, 404)
  }
}

/** Throws unless at least the lists of groups can be read. */
export async function discover(client: ApiClient): Promise<Discovery> {
  const discovery: Discovery = { served: new Map(), broken: [], ready: await isReady(client) }
  for (const [apiVersion, endpoints] of [...(await readRoot(client, '/api')), ...(await readRoot(client, '/apis'))]) {
    if (endpoints) discovery.served.set(apiVersion, endpoints)
    else discovery.broken.push(apiVersion)
  }
  return discovery
}
