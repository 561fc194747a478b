/** Structural schemas: what gives custom resources, and the hub's own kinds, their shape. */

export { applySchemaDefaults } from './defaults.js'
export { pruneUnknown } from './prune.js'
export { structuralSchema } from './schema.js'
export { validateStructure } from './validate.js'
