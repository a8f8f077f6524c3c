import { render, type VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { State } from '../views.ts'
import { ask, enter, linkTo, Refusal, useKeys, useRoute, type Route } from './client.ts'
import { FlowsPage } from './flows.tsx'
import { Empty, Icon, type IconName } from './parts.tsx'
import { ReviewPage } from './review.tsx'
import { SectionsPage } from './sections.tsx'
import { ServersPage } from './servers.tsx'
import { TimelinePage } from './timeline.tsx'

const RETRY_MS = 2000

type Contact = 'live' | 'lost' | 'locked'

interface Tab {
  readonly id: string
  readonly title: string
  readonly icon: IconName
  readonly count?: number
  readonly Page: (props: { state: State; route: Route }) => VNode
}

function useLiveState(): [State | undefined, Contact] {
  const [state, setState] = useState<State>()
  const [contact, setContact] = useState<Contact>('live')
  const follow = async (): Promise<void> => {
    for (let seen; ;) {
      try {
        const next: State = await ask<State>('GET', 'state', { seen })
        seen = next.stamps.queue + next.stamps.records
        setState(next)
        setContact('live')
      } catch (error) {
        if (error instanceof Refusal && error.status === 401) return setContact('locked')
        setContact('lost')
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS))
      }
    }
  }
  useEffect(() => void follow(), [])
  return [state, contact]
}

function App(): VNode | null {
  const [state, contact] = useLiveState()
  if (contact !== 'locked') return state ? <Console state={state} contact={contact} /> : null
  return (
    <Empty icon="lock" title="The console is locked">
      Open it with the link from <code>toolward console</code>. On a team’s gateway, reload to sign in again.
    </Empty>
  )
}

function tabsOf({ viewer, waiting, alerts, pages }: State): Tab[] {
  const servers: Tab = { id: 'servers', title: 'Servers', icon: 'servers', Page: ServersPage }
  return [
    { id: 'review', title: 'Review', icon: 'review', count: waiting, Page: ReviewPage },
    { id: 'timeline', title: 'Timeline', icon: 'timeline', count: alerts, Page: TimelinePage },
    ...(viewer.sees === 'all' ? [servers] : []),
    { id: 'flows', title: 'Flows', icon: 'flows', Page: FlowsPage },
    ...pages.map((page): Tab => ({ ...page, icon: 'page', Page: SectionsPage })),
  ]
}

function Console({ state, contact }: { state: State; contact: Contact }): VNode {
  const { viewer, waiting } = state
  const route = useRoute()
  const [first] = useState(waiting > 0 ? 'review' : 'timeline')
  const tabs = tabsOf(state)
  const { id: page, Page } = tabs.find(({ id }) => id === (route.page || first)) ?? tabs[0]!
  useEffect(() => void (document.title = waiting > 0 ? `(${waiting}) Toolward` : 'Toolward'), [waiting])
  useKeys({
    t: switchTheme,
    ...Object.fromEntries(tabs.map(({ id }, index) => [index + 1, () => location.assign(linkTo(id))])),
  })

  return (
    <div class="console">
      <aside class="side">
        <div class="brand">
          <img src="icon.svg" alt="" /> Toolward
        </div>
        <nav aria-label="Pages">
          {tabs.map(({ id, title, icon, count }, index) => (
            <a href={linkTo(id)} aria-current={id === page ? 'page' : undefined} aria-keyshortcuts={String(index + 1)}>
              <Icon name={icon} />
              <span>{title}</span>
              {count ? (
                <b class={`count ${id}`} title={id === 'review' ? 'Waiting' : 'Alerts in the last day'}>
                  {count}
                </b>
              ) : null}
            </a>
          ))}
        </nav>
        <dl class="keys">
          <dt>
            <kbd>1</kbd>–<kbd>{tabs.length}</kbd>
          </dt>
          <dd>Pages</dd>
          <dt>
            <kbd>J</kbd>
            <kbd>K</kbd>
          </dt>
          <dd>Next, previous</dd>
        </dl>
        <footer>
          <div>
            <strong>{viewer.name}</strong>
            <span class={`dot ${contact === 'live' ? 'fine' : 'refused'}`} role="status">
              {contact === 'live' ? 'Live' : 'Disconnected'}
            </span>
            {viewer.signOut && <a href={viewer.signOut}>Sign out</a>}
          </div>
          <button
            class="plain"
            onClick={switchTheme}
            aria-label="Switch between light and dark"
            title="Light or dark (T)"
          >
            <Icon name="theme" />
          </button>
        </footer>
      </aside>
      <main>
        {waiting > 0 && page !== 'review' && (
          <a class="waiting" href={linkTo('review')}>
            <Icon name="review" /> {waiting === 1 ? 'One decision waits' : `${waiting} decisions wait`} for you{' '}
            <span>Review →</span>
          </a>
        )}
        <Page key={page} state={state} route={{ ...route, page }} />
      </main>
    </div>
  )
}

function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem('theme') ?? ''
}

function switchTheme(): void {
  const now = localStorage.getItem('theme') ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light')
  localStorage.setItem('theme', now === 'dark' ? 'light' : 'dark')
  applyTheme()
}

applyTheme()
await enter()
render(<App />, document.body)
