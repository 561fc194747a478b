/** What scheduling works from. Nothing depends on the order of any list here. */
import type { Assignment } from '../../../../apis/cellplane/assignment.js'
import type { Location, Placement } from '../../../../apis/scheduling/placement.js'
import type { SyncTarget, TargetRef } from '../../../../apis/workload/sync-target.js'

export interface Candidate {
  ref: TargetRef
  target: SyncTarget
  /** Set while a target that has been Ready is not. */
  outage?: Outage
}

export interface Outage {
  /** How much of it counts toward failover. */
  ms: number
  /** How long until it is known whether other targets fell silent with it. */
  settlesInMs: number
  /** Most targets fell silent with it, so the fault is more likely the hub's. */
  isWidespread: boolean
}

/** The ID of a cell, by type. */
export type Cells = Record<string, string>

/** A Placement, and what it can choose from. */
export interface Policy {
  /** The names in the Placement's annotation `targets`, if it has one. */
  only?: readonly string[]
  name: string
  spec: Placement['spec']
  /** The targets of its location workspace. */
  candidates: readonly Candidate[]
  /** The Locations there that it selects. */
  locations: readonly Location[]
  /** Its author may not use the location workspace, of which nothing is then known. */
  isForbidden?: boolean
  /** The ids of the workspaces whose targets its author may use. */
  usable: ReadonlySet<string>
  /** The affinity cells in which it has namespaces running. */
  cells?: Cells
}

/** An object that bears on where its namespace must stay. */
export interface NotableObject {
  /** Its kind and name. */
  label: string
  pins?: readonly string[]
  /** It is a claim, or makes claims on the target that outlive it. */
  data?: 'Claim' | 'MakesClaims'
  /** It is a Job that runs once, and has yet to finish on the target with this UID. */
  runningOn?: string
}

/** How a namespace's copies stand on one target. */
export interface Report {
  /** Unset: all of them are ready. */
  waitingFor?: string
  claims: readonly string[]
}

/** A namespace that has something to sync, or had. */
export interface Tenancy {
  namespace: string
  /** The names of the Placements that select it. */
  selectedBy: ReadonlySet<string>
  /** By name, as they are stored. */
  assignments: ReadonlyMap<string, Assignment['status']>
  objects: readonly NotableObject[]
  /** No Placement selects it, and a target has yet to confirm that it is gone there. */
  isVacating?: boolean
  /** By target UID, how many of its objects would not arrive whole. Costly, so known only once it is asked for. */
  losses: Map<string, number>
  /** By target UID, and likewise. */
  reports: Map<string, Report>
}

/** One workspace: its Placements, and some or all of its namespaces. */
export interface World {
  cluster: string
  policies: readonly Policy[]
  tenancies: readonly Tenancy[]
  /** By UID, every target that an Assignment names and that still exists. */
  targets: ReadonlyMap<string, Candidate>
  /** In epoch milliseconds. */
  now: number
}

/** A fact that the outcome depends on, and that its Tenancy lacks. */
export interface Question {
  tenancy: Tenancy
  about: 'losses' | 'reports'
  ref: TargetRef
}

/** A World while it is being scheduled. */
export interface Round extends World {
  questions: Question[]
}

export interface Rejection {
  reason: string
  message: string
}
