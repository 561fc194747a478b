import { run, scratchDir } from './process.js'
import { toolPath } from './tools.js'

/** Calling the result gives Helm's standard output, and throws if it fails. */
export async function helmFor(tool: 'helm-3' | 'helm-4', kubeconfig: string, namespace: string) {
  const program = await toolPath(tool)
  const home = scratchDir('helm')
  const env = {
    KUBECONFIG: kubeconfig,
    HOME: home,
    HELM_CACHE_HOME: home,
    HELM_CONFIG_HOME: home,
    HELM_DATA_HOME: home,
  }
  return async (...args: string[]) => {
    const { code, stdout, stderr } = await run(program, [...args, '--namespace', namespace], { env })
    if (code !== 0) throw new Error(`helm ${args.join(' ')} failed: ${stderr}`)
    return stdout
  }
}
