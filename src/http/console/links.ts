/** Sign-in links wait in the store, so that exactly one replica can spend each. */
import { createHash, randomBytes } from 'node:crypto'
import type { ConsoleSession } from '../../../apis/cellplane/console.js'
import { seal, unseal } from '../../auth/tokens/sealing.js'
import { untilCommitted } from '../../registry/committing.js'
import type { Registry } from '../../registry/registry.js'

type Store = Registry['store']

/** The code is stored nowhere, so the store and its backups give away neither a link nor its session. */
interface Waiting {
  owner: string
  /** In epoch milliseconds. */
  until: number
  sealed: string
}

const PREFIX = 'console-links/'
const LINKS_OF_A_USER = 10

const digestOf = (text: string) => createHash('sha256').update(text).digest('base64url')
const waitingIn = ({ value }: { value: Buffer }) => JSON.parse(value.toString()) as Waiting

/** Undefined unless it was this call that removed it. */
const take = (store: Store, key: string) =>
  untilCommitted(async () => {
    const entry = await store.get(key)
    if (entry) await store.delete(key, entry.revision)
    return entry && waitingIn(entry)
  })

/** Links count against no quota, so expired ones go, and so do a user's oldest. */
async function makeRoom(store: Store, owner: string): Promise<void> {
  const all: (Waiting & { key: string; revision: number })[] = []
  for (let more = true; more;) {
    const page = await store.list(PREFIX, { after: all.at(-1)?.key })
    all.push(...page.entries.map((entry) => ({ key: entry.key, revision: entry.revision, ...waitingIn(entry) })))
    more = page.more
  }
  const own = all.filter((link) => link.owner === owner).sort((a, b) => b.revision - a.revision)
  const stale = new Set([...all.filter(({ until }) => until <= Date.now()), ...own.slice(LINKS_OF_A_USER - 1)])
  await Promise.all([...stale].map(({ key }) => take(store, key)))
}

/** Gives the code for which `spendLink` hands out the session. */
export async function keepLink(store: Store, user: string, until: number, session: ConsoleSession): Promise<string> {
  const [code, owner] = [randomBytes(24).toString('base64url'), digestOf(user)]
  await makeRoom(store, owner)
  const waiting: Waiting = { owner, until, sealed: await seal(code, session) }
  await store.put(PREFIX + digestOf(code), Buffer.from(JSON.stringify(waiting)), 0)
  return code
}

export async function spendLink(store: Store, code: string): Promise<ConsoleSession | undefined> {
  const waiting = await take(store, PREFIX + digestOf(code))
  return waiting && waiting.until > Date.now() ? unseal(code, waiting.sealed) : undefined
}
