/** Runs what a container of our image would, as a plain process with folders for mounts and loopback for a network. */
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { nodeArguments } from '../support/node-program.js'
import { type Child, scratchDir, startProcess } from '../support/process.js'

export interface ContainerOptions {
  env: Record<string, string>
  /** From a path in the container to the file or folder behind it. */
  mounts: Record<string, string>
  /** From a port in the container to one on loopback. */
  ports: Record<number, number>
  /** From each HOST:PORT that it can reach to a port on loopback. */
  hosts: Record<string, number>
}

export const inCheckout = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url))

const dockerfile = readFileSync(inCheckout('Dockerfile'), 'utf8')
const imageEnv = Object.fromEntries([...dockerfile.matchAll(/^ENV (\w+)=(.*)$/gm)].map((match) => match.slice(1)))
const NO_PROXY = { NO_PROXY: '*', no_proxy: '*' }

/** Node, and the programs that the Dockerfile links. */
function writePrograms(): string {
  const dir = scratchDir('bin')
  const links = [...dockerfile.matchAll(/ln -s \S+\/dist\/(\S+)\.js \/usr\/local\/bin\/(\S+)/g)]
  const programs = { node: [], ...Object.fromEntries(links.map(([, main, name]) => [name, nodeArguments(main)])) }
  for (const [name, args] of Object.entries(programs)) {
    const words = [process.execPath, '--import', import.meta.resolve('./confine.js'), ...args]
    writeFileSync(join(dir, name), `#!/bin/sh\nexec '${words.join("' '")}' "$@"\n`, { mode: 0o755 })
  }
  return dir
}

let programs: string

/** Gives the function that starts a command in it. */
export function plainContainer({ env, mounts, ports, hosts }: ContainerOptions): (command: string[]) => Child {
  const root = scratchDir('container')
  for (const [path, source] of Object.entries(mounts)) {
    mkdirSync(dirname(root + path), { recursive: true })
    symlinkSync(source, root + path)
  }
  const tops = ['data', ...Object.keys(mounts).map((path) => path.split('/')[1])]
  const paths = new RegExp(`(?<=^|[\\s=])/(${tops.join('|')})\\b`, 'g')
  const rooted = (text: string) => text.replace(paths, (path) => root + path)
  const variables = {
    ...NO_PROXY,
    ...Object.fromEntries(Object.entries<string>({ ...imageEnv, ...env }).map(([name, it]) => [name, rooted(it)])),
    PATH: [(programs ??= writePrograms()), process.env.PATH].join(delimiter),
    PLAIN_CONTAINER: JSON.stringify({ root, ports, hosts }),
  }
  return ([program, ...args]) => startProcess(program, args.map(rooted), { env: variables, cwd: root })
}
