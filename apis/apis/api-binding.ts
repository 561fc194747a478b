import { choice, define, list, object, required, string, type Field, type ObjectOf } from '../define.js'
import { conditions, workspacePath } from '../fields.js'
import { APIS_GROUP } from './api-resource-schema.js'
import { claim, claimFields, claimList, claimSelector, v1alpha1Claim, v1alpha1ClaimFields } from './claims.js'

const ANSWER = 'The answer to one of the claims of the export.'

const state = required(choice('Only an Accepted claim gives the provider anything.', ['Accepted', 'Rejected']))
const selector = required(claimSelector('The objects that the provider may reach. Immutable.'))

const boundResource = object('A resource that the workspace has through this binding.', {
  group: required(string('Its API group.')),
  resource: required(string('Its plural name.')),
  schema: required(
    object('The APIResourceSchema in use.', {
      name: required(string('Its name.')),
      UID: required(string('Its UID.')),
      identityHash: required(string('The identity of the export.')),
    }),
  ),
  storageVersions: list('The versions in which its objects may be stored.', string()),
})

const body = <Answer, Asked, Applied>(answer: Field<Answer>, asked: Field<Asked>, applied: Field<Applied>) =>
  object('Serves the APIs of an APIExport in this workspace.', {
    spec: required(
      object('Its author needs the verb bind on the export, and goes on needing it.', {
        reference: required(
          object('Immutable.', {
            export: required(
              object('The APIExport.', {
                name: required(string('Its name.', { pattern: '^[a-z0-9][-.a-z0-9]*$', maxLength: 253 })),
                path: workspacePath('Its workspace. Unset: this one.'),
              }),
            ),
          }),
        ),
        permissionClaims: claimList('A claim without an answer counts as rejected.', answer),
      }),
    ),
    status: object('Written by the hub alone.', {
      phase: choice('Bound once every resource has been served.', ['Binding', 'Bound']),
      apiExportClusterName: string("The id of the export's workspace. The binding stays with it."),
      boundResources: list('What is served.', boundResource),
      exportPermissionClaims: list('What the export asks for.', asked),
      appliedPermissionClaims: list('What is both asked for and accepted.', applied),
      conditions: conditions(
        'Ready, InitialBindingCompleted, BindingUpToDate, APIExportValid, PermissionClaimsValid and PermissionClaimsApplied.',
      ),
    }),
  })

export const apiBindings = define(
  APIS_GROUP,
  'APIBinding',
  'Cluster',
  body(
    object(ANSWER, { ...claimFields, selector, state }),
    claim,
    object('A claim in force.', { ...claimFields, selector }),
  ),
)
export type ApiBinding = ObjectOf<typeof apiBindings>
export type BindingStatus = NonNullable<ApiBinding['status']>
export type AppliedClaim = NonNullable<BindingStatus['appliedPermissionClaims']>[number]

export const v1alpha1ApiBinding = body(object(ANSWER, { ...v1alpha1ClaimFields, state }), v1alpha1Claim, v1alpha1Claim)
