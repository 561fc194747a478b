/** Kubernetes' rules for names. Each function gives what is wrong with a name, in kube-apiserver's words. */

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?'
const SUBDOMAIN = `${LABEL}(\\.${LABEL})*`
const LABEL_1035 = '[a-z]([-a-z0-9]*[a-z0-9])?'
const QUALIFIED = '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]'
const ALPHANUMERIC_ENDS = 'must start and end with an alphanumeric character'

/** Far beyond every length limit. Longer text is not matched, as it could exhaust the regular expression's stack. */
const LONGEST_MATCHED = 4096

export function patternMessage(rule: string, pattern: string, ...examples: string[]): string {
  const shown = examples.map((example) => `'${example}', `).join(' or ')
  return `${rule} (e.g. ${shown}regex used for validation is '${pattern}')`
}

function nameRule(maxLength: number, pattern: string, rule: string, ...examples: string[]) {
  const regex = new RegExp(`^${pattern}$`)
  const mismatch = patternMessage(rule, pattern, ...examples)
  return (name: string): string[] => {
    const problems = name.length > maxLength ? [`must be no more than ${maxLength} characters`] : []
    if (name.length <= LONGEST_MATCHED && !regex.test(name)) problems.push(mismatch)
    return problems
  }
}

export const dnsSubdomainProblems = nameRule(
  253,
  SUBDOMAIN,
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and ${ALPHANUMERIC_ENDS}`,
  'example.com',
)

const labelProblems = nameRule(
  63,
  LABEL,
  `a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and ${ALPHANUMERIC_ENDS}`,
  'my-name',
  '123-abc',
)

export function dnsLabelProblems(name: string): string[] {
  const problems = labelProblems(name)
  const onlyDotsAreWrong = name.includes('.') && dnsSubdomainProblems(name).length === 0
  return onlyDotsAreWrong ? [...problems.slice(0, -1), 'must not contain dots'] : problems
}

export const dns1035LabelProblems = nameRule(
  63,
  LABEL_1035,
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character",
  'my-name',
  'abc-123',
)

const QUALIFIED_RULE = `must consist of alphanumeric characters, '-', '_' or '.', and ${ALPHANUMERIC_ENDS}`
const QUALIFIED_EXAMPLES = ['MyName', 'my.name', '123-abc']
const namePartProblems = nameRule(63, QUALIFIED, QUALIFIED_RULE, ...QUALIFIED_EXAMPLES)

/** The key of a label or annotation, or a finalizer. */
export function qualifiedNameProblems(key: string): string[] {
  if (namePartProblems(key).length === 0) return []
  const parts = key.split('/')
  if (parts.length > 2) {
    const rule = patternMessage(QUALIFIED_RULE, QUALIFIED, ...QUALIFIED_EXAMPLES)
    return [`a qualified name ${rule} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')`]
  }
  const name = parts.pop() ?? ''
  const ofPrefix = parts.flatMap((prefix) => (prefix ? dnsSubdomainProblems(prefix) : ['must be non-empty']))
  const ofName = [...(name ? [] : ['must be non-empty']), ...namePartProblems(name)]
  return [...ofPrefix.map((problem) => `prefix part ${problem}`), ...ofName.map((problem) => `name part ${problem}`)]
}

export const labelValueProblems = nameRule(
  63,
  `(${QUALIFIED})?`,
  `a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and ${ALPHANUMERIC_ENDS}`,
  'MyValue',
  'my_value',
  '12345',
)

export function pathSegmentProblems(name: string): string[] {
  if (name === '.' || name === '..') return [`may not be '${name}'`]
  return ['/', '%'].filter((character) => name.includes(character)).map((found) => `may not contain '${found}'`)
}

/** `name-suffix`, with the name cut so that the whole is still an object's name. */
export const withSuffix = (name: string, suffix: string): string =>
  `${name.slice(0, 252 - suffix.length).replace(/\.$/, '')}-${suffix}`
