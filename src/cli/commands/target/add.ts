import type { GroupResource } from '../../../../apis/meta.js'
import { placements } from '../../../../apis/scheduling/placement.js'
import { isReady, syncTargets, type SyncTarget } from '../../../../apis/workload/sync-target.js'
import { jsonEqual } from '../../../runtime/json.js'
import type { CliCommand } from '../../cli-command.js'
import { talksToHub, unlessForbidden, type Result } from '../../client-command.js'
import { cell, customResource, distinct, nonEmpty, pair, repeated, type Pair } from '../../flags.js'
import type { HubClient } from '../../hub-client.js'
import { invocation, section } from '../../output.js'
import { checkSyncerFiles, withSyncerFileOptions, writeSyncerFiles, type SyncerFiles } from '../../syncer-files.js'
import { onTarget } from '../../targets.js'

interface AddFlags extends SyncerFiles {
  cell?: Pair[]
  label?: Pair[]
  export?: string[]
  importApi?: GroupResource[]
  tunnel?: boolean
}

type Exports = SyncTarget['spec']['supportedAPIExports']

/** Adds to `known`, because taking an export away would take its objects off the cluster. */
function withExports(hub: HubClient, known: Exports, given: string[]): Exports {
  const all = [...known]
  for (const text of given) {
    const colon = text.lastIndexOf(':')
    const name = text.slice(colon + 1)
    const path = colon < 0 ? hub.path : hub.at(text.slice(0, colon)).path
    if (all.some((other) => other.export === name && (other.path ?? hub.path) === path)) continue
    all.push(path === hub.path ? { export: name } : { export: name, path })
  }
  return all
}

function withImports(known: GroupResource[], given: GroupResource[]): GroupResource[] {
  return [...new Map([...known, ...given].map((it) => [`${it.resource}.${it.group}`, it])).values()]
}

async function createOrUpdate(hub: HubClient, name: string, flags: AddFlags) {
  const old = await hub.find(syncTargets, { name })
  const content = {
    metadata: { labels: flags.label && Object.fromEntries(flags.label) },
    spec: {
      cells: flags.cell && Object.fromEntries(flags.cell),
      supportedAPIExports: flags.export && withExports(hub, old?.spec.supportedAPIExports ?? [], flags.export),
      importedAPIs: flags.importApi && withImports(old?.spec.importedAPIs ?? [], flags.importApi),
      disableTunnel: flags.tunnel === undefined ? undefined : !flags.tunnel,
    },
  }
  if (!old) return { target: await hub.create(syncTargets, name, content), outcome: 'created' }
  const target = await hub.patch(syncTargets, name, content)
  const same = jsonEqual([old.spec, old.metadata.labels], [target.spec, target.metadata.labels])
  return { target, outcome: same ? 'unchanged' : 'updated' }
}

function syncerStep(target: SyncTarget, mayNeedRights: boolean): string[] {
  const { name } = target.metadata
  const again = `${invocation()} target add ${name}`
  if (!isReady(target)) {
    return section('Next, get a kubeconfig for its syncer, unless you have one:', [
      `${again} --syncer-kubeconfig ${name}-syncer.kubeconfig`,
    ])
  }
  return section(
    'If its syncer runs from a manifest, give it the rights for the new resources by applying a new one:',
    mayNeedRights ? [`${again} --manifest ${name}-syncer.yaml --image IMAGE`] : [],
  )
}

async function placementStep(hub: HubClient): Promise<string[]> {
  const existing = await unlessForbidden(hub.list(placements))
  if (existing?.length !== 0) return []
  return section("To send this workspace's namespaces to its targets:", [`${invocation()} bind compute`])
}

async function add(hub: HubClient, name: string, flags: AddFlags): Promise<Result> {
  await checkSyncerFiles(hub, flags)
  const { target, outcome } = await createOrUpdate(hub, name, flags)
  const mayNeedRights = outcome === 'updated' && Boolean(flags.export ?? flags.importApi ?? flags.tunnel)
  const next =
    flags.syncerKubeconfig || flags.manifest
      ? await writeSyncerFiles(hub, name, flags)
      : syncerStep(target, mayNeedRights)
  return { value: target, lines: [`Target ${name} ${outcome} in ${hub.path}.`, ...next, ...(await placementStep(hub))] }
}

export function addAdd(target: CliCommand): void {
  const label = pair('K=V, such as tier=edge', { mayBeEmpty: true })
  const command = onTarget(target, 'add', 'register a cluster; run again, it changes only what it is given')
    .option('--cell <TYPE=ID>', 'put it in a cell (repeatable)', distinct(cell))
    .option('--label <K=V>', 'label it, for Locations to select (repeatable)', distinct(label))
    .option(
      '--export <[PATH:]NAME>',
      "sync this export's resources (repeatable; default: kubernetes)",
      repeated(nonEmpty),
    )
    .option(
      '--import-api <RESOURCE.GROUP>',
      "serve and sync one of the cluster's custom resources (repeatable)",
      repeated(customResource),
    )
    .option('--tunnel', "let logs, exec and port-forward reach the cluster's Pods (the default)")
    .option('--no-tunnel', 'switch that off')
    .examples(
      'target add edge-1 --cell network=vpc-1 --syncer-kubeconfig edge-1-syncer.kubeconfig',
      'target add edge-1 --manifest edge-1-syncer.yaml --image registry.example.com/cellplane:0.1',
      'target add edge-1 --label tier=edge --import-api certificates.cert-manager.io',
    )
  talksToHub(withSyncerFileOptions(command), add)
}
