/** Makes docs/console.png from the demo: `npx tsx test/console/screenshot.ts`. */
import { join } from 'node:path'
import { startBrowser } from '../support/browser.js'
import { cellplaneFor, startCommand } from '../support/cli.js'
import { scratchDir } from '../support/process.js'

const browser = await startBrowser()
const dataDir = scratchDir('demo')
const demo = startCommand(['demo', '--data-dir', dataDir, '--listen', '127.0.0.1:0'])
try {
  await demo.waitForOutput(/Press Ctrl-C/, { timeoutMs: 180_000 })
  const cellplane = cellplaneFor(join(dataDir, 'admin.kubeconfig'))
  for (const name of ['payments', 'search']) await cellplane(`ws create ${name}`)
  const viewport = { width: 1120, height: 630 }
  const page = await browser.newPage({ ignoreHTTPSErrors: true, viewport, deviceScaleFactor: 1.5, locale: 'en-GB' })
  await page.goto(/https:\S+#sign-in=\S+/.exec(demo.stdout())[0])
  await page.getByRole('link', { name: 'Skew matrix' }).click()
  await page.getByRole('grid').waitFor()
  await page.getByRole('treeitem', { name: 'search' }).waitFor()
  await page.screenshot({ path: 'docs/console.png' })
} finally {
  await Promise.all([demo.stop(), browser.close()])
}
