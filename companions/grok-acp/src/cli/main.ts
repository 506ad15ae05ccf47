#!/usr/bin/env node
// The `dsh-grok` command. Exit codes: 0 done, 1 failed, 2 not understood, or that of the program it ran.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import path from 'node:path'
import { messageOf } from '../../../../kit/host/errors.ts'
import { version } from '../../package.json' with { type: 'json' }
import { GROK, notInstalled, programOf } from '../engines.ts'
import { invocation } from '../process.ts'
import { doctor } from './doctor.ts'
import { installation, NO_DSH } from './installation.ts'

const HELP = `Usage: dsh-grok COMMAND

  doctor [ENGINE...]   Check the installation, and try a handshake with each installed engine
  setup                Add this bundle to DSH's web profile
  web [ARG...]         Run setup if needed, then dsh web
  grok [ARG...]        Run the Grok CLI that DSH uses, as in: dsh-grok grok login

DSH_HOME, DSH_COMMAND and GROK_COMMAND say where those are.`

async function run(program: string | undefined, args: string[], env = {}): Promise<number> {
  if (!program) throw new Error(NO_DSH)
  const { file, words, shell } = invocation(program, args)
  const child = spawn(file, words, { shell, stdio: 'inherit', env: { ...process.env, ...env } })
  // The terminal sends Ctrl+C to the child too, and it should be the one to end.
  process.on('SIGINT', () => {})
  process.on('SIGTERM', () => child.kill())
  return (await once(child, 'exit'))[0] ?? 1
}

async function setup(): Promise<number> {
  const { dsh, isInstalled } = installation()
  return isInstalled ? 0 : run(dsh, ['plugin', '--profile', 'web', 'add', path.dirname(import.meta.dirname)])
}

function grok(args: string[]): Promise<number> {
  const { problem, engines } = installation().config
  const engine = engines.find(({ id }) => id === GROK)
  if (problem || !engine) throw new Error(problem ?? 'Grok Build is turned off in the grok-acp row.')
  const program = programOf(engine)
  if (!program) throw new Error(notInstalled(engine))
  return run(program, args, engine.env)
}

function say(text: string, code = 0): number {
  console[code === 0 ? 'log' : 'error'](text)
  return code
}

async function main([command = 'help', ...args]: string[]): Promise<number> {
  switch (command) {
    case 'doctor':
      return (await doctor(args)) ? 0 : 1
    case 'setup':
      return (await setup()) || say('dsh-grok-acp is in the web profile.')
    case 'web':
      return (await setup()) || run(installation().dsh, ['web', ...args])
    case 'grok':
      return grok(args)
    case '--version':
      return say(version)
    case 'help':
    case '--help':
    case '-h':
      return say(HELP)
    default:
      return say(`There is no command "${command}".\n\n${HELP}`, 2)
  }
}

process.exitCode = await main(process.argv.slice(2)).catch((error: unknown) => say(`error: ${messageOf(error)}`, 1))
