/** The real programs that tests drive, fetched on first use into a cache outside the checkout. */
import { createHash } from 'node:crypto'
import { createWriteStream, existsSync } from 'node:fs'
import { chmod, mkdir, mkdtemp, readdir, rename, rm, stat } from 'node:fs/promises'
import { homedir } from 'node:os'
import { basename, delimiter, dirname, join, resolve } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { run } from './process.js'
import { catalog, type Download, type Package, type Release, type Tool, type ToolName } from './tool-catalog.js'

export type { Release, ToolName }

const abandonedAfterMs = 24 * 3600_000
const installs = new Map<Package, Promise<string>>()

export async function toolPath(name: ToolName): Promise<string> {
  const tool = catalog[name]
  if (!installs.has(tool.package)) installs.set(tool.package, install(tool.package))
  return programIn(await installs.get(tool.package), tool)
}

/** For tap's `skip` option: false once all the tools are at hand, else the reason. */
export async function skipWithout(...names: ToolName[]): Promise<string | false> {
  try {
    for (const name of names) await toolPath(name)
    return false
  } catch (error) {
    if (process.env.CELLPLANE_REQUIRE_TOOLS === '1') throw error
    return error.message.replace(/\s+/g, ' ')
  }
}

export function controlPlaneTools(...releases: Release[]): ToolName[] {
  return ['etcd', ...releases.map((release) => `kube-apiserver-${release}` as const)]
}

/**
 * Gives the package's folder. It is filled under another name and then renamed, so it is whole or absent whatever is
 * interrupted or runs alongside. The programs do not mind the move.
 */
export async function install(wanted: Package, env = process.env): Promise<string> {
  const cache = resolve(env.CELLPLANE_TOOLS || join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'cellplane/tools'))
  const folder = join(cache, `${wanted.name}-${wanted.version}`)
  const isWhole = (dir: string) => wanted.downloads.every((download) => existsSync(programIn(dir, download)))
  if (isWhole(folder)) return folder

  const work = await makeWorkFolder(cache)
  try {
    const draft = join(work, 'package')
    await fill(draft, wanted, env)
    if (!isWhole(draft)) throw new Error('the package lacks a program')
    if (existsSync(folder) && !isWhole(folder)) await rename(folder, join(work, 'damaged'))
    await rename(draft, folder)
  } catch (error) {
    // Another process may have got there first.
    if (!isWhole(folder)) throw new Error(`cannot get ${basename(folder)}: ${error.message}`, { cause: error })
  } finally {
    await rm(work, { recursive: true, force: true })
  }
  return folder
}

function programIn(folder: string, { program }: Tool | Download): string {
  return join(folder, 'bin', program)
}

async function makeWorkFolder(cache: string): Promise<string> {
  const parent = join(cache, '.partial')
  await mkdir(parent, { recursive: true })
  for (const name of await readdir(parent)) {
    const { mtimeMs } = await stat(join(parent, name)).catch(() => ({ mtimeMs: Infinity }))
    if (Date.now() - mtimeMs > abandonedAfterMs) await rm(join(parent, name), { recursive: true, force: true })
  }
  return mkdtemp(`${parent}/`)
}

async function fill(draft: string, { name, version, downloads }: Package, env: NodeJS.ProcessEnv): Promise<void> {
  const conda = ['micromamba', 'mamba', 'conda']
    .flatMap((program) => (env.PATH ?? '').split(delimiter).map((dir) => join(dir, program)))
    .find((path) => existsSync(path))
  const create = ['create', '-y', '-q', '-p', draft, '--override-channels', '-c', 'conda-forge', `${name}=${version}`]
  if (conda) await succeed(conda, create)
  else for (const download of downloads) await fetchProgram(download, draft)
}

async function fetchProgram(download: Download, draft: string): Promise<void> {
  const [work, target] = [dirname(draft), programIn(draft, download)]
  const file = join(work, basename(download.url))
  const expected = checksumOf(basename(file), await (await get(download.checksums)).text())
  const actual = await save(await get(download.url), file)
  if (actual !== expected) throw new Error(`${download.url} has SHA-256 ${actual}, but its maker lists ${expected}`)

  if (download.member) await succeed('tar', ['-xzf', file, '-C', work, download.member])
  await mkdir(dirname(target), { recursive: true })
  await rename(download.member ? join(work, download.member) : file, target)
  await chmod(target, 0o755)
}

/** A line holds a sum and a file name, or the sum alone. */
function checksumOf(file: string, checksums: string): string {
  const lines = checksums.matchAll(/^([0-9a-f]{64})(?: +\*?(\S+))?$/gm)
  return [...lines].find(([, , name = file]) => basename(name) === file)?.[1] ?? 'none'
}

async function get(url: string): Promise<Response> {
  const response = await fetch(url).catch((error) => {
    throw new Error(`${url} cannot be reached: ${error.cause?.message ?? error.message}`)
  })
  if (!response.ok) throw new Error(`${url} answered ${response.status}`)
  return response
}

/** Gives the SHA-256 of what it wrote. */
async function save(response: Response, file: string): Promise<string> {
  const hash = createHash('sha256')
  async function* hashed(chunks: AsyncIterable<Uint8Array>) {
    for await (const chunk of chunks) {
      hash.update(chunk)
      yield chunk
    }
  }
  await pipeline(response.body, hashed, createWriteStream(file))
  return hash.digest('hex')
}

async function succeed(program: string, args: string[]): Promise<void> {
  const { code, stderr } = await run(program, args)
  if (code !== 0) throw new Error(`${basename(program)} failed: ${stderr.trim().slice(-500)}`)
}
