/** How a hub hands out its store: one snapshot, a page for each request, so that any replica can answer. */
export const BACKUP_PATH = '/services/backup'

/** The query for the first page is empty. A later one has the first page's `revision`, and the last key as `after`. */
export interface BackupPage {
  revision: number
  /** Of the whole snapshot. On the first page only. */
  total?: number
  /** Each key with its value as it is at rest, in base64. */
  entries: [string, string][]
  more: boolean
}
