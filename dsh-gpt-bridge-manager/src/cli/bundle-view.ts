// A bundle, laid out for a terminal.
import type { Bundle, CheckedFact, CommandRow, Finding } from '#addon'
import { count, size, when } from './format.ts'
import { dim, heading, print, quote, styled, table, type Piece } from './terminal.ts'

const OUTPUT_LINES = 5

export function printBundle(bundle: Bundle): void {
  printRuntime(bundle)
  if (bundle.how_to_get_a_run) {
    print()
    return print(`This session has no Run. To make one from its log: dsh-gpt-bridge seal ${bundle.session_id}`)
  }
  printQuoted('Task', 'what the human asked', bundle.task)
  printQuoted(`Turn ${bundle.in_progress?.turn} is running`, 'what the human asked', bundle.in_progress?.task)
  printQuoted('Report', "the agent's own words", bundle.report)
  printList('Facts', "the agent's claims, checked against what ran", bundle.facts, printFact)
  printList('Findings', 'what the host noticed', bundle.findings, printFinding)
  printList('Commands', 'with the end of the output of those that failed', bundle.commands, printCommand)
  printTable(
    'Changes',
    bundle.changes.map(({ status, added, removed, path, withheld }) => [
      status,
      styled('green', `+${added}`),
      styled('red', `-${removed}`),
      withheld ? `${path} (withheld: ${withheld})` : path,
    ]),
  )
  printTable(
    'Artifacts',
    bundle.artifacts.map(({ origin, bytes, path }) => [origin, size(bytes), path]),
  )
  printList('Left out', '', bundle.cut ?? [], (text) => print('  ', text))
  if (bundle.next_cursor) print(`  For the rest, add --cursor=${bundle.next_cursor}`)
}

function printRuntime({ session_id, runtime, run }: Bundle): void {
  const work = [count(runtime.turns, 'turn'), count(runtime.commands, 'command'), runtime.running && 'running now']
  const rows = {
    Session: session_id,
    Title: runtime.title,
    Folder: runtime.cwd,
    Model: runtime.model,
    Updated: `${when(runtime.updated_at)}, ${work.filter(Boolean).join(', ')}`,
    Run: run && `sealed to turn ${run.last_turn}${run.in_progress ? ', with work that is not sealed yet' : ''}`,
    Problem: runtime.problem,
  }
  table(Object.entries(rows).flatMap(([label, value]) => (value ? [[dim(label), value]] : [])))
}

function printQuoted(title: string, remark: string, text?: string | null): void {
  if (!text) return
  heading(title, remark)
  quote(text)
}

function printList<Item>(title: string, remark: string, items: Item[], printItem: (item: Item) => void): void {
  if (items.length > 0) heading(title, remark)
  for (const item of items) printItem(item)
}

function printTable(title: string, rows: Piece[][]): void {
  if (rows.length > 0) heading(title)
  table(rows, '  ')
}

function printFact(fact: CheckedFact): void {
  const colour = fact.check === 'matches' ? 'green' : fact.check === 'contradicted' ? 'red' : 'yellow'
  print('  ', styled(colour, fact.check), dim(`  the agent says ${fact.status_by_author}`))
  quote(fact.claim, '    ')
  print('    ', fact.reason)
  if (fact.ran) printDetail('ran', fact.ran.command)
  else printDetail('cited', fact.cited_command)
  printPaths('changed since', fact.changed_since, fact.paths_left_out)
}

function printFinding({ kind, message, command, paths, paths_left_out, line, artifact }: Finding): void {
  print('  ', styled('yellow', kind), '  ', message)
  printDetail('ran', command)
  printPaths(line ? `line ${line} of` : 'files', paths, paths_left_out)
  printDetail('see', artifact)
}

function printDetail(label: string, text?: string | null): void {
  if (text) print('    ', dim(`${label}: `), text)
}

function printPaths(label: string, paths: string[] = [], leftOut?: number | null): void {
  printDetail(label, paths.join(', ') + (leftOut ? ` and ${leftOut} more` : ''))
}

function printCommand(row: CommandRow): void {
  const { exit_code: code, output_tail: output } = row
  const outcome = row.status === 'exited' ? `exit ${code}${row.exit_code_inferred ? ' (inferred)' : ''}` : row.status
  const remarks = [row.subagent && 'subagent', row.inherited && 'inherited', row.origin && 'only reported by an engine']
  const where = [`in ${row.cwd}`, ...remarks].filter(Boolean).join(', ')
  print('  ', row.id, '  ', styled(code === 0 ? 'green' : 'red', outcome), dim(`  ${where}  $ `), row.command)
  if (code !== 0 && output.trim()) quote(output.trimEnd().split('\n').slice(-OUTPUT_LINES).join('\n'), '    ')
}
