import { annotations } from '../../../apis/cellplane/names.js'
import type { CheckedBackup } from '../../backup/restore.js'
import { createLogger } from '../../runtime/log.js'
import { NotEmpty } from '../../storage/store.js'
import type { CliCommand } from '../cli-command.js'
import { nonEmpty } from '../flags.js'
import { counted, invocation, section, shellWord } from '../output.js'
import { entryProgress } from '../progress.js'
import { folderFailure, refuseClientOptions } from '../server-command.js'
import { storeOptionsOf, withStoreOptions, type StoreFlags } from '../store-flags.js'

interface RestoreFlags extends StoreFlags {
  dataDir: string
  encryptionKeyFile?: string
  dryRun?: boolean
}

/** The same flags name the same store to `serve`. */
function serveCommand({ dryRun, ...flags }: RestoreFlags): string {
  const words = Object.entries(flags).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`
    return value === true ? [flag] : [flag, shellWord(String(value))]
  })
  return [invocation(), 'serve', ...words].join(' ')
}

function nextSteps({ targets, directInstances, takenAt }: CheckedBackup, flags: RestoreFlags): string[] {
  const resume = `The syncers of its ${counted(targets, 'target')} will pause. To see what would change on each, and go on:`
  const agree = `${counted(directInstances, 'instance')} of resource graphs will pause too, and say in their status what would change. To go on:`
  const annotate = `kubectl annotate KIND NAME --overwrite ${annotations.resume}=${shellWord(takenAt)}`
  return [
    ...section('Make sure that the old hub is stopped, and start this one at the same address:', [serveCommand(flags)]),
    ...section(resume, targets > 0 ? [`${invocation()} target resume NAME`] : []),
    ...section(agree, directInstances > 0 ? [annotate] : []),
  ]
}

async function restore(file: string, flags: RestoreFlags, { terminal }: CliCommand): Promise<void> {
  const { etcd } = storeOptionsOf(flags)
  const log = createLogger((line) => terminal.io.stderr.write(line))
  const { checkBackup, restoreBackup } = await import('../../backup/restore.js')
  const backup = await checkBackup(file, flags.encryptionKeyFile, log)
  const content = `${backup.entries} entries as of ${backup.takenAt}`
  if (flags.dryRun) return terminal.print([`${file} is sound: ${content}${backup.isEncrypted ? ', encrypted' : ''}.`])

  const { openBackEnd } = await import('../../hub/guarded.js')
  const store = await openBackEnd(flags.dataDir, { etcd, log }).catch((error: unknown) => {
    throw folderFailure(error, flags.dataDir)
  })
  const [place, flag] = etcd ? ['the etcd prefix', '--etcd-prefix'] : [`the folder ${flags.dataDir}`, '--data-dir']
  try {
    await restoreBackup(store, backup, entryProgress(terminal, 'Restoring'))
  } catch (error) {
    if (error instanceof NotEmpty) {
      throw new Error(`${place} holds a hub's data; choose an empty one with ${flag}`, { cause: error })
    }
    const why = store.trouble?.()?.split(';')[0] ?? (error as Error).message
    throw new Error(`the restore is unfinished: ${why}; running it again starts over`, { cause: error })
  } finally {
    await store.close()
  }
  terminal.print([`Restored ${content} into ${place}.`, ...nextSteps(backup, flags)])
}

export function addRestore(program: CliCommand): void {
  const command = program
    .command('restore')
    .description('load a backup into an empty data folder or etcd prefix')
    .argument('<FILE>', 'what `backup` wrote', nonEmpty)
    .option('--data-dir <DIR>', 'the folder that `serve` will be given', nonEmpty, '.cellplane')
    .option('--encryption-key-file <FILE>', "the hub's keys, if it encrypts", nonEmpty)
    .option('--dry-run', 'only check the file and the keys')
    .hook('preAction', refuseClientOptions)
  withStoreOptions(command)
    .examples('restore hub.backup --data-dir /var/lib/cellplane', 'restore hub.backup --etcd https://etcd-1:2379')
    .action(restore)
}
