import { join } from 'node:path'
import { readRecording, replay } from '../../link/replay.ts'
import { safeJson } from '../../protocol/visible.ts'
import { configReader } from '../../store/config-file.ts'
import { homeDir } from '../../store/home.ts'
import { examples, type Define } from '../command.ts'

const FORMAT = `
The file holds {"tools": [...], "traces": [{"id", "steps": [{"tool", "arguments", "result"}]}]}.
The tools count as one approved server named "replay". Each trace is a new context, and
each step counts as having run. A line is printed for each trace: {"id", "verdicts"}.`

export const define: Define = (command) =>
  command
    .description('Run recorded calls through the guard and the current config, with no server')
    .argument('<file>', 'the recording')
    .option('--reasons', 'add the reason for each verdict')
    .addHelpText(
      'after',
      FORMAT + '\n' + examples('toolward replay traces.json', 'toolward replay --reasons traces.json'),
    )
    .action(async (file: string, options: { reasons?: true }) => {
      const config = await configReader(join(homeDir(), 'toolward.yaml'))()
      for await (const { id, verdicts } of replay(readRecording(file), config)) {
        const reasons =
          options.reasons &&
          verdicts.map(({ reason, concerns }) => concerns?.map((one) => one.reason).join('; ') ?? reason)
        console.log(safeJson({ id, verdicts: verdicts.map(({ action }) => action), reasons }))
      }
    })
