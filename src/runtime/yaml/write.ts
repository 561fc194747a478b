import { stringify, type ScalarTag } from 'yaml'

/** Text that kubectl would take for a number or a merge key, beyond what YAML 1.1 would. */
const lookalikes: ScalarTag = {
  tag: '!lookalike',
  default: true,
  test: /^(<<|([-+]_*)?(0_*[xob][\da-f_]+|[\d.][\d_]*(\.[\d_]*)?(e[-+_\d]+)?))$/i,
  resolve: (text) => text,
}

export function writeDocument(value: unknown): string {
  return stringify(value, {
    version: '1.1',
    compat: [lookalikes],
    aliasDuplicateObjects: false,
    indentSeq: false,
    lineWidth: 0,
  })
}
