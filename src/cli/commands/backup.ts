import { BACKUP_PATH, type BackupPage } from '../../backup/pages.js'
import { hasReason } from '../../runtime/errors.js'
import type { CliCommand } from '../cli-command.js'
import { talksToHub, type Result } from '../client-command.js'
import { nonEmpty } from '../flags.js'
import type { HubClient } from '../hub-client.js'
import { entryProgress } from '../progress.js'

const sizeOf = (bytes: number) =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`

async function backup(hub: HubClient, file: string, _flags: object, { terminal }: CliCommand): Promise<Result> {
  if (file === '-') throw new Error('a backup is read back before it counts, so it needs a file; name one')
  const { takeBackup } = await import('../../backup/take.js')
  // So that Ctrl-C removes the partial file.
  const signal = terminal.io.stopSignal()
  const fetchPage = (query: { revision?: number; after?: string }) =>
    hub.service<BackupPage>(BACKUP_PATH, { query, signal }).catch((error: unknown) => {
      if (signal.aborted) throw new Error(`interrupted; ${file} is not written`)
      if (hasReason(error, 'NotFound')) throw new Error(`${hub.hubUrl} is no cellplane hub that gives backups`)
      if (!hasReason(error, 'Forbidden')) throw error
      throw new Error(
        "a backup holds the hub's keys, so only the hub's admins may take one; use DATA_DIR/admin.kubeconfig",
      )
    })
  const written = await takeBackup(file, fetchPage, entryProgress(terminal, 'Backing up'))
  const lines = [
    `Wrote ${file}: ${written.entries} entries as of revision ${written.revision}, ${sizeOf(written.bytes)}.`,
    "It holds the hub's CA and signing keys, and every Secret: keep it as safe as the data folder.",
  ]
  return { value: { file, ...written }, lines }
}

export function addBackup(program: CliCommand): void {
  const command = program
    .command('backup')
    .description('write a snapshot of the whole running hub to a file')
    .argument('<FILE>', 'gets mode 0600; an earlier backup there is replaced', nonEmpty)
    .examples('backup hub.backup')
  talksToHub(command, backup, { anywhere: true })
}
