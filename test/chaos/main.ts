/** npm run chaos -- [--back-end leveldb|etcd] [--faults 200] [--seed N] [--only PATTERN]. See docs/reliability.md. */
import { randomInt } from 'node:crypto'
import { mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { positive } from './flags.js'
import { type Recovery, runChaos } from './run.js'
import { BACK_ENDS, startStage } from './stage/stage.js'

const { values: flags } = parseArgs({
  options: {
    'back-end': { type: 'string', default: 'leveldb' },
    faults: { type: 'string', default: '200' },
    seed: { type: 'string', default: String(randomInt(1e6)) },
    only: { type: 'string', default: '.' },
  },
})
const [count, only] = [positive('faults', flags.faults), new RegExp(flags.only)]
const backEnd = BACK_ENDS.find((name) => name === flags['back-end'])
if (!backEnd) throw new Error(`--back-end takes ${BACK_ENDS.join(' or ')}, not "${flags['back-end']}"`)

const seconds = (ms: number) => (ms / 1000).toFixed(1)

function tally(names: string[]) {
  const counts: Record<string, number> = {}
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1
  return counts
}

function printTimes(recoveries: Recovery[]): void {
  console.log('\nFault, how often, and the median and longest seconds until served and until synced:')
  for (const [name, times] of Object.entries(tally(recoveries.map(({ fault }) => fault))).sort()) {
    const spreads = ['servedMs', 'syncedMs'].map((field) => {
      const all = recoveries.flatMap((it) => (it.fault === name ? it[field] : [])).sort((a, b) => a - b)
      return `${seconds(all[times >> 1])} / ${seconds(all.at(-1))}`.padStart(14)
    })
    console.log(name.padEnd(28) + String(times).padStart(4) + spreads.join(''))
  }
}

console.log(`${count} faults on ${backEnd}, seed ${flags.seed}`)
const stage = await startStage(backEnd, ['1.20', '1.34'])
const interrupt = new AbortController()
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupt.abort())
const { failure, violations, history, recoveries, changes, deletes } = await runChaos(stage, {
  ...{ seed: flags.seed, count, only, signal: interrupt.signal },
  onRecovery: ({ fault, servedMs, syncedMs }, number) =>
    console.log(`${number}: ${fault}; served in ${seconds(servedMs)} s, synced in ${seconds(syncedMs)} s`),
})

printTimes(recoveries)
const writes = history.operations.filter(({ verb }) => verb !== 'get' && verb !== 'list')
const seen = new Set(history.streams.flatMap(({ changes }) => changes.map(({ value }) => value)))
const late = writes.filter((it) => it.outcome.is === 'unknown' && 'value' in it && seen.has(it.value))
console.log(`\n${history.operations.length} operations. The writes:`, tally(writes.map(({ outcome }) => outcome.is)))
console.log(`${late.length} creates and updates of unknown outcome took effect.`)
console.log(`${history.streams.reduce((sum, { changes }) => sum + changes.length, 0)} watch events.`)
if (!failure) console.log(`${changes} changes of workloads were tried, and syncers deleted ${deletes} copies.`)
console.log(`${recoveries.length} faults survived in ${(process.uptime() / 60).toFixed(1)} minutes.`)
console.log(`${violations.length} violations.`)
if (failure || violations.length > 0) {
  const dir = mkdtempSync(join(tmpdir(), 'cellplane-chaos-'))
  writeFileSync(join(dir, 'history.json'), JSON.stringify({ violations, ...history }))
  stage.programs().forEach((program, i) => writeFileSync(join(dir, `program-${i}.log`), program.output()))
  for (const violation of violations.slice(0, 10)) console.log(JSON.stringify(violation))
  console.log(`FAILED ${failure ?? ''}\nThe history, and the logs of hubs and syncers, are in ${dir}`)
  process.exitCode = 1
}
await stage.stop()
