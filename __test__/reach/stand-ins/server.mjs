// The HTTP and WebSocket server under every stand-in, and the faults that it can be told to have.
import { once } from 'node:events'
import http from 'node:http'
import https from 'node:https'
import { WebSocketServer } from 'ws'

export const json = (body, status = 200, headers = {}) => ({
  status,
  headers: { 'content-type': 'application/json', ...headers },
  body: JSON.stringify(body),
})

/** Each field as `{name, bytes}`. Node's own parser refuses forms that the services' clients send. */
function readForm(bytes, boundary) {
  const parts = bytes.toString('latin1').split(`--${boundary}`).slice(1, -1)
  const fields = parts.map((part) => {
    const end = part.indexOf('\r\n\r\n')
    const head = Buffer.from(part.slice(0, end), 'latin1').toString()
    const value = (key) => new RegExp(`\\b${key}="?([^";\\r]*)`).exec(head)?.[1]
    return [value('name'), { name: value('filename'), bytes: Buffer.from(part.slice(end + 4, -2), 'latin1') }]
  })
  return Object.fromEntries(fields)
}

async function readRequest(incoming) {
  const { pathname, searchParams } = new URL(incoming.url, 'http://stand-in')
  const bytes = Buffer.concat(await incoming.toArray())
  const type = incoming.headers['content-type'] ?? ''
  const body = type.includes('json') && bytes.length > 0 ? JSON.parse(bytes) : {}
  const form = () => readForm(bytes, type.split('boundary=')[1])
  const { method, headers, socket } = incoming
  return { method, path: pathname, query: Object.fromEntries(searchParams), headers, bytes, body, form, socket }
}

/** `handlers.request` gives `{status, headers, body}`; `handlers.socket` gets each WebSocket that `admits` lets in. */
export async function listen(handlers, tls) {
  const connections = new Set()
  const sockets = new Set()
  const hung = new WeakSet()
  const server = tls ? https.createServer(tls) : http.createServer()
  const upgrades = new WebSocketServer({ noServer: true, autoPong: false })

  server.on('connection', (connection) => {
    connections.add(connection)
    connection.on('close', () => connections.delete(connection))
  })
  server.on('request', async (incoming, response) => {
    try {
      const reply = (await handlers.request(await readRequest(incoming))) ?? { status: 404 }
      if (!hung.has(incoming.socket)) response.writeHead(reply.status ?? 200, reply.headers).end(reply.body)
    } catch (error) {
      if (!incoming.socket.destroyed) throw error
    }
  })
  server.on('upgrade', (incoming, connection, head) => {
    if (!handlers.admits(new URL(incoming.url, 'http://stand-in'))) return connection.end('HTTP/1.1 401 No\r\n\r\n')
    upgrades.handleUpgrade(incoming, connection, head, (socket) => {
      sockets.add(socket)
      socket.on('close', () => sockets.delete(socket)).on('error', () => {})
      socket.on('ping', (data) => hung.has(socket) || socket.pong(data))
      const peer = {
        send: (frame) => hung.has(socket) || socket.send(Buffer.isBuffer(frame) ? frame : JSON.stringify(frame)),
        close: (code) => socket.close(code),
        destroy: () => socket.terminate(),
        isOpen: () => socket.readyState === socket.OPEN && !hung.has(socket),
      }
      const receive = handlers.socket(peer)
      socket.on('message', (data) => hung.has(socket) || receive(data))
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  function dropConnections() {
    for (const connection of connections) connection.destroy()
  }
  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`,
    dropConnections,
    /** Leaves every WebSocket, and these connections, open but silent. */
    hang: (others) => [...sockets, ...others].forEach((socket) => hung.add(socket)),
    async close() {
      server.close()
      dropConnections()
      await once(server, 'close')
    },
  }
}
