import { fileURLToPath } from 'node:url'
import { run, type ProcessOptions } from '../support/process.js'

export const checkout = fileURLToPath(new URL('../..', import.meta.url))

/** Takes away what `npm run` tells its children about this package, and leaves the user's own settings. */
export const outsideNpm = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /^npm_(command|lifecycle|package|config_local_prefix)/.test(name))
    .map((name) => [name, undefined]),
)

export async function succeed(program: string, args: string[], options?: ProcessOptions): Promise<string> {
  const { code, stdout, stderr } = await run(program, args, options)
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${stdout}${stderr}`)
  return stdout
}
