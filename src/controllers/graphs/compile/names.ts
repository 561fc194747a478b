const RESERVED = new Set(
  `apiVersion context dependency dependencies each externalRef externalReference externalRefs externalReferences graph
  instance item items kind kro metadata namespace object resource resourcegraphdefinition resourceGraphDefinition
  resources root runtime schema self serviceAccountName spec status this variables vars version
  true false null in as break const continue else for function if import let loop package return var void while`.split(
    /\s+/,
  ),
)

/** What is wrong with the id of a resource, or the name of an iterator. */
export function identifierProblem(name: string, isTaken: boolean): string | undefined {
  if (!/^[a-z][a-zA-Z0-9]{0,62}$/.test(name)) return `"${name}" must be in lowerCamelCase, and at most 63 characters`
  if (RESERVED.has(name)) return `"${name}" is a reserved word`
  return isTaken ? `"${name}" is already in use` : undefined
}

const IRREGULAR: [RegExp, string][] = [
  [/(?<=[^aeiou])y$/, 'ies'],
  [/(?<=analy|ba|diagno|the)sis$/, 'ses'],
  [/(?<=ind|vert)ex$|(?<=matr)ix$/, 'ices'],
  [/(?<=shel|hal|wol|lea)f$/, 'ves'],
  [/person$/, 'people'],
  [/child$/, 'children'],
  [/(?<=ss|us|as|x|z|ch|sh)$/, 'es'],
  [/(?<=s|data|info)$/, ''],
]

/** As English has it, for the most part. A kind that ends like a plural stays as it is. */
export function pluralOf(kind: string): string {
  const word = kind.toLowerCase()
  const [ending, replacement] = IRREGULAR.find(([pattern]) => pattern.test(word)) ?? [/$/, 's']
  return word.replace(ending, replacement)
}
