import type { Release } from '../../schemas/index.js'

/** The answer to `/version`: the Kubernetes release whose API is served, marked as ours. */
export function versionInfo(release: Release): object {
  const [major, minor] = release.split('.')
  return {
    major,
    minor,
    gitVersion: `v${release}.0+cellplane`,
    gitCommit: '',
    gitTreeState: '',
    buildDate: '',
    goVersion: '',
    compiler: '',
    platform: `${process.platform}/${process.arch === 'x64' ? 'amd64' : process.arch}`,
  }
}
