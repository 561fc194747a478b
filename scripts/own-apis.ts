import { hubKinds } from '../src/hub/index.js'
import { storageApi, type Api } from '../src/registry/api.js'

const nameOf = ({ group, kind }: Api) => `${group} ${kind.kind}`

/** The kinds that Kubernetes lacks and that users can see. */
export const ownApis = hubKinds
  .filter(({ custom, access }) => custom && access !== 'hidden')
  .map(storageApi)
  .sort((a, b) => nameOf(a).localeCompare(nameOf(b), 'en'))
