import type { KubeObject } from '../../../apis/meta.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import type { Destination } from '../../render/destination.js'
import { namespaceOnTarget } from '../../render/namespaces.js'
import { likenessOf, render, type Rendering } from '../../render/render.js'
import type { Placed } from './inputs.js'

export interface Rendered {
  destination: Destination
  /** The namespace on the target. Empty for a cluster-scoped object other than a Namespace. */
  namespace: string
  rendering: Rendering
}

/** The destinations are those of one namespace. Those that are alike share one rendering, which nobody may alter. */
export async function renderAll(kind: Kind, object: KubeObject, destinations: readonly Placed[]): Promise<Rendered[]> {
  const rendered: Rendered[] = []
  const known = new Map<string | undefined, Rendered>()
  for (const destination of destinations) {
    const { problem } = destination
    const likeness = destinations.length > 1 && !problem ? likenessOf(kind, object, destination) : undefined
    const { namespace, rendering } = known.get(likeness) ?? {
      namespace: kind.namespaced || kind === namespaceKind ? namespaceOnTarget(destination) : '',
      rendering: problem ? { phase: 'Blocked' as const, ...problem } : await render(kind, object, destination),
    }
    rendered.push({ destination, namespace, rendering })
    if (likeness) known.set(likeness, { destination, namespace, rendering })
  }
  return rendered
}
