export { applyConfiguration } from './apply.js'
export type { FieldContext } from './context.js'
export { trackScale } from './scale.js'
export { trackUpdate } from './update.js'
