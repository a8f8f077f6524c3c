import { text } from 'node:stream/consumers'
import { Problem } from '../../protocol/problem.ts'
import { visibleLine } from '../../protocol/visible.ts'
import { isUsersSecret, openVault } from '../../secrets/vault.ts'
import { openHome } from '../../store/home.ts'
import { examples, type Define } from '../command.ts'

const MAX_NAME = 100

export const define: Define = (command) => {
  command
    .description('Keep secrets in the OS keychain, or in an owner-only file where there is none')
    .addHelpText(
      'after',
      examples(
        'toolward secret set github-write',
        'gh auth token | toolward secret set github-read',
        'toolward secret list',
        'toolward secret remove github-write',
      ),
    )
  command
    .command('set')
    .description('Store a secret, typed at a prompt or read from standard input')
    .argument('<name>', "the secret's name")
    .action(set)
  command
    .command('list')
    .description('Show the names of the stored secrets, and where each is kept')
    .action(async () => {
      const vault = await openVault(await openHome())
      const secrets = (await vault.list()).filter(({ name }) => isUsersSecret(name))
      for (const { name, store } of secrets) console.log(`${visibleLine(name)}\t${store}`)
      if (secrets.length === 0) console.error('No secrets are stored.')
    })
  command.command('remove').description('Delete a secret').argument('<name>', "the secret's name").action(remove)
}

async function set(name: string): Promise<void> {
  if (name.length > MAX_NAME || !/^\w[\w.-]*$/.test(name)) {
    const next = `Use 1 to ${MAX_NAME} letters, digits, ".", "_" and "-".`
    throw new Problem('SECRET_NAME', 'that is not a name for a secret', next)
  }
  // Never an argument, which other users and the shell's history would see.
  const value = (process.stdin.isTTY ? await ask(name) : await text(process.stdin)).trim()
  if (value === '') throw new Problem('SECRET_MISSING', 'no value was given, so nothing was stored', '')
  const secrets = await openVault(await openHome())
  await secrets.set(name, value)
  const isInKeychain = (await secrets.list()).some((secret) => secret.name === name && secret.store === 'keychain')
  console.log(`Stored ${name} in ${isInKeychain ? 'the OS keychain' : "an owner-only file in Toolward's folder"}.`)
}

async function ask(name: string): Promise<string> {
  const { password } = await import('@clack/prompts')
  const answer = await password({ message: `Value of ${name}` })
  return typeof answer === 'string' ? answer : ''
}

async function remove(name: string): Promise<void> {
  const secrets = await openVault(await openHome())
  if (!(await secrets.list()).some((secret) => secret.name === name)) {
    throw new Problem('SECRET_MISSING', `no secret is named ${name}`, 'See them with: toolward secret list')
  }
  await secrets.delete(name)
  console.log(`Removed ${name}.`)
}
