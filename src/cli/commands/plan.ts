import { PLAN_PATH, type PlanAnswer, type PlanRequest } from '../../../apis/cellplane/plan.js'
import type { CliCommand } from '../cli-command.js'
import { talksToHub, type Result } from '../client-command.js'
import { nonEmpty, repeated } from '../flags.js'
import type { HubClient } from '../hub-client.js'
import { readManifests } from '../plan/manifests.js'
import { planFailure, planLines } from '../plan/report.js'

const ANSWER_WITHIN_MS = 120_000

interface PlanFlags {
  filename: string[]
  recursive?: boolean
  namespace?: string
}

async function plan(hub: HubClient, flags: PlanFlags, { terminal }: CliCommand): Promise<Result> {
  const manifests = await readManifests(flags.filename, flags.recursive ?? false, terminal)
  const body: PlanRequest = {
    objects: manifests.map(({ object }) => object),
    namespace: flags.namespace ?? hub.defaultNamespace,
  }
  const answer = await hub.request<PlanAnswer>('POST', PLAN_PATH, { body, timeoutMs: ANSWER_WITHIN_MS })
  const objects = answer.objects.map((planned, i) => ({ source: manifests[i]?.source ?? '', ...planned }))
  return { value: { objects }, lines: planLines(objects), failure: planFailure(objects) }
}

export function addPlan(program: CliCommand): void {
  talksToHub(
    program
      .command('plan')
      .description('say what each target would get of objects that are not applied yet; fail if one would be Blocked')
      .requiredOption(
        '-f, --filename <FILE>',
        'a YAML or JSON file, a folder of them, or - for standard input (repeatable)',
        repeated(nonEmpty),
      )
      .option('-R, --recursive', "read a folder's subfolders too")
      .option('-n, --namespace <NS>', "for objects that name none (default: the context's)", nonEmpty)
      .examples('plan -f app.yaml -f overrides/', 'plan -n shop -f - < rendered-chart.yaml'),
    plan,
  )
}
