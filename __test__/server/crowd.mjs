// Raw connections to our own server, for tests of load.
import { once } from 'node:events'
import net from 'node:net'
import { defer } from '../rig/index.ts'

export const get = (token) => `GET /v1/agents HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${token}\r\n\r\n`

export const HALF_SENT = [
  '',
  'GET /v1/agents HTTP/1.1\r\nHost: x\r\n',
  'POST /oauth/token HTTP/1.1\r\nHost: x\r\nContent-Length: 1000\r\n\r\nhalf',
]

export async function connect(port, text = '') {
  const socket = net.connect(port, '127.0.0.1').setEncoding('latin1')
  defer(() => socket.destroy())
  await once(socket, 'connect')
  // Being cut off is what these tests wait for.
  socket.on('error', () => {})
  socket.resume().write(text)
  return socket
}

/** Sends `count` requests at once, and returns the statuses of their replies. */
export function send(socket, request, count = 1) {
  return new Promise((resolve, reject) => {
    const statuses = []
    let rest = ''
    const cut = () => reject(new Error('The connection was closed'))
    if (socket.destroyed) cut()
    socket.once('close', cut).on('data', function read(text) {
      const lines = (rest + text).split('\r\n')
      rest = lines.pop()
      for (const [, status] of lines.join('\n').matchAll(/HTTP\/1\.1 (\d+)/g)) statuses.push(Number(status))
      if (statuses.length < count) return
      socket.off('data', read).off('close', cut)
      resolve(statuses)
    })
    socket.write(request.repeat(count))
  })
}

export const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)))
