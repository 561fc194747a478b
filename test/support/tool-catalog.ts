export type Release = '1.20' | '1.24' | '1.34'

export type ToolName =
  | 'etcd'
  | `kube-apiserver-${Release}`
  | `kube-controller-manager-${Release}`
  | `kubectl-${Exclude<Release, '1.20'>}`
  | `helm-${3 | 4}`
  | 'k9s'
  | 'docker-compose'
  | 'node-24'

export interface Download {
  program: string
  url: string
  /** The maker's file of SHA-256 sums that covers `url`. */
  checksums: string
  /** Where the program lies, if `url` is a tar archive. */
  member?: string
}

export interface Package {
  /** As conda-forge spells them. */
  name: string
  version: string
  downloads: Download[]
}

export interface Tool {
  program: string
  package: Package
}

const os = process.platform
const arch = process.arch === 'x64' ? 'amd64' : process.arch

function kubernetes(name: string, version: string, programs: string[]): Record<string, Tool> {
  const downloads = programs.map((program) => {
    const url = `https://dl.k8s.io/release/v${version}/bin/${os}/${arch}/${program}`
    return { program, url, checksums: `${url}.sha256` }
  })
  const release = version.replace(/\.\d+$/, '')
  return Object.fromEntries(
    programs.map((program) => [`${program}-${release}`, { program, package: { name, version, downloads } }]),
  )
}

const server = (version: string) =>
  kubernetes('kubernetes-server', version, ['kube-apiserver', 'kube-controller-manager'])
const client = (version: string) => kubernetes('kubernetes-client', version, ['kubectl'])

function single(name: string, version: string, download: Download): Tool {
  return { program: download.program, package: { name, version, downloads: [download] } }
}

function etcd(version: string): Tool {
  const release = `https://github.com/etcd-io/etcd/releases/download/v${version}`
  const folder = `etcd-v${version}-${os}-${arch}`
  const [url, checksums] = [`${release}/${folder}.tar.gz`, `${release}/SHA256SUMS`]
  return single('etcd', version, { program: 'etcd', url, checksums, member: `${folder}/etcd` })
}

function helm(version: string, exactVersion = version): Tool {
  const url = `https://get.helm.sh/helm-v${exactVersion}-${os}-${arch}.tar.gz`
  const member = `${os}-${arch}/helm`
  return single('kubernetes-helm', version, { program: 'helm', url, checksums: `${url}.sha256sum`, member })
}

function k9s(version: string): Tool {
  const release = `https://github.com/derailed/k9s/releases/download/v${version}`
  const url = `${release}/k9s_${os[0].toUpperCase()}${os.slice(1)}_${arch}.tar.gz`
  return single('k9s', version, { program: 'k9s', url, checksums: `${release}/checksums.sha256`, member: 'k9s' })
}

function compose(version: string): Tool {
  const machine = process.arch === 'x64' ? 'x86_64' : 'aarch64'
  const url = `https://github.com/docker/compose/releases/download/v${version}/docker-compose-${os}-${machine}`
  return single('docker-compose', version, { program: 'docker-compose', url, checksums: `${url}.sha256` })
}

function node(version: string): Tool {
  const [release, folder] = [`https://nodejs.org/dist/v${version}`, `node-v${version}-${os}-${process.arch}`]
  const [url, checksums] = [`${release}/${folder}.tar.gz`, `${release}/SHASUMS256.txt`]
  return single('nodejs', version, { program: 'node', url, checksums, member: `${folder}/bin/node` })
}

export const catalog = {
  etcd: etcd('3.4.16'),
  ...server('1.20.3'),
  ...server('1.24.3'),
  ...server('1.34.3'),
  ...client('1.24.3'),
  ...client('1.34.3'),
  'helm-3': helm('3.19', '3.19.0'),
  'helm-4': helm('4.2.0'),
  k9s: k9s('0.50.18'),
  'docker-compose': compose('5.5.1'),
  'node-24': node('24.16.0'),
} as Record<ToolName, Tool>
