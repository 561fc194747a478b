import { workspaces, type Workspace } from '../../../apis/tenancy/workspace.js'
import { timeSince } from '../../runtime/duration.js'
import { hasReason } from '../../runtime/errors.js'
import { poll } from '../../runtime/poll.js'
import type { CliCommand } from '../cli-command.js'
import { talksToHub, unlessForbidden, type Result } from '../client-command.js'
import type { HubClient } from '../hub-client.js'
import { asList, invocation, table } from '../output.js'
import { PATH_HELP } from '../workspace-path.js'
import { addAccess } from './ws-access.js'

const READY_WITHIN_MS = 60_000

interface Tree {
  name: string
  path: string
  /** Unset if the user may not list them. */
  children?: Tree[]
}

const isReady = (workspace: Workspace | undefined) => workspace?.status?.phase === 'Ready'

/** A child may be named `root`, which alone would be an absolute path. */
const childOf = (hub: HubClient, name: string) => hub.at(`.:${name}`)

function current(hub: HubClient): Result {
  return { value: { path: hub.path, server: hub.server }, lines: [hub.path] }
}

async function enter(hub: HubClient): Promise<string> {
  await (await import('../switch-context.js')).switchContext(hub.kubeconfig, hub.server)
  return `The current workspace is ${hub.path}.`
}

async function create(hub: HubClient, name: string, flags: { enter?: boolean }): Promise<Result> {
  await hub.create(workspaces, name).catch((error) => {
    if (!hasReason(error, 'AlreadyExists')) throw error
    throw new Error(`${error.message}; \`cellplane ws use ${hub.path}:${name}\` enters it`)
  })
  const child = childOf(hub, name)
  const value = await poll(() => hub.find(workspaces, { name }), isReady, { timeoutMs: READY_WITHIN_MS })
  if (!isReady(value)) throw new Error(`the workspace ${child.path} was created but is not Ready; see the hub's log`)
  const next = flags.enter ? await enter(child) : `To enter it: ${invocation()} ws use ${child.path}`
  return { value, lines: [`Workspace ${child.path} created.`, next] }
}

async function use(hub: HubClient, path: string): Promise<Result> {
  const next = await hub.at(path).checked()
  return { ...current(next), lines: [await enter(next)] }
}

async function list(hub: HubClient): Promise<Result> {
  const found = await unlessForbidden(hub.list(workspaces))
  if (!found) {
    throw new Error(
      `you may not list the workspaces in ${hub.path}; \`cellplane ws use PATH\` enters any in which you have rights`,
    )
  }
  const rows = found.map(({ metadata, spec, status }) => [
    metadata.name,
    status?.phase ?? '',
    spec.URL ?? '',
    timeSince(metadata.creationTimestamp, Date.now()),
  ])
  const none = `No workspaces in ${hub.path}. To make one: ${invocation()} ws create NAME`
  return { value: asList(found), lines: rows.length > 0 ? table([['NAME', 'PHASE', 'URL', 'AGE'], ...rows]) : [none] }
}

async function childrenOf(hub: HubClient): Promise<Tree[] | undefined> {
  const found = await unlessForbidden(hub.list(workspaces))
  if (!found) return undefined
  const trees: Tree[] = []
  for (const { metadata } of found) {
    const child = childOf(hub, metadata.name)
    trees.push({ name: metadata.name, path: child.path, children: await childrenOf(child) })
  }
  return trees
}

const labelOf = (name: string, children?: Tree[]) => (children ? name : `${name} (you may not list its workspaces)`)

function branches(trees: Tree[] = []): string[] {
  return trees.flatMap(({ name, children }, i) => {
    const [fork, below] = i < trees.length - 1 ? ['├── ', '│   '] : ['└── ', '    ']
    return [fork + labelOf(name, children), ...branches(children).map((line) => below + line)]
  })
}

async function tree(hub: HubClient): Promise<Result> {
  const children = await childrenOf(hub)
  const value = { name: hub.path.split(':').at(-1), path: hub.path, children }
  return { value, lines: [labelOf(hub.path, children), ...branches(children)] }
}

export function addWs(program: CliCommand): void {
  const ws = program
    .command('ws')
    .description('create workspaces, move between them, and give others access')
    .examples('ws create team --enter', 'ws use ..', 'ws kubeconfig team --user ada --role edit > ada.kubeconfig')

  talksToHub(
    ws
      .command('create')
      .description('create a workspace inside the current one')
      .argument('<NAME>', 'lower-case letters, digits and hyphens')
      .option('--enter', 'make it the current workspace'),
    create,
  )
  talksToHub(
    ws.command('use').description('point the kubeconfig, and so kubectl, at a workspace').argument('<PATH>', PATH_HELP),
    use,
    { anywhere: true },
  )
  talksToHub(ws.command('list').description('list the workspaces inside the current one'), list)
  talksToHub(ws.command('tree').description('show all workspaces below the current one'), tree)
  talksToHub(ws.command('current').description("print the current workspace's path"), current, { anywhere: true })
  addAccess(ws)
}
