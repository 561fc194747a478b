import { createHmac } from 'node:crypto'
import { createAuthority, issueCertificate, renewalOf } from '../../auth/pki/index.js'
import { nestedController } from '../../controllers/nested/index.js'
import type { Issuer } from '../../controllers/nested/issuer.js'
import { keepInherited } from '../../controllers/nested/workspace/placements.js'
import { clusterKind, nestedClusterKind } from '../../registry/kinds/nested/cluster.js'
import { componentKinds, controlPlaneKind } from '../../registry/kinds/nested/control-plane.js'
import { HUB_AUDIENCE } from '../../auth/authenticate.js'
import type { Feature, FeatureContext } from '../feature.js'

const issuerOf = ({ url, identity, accountTokens }: FeatureContext): Issuer => ({
  hubUrl: url,
  hubAuthority: identity.authority.certificate,
  seal: (text) => createHmac('sha256', identity.hashKey).update(`nested/${text}`).digest('hex'),
  async token({ cluster: clusterName, namespace, name, uid }, seconds) {
    const bonds = { clusterName, namespace, serviceaccount: { name, uid } }
    return (await accountTokens.issue(bonds, [HUB_AUDIENCE], seconds)).token
  },
  async expiryOf(token, { uid }) {
    const credential = await accountTokens.credentialOf(token)
    return credential?.user.uid === uid ? credential.expiresAt : undefined
  },
  authority: createAuthority,
  certificate: issueCertificate,
  renewalOf,
})

export const nested: Feature = {
  kinds: [clusterKind, nestedClusterKind, controlPlaneKind, ...Object.values(componentKinds)],
  assemble: (context) => ({ controllers: [nestedController(issuerOf(context))], admission: [keepInherited] }),
}
