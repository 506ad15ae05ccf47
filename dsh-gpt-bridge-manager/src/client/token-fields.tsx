import { Snippet } from '../../../kit/host/client/parts.tsx'
import { SecretField } from '../../../kit/host/client/secret-field.tsx'
import { bearerFault, tunnelTokenRef } from '../token.ts'
import { useText } from './phrases/index.ts'

const makeToken = `node -p "crypto.randomBytes(32).toString('hex')"`

export function BearerField({ credentialRef }: { credentialRef: string }) {
  const t = useText()
  function read(typed: string) {
    const fault = bearerFault(typed)
    if (fault) throw new Error(t(`typed.${fault}`))
    return typed
  }
  return (
    <>
      <p>{t('makeToken')}</p>
      <Snippet text={makeToken} name={t('command')} />
      <SecretField label={t('accessToken')} credentialRef={credentialRef} read={read} />
    </>
  )
}

export function TunnelTokenField() {
  const t = useText()
  // Cloudflare's dashboard copies a whole install command, which ends in the token.
  const read = (typed: string) => typed.split(/\s+/).at(-1) ?? typed
  return <SecretField label={t('tunnelToken')} credentialRef={tunnelTokenRef} read={read} />
}
