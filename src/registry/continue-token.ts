import { errors } from '../runtime/errors.js'
import { isObject } from '../runtime/json.js'

/** Where a paged list goes on. */
interface Continuation {
  /** The last key given, without the list's prefix, so that no token leads outside the list that it is sent to. */
  after: string
  /** Unset: the newest, for a list whose snapshot has expired. */
  revision?: number
  /** How many objects follow, which spares each page a count. */
  remaining?: number
}

export const encodeContinue = (continuation: Continuation): string =>
  Buffer.from(JSON.stringify(continuation)).toString('base64url')

const isCount = (value: unknown): value is number | undefined =>
  value === undefined || (Number.isSafeInteger(value) && Number(value) > 0)

function parse(token: string): unknown {
  try {
    return JSON.parse(Buffer.from(token, 'base64url').toString())
  } catch {
    return undefined
  }
}

export function decodeContinue(token: string): Continuation {
  const parsed = parse(token)
  const { after, revision, remaining } = isObject(parsed) ? parsed : {}
  if (typeof after === 'string' && isCount(revision) && isCount(remaining)) return { after, revision, remaining }
  throw errors.badRequest('invalid continue token: continue key is not valid')
}
