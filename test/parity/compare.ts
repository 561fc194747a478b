import { normalize } from './normalize.js'
import type { Transcript } from './session.js'

interface Difference {
  step: string
  path: string
  real: unknown
  hub: unknown
}

export interface Declared {
  at: RegExp
  key: string
  isDocumented: boolean
}

const mostShown = 6
const widest = 400

function* differences(real, hub, path = ''): Generator<Omit<Difference, 'step'>> {
  const areContainers = [real, hub].every((value) => typeof value === 'object' && value !== null)
  if (!areContainers || Array.isArray(real) !== Array.isArray(hub)) {
    if (real !== hub) yield { path, real, hub }
    return
  }
  const own = (object, key) => (Object.hasOwn(object, key) ? object[key] : undefined)
  for (const key of new Set([...Object.keys(real), ...Object.keys(hub)])) {
    const child = Array.isArray(real) ? `${path}[${key}]` : `${path}${path && '.'}${key}`
    yield* differences(own(real, key), own(hub, key), child)
  }
}

/** Answers with different codes have nothing else worth comparing. */
function stepDifferences(real, hub) {
  if (real?.code === hub?.code || !real?.code || !hub?.code) return [...differences(real, hub)]
  const outline = ({ code, body }) => `${code} ${body?.message ?? ''}`.trim()
  return [{ path: 'code', real: outline(real), hub: outline(hub) }]
}

function transcriptDifferences(real: Transcript, hub: Transcript): Difference[] {
  const [realSteps, hubSteps] = [normalize(real), normalize(hub)]
  const longer = realSteps.length >= hubSteps.length ? realSteps : hubSteps
  return longer.flatMap(({ label }, index) =>
    stepDifferences(realSteps[index]?.answer, hubSteps[index]?.answer).map((difference) => ({
      step: `step ${index + 1}, ${label}`,
      ...difference,
    })),
  )
}

function describe({ path, real, hub }: Difference): string[] {
  const texts = [real, hub].map(
    (value) => (typeof value === 'string' && value.length > 20 ? value : JSON.stringify(value)) ?? '(absent)',
  )
  const firstUnlike = [...texts[0]].findIndex((character, index) => character !== texts[1][index])
  const agreed = firstUnlike < 0 ? texts[0].length : firstUnlike
  const from = agreed > widest / 2 ? agreed - widest / 4 : 0
  const [realText, hubText] = texts.map(
    (text) => `${from > 0 ? '…' : ''}${text.slice(from, from + widest)}${text.length > from + widest ? '…' : ''}`,
  )
  return [`  ${path || '(all)'}`, `    real: ${realText}`, `    hub:  ${hubText}`]
}

function report(found: Difference[]): string[] {
  // One fault tends to show in every later answer.
  const isRepeat = (one: Difference, index: number) =>
    found.findIndex((other) => describe(other).join() === describe(one).join()) < index
  const distinct = found.slice(0, 100).filter((difference, index) => !isRepeat(difference, index))
  const lines = distinct.slice(0, mostShown).flatMap((difference, index) => {
    return [...(difference.step === distinct[index - 1]?.step ? [] : [difference.step]), ...describe(difference)]
  })
  return distinct.length > mostShown ? [...lines, `and ${distinct.length - mostShown} more`] : lines
}

/** The lines that say why a case fails. None if it passes. */
export function judge(real: Transcript, hub: Transcript, declared?: Declared): string[] {
  if (real.failure) return [`the case broke off on the real server: ${real.failure}`]
  if (real.steps.length === 0) return ['the case records nothing']
  if (hub.failure) {
    const asFar = { ...real, steps: real.steps.slice(0, hub.steps.length) }
    return [...report(transcriptDifferences(asFar, hub)), `the case broke off on the hub: ${hub.failure}`]
  }
  const found = transcriptDifferences(real, hub)
  if (!declared) return report(found)
  if (found.length === 0) return [`the answers are the same, though the difference "${declared.key}" is declared`]
  const undocumented = declared.isDocumented ? [] : [`docs/compatibility.md does not list \`${declared.key}\``]
  return [...report(found.filter(({ path }) => !declared.at.test(path))), ...undocumented]
}
