import type { V1IngressClass, V1IngressClassParametersReference } from '@kubernetes/client-node'
import { type BuiltIn, qualified } from '../../../../apis/meta.js'
import { type FieldError, forbidden, invalid, required, tooLong } from '../../../runtime/field-errors.js'
import { dnsLabelProblems, dnsSubdomainProblems } from '../../../runtime/names.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { collect, oneOf, unchanged } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'
import { validateTypedReference } from './ingress-validation.js'

type IngressClass = BuiltIn<V1IngressClass>

const URL_PATH = "[A-Za-z0-9/\\-._~%!$&'()*+,;=:]+"
const urlPath = new RegExp(`^${URL_PATH}$`)

function validateController(controller: string | undefined): FieldError[] {
  const field = 'spec.controller'
  if (!controller) return [required(field)]
  const [, domain, path = ''] = /^([^/]+)\/(.+)$/s.exec(controller) ?? []
  return collect(
    controller.length > 250 && tooLong(field, 250),
    domain
      ? problemsAt(field, domain, dnsSubdomainProblems)
      : invalid(field, controller, 'must be a domain-prefixed path (such as "acme.io/foo")'),
    path !== '' &&
      !urlPath.test(path) &&
      invalid(field, path, `Invalid path (regex used for validation is '${URL_PATH}')`),
  )
}

function validateParameters(parameters: V1IngressClassParametersReference): FieldError[] {
  const { scope, namespace } = parameters
  const field = 'spec.parameters.namespace'
  const why = `\`parameters.scope\` is set to '${scope}'`
  return collect(
    validateTypedReference(parameters, 'spec.parameters'),
    oneOf(scope, 'spec.parameters.scope', ['Cluster', 'Namespace']),
    scope === 'Namespace' &&
      (namespace === undefined ? required(field, why) : problemsAt(field, namespace, dnsLabelProblems)),
    scope === 'Cluster' && namespace !== undefined && forbidden(field, why),
  )
}

function parametersCell({ spec: { parameters } = {} }: IngressClass): string {
  return parameters ? `${qualified(parameters.kind, parameters.apiGroup ?? '')}/${parameters.name}` : '<none>'
}

export const ingressClassKind: Kind<IngressClass> = {
  group: 'networking.k8s.io',
  kind: 'IngressClass',
  plural: 'ingressclasses',
  namespaced: false,
  versions: [builtInVersion('networking.k8s.io/v1', 'IngressClass')],
  generationOf: ({ spec }) => spec,
  defaults({ spec }) {
    if (spec?.parameters) spec.parameters.scope ??= 'Cluster'
  },
  validate: ({ spec = {} }, old) =>
    collect(
      validateController(spec.controller),
      spec.parameters && validateParameters(spec.parameters),
      old && unchanged(spec.controller ?? '', old.spec?.controller, 'spec.controller'),
    ),
  columns: [column('Controller', ({ spec }) => spec?.controller), column('Parameters', parametersCell), ageColumn],
}
