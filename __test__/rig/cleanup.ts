// What the rig has started or made, to be undone in reverse order.
const pending: (() => unknown)[] = []

export function defer(undo: () => unknown): void {
  pending.push(undo)
}

export function cleanupMark(): number {
  return pending.length
}

/** Undoes everything since `mark`, even if some of it fails. */
export async function cleanUp(mark = 0): Promise<void> {
  await using stack = new AsyncDisposableStack()
  for (const undo of pending.splice(mark)) stack.defer(async () => void (await undo()))
}
