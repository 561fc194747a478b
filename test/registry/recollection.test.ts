import { keyOf } from '../../src/registry/keys.js'
import { overrideKind as kind } from '../../src/registry/kinds/own/override.js'
import { remembering, rememberReadsOf } from '../../src/registry/recollection.js'
import { openLevelStore } from '../../src/storage/level-store.js'
import { scratchDir } from '../support/process.js'
import t from '../support/tap.js'

t.test('a read is remembered until the moment that its scope changes', async (t) => {
  const store = await openLevelStore(scratchDir('store'))
  t.teardown(() => store.close())
  rememberReadsOf(store)
  let reads = 0
  // Held here, so that no garbage collection can add a read.
  const answers = []
  const ask = (scope, from = store) =>
    remembering(from, { question: 'count', kind, scope }, () => answers[answers.push(Promise.resolve(++reads)) - 1])
  const askAll = () =>
    Promise.all(
      [{ cluster: 'a' }, ...['x', 'y'].map((namespace) => ({ cluster: 'a', namespace }))].map((it) => ask(it)),
    )
  const put = (cluster, namespace) => store.put(keyOf(kind, { cluster, namespace, name: 'n' }), Buffer.from('{}'), 0)

  t.same(await askAll(), [1, 2, 3])
  await put('b', 'x')
  t.same(await askAll(), [1, 2, 3], "another workspace's write costs no read")
  const { key, revision } = await put('a', 'x')
  t.same(await askAll(), [4, 5, 3], 'its namespace and its workspace are read again')
  await store.delete(key, revision)
  t.same(await askAll(), [6, 7, 3])
  t.equal(await ask({ cluster: 'a' }, Object.create(store)), 8, 'a store that is laid over it is always read')
  t.same(await askAll(), [6, 7, 3], 'and leaves no trace')

  const failing = { question: 'count', kind, scope: { cluster: 'c' } }
  await t.rejects(remembering(store, failing, () => Promise.reject(new Error('away'))))
  t.equal(await ask(failing.scope), 9, 'a failure is not remembered')
})
