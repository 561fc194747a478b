import type { SyncerCredentialRequest } from '../../../../apis/workload/sync-target.js'
import type { CliCommand } from '../../cli-command.js'
import { talksToHub, type Result } from '../../client-command.js'
import type { HubClient } from '../../hub-client.js'
import { invocation, section } from '../../output.js'
import { checkSyncerFiles, withSyncerFileOptions, writeSyncerFiles, type SyncerFiles } from '../../syncer-files.js'
import { askTarget, getTarget, onTarget } from '../../targets.js'

async function rotate(hub: HubClient, name: string, files: SyncerFiles): Promise<Result> {
  if (!files.syncerKubeconfig && !files.manifest) {
    throw new Error('say where the new credential goes, with --syncer-kubeconfig FILE or --manifest FILE --image IMAGE')
  }
  await checkSyncerFiles(hub, files)
  const value = await getTarget(hub, name)
  const written = await writeSyncerFiles(hub, name, files, { action: 'Rotate' })
  return { value, lines: [`All earlier credentials of ${name} have ended.`, ...written] }
}

async function revoke(hub: HubClient, name: string): Promise<Result> {
  const value = await getTarget(hub, name)
  await askTarget(hub, name, 'token', { action: 'Revoke' } satisfies SyncerCredentialRequest)
  const lines = [
    `All credentials of ${name} have ended. Its workloads keep running, and it is not Ready until it has a new one.`,
    ...section('To issue one:', [`${invocation()} target add ${name} --syncer-kubeconfig ${name}-syncer.kubeconfig`]),
  ]
  return { value, lines }
}

export function addCredentials(target: CliCommand): void {
  talksToHub(
    withSyncerFileOptions(
      onTarget(target, 'rotate', 'write a new credential for its syncer, and end all earlier ones'),
    ).examples('target rotate edge-1 --syncer-kubeconfig edge-1-syncer.kubeconfig'),
    rotate,
  )
  talksToHub(onTarget(target, 'revoke', "end all of its syncer's credentials"), revoke)
}
