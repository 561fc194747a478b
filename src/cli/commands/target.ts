import { readFile, stat } from 'node:fs/promises'
import { placements } from '../../../apis/scheduling/placement.js'
import { isReady, syncTargets, type SyncerCredential, type SyncTarget } from '../../../apis/workload/sync-target.js'
import { hasReason, messageOf } from '../../runtime/errors.js'
import { jsonEqual } from '../../runtime/json.js'
import { kubeconfigText, writePrivateFile } from '../../runtime/kubeconfig.js'
import { resourcePath } from '../../runtime/resource-path.js'
import type { CliCommand } from '../cli-command.js'
import { talksToHub, type Result } from '../client-command.js'
import { cell, distinct, nonEmpty, pair, repeated, type Pair } from '../flags.js'
import type { HubClient } from '../hub-client.js'
import { asList, invocation, section, shellWord } from '../output.js'
import { describeTarget, getTarget, targetTable } from '../targets.js'

interface AddFlags {
  cell?: Pair[]
  label?: Pair[]
  export?: string[]
  syncerKubeconfig?: string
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

async function createOrUpdate(hub: HubClient, name: string, flags: AddFlags) {
  const old = await hub.find(syncTargets, { name })
  const content = {
    metadata: { labels: flags.label && Object.fromEntries(flags.label) },
    spec: {
      cells: flags.cell && Object.fromEntries(flags.cell),
      supportedAPIExports: flags.export && withExports(hub, old?.spec.supportedAPIExports ?? [], flags.export),
    },
  }
  if (!old) return { target: await hub.create(syncTargets, name, content), outcome: 'created' }
  const target = await hub.patch(syncTargets, name, content)
  const same = jsonEqual([old.spec, old.metadata.labels], [target.spec, target.metadata.labels])
  return { target, outcome: same ? 'unchanged' : 'updated' }
}

/** The flag is easily mistaken for the place to name the cluster's own kubeconfig, which must not be lost. */
async function refuseToOverwrite(file: string): Promise<void> {
  const stats = await stat(file).catch(() => undefined)
  if (!stats) return
  if (stats.isFile() && (stats.size === 0 || (await readFile(file, 'utf8')).includes('/services/syncer/'))) return
  throw new Error(`${file} exists and is not a syncer's kubeconfig; --syncer-kubeconfig names a new file to write`)
}

async function writeSyncerKubeconfig(hub: HubClient, name: string, file: string): Promise<string[]> {
  const path = resourcePath(syncTargets, { name, subresource: 'token' })
  const { token, ...endpoint } = await hub.request<SyncerCredential>('POST', path, { body: {} })
  await writePrivateFile(file, kubeconfigText({ name, ...endpoint, user: { token } })).catch((error) => {
    throw new Error(`cannot write ${file}: ${messageOf(error)}; run this again with another --syncer-kubeconfig`)
  })
  const isLoopback = /^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(endpoint.server).hostname)
  const where = isLoopback
    ? 'on this machine (the hub has a loopback address; `serve --listen` and `--external-url` change that)'
    : 'anywhere that reaches both the hub and the cluster'
  return [
    `Wrote ${file}, which holds the syncer's credential.`,
    ...section(`Next, run the syncer ${where}:`, [
      `${invocation('cellplane-syncer')} --hub-kubeconfig ${shellWord(file)} --cluster-kubeconfig CLUSTER_KUBECONFIG`,
    ]),
  ]
}

async function placementStep(hub: HubClient): Promise<string[]> {
  const existing = await hub.list(placements).catch((error) => {
    if (hasReason(error, 'Forbidden')) return []
    throw error
  })
  if (existing.length > 0) return []
  return section("To send this workspace's namespaces to its targets:", [`${invocation()} bind compute`])
}

async function add(hub: HubClient, name: string, flags: AddFlags): Promise<Result> {
  const file = flags.syncerKubeconfig
  if (file) await refuseToOverwrite(file)
  const { target, outcome } = await createOrUpdate(hub, name, flags)
  const lines = [`Target ${name} ${outcome} in ${hub.path}.`]
  if (file) lines.push(...(await writeSyncerKubeconfig(hub, name, file)))
  else if (!isReady(target)) {
    const again = `${invocation()} target add ${name} --syncer-kubeconfig ${name}-syncer.kubeconfig`
    lines.push(...section('Next, get a kubeconfig for its syncer, unless you have one:', [again]))
  }
  return { value: target, lines: [...lines, ...(await placementStep(hub))] }
}

async function list(hub: HubClient): Promise<Result> {
  const targets = await hub.list(syncTargets)
  const none = `No targets in ${hub.path}. To add one: ${invocation()} target add NAME --syncer-kubeconfig FILE`
  return { value: asList(targets), lines: targets.length > 0 ? targetTable(targets, Date.now()) : [none] }
}

async function describe(hub: HubClient, name: string): Promise<Result> {
  const target = await getTarget(hub, name)
  return { value: target, lines: describeTarget(target) }
}

export function addTarget(program: CliCommand): void {
  const addExample = 'target add edge-1 --cell network=vpc-1 --syncer-kubeconfig edge-1-syncer.kubeconfig'
  const target = program
    .command('target')
    .description('join physical clusters to the current workspace, and see how they are')
    .examples(addExample, 'target describe edge-1')
  const label = pair('K=V, such as tier=edge', { mayBeEmpty: true })

  talksToHub(
    target
      .command('add')
      .description('register a cluster; run again, it changes only what it is given')
      .argument('<NAME>', 'the name of the SyncTarget', nonEmpty)
      .option('--cell <TYPE=ID>', 'put it in a cell (repeatable)', distinct(cell))
      .option('--label <K=V>', 'label it, for Locations to select (repeatable)', distinct(label))
      .option(
        '--export <[PATH:]NAME>',
        "sync this export's resources (repeatable; default: kubernetes)",
        repeated(nonEmpty),
      )
      .option('--syncer-kubeconfig <FILE>', 'write the kubeconfig with which its syncer reaches the hub', nonEmpty)
      .examples(addExample, 'target add edge-1 --label tier=edge'),
    add,
  )
  talksToHub(target.command('list').description('list the targets with their health, versions and cells'), list)
  talksToHub(
    target
      .command('describe')
      .description("show a target's conditions, and the version agreed for each resource")
      .argument('<NAME>', 'the name of the SyncTarget', nonEmpty),
    describe,
  )
}
