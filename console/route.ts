/** All that is on the screen is named in the fragment, as `#/root:team/targets?by=zone`, so it can be bookmarked. */

export interface Route {
  workspace: string
  view: string
  params: Partial<Record<string, string>>
}

const DEFAULT_VIEW = 'targets'

export function readRoute(home: string): Route {
  const [, workspace = home, view = DEFAULT_VIEW, query] =
    /^#\/([a-z0-9:-]+)(?:\/([^?]+))?(?:\?(.*))?$/.exec(location.hash) ?? []
  return { workspace, view, params: Object.fromEntries(new URLSearchParams(query)) }
}

export function linkTo(workspace: string, view: string, params: Route['params'] = {}): string {
  const query = new URLSearchParams(Object.entries(params).flatMap(([name, value]) => (value ? [[name, value]] : [])))
  return `#/${workspace}/${view}${query.size > 0 ? `?${query}` : ''}`
}

/** Changes the view's settings, without an entry in the history. The address may be ahead of what has been drawn. */
export function adjust(drawn: Route, change: Route['params']): void {
  const { workspace, view, params } = readRoute(drawn.workspace)
  location.replace(linkTo(workspace, view, { ...params, ...change }))
}

export const isOn = ({ params }: Route, name: string, byDefault: boolean): boolean =>
  params[name] ? params[name] === 'true' : byDefault
