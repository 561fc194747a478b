// A program for tests: counts up several keys at once, printing each acknowledged write, until a write fails.
import { writeSync } from 'node:fs'
import { openLevelStore } from '../../src/storage/level-store.js'

const store = await openLevelStore(process.argv[2])
const say = (line: string) => writeSync(1, `${line}\n`)

async function countUp(key: string) {
  for (let entry = await store.get(key); ;) {
    const count = Number(entry?.value.toString() ?? 0) + 1
    entry = await store.put(key, Buffer.from(String(count).padEnd(2000)), entry?.revision ?? 0)
    say(`stored ${key} ${count} ${entry.revision}`)
  }
}

const keys = ['k/0', 'k/1', 'k/2', 'k/3']
const [{ reason }] = await Promise.allSettled(keys.map(countUp))
say(`failed: ${reason.message}`)
const { entries, revision } = await store.list('k/')
say(`still reads revision ${revision}, last written at ${Math.max(...entries.map((entry) => entry.revision))}`)
await store.close()
