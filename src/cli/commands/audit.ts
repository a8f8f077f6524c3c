import { parseTrace, withFilters } from '../audit/filter.ts'
import { list } from '../audit/list.ts'
import { collect, examples, wholeNumber, type Define } from '../command.ts'

const parseCount = wholeNumber(1, 999_999)
const evidence = (): Promise<typeof import('../audit/evidence.ts')> => import('../audit/evidence.ts')
const hindsight = (): Promise<typeof import('../audit/incident.ts')> => import('../audit/incident.ts')

export const define: Define = (command) => {
  command
    .description('Read, export and verify the record of calls and decisions')
    .addHelpText(
      'after',
      examples(
        'toolward audit --server mail --since 12h',
        'toolward audit --follow --notable',
        'toolward audit incident 27d79ec4',
        'toolward audit replay stricter.yaml --since 7d',
        'toolward audit export > audit.jsonl',
        'toolward audit verify audit.jsonl',
      ),
    )
  withFilters(
    command
      .command('list', { isDefault: true })
      .description('Show records; the default. `audit list --help` has the filters'),
  )
    .option('--decision <decision>', 'such as allow, ask, deny or error')
    .option('--event <event>', 'such as call, approval, inspection or alert')
    .option('--text <text>', 'only those that contain this')
    .option('--notable', 'leave out what was simply allowed')
    .option('-n, --limit <count>', 'only the newest; 50 by default, and all with --json', parseCount)
    .option('-f, --follow', 'go on showing new records')
    .option('--json', 'print one record a line')
    .action(list)
  withFilters(command.command('incident').description("Tell a context's story, in order"))
    .argument('[trace]', 'the trace id of a call in it; the newest call when left out', parseTrace)
    .option('-n, --limit <count>', 'how many records to go back; 100 by default', parseCount)
    .option('--json', 'print an object')
    .action(async (trace: string | undefined, options: object) => (await hindsight()).incident(trace, options))
  withFilters(command.command('replay').description('Show what a changed policy would have made of recorded calls'))
    .argument('[config]', 'a file like toolward.yaml; the present settings when left out')
    .option('--json', 'print one call a line')
    .action(async (file: string | undefined, options: object) => (await hindsight()).replay(file, options))
  command
    .command('export')
    .description('Write all records as JSON Lines that can be verified')
    .action(async () => (await evidence()).exportAll())
  command
    .command('verify')
    .description('Check that nothing was changed, removed or reordered')
    .argument('[file]', 'an export, or - for standard input; the store when left out')
    .option('--key <key>', 'the public key that must have signed it')
    .option('--against <file>', 'an earlier checkpoint or export that it must agree with', collect)
    .action(async (file: string | undefined, options: object) => (await evidence()).verify(file, options))
  command
    .command('checkpoint')
    .description('Print a signed checkpoint, to keep somewhere else')
    .action(async () => (await evidence()).checkpoint())
  command
    .command('acknowledge')
    .description('Accept a loss that you can explain, such as a power cut, so that verify passes again')
    .action(async () => (await evidence()).acknowledge())
}
