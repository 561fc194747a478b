/** Measures programs from outside, and judges whether a series of measurements has levelled off. */
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Child } from '../../support/process.js'

const REPORTER = `process.on('SIGUSR2', () => {
  const rss = process.memoryUsage.rss()
  gc()
  const { heapUsed, external } = process.memoryUsage()
  const { user, system } = process.cpuUsage()
  console.log('gauge', JSON.stringify({ rss, heap: heapUsed + external, cpuSeconds: (user + system) / 1e6 }))
})`

/** For Node, so that an unchanged program answers `measure`. */
export const GAUGE_FLAGS = ['--expose-gc', '--import', `data:text/javascript,${encodeURIComponent(REPORTER)}`]

/** `rss` is taken before a full collection, and `heap`, which includes buffers, after it. */
export async function measure(child: Child): Promise<{ rss: number; heap: number; cpuSeconds: number }> {
  const from = child.stdout().length
  if (child.isRunning()) process.kill(child.pid, 'SIGUSR2')
  const [, report] = await child.until('it reports its memory', () => /^gauge (.*)\n/m.exec(child.stdout().slice(from)))
  return JSON.parse(report)
}

export const DISK_TOLERANCE = 0.25

export const mebibytes = (bytes: number) => (bytes / 2 ** 20).toFixed(1)

export const bytesIn = (dir: string, names = /./): number =>
  readdirSync(dir, { recursive: true, encoding: 'utf8' })
    .filter((name) => names.test(name))
    .map((name) => statSync(join(dir, name), { throwIfNoEntry: false }))
    .reduce((sum, stat) => sum + (stat?.isFile() ? stat.size : 0), 0)

/**
 * LevelDB's journal fills to 4 MiB and is emptied every few minutes, so single readings mostly tell where it stood.
 * This reads the folder's size every second. What it returns gives the mean since it was last called.
 */
export function gaugeFolder(dir: string): () => number {
  const readings: number[] = []
  setInterval(() => readings.push(bytesIn(dir)), 1000).unref()
  return () => mean([...readings.splice(0), bytesIn(dir)])
}

export const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]

/** The average of each third. The first is the warm-up, in which caches, history and compiled code fill up. */
export function thirdsOf(values: number[], average = median): number[] {
  const at = (third: number) => Math.round((values.length * third) / 3)
  return [0, 1, 2].map((third) => average(values.slice(at(third), at(third + 1))))
}

export function isLevel(values: number[], tolerance: number, average = median): boolean {
  const [, middle, last] = thirdsOf(values, average)
  return last <= middle * (1 + tolerance)
}
