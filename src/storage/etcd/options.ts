export interface EtcdOptions {
  /** Of members of one cluster. */
  urls: string[]
  prefix?: string
  caFile?: string
  certFile?: string
  keyFile?: string
  /** Leaves compaction to another. It would drop the history of all who use this etcd. */
  keepsHistory?: boolean
}

export const DEFAULT_PREFIX = '/cellplane'
