import { join } from 'node:path'
import { Readable } from 'node:stream'
import { run } from '../../src/cli/program.js'
import { eventually } from './eventually.js'
import { nodeArguments } from './node-program.js'
import { scratchDir, startProcess, type ProcessOptions } from './process.js'

const home = scratchDir('home')

// Commands in this process must not find the machine's own kubeconfig, nor word their hints for npm.
process.env.KUBECONFIG = join(home, 'no-kubeconfig')
delete process.env.npm_command

const wordsOf = (args: string | string[]) => (typeof args === 'string' ? args.split(' ') : args)

/** Starts the `cellplane` program in an empty home, so that it finds no kubeconfig but the one that it is given. */
export function startCellplane(args: string | string[], { env, cwd = home }: ProcessOptions = {}) {
  const isolated = { HOME: home, KUBECONFIG: undefined, KUBERNETES_SERVICE_HOST: undefined }
  const node = nodeArguments('src/cli/main')
  return startProcess(process.execPath, [...node, ...wordsOf(args)], { cwd, env: { ...isolated, ...env } })
}

interface Input {
  /** What is piped in. With neither this nor `typed`, standard input stays open and silent. */
  input?: string | Buffer
  /** What a person types at a terminal. */
  typed?: string
}

/** Starts a command in this process, which costs far less than a process of its own. */
export function startCommand(args: string | string[], { input, typed }: Input = {}) {
  const text = input ?? typed
  const stdin = text === undefined ? new Readable({ read() {} }) : Readable.from([Buffer.from(text)])
  const said = { stdout: '', stderr: '' }
  const stopping = new AbortController()
  let hasEnded = false
  const exited = run(wordsOf(args), {
    stdin: Object.assign(stdin, { isTTY: typed !== undefined }),
    stdout: { write: (more) => (said.stdout += more) },
    stderr: { write: (more) => (said.stderr += more) },
    stopSignal: () => stopping.signal,
  }).then((code) => {
    hasEnded = true
    return { code, ...said }
  })

  async function waitForOutput(pattern: RegExp, options?: { timeoutMs?: number }) {
    const output = () => said.stdout + said.stderr
    await eventually(`${args} to say ${pattern}`, () => hasEnded || pattern.test(output()), options).catch(() => {})
    if (!pattern.test(output())) throw new Error(`cellplane ${args} did not say ${pattern}:\n${output()}`)
  }
  function stop() {
    stopping.abort()
    return exited
  }
  return { exited, stdout: () => said.stdout, waitForOutput, stop }
}

/** Runs commands in this process. The call itself gives standard output, and throws if the command fails. */
export function cellplaneFor(kubeconfig: string | undefined) {
  const start = (args: string | string[], input?: Input) =>
    startCommand([...(kubeconfig ? ['--kubeconfig', kubeconfig] : []), ...wordsOf(args)], input)
  const attempt = (args: string | string[], input?: Input) => start(args, input).exited
  async function cellplane(args: string | string[], input?: Input) {
    const { code, stdout, stderr } = await attempt(args, input)
    if (code !== 0) throw new Error(`cellplane ${args} ended with ${code}: ${stdout}${stderr}`)
    return stdout
  }
  return Object.assign(cellplane, {
    start,
    attempt,
    json: async (args: string, input?: Input) => JSON.parse(await cellplane(`${args} -o json`, input)),
  })
}

/** How a command ends that fails before it has a result. */
export const failure = (message: string) => ({ code: 1, stdout: '', stderr: `error: ${message}\n` })

/** The cells of printed tables. */
export const rowsOf = (text: string) =>
  text
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/ {3,}/))
