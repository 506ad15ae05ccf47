import { Badge, Loaded, parts } from '../../../kit/host/client/parts.tsx'
import { usePolled } from '../../../kit/host/client/remote.ts'
import { Moment } from '../../../kit/host/client/text.tsx'
import css from './bridge.module.css'
import { call, type Reply } from './host.ts'
import { useText } from './phrases/index.ts'

const loadLog = () => call('log')
const faces = { actions: 'Actions', mcp: 'MCP', oauth: 'OAuth' }

export function AccessLog() {
  const t = useText()
  return (
    <Loaded from={usePolled(loadLog, 2000)}>
      {(entries) =>
        entries.length === 0 ? (
          <p className={parts.empty}>{t('noVisits')}</p>
        ) : (
          <table className={css.log}>
            <thead>
              <tr>
                {(['when', 'who', 'what', 'result'] as const).map((column) => (
                  <th key={column}>{t(column)}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {entries.map((entry, index) => (
                <Visit key={index} entry={entry} />
              ))}
            </tbody>
          </table>
        )
      }
    </Loaded>
  )
}

function Visit({ entry }: { entry: Reply<'log'>[number] }) {
  const t = useText()
  const { at, via, operation, count, session_id: session, path, search, refused } = entry
  return (
    <tr>
      <td className={parts.hint}>
        <Moment at={at} />
      </td>
      <td>
        <bdi>{entry.caller === 'client' ? entry.client : t(`caller.${entry.caller}`)}</bdi>
        <p className={parts.small}>{faces[via]}</p>
      </td>
      <td>
        <code>{operation}</code> {path} {search && t('searched')} {count > 1 && <Badge>×{count}</Badge>}
        <p className={parts.small}>{session}</p>
      </td>
      <td>
        <Badge tone={refused ? 'bad' : 'good'}>{t(refused ? 'refused' : 'served')}</Badge>
        <p className={parts.small}>{refused}</p>
      </td>
    </tr>
  )
}
