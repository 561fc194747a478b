/** npm run bench -- [NAME]... [--size 1] [--repeats 5] [--profile DIR] */
import { readdirSync } from 'node:fs'
import { cpus, loadavg, totalmem } from 'node:os'
import { resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { positive } from '../chaos/flags.js'
import type { Benchmark, Row } from './benchmark.js'

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    size: { type: 'string', default: '1' },
    repeats: { type: 'string', default: '5' },
    profile: { type: 'string' },
  },
})
const known = readdirSync(new URL('loads', import.meta.url)).map((file) => file.replace(/\.ts$/, ''))
const unknown = positionals.find((name) => !known.includes(name))
if (unknown) {
  console.error(`error: there is no benchmark "${unknown}"; choose from ${known.join(', ')}`)
  process.exit(1)
}
const run = {
  size: positive('size', flags.size),
  repeats: positive('repeats', flags.repeats),
  nodeFlags: flags.profile ? ['--cpu-prof', `--cpu-prof-dir=${resolve(flags.profile)}`] : [],
  note: (text: string) => console.error(`  ${text}`),
}

const shown = (cell: Row[string] = '') =>
  typeof cell === 'number' ? cell.toLocaleString('en', { maximumSignificantDigits: 3 }) : cell

function markdownOf(rows: Row[]): string {
  const columns = [...new Set(rows.flatMap(Object.keys))]
  const lines = [columns, columns.map(() => '---'), ...rows.map((row) => columns.map((name) => shown(row[name])))]
  return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')
}

const machine = `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`
console.log(`Size ${run.size}, on Node ${process.version} and ${machine}, at a load of ${loadavg()[0].toFixed(1)}.`)
for (const name of positionals.length > 0 ? positionals : known) {
  console.log(`\n## ${name}\n`)
  const { default: benchmark } = (await import(`./loads/${name}.js`)) as { default: Benchmark }
  console.log(markdownOf(await benchmark(run)))
}
