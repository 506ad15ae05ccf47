// A DSH plugin that prints when an approval is asked and decided, on a clock that other processes share.
interface Host {
  on(name: 'session/event', listener: (session: unknown, event: { type: string }) => void): unknown
}

export function apply(ctx: Host): void {
  ctx.on('session/event', (_session, { type }) => {
    if (type === 'approval/asked' || type === 'approval/decided') console.warn(`${type} ${process.hrtime.bigint()}`)
  })
}
