import { table, type Lines } from '../output.js'

export interface Finding {
  /** `kubeconfig`, `hub`, or `target/NAME`. */
  subject: string
  /** An error keeps something from working. A warning may come to. */
  severity: 'ok' | 'warning' | 'error'
  /** One word for programs. */
  reason: string
  message: string
  /** What to do about it. */
  advice?: string
}

export function findingsOn(subject: string) {
  const trouble =
    (severity: Finding['severity']) =>
    (reason: string, message: string, advice: string): Finding => ({ subject, severity, reason, message, advice })
  const ok = (reason: string, message: string): Finding => ({ subject, severity: 'ok', reason, message })
  return { ok, warning: trouble('warning'), error: trouble('error') }
}

export const countOf = (findings: readonly Finding[], wanted: Finding['severity']): number =>
  findings.filter(({ severity }) => severity === wanted).length

export function findingLines(findings: readonly Finding[]): Lines {
  const rows = findings.flatMap(({ severity, subject, message, advice }) => [
    [severity === 'ok' ? severity : severity.toUpperCase(), subject, message],
    ...(advice ? [['', '', `→ ${advice}`]] : []),
  ])
  return table(rows)
}
