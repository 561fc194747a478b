const UNIT_SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, y: 365 * 86_400 }
type Unit = keyof typeof UNIT_SECONDS

/** Below so many seconds, show this unit, and the finer one unless it is zero. */
const STEPS: [below: number, unit: Unit, finer?: Unit][] = [
  [2 * UNIT_SECONDS.m, 's'],
  [10 * UNIT_SECONDS.m, 'm', 's'],
  [3 * UNIT_SECONDS.h, 'm'],
  [8 * UNIT_SECONDS.h, 'h', 'm'],
  [2 * UNIT_SECONDS.d, 'h'],
  [8 * UNIT_SECONDS.d, 'd', 'h'],
  [2 * UNIT_SECONDS.y, 'd'],
  [8 * UNIT_SECONDS.y, 'y', 'd'],
]

/** A span of time as kubectl shows it, such as `5m12s` or `3d`. */
export function humanDuration(ms: number): string {
  const seconds = Math.trunc(ms / 1000)
  if (seconds < 0) return seconds < -1 ? '<invalid>' : '0s'
  const [, unit = 'y', finer] = STEPS.find(([below]) => seconds < below) ?? []
  const rest = finer ? Math.floor((seconds % UNIT_SECONDS[unit]) / UNIT_SECONDS[finer]) : 0
  return `${Math.floor(seconds / UNIT_SECONDS[unit])}${unit}${rest ? `${rest}${finer}` : ''}`
}

export const timeSince = (time: string | undefined, now: number): string =>
  time ? humanDuration(now - Date.parse(time)) : '<unknown>'
