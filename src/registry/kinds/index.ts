import type { Kind } from '../kind.js'
import { crdKind } from './apiextensions/index.js'
import { standardKinds } from './standard.js'
import { workloadKinds } from './workloads/index.js'

/** Kubernetes' own kinds. */
export const builtInKinds: readonly Kind[] = [...standardKinds, ...workloadKinds, crdKind]

/** The kinds of the `kubernetes` export. */
export const exportedKinds: readonly Kind[] = builtInKinds.filter((kind) => kind.sync)
