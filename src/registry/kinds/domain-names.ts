import { type FieldError, invalid, required } from '../../runtime/field-errors.js'
import { dnsSubdomainProblems } from '../../runtime/names.js'
import { problemsAt } from '../validation/metadata.js'

/** A DNS name that has at least two or three labels. */
export function validateDomain(name: string, path: string, labels: 2 | 3): FieldError[] {
  if (!name) return [required(path)]
  const found = problemsAt(path, name, dnsSubdomainProblems)
  if (found.length > 0 || name.split('.').length >= labels) return found
  return [
    invalid(
      path,
      name,
      `should be a domain with at least ${labels === 2 ? 'two' : 'three'} segments separated by dots`,
    ),
  ]
}
