export const namespaces = { apiVersion: 'v1', plural: 'namespaces' }

export interface Place {
  namespace?: string
  name?: string
  subresource?: string
}

/** The URL path of a collection or an object, below a server or a workspace. */
export function resourcePath(
  { apiVersion, plural }: { apiVersion: string; plural: string },
  { namespace, name, subresource }: Place = {},
): string {
  const segments = [...(namespace ? ['namespaces', namespace] : []), plural, name, subresource]
  const rest = segments.filter((segment) => segment !== undefined).map(encodeURIComponent)
  return [apiVersion.includes('/') ? '/apis' : '/api', apiVersion, ...rest].join('/')
}
