import { useFeeds } from '../data/feeds.js'
import { distinct } from '../lists.js'
import { Notice } from '../parts.js'
import { linkTo, type Route } from '../route.js'

/** A tenant has no targets of its own, and is led to those that it uses. */
export function NoTargets({ route: { workspace, view } }: { route: Route }) {
  const { items = [] } = useFeeds().read(workspace, 'placements')
  const elsewhere = distinct(items.map(({ spec }) => spec.locationWorkspace)).filter((path) => path !== workspace)
  return (
    <Notice title="This workspace has no targets">
      {elsewhere.map((path) => (
        <p key={path}>
          Its Placements use the targets of <a href={linkTo(path, view)}>{path}</a>. See{' '}
          <a href={linkTo(workspace, 'workloads')}>where its workloads run</a>.
        </p>
      ))}
      {elsewhere.length === 0 && (
        <>
          <p>A target is a cluster that workloads can be placed on. To join one:</p>
          <pre>cellplane target add NAME --syncer-kubeconfig FILE</pre>
        </>
      )}
    </Notice>
  )
}
