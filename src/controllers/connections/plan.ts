/** Pure: the canonical Secret and the copy that an object should have. */
import {
  connectionId,
  ownerText,
  READERS_ANNOTATION,
  readersOf,
  type Details,
  type Owner,
  type Pull,
} from '../../../apis/cellplane/connections.js'
import { isRemoval, type Delivery } from '../../../apis/cellplane/delivery.js'
import { GROUP } from '../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { Secret } from '../../registry/kinds/core/secret.js'
import { isObject, jsonEqual, valueAt } from '../../runtime/json.js'
import { targetRefOf } from '../deliveries/names.js'
import { canonicalDraft, marks, type SecretDraft } from './canonical.js'

/** On a copy: its owner's `connectionId`. */
export const COPY_LABEL = `${GROUP}/connection`
/** On a copy: its own name, so that a user's duplicate of it is not taken for an old copy. */
const COPY_ANNOTATION = `${GROUP}/connection-copy`

/** An operator that has shown no sign of life after so long is taken to be absent, until it does. */
export const OPERATOR_PATIENCE_MS = 5000

const FROM_NAMESPACE = 'namespace'

export interface Holding {
  delivery: Delivery
  pull?: Pull
}

export interface Facts {
  owner: Owner
  object: KubeObject
  asked: string
  canonical?: Secret
  /** Whatever has the name that was asked for, in the object's namespace. */
  namesake?: Secret
  holdings: Holding[]
  /** The UIDs of the namespace's targets, and of those among them that should get the object. */
  targets: string[]
  intended: string[]
  defaultStatus: unknown
  now: number
}

export interface Plan {
  /** Unset: there is nothing to publish, so there should be neither. */
  canonical?: SecretDraft
  copy?: SecretDraft
  /** Someone else's Secret has the copy's name. */
  isNameTaken?: boolean
  /** The targets that get no copy because an operator works there, which has written no Secret so far. */
  unserved?: string[]
  /** Time alone may change the plan. */
  awaitsOperator?: boolean
}

export const isCopyOf = (owner: Owner, { metadata }: Secret): boolean =>
  metadata.labels?.[COPY_LABEL] === connectionId(owner) && metadata.annotations?.[COPY_ANNOTATION] === metadata.name

/** What a schema's defaults have filled in is no sign of an operator. */
const showsStatus = ({ status: { copy } }: Delivery, { defaultStatus }: Facts): boolean =>
  isObject(copy?.status) &&
  Object.entries(copy.status).some(([key, it]) => !jsonEqual(it, valueAt(defaultStatus, [key])))

/** A controller on the hub comes first. Among targets, the present source stays for as long as it is to hold the object. */
function chooseSource({ owner, object, canonical, namesake, holdings }: Facts): [Details, string?] | undefined {
  const { uid } = object.metadata
  const { [marks.ownerUID]: ownerUID = uid, [marks.source]: source } = canonical?.metadata.annotations ?? {}
  const present = ownerUID === uid ? canonical : undefined
  if (present && source === undefined) return [present]
  if (namesake?.metadata.ownerReferences?.some((link) => link.uid === uid) && !isCopyOf(owner, namesake)) {
    return [namesake, FROM_NAMESPACE]
  }
  const pulled = holdings.flatMap(({ delivery: { spec }, pull }) =>
    pull?.details && !isRemoval(spec) ? [[pull.details, `target/${spec.target}`] as [Details, string]] : [],
  )
  return pulled.find(([, from]) => from === source) ?? pulled[0] ?? (present && [present, source])
}

/** Whether an operator on the target has written the Secret or is about to. `soon`: the next seconds will tell. */
function operatorOn(uid: string, facts: Facts, isPulled: boolean): 'yes' | 'no' | 'unknown' | 'soon' {
  const here = facts.holdings.filter(({ delivery }) => targetRefOf(delivery).uid === uid)
  if (here.some(({ delivery, pull }) => pull?.details ?? (isPulled && showsStatus(delivery, facts)))) return 'yes'
  if (!isPulled || !facts.intended.includes(uid)) return 'no'
  const delivery = here.find(({ delivery: { spec } }) => !isRemoval(spec))?.delivery
  if (!delivery?.status.copy) return (delivery?.status.phase ?? 'Pending') === 'Pending' ? 'unknown' : 'no'
  return facts.now - Date.parse(delivery.metadata.creationTimestamp ?? '') < OPERATOR_PATIENCE_MS ? 'soon' : 'no'
}

export function planConnection(facts: Facts): Plan {
  const { owner, object, asked, namesake } = facts
  const { apiVersion, kind, metadata } = object
  const { name, uid = '' } = metadata
  const [details, source] = chooseSource(facts) ?? []
  if (!details) return {}
  const canonical = canonicalDraft(owner, uid, details, source)
  if (!owner.namespace || source === FROM_NAMESPACE) return { canonical }
  if (namesake && !isCopyOf(owner, namesake)) return { canonical, isNameTaken: true }

  const before = (namesake && readersOf(namesake)) ?? []
  const verdicts = new Map(facts.targets.map((target) => [target, operatorOn(target, facts, source !== undefined)]))
  const readers = facts.targets.filter((target) =>
    before.includes(target) ? verdicts.get(target) !== 'yes' : verdicts.get(target) === 'no',
  )
  const copy = {
    metadata: {
      name: asked,
      namespace: owner.namespace,
      labels: { [COPY_LABEL]: connectionId(owner) },
      annotations: {
        [marks.owner]: ownerText(owner),
        [COPY_ANNOTATION]: asked,
        [READERS_ANNOTATION]: readers.toSorted().join(),
      },
      ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
    },
    type: details.type,
    data: details.data,
  }
  const unserved = facts.holdings
    .filter(({ delivery, pull }) => !pull && verdicts.get(targetRefOf(delivery).uid) === 'yes')
    .map(({ delivery }) => delivery.spec.target)
  return { canonical, copy, unserved, awaitsOperator: [...verdicts.values()].includes('soon') }
}
