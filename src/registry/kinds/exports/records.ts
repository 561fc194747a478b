import { boundApis } from '../../../../apis/apis/records.js'
import { ownKind } from '../own/own-kind.js'

/** Outlives its workspace, so that the objects under it can still be found and discarded. */
export const boundApiKind = ownKind(boundApis, { access: 'hidden', outlivesScope: true })
