import { hasReason } from '../../runtime/errors.js'
import { readYamlDocuments, yamlText } from '../../runtime/yaml.js'
import { decodeJson, type Decoded, type DecodeOptions } from './json.js'

const STARTS_AS_JSON = /^\s*\{\s*["}]/

/** Reads the first document, as kube-apiserver does. An empty body gives null. */
export async function decodeYaml(bytes: Buffer, options: DecodeOptions): Promise<Decoded> {
  if (STARTS_AS_JSON.test(bytes.toString('latin1', 0, 64))) {
    try {
      return decodeJson(bytes, options)
    } catch (error) {
      // A flow mapping starts the same way, so the YAML reader has the last word.
      if (!hasReason(error, 'BadRequest')) throw error
    }
  }
  const [{ value, duplicates } = { value: null, duplicates: [] }] = await readYamlDocuments(yamlText(bytes), 1)
  return { value, duplicates: options.findDuplicates ? duplicates : [] }
}
