import { apiDefinitions, boundApis, importedApis, importReports } from '../../../../apis/apis/records.js'
import type { Kind } from '../../kind.js'
import type { CrdSpec } from '../apiextensions/definition.js'
import { ownKind } from '../own/own-kind.js'

type ObjectOfKind<K> = K extends Kind<infer T> ? T : never

/** Outlives its workspace, so that the objects under it can still be found and discarded. */
export const boundApiKind = ownKind(boundApis, { access: 'hidden', outlivesScope: true })

/** All are in the root workspace, named by a hash of what they were made from. */
export const apiDefinitionKind = ownKind(apiDefinitions<CrdSpec>(), { access: 'hidden', outlivesScope: true })
export type ApiDefinition = ObjectOfKind<typeof apiDefinitionKind>['spec']

export const importReportKind = ownKind(importReports<CrdSpec>(), { access: 'hidden' })
export type ImportReport = ObjectOfKind<typeof importReportKind>['spec']

export const importedApiKind = ownKind(importedApis<CrdSpec>(), { access: 'hidden' })
