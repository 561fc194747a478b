/** Chooses requests on a few contested keys, sends them, and says what came of each. */
import type { Outcome, Request, Version } from '../model/history.js'
import type { Random } from '../random.js'
import { type Door, versionOf } from './door.js'

export const KEYS = ['a', 'b', 'c', 'd', 'e', 'f']

/** `expected` is the revision at which the key was last seen, which may well be stale. */
export function chooseRequest(random: Random, value: string, lastSeen: Map<string, number>): Request {
  const key = random.pick(KEYS)
  const verb = random.pick(['get', 'get', 'get', 'list', 'update', 'update', 'update', 'patch', 'patch', 'delete'])
  const expected = lastSeen.get(key)
  if (verb === 'list') return { verb }
  if (verb === 'get') return { verb, key }
  if (expected === undefined) return { verb: 'create', key, value }
  if (verb === 'patch') return { verb, key, value }
  return verb === 'update' ? { verb, key, value, expected } : { verb: 'delete', key, expected }
}

function failureOf({ code, body }, request: Request): Outcome {
  const why = `${code} ${body.message}`
  if (code === 404 && request.verb !== 'create' && request.verb !== 'list') return { is: 'absent' }
  if (body.reason === 'AlreadyExists') return { is: 'exists' }
  if (code === 409 && 'expected' in request) return { is: 'conflict' }
  return { is: code < 500 || code === 503 ? 'refused' : 'unknown', why }
}

/** Each page may come from another replica. */
async function list(door: () => Door): Promise<Outcome> {
  const items: Record<string, Version> = {}
  let [token, revision] = ['', 0]
  do {
    const answer = await door().ask('GET', `?limit=3&continue=${encodeURIComponent(token)}`)
    if (answer.code !== 200) return failureOf(answer, { verb: 'list' })
    for (const item of answer.body.items) items[item.metadata.name] = versionOf(item)
    revision ||= Number(answer.body.metadata.resourceVersion)
    token = answer.body.metadata.continue
  } while (token)
  return { is: 'listed', revision, items }
}

function send(door: Door, request: Exclude<Request, { verb: 'list' }>) {
  const resourceVersion = 'expected' in request ? String(request.expected) : undefined
  const path = `/${request.key}`
  if (request.verb === 'get') return door.ask('GET', path)
  if (request.verb === 'delete') return door.ask('DELETE', path, { preconditions: { resourceVersion } })
  const object = { metadata: { name: request.key, resourceVersion }, data: { value: request.value } }
  if (request.verb === 'create') return door.ask('POST', '', object)
  return door.ask(request.verb === 'update' ? 'PUT' : 'PATCH', path, object)
}

export async function perform(door: () => Door, request: Request): Promise<Outcome> {
  try {
    if (request.verb === 'list') return await list(door)
    const answer = await send(door(), request)
    if (answer.code >= 300) return failureOf(answer, request)
    if (request.verb === 'get') return { is: 'found', version: versionOf(answer.body) }
    return { is: 'written', revision: request.verb === 'delete' ? undefined : versionOf(answer.body).revision }
  } catch (error) {
    return { is: error.code === 'ECONNREFUSED' ? 'refused' : 'unknown', why: error.message }
  }
}
