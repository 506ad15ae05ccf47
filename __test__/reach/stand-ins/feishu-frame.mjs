// Just enough protobuf for the frames of Feishu's long connection.
function varint(number) {
  return number < 128 ? [number] : [(number % 128) + 128, ...varint(Math.floor(number / 128))]
}

function field(tag, value) {
  if (typeof value === 'number') return Buffer.from([tag * 8, ...varint(value)])
  return Buffer.concat([Buffer.from([tag * 8 + 2, ...varint(Buffer.byteLength(value))]), Buffer.from(value)])
}

function* fields(bytes) {
  let at = 0
  const number = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * number())
  while (at < bytes.length) {
    const [key, value] = [number(), number()]
    yield [key >> 3, key % 8 === 0 ? value : bytes.subarray(at, (at += value))]
  }
}

export function encodeFrame({ service, method, headers, payload }) {
  const pairs = Object.entries(headers).map(([key, value]) => Buffer.concat([field(1, key), field(2, String(value))]))
  const numbers = [0, 0, service, method].map((value, index) => field(index + 1, value))
  return Buffer.concat([...numbers, ...pairs.map((pair) => field(5, pair)), field(8, payload)])
}

export function decodeFrame(bytes) {
  const all = [...fields(bytes)]
  const byTag = new Map(all)
  if (![1, 2, 3, 4].every((tag) => byTag.has(tag))) throw new Error('The frame lacks a required field')
  const pairs = all.filter(([tag]) => tag === 5).map(([, pair]) => [...fields(pair)].map(([, text]) => String(text)))
  return { service: byTag.get(3), method: byTag.get(4), headers: Object.fromEntries(pairs), payload: byTag.get(8) }
}
