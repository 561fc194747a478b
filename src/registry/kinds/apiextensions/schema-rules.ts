/** Checks the `x-kubernetes-validations` in a definition's schema. */
import type { Schema, ValidationRule } from '../../../../schemas/schema.js'
import { invalid, required, type FieldError } from '../../../runtime/field-errors.js'
import { resolveFieldPath } from '../../structural/field-path.js'
import { compiledRule } from '../../structural/rule-programs.js'
import { collect, oneOf } from '../../validation/checks.js'
import { lineageOf, type SchemaNode } from './schema-nodes.js'

const REASONS = ['FieldValueDuplicate', 'FieldValueForbidden', 'FieldValueInvalid', 'FieldValueRequired']

const isBlank = (text: string | undefined) => text?.trim() === ''
const hasBreaks = (text: string | undefined) => /[\n\r]/.test(text ?? '')

function wordingErrors({ rule, message }: ValidationRule, path: string): FieldError[] {
  if (isBlank(rule)) return [required(`${path}.rule`, 'rule is not specified')]
  if (isBlank(message)) return [invalid(`${path}.message`, message, 'must be non-empty if specified')]
  if (hasBreaks(message?.trim())) return [invalid(`${path}.message`, message, 'must not contain line breaks')]
  return collect(
    !message &&
      hasBreaks(rule.trim()) &&
      required(`${path}.message`, 'message must be specified if rule contains line breaks'),
  )
}

/** What is wrong with a rule's fields, short of compiling them. */
export function ruleFieldErrors(rule: ValidationRule, schema: Schema, path: string): FieldError[] {
  const { fieldPath } = rule
  const pathProblems = collect<string>(
    isBlank(fieldPath) && 'must be non-empty if specified',
    hasBreaks(fieldPath) && 'must not contain line breaks',
    typeof resolveFieldPath(fieldPath ?? '', schema) === 'string' && 'must be a valid path',
  )
  return collect(
    wordingErrors(rule, path),
    isBlank(rule.messageExpression) &&
      required(`${path}.messageExpression`, 'messageExpression must be non-empty if specified'),
    oneOf(rule.reason, `${path}.reason`, REASONS),
    pathProblems.map((problem) => invalid(`${path}.fieldPath`, fieldPath, problem)),
  )
}

/** The outermost list above the node whose items cannot be matched with their old selves. */
function keylessListAbove(node: SchemaNode): SchemaNode | undefined {
  return lineageOf(node).findLast(
    ({ role, parent }) => role === 'items' && parent?.schema['x-kubernetes-list-type'] !== 'map',
  )?.parent
}

export function ruleCompileErrors(rule: ValidationRule, node: SchemaNode, path: string): FieldError[] {
  const { test, message } = compiledRule(rule, node.schema)
  if (typeof test === 'string') return [invalid(`${path}.rule`, rule, test)]
  const isTransition = test.uses.has('oldSelf')
  const list = isTransition && keylessListAbove(node)
  return collect(
    typeof message === 'string' && invalid(`${path}.messageExpression`, rule, message),
    list &&
      invalid(
        `${path}.rule`,
        rule.rule,
        `oldSelf cannot be used on the uncorrelatable portion of the schema within ${list.path}`,
      ),
    !isTransition &&
      rule.optionalOldSelf !== undefined &&
      invalid(`${path}.optionalOldSelf`, rule.optionalOldSelf, 'may not be set if oldSelf is not used in rule'),
  )
}
