import { getEventListeners } from 'node:events'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { onAbortUntil } from '../../src/runtime/signals.js'
import t from '../support/tap.js'

t.test('a listener goes with its request, also after a garbage collection', async (t) => {
  setFlagsFromString('--expose-gc')
  const server = new AbortController()
  const requests = Array.from({ length: 5 }, () => new AbortController())
  const told = []
  requests.forEach(({ signal }, i) => onAbortUntil(server.signal, signal, () => told.push(i)))
  await nextTurn()
  runInNewContext('gc')()
  t.equal(getEventListeners(server.signal, 'abort').length, 1, 'all share one')
  for (const request of requests.slice(1)) request.abort()
  server.abort()
  t.strictSame(told, [0])
})
