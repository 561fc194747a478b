/** Enough of an object to find it, or its collection. */
export interface Target {
  apiVersion: string
  kind: string
  metadata?: { name?: string; namespace?: string }
}

interface Definition {
  spec?: { group?: string; scope?: string; names?: { kind?: string; plural?: string } }
}

const clusterScoped =
  /^(Namespace|CustomResourceDefinition|ClusterRole(Binding)?|\w+Class|(Validating|Mutating)\w+|Self\w+Review)$/

function pluralOf(kind: string): string {
  if (kind === 'Endpoints') return 'endpoints'
  return (
    kind
      .toLowerCase()
      .replace(/s$/, 'se')
      .replace(/(?<![aeiou])y$/, 'ie') + 's'
  )
}

/** Works URLs out from kinds, so that a case does not depend on discovery. */
export class Paths {
  readonly #custom = new Map<string, { plural: string; namespaced: boolean }>()

  constructor(private readonly namespace: string) {}

  learn({ spec }: Definition): void {
    this.#custom.set(`${spec?.group}/${spec?.names?.kind}`, {
      plural: spec?.names?.plural,
      namespaced: spec?.scope !== 'Cluster',
    })
  }

  /** In the case's namespace unless the target names another. An empty one means all namespaces. */
  collection({ apiVersion, kind, metadata }: Target): string {
    const custom = this.#custom.get(`${apiVersion.split('/')[0]}/${kind}`)
    const { plural, namespaced } = custom ?? { plural: pluralOf(kind), namespaced: !clusterScoped.test(kind) }
    const namespace = namespaced && (metadata?.namespace ?? this.namespace)
    return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`
  }

  object(target: Target): string {
    return `${this.collection(target)}/${encodeURIComponent(target.metadata?.name)}`
  }
}
