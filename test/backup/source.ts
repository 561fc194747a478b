/** A hub that encrypts and holds several pages of entries, and a backup of it. */
import { randomBytes } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { cellplaneFor } from '../support/cli.js'
import { fakeSyncer } from '../support/fake-syncer.js'
import { scratchDir } from '../support/process.js'
import { objectsIn } from '../support/synced-pair.js'
import { startHubWithUsers } from '../support/users.js'

export const PASSWORD = 'a-password-to-look-for'
export const newPath = (name: string) => join(scratchDir(), name)

export function newKeyFile(): string {
  const path = newPath('keys')
  writeFileSync(path, randomBytes(32).toString('base64'), { mode: 0o600 })
  return path
}

export type Source = Awaited<ReturnType<typeof startSource>>

export async function startSource() {
  const keyFile = newKeyFile()
  const hub = await startHubWithUsers(['tenant'], { encryptionKeyFile: keyFile })
  const workspace = await hub.workspace('team')
  const objects = objectsIn(workspace.request, 'default')
  await objects.create('secrets', { metadata: { name: 'db' }, stringData: { password: PASSWORD } })
  await objects.create('configmaps', { metadata: { name: 'settings' }, data: { a: '1' } })
  await (await fakeSyncer(workspace, 'edge', { takeOver: 'agreed-long-ago' })).close()
  const { store } = hub.client.registry
  await Promise.all(Array.from({ length: 1200 }, (_, i) => store.put(`m-filler/${i}`, Buffer.from(`${i}`), 0)))

  const cellplane = cellplaneFor(hub.kubeconfig)
  const file = newPath('hub.backup')
  const taken = await cellplane.attempt(`backup ${file}`)
  const restore = (from: string, flags: string) =>
    cellplaneFor(undefined).attempt(`restore ${from} --encryption-key-file ${keyFile} ${flags}`)
  return { hub, store, workspace, objects, keyFile, cellplane, file, taken, restore }
}
