import type { V1ContainerPort } from '@kubernetes/client-node'
import type { Wire } from '../../../../../apis/meta.js'
import { collect, repeats } from '../../../validation/checks.js'
import type { Container } from '../types.js'
import { nanosOf } from './resources.js'
import { located, type Located } from './walk.js'

type Port = Wire<V1ContainerPort>

/** A port is compared with no more than so many earlier ones of its number. */
const MOST_COMPARED = 8

export function resourceWarnings({ resources }: Container, path: string): string[] {
  return ['memory', 'ephemeral-storage'].flatMap((name) =>
    (['limits', 'requests'] as const).flatMap((side) => {
      const amount = resources?.[side]?.[name]
      if (amount === undefined || nanosOf(amount) % 10n ** 9n === 0n) return []
      return [`${path}.resources.${side}[${name}]: fractional byte value "${amount}" is invalid, must be an integer`]
    }),
  )
}

/** A variable may be defined again to build on its earlier value. */
export function hiddenVariableWarnings({ env }: Container, path: string): string[] {
  const isDefined = repeats<string>()
  const buildsOn = (reference: string, value = '') => value !== reference && value.includes(reference)
  return located(env, `${path}.env`)
    .filter(([{ name, value }]) => isDefined(name) && !buildsOn(`$(${name})`, value))
    .map(
      ([{ name }, at]) =>
        `${at}: hides previous definition of ${JSON.stringify(name)}, which may be dropped when using apply`,
    )
}

/** How two ports of one number and protocol get in each other's way, if they do. */
function overlap(a: Port, b: Port): string | undefined {
  if (a.hostPort === b.hostPort && a.hostIP === b.hostIP) return 'duplicate'
  if (!a.hostPort !== !b.hostPort) return 'overlapping'
  return a.hostPort === b.hostPort && !a.hostIP !== !b.hostIP ? 'dangerously ambiguous' : undefined
}

function unboundAddressWarning({ name = '', containerPort, protocol, hostIP, hostPort }: Port, path: string) {
  const shown = `{Name:${name} HostPort:0 ContainerPort:${containerPort} Protocol:${protocol} HostIP:${hostIP}}`
  return hostIP && !hostPort ? `${path}: hostIP set without hostPort: ${shown}` : undefined
}

export function portWarnings(containers: Located<Container>[]): string[] {
  const byNumber = new Map<string, Located<Port>[]>()
  const byName = new Map<string, string>()
  const ports = containers.flatMap(([{ ports }, path]) => located(ports, `${path}.ports`))
  return ports.flatMap(([port, at]) => {
    const number = `${port.containerPort}/${port.protocol}`
    const earlier = byNumber.get(number) ?? []
    if (earlier.length < MOST_COMPARED) byNumber.set(number, [...earlier, [port, at]])
    const namesake = port.name && byName.get(port.name)
    if (port.name && !namesake) byName.set(port.name, at)
    return collect(
      unboundAddressWarning(port, at),
      earlier
        .filter(([other]) => overlap(port, other))
        .map(([other, there]) => `${at}: ${overlap(port, other)} port definition with ${there}`),
      namesake &&
        `${at}: duplicate port name "${port.name}" with ${namesake}, services and probes that select ports by name will use ${namesake}`,
    )
  })
}
