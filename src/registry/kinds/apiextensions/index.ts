export { crdKind } from './crd.js'
export { kindOfCrd } from './custom-kind.js'
export { CLEANUP_FINALIZER, type Crd, type CrdNames, type CrdSpec, type CrdVersion } from './definition.js'
