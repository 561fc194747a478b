export interface EtcdOptions {
  /** Of members of one cluster. */
  urls: string[]
  prefix?: string
  caFile?: string
  certFile?: string
  keyFile?: string
  /** Leaves compaction to another. It would drop the history of all who use this etcd. */
  keepsHistory?: boolean
  /** For how long a leader that has died keeps the others from leading. */
  leaseSeconds?: number
}

export const DEFAULT_PREFIX = '/cellplane'
