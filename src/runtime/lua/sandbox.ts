/** Runs users' scripts in processes of their own, which start on first use and end when idle. */
import { fork } from 'node:child_process'
import { constants, setPriority } from 'node:os'
import { limits } from '../limits.js'
import { loaderArguments } from '../loader-arguments.js'
import type { Job, Outcome } from './job.js'

/** Two, so that one endless loop makes nobody wait. */
const MOST_WORKERS = 2
const IDLE_MS = 30_000
const HEAP_MIB = 512
/** A worker keeps the limits itself. This is for one that hangs, and leaves it time to start on a busy machine. */
const HANG_MS = 6 * limits.classificationMs

class Worker {
  isAlive = true
  #timer?: NodeJS.Timeout
  #finish?: (outcome: Outcome) => void
  readonly #process = fork(new URL('./worker.js', import.meta.url), {
    execArgv: [...loaderArguments(), `--max-old-space-size=${HEAP_MIB}`],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    serialization: 'advanced',
  })

  constructor() {
    const child = this.#process
    child.on('message', (outcome: Outcome) => this.#finish?.(outcome))
    child.on('error', () => this.#end('the Lua sandbox could not be started'))
    child.on('exit', () => this.#end('the Lua sandbox was ended, perhaps for want of memory'))
    child.unref()
    child.channel?.unref()
    try {
      if (child.pid) setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL / 2)
    } catch {
      // It then shares the processors on equal terms.
    }
  }

  async run(job: Job): Promise<Outcome> {
    this.#endAfter(HANG_MS)
    const outcome = await new Promise<Outcome>((resolve) => {
      this.#finish = resolve
      this.#process.send(job)
    })
    this.#endAfter(IDLE_MS).unref()
    return outcome
  }

  #endAfter(ms: number): NodeJS.Timeout {
    clearTimeout(this.#timer)
    return (this.#timer = setTimeout(() => this.#end('the Lua sandbox does not answer'), ms))
  }

  #end(failure: string): void {
    this.isAlive = false
    this.#process.kill('SIGKILL')
    this.#finish?.({ failure, mayPass: true })
  }
}

const idle: Worker[] = []
const line: (() => void)[] = []
let busy = 0

/** Jobs are taken in turn. So callers share the workers fairly as long as each waits for one job at a time. */
export async function runInSandbox(job: Job): Promise<Outcome> {
  if (busy < MOST_WORKERS) busy++
  else await new Promise<void>((resolve) => line.push(resolve))
  try {
    const last = idle.pop()
    const worker = last?.isAlive ? last : new Worker()
    const outcome = await worker.run(job)
    if (worker.isAlive) idle.push(worker)
    return outcome
  } finally {
    const next = line.shift()
    if (next) next()
    else busy--
  }
}
