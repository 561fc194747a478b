/** One pass over a living instance: walk, prune, and say how it stands. */
import type { Schema } from '../../../../schemas/schema.js'
import { celValueOf } from '../../../runtime/cel/index.js'
import { isExpected } from '../faults.js'
import { Meter } from '../meter.js'
import { identityOf } from './inventory.js'
import type { Pass } from './pass.js'
import { endPause, PAUSED, pauseNotice } from './pause.js'
import { removeMembers, type Holdup } from './removal.js'
import { customConditions, projectFields, READY, unready, type Report } from './status.js'
import { walk, type Outcome } from './walk.js'

/** Puts the members of a resource that the definition no longer has before all others. */
const REMOVED_FIRST = 1_000_000

async function prune(pass: Pass): Promise<Holdup | undefined> {
  const { inventory, graph, wanted, chosen } = pass
  for (const key of inventory.choices.keys()) if (!chosen.has(key)) inventory.choices.delete(key)
  const unwanted = inventory.members
    .filter((member) => !wanted.has(identityOf(member)))
    .map((member) => (graph.levels.has(member.id) ? member : { ...member, order: member.order + REMOVED_FIRST }))
  await inventory.save()
  return removeMembers(pass, unwanted)
}

function summarize({ inventory, redactor }: Pass, outcomes: Outcome[], holdup?: Holdup, failure?: string): Report {
  const about = (state: Outcome['state']) =>
    outcomes.filter((it) => it.state === state && it.message).map(({ id, message }) => `${id}: ${message}`)
  const failures = [...about('Failed'), ...(holdup?.isFailure ? [holdup.message] : []), ...(failure ? [failure] : [])]
  const message = redactor.clean([...failures, ...about('Waiting')].join('; '))
  const notice = pauseNotice(inventory, message || holdup?.message || 'nothing would change')
  if (notice) return unready(failures.length > 0 ? 'ERROR' : 'IN_PROGRESS', PAUSED, notice)
  if (message) return unready(failures.length > 0 ? 'ERROR' : 'IN_PROGRESS', 'NotReady', message)
  return holdup ? unready('IN_PROGRESS', 'ResourceDeleting', holdup.message) : READY
}

interface Result {
  report: Report
  mayMend: boolean
  /** Why the state is ERROR, or the instance is paused. */
  problem?: { reason: string; message: string }
}

function problemOf({ state, conditions }: Report): Result['problem'] {
  const { reason, message = '' } = conditions.at(-1) ?? {}
  if (reason === PAUSED) return { reason, message }
  return state === 'ERROR' ? { reason: 'ResourcesFailed', message } : undefined
}

export async function converge(pass: Pass, instanceSchema: Schema): Promise<Result> {
  const { instance, graph, redactor } = pass
  // What changes with each write of the status would have an expression chase its own result.
  const metadata = { ...instance.metadata, managedFields: undefined, resourceVersion: undefined }
  const schema = celValueOf({ spec: {}, ...instance, metadata, status: undefined }, instanceSchema)
  const outcomes = await walk(pass, schema)
  const isWhole = outcomes.every(({ isRendered }) => isRendered)
  const holdup = isWhole ? await prune(pass) : undefined
  const mayMend = [...outcomes, holdup].some((it) => it?.mayMend)

  const values = { schema, ...Object.fromEntries(outcomes.map(({ id, value }) => [id, value])) }
  const bindings = { values, meter: new Meter() }
  const { fields, failure } = await projectFields(graph.status, bindings)
  const report = { ...summarize(pass, outcomes, holdup, failure), fields }
  // It has no objects on a cluster without a syncer, and wants none.
  if (report.state === 'ACTIVE' && pass.inventory.restoredFrom) await endPause(pass.inventory)
  try {
    const custom =
      graph.status.conditions && (await customConditions(graph.status.conditions, report.conditions, bindings))
    return { report: { ...report, ...custom }, mayMend, problem: problemOf(report) }
  } catch (error) {
    if (!isExpected(error)) throw error
    return {
      report: { ...unready('ERROR', 'NotReady', redactor.clean(error.message)), fields, isPartial: true },
      mayMend,
    }
  }
}
