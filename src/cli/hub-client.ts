import type { Definition, ObjectOf } from '../../apis/define.js'
import { LOGICAL_CLUSTER_NAME, logicalClusters, PATH_ANNOTATION, ROOT } from '../../apis/tenancy/workspace.js'
import { ApiClient, TransportError, type RequestOptions } from '../runtime/client.js'
import { ApiError, hasReason, messageOf } from '../runtime/errors.js'
import { readKubeconfig, type Kubeconfig, type KubeconfigChoice } from '../runtime/kubeconfig-files.js'
import { proxyFromEnvironment } from '../runtime/proxy/choose.js'
import { quickConnection } from '../runtime/quick-connection.js'
import { resourcePath, type Place } from '../runtime/resource-path.js'
import { isAbsolute, resolvePath, splitServer } from './workspace-path.js'

function withNextStep(error: unknown): unknown {
  const explained = (step: string) => new Error(`${messageOf(error).trim()}; ${step}`, { cause: error })
  if (hasReason(error, 'Unauthorized')) {
    return new Error(
      "the server does not accept the kubeconfig's credentials, which may have expired or been revoked, or be for another workspace; the hub's own are in DATA_DIR/admin.kubeconfig",
    )
  }
  if (!(error instanceof TransportError)) return error
  return /certificate/i.test(error.message)
    ? explained("check that the kubeconfig is this hub's, which is DATA_DIR/admin.kubeconfig")
    : explained('check that the hub is running (`cellplane serve` starts one)')
}

/** One workspace of the hub that a kubeconfig points to. */
export class HubClient {
  private constructor(
    private readonly api: ApiClient,
    readonly kubeconfig: Kubeconfig,
    readonly hubUrl: string,
    /** Such as `root:team`. */
    readonly path: string,
  ) {}

  /** Opens the kubeconfig's workspace. Throws unless the server is a hub that has it, if `mustExist`. */
  static async connect(choice: KubeconfigChoice, mustExist: boolean): Promise<HubClient> {
    const kubeconfig = await readKubeconfig(choice).catch((error) => {
      throw new Error(`${messageOf(error)}; set KUBECONFIG or --kubeconfig to the hub's DATA_DIR/admin.kubeconfig`)
    })
    const { hubUrl, workspace } = splitServer(kubeconfig.cluster.server)
    const api = new ApiClient({
      ...(await quickConnection(kubeconfig, choice)),
      server: hubUrl,
      proxyTo: proxyFromEnvironment(),
    })
    const hub = new HubClient(api, kubeconfig, hubUrl, workspace)
    return mustExist || !isAbsolute(workspace) ? hub.checked() : hub
  }

  get server(): string {
    return `${this.hubUrl}/clusters/${this.path}`
  }

  get defaultNamespace(): string {
    const { namespace } = this.kubeconfig.context
    return typeof namespace === 'string' && namespace ? namespace : 'default'
  }

  /** Another workspace, by an absolute or relative path. */
  at(path: string): HubClient {
    return new HubClient(this.api, this.kubeconfig, this.hubUrl, resolvePath(this.path, path))
  }

  /** This workspace under its path, even if it was named by its id. Throws if it does not exist. */
  async checked(): Promise<HubClient> {
    const self = await this.find(logicalClusters, { name: LOGICAL_CLUSTER_NAME }).catch((error) => {
      if (!hasReason(error, 'Forbidden')) throw error
      const message = `cannot enter the workspace ${this.path}: it does not exist, or you have no rights in it`
      throw new ApiError(error.code, error.reason, message)
    })
    if (self)
      return new HubClient(
        this.api,
        this.kubeconfig,
        this.hubUrl,
        self.metadata.annotations?.[PATH_ANNOTATION] ?? this.path,
      )
    if (this.path === ROOT) {
      throw new Error(
        `${this.hubUrl} is not a cellplane hub; choose the hub with KUBECONFIG, --kubeconfig or --context`,
      )
    }
    throw new Error(
      `the workspace ${this.path} does not exist; \`cellplane ws use root\` and \`cellplane ws tree\` show those that do`,
    )
  }

  request<T>(method: string, path: string, options?: RequestOptions): Promise<T> {
    return this.#call(path, (url) => this.api.request<T>(method, url, options))
  }

  /** Requests a path that belongs to the hub, and to no workspace. */
  service<T>(path: string, { method = 'GET', ...options }: RequestOptions & { method?: string } = {}): Promise<T> {
    return this.api.request<T>(method, path, options).catch((error: unknown) => {
      throw withNextStep(error)
    })
  }

  /** Undefined if there is no such object. */
  find<D extends Definition>(kind: D, place: Place): Promise<ObjectOf<D> | undefined> {
    return this.#call(resourcePath(kind, place), (url) => this.api.find<ObjectOf<D>>(url))
  }

  list<D extends Definition>(kind: D, place?: Place, fieldSelector?: string): Promise<ObjectOf<D>[]> {
    return this.#call(
      resourcePath(kind, place),
      async (url) => (await this.api.list<ObjectOf<D>>(url, { query: { fieldSelector } })).items,
    )
  }

  create<D extends Definition>(
    kind: D,
    name: string,
    content: { metadata?: object; spec?: object } = {},
  ): Promise<ObjectOf<D>> {
    const body = { apiVersion: kind.apiVersion, kind: kind.kind, ...content, metadata: { ...content.metadata, name } }
    return this.request('POST', resourcePath(kind), { body })
  }

  /** A merge patch: null removes a key, and what is left out stays. */
  patch<D extends Definition>(kind: D, name: string, body: object, { dryRun = false } = {}): Promise<ObjectOf<D>> {
    const options = { body, contentType: 'application/merge-patch+json', query: { dryRun: dryRun ? 'All' : undefined } }
    return this.request('PATCH', resourcePath(kind, { name }), options)
  }

  close(): Promise<void> {
    return this.api.close()
  }

  async #call<T>(path: string, send: (url: string) => Promise<T>): Promise<T> {
    try {
      return await send(`/clusters/${this.path}${path}`)
    } catch (error) {
      throw withNextStep(error)
    }
  }
}
