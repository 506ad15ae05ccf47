// Generated from the Rust source by `npm run build`. Do not edit.
import { createRequire } from 'node:module'

const addon = createRequire(import.meta.url)(`./dsh-gpt-bridge.${process.platform}-${process.arch}.node`)

export const { Access, Bridge, Server, openApi, probePort, typeSchemas } = addon
