import { createHash } from 'node:crypto'
import type { LabelSelector } from '../../../apis/meta.js'
import { placements, type Placement } from '../../../apis/scheduling/placement.js'
import { formatSelector } from '../../runtime/selectors.js'
import { hasReason } from '../../runtime/errors.js'
import { jsonEqual } from '../../runtime/json.js'
import { poll } from '../../runtime/poll.js'
import type { CliCommand } from '../cli-command.js'
import { talksToHub, unlessForbidden, type Result } from '../client-command.js'
import { selector, targetCount } from '../flags.js'
import type { HubClient } from '../hub-client.js'
import { invocation, section } from '../output.js'

const VERDICT_WITHIN_MS = 5000

interface ComputeFlags {
  targets?: number | 'All'
  namespaceSelector?: LabelSelector
  locationSelector?: LabelSelector
}

/** The same workspace and selectors give the same name, so that binding again changes the Placement it made. */
function nameOf(locationWorkspace: string | undefined, flags: ComputeFlags): string {
  const parts = [
    locationWorkspace,
    formatSelector(flags.namespaceSelector ?? {}),
    formatSelector(flags.locationSelector ?? {}),
  ]
  if (!parts.some(Boolean)) return 'default'
  return `compute-${createHash('sha256').update(parts.join('\n')).digest('hex').slice(0, 8)}`
}

function isJudged(placement: Placement | undefined): boolean {
  return placement?.status?.conditions?.some((it) => it.observedGeneration === placement.metadata.generation) ?? false
}

function summary({ spec }: Placement, hub: HubClient): string {
  const selected = formatSelector(spec.namespaceSelector ?? {})
  const count = spec.numberOfTargets === 'All' ? 'all targets' : `${spec.numberOfTargets} of the targets`
  return `each namespace${selected && ` with ${selected}`} goes to ${count} in ${spec.locationWorkspace ?? hub.path}`
}

const refusal = (path: string, { message }: Error) =>
  new Error(
    `cannot use the targets of ${path}: ${message}; check the path, or ask its admin for a role like the one in examples/bind-rights.yaml`,
  )

async function compute(hub: HubClient, path: string | undefined, flags: ComputeFlags): Promise<Result> {
  const named = hub.at(path ?? '.')
  // The right to use a workspace's targets does not need the right to enter it.
  const home = named.path === hub.path ? hub : ((await unlessForbidden(named.checked())) ?? named)
  const spec = {
    locationWorkspace: home.path === hub.path ? undefined : home.path,
    locationSelectors: flags.locationSelector && [flags.locationSelector],
    namespaceSelector: flags.namespaceSelector,
    numberOfTargets: flags.targets,
  }
  const name = nameOf(spec.locationWorkspace, flags)
  const old = await hub.find(placements, { name })
  const writing = old ? hub.patch(placements, name, { spec }) : hub.create(placements, name, { spec })
  const written = await writing.catch((error) => {
    throw home !== hub && hasReason(error, 'Forbidden') ? refusal(home.path, error) : error
  })
  const outcome = !old ? 'created' : jsonEqual(old.spec, written.spec) ? 'unchanged' : 'updated'

  const judged = await poll(() => hub.find(placements, { name }), isJudged, { timeoutMs: VERDICT_WITHIN_MS })
  const unmet = (judged?.status?.conditions ?? []).filter(({ status }) => status !== 'True')
  const lines = [
    `Placement ${name} ${outcome}: ${summary(written, hub)}.`,
    ...section('It is not met yet:', [...new Set(unmet.map(({ type, reason, message }) => message ?? reason ?? type))]),
    ...section('Next, apply workloads with kubectl, and see where they run:', [
      `${invocation()} status deployment/NAME --wait`,
    ]),
  ]
  return { value: judged ?? written, lines }
}

export function addBind(program: CliCommand): void {
  const help = ['bind compute --targets All', 'bind compute root:infra --targets 2 --namespace-selector app=web']
  const bind = program
    .command('bind')
    .description('connect the current workspace to targets')
    .examples(...help)
  talksToHub(
    bind
      .command('compute')
      .description("create or change a Placement, which sends this workspace's namespaces to targets")
      .argument('[PATH]', 'the workspace that holds the targets (default: the current one)')
      .option('--targets <N|All>', 'how many targets each namespace gets (1 for a new Placement)', targetCount)
      .option('--namespace-selector <SELECTOR>', 'only the namespaces with these labels', selector)
      .option('--location-selector <SELECTOR>', 'only the targets of Locations with these labels', selector)
      .examples(...help),
    compute,
  )
}
