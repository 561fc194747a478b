/** The documents under /api and /apis, in the aggregated form and in the older one of a document per version. */
import { apiVersionOf } from '../../apis/meta.js'
import type { Kind, KindVersion } from '../registry/kind.js'
import type { Action } from './exchange.js'
import { pathOf, servedVersions, type ServedResource, type ServedVersion } from './served-resources.js'

const AGGREGATED_GROUP = 'apidiscovery.k8s.io'
const AGGREGATED_KIND = 'APIGroupDiscoveryList'
const AGGREGATED_TYPE = `application/json;g=${AGGREGATED_GROUP};v=v2;as=${AGGREGATED_KIND}`

const singularOf = (kind: Kind): string => kind.singular ?? kind.kind.toLowerCase()

/** kubectl warns of a short name that two groups share, so a kind's former group has none. */
const aliasesOf = ({ shortNames, categories }: Kind, { group, deprecation }: KindVersion) => ({
  shortNames: shortNames?.length && !(group && deprecation) ? shortNames : undefined,
  categories: categories?.length ? categories : undefined,
})

/** The first type that the client names and that we can write decides. */
function wantsAggregated(accept: string): boolean {
  for (const range of accept.split(',')) {
    const [type, ...parameters] = range.split(';').map((part) => part.trim())
    if (type !== 'application/json' && type !== '*/*') continue
    if (!parameters.some((parameter) => parameter.startsWith('as='))) return false
    const needed = [`g=${AGGREGATED_GROUP}`, 'v=v2', `as=${AGGREGATED_KIND}`]
    if (needed.every((parameter) => parameters.includes(parameter))) return true
  }
  return false
}

function byGroup(versions: ServedVersion[]): [string, ServedVersion[]][] {
  const groups = new Map<string, ServedVersion[]>()
  for (const served of versions) groups.set(served.group, [...(groups.get(served.group) ?? []), served])
  return [...groups]
}

function aggregatedResource({ group, version }: ServedVersion, resource: ServedResource) {
  const { kind, verbs, subresources } = resource
  const responseKind = kind.custom ? { group, version, kind: kind.kind } : { group: '', version: '', kind: kind.kind }
  const parts = subresources.map((part) => ({
    subresource: part.name,
    responseKind: part.otherKind ?? responseKind,
    verbs: part.verbs,
  }))
  return {
    resource: kind.plural,
    responseKind,
    scope: kind.namespaced ? 'Namespaced' : 'Cluster',
    singularResource: singularOf(kind),
    verbs,
    ...aliasesOf(kind, resource.version),
    subresources: parts.length > 0 ? parts : undefined,
  }
}

function aggregated(versions: ServedVersion[]) {
  const items = byGroup(versions).map(([group, members]) => ({
    metadata: { name: group || undefined },
    versions: members.map((served) => ({
      version: served.version,
      resources: served.resources.map((resource) => aggregatedResource(served, resource)),
      freshness: 'Current',
    })),
  }))
  return { kind: AGGREGATED_KIND, apiVersion: `${AGGREGATED_GROUP}/v2`, metadata: {}, items }
}

function groupEntry([name, members]: [string, ServedVersion[]]) {
  const versions = members.map(({ version }) => ({ groupVersion: apiVersionOf(name, version), version }))
  return { name, versions, preferredVersion: versions[0] }
}

function resourceList({ group, version, resources }: ServedVersion) {
  const entries = resources.flatMap(({ kind, version, verbs, subresources }) => {
    const common = { namespaced: kind.namespaced, kind: kind.kind }
    return [
      { name: kind.plural, singularName: singularOf(kind), ...common, verbs, ...aliasesOf(kind, version) },
      ...subresources.map((part) => ({
        name: `${kind.plural}/${part.name}`,
        singularName: '',
        ...common,
        ...(part.otherKind?.version ? part.otherKind : { kind: part.otherKind?.kind ?? kind.kind }),
        verbs: part.verbs,
      })),
    ]
  })
  const apiVersion = group ? 'v1' : undefined
  return { kind: 'APIResourceList', apiVersion, groupVersion: apiVersionOf(group, version), resources: entries }
}

function legacy(versions: ServedVersion[], segments: readonly string[], host: string): object | undefined {
  const path = segments.join('/')
  if (path === 'apis') return { kind: 'APIGroupList', apiVersion: 'v1', groups: byGroup(versions).map(groupEntry) }
  if (path === 'api') {
    const serverAddressByClientCIDRs = [{ clientCIDR: '0.0.0.0/0', serverAddress: host }]
    return { kind: 'APIVersions', versions: versions.map(({ version }) => version), serverAddressByClientCIDRs }
  }
  const group = byGroup(versions).find(([name]) => `apis/${name}` === path)
  if (group) return { kind: 'APIGroup', apiVersion: 'v1', ...groupEntry(group) }
  const served = versions.find((candidate) => pathOf(candidate) === path)
  return served && resourceList(served)
}

/** The answer to a GET of the path, such as `['apis', 'apps', 'v1']`, or undefined if there is nothing there. */
export function discoveryDocument(
  kinds: readonly Kind[],
  segments: readonly string[],
  accept: string,
  host: string,
  actions: readonly Action[] = [],
): { contentType: string; body: object } | undefined {
  const versions = servedVersions(kinds, actions).filter(({ group }) => (group ? 'apis' : 'api') === segments[0])
  if (segments.length === 1 && wantsAggregated(accept))
    return { contentType: AGGREGATED_TYPE, body: aggregated(versions) }
  const body = legacy(versions, segments, host)
  return body && { contentType: 'application/json', body }
}
