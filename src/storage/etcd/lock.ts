import { setTimeout as sleep } from 'node:timers/promises'
import { Backoff } from '../../runtime/backoff.js'
import { isAt, methods } from './messages.js'
import type { Link } from './reader.js'

/** For how long a replica that dies while it holds a lock keeps the others waiting. */
const LOCK_SECONDS = 10

/** The lock is a key on a lease. Unlike a leader's term it is no fence: a holder that stalls for that long loses it. */
export async function holding<T>({ client, layout, feed }: Link, name: string, task: () => Promise<T>): Promise<T> {
  const key = layout.keys.lock(name)
  const { id } = await client.read(methods.grant, { seconds: LOCK_SECONDS })
  const renew = () => void client.read(methods.renew, { id }).catch(() => undefined)
  const renewals = setInterval(renew, LOCK_SECONDS * 250)
  try {
    const take = { compare: [isAt(key, 0)], success: [{ put: { key, value: Buffer.from(id), lease: id } }] }
    const backoff = new Backoff(10, 250)
    while (!(await client.write(methods.txn, take)).succeeded) await sleep(backoff.next())
    await feed.sync()
    return await task()
  } finally {
    clearInterval(renewals)
    await client.read(methods.revoke, { id }).catch(() => undefined)
  }
}
