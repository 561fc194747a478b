import { createHash } from 'node:crypto'
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { readdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Level } from 'level'
import type { Test } from 'tap'
import { openLevelStore } from '../../src/storage/level-store.js'
import { readJournal } from '../../src/storage/level/journal.js'
import { scratchDir } from '../support/process.js'

/** The digest of each file. Reading a LOCK would release it, if this process holds it. */
export async function filesOf(dir: string, { except = '' } = {}) {
  const names = (await readdir(dir)).filter((name) => name !== except)
  const digest = async (name) =>
    createHash('sha256')
      .update(await readFile(join(dir, name)))
      .digest('hex')
  return Promise.all(names.map(async (name) => `${name} ${await digest(name)}`))
}

/** Entries in a table, and five more in the journal, of which one spans blocks. */
async function sample() {
  const dir = scratchDir()
  const older = await openLevelStore(dir)
  await Promise.all(Array.from({ length: 300 }, (_, i) => older.put(`old/object-${i}`, Buffer.alloc(1000, `${i}`), 0)))
  await older.close()
  const store = await openLevelStore(dir)
  for (const [i, size] of [10, 40_000, 10, 10, 1500].entries()) await store.put(`new/${i}`, Buffer.alloc(size, 'x'), 0)
  await store.close()
  return dir
}

const flip =
  (at: number, bit = 1) =>
  (file: Buffer) =>
    file.map((byte, i) => (i === (at + file.length) % file.length ? byte ^ bit : byte))

export async function damage(t: Test) {
  const original = await sample()
  const nameOf = (pattern: RegExp) => readdirSync(original).find((name) => pattern.test(name))
  const [journal, table, manifest] = [/\.log$/, /\.ldb$/, /^MANIFEST/].map(nameOf)

  /** A copy in which one file is changed, or without `change` removed. */
  function spoiled(name: string, change?: (file: Buffer) => Uint8Array | string) {
    const dir = scratchDir()
    cpSync(original, dir, { recursive: true })
    if (change) writeFileSync(join(dir, name), change(readFileSync(join(dir, name))))
    else rmSync(join(dir, name))
    return dir
  }
  const refusal = (dir: string) =>
    openLevelStore(dir).then(
      (store) => store.close().then(() => 'it opened'),
      (error) => error.message.replaceAll(dir, 'DIR'),
    )

  await t.test('is refused in one line, and no file changes', async (t) => {
    const cases = [
      [journal, flip(20), 'has a corrupt record at byte 0'],
      [journal, flip(-1), 'has a corrupt record at byte \\d+'],
      [journal, (file) => file.fill(0, 512, 1024), 'has a corrupt record at byte \\d+'],
      [journal, (file) => file.subarray(32_768), 'has a corrupt record at byte 0'],
      [journal, undefined, 'is missing'],
      [table, flip(100), 'has a corrupt block at byte 0'],
      [table, flip(-60), 'has a corrupt block at byte \\d+'],
      [table, flip(-1), 'has a corrupt footer'],
      [table, (file) => file.subarray(0, 99), 'has 99 bytes instead of \\d+'],
      [table, undefined, 'is missing'],
      [manifest, flip(10), 'has a corrupt record at byte 0'],
      [manifest, () => '', 'holds no record'],
      ['CURRENT', () => 'rubbish', 'names no manifest'],
      ['CURRENT', undefined, 'is missing'],
    ] as const
    for (const [name, change, problem] of cases) {
      const dir = spoiled(name, change)
      const before = await filesOf(dir)
      const line = `^the store in DIR is damaged: its file ${name} ${problem}; restore a backup into an empty folder$`
      t.match(await refusal(dir), new RegExp(line))
      t.strictSame(await filesOf(dir), before)
    }
    t.match(await refusal(join(original, 'LOCK')), /^the store in DIR cannot be opened: EEXIST.*$/)
  })

  await t.test('in any byte of the last records is told from a write that was cut off', async (t) => {
    const file = readFileSync(join(original, journal))
    const unnoticed = []
    for (let at = file.length - 1900; at < file.length - 1400; at++) {
      file[at] ^= 0x10
      try {
        unnoticed.push([at, readJournal(file).length])
      } catch (error) {
        if (!/corrupt record/.test(error.message)) throw error
      }
      file[at] ^= 0x10
    }
    t.strictSame(unnoticed, [])
  })

  await t.test('is not what a crash leaves', async (t) => {
    const crashes = [
      [(file) => file.subarray(0, -700), 4],
      [(file) => file.subarray(0, 32_768), 1],
      [(file) => file.subarray(0, 32_771), 1],
      [(file) => file.fill(0, Math.floor(file.length / 512 - 1) * 512), 4],
      [(file) => Buffer.concat([file, Buffer.alloc(4096)]), 5],
    ] as const
    for (const [change, left] of crashes) {
      const store = await openLevelStore(spoiled(journal, change))
      t.strictSame([await store.count('old/'), await store.count('new/')], [300, left])
      await store.close()
    }
  })

  await t.test('nor is a newer format, which is refused as well', async (t) => {
    const newer = 'the store in DIR has format 2, but this cellplane reads up to 1: use a newer one'
    const dir = spoiled('FORMAT', () => '2\n')
    const before = await filesOf(dir)
    t.equal(await refusal(dir), newer)
    t.strictSame(await filesOf(dir), before)

    rmSync(join(dir, 'FORMAT'))
    const edit = (change) => ((db) => change(db).finally(() => db.close()))(new Level(dir))
    await edit((db) => db.put('m/format', '2'))
    t.equal(await refusal(dir), newer)
    await edit((db) => db.del('m/format'))
    t.match(await refusal(dir), 'the store in DIR is damaged: it has no valid m/format record')
  })
}
