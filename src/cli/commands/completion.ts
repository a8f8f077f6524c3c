import { Argument } from 'commander'
import { examples, type Define } from '../command.ts'
import { SHELLS } from '../completion.ts'

export const define: Define = (command) =>
  command
    .description('Print completions for a shell')
    .addArgument(new Argument('<shell>', 'the shell').choices(Object.keys(SHELLS)))
    .addHelpText(
      'after',
      examples(
        'source <(toolward completion bash)    # in ~/.bashrc',
        'source <(toolward completion zsh)     # in ~/.zshrc, after compinit',
        'toolward completion fish > ~/.config/fish/completions/toolward.fish',
        'toolward completion powershell | Out-String | Invoke-Expression',
      ),
    )
    .action((shell: keyof typeof SHELLS) => console.log(SHELLS[shell](command.parent!)))
