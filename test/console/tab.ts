import type { Browser, Locator } from 'playwright-core'
import type { Test } from 'tap'
import { eventually } from '../support/eventually.js'

/** A tab in a profile of its own. Its test fails if a script throws, or breaks the Content-Security-Policy. */
export async function openTab(t: Test, browser: Browser, hubUrl: string) {
  const context = await browser.newContext({ ignoreHTTPSErrors: true, colorScheme: 'light' })
  context.setDefaultTimeout(60_000)
  const page = await context.newPage()
  const [faults, requests]: string[][] = [[], []]
  page.on('pageerror', (error) => faults.push(error.message))
  page.on('console', (line) => /Content.Security.Policy|Trusted/i.test(line.text()) && faults.push(line.text()))
  page.on('request', (request) => requests.push(`${request.url()} ${request.headers().referer ?? ''}`.trim()))
  t.teardown(async () => {
    await context.close()
    if (faults.length > 0) throw new Error(faults.join('\n'))
  })
  return {
    page,
    faults,
    requests,
    go: (fragment: string) => page.goto(`${hubUrl}/ui/#${fragment}`),
    sees: (text: string | RegExp) => page.getByText(text, { exact: true }).first().waitFor(),
    press: async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key)
    },
  }
}

/** Waits until the elements' texts, with white space collapsed, are these. */
export function shows(t: Test, locator: Locator, expected: string[]): Promise<void> {
  return eventually(`${locator} shows ${expected}`, async () => {
    const texts = (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim())
    if (texts.join('\n') !== expected.join('\n')) throw new Error(JSON.stringify(texts))
    return true
  }).then(() => void t.pass(expected.join(' | ')))
}
