import { requestToken } from '../../auth/tokens/token-request.js'
import { roleAggregationController } from '../../controllers/rbac/aggregation.js'
import { keepWorkspaceFinalizer } from '../../controllers/workspaces/admission.js'
import { workspaceController } from '../../controllers/workspaces/index.js'
import { logicalClusterKind, workspaceKind } from '../../registry/kinds/own/workspace.js'
import { preventEscalation } from '../../auth/rbac/escalation.js'
import type { Feature } from '../feature.js'

export const access: Feature = {
  kinds: [workspaceKind, logicalClusterKind],
  assemble: ({ url, registry, authorizer, accountTokens }) => ({
    controllers: [workspaceController(url), roleAggregationController],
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
