/** The part of etcd's v3 API that the store uses. Field numbers are those of etcd's rpc.proto and kv.proto. */
import protobuf from 'protobufjs'

const { root } = protobuf.parse(`
  syntax = "proto3";
  message Empty {}
  message Header { int64 revision = 3; }
  message Pair { bytes key = 1; int64 mod = 3; int64 version = 4; bytes value = 5; }
  message Range {
    bytes key = 1; bytes end = 2; int64 limit = 3; int64 revision = 4; bool serializable = 7;
    bool keysOnly = 8; bool countOnly = 9;
  }
  message Ranged { Header header = 1; repeated Pair pairs = 2; bool more = 3; int64 count = 4; }
  message Put { bytes key = 1; bytes value = 2; int64 lease = 3; }
  message Delete { bytes key = 1; }
  message Operation { oneof kind { Range range = 1; Put put = 2; Delete delete = 3; } }
  message Outcome { Ranged range = 1; }
  message Compare { int32 result = 1; int32 target = 2; bytes key = 3; oneof value { int64 mod = 6; } bytes end = 64; }
  message Txn { repeated Compare compare = 1; repeated Operation success = 2; repeated Operation failure = 3; }
  message Transacted { Header header = 1; bool succeeded = 2; repeated Outcome outcomes = 3; }
  message Compact { int64 revision = 1; bool physical = 2; }
  message Create { bytes key = 1; bytes end = 2; int64 start = 3; bool previous = 6; }
  message Watch { Create create = 1; }
  message Event { int32 deleted = 1; Pair pair = 2; Pair previous = 3; }
  message Watched { bool canceled = 4; int64 compacted = 5; string reason = 6; repeated Event events = 11; }
  message Grant { int64 seconds = 1; }
  message LeaseId { int64 id = 1; }
  message Lease { int64 id = 2; int64 seconds = 3; }
  message Status { repeated string errors = 8; }
`)

export interface Pair {
  key: Buffer
  /** The revision of its last write. */
  mod: number
  /** 1 after the write that created it. */
  version: number
  value: Buffer
}

export interface Range {
  key: Buffer
  end?: Buffer
  limit?: number
  revision?: number
  /** Asks no other member. */
  serializable?: boolean
  keysOnly?: boolean
  countOnly?: boolean
}

export interface Ranged {
  header: { revision: number }
  pairs: Pair[]
  more: boolean
  count: number
}

export interface Compare {
  result: number
  target: number
  key: Buffer
  end?: Buffer
  mod: number
}

export interface Operation {
  range?: Range
  put?: { key: Buffer; value: Buffer; lease?: string }
  delete?: { key: Buffer }
}

export interface Txn {
  compare: Compare[]
  success: Operation[]
  failure?: Operation[]
}

interface Transacted {
  header: { revision: number }
  succeeded: boolean
  outcomes: { range?: Ranged }[]
}

export interface Event {
  deleted: number
  pair: Pair
  previous?: Pair
}

export interface Watched {
  canceled: boolean
  compacted: number
  reason: string
  events: Event[]
}

const [EQUAL, LESS, BY_MOD] = [0, 2, 2]

/** 0 means absent. */
export const isAt = (key: Buffer, mod: number): Compare => ({ result: EQUAL, target: BY_MOD, key, mod })

export const unwrittenSince = (range: { key: Buffer; end: Buffer }, revision: number): Compare => ({
  result: LESS,
  target: BY_MOD,
  ...range,
  mod: revision + 1,
})

export interface Method<Request, Response> {
  path: string
  encode(request: Request): Uint8Array
  decode(message: Buffer): Response
}

function method<Request extends object, Response>(
  name: string,
  [takes, gives]: [string, string],
  longs: typeof Number | typeof String = Number,
): Method<Request, Response> {
  const [request, response] = [root.lookupType(takes), root.lookupType(gives)]
  return {
    path: `/etcdserverpb.${name}`,
    encode: (value) => request.encode(value).finish(),
    decode: (message) => response.toObject(response.decode(message), { longs, defaults: true }) as Response,
  }
}

/** A lease's id takes all of 64 bits. */
type Lease = { id: string; seconds: string }

export const methods = {
  range: method<Range, Ranged>('KV/Range', ['Range', 'Ranged']),
  txn: method<Txn, Transacted>('KV/Txn', ['Txn', 'Transacted']),
  compact: method<{ revision: number; physical?: boolean }, object>('KV/Compact', ['Compact', 'Empty']),
  watch: method<{ create: { key: Buffer; end: Buffer; start: number; previous: boolean } }, Watched>('Watch/Watch', [
    'Watch',
    'Watched',
  ]),
  grant: method<{ seconds: number }, Lease>('Lease/LeaseGrant', ['Grant', 'Lease'], String),
  renew: method<{ id: string }, Lease>('Lease/LeaseKeepAlive', ['LeaseId', 'Lease'], String),
  revoke: method<{ id: string }, object>('Lease/LeaseRevoke', ['LeaseId', 'Empty']),
  status: method<object, { errors: string[] }>('Maintenance/Status', ['Empty', 'Status']),
}
