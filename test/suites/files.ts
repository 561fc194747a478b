/** Loading tap and the hub takes longer than most test files do, so `npm test` runs many of them in one process. */
import { readdirSync } from 'node:fs'

/** Those of `e2e/` have a process each. */
const files = readdirSync(new URL('..', import.meta.url), { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.test.ts') && !file.startsWith('e2e/'))
  .sort()

/** These drive programs, and set the environment for them. */
export const ofPrograms = files.filter((file) => /^(backup|chaos|cli|clients|parity|replicas|support)\//.test(file))

export const others = files.filter((file) => !ofPrograms.includes(file))
