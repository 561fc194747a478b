import { fileURLToPath } from 'node:url'
import { scratchDir, startProcess, type ProcessOptions } from './process.js'

const main = fileURLToPath(new URL('../../src/cli/main.ts', import.meta.url))
const home = scratchDir('home')

/** Starts the `cellplane` program in an empty home, so that it finds no kubeconfig but the one that it is given. */
export function startCellplane(args: string | string[], { env, cwd = home }: ProcessOptions = {}) {
  const words = typeof args === 'string' ? args.split(' ') : args
  const isolated = { HOME: home, KUBECONFIG: undefined, KUBERNETES_SERVICE_HOST: undefined, npm_command: undefined }
  const node = ['--import', import.meta.resolve('tsx'), main]
  return startProcess(process.execPath, [...node, ...words], { cwd, env: { ...isolated, ...env } })
}

/** Runs commands with this KUBECONFIG. The call itself gives standard output, and throws if the command fails. */
export function cellplaneFor(kubeconfig: string | undefined, cwd?: string) {
  const attempt = (args: string | string[]) => startCellplane(args, { cwd, env: { KUBECONFIG: kubeconfig } }).exited
  async function cellplane(args: string | string[]) {
    const { code, stdout, stderr } = await attempt(args)
    if (code !== 0) throw new Error(`cellplane ${args} ended with ${code}: ${stdout}${stderr}`)
    return stdout
  }
  return Object.assign(cellplane, {
    attempt,
    json: async (args: string) => JSON.parse(await cellplane(`${args} -o json`)),
  })
}
