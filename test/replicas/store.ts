import type { Test } from 'tap'
import { EtcdClient, UnknownOutcome } from '../../src/storage/etcd/client.js'
import { Election } from '../../src/storage/etcd/election.js'
import { methods } from '../../src/storage/etcd/messages.js'
import { RangeChanged } from '../../src/storage/etcd/shared.js'
import type { Condition } from '../../src/storage/etcd/writer.js'
import { Compacted, StaleRevision } from '../../src/storage/store.js'
import { bytes, conformance, failure, reader } from '../storage/conformance.js'
import { eventually } from '../support/eventually.js'
import { newPrefix, openFor } from './open.js'
import { startWire } from './wire.js'

const endless = () => ({ signal: new AbortController().signal })

export function storeCases(t: Test, url: string): void {
  const urls = [url]
  const etcd = new EtcdClient(urls, {})
  t.teardown(() => etcd.close())
  conformance(t, (t, options) => openFor(t, { urls, ...options }))

  /** Two replicas, of which `far` is at the end of a wire. */
  async function openPair(t: Test) {
    const [prefix, wire] = [newPrefix(), await startWire(t, url)]
    return {
      wire,
      prefix,
      near: await openFor(t, { urls, prefix }),
      far: await openFor(t, { urls: [wire.url], prefix }),
    }
  }

  t.test('history from before a replica started is read from etcd, until another compacts it', async (t) => {
    const prefix = newPrefix()
    const first = await openFor(t, { urls, prefix })
    const start = await first.revision()
    const old = await first.put('a/1', bytes('1'), 0)
    await first.put('b/1', bytes('1'), 0)
    const deleted = await first.delete('a/1', old.revision)
    await (await openFor(t, { urls, prefix: `${prefix}/nested` })).put('a/other', bytes('1'), 0)
    const second = await openFor(t, { urls, prefix })
    await first.put('a/2', bytes('2'), 0)
    t.strictSame(await reader(second.watch('a/', start, endless())).take(3), ['a/1: - > 1', 'a/1: 1 > -', 'a/2: - > 2'])

    await first.compact(deleted)
    const third = await openFor(t, { urls, prefix })
    t.strictSame(await failure(second.list('', { revision: old.revision })), new Compacted(deleted))
    t.type(await failure(reader(third.watch('a/', deleted - 1, endless())).take(1)), Compacted, 'not the delete lost')
  })

  t.test('a replica outlives the compaction of what is not its own, but not of changes that it missed', async (t) => {
    const { near, far, wire } = await openPair(t)
    const other = await openFor(t, { urls })
    wire.cut()
    for (const key of ['a', 'b', 'c']) await other.put(key, bytes('1'), 0)
    await other.compact(await other.revision())
    wire.mend()
    await near.put('a', bytes('1'), 0)
    t.equal(await far.count(''), 1)

    const watching = reader(far.watch('', await far.revision(), endless())).batches.next()
    wire.cut()
    for (const key of ['b', 'c', 'd']) await near.put(key, bytes('1'), 0)
    await near.compact(await near.revision())
    wire.mend()
    t.match(await far.replica.lost, /compacted changes that this replica had not seen/)
    t.equal((await watching).done, true)
    t.match(await failure(far.get('a')), { code: 503 })
  })

  t.test('a write whose answer is lost is found to have happened, or is said to be in doubt', async (t) => {
    const { near, far, wire } = await openPair(t)
    wire.losesAnswers = true
    const unanswered = far.put('a', bytes('1'), 0)
    const stored = await eventually('the write', () => near.get('a'))
    await near.delete('a', stored.revision)
    wire.mend()
    t.strictSame(await unanswered, stored)
    t.equal(await near.get('a'), undefined, 'it was not sent again')

    wire.losesRequests = true
    const unsent = failure(far.put('b', bytes('1'), 0))
    await near.revision()
    wire.mend()
    t.type(await unsent, UnknownOutcome)
  })

  t.test('etcd refuses the writes of a leader that has lost its key, though it has not heard', async (t) => {
    const { near, far } = await openPair(t)
    const fences: Condition[] = []
    const election = new Election(far.replica, { name: 'far', onTerm: (fence) => fence && fences.push(fence) })
    await election.start()
    const asLeader = far.view({ fences: [fences[0]] })
    await asLeader.put('a', bytes('1'), 0)
    await etcd.write(methods.txn, { compare: [], success: [{ delete: { key: near.replica.layout.keys.leader } }] })
    await t.rejects(asLeader.put('b', bytes('1'), 0), /no longer leads/)
    await eventually('a new term', () => fences.length === 2)
    await t.rejects(asLeader.put('b', bytes('1'), 0), /no longer leads/, 'nor does a later term revive them')
    await election.resign()
  })

  t.test('a write can rely on a range, and tasks can take turns across replicas', async (t) => {
    const { near, far } = await openPair(t)
    const on = { prefix: 'a/', revision: await far.revision() }
    await near.put('b/1', bytes('1'), 0)
    await far.sharing.relying('c', on, () => far.put('c', bytes('1'), 0))
    await near.put('a/1', bytes('1'), 0)
    t.type(await failure(far.sharing.relying('d', on, () => far.put('d', bytes('1'), 0))), RangeChanged)

    const rewrite = (store: typeof near) =>
      store.sharing.exclusively('c', async () => {
        const { revision } = await store.view({ isLocal: true }).get('c')
        await store.put('c', bytes('2'), revision)
      })
    await t.resolves(Promise.all([near, far, near, far].map(rewrite)))
  })

  t.test('the offset is stored, and a revision from before it matches nothing', async (t) => {
    const prefix = newPrefix()
    const first = await openFor(t, { urls, prefix })
    await first.advance(9e12)
    const entry = await first.put('a', bytes('1'), 0)
    const second = await openFor(t, { urls, prefix })
    t.strictSame(await second.get('a'), entry)
    t.type(await failure(second.put('b', bytes('1'), second.replica.layout.offset)), StaleRevision)
  })

  t.test('a store that is replaced, newer or damaged is refused', async (t) => {
    const { near, prefix } = await openPair(t)
    const key = near.replica.layout.keys.record
    const record = (text: string) =>
      etcd.write(methods.txn, { compare: [], success: [{ put: { key, value: bytes(text) } }] })
    await record('{"format":2}')
    t.match(await near.replica.lost, /removed or replaced/)
    await t.rejects(openFor(t, { urls, prefix }), /has format 2, but this cellplane reads up to 1/)
    await record('{')
    await t.rejects(openFor(t, { urls, prefix }), /is damaged/)
  })

  t.test("a value beyond etcd's request limit is refused by name", async (t) => {
    const store = await openFor(t, { urls })
    for (const size of [1.5, 3]) {
      t.match(await failure(store.put('a', Buffer.alloc(size * 2 ** 20), 0)), {
        code: 413,
        message: /max-request-bytes/,
      })
    }
  })

  t.test('history expires by itself', async (t) => {
    const store = await openFor(t, { urls, historyMs: 50 })
    const { revision } = await store.put('a', bytes('1'), 0)
    await store.put('a', bytes('2'), revision)
    const read = () => failure(etcd.read(methods.range, { key: bytes('a'), revision }))
    t.ok(await eventually('the compaction', async () => /compacted/.test((await read()).message)))
  })
}
