import { randomUUID } from 'node:crypto'
import type { Test } from 'tap'
import { createLogger } from '../../src/runtime/log.js'
import { openEtcdStore } from '../../src/storage/etcd/index.js'

export const newPrefix = () => `/${randomUUID()}`

/** Closed when `t` ends. */
export async function openFor(t: Test, options: Parameters<typeof openEtcdStore>[0]) {
  const store = await openEtcdStore({ prefix: newPrefix(), log: createLogger(() => {}), ...options })
  t.teardown(() => store.close())
  return store
}
