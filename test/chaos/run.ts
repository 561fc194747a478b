import { setTimeout as sleep } from 'node:timers/promises'
import { type Fault, faultsOf, schedule } from './faults.js'
import { check } from './model/check.js'
import { randomFrom } from './random.js'
import { startRecorder } from './record/recorder.js'
import type { Stage } from './stage/stage.js'
import { startWorkloads } from './workloads.js'

export interface RunOptions {
  seed: string
  /** Unset: each fault once. */
  count?: number
  /** Selects faults by name. */
  only?: RegExp
  /** Ends the run after the present fault. */
  signal?: AbortSignal
  onRecovery?(recovery: Recovery, number: number): void
}

/** Both times run from the fault's start if it has to be masked, and otherwise from its end. */
export interface Recovery {
  fault: string
  servedMs: number
  syncedMs: number
}

/** Stops at the first fault from which the system does not recover, and judges the history up to there. */
export async function runChaos(stage: Stage, { seed, count, only = /./, signal, onRecovery }: RunOptions) {
  const random = randomFrom(seed)
  const faults = faultsOf(stage).filter(({ name }) => only.test(name))
  if (faults.length === 0) throw new Error(`no fault matches ${only}`)
  const workloads = await startWorkloads(stage, random.fork('workloads'))
  const recorder = await startRecorder(stage.endpoints, random.fork('recorder'))

  async function recover(stopChanging = async () => {}) {
    const from = performance.now()
    const since = () => Math.round(performance.now() - from)
    const [servedMs, syncedMs] = await Promise.all([
      recorder.untilServed().then(since),
      stopChanging().then(workloads.converge).then(since),
    ])
    return { servedMs, syncedMs }
  }

  async function suffer(fault: Fault, number: number): Promise<Recovery> {
    const own = random.fork(`fault-${number}`)
    const stopChanging = workloads.keepChanging()
    await recorder.rush()
    const mend = await fault.strike(own)
    const meanwhile = fault.isMasked ? await recover(stopChanging) : await sleep(own.between(100, 2500))
    await mend()
    const afterwards = await recover(stopChanging)
    const ended = stage.programs().find((program) => !program.isRunning())
    if (ended) throw new Error(`a program ended by itself:\n${ended.output().slice(-3000)}`)
    return { fault: fault.name, ...(meanwhile || afterwards) }
  }

  const recoveries: Recovery[] = []
  let [failure, deletes, step] = [undefined as string | undefined, 0, '']
  try {
    for (const fault of schedule(faults, count ?? faults.length, random.fork('schedule'))) {
      if (signal?.aborted) break
      const number = recoveries.length + 1
      step = `fault ${number}, ${fault.name}`
      recoveries.push(await suffer(fault, number))
      onRecovery?.(recoveries.at(-1), number)
    }
    step = 'the end'
    deletes = workloads.checkDeletes()
  } catch (error) {
    failure = `at ${step}: ${error.message}`
  }
  await recorder.finish().catch((error) => ((failure ??= error.message), recorder.stop()))
  const { history } = recorder
  return { failure, violations: check(history), history, recoveries, deletes, changes: workloads.changes() }
}
