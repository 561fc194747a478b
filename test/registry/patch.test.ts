import { builtInSchema } from '../../schemas/index.js'
import { jsonPatch } from '../../src/registry/patch/json-patch.js'
import { mergePatch } from '../../src/registry/patch/merge-patch.js'
import { strategicMergePatch } from '../../src/registry/patch/strategic-merge.js'
import { limits } from '../../src/runtime/limits.js'
import t from '../support/tap.js'

const op = (name, path, value?) => ({ op: name, path, value })
const rejected = { code: 422, reason: 'Invalid' }

t.test('a JSON patch carries out each operation', async (t) => {
  const document = { a: { b: 1, 'x/y~': 2 }, list: [1, 2, 3] }
  const cases = [
    [[op('add', '/a/c', [1])], { a: { ...document.a, c: [1] } }],
    [[op('add', '/list/1', 9), op('add', '/list/-', 8), op('add', '/list/-1', 7)], { list: [1, 9, 2, 3, 8, 7] }],
    [[op('remove', '/a/x~1y~0'), op('remove', '/list/-1')], { a: { b: 1 }, list: [1, 2] }],
    [[op('replace', '/list/0', 5), op('replace', '/new', 6)], { list: [5, 2, 3], new: 6 }],
    [[{ op: 'move', from: '/list/0', path: '/list/2' }], { list: [2, 3, 1] }],
    [[{ op: 'copy', from: '/list', path: '/a' }, op('remove', '/a/0')], { a: [2, 3] }],
    [[op('test', '/a', { 'x/y~': 2, b: 1 }), op('test', '/absent', null), op('test', '', document)], {}],
  ]
  for (const [operations, changes] of cases) {
    t.strictSame(jsonPatch(document, operations), { ...document, ...changes }, JSON.stringify(operations))
  }
  t.strictSame(jsonPatch(document, [op('replace', '', { z: 1 })]), { z: 1 })
})

t.test('a JSON patch that cannot be carried out is refused', async (t) => {
  const cases = [
    op('add', '/absent/b', 1),
    op('add', '/list/2', 1),
    op('add', '/list/x', 1),
    op('add', '/list/0/x', 1),
    op('add', '', {}),
    op('remove', '/absent'),
    op('remove', '/toString'),
    op('replace', '/list/-', 1),
    op('test', '/list/0', '1'),
    op('frobnicate', '/list'),
    op('add', '/constructor/prototype/polluted', 1),
    op('add', '/__proto__/polluted', 1),
    { op: 'move', from: '/list', path: '/list/0' },
  ]
  for (const operation of cases)
    t.throws(() => jsonPatch({ list: [1] }, [operation]), rejected, JSON.stringify(operation))
  for (const malformed of [{}, [1], [op('add', 1)]]) t.throws(() => jsonPatch({}, malformed), { code: 400 })
})

t.test('a JSON patch has limits', async (t) => {
  const tests = (count) => Array(count).fill(op('test', '/a', null))
  t.strictSame(jsonPatch({}, tests(limits.jsonPatchOperations)), {})
  t.throws(() => jsonPatch({}, tests(limits.jsonPatchOperations + 1)), { code: 413 })
  t.throws(() => jsonPatch({ a: Array(100_000).fill(0) }, Array(2000).fill(op('remove', '/a/1'))), { code: 413 })
  const doubling = Array(64).fill({ op: 'copy', from: '/a', path: '/a/-' })
  t.throws(() => jsonPatch({ a: ['x'] }, doubling), rejected)
  const wrap = [op('add', '/b', {}), { op: 'move', from: '/a', path: '/b/a' }, { op: 'move', from: '/b', path: '/a' }]
  t.throws(() => jsonPatch({ a: 1 }, Array(3000).fill(wrap).flat()), { code: 400, message: /256 levels/ })
})

t.test('a merge patch merges objects, replaces lists and deletes with null', async (t) => {
  const document = { a: { b: 1, c: 2 }, list: [1, 2], text: 'x' }
  t.strictSame(mergePatch(document, { a: { b: null, d: 3 }, list: [{ gone: null }], text: { e: null, f: 4 } }), {
    a: { c: 2, d: 3 },
    list: [{}],
    text: { f: 4 },
  })
  for (const patch of [null, [], 'text']) t.throws(() => mergePatch(document, patch), { code: 400 })
})

t.test('__proto__ is an ordinary key in every kind of patch', async (t) => {
  const text = '{"__proto__":{"a":1},"constructor":{"prototype":2}}'
  const operations = [
    op('add', '/__proto__', {}),
    op('add', '/__proto__/a', 1),
    op('add', '/constructor', { prototype: 2 }),
  ]
  t.equal(JSON.stringify(jsonPatch({}, operations)), text)
  t.equal(JSON.stringify(mergePatch({}, JSON.parse(text))), text)
  t.equal(JSON.stringify(strategicMergePatch({}, JSON.parse(text), {})), text)
})

const pod = builtInSchema('v1', 'Pod')
const named = (names) => [...names].map((name) => ({ name }))
const patchSpec = (spec, patch) => strategicMergePatch({ spec }, { spec: patch }, pod).spec

t.test('a strategic merge orders lists as kube-apiserver does', async (t) => {
  const cases = [
    ['abc', { containers: named('x') }, 'xabc'],
    ['abc', { containers: named('cx') }, 'abcx'],
    ['abc', { containers: named('ca') }, 'bca'],
    ['abc', { containers: [{ name: 'b', $patch: 'delete' }] }, 'ac'],
    ['abc', { containers: [{ $patch: 'replace' }, ...named('yx')] }, 'yx'],
    ['abc', { '$setElementOrder/containers': named('cba') }, 'cba'],
    ['asb', { '$setElementOrder/containers': named('abx'), containers: named('x') }, 'asbx'],
  ]
  for (const [before, patch, after] of cases) {
    t.strictSame(patchSpec({ containers: named(before) }, patch), { containers: named(after) }, JSON.stringify(patch))
  }
})

t.test('a strategic merge follows the schema and its directives', async (t) => {
  const container = { name: 'a', image: 'one', args: ['x'], env: named('A') }
  t.strictSame(
    patchSpec({ containers: [container] }, { containers: [{ name: 'a', image: null, args: ['y'], env: named('B') }] }),
    {
      containers: [{ name: 'a', args: ['y'], env: named('BA') }],
    },
  )
  const nodeSelector = { a: '1' }
  t.strictSame(patchSpec({ nodeSelector }, { nodeSelector: { $patch: 'replace', b: '2' } }), {
    nodeSelector: { b: '2' },
  })
  t.strictSame(patchSpec({ nodeSelector }, { nodeSelector: { $patch: 'delete' } }), { nodeSelector: {} })
  t.strictSame(patchSpec({}, { nodeSelector: { $patch: 'delete' }, os: { name: null } }), { os: {} })
  const secret = { name: 'v', secret: { secretName: 's' } }
  t.strictSame(
    patchSpec(
      { volumes: [{ name: 'v', emptyDir: {} }] },
      { volumes: [{ $retainKeys: ['name', 'secret'], ...secret }] },
    ),
    { volumes: [secret] },
  )
  const metadata = { finalizers: ['c', 'b'], '$deleteFromPrimitiveList/finalizers': ['a'] }
  t.strictSame(strategicMergePatch({ metadata: { finalizers: ['a', 'b'] } }, { metadata }, pod), {
    metadata: { finalizers: ['c', 'b'] },
  })
})

t.test('a malformed strategic merge is a bad request', async (t) => {
  const cases = [
    [{ containers: [{ image: 'x' }] }, 'map: map[image:x] does not contain declared merge key: name'],
    [{ containers: [{ $patch: 'merge' }] }, 'merging lists cannot yet be specified in the patch'],
    [{ $patch: 'shred' }, 'unknown patch type: shred in map: map[$patch:shred]'],
    [{ $retainKeys: ['containers'], hostname: 'x' }, 'invalid patch format of retainKeys'],
    [{ $setElementOrder: [] }, 'invalid patch format of setElementOrder list'],
    [{ $deleteFromPrimitiveList: [] }, 'invalid patch format of primitive list'],
    [{ containers: ['x'] }, 'list element types are not identical: [[map[name:a]] [x]]'],
    [{ '$setElementOrder/containers': named('ab'), containers: named('ba') }, /doesn't match \$setElementOrder list/],
  ]
  for (const [patch, message] of cases)
    t.throws(() => patchSpec({ containers: named('a') }, patch), { code: 400, message })
})

t.test('long lists merge, but not over and over', async (t) => {
  const env = named(Array.from({ length: 50_000 }, (_, index) => `V${index}`))
  const reversed = env.toReversed()
  const patched = patchSpec({ containers: [{ name: 'a', env }] }, { containers: [{ name: 'a', env: reversed }] })
  t.equal(JSON.stringify(patched.containers[0].env), JSON.stringify(reversed))
  const repeated = Array(50_000).fill({ name: 'a', env: [] })
  t.throws(() => patchSpec({ containers: [{ name: 'a', env }] }, { containers: repeated }), { code: 413 })
})
