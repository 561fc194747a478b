/** What several views are built from. */
import type { ComponentChildren } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { TOO_MANY, type Snapshot } from './data/feed.js'
import { adjust, linkTo, type Route } from './route.js'

/** Each has a shape as well as a colour. */
export type Tone = 'good' | 'warn' | 'bad' | 'busy' | 'quiet'

interface Parent {
  children?: ComponentChildren
}

export const Brand = () => (
  <div class="brand">
    <img src="icon.svg" alt="" width="26" height="26" />
    cellplane
  </div>
)

export const Badge = ({ tone, children }: Parent & { tone: Tone }) => <span class={`badge ${tone}`}>{children}</span>

export const Chips = ({ of }: { of: readonly string[] }) => (
  <span class="chips">
    {of.map((text) => (
      <code key={text}>{text}</code>
    ))}
  </span>
)

export const Notice = ({ title, children }: Parent & { title: string }) => (
  <div class="notice">
    <h2>{title}</h2>
    {children}
  </div>
)

export const Stat = ({ label, children }: Parent & { label: string }) => (
  <div class="stat">
    <dt>{label}</dt>
    <dd>{children}</dd>
  </div>
)

export const Bar = ({ parts }: { parts: [tone: Tone, amount: number][] }) => (
  <span class="bar" aria-hidden="true">
    {parts.map(([tone, amount]) => amount > 0 && <span key={tone} class={tone} style={{ flexGrow: amount }} />)}
  </span>
)

export const Panel = ({ title, aside, children }: Parent & { title: ComponentChildren; aside?: ComponentChildren }) => (
  <section class="panel">
    <header>
      <h2>{title}</h2>
      {aside && <span class="aside">{aside}</span>}
    </header>
    {children}
  </section>
)

export const Table = ({ columns, children }: Parent & { columns: string[] }) => (
  <table>
    <thead>
      <tr>
        {columns.map((name) => (
          <th key={name}>{name}</th>
        ))}
      </tr>
    </thead>
    <tbody>{children}</tbody>
  </table>
)

/** Stands in for a feed that has no items. `what` is plural, and `hint` says how to ask for less. */
export function Missing({ feed: { failure }, what, hint }: { feed: Snapshot<unknown>; what: string; hint?: string }) {
  if (!failure) return <p class="loading">Loading {what}…</p>
  const titles: Record<number, string> = {
    403: `You may not see the ${what} here`,
    404: 'There is no such workspace',
    [TOO_MANY]: `Too many ${what} to show at once`,
  }
  return (
    <Notice title={titles[failure.code] ?? `The ${what} could not be loaded`}>
      <p>{failure.message}</p>
      {[403, TOO_MANY].includes(failure.code) && hint && <p>{hint}</p>}
    </Notice>
  )
}

/** A ref for an input that takes this value when it changes. Drawing the page must not undo what is being typed. */
export function useOutsideValue(value: string) {
  const input = useRef<HTMLInputElement>(null)
  useLayoutEffect(() => {
    if (input.current) input.current.value = value
  }, [value])
  return input
}

/** Sets the route's `q`. The key / leads here. */
export const Filter = ({ route, label }: { route: Route; label: string }) => (
  <input
    id="filter"
    type="search"
    aria-label={label}
    aria-keyshortcuts="/"
    placeholder={`${label}  ( / )`}
    autocomplete="off"
    ref={useOutsideValue(route.params.q ?? '')}
    onInput={({ currentTarget }) => adjust(route, { q: currentTarget.value })}
  />
)

/** Whether each word of the route's filter is in one of the texts. */
export function passes({ params: { q = '' } }: Route, texts: (string | undefined)[]): boolean {
  const all = texts.join(' ').toLowerCase()
  return q
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word))
}

export const NoMatch = ({ route }: { route: Route }) => (
  <Notice title="Nothing matches the filter">
    <button onClick={() => adjust(route, { q: '' })}>Clear the filter</button>
  </Notice>
)

/** Heads the page of the one thing that the route names. */
export const Heading = ({ route, back, children }: Parent & { route: Route; back: string }) => (
  <div class="heading">
    <a href={linkTo(route.workspace, route.view, { namespace: route.params.namespace })}>{back}</a>
    <h2>{route.params.name}</h2>
    {children}
  </div>
)

export const Switch = ({ route, name, on, children }: Parent & { route: Route; name: string; on: boolean }) => (
  <label>
    <input type="checkbox" checked={on} onChange={() => adjust(route, { [name]: String(!on) })} />
    {children}
  </label>
)

export const Legend = ({ of }: { of: Partial<Record<Tone, string>> }) => (
  <span class="legend">
    {Object.entries(of).map(([tone, meaning]) => (
      <Badge key={tone} tone={tone as Tone}>
        {meaning}
      </Badge>
    ))}
  </span>
)
