import { remote } from '../../../kit/host/client/remote.ts'
import type { PageMethods } from '../page-methods.ts'

export const call = remote<PageMethods>('gpt-bridge')

export type Reply<Name extends keyof PageMethods> = Awaited<ReturnType<PageMethods[Name]>>

export type PageStatus = Reply<'status'>

export const loadStatus = () => call('status')

export const loadOverview = () => call('overview')
