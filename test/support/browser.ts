import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable']
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
]

const executablePath = NAMES.flatMap((name) =>
  (process.env.PATH ?? '').split(delimiter).map((dir) => join(dir, name)),
).find(existsSync)

/** For tap's `skip` option: false if there is a browser, else the reason. */
export function skipWithoutBrowser(): string | false {
  if (executablePath) return false
  const reason = `no browser on PATH: install one of ${NAMES.join(', ')}`
  if (process.env.CELLPLANE_REQUIRE_TOOLS === '1') throw new Error(reason)
  return reason
}

/** Also builds the console, unless `npm test` has just done so. */
export async function startBrowser() {
  if (!executablePath) throw new Error(skipWithoutBrowser() || '')
  if (process.env.npm_lifecycle_event !== 'test') await import('../../scripts/build-console.js')
  const { chromium } = await import('playwright-core')
  return chromium.launch({ executablePath, args: QUIET })
}
