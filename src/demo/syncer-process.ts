import { spawn } from 'node:child_process'
import { closeSync, openSync } from 'node:fs'
import { VARIABLE_PREFIX } from '../runtime/command-line/environment.js'
import { syncerProgram } from '../runtime/package-files.js'

const STOP_WITHIN_MS = 5000

interface SyncerProcess {
  /** Says how it ended. */
  ended: Promise<string>
  close(): Promise<void>
}

export function startSyncer(hubKubeconfig: string, clusterKubeconfig: string, logFile: string): SyncerProcess {
  const log = openSync(logFile, 'a')
  const flags = ['--hub-kubeconfig', hubKubeconfig, '--cluster-kubeconfig', clusterKubeconfig]
  // Variables that are meant for one syncer, such as its port, would reach all of them.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith(VARIABLE_PREFIX)))
  // The syncer ends when the channel closes, which it does even if this process is killed.
  const child = spawn(process.execPath, [...syncerProgram(), ...flags], { env, stdio: ['ignore', log, log, 'ipc'] })
  closeSync(log)
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(error.message))
    child.on('exit', (code, signal) => resolve(signal ?? `exit code ${code}`))
  })
  return {
    ended,
    async close() {
      child.kill('SIGTERM')
      const patience = setTimeout(() => child.kill('SIGKILL'), STOP_WITHIN_MS)
      await ended
      clearTimeout(patience)
    },
  }
}
