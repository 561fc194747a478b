import type { ImportedApi, Shape } from '../../apis/cellplane/syncer-protocol.js'
import { qualified, splitApiVersion, type GroupResource, type KubeObject } from '../../apis/meta.js'
import type { Schema } from '../../schemas/schema.js'
import { shapeOf } from '../../schemas/shape.js'
import { hasCode } from '../../src/runtime/client.js'
import { messageOf } from '../../src/runtime/errors.js'
import { Informer } from '../../src/runtime/informer.js'
import { jsonEqual } from '../../src/runtime/json.js'
import { isCustom } from '../../src/runtime/syncer-manifest.js'
import type { Surroundings } from '../surroundings.js'
import { servedVersions, type Discovery, type Endpoint } from './discovery.js'

type Spec = {
  preserveUnknownFields?: boolean
  versions: { name: string; served: boolean; schema?: { openAPIV3Schema?: Schema } }[]
}

interface WireDefinition extends KubeObject {
  spec: Spec
  status?: { conditions?: { type: string; status: string }[] | null }
}

interface Definition {
  spec: Spec
  established: boolean
}

type Watch = Informer<WireDefinition, Definition>

const PATH = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'
const nameOf = ({ group, resource }: GroupResource) => qualified(resource, group)

const keep = ({ spec, status }: WireDefinition): Definition => ({
  spec,
  established: status?.conditions?.some(({ type, status }) => type === 'Established' && status === 'True') ?? false,
})

/** Every object has these, whether its definition names them or not. */
const ENVELOPE: Record<string, Schema> = { apiVersion: { type: 'string' }, kind: { type: 'string' } }

/**
 * The cluster's CustomResourceDefinitions of the resources that concern the target. They are exact at once, where its
 * OpenAPI lags and, on old clusters, loses detail. Each has a watch of its own, so that the syncer needs to see no other.
 */
export class Definitions {
  readonly #watches = new Map<string, Watch>()

  constructor(
    private readonly around: Surroundings,
    private readonly onChange: () => void,
  ) {}

  get failures(): [name: string, failure: NonNullable<Watch['failure']>][] {
    return [...this.#watches].flatMap(([name, { failure }]) =>
      failure ? [[`the definition of ${name}`, failure]] : [],
    )
  }

  follow(resources: readonly GroupResource[]): void {
    const names = new Set(resources.filter(isCustom).map(nameOf))
    for (const [name, watch] of this.#watches) {
      if (names.has(name)) continue
      this.#watches.delete(name)
      void watch.stop()
    }
    for (const name of names) if (!this.#watches.has(name)) this.#watches.set(name, this.#watch(name))
  }

  /** 'none' if only the cluster's OpenAPI can describe the resource, and undefined until that is known. */
  of(resource: GroupResource): Definition | 'none' | undefined {
    const watch = this.#watches.get(nameOf(resource))
    if (!watch || hasCode(watch.failure?.error, 403, 404)) return 'none'
    return watch.listed ? (watch.items.get(nameOf(resource)) ?? 'none') : undefined
  }

  shapeOf(resource: GroupResource, { apiVersion }: Endpoint): Shape | undefined {
    const definition = this.of(resource)
    if (typeof definition !== 'object') return undefined
    const { versions, preserveUnknownFields } = definition.spec
    const version = versions.find(({ name }) => name === splitApiVersion(apiVersion).version)
    if (!version?.served) return undefined
    const schema = version.schema?.openAPIV3Schema
    if (!schema || preserveUnknownFields) return {}
    return shapeOf({ ...schema, properties: { ...ENVELOPE, ...schema.properties } })
  }

  /** False while discovery lags behind the resource's definition. */
  agreeWith(discovery: Discovery, resource: GroupResource): boolean {
    const definition = this.of(resource)
    if (typeof definition !== 'object' || !definition.established) return true
    const defined = definition.spec.versions.filter(({ served }) => served).map(({ name }) => name)
    const found = servedVersions(discovery, resource).map(({ apiVersion }) => splitApiVersion(apiVersion).version)
    return jsonEqual(defined.sort(), found.sort())
  }

  /** Leaves out what is in doubt, so that the hub keeps what it last heard. */
  answersTo(imported: readonly GroupResource[]): ImportedApi[] {
    return imported.flatMap(({ group, resource }): ImportedApi[] => {
      const name = nameOf({ group, resource })
      const watch = this.#watches.get(name)
      const definition = watch?.items.get(name)?.spec
      if (definition) return [{ group, resource, definition }]
      const error = watch?.failure?.error
      if (hasCode(error, 403)) return [{ group, resource, message: messageOf(error) }]
      const isAbsent = !watch || watch.listed
      return isAbsent ? [{ group, resource, message: `the cluster has no CustomResourceDefinition ${name}` }] : []
    })
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#watches.values()].map((watch) => watch.stop()))
  }

  #watch(name: string): Watch {
    const { cluster, timings, troubles } = this.around
    let wasForbidden = false
    return new Informer(cluster.client, {
      path: PATH,
      query: { fieldSelector: `metadata.name=${name}` },
      timings,
      keyOf: ({ metadata }) => metadata.name,
      keep,
      onChange: (next, previous) => {
        if (!jsonEqual(next, previous)) this.onChange()
      },
      onListed: this.onChange,
      onHealth: (failure) => {
        troubles.note(`watching the definition of ${name}`, failure)
        if (wasForbidden !== hasCode(failure, 403)) this.onChange()
        wasForbidden = hasCode(failure, 403)
      },
    })
  }
}
