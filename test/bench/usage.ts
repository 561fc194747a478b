/** What a process has used, from Linux's /proc. */
import { readdirSync, readFileSync } from 'node:fs'

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0)

/** Of all threads, in the kernel too, and to the nanosecond. A thread that has ended is left out. */
export function cpuSeconds(...pids: number[]): number {
  const threads = pids.flatMap((pid) => readdirSync(`/proc/${pid}/task`).map((id) => `/proc/${pid}/task/${id}`))
  return sum(threads.map((thread) => parseInt(readFileSync(`${thread}/schedstat`, 'utf8')))) / 1e9
}

const statusBytes = (field: string, pids: number[]) =>
  sum(pids.map((pid) => parseInt(readFileSync(`/proc/${pid}/status`, 'utf8').split(`${field}:`)[1]) * 1024))

export const residentBytes = (...pids: number[]) => statusBytes('VmRSS', pids)

export const peakResidentBytes = (...pids: number[]) => statusBytes('VmHWM', pids)
