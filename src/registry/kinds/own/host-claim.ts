import { hostClaims } from '../../../../apis/cellplane/host-claim.js'
import { ownKind } from './own-kind.js'

// A copy serves its hosts until it is removed, which may be long after its namespace has gone.
export const hostClaimKind = ownKind(hostClaims, { access: 'hidden', outlivesScope: true })
