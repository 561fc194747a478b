import { jsonEqual } from '../../../runtime/json.js'
import type { Entry, Store } from '../../../storage/store.js'
import { storageApi } from '../../api.js'
import type { KindSource } from '../../catalog.js'
import { keyOf } from '../../keys.js'
import type { Kind } from '../../kind.js'
import { list } from '../../listing.js'
import { RecentKinds } from '../../recent-kinds.js'
import { readStored } from '../../registry.js'
import { Stored } from '../../stored.js'
import { untilChanged } from '../../until-changed.js'
import { apiConversionKind, withConversions } from '../exports/api-conversion.js'
import { crdKind } from './crd.js'
import { kindOfCrd } from './custom-kind.js'
import { addressFor, type Crd } from './definition.js'

/** The kinds that a workspace's CustomResourceDefinitions describe. The store is asked each time, so none is stale. */
export class CrdKinds implements KindSource {
  readonly #recent = new RecentKinds()
  readonly #origins = new WeakMap<Kind, { crd: Crd; conversionRevision?: number }>()

  constructor(private readonly store: Store) {}

  async find(cluster: string, group: string, plural: string): Promise<Kind | undefined> {
    const stored = await readStored(this.store, crdKind, addressFor(cluster, { group, plural }))
    const kind = stored && (await this.#kindOf(stored))
    return kind?.group === group ? kind : undefined
  }

  async list(cluster: string): Promise<Kind[]> {
    const kinds: (Kind | undefined)[] = []
    for await (const page of list(this.store, { cluster, api: storageApi(crdKind) }, {})) {
      for (const { entry } of page) kinds.push(await this.#kindOf(Stored.shared(crdKind, entry)))
    }
    return kinds.filter((kind) => kind !== undefined)
  }

  untilRedefined(cluster: string, kind: Kind, signal: AbortSignal): Promise<void> | undefined {
    const origin = this.#origins.get(kind)
    if (!origin) return undefined
    const { crd, conversionRevision } = origin
    const address = addressFor(cluster, kind)
    const isOtherCrd = (entry?: Entry) => {
      const now = entry && Stored.shared(crdKind, entry).object
      return now?.metadata.uid !== crd.metadata.uid || !jsonEqual(now?.spec, crd.spec)
    }
    const isOtherConversion = (entry?: Entry) => entry?.revision !== conversionRevision
    const changes = [untilChanged(this.store, keyOf(crdKind, address), isOtherCrd, signal)]
    if (kind.versions.length > 1)
      changes.push(untilChanged(this.store, keyOf(apiConversionKind, address), isOtherConversion, signal))
    return Promise.race(changes)
  }

  async #kindOf(stored: Stored<Crd>): Promise<Kind | undefined> {
    const { revision, value } = stored.entry
    const plain = this.#recent.get(`${revision}`) ?? this.#describe(stored)
    const isConvertible = plain && plain.versions.length > 1
    const conversion = isConvertible && (await readStored(this.store, apiConversionKind, stored.address))
    if (!conversion) return plain
    const key = `${revision}/${conversion.entry.revision}`
    const known = this.#recent.get(key)
    if (known) return known
    const kind = await withConversions(plain, conversion.object.spec.conversions)
    this.#origins.set(kind, { crd: stored.object, conversionRevision: conversion.entry.revision })
    return this.#recent.add(key, kind, value.length + conversion.entry.value.length)
  }

  #describe({ object: crd, entry }: Stored<Crd>): Kind | undefined {
    const kind = kindOfCrd(crd)
    if (!kind) return undefined
    this.#origins.set(kind, { crd })
    return this.#recent.add(`${entry.revision}`, kind, entry.value.length)
  }
}
