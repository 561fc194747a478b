import type { KubeObject, Labels } from '../../apis/meta.js'
import type { Entry } from '../storage/store.js'
import { fromStorage, storageApi, toStorage, unconverted, type Api } from './api.js'
import { parseKey, type ParsedKey } from './keys.js'
import type { Kind } from './kind.js'
import { applySchemaDefaults, pruneUnknown } from './structural/index.js'

/**
 * A stored value is two lines of JSON: a Header, and the object with `metadata` first and without `apiVersion`, `kind`
 * or `resourceVersion`. So labels can be matched, and answers assembled, without parsing the object.
 */
interface Header {
  apiVersion: string
  labels?: Labels
  deleting?: true
  /** The UIDs in `ownerReferences`. */
  owners?: string[]
}

const BODY_START = '{"metadata":{'
const NEWLINE = 0x0a

export function encode({ apiVersion, kind, metadata, ...rest }: KubeObject): Buffer {
  const header: Header = {
    apiVersion,
    labels: metadata.labels,
    deleting: metadata.deletionTimestamp ? true : undefined,
    owners: metadata.ownerReferences?.map(({ uid }) => uid),
  }
  const body = { metadata: { ...metadata, resourceVersion: undefined, selfLink: undefined }, ...rest }
  return Buffer.from(`${JSON.stringify(header)}\n${JSON.stringify(body)}`)
}

export function labelsOfEntry({ value }: Entry): Labels | undefined {
  return headerOf(value).labels
}

let latest = { text: '', header: {} as Header }

/** Shared: nobody may alter it. Readers of one entry come in a row, and neighbours often have the same header. */
export function headerOf(value: Buffer): Header {
  const text = value.toString('utf8', 0, value.indexOf(NEWLINE))
  if (text !== latest.text) latest = { text, header: JSON.parse(text) as Header }
  return latest.header
}

/** For readers that do not know the kind. This parses the whole object. */
export const metadataOfEntry = ({ value }: Entry): KubeObject['metadata'] =>
  (JSON.parse(value.toString('utf8', value.indexOf(NEWLINE))) as KubeObject).metadata

const memo = new WeakMap<Entry, Stored>()

/** One stored object, decoded no further than its readers need. */
export class Stored<T extends KubeObject = KubeObject> {
  #header?: Header
  #object?: T
  #whole?: Buffer[]

  constructor(
    readonly kind: Kind,
    readonly entry: Entry,
  ) {}

  /** Shares decoding between all who are handed this entry. */
  static shared<T extends KubeObject>(kind: Kind<T>, entry: Entry): Stored<T> {
    let stored = memo.get(entry)
    if (stored?.kind !== kind) memo.set(entry, (stored = new Stored(kind, entry)))
    return stored as Stored<T>
  }

  get address(): ParsedKey {
    return parseKey(this.entry.key) as ParsedKey
  }

  get labels(): Labels | undefined {
    return this.#readHeader().labels
  }

  get isDeleting(): boolean {
    return this.#readHeader().deleting ?? false
  }

  /** In the storage version. Shared: nobody may alter it. */
  get object(): T {
    return (this.#object ??= this.copy())
  }

  /** In the storage version, and the caller's own. */
  copy(): T {
    const object = this.#converted()
    if (this.#schemaMayHaveChanged()) {
      const schema = storageApi(this.kind).version.schema()
      pruneUnknown(object, schema)
      applySchemaDefaults(object, schema)
    }
    return object as T
  }

  /** The JSON in that version, in shared pieces. Items of a built-in kind's list go without `apiVersion` and `kind`. */
  json(api: Api, withType = true): Buffer[] {
    if (api.apiVersion === this.#readHeader().apiVersion && !this.#schemaMayHaveChanged())
      return withType ? (this.#whole ??= this.#spliced(true)) : this.#spliced(false)
    const object = fromStorage(api, this.object)
    return [Buffer.from(JSON.stringify(withType ? object : { ...object, apiVersion: undefined, kind: undefined }))]
  }

  /** The same content under another revision, as a DELETED event shows it. */
  at(revision: number): Stored<T> {
    return new Stored(this.kind, { ...this.entry, revision })
  }

  #converted(): KubeObject {
    const parse = () => JSON.parse(Buffer.concat(this.#whole ?? this.#spliced(true)).toString()) as KubeObject
    try {
      return toStorage(this.kind, parse())
    } catch (error) {
      return unconverted(storageApi(this.kind), parse(), error)
    }
  }

  #readHeader(): Header {
    return (this.#header ??= headerOf(this.entry.value))
  }

  #schemaMayHaveChanged(): boolean {
    return this.kind.identity !== undefined
  }

  #spliced(withType: boolean): Buffer[] {
    const { value, revision } = this.entry
    const type = withType ? `"kind":"${this.kind.kind}","apiVersion":"${this.#readHeader().apiVersion}",` : ''
    // The answer to a dry run of a create has no revision.
    const version = revision ? `"resourceVersion":"${revision}",` : ''
    return [
      Buffer.from(`{${type}"metadata":{${version}`),
      value.subarray(value.indexOf(NEWLINE) + 1 + BODY_START.length),
    ]
  }
}
