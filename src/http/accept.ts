import type { FastifyRequest } from 'fastify'

const JSON_TYPE = 'application/json'
const YAML_TYPE = 'application/yaml'
export const ANSWER_TYPES = [JSON_TYPE, YAML_TYPE]

const SHAPES = ['Table', 'PartialObjectMetadata', 'PartialObjectMetadataList']
const SHAPE_VERSIONS = ['meta.k8s.io/v1', 'meta.k8s.io/v1beta1']

/** What an answer about objects can look like. */
interface Form {
  isYaml: boolean
  /** Unset: the objects themselves. */
  shape?: { kind: string; apiVersion: string }
}

const PLAIN: Form = { isYaml: false }

function formOf(range: string): (Form & { weight: number; isWildcard: boolean }) | [] {
  const [mediaType = '', ...parameters] = range.split(';').map((part) => part.trim())
  if (![...ANSWER_TYPES, '*/*'].includes(mediaType)) return []
  const parameter = (name: string) => parameters.find((text) => text.startsWith(`${name}=`))?.slice(name.length + 1)
  const kind = parameter('as')
  const shape = kind ? { kind, apiVersion: `${parameter('g')}/${parameter('v')}` } : undefined
  if (shape && !(SHAPES.includes(shape.kind) && SHAPE_VERSIONS.includes(shape.apiVersion))) return []
  const weight = Number(parameter('q') ?? 1) || 0
  return { isYaml: mediaType === YAML_TYPE, shape, weight, isWildcard: mediaType === '*/*' }
}

/** The best form in the Accept header that the hub can give, if there is one. */
export function acceptedForm({ headers: { accept } }: FastifyRequest): Form | undefined {
  if (!accept || accept === JSON_TYPE) return PLAIN
  const forms = accept.split(',').flatMap(formOf)
  return forms.sort((a, b) => b.weight - a.weight || Number(a.isWildcard) - Number(b.isWildcard))[0]
}
