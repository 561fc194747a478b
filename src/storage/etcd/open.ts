/** Finds or makes a store's record in etcd. */
import { readFile } from 'node:fs/promises'
import { createSecureContext, type SecureContextOptions } from 'node:tls'
import { messageOf } from '../../runtime/errors.js'
import { NotEmpty } from '../store.js'
import { EtcdClient, Unreachable } from './client.js'
import { formatVersion, Keys, Layout, type StoreRecord } from './layout.js'
import { isAt, methods } from './messages.js'
import { DEFAULT_PREFIX, type EtcdOptions } from './options.js'
import { Replica, type ReplicaOptions } from './replica.js'

const encodeRecord = (offset: number) => Buffer.from(JSON.stringify({ format: formatVersion, offset }))

async function tlsOf({ caFile, certFile, keyFile }: EtcdOptions): Promise<SecureContextOptions> {
  try {
    const [ca, cert, key] = await Promise.all(
      [caFile, certFile, keyFile].map(async (it) => (it ? readFile(it) : undefined)),
    )
    createSecureContext({ ca, cert, key })
    return { ca, cert, key }
  } catch (error) {
    throw new Error(`the TLS files for etcd cannot be used: ${messageOf(error)}`, { cause: error })
  }
}

function checkRecord(value: Buffer | undefined, { prefix }: Keys): void {
  const store = `the store at ${prefix} in etcd`
  let record: Partial<StoreRecord> | undefined
  try {
    record = JSON.parse(String(value)) as StoreRecord
  } catch {
    // Told below.
  }
  if (Number(record?.format) > formatVersion) {
    throw new Error(
      `${store} has format ${record?.format}, but this cellplane reads up to ${formatVersion}: use a newer one`,
    )
  }
  if (!Number.isSafeInteger(record?.offset)) throw new Error(`${store} is damaged: it has no valid @m/store record`)
}

async function attach(client: EtcdClient, keys: Keys, options: ReplicaOptions): Promise<Replica> {
  const read = () => client.read(methods.range, { key: keys.record })
  let { header, pairs } = await read()
  if (pairs.length === 0) {
    const compare = [{ ...isAt(keys.all.key, 0), end: keys.all.end }]
    await client.write(methods.txn, { compare, success: [{ put: { key: keys.record, value: encodeRecord(0) } }] })
    ;({ header, pairs } = await read())
  }
  checkRecord(pairs[0]?.value, keys)
  const layout = new Layout(keys, pairs[0]!)
  return new Replica(client, layout, header.revision + layout.offset, options)
}

export async function openReplica(options: EtcdOptions & ReplicaOptions): Promise<Replica> {
  const client = new EtcdClient(options.urls, await tlsOf(options))
  try {
    return await attach(client, new Keys(options.prefix ?? DEFAULT_PREFIX), options)
  } catch (error) {
    client.close()
    if (error instanceof Unreachable) throw new Error(`${error.message}: ${error.why}`, { cause: error })
    throw error
  }
}

/** Raises the offset of a store that holds no data. The replica given back takes the place of the old one. */
export async function advanced(old: Replica, revision: number): Promise<Replica> {
  const { client, layout, fanout, feed } = old
  const { keys, record } = layout
  await feed.sync()
  const offset = layout.offset + Math.max(revision - fanout.revision, 0)
  const entries = keys.under('')
  const { succeeded } = await client.write(methods.txn, {
    compare: [isAt(keys.record, record.mod), { ...isAt(entries.key, 0), end: entries.end }],
    success: [{ put: { key: keys.record, value: encodeRecord(offset) } }, { delete: { key: keys.head } }],
  })
  if (!succeeded) throw new NotEmpty()
  old.stop()
  return attach(client, keys, old.options)
}
