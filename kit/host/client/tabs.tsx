import { useId, useState, type KeyboardEvent, type ReactNode } from 'react'
import css from './parts.module.css'

export interface Tab {
  label: string
  content: ReactNode
}

/** One stop for the Tab key; arrows, Home and End choose. Only the chosen tab's content is mounted. */
export function Tabs({ label, tabs, look = 'line' }: { label: string; tabs: Tab[]; look?: 'line' | 'pills' }) {
  const id = useId()
  const [chosen, choose] = useState(0)

  function onKeyDown({ key, currentTarget, nativeEvent }: KeyboardEvent<HTMLElement>) {
    const step = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: -1 }[key]
    if (step === undefined) return
    nativeEvent.preventDefault()
    const next = (step + tabs.length) % tabs.length
    choose(next)
    currentTarget.parentElement?.querySelectorAll('button')[next]?.focus()
  }

  return (
    <div className={css.stack}>
      <div role="tablist" aria-label={label} className={css[look]}>
        {tabs.map((tab, index) => (
          <button
            key={tab.label}
            type="button"
            role="tab"
            id={`${id}-${index}`}
            aria-selected={index === chosen}
            aria-controls={id}
            tabIndex={index === chosen ? 0 : -1}
            onClick={() => choose(index)}
            onKeyDown={onKeyDown}
          >
            {tab.label}
          </button>
        ))}
      </div>
      <div key={chosen} role="tabpanel" id={id} aria-labelledby={`${id}-${chosen}`} className={css.stack}>
        {tabs[chosen]?.content}
      </div>
    </div>
  )
}
