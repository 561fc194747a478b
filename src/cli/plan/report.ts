/** Pure: what `plan` says about the hub's answer. */
import type { ObjectPlan, TargetPlan } from '../../../apis/cellplane/plan.js'
import { counted, headedTable, indent, objectLabel, someOf } from '../output.js'

type SourcedPlan = ObjectPlan & { source: string }

const HEADING = ['TARGET', 'OUTCOME', 'VERSION', 'NAMESPACE', 'REPLICAS', 'OVERRIDES', 'NOTE']

const blockedOn = ({ targets }: ObjectPlan): string[] =>
  targets.filter(({ outcome }) => outcome === 'Blocked').map(({ target }) => target)

function rowOf({ target, outcome, version, namespace, replicas, overrides, message, reason }: TargetPlan): string[] {
  const cells = [version, namespace, replicas?.toString(), overrides?.join(',')].map((cell) => cell || '-')
  return [target, outcome, ...cells, message ?? reason ?? '']
}

/** Targets that agree share a line. */
function fieldLines(targets: TargetPlan[], word: string, textsOf: (target: TargetPlan) => string[]): string[] {
  const names = new Map<string, string[]>()
  for (const plan of targets) {
    for (const text of textsOf(plan)) names.set(text, [...(names.get(text) ?? []), plan.target])
  }
  return [...names].map(([text, where]) => `${word} on ${where.join(', ')}: ${text}`)
}

function linesOf(plan: SourcedPlan): string[] {
  const { source, error, note, warnings = [], targets } = plan
  return [
    `${objectLabel(plan)} (${source})`,
    ...indent([
      ...headedTable(HEADING, targets.map(rowOf)),
      ...fieldLines(targets, 'lost', ({ lostFields = [] }) => lostFields),
      ...fieldLines(targets, 'unverified', ({ unverified }) => (unverified?.length ? [someOf(unverified)] : [])),
      ...(error ? [`refused: ${error}`] : []),
      ...(note ? [`goes to no target: ${note}`] : []),
      ...warnings.map((warning) => `warning: ${warning}`),
    ]),
    '',
  ]
}

export function planLines(plans: SourcedPlan[]): string[] {
  const count = (test: (plan: ObjectPlan) => unknown) => plans.filter(test).length
  const counts = [
    `${count((plan) => blockedOn(plan).length > 0)} Blocked`,
    `${count(({ error }) => error)} refused`,
    `${count(({ error, targets }) => !error && targets.every(({ outcome }) => outcome === 'Skipped'))} for no target`,
  ]
  return [...plans.flatMap(linesOf), `${counted(plans.length, 'object')}: ${counts.join(', ')}. Nothing was changed.`]
}

export function planFailure(plans: SourcedPlan[]): string | undefined {
  const [first, ...others] = plans.filter((plan) => plan.error || blockedOn(plan).length > 0)
  if (!first) return undefined
  const fate = first.error ? 'refused' : `Blocked on ${blockedOn(first).join(', ')}`
  const more = others.length > 0 ? `, and ${counted(others.length, 'other object')} would fail too` : ''
  return `${first.source}: ${objectLabel(first)} would be ${fate}${more}`
}
