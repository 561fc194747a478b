/** What the worker is asked, and what it answers. */
import type { ResourceSelector } from '../../../apis/lib/classifier.js'

export interface Job {
  groups: Group[]
  /** Gets all the objects that pass. Without it, the result says whether some object of each group does. */
  script?: { source: string; field: string; gives: 'matching' | 'value' }
  /** The objects hold secrets, so an error must not quote the script's words. */
  isSecret?: boolean
}

/** The candidates of one selector, with its tests of single objects. */
export interface Group extends Pick<ResourceSelector, 'evaluate' | 'evaluateCEL'> {
  /** Where the selector is in its classifier, for messages. */
  field: string
  /** Each as JSON. */
  objects: string[]
}

/** With `mayPass`, another attempt at the same job could succeed, as on a machine that is less busy. */
export type Outcome = { result?: unknown; failure?: undefined } | { failure: string; mayPass?: boolean }
