import { pulledSecrets } from '../../../../apis/cellplane/connections.js'
import { ownKind } from './own-kind.js'

export const pulledSecretKind = ownKind(pulledSecrets, { access: 'hidden' })
