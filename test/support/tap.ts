/** The test that a file adds its own to: tap's root, or the file's subtest where many files share a process. */
import root from 'tap'

let current = root

export { current as default }

/** A file's tests run to their end, teardown included, before the next file is loaded. */
export async function runTogether(files: string[]) {
  for (const file of files) {
    await root.test(file, { timeout: 300_000 }, async (t) => {
      current = t
      await import(`../${file}`)
    })
  }
}
