/** Reads Prometheus' text format. */
export function parseMetrics(text: string) {
  const samples = text.split('\n').flatMap((line) => {
    if (line === '' || line.startsWith('#')) return []
    const [, name, pairs = '', value] = /^(\w+)(?:\{(.*)\})? (\S+)$/.exec(line) ?? []
    if (!name) throw new Error(`not a sample: ${line}`)
    const labels = Object.fromEntries([...pairs.matchAll(/(\w+)="([^"]*)"/g)].map(([, key, text]) => [key, text]))
    return { name, labels, value: Number(value) }
  })
  /** The sum of the samples that have these labels. Undefined if there is none. */
  return (name: string, labels: Record<string, string> = {}) => {
    const found = samples.filter(
      (sample) => sample.name === name && Object.entries(labels).every(([key, text]) => sample.labels[key] === text),
    )
    return found.length > 0 ? found.reduce((sum, { value }) => sum + value, 0) : undefined
  }
}
