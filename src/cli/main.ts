#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8'
import { run } from './program.js'

/** A signal may come twice, from the terminal and through npm, so repeats are ignored. */
function stopSignal(): AbortSignal {
  const stop = new AbortController()
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stop.abort())
  return stop.signal
}

// On a large machine V8 lets garbage grow to three times what is alive. Setting a flag any sooner would slow the start,
// since it makes Node compile its own modules anew.
setTimeout(() => setFlagsFromString('--heap-growing-percent=100'), 1000).unref()

const { stdout, stderr } = process

// A reader such as `head` may leave before all is written, and a terminal may close while a server stops.
for (const stream of [stdout, stderr]) {
  stream.on('error', ({ code }: NodeJS.ErrnoException) => {
    if (code !== 'EPIPE') process.exitCode = 1
  })
}

const code = await run(process.argv.slice(2), { stdin: process.stdin, stdout, stderr, stopSignal })
if (code !== 0) process.exitCode = code
