import { type ProcessOptions, scratchDir, startProcess } from './process.js'
import { toolPath } from './tools.js'

/** A list, or one string that is split at spaces. */
type Args = string | string[]

export type Kubectl = Awaited<ReturnType<typeof kubectlFor>>

/** Calling the result gives kubectl's standard output, and throws if it fails. */
export async function kubectlFor(kubeconfig: string, release: '1.24' | '1.34' = '1.34') {
  const program = await toolPath(`kubectl-${release}`)
  // A home of its own keeps kubectl's cache private, and the developer's preferences out.
  const isolation = { KUBECONFIG: kubeconfig, HOME: scratchDir('kubectl'), KUBECACHEDIR: undefined, KUBERC: undefined }
  const split = (args: Args) => (typeof args === 'string' ? args.split(' ') : args)

  const start = (args: Args, options: ProcessOptions = {}) =>
    startProcess(program, split(args), { ...options, env: { ...isolation, ...options.env } })
  const attempt = (args: Args, options?: ProcessOptions) => start(args, options).exited

  async function kubectl(args: Args, options?: ProcessOptions): Promise<string> {
    const { code, stdout, stderr } = await attempt(args, options)
    if (code !== 0) throw new Error(`kubectl ${split(args).join(' ')} failed: ${stderr.trim()}`)
    return stdout
  }

  const json = async (args: Args, options?: ProcessOptions) =>
    JSON.parse(await kubectl([...split(args), '-o', 'json'], options))

  return Object.assign(kubectl, { start, attempt, json })
}
