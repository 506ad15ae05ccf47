/** A small menu in the composer's toolbar, in the look of DSH's own. */
import { useState, type ComponentType, type ReactNode } from 'react'
import { primitive } from '../../../../kit/host/client/primitives.tsx'
import css from './engines.module.css'

export type Item = { id: string; label: string; disabled?: boolean } | { id: string; type: 'label'; text: string }

interface MenuProps {
  open: boolean
  anchor: ReactNode
  items: Item[]
  selectedIds: string[]
  side: 'top'
  align: 'start' | 'end'
  portal: true
  onSelect(id: string): void
  onClose(): void
}

const Menu = primitive<ComponentType<MenuProps>>('Menu')
const Chevron = primitive<ComponentType>('IconChevronDownOutlineRegular')

interface Props extends Pick<MenuProps, 'items' | 'selectedIds' | 'align' | 'onSelect'> {
  name: string
  /** Why it can't be opened. */
  locked?: string
  busy?: boolean
  onOpen(): void
  children: ReactNode
}

export function Picker({ name, locked, busy, onOpen, onSelect, children, ...menu }: Props) {
  const [open, setOpen] = useState(false)
  const toggle = () => {
    if (locked || busy) return
    if (!open) onOpen()
    setOpen(!open)
  }
  const anchor = (
    <button
      type="button"
      className={css.trigger}
      title={locked}
      aria-label={name}
      aria-haspopup="menu"
      aria-expanded={open}
      aria-disabled={Boolean(locked || busy)}
      aria-busy={busy}
      onClick={toggle}
    >
      <span>{children}</span>
      {!locked && Chevron && <Chevron />}
    </button>
  )
  if (!Menu) return anchor
  const close = () => setOpen(false)
  return (
    <Menu
      {...menu}
      open={open}
      anchor={anchor}
      side="top"
      portal
      onClose={close}
      onSelect={(id) => (close(), onSelect(id))}
    />
  )
}
