import { survey } from '../../hosts/file.ts'
import { thisMachine } from '../../hosts/places.ts'
import { leftAlone, unprotect } from '../../hosts/unprotect.ts'
import { homeDir } from '../../store/home.ts'
import { examples, EXIT, type Define } from '../command.ts'
import { heading, row, widthOf } from '../protect/lines.ts'
import { complain, MARK } from '../style.ts'

export const define: Define = (command) =>
  command
    .description("Take the wrappers out of the hosts' configs")
    .argument('[file...]', 'the configs; by default, all that are found')
    .option('--dry-run', 'only say what would change')
    .addHelpText('after', examples('toolward unprotect', 'toolward unprotect ~/.cursor/mcp.json'))
    .action((paths: string[], { dryRun = false }: { dryRun?: boolean }) => {
      const machine = thisMachine()
      const { files, unreadable } = survey(machine, paths)
      const errors = unreadable.map(({ error }) => error)
      let [unwrapped, left] = [0, 0]
      for (const file of files) {
        try {
          const keep = leftAlone(homeDir(), file, machine, paths.length > 0)
          const result = unprotect(homeDir(), file, dryRun || keep !== undefined)
          const names = [...result.unwrapped, ...result.left.map(({ name }) => name)]
          if (names.length === 0) continue
          console.log(heading(file))
          const width = widthOf(names)
          if (keep) {
            for (const name of names) console.log(row(MARK.aside, name, width, `still wrapped: ${keep}`))
            continue
          }
          for (const name of result.unwrapped)
            console.log(row(MARK.good, name, width, dryRun ? 'would be unwrapped' : 'unwrapped'))
          for (const { name, why } of result.left) console.log(row(MARK.bad, name, width, `still wrapped: ${why}`))
          unwrapped += result.unwrapped.length
          left += result.left.length
        } catch (error) {
          errors.push(error)
        }
      }
      for (const error of errors) complain(error)
      if (unwrapped === 0) console.log('Nothing was unwrapped.')
      else if (!dryRun)
        console.log('\nRestart these hosts. Approvals are kept, and `toolward revoke NAME` withdraws one.')
      process.exitCode = errors.length > 0 ? EXIT.failed : left > 0 ? EXIT.found : EXIT.fine
    })
