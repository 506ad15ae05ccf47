import { useState, type FormEvent } from 'react'
import css from './parts.module.css'
import { Button, Failure } from './parts.tsx'
import { Input } from './primitives.tsx'
import { setCredential, useAction } from './remote.ts'
import { useText } from './text.tsx'

export interface SecretFieldProps {
  label: string
  credentialRef: string
  /** Turns what was typed into the value to store, or throws to say why it is none. */
  read?: (typed: string) => string
  onSaved?: () => void
}

/** A password field that sets one of DSH's credentials. A slip in that file stops DSH from booting, so DSH writes it. */
export function SecretField({ label, credentialRef, read = (typed) => typed, onSaved }: SecretFieldProps) {
  const t = useText()
  const [saved, setSaved] = useState(false)
  const { error, run } = useAction(onSaved)

  // Uncontrolled, since React would copy a controlled value into the page's markup.
  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault()
    const form = event.currentTarget
    setSaved(false)
    void run(async () => {
      await setCredential(credentialRef, read(String(new FormData(form).get('secret')).trim()))
      form.reset()
      setSaved(true)
    })
  }

  return (
    <form className={css.row} onSubmit={submit}>
      <Input
        className={css.grow}
        type="password"
        name="secret"
        required
        autoComplete="new-password"
        aria-label={label}
        placeholder={label}
      />
      <Button type="submit" variant="primary">
        {t('save')}
      </Button>
      {saved && <output className={css.hint}>{t('saved')}</output>}
      <Failure message={error} />
    </form>
  )
}
