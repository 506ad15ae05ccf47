// Running other programs.
import { spawn, type SpawnOptions } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import path from 'node:path'

export const root = path.resolve(import.meta.dirname, '../..')

/** An expected failure: its message is all that the user needs. */
export class Failure extends Error {}

/** Runs a script's body, and reports a `Failure` without a stack trace. */
export async function main(body: () => Promise<unknown>): Promise<void> {
  try {
    await body()
  } catch (error) {
    console.error(error instanceof Failure ? `\n${error.message}` : error)
    process.exit(1)
  }
}

export type Command = [program: string, ...args: string[]]

/** Runs a command to its end. With `onOutput`, its standard output goes there and not to ours. */
export async function run(
  [program, ...args]: Command,
  { onOutput, ...options }: SpawnOptions & { onOutput?: (text: string) => void } = {},
): Promise<void> {
  const stdout = onOutput ? 'pipe' : 'inherit'
  const child = spawn(program, args, { cwd: root, stdio: ['ignore', stdout, 'inherit'], ...options })
  if (onOutput) child.stdout?.setEncoding('utf8').on('data', onOutput)
  const [code, signal] = await once(child, 'close').catch((error: Error) => {
    throw new Failure(`Could not start ${program} (${error.message}). Install it and put it on PATH.`)
  })
  if (code !== 0) throw new Failure(`${path.basename(program)} ${args.join(' ')} failed (${signal ?? `exit ${code}`})`)
}

/** Runs a command and returns its standard output. */
export async function output(command: Command, options?: SpawnOptions): Promise<string> {
  let text = ''
  await run(command, { ...options, onOutput: (chunk) => (text += chunk) })
  return text
}

/** The command for an npm package's program. Going through Node spares Windows a shell. */
export function npmBin(name: string, bin = name): Command {
  const folder = path.join(root, 'node_modules', name)
  const manifest = JSON.parse(readFileSync(path.join(folder, 'package.json'), 'utf8'))
  return [process.execPath, path.join(folder, manifest.bin[bin] ?? manifest.bin)]
}

/** The first of these programs that is on PATH. */
export function which(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean)
  const endings = process.platform === 'win32' ? ['.exe', '.cmd'] : ['']
  return names
    .flatMap((name) => folders.flatMap((folder) => endings.map((ending) => path.join(folder, name + ending))))
    .find((file) => existsSync(file))
}
