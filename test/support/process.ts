import { spawn } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer, type Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { eventually } from './eventually.js'

export interface ProcessOptions {
  /** Added to this process's environment. Undefined removes a variable. */
  env?: Record<string, string | undefined>
  cwd?: string
  input?: string | Buffer
}

export interface Outcome {
  /** Null if a signal ended it. */
  code: number | null
  stdout: string
  stderr: string
}

export interface Child {
  pid: number
  exited: Promise<Outcome>
  isRunning(): boolean
  stdout(): string
  stderr(): string
  /** Standard output, then standard error. */
  output(): string
  /** Like `eventually`, but fails at once, with the child's output, if the child ends first. */
  until<T>(description: string, check: () => T | Promise<T>, options?: { timeoutMs?: number }): Promise<T>
  waitForOutput(pattern: RegExp, options?: { timeoutMs?: number }): Promise<RegExpExecArray>
  /** Signals the child alone and waits for its end. One that takes over 30 seconds is killed. */
  stop(signal?: NodeJS.Signals): Promise<Outcome>
  kill(): Promise<Outcome>
}

const patienceMs = 30_000

// tap's hooks, and reading further certificates, would triple the time that a Node program takes to start. tap adds
// its own to whatever is spawned, so only a program in between can take them out.
const UNHOOKED = ['-u', 'NODE_OPTIONS', '-u', 'NODE_EXTRA_CA_CERTS']

// Reads "+pid" and "-pid" lines. The end of its input means that the test process is gone, even if by SIGKILL.
const reaperScript = `
  trap '' INT TERM HUP
  live=' '
  while read -r line; do
    pid=\${line#?}
    case $line in
      +*) live="$live$pid " ;;
      -*) live="\${live%% $pid *} \${live#* $pid }" ;;
    esac
  done
  for pid in $live; do kill -s KILL -- "-$pid"; done
  rm -rf "$1" || { sleep 1; rm -rf "$1"; }`

let reaper: { tell(line: string): void; scratch: string } | undefined

function startReaper() {
  const scratch = mkdtempSync(join(tmpdir(), 'cellplane-test-'))
  const shell = spawn('sh', ['-c', reaperScript, 'reaper', scratch], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  })
  shell.unref()
  ;(shell.stdin as Socket).unref()
  return { scratch, tell: (line: string) => void shell.stdin.write(`${line}\n`) }
}

/** A new folder, removed when the test process ends. */
export function scratchDir(name = 'dir'): string {
  reaper ??= startReaper()
  return mkdtempSync(join(reaper.scratch, `${name}-`))
}

export function removeDir(dir: string): void {
  rmSync(dir, { recursive: true, force: true, maxRetries: 3 })
}

/** Starts a child that does not outlive this process. It leads a process group, so neither do its own children. */
export function startProcess(program: string, args: string[], { env, cwd, input }: ProcessOptions = {}): Child {
  const { tell } = (reaper ??= startReaper())
  const child = spawn('/usr/bin/env', [...UNHOOKED, program, ...args], {
    cwd,
    env: { ...process.env, ...env },
    detached: true,
  })
  const captured = { stdout: '', stderr: '' }
  child.stdout.setEncoding('utf8').on('data', (text) => (captured.stdout += text))
  child.stderr.setEncoding('utf8').on('data', (text) => (captured.stderr += text))
  child.on('error', (error) => (captured.stderr += error.message))
  // A child is free to exit without reading its input.
  child.stdin.on('error', () => {}).end(input)

  let running = true
  if (child.pid) tell(`+${child.pid}`)
  const exited = new Promise<Outcome>((resolve) => {
    child.on('close', (code) => {
      running = false
      if (child.pid) tell(`-${child.pid}`)
      resolve({ code, ...captured })
    })
  })
  const output = () => captured.stdout + captured.stderr

  async function stop(signal: NodeJS.Signals = 'SIGTERM') {
    child.kill(signal)
    const timer = setTimeout(() => process.kill(-child.pid!, 'SIGKILL'), patienceMs)
    return exited.finally(() => clearTimeout(timer))
  }

  async function until<T>(description: string, check: () => T | Promise<T>, options?: { timeoutMs?: number }) {
    const explain = (problem: string) => new Error(`${problem}\n${basename(program)} said:\n${output().slice(-3000)}`)
    const attempt = async () => {
      const wasRunning = running
      try {
        const value = await check()
        return (value || !wasRunning) && { value }
      } catch (error) {
        if (wasRunning) throw error
        return { value: undefined }
      }
    }
    const { value } = await eventually(description, attempt, options).catch((error) => {
      throw explain(error.message)
    })
    if (!value) throw explain(`the process ended before ${description}`)
    return value
  }

  return {
    pid: child.pid!,
    exited,
    isRunning: () => running,
    stdout: () => captured.stdout,
    stderr: () => captured.stderr,
    output,
    until,
    waitForOutput: async (pattern, options) => (await until(`${pattern}`, () => pattern.exec(output()), options))!,
    stop,
    kill: () => stop('SIGKILL'),
  }
}

export function run(program: string, args: string[], options?: ProcessOptions): Promise<Outcome> {
  return startProcess(program, args, options).exited
}

/** Chosen below the range that the kernel gives to outgoing connections, so it stays free across a restart. */
export async function freePort(): Promise<number> {
  const port = randomInt(20_000, 32_000)
  const server = createServer().listen(port, '127.0.0.1')
  try {
    await once(server, 'listening')
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return freePort()
    throw error
  }
  await once(server.close(), 'close')
  return port
}
