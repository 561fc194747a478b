/** Where the package's other files are, whether it runs compiled from dist/ or from source. */
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

const fromSource = import.meta.url.endsWith('.ts')
const besideUs = (path: string) => fileURLToPath(new URL(path, import.meta.url))
const inPackage = (path: string) => besideUs(`${fromSource ? '' : '../'}../../${path}`)

export const examplePath = (name: string): string => inPackage(`examples/${name}`)

export const packageVersion = (): string =>
  (JSON.parse(readFileSync(inPackage('package.json'), 'utf8')) as { version: string }).version

/** The arguments with which node runs the syncer. */
export function syncerProgram(): string[] {
  if (!fromSource) return [besideUs('../../syncer/main.js')]
  return ['--import', import.meta.resolve('tsx'), besideUs('../../syncer/main.ts')]
}
