/** The SyncTarget that a syncer's credential is for. */
export interface TargetIdentity {
  cluster: string
  name: string
  uid: string
}

export interface User {
  name: string
  groups: readonly string[]
  /** Set for a syncer, which may use that target's endpoint and nothing else. */
  target?: TargetIdentity
}

/** Its members may do everything, in every workspace. */
export const ADMIN_GROUP = 'system:masters'
export const AUTHENTICATED_GROUP = 'system:authenticated'
