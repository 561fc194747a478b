/** npx tsx test/chaos/churn-store.ts [--hours 6] [--keep-history]: hours of churn on the store alone, without the waits. */
import { randomBytes } from 'node:crypto'
import { parseArgs } from 'node:util'
import { openLevelStore } from '../../src/storage/level-store.js'
import type { Entry } from '../../src/storage/store.js'
import { scratchDir } from '../support/process.js'
import { bytesIn, DISK_TOLERANCE, isLevel, mean, mebibytes, thirdsOf } from './churn/gauge.js'
import { positive } from './flags.js'

const [STEPS_A_MINUTE, KEYS_A_STEP, HISTORY_MINUTES] = [8, 25, 5]

const { values: flags } = parseArgs({
  options: { hours: { type: 'string', default: '6' }, 'keep-history': { type: 'boolean' } },
})
const minutes = positive('hours', flags.hours) * 60
const dir = scratchDir('store')
const store = await openLevelStore(dir, { historyMs: 2 ** 30 })
const value = () => Buffer.from(randomBytes(120).toString('hex').padEnd(1240, 'x'))
const living: Entry[][] = []
let serial = 0

/** Each key is created, updated, and deleted a minute later. */
async function step() {
  const keys = Array.from({ length: KEYS_A_STEP }, () => `/kind-${serial % 12}/name-${serial++}`)
  const made = await Promise.all(keys.map((key) => store.put(key, value(), 0)))
  living.push(await Promise.all(made.map(({ key, revision }) => store.put(key, value(), revision))))
  const old = living.length > STEPS_A_MINUTE ? living.shift() : []
  await Promise.all(old.map(({ key, revision }) => store.delete(key, revision)))
}

const sizes: number[] = []
const revisions: number[] = []
for (let minute = 0; minute < minutes; minute++) {
  for (let steps = 0; steps < STEPS_A_MINUTE; steps++) sizes.push(await step().then(() => bytesIn(dir)))
  revisions.push(await store.revision())
  if (revisions.length > HISTORY_MINUTES && !flags['keep-history']) await store.compact(revisions.shift())
}
await store.close()

const level = isLevel(sizes, DISK_TOLERANCE, mean)
console.log('The mean of each third, in MiB:', ...thirdsOf(sizes, mean).map(mebibytes), level ? 'level' : 'GROWS')
console.log(`LOG and MANIFEST: ${bytesIn(dir, /^(LOG|MANIFEST)/) >> 10} KiB after ${await store.revision()} writes`)
if (!level) process.exitCode = 1
