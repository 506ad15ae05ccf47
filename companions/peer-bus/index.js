// Generated from the Rust source by `npm run build`. Do not edit.
import { createRequire } from 'node:module'

const addon = createRequire(import.meta.url)(`./dsh-peer-bus.${process.platform}-${process.arch}.node`)

export const { PeerBus, typeSchemas } = addon
