import { apiVersionOf, qualified } from '../../../apis/meta.js'
import type { HubClient } from '../hub-client.js'

export interface ServedKind {
  apiVersion: string
  group: string
  kind: string
  plural: string
  namespaced: boolean
  /** It has the subresource `scale`. */
  scales: boolean
}

interface DiscoveredResource {
  resource: string
  singularResource?: string
  shortNames?: string[]
  scope: string
  subresources?: { subresource: string }[]
  responseKind: { kind: string }
}

interface DiscoveredGroup {
  metadata: { name?: string }
  versions?: { version: string; resources?: DiscoveredResource[] }[]
}

const headers = { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' }

/**
 * Takes what kubectl takes: a kind, plural, singular or short name, with or without `.GROUP` or `.VERSION.GROUP`.
 * Always gives the preferred version, which is the one that Deliveries are rendered from.
 */
export async function resolveKind(hub: HubClient, word: string): Promise<ServedKind> {
  const [wanted = '', ...rest] = word.toLowerCase().split('.')
  const lists = await Promise.all(
    ['/api', '/apis'].map((path) => hub.request<{ items: DiscoveredGroup[] }>('GET', path, { headers })),
  )
  for (const { metadata, versions = [] } of lists.flatMap((list) => list.items)) {
    const group = metadata.name ?? ''
    if (!['', group, ...versions.map(({ version }) => qualified(version, group))].includes(rest.join('.'))) continue
    for (const { version, resources = [] } of versions) {
      for (const { resource, singularResource, shortNames = [], scope, subresources = [], responseKind } of resources) {
        const { kind } = responseKind
        if (![resource, singularResource, kind.toLowerCase(), ...shortNames].includes(wanted)) continue
        return {
          apiVersion: apiVersionOf(group, version),
          group,
          kind,
          plural: resource,
          namespaced: scope === 'Namespaced',
          scales: subresources.some(({ subresource }) => subresource === 'scale'),
        }
      }
    }
  }
  throw new Error(`the workspace ${hub.path} has no kind "${word}"; \`kubectl api-resources\` lists its kinds`)
}
