import type { V1MutatingWebhook, V1MutatingWebhookConfiguration } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { duplicate, type FieldError, invalid, required } from '../../../runtime/field-errors.js'
import { dns1035LabelProblems } from '../../../runtime/names.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { collect, each, oneOf, repeats } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'
import { validateDomain } from '../domain-names.js'
import { validateClientConfig } from './client-config.js'
import { type Expression, expressionsIn, validateSyntax } from './expressions.js'
import {
  admissionKind,
  defaultMatching,
  validateFailurePolicy,
  validateMatchConditions,
  validateMatchPolicy,
  validateRule,
  validateSelectors,
} from './matching.js'

/** Validating webhooks have the same fields, but for `reinvocationPolicy`. */
type WebhookConfiguration = BuiltIn<V1MutatingWebhookConfiguration>

function defaultWebhook(webhook: V1MutatingWebhook): void {
  webhook.failurePolicy ??= 'Fail'
  webhook.timeoutSeconds ??= 10
  defaultMatching(webhook, webhook.rules ?? [])
  if (webhook.clientConfig.service) webhook.clientConfig.service.port ??= 443
}

function validateReviewVersions(versions: string[] | undefined, field: string): FieldError[] {
  if (!versions) return [required(field, 'must specify one of v1, v1beta1')]
  const repeated = repeats<string>()
  return collect(
    each(versions, field, (version, path) =>
      repeated(version)
        ? [invalid(path, version, 'duplicate version')]
        : problemsAt(path, version, dns1035LabelProblems),
    ),
    !versions.includes('v1') &&
      !versions.includes('v1beta1') &&
      invalid(field, versions, 'must include at least one of v1, v1beta1'),
  )
}

function validateWebhook(webhook: V1MutatingWebhook, path: string): FieldError[] {
  const { sideEffects, timeoutSeconds = 10 } = webhook
  return collect(
    validateDomain(webhook.name, `${path}.name`, 3),
    each(webhook.rules, `${path}.rules`, validateRule),
    validateFailurePolicy(webhook.failurePolicy, path),
    validateMatchPolicy(webhook, path),
    sideEffects === undefined && required(`${path}.sideEffects`, 'must specify one of None, NoneOnDryRun'),
    oneOf(sideEffects, `${path}.sideEffects`, ['None', 'NoneOnDryRun']),
    (timeoutSeconds < 1 || timeoutSeconds > 30) &&
      invalid(`${path}.timeoutSeconds`, timeoutSeconds, 'the timeout value must be between 1 and 30 seconds'),
    validateSelectors(webhook, path),
    oneOf(webhook.reinvocationPolicy, `${path}.reinvocationPolicy`, ['IfNeeded', 'Never']),
    validateClientConfig(webhook.clientConfig, `${path}.clientConfig`),
    validateMatchConditions(webhook.matchConditions, path),
    validateReviewVersions(webhook.admissionReviewVersions, `${path}.admissionReviewVersions`),
  )
}

function validate({ webhooks }: WebhookConfiguration): FieldError[] {
  const repeated = repeats<string>()
  return each(webhooks, 'webhooks', (webhook, path) =>
    collect(
      validateWebhook(webhook, path),
      webhook.name !== '' && repeated(webhook.name) && duplicate(`${path}.name`, webhook.name),
    ),
  )
}

const expressionsOf = ({ webhooks = [] }: WebhookConfiguration): Expression[] =>
  webhooks.flatMap(({ matchConditions }, i) =>
    expressionsIn(matchConditions, `webhooks[${i}].matchConditions`, 'expression'),
  )

const webhooksKind = (kind: string, fillIn: (webhook: V1MutatingWebhook) => void): Kind<WebhookConfiguration> => ({
  ...admissionKind(kind, `${kind.toLowerCase()}s`),
  generationOf: ({ webhooks = [] }) => webhooks,
  defaults: ({ webhooks }) => webhooks?.forEach(fillIn),
  validate: async (object) => [...validate(object), ...(await validateSyntax(expressionsOf(object)))],
  columns: [column('Webhooks', ({ webhooks = [] }) => webhooks.length, { type: 'integer' }), ageColumn],
})

export const validatingWebhooksKind = webhooksKind('ValidatingWebhookConfiguration', defaultWebhook)

export const mutatingWebhooksKind = webhooksKind('MutatingWebhookConfiguration', (webhook) => {
  defaultWebhook(webhook)
  webhook.reinvocationPolicy ??= 'Never'
})
