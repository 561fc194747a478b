const KiB = 1024
const MiB = 1024 * KiB

/** Past any of these the answer is a Status that names the limit, and nothing is changed. */
export const limits = {
  requestBodyBytes: 3 * MiB,
  requestHeadBytes: 64 * KiB,
  storedObjectBytes: 1.5 * MiB,
  configDataBytes: MiB,
  annotationBytes: 256 * KiB,
  nestingLevels: 256,
  /** An item of three bytes can grow into a struct with many defaults and faults, so size alone bounds too little. */
  builtInItems: 100_000,
  quantityDigits: 512,
  expandedYamlBytes: 3 * MiB,
  yamlReadMs: 30_000,
  yamlReadBytes: 512 * MiB,
  jsonPatchOperations: 10_000,
  jsonPatchShiftedItems: 100_000_000,
  strategicMergeItems: 1_000_000,
  rightsGranted: 20_000,
  rightComparisons: 50_000_000,
  faultsReported: 100,
  faultTextLength: 16 * KiB,
  schemaCheckMs: 1000,
  celEvaluationMs: 100,
  celRulesPerObjectMs: 2000,
  celStringLength: 4 * MiB,
  celListItems: 1_000_000,
  luaCallMs: 1000,
  luaBytes: 64 * MiB,
  /** For all the calls and CEL rules of one evaluation of a classifier. */
  classificationMs: 10_000,
  classifiedBytes: 16 * MiB,
  watchHistoryMs: 5 * 60_000,
  watchBacklogBytes: 16 * MiB,
} as const
