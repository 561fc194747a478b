import { cpSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { gunzipSync } from 'node:zlib'
import type { Test } from 'tap'
import { cellplaneFor } from '../support/cli.js'
import { startTestHub } from '../support/hub.js'
import { scratchDir } from '../support/process.js'

const fixtures = fileURLToPath(new URL('fixtures', import.meta.url))

/** Without what a running hub goes on changing, such as the address in a Workspace. */
function lasting({ metadata: { name, uid, creationTimestamp, labels }, status, spec, ...rest }) {
  const { URL, ...lastingSpec } = spec ?? {}
  return {
    ...rest,
    metadata: { name, uid, creationTimestamp, ...(labels && { labels }) },
    ...(spec && { spec: lastingSpec }),
  }
}

export async function storedFormat(t: Test) {
  const folders = readdirSync(fixtures, { withFileTypes: true }).filter((entry) => entry.isDirectory())
  t.ok(folders.length > 0)
  for (const { name } of folders) {
    const at = (file: string) => join(fixtures, name, file)
    const { ca, objects } = JSON.parse(gunzipSync(readFileSync(at('expected.json.gz'))).toString())
    const encryptionKeyFile = at('test-only-key')
    const ways = {
      store: (dataDir) => cpSync(at('store'), join(dataDir, 'store'), { recursive: true }),
      backup: (dataDir) =>
        cellplaneFor(undefined)([
          'restore',
          at('hub.backup'),
          '--data-dir',
          dataDir,
          '--encryption-key-file',
          encryptionKeyFile,
        ]),
    }
    for (const [way, fill] of Object.entries(ways)) {
      await t.test(`the ${way} of ${name}`, async (t) => {
        const dataDir = scratchDir()
        await fill(dataDir)
        const hub = await startTestHub({ dataDir, encryptionKeyFile })
        t.teardown(hub.stop)
        t.equal(hub.endpoint.ca, ca)
        for (const [path, object] of Object.entries(objects)) {
          t.hasStrict((await hub.request('GET', path)).body, lasting(object), path)
        }
        const secret = await hub.request('GET', '/clusters/root:team/api/v1/namespaces/shop/secrets/web')
        t.equal(atob(secret.body.data.PAYMENT_KEY), 'only-an-example')
        t.strictSame(
          hub.logs.filter((line) => /"level":"error"|\berror\b/i.test(line)),
          [],
        )
      })
    }
  }
}
