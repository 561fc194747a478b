import type { IncomingHttpHeaders } from 'node:http'
import { AUTHENTICATED_GROUP, isHubAdmin, type ResourceRight, type User } from '../registry/authority.js'
import { errors } from '../runtime/errors.js'
import { setOwn } from '../runtime/json.js'
import { accountGroups, parseAccountUserName } from './accounts.js'

/** Whom a request's `Impersonate-` headers name. */
export type Disguise = Pick<User, 'name' | 'groups' | 'uid' | 'extra'>

const EXTRA_PREFIX = 'impersonate-extra-'
const AUTHENTICATION_GROUP = 'authentication.k8s.io'
const UNAUTHENTICATED_GROUP = 'system:unauthenticated'

function decoded(key: string): string {
  try {
    return decodeURIComponent(key)
  } catch {
    return key
  }
}

/** Reads the raw headers, because Node joins repeated ones with commas, which a name may hold too. */
export function readDisguise(request: { headers: IncomingHttpHeaders; rawHeaders: string[] }): Disguise | undefined {
  const headers = Object.keys(request.headers).filter((name) => name.startsWith('impersonate-'))
  if (headers.length === 0) return undefined
  const values = new Map<string, string[]>(headers.map((name) => [name, []]))
  for (let i = 0; i < request.rawHeaders.length; i += 2) {
    const [name = '', value = ''] = request.rawHeaders.slice(i, i + 2)
    values.get(name.toLowerCase())?.push(Buffer.from(value, 'latin1').toString())
  }
  const extra: Record<string, string[]> = {}
  for (const [header, found] of values) {
    if (header.startsWith(EXTRA_PREFIX)) setOwn(extra, decoded(header.slice(EXTRA_PREFIX.length)), found)
  }
  const [name, uid] = [values.get('impersonate-user')?.[0], values.get('impersonate-uid')?.[0] || undefined]
  const groups = values.get('impersonate-group') ?? []
  const hasExtra = Object.keys(extra).length > 0
  if (name) return { name, groups, uid, extra: hasExtra ? extra : undefined }
  if (uid || hasExtra || groups.length > 0) throw errors.badRequest('a group, UID or extra needs Impersonate-User too')
  return undefined
}

export function rightsToWear({ name, groups, uid, extra = {} }: Disguise): ResourceRight[] {
  const account = parseAccountUserName(name)
  return [
    account ? { group: '', resource: 'serviceaccounts', ...account } : { group: '', resource: 'users', name },
    ...groups.map((name) => ({ group: '', resource: 'groups', name })),
    ...Object.entries(extra).flatMap(([subresource, values]) =>
      values.map((name) => ({ group: AUTHENTICATION_GROUP, resource: 'userextras', subresource, name })),
    ),
    ...(uid ? [{ group: AUTHENTICATION_GROUP, resource: 'uids', name: uid }] : []),
  ].map((right) => ({ verb: 'impersonate', ...right }))
}

/** Only a hub admin can become a user whom other workspaces know too. Anyone else's disguise is made in `cluster`. */
export function wear(disguise: Disguise, real: User, cluster: string | undefined): User {
  const account = parseAccountUserName(disguise.name)
  const asked = account && disguise.groups.length === 0 ? accountGroups(account.namespace) : disguise.groups
  const implied = disguise.name === 'system:anonymous' ? UNAUTHENTICATED_GROUP : AUTHENTICATED_GROUP
  const groups = asked.includes(implied) || asked.includes(UNAUTHENTICATED_GROUP) ? asked : [...asked, implied]
  return { ...disguise, groups, home: isHubAdmin(real) && !account ? undefined : cluster, impersonatedBy: real }
}
