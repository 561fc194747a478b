import { timestamp } from '../../apis/meta.js'
import { hasCode } from '../runtime/client.js'
import { writeBackup } from './file.js'
import { encodeBackup, type SavedEntry } from './format.js'
import type { BackupPage } from './pages.js'

export type Progress = (done: number, total: number) => void
type FetchPage = (query: { revision?: number; after?: string }) => Promise<BackupPage>

function explain(error: unknown): never {
  if (!hasCode(error, 410)) throw error
  throw new Error('the backup took longer than the hub keeps its history; run it nearer to the hub', { cause: error })
}

/** Writes one snapshot of a hub's store to `path`. */
export async function takeBackup(path: string, fetchPage: FetchPage, onProgress: Progress) {
  const first = await fetchPage({})
  const { revision, total = 0 } = first

  async function* pages(): AsyncGenerator<SavedEntry[]> {
    for (let page = first, done = 0; ;) {
      yield page.entries.map(([key, value]) => ({ key, value: Buffer.from(value, 'base64') }))
      onProgress((done += page.entries.length), total)
      if (!page.more) return
      page = await fetchPage({ revision, after: page.entries.at(-1)?.[0] }).catch(explain)
    }
  }
  return writeBackup(path, encodeBackup({ revision, entries: total, takenAt: timestamp() }, pages()))
}
