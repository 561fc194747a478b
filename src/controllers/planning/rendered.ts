import type { KubeObject } from '../../../apis/meta.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import type { Destination } from '../../render/destination.js'
import { namespaceOnTarget } from '../../render/namespaces.js'
import { render, type Rendering } from '../../render/render.js'
import type { Placed } from './inputs.js'

export interface Rendered {
  destination: Destination
  /** The namespace on the target. Empty for a cluster-scoped object other than a Namespace. */
  namespace: string
  rendering: Rendering
}

export async function renderAll(kind: Kind, object: KubeObject, destinations: readonly Placed[]): Promise<Rendered[]> {
  const rendered: Rendered[] = []
  for (const { problem, ...destination } of destinations) {
    rendered.push({
      destination,
      namespace: kind.namespaced || kind === namespaceKind ? namespaceOnTarget(destination) : '',
      rendering: problem ? { phase: 'Blocked', ...problem } : await render(kind, object, destination),
    })
  }
  return rendered
}
