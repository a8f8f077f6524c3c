// The console's questions and actions, each held to what the viewer may see and do.
import type { Filter, Mark } from '../audit/query.ts'
import { storyOf } from '../audit/story.ts'
import { Problem } from '../protocol/problem.ts'
import type { Decider } from '../review/decider.ts'
import { decide } from '../review/queue.ts'
import { pause, resume, revokeGrant } from '../review/standing.ts'
import { listGrants } from '../store/grants.ts'
import type { Home } from '../store/home.ts'
import { listPending } from '../store/pending.ts'
import { entriesFor, isShownTo } from './queue.ts'
import { describeServer, listServers } from './servers.ts'
import { nextState } from './state.ts'
import { flowsOf, plotOf, rowsOf } from './timeline.ts'
import type { Section, Viewer } from './views.ts'

/** A page of tables that the mounter adds. It checks for itself who may do what in `act`. */
export interface Page {
  readonly id: string
  readonly title: string
  isFor?(viewer: Viewer): boolean
  load(viewer: Viewer): Promise<readonly Section[]>
  act?(viewer: Viewer, action: string): Promise<void>
}

interface Asked {
  readonly home: Home
  readonly viewer: Viewer
  readonly query: URLSearchParams
  /** Those that are for this viewer. */
  readonly pages: readonly Page[]
}

const STORY_RECORDS = 12

/** By method and name. */
export const ROUTES = new Map<string, (asked: Asked) => Promise<unknown>>(
  Object.entries<(asked: Asked) => Promise<unknown>>({
    'GET state': async ({ home, viewer, query, pages }) => ({
      ...(await nextState(home, viewer, query.get('seen'))),
      pages: pages.map(({ id, title }) => ({ id, title })),
    }),
    'GET queue': ({ home, viewer }) => entriesFor(home, viewer),
    'GET servers': (asked) => listServers(forOverseer(asked)),
    'GET server': (asked) => describeServer(forOverseer(asked), given(asked, 'name'), asked.viewer),
    'GET records': (asked) => rowsOf(asked.home.db, filterOf(asked), markOf(asked)),
    'GET plot': (asked) => plotOf(asked.home.db, filterOf(asked)),
    'GET flows': (asked) => flowsOf(asked.home.db, filterOf(asked)),
    'GET story': (asked) => storyOf(asked.home.db, filterOf(asked), STORY_RECORDS),
    'GET page': (asked) => pageOf(asked).load(asked.viewer),
    'POST act': async (asked) => pageOf(asked).act?.(asked.viewer, given(asked, 'action')),
    'POST decide': async (asked) => {
      const { home, viewer } = asked
      const [id, decider] = [given(asked, 'id'), deciderOf(asked)]
      if ((await listPending(home.db)).some((entry) => entry.id === id && !isShownTo(viewer, entry))) throw forbidden()
      await decide(home, id, given(asked, 'choice'), decider)
    },
    'POST pause': (asked) => pause(forOverseer(asked), given(asked, 'name'), deciderOf(asked)),
    'POST resume': (asked) => resume(forOverseer(asked), given(asked, 'name'), deciderOf(asked)),
    'POST revoke': async (asked) => {
      const [home, decider] = [forOverseer(asked), deciderOf(asked)]
      const grant = (await listGrants(home.db)).find(({ id }) => id === given(asked, 'id'))
      if (grant) await revokeGrant(home, grant, decider)
    },
  }),
)

function forOverseer({ home, viewer }: Asked): Home {
  if (viewer.sees !== 'all') throw forbidden()
  return home
}

function deciderOf({ viewer }: Asked): Decider {
  if (!viewer.mayDecide) throw forbidden()
  return { by: viewer.name, via: 'console' }
}

function pageOf(asked: Asked): Page {
  const page = asked.pages.find(({ id }) => id === given(asked, 'page'))
  if (!page) throw forbidden()
  return page
}

function forbidden(): Problem {
  return new Problem('FORBIDDEN', 'your role does not allow that', 'Ask an administrator.')
}

function given({ query }: Asked, name: string): string {
  const value = query.get(name)
  if (value === null) throw new Problem('BAD_REQUEST', `the request has no ${name}`, 'Reload the page.')
  return value
}

function filterOf({ query, viewer }: Asked): Filter {
  const text = (name: string): string | undefined => query.get(name) || undefined
  const age = Number(text('age'))
  return {
    ...Object.fromEntries(
      ['server', 'tool', 'decision', 'event', 'context', 'trace', 'text'].map((key) => [key, text(key)]),
    ),
    user: viewer.sees === 'own' ? viewer.name : text('user'),
    notable: query.has('notable'),
    since: age > 0 ? Math.max(0, Math.round(Date.now() - age)) : undefined,
  }
}

function markOf({ query }: Asked): Mark | undefined {
  const [, time, writer = '', seq] = /^(\d{1,15}) (\w*) (\d{1,15})$/.exec(query.get('after') ?? '') ?? []
  return time === undefined ? undefined : [Number(time), writer, Number(seq)]
}
