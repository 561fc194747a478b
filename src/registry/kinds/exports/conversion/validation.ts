import type { VersionConversion } from '../../../../../apis/apis/api-conversion.js'
import { invalid, type FieldError } from '../../../../runtime/field-errors.js'
import type { KindVersion } from '../../../kind.js'
import { Pace } from '../../../structural/pace.js'
import { collect, each, oneOf } from '../../../validation/checks.js'
import { compileRule, fieldIn } from './rules.js'

export async function validateConversions(
  conversions: readonly VersionConversion[],
  versions: readonly KindVersion[],
): Promise<FieldError[]> {
  const names = versions.map(({ name }) => name)
  const pace = new Pace()
  const found: FieldError[] = []
  for (const [i, conversion] of conversions.entries()) {
    const path = `spec.conversions[${i}]`
    const [from, to] = [conversion.from, conversion.to].map((name) => versions[names.indexOf(name)])
    found.push(
      ...collect(
        oneOf(conversion.from, `${path}.from`, names),
        oneOf(conversion.to, `${path}.to`, names),
        conversion.from === conversion.to && invalid(`${path}.to`, conversion.to, 'must differ from `from`'),
      ),
    )
    if (!from || !to) continue
    for (const [j, rule] of conversion.rules.entries()) {
      if (pace.isDue) await pace.pause()
      const compiled = compileRule(rule, from, to)
      if (typeof compiled !== 'function')
        found.push(invalid(`${path}.rules[${j}].${compiled.part}`, rule[compiled.part], compiled.problem))
    }
    found.push(
      ...each(conversion.preserve, `${path}.preserve`, (preserved, at) => {
        const field = fieldIn(from, preserved)
        return typeof field === 'string' ? [invalid(at, preserved, field)] : []
      }),
    )
  }
  return found
}
