/**
 * Judges a history. The watchers' changes, put in order of revision, are the hub's claim of what happened. If that claim
 * holds every acknowledged write and nothing that nobody asked for, and each answer fits it at some moment between
 * request and answer, then it is a linearization. So there is no search, and unknown outcomes cost nothing.
 */
import { isDeepStrictEqual as isSame } from 'node:util'
import type { Change, History, Operation, Stream, Version, Violation } from './history.js'
import { Ledger } from './ledger.js'

type Report = (rule: Violation['rule'], evidence: unknown) => void

/** The history must end with a watch of every key that has caught up. */
export function check({ operations, streams }: History): Violation[] {
  const violations: Violation[] = []
  const report: Report = (rule, evidence) => void violations.push({ rule, evidence })
  const ledger = new Ledger(new Map(streams.flatMap(({ changes }) => changes.map((it) => [it.revision, it]))).values())
  for (const stream of streams) checkStream(stream, ledger, report)
  checkTimes(operations, explain(operations, ledger, report), ledger, report)
  return violations
}

function checkStream({ name, key, from, reached, changes, expired }: Stream, ledger: Ledger, report: Report): void {
  const due = new Map(ledger.between(from, reached, key).map((change) => [change.revision, change]))
  const seen = new Set<number>()
  let newest = from
  for (const change of changes) {
    if (seen.has(change.revision)) report('watch duplicate', { name, change })
    else if (change.revision <= newest) report('watch order', { name, change, after: newest })
    else if (!isSame(change, due.get(change.revision))) report('watch content', { name, change })
    seen.add(change.revision)
    newest = Math.max(newest, change.revision)
  }
  for (const missed of due.values()) if (!seen.has(missed.revision)) report('watch gap', { name, missed })
  if (expired) report('watch expired', { name, reached, expired })
}

function couldMake(operation: Operation, change: Change, before: Version | undefined): boolean {
  if (operation.verb === 'get' || operation.verb === 'list' || operation.key !== change.key) return false
  if (operation.verb === 'create') return change.type === 'ADDED' && !before
  if (!before || ('expected' in operation && operation.expected !== before.revision)) return false
  return operation.verb === 'delete' ? change.value === before.value : change.type === 'MODIFIED'
}

/** Pairs each change with the request that made it. */
function explain(operations: Operation[], ledger: Ledger, report: Report): Map<Operation, Change> {
  const suspects = new Map<string, Operation>()
  const isAcknowledged = ({ outcome }: Operation) => outcome.is === 'written'
  // Several may have tried to delete one version. An acknowledged one did it, or else the earliest is as good as any.
  const unknown = operations.filter(({ outcome }) => outcome.is === 'unknown').sort((a, b) => b.began - a.began)
  for (const operation of [...unknown, ...operations.filter(isAcknowledged)]) {
    if ('value' in operation) suspects.set(operation.value, operation)
    else if (operation.verb === 'delete') suspects.set(`delete ${operation.expected}`, operation)
  }

  const made = new Map<Operation, Change>()
  for (const change of ledger.changes) {
    const before = ledger.at(change.key, change.revision - 1)
    const operation = suspects.get(change.type === 'DELETED' ? `delete ${before?.revision}` : change.value)
    if (operation && !made.has(operation) && couldMake(operation, change, before)) made.set(operation, change)
    else report('unexplained change', { change, before, operation })
  }
  for (const operation of operations) {
    const { outcome } = operation
    if (outcome.is !== 'written') continue
    const change = made.get(operation)
    if (!change || (outcome.revision ?? change.revision) !== change.revision)
      report('lost write', { operation, change })
  }
  return made
}

/** The earliest revision from `floor` to `ceiling` at which an operation that changed nothing would get its answer. */
function placeRead(operation: Operation, floor: number, ceiling: number, ledger: Ledger): number | undefined {
  const { outcome } = operation
  if (outcome.is === 'listed') {
    const { revision, items } = outcome
    return floor <= revision && revision <= ceiling && isSame(items, ledger.allAt(revision)) ? revision : undefined
  }
  const { key, expected } = operation as { key?: string; expected?: number }
  const fits = (version: Version | undefined) => {
    if (outcome.is === 'found') return isSame(version, outcome.version)
    if (outcome.is === 'absent') return !version
    return version && (outcome.is === 'exists' || version.revision !== expected)
  }
  const moments = [floor, ...ledger.between(floor, ceiling, key).map(({ revision }) => revision)]
  return moments.find((revision) => fits(ledger.at(key, revision)))
}

/**
 * Gives each answered operation the earliest revision that it can have. That is no earlier than any operation which
 * ended before it began, and earlier than any change which was asked for after it ended.
 */
function checkTimes(operations: Operation[], made: Map<Operation, Change>, ledger: Ledger, report: Report): void {
  const answered = operations.filter(({ outcome }) => outcome.is !== 'unknown' && outcome.is !== 'refused')
  const ticks = answered.flatMap((operation) => [operation.began, operation.ended].map((tick) => ({ tick, operation })))
  const writes = [...made]
  const floors = new Map<Operation, number>()
  let [newest, asked] = [0, 0]
  for (const { tick, operation } of ticks.sort((a, b) => a.tick - b.tick)) {
    if (tick === operation.began) {
      floors.set(operation, newest)
      continue
    }
    while (asked < writes.length && writes[asked][0].began < tick) asked++
    const [floor, ceiling] = [floors.get(operation), (writes[asked]?.[1].revision ?? Infinity) - 1]
    const change = made.get(operation)
    if (operation.outcome.is === 'written' && !change) continue
    const place = change
      ? [change.revision].find((revision) => floor < revision && revision <= ceiling)
      : placeRead(operation, floor, ceiling, ledger)
    if (place === undefined) report('not linearizable', { operation, floor, ceiling })
    else newest = Math.max(newest, place)
  }
}
