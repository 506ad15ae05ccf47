// One channel, without the core, as a process: companions/reach/examples/channel_driver.rs.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { output } from '../../scripts/lib/process.ts'
import { defer } from '../rig/cleanup.ts'
import { until } from '../rig/wait.ts'
import { startStandIn } from './stand-ins/index.mjs'

let executable

export async function buildDriver() {
  const target = ['--package', 'dsh-reach', '--example', 'channel_driver']
  const lines = (await output(['cargo', 'build', ...target, '--message-format=json-render-diagnostics'])).split('\n')
  executable = JSON.parse(lines.findLast((line) => line.includes('"executable":"'))).executable
}

/** `store` decides, for each inbound message, whether and when the core has stored it. */
export function startDriver(standIn, { config, env, store = () => true, verifyCode, ...setup } = {}) {
  const { service, credential } = standIn
  const argument = { service, credential: credential.payload, config: { ...standIn.config, ...config }, ...setup }
  const inherited = Object.entries(process.env).filter(([name]) => !/_proxy$|^SSL_CERT/i.test(name))
  const options = { env: { ...Object.fromEntries(inherited), ...env }, stdio: ['pipe', 'pipe', 'inherit'] }
  const child = spawn(executable, [JSON.stringify(argument)], options)
  const exited = once(child, 'close')
  const write = (line) => child.stdin.write(`${JSON.stringify(line)}\n`)
  const calls = new Map()
  child.stdin.on('error', () => {})

  /** Resolves to `{value}` or `{error: {kind, after, cause}}`. */
  function call(request) {
    const id = randomUUID()
    write({ id, key: id, ...request })
    return new Promise((resolve) => calls.set(id, resolve))
  }

  const driver = {
    inbound: [],
    statuses: [],
    codes: [],
    call,
    send: (chat, text, more) => call({ chat, text, ...more }),
    wait: (what, check) => until(what, check, { context: () => JSON.stringify(driver) }),
    online: () => driver.wait('a connection', () => driver.statuses.at(-1)?.kind === 'online' && standIn.connected()),
    /** The inbound message at this place. */
    received: (index = 0) => driver.wait(`message ${index}`, () => driver.inbound[index]),
    kill: () => (child.kill('SIGKILL'), exited),
  }
  createInterface(child.stdout).on('line', async (line) => {
    const { id, inbound, status, code, verify, ...rest } = JSON.parse(line)
    if (id) calls.get(id)(rest)
    else if (inbound) write(await store(inbound, driver.inbound.push(inbound)))
    else if (status) driver.statuses.push(status)
    else if (code) driver.codes.push(code)
    else if (verify) write(verifyCode())
    else Object.assign(driver, rest)
  })
  defer(driver.kill)
  return driver
}

/** A channel that is online, and the private chat of a user who has just said hello. */
export async function startChat(service, { budgets, tls, ...options } = {}) {
  const standIn = await startStandIn(service, { budgets, tls })
  const driver = startDriver(standIn, options)
  await driver.online()
  const user = standIn.user(1)
  const hello = standIn.say(user, 'hello')
  return { standIn, driver, user, hello, chat: (await driver.received()).chat }
}
