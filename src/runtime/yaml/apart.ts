import { fork } from 'node:child_process'
import { errors } from '../errors.js'
import { limits } from '../limits.js'
import { loaderArguments } from '../loader-arguments.js'
import type { ReadRequest } from './read.js'
import type { YamlDocument } from './values.js'

export type ReadAnswer = { documents: YamlDocument[] } | { problem: string }

let lastInLine: Promise<unknown> = Promise.resolve()

/** Reads in a short-lived process, one text at a time, so that neither the event loop nor the heap here pays for it. */
export function readApart(request: ReadRequest): Promise<YamlDocument[]> {
  const reading = lastInLine.then(() => askReader(request))
  lastInLine = reading.then(
    () => undefined,
    () => undefined,
  )
  return reading
}

function askReader(request: ReadRequest): Promise<YamlDocument[]> {
  const { yamlReadMs, yamlReadBytes } = limits
  const mebibytes = yamlReadBytes / 2 ** 20
  return new Promise((resolve, reject) => {
    const reader = fork(new URL('./reader-process.js', import.meta.url), {
      execArgv: [...loaderArguments(), `--max-old-space-size=${mebibytes}`],
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      timeout: yamlReadMs,
    })
    reader.once('message', (answer: ReadAnswer) => {
      reader.kill()
      if ('problem' in answer) reject(errors.badRequest(answer.problem))
      else resolve(answer.documents)
    })
    reader.on('error', () => reject(errors.unavailable('the YAML reader could not be started')))
    reader.once('close', () => {
      const limit = `the limit of ${yamlReadMs / 1000} s and ${mebibytes} MiB`
      reject(errors.badRequest(`yaml: reading the text exceeds ${limit}; use JSON`))
    })
    reader.send(request)
  })
}
