/** What the hub remembers about resource graphs. No user can read or write it. */
import { GROUP } from '../cellplane/names.js'
import { define, object, opaque, required, type ObjectOf } from '../define.js'
import type { GraphDefinition } from './definition.js'

export const acceptedGraphs = define(
  GROUP,
  'AcceptedGraph',
  'Cluster',
  object('The last usable state of a ResourceGraphDefinition. Named like its CustomResourceDefinition.', {
    spec: required(opaque<GraphDefinition>('The definition, with its author and without its status.')),
  }),
)

export interface SecretAddress {
  namespace: string
  name: string
}

/** An object that an instance has written, or is about to. */
export interface Member {
  id: string
  apiVersion: string
  kind: string
  namespace?: string
  name: string
  /** Higher ones are deleted first. */
  order: number
  /** The Secret that leads to its cluster. Unset: it is on the hub. */
  kubeconfig?: SecretAddress
  /** A canonical connection Secret, which only the hub writes. */
  isCanonical?: boolean
}

/** A workspace's id, the name of the instance's CustomResourceDefinition, its namespace and its name. */
export type InstanceKey = readonly [cluster: string, resource: string, namespace: string, name: string]

export interface Holdings {
  instance: InstanceKey
  uid: string
  members: Member[]
  /** For each location or set of cells, the target that was chosen. */
  choices: Record<string, string>
  /** When the backup that this came from was taken. While it is set, no cluster is written to by kubeconfig. */
  restoredFrom?: string
}

export const graphInventories = define(
  GROUP,
  'GraphInventory',
  'Cluster',
  object('What one instance has made.', { spec: required(opaque<Holdings>('The instance and its objects.')) }),
)
export type GraphInventory = ObjectOf<typeof graphInventories>
