import { preventEscalation } from '../../auth/rbac/escalation.js'
import { requestToken } from '../../auth/tokens/token-request.js'
import { roleAggregationController } from '../../controllers/rbac/aggregation.js'
import { boundApiRolesController } from '../../controllers/rbac/bound-apis.js'
import { keepWorkspaceFinalizer } from '../../controllers/workspaces/admission.js'
import { workspaceController } from '../../controllers/workspaces/index.js'
import { logicalClusterKind, workspaceKind } from '../../registry/kinds/own/workspace.js'
import type { Feature } from '../feature.js'

export const access: Feature = {
  kinds: [workspaceKind, logicalClusterKind],
  assemble: ({ url, registry, authorizer, accountTokens }) => ({
    controllers: [workspaceController(url), roleAggregationController, boundApiRolesController],
    admission: [preventEscalation(authorizer), keepWorkspaceFinalizer],
    actions: [
      {
        group: '',
        resource: 'serviceaccounts',
        subresource: 'token',
        otherKind: { group: 'authentication.k8s.io', version: 'v1', kind: 'TokenRequest' },
        run: (request, body) => requestToken(registry.store, accountTokens, request, body),
      },
    ],
  }),
}
