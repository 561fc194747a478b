import { clone, isObject, type JsonObject } from '../../../runtime/json.js'
import { rename, type Renames, reversed } from '../rename.js'
import { type Metric, type MetricStatus, type SourceField, sourceFields } from './metrics.js'

/**
 * Metrics as autoscaling/v2beta1 and the annotations of autoscaling/v1 write them. What v2 groups under `metric` and
 * under `target` or `current` lies flat there, and the type of a target follows from which amount is set.
 */
export type FlatMetric = JsonObject

type Side = 'target' | 'current'

interface Layout {
  /** The flat names of the fields of `metric`. */
  metric?: Renames
  /** The flat names of the amounts. */
  amounts: Renames
  /** Flat amounts that are always written, as zero if unset. */
  always?: string[]
}

function layoutsOf(side: Side): Record<SourceField, Layout> {
  const [value, averageValue] = [`${side}Value`, `${side}AverageValue`]
  const metric = { name: 'metricName', selector: 'selector' }
  const resource = {
    amounts: { averageUtilization: `${side}AverageUtilization`, averageValue },
    always: side === 'current' ? [averageValue] : [],
  }
  return {
    object: { metric, amounts: { value, averageValue: 'averageValue' }, always: [value] },
    external: {
      metric: { ...metric, selector: 'metricSelector' },
      amounts: { value, averageValue },
      always: side === 'current' ? [value] : [],
    },
    pods: { metric, amounts: { averageValue }, always: [averageValue] },
    resource,
    containerResource: resource,
  }
}

const layouts = { target: layoutsOf('target'), current: layoutsOf('current') }

/** The fields of `from` that have a new name, under that name. */
function pick(from: unknown, renames: Renames = {}): JsonObject {
  if (!isObject(from)) return {}
  return Object.fromEntries(Object.entries(renames).map(([key, name]) => [name, from[key]]))
}

function mapSources(metric: object, convert: (source: JsonObject, field: SourceField) => JsonObject): JsonObject {
  const converted: JsonObject = { ...metric }
  for (const field of Object.values(sourceFields)) {
    const source = converted[field]
    if (isObject(source)) converted[field] = convert(source, field)
  }
  return clone(converted)
}

export function flatten(metric: Metric | MetricStatus, side: Side): FlatMetric {
  return mapSources(metric, ({ [side]: amounts, metric: identifier, container, ...rest }, field) => {
    const layout = layouts[side][field]
    const flat = pick(amounts, layout.amounts)
    for (const name of layout.always ?? []) flat[name] ??= '0'
    const { metricName, selector, metricSelector } = pick(identifier, layout.metric)
    const { averageValue, ...others } = flat
    // In the order of Kubernetes' own annotations.
    const described = rename(rest, { describedObject: 'target' })
    return { ...described, metricName, metricSelector, ...others, selector, averageValue, container }
  })
}

function targetType({ averageUtilization, value, averageValue }: JsonObject, field: SourceField): string {
  if (averageUtilization !== undefined) return 'Utilization'
  if (field === 'object') return averageValue === undefined ? 'Value' : 'AverageValue'
  return value === undefined ? 'AverageValue' : 'Value'
}

function nest(flat: FlatMetric, side: Side): unknown {
  return mapSources(flat, (source, field) => {
    const layout = layouts[side][field]
    const amounts = pick(source, reversed(layout.amounts))
    if (amounts.value === '0' && amounts.averageValue !== undefined) delete amounts.value
    return {
      name: source.name,
      container: source.container,
      describedObject: source.target,
      metric: layout.metric && pick(source, reversed(layout.metric)),
      [side]: side === 'target' ? { type: targetType(amounts, field), ...amounts } : amounts,
    }
  })
}

export const nestMetric = (flat: FlatMetric) => nest(flat, 'target') as Metric
export const nestMetricStatus = (flat: FlatMetric) => nest(flat, 'current') as MetricStatus
