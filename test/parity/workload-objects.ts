/** Small valid workloads, and ways to turn tables of them into cases. */
import type { Api, Cases } from './api.js'

const labels = { app: 'web' }

export const container = (fields = {}) => ({ name: 'web', image: 'web:1', ...fields })
export const template = (spec = {}, metadata = {}) => ({
  metadata: { labels, ...metadata },
  spec: { containers: [container()], ...spec },
})
export const jobTemplate = (spec = {}, metadata = {}) => template({ restartPolicy: 'Never', ...spec }, metadata)

const maker =
  (apiVersion: string, kind: string, base: object) =>
  (spec = {}, metadata = {}) => ({
    apiVersion,
    kind,
    metadata: { name: 'web', ...metadata },
    spec: { ...base, ...spec },
  })
const selecting = { selector: { matchLabels: labels }, template: template() }

export const pod = maker('v1', 'Pod', template().spec)
export const replicaSet = maker('apps/v1', 'ReplicaSet', selecting)
export const statefulSet = maker('apps/v1', 'StatefulSet', selecting)
export const daemonSet = maker('apps/v1', 'DaemonSet', selecting)
export const job = maker('batch/v1', 'Job', { template: jobTemplate() })
export const cronJob = maker('batch/v1', 'CronJob', {
  schedule: '0 0 1 1 *',
  jobTemplate: { spec: { template: jobTemplate() } },
})

const profiles = [{ type: 'RuntimeDefault' }, { type: 'Unconfined' }, { type: 'Localhost', localhostProfile: 'a' }]
const choices = (key: string, values: string[], specWith: (profile: object) => object) =>
  values.flatMap((value) => profiles.map((profile) => ({ annotations: { [key]: value }, spec: specWith(profile) })))
const secured = (securityContext) => ({ containers: [container({ securityContext })] })
const appArmor = 'container.apparmor.security.beta.kubernetes.io/web'

/** Pod specs and annotations that both choose a profile, alike or not. */
export const profileChoices = {
  'seccomp of the Pod': choices('seccomp.security.alpha.kubernetes.io/pod', ['docker/default'], (seccompProfile) => ({
    securityContext: { seccompProfile },
  })),
  'seccomp of a container': choices(
    'container.seccomp.security.alpha.kubernetes.io/web',
    ['localhost/a', 'localhost/b'],
    (seccompProfile) => secured({ seccompProfile }),
  ),
  'AppArmor of the Pod': choices(appArmor, ['unconfined'], (appArmorProfile) => ({
    securityContext: { appArmorProfile },
  })),
  'AppArmor of a container': choices(appArmor, ['localhost/b'], (appArmorProfile) => secured({ appArmorProfile })),
}

/** A case for each row, whose items are tried in turn. */
export function casesFrom<Item>(
  prefix: string,
  rows: Record<string, Item | Item[]>,
  attempt: (api: Api, item: Item) => Promise<unknown>,
): Cases {
  const run = (items: Item[]) => async (api: Api) => {
    for (const item of items) await attempt(api, item)
  }
  return Object.fromEntries(
    Object.entries(rows).map(([name, row]) => [`${prefix}: ${name}`, run([row].flat() as Item[])]),
  )
}

const dryRun = 'All'

export const creations = (prefix: string, make, rows: Record<string, object>) =>
  casesFrom(prefix, rows, (api, fields) => api.create(make(fields), { dryRun }))

/** Each row holds an object, then merge patches that are each tried on it as it was created. */
export function changes(prefix: string, rows: Record<string, object[]>, options = {}): Cases {
  const run =
    ([object, ...patches]) =>
    async (api: Api) => {
      await api.quiet.create(object)
      for (const patch of patches) await api.patch(object, 'merge', patch, { dryRun, ...options })
    }
  return Object.fromEntries(Object.entries(rows).map(([name, row]) => [`${prefix}: ${name}`, run(row as [object])]))
}

export const statusChanges = (rows: Record<string, object[]>): Cases =>
  changes(
    'status',
    Object.fromEntries(
      Object.entries(rows).map(([name, [object, ...statuses]]) => [
        name,
        [object, ...statuses.map((status) => ({ status }))],
      ]),
    ),
    { sub: 'status' },
  )

/** Each row holds an object, then statuses under which its Table row is read. */
export function tables(rows: Record<string, object[]>): Cases {
  const run =
    ([object, ...statuses]) =>
    async (api: Api) => {
      await api.quiet.create(object)
      await api.table(object, { includeObject: 'None' })
      for (const status of statuses) {
        await api.quiet.patch(object, 'merge', { status }, { sub: 'status' })
        await api.table(object, { includeObject: 'None' })
      }
    }
  return Object.fromEntries(Object.entries(rows).map(([name, row]) => [`columns: ${name}`, run(row as [object])]))
}

export const selectedNames = async (api: Api, target, fieldSelector: string) => {
  const { items, message } = await api.unchecked.list(target, { fieldSelector })
  api.record(fieldSelector, message ?? items.map(({ metadata }) => metadata.name))
}
