/** The two files in which a syncer gets its credential: a kubeconfig, and a manifest that runs it inside its cluster. */
import { readFile, stat } from 'node:fs/promises'
import { resolve } from 'node:path'
import { LOGICAL_CLUSTER_NAME, logicalClusters } from '../../apis/tenancy/workspace.js'
import type { SyncerCredential, SyncerCredentialRequest, SyncTarget } from '../../apis/workload/sync-target.js'
import { findCondition } from '../runtime/conditions.js'
import { messageOf } from '../runtime/errors.js'
import { kubeconfigText, writePrivateFile } from '../runtime/kubeconfig.js'
import { poll } from '../runtime/poll.js'
import { syncerManifest } from '../runtime/syncer-manifest.js'
import { stringifyYaml } from '../runtime/yaml.js'
import type { CliCommand } from './cli-command.js'
import { externalUrl, image, nonEmpty, repeated } from './flags.js'
import type { HubClient } from './hub-client.js'
import { invocation, section, shellWord } from './output.js'
import { askTarget, getTarget } from './targets.js'

export interface SyncerFiles {
  syncerKubeconfig?: string
  manifest?: string
  image?: string
  hubAddress?: string[]
}

const OFFERS_WITHIN_MS = 15_000
const MANIFEST_HEADING = '# Runs a cellplane syncer. It holds a credential, so keep it as you would a Secret.\n'

export const withSyncerFileOptions = (command: CliCommand): CliCommand =>
  command
    .option('--syncer-kubeconfig <FILE>', 'write the kubeconfig with which its syncer reaches the hub', nonEmpty)
    .option('--manifest <FILE>', 'write a manifest that runs its syncer in the cluster, with least rights', nonEmpty)
    .option('--image <IMAGE>', 'for --manifest: an image that has cellplane-syncer on its PATH', image)
    .option(
      '--hub-address <URL>',
      'another replica of the hub, for its syncer to turn to (repeatable)',
      repeated(externalUrl),
    )

const isLoopback = (url: string) => /^((.+\.)?localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname)

/** Whether the file is absent, empty, or an earlier one of ours. */
async function mayWrite(file: string, mark: string): Promise<boolean> {
  const stats = await stat(file).catch(() => undefined)
  return !stats || (stats.isFile() && (stats.size === 0 || (await readFile(file, 'utf8')).includes(mark)))
}

/** Judged by the address that the hub gives to syncers, which need not be the one in this user's kubeconfig. */
async function refuseLoopbackHub(hub: HubClient): Promise<void> {
  const url = (await hub.find(logicalClusters, { name: LOGICAL_CLUSTER_NAME }))?.status?.URL ?? hub.hubUrl
  if (!isLoopback(url)) return
  throw new Error(
    `a syncer in a Pod cannot reach the hub at ${new URL(url).origin}, which is a loopback address; restart the hub with --listen and --external-url, or run the syncer on this machine with --syncer-kubeconfig`,
  )
}

/** Throws, before anything is changed, if the files could not be made or would replace something else. */
export async function checkSyncerFiles(hub: HubClient, files: SyncerFiles) {
  const { syncerKubeconfig, manifest, image, hubAddress = [] } = files
  if (hubAddress.length > 0 && !manifest && !syncerKubeconfig) {
    throw new Error('--hub-address needs --manifest or --syncer-kubeconfig')
  }
  if (Boolean(manifest) !== Boolean(image)) throw new Error('--manifest FILE and --image IMAGE go together')
  // The flag is easily mistaken for the place to name the cluster's own kubeconfig, which must not be lost.
  if (syncerKubeconfig && !(await mayWrite(syncerKubeconfig, '/services/syncer/'))) {
    throw new Error(
      `${syncerKubeconfig} exists and is not a syncer's kubeconfig; --syncer-kubeconfig names a new file to write`,
    )
  }
  if (!manifest) return
  if (syncerKubeconfig && resolve(syncerKubeconfig) === resolve(manifest)) {
    throw new Error('--manifest and --syncer-kubeconfig name the same file')
  }
  if (!(await mayWrite(manifest, MANIFEST_HEADING.trim()))) {
    throw new Error(`${manifest} exists and is not a syncer's manifest; --manifest names a new file to write`)
  }
  const loopback = hubAddress.find(isLoopback)
  if (loopback) throw new Error(`a syncer in a Pod cannot reach --hub-address ${loopback}, which is a loopback address`)
  await refuseLoopbackHub(hub)
}

/** The syncer's rights follow from what the hub offers it. */
async function offeredTarget(hub: HubClient, name: string): Promise<SyncTarget> {
  const isOffered = ({ metadata, status }: SyncTarget) =>
    findCondition(status?.conditions, 'ExportsValid')?.observedGeneration === metadata.generation
  const target = await poll(() => getTarget(hub, name), isOffered, { timeoutMs: OFFERS_WITHIN_MS })
  if (!isOffered(target)) throw new Error(`the hub has not yet said which resources ${name} syncs; run this again`)
  return target
}

function save(file: string, text: string, flag: string): Promise<void> {
  return writePrivateFile(file, text).catch((error) => {
    throw new Error(`cannot write ${file}: ${messageOf(error)}; run this again with another ${flag}`)
  })
}

async function saveKubeconfig(file: string, text: string, server: string, hubAddresses: string[]): Promise<string[]> {
  await save(file, text, '--syncer-kubeconfig')
  const where = isLoopback(server)
    ? 'on this machine (the hub has a loopback address; `serve --listen` and `--external-url` change that)'
    : 'anywhere that reaches both the hub and the cluster'
  const replicas = hubAddresses.map((address) => ` --hub-address ${shellWord(address)}`).join('')
  return [
    `Wrote ${file}, which holds the syncer's credential.`,
    ...section(`Next, run the syncer ${where}:`, [
      `${invocation('cellplane-syncer')} --hub-kubeconfig ${shellWord(file)} --cluster-kubeconfig CLUSTER_KUBECONFIG${replicas}`,
    ]),
  ]
}

async function saveManifest(file: string, objects: object[]): Promise<string[]> {
  const documents = await Promise.all(objects.map(stringifyYaml))
  await save(file, MANIFEST_HEADING + documents.join('---\n'), '--manifest')
  return [
    `Wrote ${file}, which holds the syncer's credential.`,
    ...section('Next, apply it to the cluster, not to the hub:', [
      `kubectl --kubeconfig CLUSTER_KUBECONFIG apply -f ${shellWord(file)}`,
    ]),
  ]
}

/** Gets one credential, writes it into the files with mode 0600, and gives the next steps. */
export async function writeSyncerFiles(
  hub: HubClient,
  name: string,
  { syncerKubeconfig, manifest, image = '', hubAddress: hubAddresses = [] }: SyncerFiles,
  request: SyncerCredentialRequest = {},
): Promise<string[]> {
  const target = manifest && (await offeredTarget(hub, name))
  const { token, ...endpoint } = await askTarget<SyncerCredential>(hub, name, 'token', request)
  const hubKubeconfigText = kubeconfigText({ name, ...endpoint, user: { token } })
  return [
    ...(syncerKubeconfig
      ? await saveKubeconfig(syncerKubeconfig, hubKubeconfigText, endpoint.server, hubAddresses)
      : []),
    ...(target ? await saveManifest(manifest, syncerManifest({ target, hubKubeconfigText, image, hubAddresses })) : []),
  ]
}
