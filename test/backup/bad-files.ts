import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import type { Test } from 'tap'
import { cellplaneFor, failure } from '../support/cli.js'
import { newKeyFile, newPath, type Source } from './source.js'

const flipped = (bytes: Buffer, at: number) => bytes.map((byte, i) => (i === at ? byte ^ 1 : byte))

export async function badFiles(t: Test, { file, restore }: Source) {
  const packed = readFileSync(file)
  const plain = gunzipSync(packed)
  const [path, dataDir] = [newPath('bad.backup'), newPath('data')]
  const cases = [
    ['', 'is not a cellplane backup'],
    ['apiVersion: v1\n', 'is not a cellplane backup'],
    [gzipSync('something else, which is longer than a heading'), 'is not a cellplane backup'],
    [packed.subarray(0, 2), 'is damaged: it ends too soon'],
    [packed.subarray(0, packed.length >> 1), 'is damaged: it ends too soon'],
    [packed.subarray(0, -1), 'is damaged: it ends too soon'],
    [flipped(packed, packed.length >> 1), 'is damaged'],
    [Buffer.concat([packed, packed]), 'is damaged: it goes on after its end'],
    [plain.subarray(0, -32), 'is damaged: it ends too soon'],
    [flipped(plain, plain.indexOf('agreed-long-ago')), 'is damaged: its checksum does not match'],
    [flipped(plain, plain.indexOf('\0gcm') + 30), 'is damaged: its checksum does not match'],
    [flipped(plain, plain.indexOf('\0gcm') + 5), 'is damaged: its checksum does not match'],
    [flipped(plain, plain.indexOf('{')), 'is damaged: its heading cannot be read'],
    [Buffer.from(plain).fill(0xff, 19, 23), 'is damaged: an entry has an impossible length'],
    ['cellplane backup 2\n', 'has format 2, but this cellplane reads up to 1: use a newer one'],
  ] as const
  for (const [content, problem] of cases) {
    writeFileSync(path, content)
    t.match(await restore(path, `--data-dir ${dataDir}`), {
      code: 1,
      stderr: new RegExp(`^error: ${path} ${problem}.*\n$`),
    })
  }
  t.strictSame(await restore(dirname(path), `--data-dir ${dataDir}`), failure(`${dirname(path)} is not a regular file`))
  t.strictSame(
    await restore(`${path}.absent`, `--data-dir ${dataDir}`),
    failure(`cannot read ${path}.absent: there is no such file or folder`),
  )

  const { attempt } = cellplaneFor(undefined)
  t.strictSame(
    await attempt(`restore ${file} --data-dir ${dataDir}`),
    failure(`${file} is encrypted; name its key file with --encryption-key-file`),
  )
  const { stderr } = await attempt(`restore ${file} --data-dir ${dataDir} --encryption-key-file ${newKeyFile()}`)
  t.match(stderr, /^error: the key file lacks the key [\da-f]{16}, which .* is encrypted with\n$/)

  writeFileSync(path, plain)
  t.match(await restore(path, `--data-dir ${dataDir} --dry-run`), {
    code: 0,
    stdout: /is sound: \d+ entries.*encrypted/,
  })
  t.notOk(existsSync(dataDir), 'none of it has made the folder')
}
