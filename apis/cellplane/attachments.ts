/** What the hub stores apart from the objects that refer to it, and serves to no user. */
import { define, integer, list, object, opaque, required } from '../define.js'
import { GROUP } from './names.js'
import type { FieldFinding, OrderBody, Shape } from './syncer-protocol.js'

export const deliveryBodies = define(
  GROUP,
  'DeliveryBody',
  'Cluster',
  object('What Deliveries with this hash apply.', { spec: required(opaque<OrderBody>('The rendered object.')) }),
)

export const clusterShapes = define(
  GROUP,
  'ClusterShape',
  'Cluster',
  object('The fields that a cluster has for one version of a resource.', {
    spec: required(opaque<Shape>('The fields.')),
  }),
)

export const stampCounters = define(
  GROUP,
  'StampCounter',
  'Cluster',
  object('The stamps of the SyncTarget whose UID is its name.', {
    spec: required(object('The counter.', { newest: required(integer('The last stamp given.')) })),
  }),
)

export const fieldReports = define(
  GROUP,
  'FieldReport',
  'Cluster',
  object('Which fields survive on the SyncTarget whose UID is its name.', {
    spec: required(
      object('The report.', { findings: required(list('One for each resource.', opaque<FieldFinding>('A finding.'))) }),
    ),
  }),
)
