/** What the hub stores apart from the objects that refer to it, named by hash and served to no user. */
import { define, object, opaque, required, type ObjectOf } from '../define.js'
import { GROUP } from './names.js'
import type { OrderBody, Shape } from './syncer-protocol.js'

export const deliveryBodies = define(
  GROUP,
  'DeliveryBody',
  'Cluster',
  object('What Deliveries with this hash apply.', { spec: required(opaque<OrderBody>('The rendered object.')) }),
)
export type DeliveryBody = ObjectOf<typeof deliveryBodies>

export const clusterShapes = define(
  GROUP,
  'ClusterShape',
  'Cluster',
  object('The fields that a cluster has for one version of a resource.', {
    spec: required(opaque<Shape>('The fields.')),
  }),
)
export type ClusterShape = ObjectOf<typeof clusterShapes>
