import type { Service } from '../http/exchange.js'
import { sendJson } from '../http/responses.js'
import { revisionError } from '../registry/listing.js'
import { errors } from '../runtime/errors.js'
import { SealedStore } from '../storage/encryption/sealed-store.js'
import type { Store } from '../storage/store.js'
import { BACKUP_PATH, type BackupPage } from './pages.js'

/** Small enough that encoding a page holds nobody up. */
const PAGE_ENTRIES = 1000

async function readPage(store: Store, revision: number | undefined, after: string | undefined): Promise<BackupPage> {
  const page = await store.list('', { revision, after, limit: PAGE_ENTRIES })
  const total = revision === undefined ? await store.count('', { revision: page.revision }) : undefined
  return { ...page, total, entries: page.entries.map(({ key, value }) => [key, value.toString('base64')]) }
}

/** Only for the hub's admins, since whoever has the store's keys is one. What is encrypted stays so. */
export function backupService(store: Store): Service {
  const atRest = store instanceof SealedStore ? store.inner : store
  return async (exchange, segments) => {
    const { request, session, query, turn } = exchange
    await session.require(undefined, { verb: request.method.toLowerCase(), path: BACKUP_PATH })
    if (segments.length > 0) throw errors.noSuchRoute()
    if (request.method !== 'GET') throw errors.methodNotAllowed()
    const asked = query.get('revision')
    if (asked !== null && !/^[1-9]\d{0,14}$/.test(asked)) throw errors.badRequest('revision must be a positive number')
    await turn.take('root', 'list')
    const revision = asked === null ? undefined : Number(asked)
    const page = await readPage(atRest, revision, query.get('after') ?? undefined).catch((error: unknown) => {
      throw revisionError(error, revision ?? 0)
    })
    exchange.reply.header('cache-control', 'no-store')
    sendJson(exchange, 200, page)
  }
}
