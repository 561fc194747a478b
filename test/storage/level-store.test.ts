import { cpSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Level } from 'level'
import { openLevelStore } from '../../src/storage/level-store.js'
import { Compacted } from '../../src/storage/store.js'
import { eventually } from '../support/eventually.js'
import { run, scratchDir, startProcess } from '../support/process.js'
import { bytes, conformance, failure, reader } from './conformance.js'
import { damage, filesOf } from './damage.js'
import t from '../support/tap.js'

const signal = new AbortController().signal
const busyWriter = (dir) => ['--import', 'tsx', fileURLToPath(new URL('busy-writer.ts', import.meta.url)), dir]

async function open(t, options = {}, dir = scratchDir()) {
  const store = await openLevelStore(dir, options)
  t.teardown(() => store.close())
  return store
}

async function withRawDatabase(dir, use) {
  const db = new Level(dir)
  return use(db).finally(() => db.close())
}

async function storeWithOneEntry() {
  const dir = scratchDir()
  const store = await openLevelStore(dir)
  await store.put('a', bytes('1'), 0)
  await store.close()
  return dir
}

t.test('conformance', async (t) => conformance(t, open))
t.test('conformance without a cache', async (t) =>
  conformance(t, (t, options) => open(t, { ...options, cacheBytes: 0 })),
)

t.test('concurrent writes share a synced batch, and see each other in it', async (t) => {
  const store = await open(t)
  const syncs = []
  const { batch } = Level.prototype
  t.capture(Level.prototype, 'batch', function () {
    const chained = batch.call(this)
    const write = chained.write.bind(chained)
    return Object.assign(chained, { write: (options) => (syncs.push(options), write(options)) })
  })
  const outcomes = Promise.allSettled([
    store.put('guard', bytes('1'), 0),
    store.put('a', bytes('1'), 0, { key: 'guard', revision: 2 }),
    store.delete('guard', 2),
    store.put('b', bytes('1'), 0, { key: 'guard', revision: 2 }),
    store.put('a', bytes('2'), 3),
    store.put('a', bytes('3'), 3),
  ])
  await null
  t.strictSame(await Promise.all([store.get('a'), store.count(''), store.revision()]), [undefined, 0, 1])
  t.strictSame(
    (await outcomes).map(({ value, reason }) => reason?.constructor.name ?? value.revision ?? value),
    [2, 3, 4, 'GuardFailed', 5, 'StaleRevision'],
  )
  t.strictSame(syncs, [{ sync: true }])
})

t.test('the cache hands out one object per write, within its bound', async (t) => {
  const store = await open(t, { cacheBytes: 10_000 })
  const watching = reader(store.watch('a', 1, { signal })).changes(1)
  const entry = await store.put('a', bytes('1'), 0)
  t.equal((await watching)[0].current, entry)
  t.equal(await store.get('a'), entry)
  t.equal((await store.list('a')).entries[0], entry)
  for (let index = 0; index < 10; index++) await store.put(`b${index}`, Buffer.alloc(1000), 0)
  const reread = await store.get('a')
  t.not(reread, entry)
  t.strictSame(reread, entry)
  t.equal(await store.get('a'), reread)
})

t.test('watches, snapshots and the compaction point survive a restart', async (t) => {
  const dir = scratchDir()
  const before = await open(t, {}, dir)
  await before.put('a', bytes('1'), 0)
  const second = await before.put('a', bytes('2'), 2)
  await before.delete('a', 3)
  await before.compact(3)
  await before.close()

  const store = await open(t, {}, dir)
  t.equal(await store.revision(), 4)
  t.ok((await store.put('b', bytes('1'), 0)).revision > 4)
  t.strictSame(await reader(store.watch('', 3, { signal })).take(2), ['a: 2 > -', 'b: - > 1'])
  t.strictSame((await store.list('', { revision: 3 })).entries, [second])
  t.type(await failure(store.get('a', 2)), Compacted)
})

t.test('history expires after its term, not counting time shut down, and then no timer is left', async (t) => {
  const dir = await storeWithOneEntry()
  const timers = []
  const { setTimeout } = globalThis
  t.capture(globalThis, 'setTimeout', (action, delayMs) => {
    if (delayMs < 60_000) return setTimeout(action, delayMs)
    timers.push({ action, delayMs })
    return setTimeout(() => {})
  })
  const fire = (delayMs) =>
    timers
      .splice(
        timers.findIndex((timer) => timer.delayMs === delayMs),
        1,
      )[0]
      .action()
  const store = await open(t, {}, dir)
  const compactedTo = (oldest) =>
    eventually('compaction', () => store.get('a', 0).catch((error) => error.oldest === oldest))

  fire(60_000)
  const { revision } = await store.put('a', bytes('2'), 2)
  t.strictSame(await reader(store.watch('', 1, { signal })).take(2), ['a: - > 1', 'a: 1 > 2'])
  fire(300_000)
  await compactedTo(2)
  t.strictSame(await reader(store.watch('', 2, { signal })).take(1), ['a: 1 > 2'])
  fire(60_000)
  fire(300_000)
  await compactedTo(revision)
  t.strictSame(timers, [])
  await store.close()
  t.strictSame(await withRawDatabase(dir, (db) => db.keys().all()), ['e/a', 'm/format', 'm/newest', 'm/oldest'])
})

t.test('a folder in use is refused, and the refusal leaves it locked', async (t) => {
  const dir = scratchDir()
  await open(t, {}, dir)
  const alias = join(scratchDir(), 'alias')
  symlinkSync(dir, alias)
  await t.rejects(openLevelStore(alias), { message: `the store in ${alias} is in use by another hub` })
  const before = await filesOf(dir, { except: 'LOCK' })
  t.match((await run(process.execPath, busyWriter(dir))).stderr, `the store in ${dir} is in use by another hub`)
  t.strictSame(await filesOf(dir, { except: 'LOCK' }), before)
})

t.test('damage', async (t) => damage(t))

t.test(
  'a folder that is put back gives out no revision twice, and sends who knew it later to list again',
  async (t) => {
    const [dir, snapshot] = [await storeWithOneEntry(), scratchDir()]
    cpSync(dir, snapshot, { recursive: true })
    const original = await open(t, {}, dir)
    const lost = await original.put('a', bytes('2'), 2)
    const lostAt = Date.now()
    await eventually('the clock to move', () => Date.now() > lostAt)

    const store = await open(t, {}, snapshot)
    const watchFromLost = () => failure(reader(store.watch('', lost.revision, { signal })).take(1))
    t.type(await watchFromLost(), Compacted)
    const entry = await store.put('a', bytes('3'), 2)
    t.ok(entry.revision > lost.revision)
    t.type(await watchFromLost(), Compacted)
    t.type(await failure(store.list('', { revision: lost.revision })), Compacted)
    t.strictSame(await reader(store.watch('', 2, { signal })).take(1), ['a: 1 > 3'], 'who is no further resumes')
  },
)

t.test('under steady churn the store keeps no more than its objects and their recent history', async (t) => {
  const dir = scratchDir()
  const store = await open(t, { historyMs: 20 }, dir)
  let kept = await store.put('kept', bytes('0'), 0)
  for (let round = 0; round < 100; round++) {
    const passing = await store.put(`passing/${round}`, Buffer.alloc(1000), 0)
    await store.delete(passing.key, passing.revision)
    kept = await store.put('kept', Buffer.alloc(1000), kept.revision)
  }
  await eventually('history to expire', () => store.get('kept', 0).catch((error) => error.oldest === kept.revision))
  await store.close()
  t.strictSame(await withRawDatabase(dir, (db) => db.keys().all()), ['e/kept', 'm/format', 'm/newest', 'm/oldest'])
})

/** Every write that the busy writer printed is in the history, and that has no gap. */
async function checkAcknowledged(t, dir, output) {
  const store = await open(t, {}, dir)
  const counts = (await store.list('')).entries.map(({ value }) => Number(value))
  const changes = await reader(store.watch('', 1, { signal })).changes(counts.reduce((sum, count) => sum + count))
  t.equal(changes.at(-1).revision, await store.revision())
  const history = new Set(changes.map((it) => `stored ${it.key} ${Number(it.current.value)} ${it.revision}`))
  t.strictSame(
    output.match(/^stored .*(?=\n)/gm).filter((line) => !history.has(line)),
    [],
  )
  const follows = ({ current, previous, revision }, index) =>
    revision > (changes[index - 1]?.revision ?? 1) && Number(current.value) === Number(previous?.value ?? 0) + 1
  t.ok(changes.every(follows))
  await store.close()
}

t.test('no acknowledged write is lost to kill -9', async (t) => {
  const dir = scratchDir()
  for (const lines of [10, 400, 3000]) {
    const writer = startProcess(process.execPath, busyWriter(dir))
    await writer.until('enough writes', () => writer.stdout().split('\n').length > lines)
    await checkAcknowledged(t, dir, (await writer.kill()).stdout)
  }
})

t.test('when the disk takes no more, writes fail, reads go on, and nothing acknowledged is lost', async (t) => {
  const dir = scratchDir()
  const limited = ['-c', 'ulimit -f 1024 && exec "$@"', 'sh', process.execPath, ...busyWriter(dir)]
  const { code, stdout } = await run('sh', limited)
  t.equal(code, 0)
  t.match(stdout, /^failed: the store's disk takes no more writes \(File too large\); make room on it/m)
  const last = Math.max(...stdout.match(/(?<=^stored .* )\d+$/gm).map(Number))
  t.match(stdout, `still reads revision ${last}, last written at ${last}\n`)
  await checkAcknowledged(t, dir, stdout)
})
