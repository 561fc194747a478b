import { ROOT } from '../../apis/tenancy/workspace.js'
import { dnsLabelProblems } from '../runtime/names.js'

export const PATH_HELP = 'absolute (root:team), relative (team:web), or .. for the parent'

/** Splits a kubeconfig's server into the hub's URL and the path or id of a workspace. */
export function splitServer(server: string): { hubUrl: string; workspace: string } {
  const trimmed = server.replace(/\/+$/, '')
  const [, hubUrl = trimmed, workspace = ROOT] = /^(.*)\/clusters\/([^/]+)$/.exec(trimmed) ?? []
  return { hubUrl, workspace: workspace.replace(/%3a/gi, ':') }
}

export const isAbsolute = (path: string): boolean => path === ROOT || path.startsWith(`${ROOT}:`)

/** A path is absolute if it starts with `root`. Otherwise it starts at `current`, and `..` is the parent. */
export function resolvePath(current: string, path: string): string {
  // kcp's own plugin writes an absolute path with a leading colon.
  const given = isAbsolute(path.replace(/^:/, '')) ? path.replace(/^:/, '') : `${current}:${path}`
  const names: string[] = []
  for (const name of given.split(':')) {
    if (name === '.') continue
    if (name === '..') {
      if (names.length === 1) throw new Error(`"${path}" leads above the workspace ${ROOT}, which has no parent`)
      names.pop()
    } else if (dnsLabelProblems(name).length > 0) {
      throw new Error(
        `"${path}" is not a workspace path; write lower-case names joined by colons, such as root:team:web`,
      )
    } else names.push(name)
  }
  return names.join(':')
}
