/** DSH's own controls, with plain stand-ins: a client whose `require` throws blocks DSH's whole page. */
import type { ButtonHTMLAttributes, ComponentType, InputHTMLAttributes } from 'react'

export type ButtonProps = ButtonHTMLAttributes<HTMLButtonElement> & {
  variant?: 'primary' | 'outline' | 'ghost'
  size?: 'sm' | 'md'
}

interface Primitives {
  Button: ComponentType<ButtonProps>
  Input: ComponentType<InputHTMLAttributes<HTMLInputElement>>
  /** Also works where the page is not served over https. */
  writeClipboard: (text: string) => Promise<boolean>
}

function fromHost(): Partial<Primitives> {
  try {
    return require('@deepseek-ai/dsh-client-ui-primitives') as Partial<Primitives>
  } catch {
    return {}
  }
}

const host = fromHost()

/** Any other of DSH's controls, if this DSH has it. */
export function primitive<Control>(name: string): Control | undefined {
  return (host as Record<string, Control>)[name]
}

export const HostButton: Primitives['Button'] =
  host.Button ?? (({ variant: _variant, size: _size, ...props }) => <button type="button" {...props} />)

export const Input: Primitives['Input'] = host.Input ?? ((props) => <input {...props} />)

export const writeClipboard: Primitives['writeClipboard'] =
  host.writeClipboard ?? ((text) => navigator.clipboard.writeText(text).then(() => true))
