/** What clients and watchers saw of a few ConfigMaps. Every write has a value of its own, so it can be told apart. */

export interface Version {
  value: string
  revision: number
}

export type Request =
  | { verb: 'get'; key: string }
  | { verb: 'list' }
  | { verb: 'create' | 'patch'; key: string; value: string }
  | { verb: 'update'; key: string; value: string; expected: number }
  | { verb: 'delete'; key: string; expected: number }

export type Outcome =
  /** A delete is not told its revision. */
  | { is: 'written'; revision?: number }
  | { is: 'found'; version: Version }
  | { is: 'listed'; revision: number; items: Record<string, Version> }
  | { is: 'absent' | 'exists' | 'conflict' }
  /** The hub says that it changed nothing. */
  | { is: 'refused'; why: string }
  /** It may take effect at any later time, or never. */
  | { is: 'unknown'; why: string }

/** `began` and `ended` are ticks of one counter. */
export type Operation = Request & { began: number; ended: number; outcome: Outcome }

export interface Change {
  type: 'ADDED' | 'MODIFIED' | 'DELETED'
  key: string
  /** For a deletion, the last that the key had. */
  value: string
  revision: number
}

/** One watch, over all the connections on which it was resumed. */
export interface Stream {
  name: string
  /** Unset: it follows every key. */
  key?: string
  from: number
  /** The revision of its last change or bookmark. */
  reached: number
  changes: Change[]
  /** The hub said that the watch cannot be resumed. */
  expired?: string
}

export interface History {
  operations: Operation[]
  streams: Stream[]
}

export interface Violation {
  rule:
    | 'lost write'
    | 'unexplained change'
    | 'not linearizable'
    | 'watch gap'
    | 'watch duplicate'
    | 'watch order'
    | 'watch content'
    | 'watch expired'
  evidence: unknown
}
