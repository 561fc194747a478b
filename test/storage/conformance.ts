import fc from 'fast-check'
import type { Test } from 'tap'
import type { Change, Entry, ListOptions, Store, Watch } from '../../src/storage/store.js'
import { Compacted, FutureRevision, GuardFailed, NotEmpty, Overflow, StaleRevision } from '../../src/storage/store.js'
import { eventually } from '../support/eventually.js'
import { checkAgainstModel, operations } from './model.js'

/** Gives an empty store that is closed when `t` ends. */
export type OpenStore = (t: Test, options?: { backlogBytes?: number }) => Promise<Store>

export const bytes = (text: string) => Buffer.from(text)
export const failure = (attempt: Promise<unknown>) =>
  attempt.then(
    () => 'no failure',
    (error) => error,
  )
const endless = () => ({ signal: new AbortController().signal })
const texts = (entries: Entry[]) => entries.map(({ key, value }) => `${key}=${value}`)
const summary = ({ key, previous, current }: Change) => `${key}: ${previous?.value ?? '-'} > ${current?.value ?? '-'}`

/** Reads on demand: `take(n)` waits for the next n changes, as "key: previous > current". */
export function reader(watch: Watch) {
  const batches = watch[Symbol.asyncIterator]()
  const unread: Change[] = []
  async function changes(count: number) {
    while (unread.length < count) {
      const batch = await batches.next()
      if (batch.done) throw new Error('the watch ended')
      unread.push(...batch.value)
    }
    return unread.splice(0, count)
  }
  return { batches, changes, take: async (count: number) => (await changes(count)).map(summary) }
}

async function readPages(store: Store, prefix: string, options: ListOptions = {}) {
  const pages = [await store.list(prefix, options)]
  for (let page = pages[0]; page.more; pages.push(page)) {
    page = await store.list(prefix, { ...options, after: page.entries.at(-1).key, revision: page.revision })
  }
  return pages.map((page) => page.entries)
}

const putAll = (store: Store, keys: string[], value = bytes('1')) =>
  Promise.all(keys.map((key) => store.put(key, value, 0)))
const numbered = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => prefix + String(index).padStart(5, '0'))

function writes(t: Test, open: OpenStore) {
  t.test('every write takes the next revision, and a refused one takes none', async (t) => {
    const store = await open(t)
    const start = await store.revision()
    t.ok(start >= 1)
    t.strictSame(await store.put('a', bytes('1'), 0), { key: 'a', value: bytes('1'), revision: start + 1 })
    t.type(await failure(store.put('a', bytes('2'), 0)), StaleRevision)
    t.type(await failure(store.put('a', bytes('2'), start)), StaleRevision)
    t.type(await failure(store.put('b', bytes('2'), start + 1)), StaleRevision)
    t.type(await failure(store.delete('a', start)), StaleRevision)
    t.type(await failure(store.delete('b', 0)), StaleRevision)
    t.strictSame(await store.get('a'), { key: 'a', value: bytes('1'), revision: start + 1 })
    t.equal(await store.delete('a', start + 1), start + 2)
    t.equal(await store.get('a'), undefined)
    t.equal(await store.revision(), start + 2)
  })

  t.test('values are opaque, even when empty', async (t) => {
    const store = await open(t)
    const values = [Buffer.alloc(0), Buffer.from(Array.from({ length: 256 }, (_, byte) => byte))]
    const start = await store.revision()
    const first = await store.put('a', values[0], 0)
    await store.put('a', values[1], first.revision)
    const [created, updated] = await reader(store.watch('a', start, endless())).changes(2)
    t.strictSame([created.current.value, updated.current.value], values)
    t.strictSame((await store.list('')).entries[0].value, values[1])
  })

  t.test('a guard must stand at its revision', async (t) => {
    const store = await open(t)
    const { revision } = await store.put('guard', bytes('1'), 0)
    t.type(await failure(store.put('a', bytes('1'), 0, { key: 'guard', revision: 0 })), GuardFailed)
    t.type(await failure(store.put('a', bytes('1'), 0, { key: 'absent', revision })), GuardFailed)
    const entry = await store.put('a', bytes('1'), 0, { key: 'guard', revision })
    await store.delete('guard', revision)
    t.type(await failure(store.delete('a', entry.revision, { key: 'guard', revision })), GuardFailed)
    t.equal(await store.delete('a', entry.revision, { key: 'guard', revision: 0 }), entry.revision + 2)
  })

  t.test('of concurrent writers one wins, and the losers can read what it wrote', async (t) => {
    const store = await open(t)
    const attempt = (text: string) =>
      store.put('a', bytes(text), 0).then(
        () => `won ${text}`,
        async () => `lost to ${(await store.get('a')).value}`,
      )
    const outcomes = await Promise.all(['1', '2', '3'].map(attempt))
    const { value } = await store.get('a')
    t.strictSame(outcomes.sort(), [`lost to ${value}`, `lost to ${value}`, `won ${value}`])
  })

  t.test('close finishes accepted writes, ends watches and refuses more', async (t) => {
    const store = await open(t)
    const start = await store.revision()
    const waiting = reader(store.watch('other/', start, endless())).batches.next()
    const write = store.put('a', bytes('1'), 0)
    await store.close()
    t.equal((await write).revision, start + 1)
    t.equal((await waiting).done, true)
    await t.rejects(store.put('b', bytes('1'), 0), /closed/)
  })
}

function reads(t: Test, open: OpenStore) {
  t.test('a list takes any prefix and is in the order of UTF-8 bytes', async (t) => {
    const store = await open(t)
    const keys = ['a', 'a\0', 'a/b', 'ab', 'aé', 'a\ud7ff', 'a\ue000', 'a\uffff', 'a😀', 'a\u{10ffff}z', 'b']
    const written = await putAll(store, keys.toReversed())
    const revision = await store.revision()
    const list = async (prefix, options?) => (await readPages(store, prefix, options)).flat().map(({ key }) => key)
    t.strictSame(await list(''), keys)
    t.strictSame(await list('a'), keys.slice(0, -1))
    t.strictSame(await list('a\ud7ff'), ['a\ud7ff'])
    t.strictSame(await list('a\u{10ffff}'), ['a\u{10ffff}z'])
    t.strictSame(await list('b', { after: 'a' }), ['b'])
    t.strictSame(await list('a', { after: 'c' }), [])
    await Promise.all(written.map(({ key, revision }) => store.delete(key, revision)))
    t.strictSame(await list('', { revision, limit: 2 }), keys, 'also when read from history')
  })

  t.test('spellings that UTF-8 cannot tell apart are one key', async (t) => {
    const store = await open(t)
    await store.put('a\ud800', bytes('1'), 0)
    t.type(await failure(store.put('a\udfff', bytes('2'), 0)), StaleRevision)
    t.strictSame(texts((await store.list('a')).entries), ['a\ufffd=1'])
  })

  t.test('pages, counts and gets hold to their snapshot', async (t) => {
    const store = await open(t)
    const [, b, c] = await putAll(store, ['p/a', 'p/b', 'p/c', 'p/d', 'q/a'])
    const first = await store.list('p/', { limit: 1 })
    const { revision } = first
    await store.delete('p/b', b.revision)
    await store.put('p/bb', bytes('new'), 0)
    await store.put('p/c', bytes('2'), c.revision)
    const rest = await readPages(store, 'p/', { after: 'p/a', limit: 2, revision })
    t.strictSame([first.entries, ...rest].map(texts), [['p/a=1'], ['p/b=1', 'p/c=1'], ['p/d=1']])
    t.equal(await store.count('p/', { after: 'p/b', revision }), 2)
    t.equal(await store.count('p/', { after: 'p/b' }), 3)
    t.strictSame([await store.get('p/b', revision), await store.get('p/bb', revision)], [b, undefined])
    t.equal((await store.list('p/', { limit: 4 })).more, false)
  })

  t.test('a list holds to its snapshot with writes between all its pages, each of which is read twice', async (t) => {
    const store = await open(t)
    const entries = await putAll(store, numbered('p/', 60))
    const revision = await store.revision()
    const listed: Entry[] = []
    for (let turn = 0, more = true; more; turn++) {
      const [changed, deleted] = [entries[(turn * 14) % 60], entries[(turn * 22 + 1) % 60]]
      await store.put(changed.key, bytes('2'), changed.revision)
      await store.delete(deleted.key, deleted.revision)
      await store.put(`${deleted.key}+`, bytes('new'), 0)
      const read = () => store.list('p/', { after: listed.at(-1)?.key, limit: 5, revision })
      const [page, twin] = await Promise.all([read(), read()])
      t.strictSame(twin, page)
      listed.push(...page.entries)
      more = page.more
    }
    t.strictSame(listed, entries)
  })

  t.test('a page is bounded in size', async (t) => {
    const store = await open(t)
    const keys = numbered('big/', 12)
    await putAll(store, keys, Buffer.alloc(1 << 20))
    const pages = await readPages(store, 'big/')
    t.ok(pages.length > 1)
    t.strictSame(
      pages.flat().map(({ key }) => key),
      keys,
    )
  })

  t.test('compacted and future revisions cannot be read', async (t) => {
    const store = await open(t)
    const first = await store.put('a', bytes('1'), 0)
    const second = await store.put('a', bytes('2'), first.revision)
    const third = await store.put('a', bytes('3'), second.revision)
    await store.compact(second.revision)
    await store.compact(first.revision)
    for (const read of [
      (revision) => store.get('a', revision),
      (revision) => store.list('a', { revision }),
      (revision) => store.count('a', { revision }),
    ]) {
      t.strictSame(await failure(read(first.revision)), new Compacted(second.revision))
      t.strictSame(await failure(read(third.revision + 1)), new FutureRevision(third.revision))
    }
    t.type(await failure(reader(store.watch('a', first.revision, endless())).take(1)), Compacted)
    t.strictSame(await store.get('a', second.revision), second)
    t.strictSame(await reader(store.watch('a', second.revision, endless())).take(1), ['a: 2 > 3'])
  })
}

function watches(t: Test, open: OpenStore) {
  t.test('a watch sees its scope, live and from history alike', async (t) => {
    const store = await open(t)
    const start = await store.revision()
    const expected = {
      '': ['a/bc: - > 1', 'ab/c: - > 1', 'a/b: - > 1', 'a/b: 1 > 2', 'a/b: 2 > -'],
      'a/': ['a/bc: - > 1', 'a/b: - > 1', 'a/b: 1 > 2', 'a/b: 2 > -'],
      'a/b': ['a/b: - > 1', 'a/b: 1 > 2', 'a/b: 2 > -'],
    }
    const watchAll = () =>
      Promise.all(
        Object.entries(expected).map(([scope, { length }]) =>
          reader(store.watch(scope, start, endless())).take(length),
        ),
      )
    const live = watchAll()
    for (const key of ['a/bc', 'ab/c', 'a/b']) await store.put(key, bytes('1'), 0)
    await store.delete('a/b', (await store.put('a/b', bytes('2'), start + 3)).revision)
    t.strictSame(await live, Object.values(expected))
    t.strictSame(await watchAll(), Object.values(expected))
  })

  t.test('watchers share the objects of a change, and one call of their router', async (t) => {
    const store = await open(t)
    const start = await store.revision()
    const routed = []
    const by = ({ key, current }: Change) => (routed.push(key), current.value.toString() || undefined)
    const watch = (scope, value) => reader(store.watch(scope, start, { ...endless(), route: { by, value } }))
    const live = Promise.all([watch('a/', 'x'), watch('', 'x'), watch('a/', 'y')].map((each) => each.changes(1)))
    for (const [key, value] of Object.entries({ 'a/1': '', 'a/2': 'x', 'a/3': 'y' })) {
      await store.put(key, bytes(value), 0)
    }
    const [[narrow], [wide], [other]] = await live
    t.equal(narrow, wide)
    t.strictSame([narrow.key, other.key], ['a/2', 'a/3'])
    t.strictSame(routed, ['a/1', 'a/2', 'a/3'])
    t.strictSame(await watch('a/', 'y').take(1), ['a/3: - > y'], 'routes apply to history too')
  })

  t.test("a watch that is renewed gets what it missed, without a search of others' changes", async (t) => {
    const store = await open(t)
    let routed = 0
    const route = { by: ({ current }: Change) => (routed++, current.value.toString()), value: 'x' }
    async function watchFor(after: number, count: number) {
      const { take, batches } = reader(store.watch('a/', after, { ...endless(), route }))
      return take(count).finally(() => batches.return())
    }
    const putAll = (name: string, value: string) =>
      Promise.all(Array.from({ length: 20 }, (_, i) => store.put(`a/${name}${i}`, bytes(value), 0)))
    const first = watchFor(await store.revision(), 1)
    const { revision } = await store.put('a/1', bytes('x'), 0)
    await first

    await putAll('before', 'y')
    await store.put('a/2', bytes('x'), 0)
    await putAll('after', 'y')
    routed = 0
    t.strictSame(await watchFor(revision, 1), ['a/2: - > x'])
    t.equal(routed, 1)

    await putAll('many', 'x')
    t.equal(new Set(await watchFor(revision, 21)).size, 21, 'more than are remembered')
    await store.compact(await store.revision())
    t.type(await failure(watchFor(revision + 55, 1)), Compacted)
  })

  t.test('a change may take several routes', async (t) => {
    const store = await open(t)
    const start = await store.revision()
    const by = ({ current }: Change) => current.value.toString().split(',')
    const watch = (value) => reader(store.watch('a/', start, { ...endless(), route: { by, value } }))
    const live = Promise.all([watch('x').take(1), watch('y').take(2)])
    await store.put('a/1', bytes('y'), 0)
    await store.put('a/2', bytes('x,y'), 0)
    t.strictSame(await live, [['a/2: - > x,y'], ['a/1: - > y', 'a/2: - > x,y']])
    t.strictSame(await watch('x').take(1), ['a/2: - > x,y'])
  })

  t.test('a router that throws ends its own watchers only', async (t) => {
    const store = await open(t)
    const start = await store.revision()
    const by = ({ current }: Change) => JSON.parse(current.value.toString())
    const watch = store.watch('', start, { ...endless(), route: { by, value: 'x' } })
    const failed = t.rejects(reader(watch).take(1), SyntaxError)
    const plain = reader(store.watch('', start, endless())).take(1)
    await store.put('a', bytes('{'), 0)
    await failed
    t.equal(watch.progress(), start)
    t.strictSame(await plain, ['a: - > {'])
  })

  t.test('progress passes unrelated writes but never an unread change', async (t) => {
    const store = await open(t)
    const start = await store.revision()
    const watch = store.watch('a/', start, endless())
    const { take } = reader(watch)
    await store.put('a/1', bytes('1'), 0)
    t.equal(watch.progress(), start)
    await take(1)
    await store.put('b/1', bytes('1'), 0)
    await eventually('progress', () => watch.progress() === start + 2)
    await putAll(store, ['a/2', 'b/2'])
    t.ok(watch.progress() < (await store.get('a/2')).revision)
  })

  t.test('a watch from a future revision starts there, and an abort ends it quietly', async (t) => {
    const store = await open(t)
    const abort = new AbortController()
    const { take, batches } = reader(store.watch('', (await store.revision()) + 1, { signal: abort.signal }))
    const first = take(1)
    for (const key of ['a', 'b']) await store.put(key, bytes('1'), 0)
    t.strictSame(await first, ['b: - > 1'])
    const waiting = batches.next()
    abort.abort()
    t.equal((await waiting).done, true)
    t.equal((await reader(store.watch('', 1, { signal: abort.signal })).batches.next()).done, true)
  })

  t.test('a reader that stalls gets Overflow, and resumes from its progress at its own pace', async (t) => {
    const store = await open(t, { backlogBytes: 100_000 })
    const start = await store.revision()
    let overflows = 0
    const stalled = store.watch('', start, { ...endless(), onOverflow: () => overflows++ })
    const { take } = reader(stalled)
    await Promise.all([take(1), store.put('first', bytes('1'), 0)])
    const keys = numbered('k/', 2500)
    const written = await putAll(store, keys, Buffer.alloc(100))
    await eventually('the overflow to be announced', () => overflows === 1)
    t.type(await failure(take(1)), Overflow)
    t.equal(stalled.progress(), start + 1)

    const resumed = reader(store.watch('', stalled.progress(), endless()))
    const seen = await resumed.changes(1)
    written.push(...(await putAll(store, numbered('l/', 1000), Buffer.alloc(100))))
    seen.push(...(await resumed.changes(written.length - 1)))
    const inOrder = written.sort((a, b) => a.revision - b.revision)
    t.equal(seen.map(({ key }) => key).join(), inOrder.map(({ key }) => key).join())
  })

  t.test('a list and a watch from its revision add up to everything, while writes go on', async (t) => {
    const store = await open(t)
    const keys = numbered('k/', 300)
    const writing = Promise.all(
      [0, 1, 2].map(async (lane) => {
        for (const key of keys.filter((_, index) => index % 3 === lane)) await store.put(key, bytes('1'), 0)
      }),
    )
    const views = []
    for (let listed = 0; listed < keys.length;) {
      const { entries, revision } = await store.list('k/')
      listed = entries.length
      const rest = reader(store.watch('k/', revision, endless())).changes(keys.length - listed)
      views.push(
        rest.then((changes) =>
          [...entries, ...changes]
            .map(({ key }) => key)
            .sort()
            .join(),
        ),
      )
    }
    await writing
    t.strictSame([...new Set(await Promise.all(views))], [keys.join()])
  })
}

function advancing(t: Test, open: OpenStore) {
  t.test('an empty store advances, and all that is older is gone', async (t) => {
    const store = await open(t)
    const old = await store.put('a', bytes('1'), 0)
    t.type(await failure(store.advance(5e12)), NotEmpty)
    t.strictSame(await store.get('a'), old)
    await store.delete('a', old.revision)

    await store.advance(5e12)
    const start = await store.revision()
    t.ok(start >= 5e12)
    const entry = await store.put('a', bytes('2'), 0)
    t.ok(entry.revision > start)
    t.strictSame((await store.list('')).entries, [entry])
    t.strictSame(await reader(store.watch('', start, endless())).take(1), ['a: - > 2'])
    for (const revision of [1, old.revision, 5e12 - 1]) {
      t.type(await failure(store.get('a', revision)), Compacted)
      t.type(await failure(store.list('', { revision })), Compacted)
      t.type(await failure(reader(store.watch('', revision, endless())).take(1)), Compacted)
    }

    const deleted = await store.delete('a', entry.revision)
    await store.advance(7)
    t.ok((await store.put('a', bytes('3'), 0)).revision > deleted, 'it never goes back')
    t.equal(store.trouble?.(), undefined)
  })
}

/** Every promise that the Store interface makes, for any back end. */
export function conformance(t: Test, open: OpenStore): void {
  writes(t, open)
  reads(t, open)
  watches(t, open)
  advancing(t, open)
  t.test('random operations agree with a model', async (t) => {
    const property = fc.asyncProperty(operations, async (steps) => {
      const store = await open(t)
      await checkAgainstModel(store, steps).finally(() => store.close())
    })
    await t.resolves(fc.assert(property, { seed: 20, numRuns: 40 }))
  })
}
