import { formatCheck } from '../../formats.js'
import {
  dns1035LabelProblems,
  dnsLabelProblems,
  dnsSubdomainProblems,
  labelValueProblems,
  qualifiedNameProblems,
} from '../../names.js'
import { Boxed, optional } from '../values.js'
import { forEach, type Library } from './library.js'

type Rule = (text: string) => string[]

/** A prefix may end in a dash, since more follows it. */
const prefixOf =
  (rule: Rule): Rule =>
  (text) =>
    rule(text.replace(/.-$/, 'a'))

const schemaFormat =
  (format: string, problem: string): Rule =>
  (text) =>
    formatCheck(format)?.(text) ? [] : [problem]

const RULES = new Map<string, Rule>([
  ['dns1123Label', dnsLabelProblems],
  ['dns1123Subdomain', dnsSubdomainProblems],
  ['dns1035Label', dns1035LabelProblems],
  ['dns1123LabelPrefix', prefixOf(dnsLabelProblems)],
  ['dns1123SubdomainPrefix', prefixOf(dnsSubdomainProblems)],
  ['dns1035LabelPrefix', prefixOf(dns1035LabelProblems)],
  ['qualifiedName', qualifiedNameProblems],
  ['labelValue', labelValueProblems],
  ['uri', schemaFormat('uri', 'invalid URI')],
  ['uuid', schemaFormat('uuid', 'does not match the UUID format')],
  ['byte', schemaFormat('byte', 'invalid base64')],
  ['date', schemaFormat('date', 'invalid date')],
  ['datetime', schemaFormat('datetime', 'invalid datetime')],
])

export const namedFormats: Library = {
  ...forEach([...RULES.keys()], (name) => ({ [`format.${name}(): format`]: () => new Boxed('format', name) })),
  'format.named(string): optional<format>': (name: string) =>
    optional(RULES.has(name) ? new Boxed('format', name) : undefined),
  '.validate(format, string): optional<list<string>>': ({ value }: Boxed<string>, text: string) => {
    const problems = RULES.get(value)?.(text) ?? []
    return optional(problems.length > 0 ? problems : undefined)
  },
}
