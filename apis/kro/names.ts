export const KRO = 'kro.run'

export const INSTANCE_FINALIZER = `${KRO}/finalizer`
export const APPLY_MANAGER = `${KRO}/applyset`

/** Every kind that a definition makes is in this category, and the server records who wrote its objects. */
export const INSTANCE_CATEGORY = 'graph-instances'

export const labels = {
  owned: `${KRO}/owned`,
  version: `${KRO}/kro-version`,
  definitionName: `${KRO}/resource-graph-definition-name`,
  definitionUID: `${KRO}/resource-graph-definition-id`,
  node: `${KRO}/node-id`,
  instanceUID: `${KRO}/instance-id`,
  index: `${KRO}/collection-index`,
  size: `${KRO}/collection-size`,
  setId: 'applyset.kubernetes.io/id',
  partOf: 'applyset.kubernetes.io/part-of',
} as const

export const annotations = {
  /** On an instance: `suspended` or `disabled` stops all but its deletion. */
  reconcile: `${KRO}/reconcile`,
  allowBreakingChanges: `${KRO}/allow-breaking-changes`,
  order: `internal.${KRO}/apply-order`,
  /** How many instances are above this object. */
  depth: `internal.${KRO}/depth`,
} as const

export const isReservedKey = (key: string): boolean => key.startsWith(`${KRO}/`) || key.startsWith(`internal.${KRO}/`)
