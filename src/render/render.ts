/** The one pure function from an object on the hub to what a target should hold. */
import type { DeliveryStatus } from '../../apis/cellplane/delivery.js'
import { annotations, isSwitchedOn, isSystemNamespace, labels } from '../../apis/cellplane/names.js'
import type { OrderBody } from '../../apis/cellplane/syncer-protocol.js'
import type { KubeObject } from '../../apis/meta.js'
import { storageApi, type Api } from '../registry/api.js'
import type { Kind } from '../registry/kind.js'
import { namespaceKind } from '../registry/kinds/core/namespace.js'
import { isObject, setOwn, valueAt } from '../runtime/json.js'
import { Blocked } from './blocked.js'
import { confine, hostsOf } from './confine/index.js'
import { localizeConnection } from './connection.js'
import { isTargetsOwn, syncedResourceOf, type Destination } from './destination.js'
import { localizeRights } from './extra.js'
import { isTrustedWith, namespaceOnTarget } from './namespaces.js'
import { applyOverrides } from './overrides/apply.js'
import { stepsFor } from './overrides/select.js'
import { portable } from './portable.js'
import { fitted, lossMessage, negotiated } from './versions.js'

type Outcome = Pick<DeliveryStatus, 'phase' | 'version' | 'reason' | 'message' | 'lostFields' | 'overrides'>

/** With a body, the target is to apply it. Without one it leaves its copy as it is, and the rest says why. */
export interface Rendering extends Outcome {
  body?: OrderBody
  /** The Ingress hosts that the body would serve. */
  hosts?: string[]
}

function withReplicas<T>(part: T, [key, ...rest]: readonly string[], replicas: number): T {
  if (key === undefined || !isObject(part)) return part
  const copy = { ...part }
  setOwn(copy, key, rest.length > 0 ? withReplicas(valueAt(part, [key]), rest, replicas) : replicas)
  return copy
}

function withShare(kind: Kind, object: KubeObject, { replicas }: Destination): KubeObject {
  const { scale } = storageApi(kind)
  return scale && replicas !== undefined ? withReplicas(object, scale.specReplicas, replicas) : object
}

/** What the object's annotations ask of the syncer. */
type Terms = Pick<OrderBody, 'onFieldLoss' | 'adopt'>

function termsOf({ metadata }: KubeObject, destination: Destination): Terms {
  const onFieldLoss = metadata.annotations?.[annotations.onFieldLoss] ?? destination.target.spec.onFieldLoss
  if (onFieldLoss !== 'Block' && onFieldLoss !== 'Drop') {
    throw new Blocked('InvalidAnnotation', `the annotation ${annotations.onFieldLoss} must be Block or Drop`)
  }
  const adopt = metadata.annotations?.[annotations.adopt] ?? destination.adopt
  if (!isSwitchedOn(adopt) || !isTrustedWith(destination)) return { onFieldLoss }
  return { onFieldLoss, adopt: adopt === 'overwrite' ? 'overwrite' : 'safe' }
}

/** The object as it is to be on the target, still in the storage version. */
function localized(kind: Kind, object: KubeObject, destination: Destination): KubeObject {
  const { workspace, hostHolder = () => undefined } = destination
  const mapNamespace = (name: string) => namespaceOnTarget(destination, name)
  const namespace = mapNamespace(destination.namespace)
  if (isSystemNamespace(namespace)) {
    throw new Blocked('ReservedNamespace', `the namespace would be ${namespace}, which is a name that clusters reserve`)
  }
  const copy = portable(kind, object)
  if (!isTargetsOwn(destination)) {
    const isContested = (name: string) =>
      name !== destination.namespace && mapNamespace(name) === name && !isTrustedWith(destination, name)
    const { blocked } = confine(kind, copy, { workspace, mapNamespace, isContested, hostHolder })
    if (blocked) throw new Blocked(blocked.reason, blocked.message)
  }
  localizeRights(kind, copy, mapNamespace)
  if (kind.namespaced) copy.metadata.namespace = namespace
  if (kind !== namespaceKind) return copy
  const marks = { ...copy.metadata.labels, [labels.workspace]: workspace, [labels.namespace]: destination.namespace }
  return {
    apiVersion: copy.apiVersion,
    kind: copy.kind,
    metadata: { ...copy.metadata, name: namespace, labels: marks },
  }
}

function ordered(api: Api, prepared: KubeObject, terms: Terms, destination: Destination): Rendering {
  const { object, defaulted, lostFields } = fitted(api, prepared, destination.shape)
  const entry = api.kind === namespaceKind && { mayEnter: isTrustedWith(destination) }
  const body: OrderBody = { object, defaulted, ...terms, ...entry }
  if (lostFields.length === 0) return { phase: 'Pending', body }
  const loss = { lostFields, reason: 'FieldLoss', message: lossMessage(terms.onFieldLoss, lostFields) }
  return terms.onFieldLoss === 'Drop' ? { phase: 'Pending', ...loss, body } : { phase: 'Blocked', ...loss }
}

/**
 * Equal for destinations that `render` treats alike, given one object and one namespace's Overrides. Unset for one whose
 * Ingress hosts are contested. All that `render` reads of a target must be here.
 */
export function likenessOf(kind: Kind, object: KubeObject, destination: Destination): string | undefined {
  const { ref, target, granted, replicas, overrides = [], hostHolder } = destination
  if (hostHolder) return undefined
  const steps = stepsFor(overrides, kind, object, target).map(({ name }) => name)
  const terms = { ...target.spec, cells: undefined }
  const offer = target.status?.syncedResources && (syncedResourceOf(target, kind) ?? 'none')
  return JSON.stringify([ref.cluster, terms, offer, granted, replicas, steps])
}

/** Asynchronous only because checking what Overrides made of a custom resource gives way to other work. */
export async function render(kind: Kind, object: KubeObject, destination: Destination): Promise<Rendering> {
  const whyItStays = kind.sync?.staysOnHub?.(object)
  if (whyItStays) return { phase: 'Skipped', reason: 'StaysOnHub', message: whyItStays }
  const agreed =
    kind === namespaceKind ? { api: storageApi(kind), version: 'v1' } : negotiated(kind, destination.target)
  if ('phase' in agreed) return agreed
  const steps = stepsFor(destination.overrides ?? [], kind, object, destination.target)
  const known = { version: agreed.version, ...(steps.length > 0 && { overrides: steps.map(({ name }) => name) }) }
  try {
    const terms = termsOf(object, destination)
    const overridden = await applyOverrides(withShare(kind, object, destination), steps, destination.quotas)
    const prepared = localized(kind, overridden, destination)
    const revision = kind.sync?.revisionOf?.(object)
    if (revision) prepared.metadata.annotations = { ...prepared.metadata.annotations, [annotations.revision]: revision }
    const hosts = hostsOf(kind, prepared)
    const pull = localizeConnection(kind, prepared, object, destination)
    const order = ordered(agreed.api, prepared, { ...terms, ...pull }, destination)
    return { ...known, ...order, ...(order.body && hosts.length > 0 && { hosts }) }
  } catch (error) {
    if (!(error instanceof Blocked)) throw error
    return { ...known, phase: 'Blocked', reason: error.reason, message: error.message }
  }
}
