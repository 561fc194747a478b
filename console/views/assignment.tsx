import { useState } from 'preact/hooks'
import type { Assignment } from '../../apis/cellplane/assignment.js'
import { findCondition } from '../../src/runtime/conditions.js'
import { byText, counted, groupBy } from '../lists.js'
import { Chips, Table } from '../parts.js'

/** What one Placement gave a namespace, and why it passed over the other targets. */
export function Choice({ assignment: { metadata, status }, open }: { assignment: Assignment; open?: boolean }) {
  const [isOpen, setOpen] = useState(open)
  const { targetRefs, rejected = [], waitingFor } = status
  const scheduled = findCondition(status.conditions, 'Scheduled')
  const chosen = targetRefs.filter(({ role }) => role === 'Chosen')
  const summary = `Placement ${metadata.name} chose ${counted(chosen.length, 'target')}`
  const reasons = groupBy(rejected, ({ reason }) => reason).map(([reason, { length }]) => `${reason} ×${length}`)
  return (
    <div class="choice">
      {scheduled?.status === 'False' && <p class="banner warn">{scheduled.message ?? scheduled.reason}</p>}
      {waitingFor && <p class="banner warn">A move is waiting: {waitingFor}</p>}
      {rejected.length === 0 && <p>{summary}</p>}
      {rejected.length > 0 && (
        <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
          <summary>
            {summary} and rejected {rejected.length}: {reasons.join(', ')}
          </summary>
          {isOpen && (
            <Table columns={['Reason', 'Why', 'Targets']}>
              {groupBy(rejected, ({ reason, message }) => `${reason} ${message}`).map(([key, alike]) => (
                <tr key={key}>
                  <th scope="row">{alike[0].reason}</th>
                  <td class="prose">{alike[0].message}</td>
                  <td class="prose">
                    <Chips of={alike.map(({ target }) => target).sort(byText)} />
                  </td>
                </tr>
              ))}
            </Table>
          )}
        </details>
      )}
    </div>
  )
}
