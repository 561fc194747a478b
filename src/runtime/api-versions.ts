const STAGES = ['alpha', 'beta', '']

function rankOf(name: string): number[] {
  const [matched, major, stage = '', minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(name) ?? []
  return matched ? [STAGES.indexOf(stage), Number(major), Number(minor)] : [-1, 0, 0]
}

/** Best first: stable before beta before alpha, then higher numbers; names of another form come last. */
export function compareVersions(a: string, b: string): number {
  const first = rankOf(a)
  return (
    rankOf(b)
      .map((part, i) => part - (first[i] ?? 0))
      .find(Boolean) ?? Number(a > b) - Number(a < b)
  )
}
