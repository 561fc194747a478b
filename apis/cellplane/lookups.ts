/**
 * How the hub reads objects on a target. The question is a ConfigMap that is delivered like any other, so it is asked
 * only in a namespace that its workspace holds there. The syncer answers for as long as that order stands.
 */
import { createHash } from 'node:crypto'
import type { GroupResource, KubeObject } from '../meta.js'

/** The names of such ConfigMaps start with this, and the key holds a Question as JSON. */
export const LOOKUP_PREFIX = 'cellplane-lookup-'
export const QUESTION_KEY = 'question'

/** PUT an Answer, whenever it changes. */
export const ANSWERS_PATH = '/clusters/*/apis/cellplane.dev/v1alpha1/lookups'

export const LARGEST_ANSWER_BYTES = 2 ** 20

export interface Question extends GroupResource {
  name?: string
  labelSelector?: string
}

export interface Answer {
  order: { workspace: string; namespace: string; name: string; uid: string }
  /** The `digestOf` the question as it arrived, which an Override may have changed. */
  question: string
  /** In the negotiated version. */
  items?: KubeObject[]
  problem?: string
}

export const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 32)
