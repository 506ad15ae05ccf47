import { commands, commonOptions, type Command, type CommandName } from './commands.ts'
import { heading, print, table } from './terminal.ts'

export function printHelp(name?: CommandName): void {
  if (name) return commandHelp(name, commands[name])
  print('dsh-gpt-bridge: read what DSH agents claim, and what really happened')
  print()
  print('Usage: dsh-gpt-bridge COMMAND [--json]')
  heading('Commands')
  table(
    Object.entries(commands).map(([key, command]) => [[key, ...command.arguments].join(' '), command.summary]),
    '  ',
  )
  print()
  print('It reads DSH_HOME (default: ~/.dsh), needs no running DSH, and shows only what is shared.')
  print('"dsh-gpt-bridge COMMAND --help" lists the options. --version prints the version.')
}

function commandHelp(name: string, command: Command): void {
  print(command.summary)
  print()
  print(['Usage: dsh-gpt-bridge', name, ...command.arguments, '[OPTIONS]'].join(' '))
  if (command.details) for (const line of ['', ...command.details.split('\n')]) print(line)
  heading('Options')
  const rows = Object.entries({ ...command.options, ...commonOptions }).map(([key, { short, value, bare, help }]) => [
    `${short ? `-${short},` : '   '} --${key} ${bare ? `[${value}]` : (value ?? '')}`,
    help,
  ])
  table(rows, '  ')
}
