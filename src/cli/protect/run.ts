// `protect`, from the survey to the last line: find, agree, approve, write, report.
import { assertAllowed } from '../../config/forbid.ts'
import { survey, type HostFile } from '../../hosts/file.ts'
import { writeLauncher } from '../../hosts/launcher.ts'
import { thisMachine } from '../../hosts/places.ts'
import { needsEdit, plan, type Job, type Left } from '../../hosts/plan.ts'
import { writeJobs } from '../../hosts/protect.ts'
import { explain } from '../../protocol/problem.ts'
import { count } from '../../protocol/words.ts'
import { readForbidden } from '../../store/config-file.ts'
import { openHome, type Home } from '../../store/home.ts'
import { checkSandbox } from '../../upstream/sandbox/check.ts'
import { EXIT } from '../command.ts'
import { assertMayAssume } from '../confirm.ts'
import { assertTerminal, choose } from '../prompts.ts'
import { complain } from '../style.ts'
import { previewOf } from './preview.ts'
import { closingLines, listing, type Row } from './report.ts'
import { foresee, vet, type Manner, type Task, type Verdict } from './vet.ts'

export interface Options {
  readonly yes?: boolean
  readonly dryRun?: boolean
  readonly sandbox: boolean
}

export async function protect(paths: readonly string[], { yes = false, dryRun, sandbox }: Options): Promise<number> {
  if (yes) await assertMayAssume()
  if (!sandbox) assertAllowed({ forbid: await readForbidden() }, 'unsandboxed')
  const home = await openHome()
  const machine = thisMachine()
  const { files, unreadable } = survey(machine, paths)
  const [lock, config] = [await home.lock.read(), await home.config()]
  const planned = plan({ stateDir: home.dir, machine, config, files, areNamed: paths.length > 0 })
  const tasks = planned.filter(isJob).map((job) => foresee(job, machine, lock, config))
  const errors = unreadable.map(({ error }) => error)

  const verdicts = new Map<Job, Verdict>(tasks.map(({ job, verdict }) => [job, verdict]))
  const rows = (): Row[] =>
    planned.map((each) => ({ found: each.found, ...((isJob(each) ? verdicts.get(each) : undefined) ?? leftAs(each)) }))
  const finish = (written: readonly HostFile[]): number => {
    for (const error of errors) complain(error)
    console.log(closingLines(rows(), { files, written, machine, stateDir: home.dir, dryRun }).join('\n'))
    return errors.length > 0 ? EXIT.failed : rows().some(({ state }) => state === 'refused') ? EXIT.found : EXIT.fine
  }
  const edits = (): Job[] => tasks.map(({ job }) => job).filter((job) => needsEdit(job) && verdicts.get(job)?.wraps)
  const fresh = tasks.filter(({ verdict }) => verdict.state === 'new')

  if (dryRun) {
    console.log(listing(rows()) + previewOf(edits(), tasks))
    return finish([])
  }
  if (!yes && fresh.length + edits().length > 0) {
    console.log(listing(rows()))
    assertTerminal('protecting', 'Run it in one, or add --yes. --dry-run shows the edits.')
    if (!(await agrees(fresh.length, () => previewOf(edits(), tasks)))) return stopped()
  }
  const isConfined = sandbox && (await canConfine(fresh, yes))
  if (isConfined === undefined) return stopped()

  if (!(await vetAll(home, fresh, { yes, sandbox: isConfined }, verdicts))) return stopped()
  for (const { enqueue } of tasks) await enqueue?.(home)

  if (tasks.length > 0) writeLauncher(home.dir)
  const written = files.filter((file) => {
    const jobs = edits().filter(({ wrapped }) => wrapped.file === file)
    if (jobs.length === 0) return false
    const refuse = (job: Job, why: string): void =>
      void verdicts.set(job, { state: 'refused', wraps: false, text: `not wrapped: ${why}` })
    try {
      const { failed, backup } = writeJobs(home.dir, file, jobs)
      for (const { job, why } of failed) refuse(job, why)
      return backup !== undefined
    } catch (error) {
      errors.push(`cannot write ${file.path}: ${explain(error)}`)
      for (const job of jobs) refuse(job, 'its file could not be written')
      return false
    }
  })
  if (planned.length > 0) console.log(`${yes || fresh.length === 0 ? '' : '\n'}${listing(rows())}`)
  return finish(written)
}

/** False when the person leaves. Several hosts often start the same launch, and one answer does for all. */
async function vetAll(
  home: Home,
  tasks: readonly Task[],
  manner: Manner,
  verdicts: Map<Job, Verdict>,
): Promise<boolean> {
  const settled = new Map<string, Verdict>()
  for (const task of tasks) {
    const key = JSON.stringify([task.start?.name, task.start?.launch])
    const verdict = settled.get(key) ?? (await vet(home, task, manner))
    if (!verdict) return false
    settled.set(key, verdict)
    verdicts.set(task.job, verdict)
  }
  return true
}

function isJob(each: Job | Left): each is Job {
  return 'wrapped' in each
}

function leftAs(each: Job | Left): Verdict {
  const { why = '', isFault = false } = isJob(each) ? {} : each
  return {
    state: isFault ? 'refused' : 'aside',
    wraps: false,
    text: `${each.found.wrapper ? 'already' : 'not'} wrapped: ${why}`,
  }
}

async function agrees(toStart: number, preview: () => string): Promise<boolean> {
  const go = toStart > 0 ? `Start ${count(toStart, 'server')}, and review each` : 'Make the edits'
  const choices = [
    { id: 'go', label: go },
    { id: 'show', label: 'Show the edits first' },
    { id: 'no', label: 'Cancel' },
  ]
  for (;;) {
    const choice = await choose('Protect these?', choices)
    if (choice !== 'show') return choice === 'go'
    console.log(`\n${preview()}`)
  }
}

/** Asked once, before anything is started. Nothing when the person would rather stop. */
async function canConfine(fresh: readonly Task[], yes: boolean): Promise<boolean | undefined> {
  const problem = fresh.some(({ start }) => start && 'command' in start) ? await checkSandbox() : undefined
  if (!problem) return true
  if (yes || (await readForbidden()).includes('unsandboxed')) throw problem
  complain(problem)
  const choices = [
    { id: 'stop', label: 'Stop, and change nothing' },
    { id: 'go', label: 'Go on WITHOUT a sandbox: pins, scanning and policy still apply' },
  ]
  return (await choose('Local servers cannot be confined.', choices)) === 'go' ? false : undefined
}

function stopped(): number {
  console.log('No config was changed.')
  return EXIT.found
}
