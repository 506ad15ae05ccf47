// jail.mjs SOCKET PORT NAMES COMMAND [ARG...]: runs an agent in a network namespace, where the one thing that it can
// reach is the scripted model, relayed from a loopback port to a Unix socket. It gets only the variables NAMES,
// so the developer's own keys and settings stay out.
import { spawn } from 'node:child_process'
import net from 'node:net'
import os from 'node:os'
import { pipeline } from 'node:stream'

const [socket, port, names, command, ...args] = process.argv.slice(2)
if (Object.keys(os.networkInterfaces()).some((name) => name !== 'lo')) throw new Error('The network is reachable.')

const env = Object.fromEntries(names.split(',').map((name) => [name, process.env[name]]))
net
  .createServer((client) => pipeline(client, net.connect(socket), client, () => {}))
  .listen(Number(port), '127.0.0.1', () => {
    spawn(command, args, { env, stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1))
  })
